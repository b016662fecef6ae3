import type { Finding } from "../../schema/reports.js";
import { showAsSpelt } from "../../util/text.js";
import { type BundleResult, isOfMany, notable, type Results } from "../results.js";
import type { Review } from "../review.js";
import { changesOf } from "./changes.js";
import { permissionsOfNewBundle, permissionsTitle, tally, titleOf, waiverLines, waysToAccept } from "./check.js";
import { bundleHeadline, resultsHeadline } from "./headline.js";
import { type ChangedText, changedTexts } from "./line-diff.js";
import { mermaidDiagram } from "./mermaid.js";
import * as phrases from "./phrases.js";

/** GitHub refuses a comment of over 65,536 characters. */
const ROOM = 64_000;
const MOST_ITEMS = 25;

/** Keeps text from becoming markup, a link, an emoji, a mention or a reference. */
function escapeText(text: string): string {
  return text
    .replace(/[\\`*[\]|~$!]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "\\$&")
    .replace(/[&<>]/g, (char) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[char] ?? char)
    .replace(/^[-+]|(?<=^\d+)[.)]/, "\\$&")
    .replace(/[@#]|:(?=[/\w+-])|www(?=\.)/gi, "$&&#8203;");
}

const lead = ({ verdict, reason }: phrases.Headline) => `**${verdict}:** ${escapeText(reason)}`;

function list<T>(items: readonly T[], line: (item: T, index: number) => string): string {
  const more = items.length > MOST_ITEMS ? [`…and ${items.length - MOST_ITEMS} more.`] : [];
  return [...items.slice(0, MOST_ITEMS).map(line), ...more].map((text) => `- ${text}`).join("\n");
}

const withHint = ({ text, hint }: phrases.Hinted) => `${escapeText(text)}${hint ? `\n  - ${escapeText(hint)}` : ""}`;
const titled = (title: string, body: string) => (body ? [`**${title}**\n\n${body}`] : []);
const folded = (title: string, body: string) =>
  body ? [`<details><summary>${title}</summary>\n\n${body}\n\n</details>`] : [];
const fenced = (language: string, lines: string[]) =>
  lines.length > 0 ? `\`\`\`${language}\n${lines.join("\n")}\n\`\`\`` : "";
const kindAndText = (finding: Finding) => `\`${finding.kind}\` ${escapeText(phrases.findingText(finding))}`;

const riskText = (risk: Finding) =>
  `\`${risk.kind}\` ${withHint({ text: phrases.findingText(risk), hint: risk.hint })}`;

/** What a reviewer must see. */
function essentials(bundle: BundleResult): string[] {
  const { review, problem, locate, status } = bundle;
  if (!review) return problem ? titled("Faults", list(phrases.faultsOfProblem(problem), withHint)) : [];
  const { report } = review;
  const widening = phrases.byCause(report.capability_delta.widening).flat();
  const locations = locate?.(widening.slice(0, MOST_ITEMS));
  const widenings = list(widening, (finding, index) => {
    const location = locations?.[index];
    const text =
      phrases.findingText(finding) + (location ? ` At ${showAsSpelt(location.file)}, line ${location.line}.` : "");
    return `\`${finding.kind}\` ${withHint({ text, hint: phrases.hintOf(finding, bundle) })}`;
  });
  return [
    ...titled(permissionsTitle(bundle), list(status ? permissionsOfNewBundle(review, MOST_ITEMS) : [], escapeText)),
    ...titled("Errors", list(phrases.errorsOf(report), withHint)),
    ...titled("Widenings", widenings),
    ...titled(phrases.EARLIER_REASONS_TITLE, list(phrases.earlierReasons(bundle), kindAndText)),
    ...titled("A repair passes", list(report.repair?.changes ?? [], escapeText)),
    ...titled("Risks", list(phrases.risksOf(report), riskText)),
    ...titled(phrases.HOLDERS_TITLE, list(phrases.holderLines(report.capability_delta.holders), escapeText)),
    ...phrases
      .sideLists(report)
      .slice(0, -1)
      .flatMap(([title, findings]) => titled(title, list(findings, kindAndText))),
  ];
}

/** Each line starts with a sign, so none can close the fence but one that starts with a space. */
const diffBlock = ({ title, lines }: ChangedText) =>
  titled(
    escapeText(title),
    fenced(
      "diff",
      lines.map((line) => line.replace(/^ (?=\s*`)/, "\u00a0")),
    ),
  );

function details(review: Review): string[] {
  const { report, diagram } = review;
  const changed = diagram("changed", report.capability_delta.widening);
  const { nodes, total } = changed;
  const part = nodes.length < total ? `\n\nThe changed part: ${nodes.length} of ${total} nodes.` : "";
  return [
    ...titled("What changed", list(changesOf(report), escapeText)),
    ...changedTexts(review).flatMap(diffBlock),
    ...(changed.nodes.length > 0 ? [fenced("mermaid", [mermaidDiagram(changed)]) + part] : []),
    ...folded("Given up", list(report.capability_delta.narrowing, kindAndText)),
  ];
}

/** A list of waivers that was cut short would not work, so it is one block, which fits whole or not at all. */
function ownWaivers(results: Results): string[] {
  const waivers = results.check || results.bundles[0]?.context ? "" : fenced("json", waiverLines(results));
  const how = "Add these to `waivers` in `patchgate.config.json`, or pass each fingerprint to `--waive`.";
  return folded("A person can accept these", waivers && `${how}\n\n${waivers}`);
}

/** For a pull request comment. When it cannot all fit, diagrams go first and the verdict never. */
export function renderMarkdown(results: Results): string {
  const head = [`### ${lead(resultsHeadline(results))}`];
  const isMany = isOfMany(results);
  if (isMany) {
    const remarks = list(results.check?.remarks ?? [], ({ message }) => escapeText(message));
    head.push(escapeText(tally(results.bundles, results.check)), ...titled("Mind", remarks));
  }
  let room = ROOM;
  let isCut = false;
  const fit = (blocks: string[]) =>
    blocks.filter((block) => {
      const size = Buffer.byteLength(block) + 2;
      const fits = size <= room;
      if (fits) room -= size;
      else isCut = true;
      return fits;
    });
  const bundles = notable(results);
  const ways = waysToAccept(results);
  const ending = fit(ways ? titled(ways.commandTitle, fenced("sh", [ways.command])) : []);
  const heading = (bundle: BundleResult) => `#### ${escapeText(titleOf(bundle))}\n\n${lead(bundleHeadline(bundle))}`;
  const parts = [fit(head), ...bundles.map((bundle) => fit(isMany ? [heading(bundle)] : []))];
  const addToEachBundle = (blocksOf: (bundle: BundleResult) => string[]) => {
    for (const [index, bundle] of bundles.entries()) {
      const part = parts[index + 1] ?? [];
      if (part.length > 0 || !isMany) part.push(...fit(blocksOf(bundle)));
    }
  };
  addToEachBundle(essentials);
  parts.at(-1)?.push(...fit(ownWaivers(results)));
  if (ways) ending.push(...fit(folded(ways.waiversTitle, fenced("json", ways.waivers))));
  addToEachBundle(({ review }) => (review ? details(review) : []));
  const tail = isCut ? ["Some of this report did not fit in a comment. `--format html` has all of it."] : [];
  return `${[...parts.flat(), ...ending, ...tail].join("\n\n")}\n`;
}
