import type { Results } from "../report/results.js";
import { visible } from "../support/words.js";
import { annotationsOf } from "./annotations.js";
import { summaryLines } from "./check-phrases.js";
import { resultsHeadline } from "./headline.js";
import { waysToAccept } from "./saying-yes.js";

const COMMANDS = { error: "error", warning: "warning", note: "notice" };

const data = (text: string) => visible(text).replaceAll("%", "%25");
const property = (text: string) => data(text).replaceAll(":", "%3A").replaceAll(",", "%2C");

/** Workflow commands, which GitHub Actions shows at their lines in the pull request. */
export function renderGithub(results: Results): string {
  const { verdict, reason } = resultsHeadline(results);
  const commands = annotationsOf(results).map(
    ({ level, file, line, rule, message }) =>
      `::${COMMANDS[level]} file=${property(file)},line=${line},title=${property(`patchgate ${rule}`)}::${data(message)}`,
  );
  const ways = waysToAccept(results);
  const advice = ways ? [`${ways.commandTitle}: ${ways.command}`] : [];
  return `${[...commands, ...summaryLines(results), ...advice, `${verdict}: ${reason}`].join("\n")}\n`;
}
