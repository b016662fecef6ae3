import type { Results } from "../report/results.js";
import { visible } from "../support/words.js";
import { annotationsOf } from "./annotations.js";
import { approveCommand, approveTitle, tally, waiverLines } from "./check-phrases.js";
import { resultsHeadline } from "./headline.js";

const COMMANDS = { error: "error", warning: "warning", note: "notice" };

const data = (text: string) => visible(text).replaceAll("%", "%25");
const property = (text: string) => data(text).replaceAll(":", "%3A").replaceAll(",", "%2C");

function checkLines(results: Results): string[] {
  const { check, bundles } = results;
  if (!check) return [];
  const remedy = waiverLines(results).length > 0 ? [`${approveTitle(check)}: ${approveCommand(check)}`] : [];
  return [tally(bundles, check), ...remedy];
}

/** Workflow commands, which GitHub Actions shows at their lines in the pull request. */
export function renderGithub(results: Results): string {
  const { verdict, reason } = resultsHeadline(results);
  const commands = annotationsOf(results).map(
    ({ level, file, line, rule, message }) =>
      `::${COMMANDS[level]} file=${property(file)},line=${line},title=${property(`patchgate ${rule}`)}::${data(message)}`,
  );
  return `${[...commands, ...checkLines(results), `${verdict}: ${reason}`].join("\n")}\n`;
}
