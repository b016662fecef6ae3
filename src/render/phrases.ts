import { routeText } from "../explain/sentence.js";
import type { Outcome } from "../report/outcome.js";
import { type BundleResult, notable, type Results } from "../report/results.js";
import type { Diagnostic, FullEdge } from "../schema/bundle-reports.js";
import type { Finding } from "../schema/findings.js";
import type { Fault, GraphDiff, Problem, Report } from "../schema/report.js";
import { plural, show, showAll } from "../support/words.js";

// The sentences that every format for people shares. Text from a bundle reaches them only through `show`.

export interface Headline {
  verdict: string;
  reason: string;
}

const VERDICTS = { accepted: "Accepted", widened: "Rejected", invalid: "Invalid", not_applied: "Not applied" };

/** A sentence with the operation that caused it. */
export function sentence(text: string, op_index?: number | null): string {
  return op_index == null ? text : `${text.replace(/\.$/, "")} (operation ${op_index}).`;
}

export const findingText = ({ detail, op_index }: Finding): string => sentence(detail, op_index);

export const diagnosed = ({ message, path, hint }: Diagnostic) => ({ text: `${message} (at ${show(path)})`, hint });

export const errorsOf = ({ apply_errors, bundle_validation }: Report) => [
  ...apply_errors.map(({ message, op_index, hint }) => ({ text: sentence(message, op_index), hint })),
  ...bundle_validation.errors.map(diagnosed),
];

export function headlineOf(report: Report): Headline {
  const { widening, allowed, waived } = report.capability_delta;
  const reasons = [...errorsOf(report).map(({ text }) => text), ...widening.map(findingText)];
  const verdict = VERDICTS[report.verdict];
  if (reasons.length > 0)
    return { verdict, reason: `${reasons[0]}${reasons.length > 1 ? ` And ${reasons.length - 1} more.` : ""}` };
  const [gain] = [...waived, ...allowed];
  if (!gain) return { verdict, reason: "nothing new is possible." };
  const counts = [
    waived.length > 0 && `${waived.length} waived`,
    allowed.length > 0 && `${allowed.length} allowed by the ceiling`,
  ];
  return { verdict, reason: `${findingText(gain)} Gains: ${counts.filter(Boolean).join(", ")}.` };
}

export function bundleHeadline({ review, problem }: BundleResult): Headline {
  if (review) return headlineOf(review.report);
  return problem
    ? { verdict: "Could not check", reason: problem.errors?.[0]?.message ?? problem.detail }
    : { verdict: "Accepted", reason: "the bundle is deleted." };
}

const OUTCOMES: Record<Outcome, string> = { accepted: "Accepted", rejected: "Rejected", unchecked: "Could not check" };

export function resultsHeadline(results: Results): Headline {
  const bundles = notable(results);
  if (!results.check && bundles[0]) return bundleHeadline(bundles[0]);
  const news = bundles.find((bundle) => bundle.outcome === results.outcome && hasNews(bundle));
  return { verdict: OUTCOMES[results.outcome], reason: news ? reasonWithFile(news) : "nothing new is possible." };
}

function hasNews({ outcome, review }: BundleResult): boolean {
  const { allowed = [], waived = [] } = review?.report.capability_delta ?? {};
  return outcome !== "accepted" || allowed.length + waived.length > 0;
}

/** Most problems name their file already. */
function reasonWithFile(bundle: BundleResult): string {
  const file = show(bundle.file);
  const { reason } = bundleHeadline(bundle);
  return bundle.problem && reason.includes(file) ? reason : `in ${file}, ${reason}`;
}

/** "200 bundles against 1a2b3c4: 1 rejected, 4 accepted, 195 unchanged." */
export function tally({ bundles, check }: Results): string {
  const count = (word: string, test: (bundle: BundleResult) => unknown) => {
    const total = bundles.filter(test).length;
    return total > 0 ? [`${total} ${word}`] : [];
  };
  const counts = [
    ...count("rejected", ({ outcome }) => outcome === "rejected"),
    ...count("could not be checked", ({ outcome }) => outcome === "unchecked"),
    ...count("accepted", ({ outcome, review }) => review && outcome === "accepted"),
    ...count("deleted", ({ status }) => status === "deleted"),
    ...count("unchanged", ({ status }) => status === "unchanged"),
  ];
  return `${plural(bundles.length, "bundle")} against ${check?.base.slice(0, 7)}: ${counts.join(", ")}.`;
}

export function titleOf({ file, oldFile, status }: BundleResult): string {
  return `${show(file)}${oldFile ? ` (renamed from ${show(oldFile)})` : status === "added" ? " (new)" : ""}`;
}

export const edgeText = ({ from, to, branch }: FullEdge): string =>
  `${show(from)} → ${show(to)}${branch === null ? "" : ` on ${show(branch)}`}`;

export function changesOf(diff: GraphDiff): string[] {
  const idLine = (what: string, ids: string[]) => (ids.length > 0 ? [`${what}: ${showAll(ids, 12)}`] : []);
  const edgeLine = (what: string, list: FullEdge[]) =>
    list.length > 0
      ? [
          `${what}: ${list.slice(0, 12).map(edgeText).join(", ")}${list.length > 12 ? ` and ${list.length - 12} more` : ""}`,
        ]
      : [];
  return [
    ...idLine("Nodes added", diff.added_nodes),
    ...idLine("Nodes changed", diff.updated_nodes),
    ...idLine("Nodes removed", diff.removed_nodes),
    ...edgeLine("Edges added", diff.added_edges),
    ...edgeLine("Edges removed", diff.removed_edges),
    ...idLine("Capsules set", diff.updated_capsules),
    ...idLine("Capsules removed", diff.removed_capsules),
    ...idLine("Policy changed", diff.policy_fields_changed),
  ];
}

export function witnessText({ witness }: Finding): string | undefined {
  if (!witness) return undefined;
  if ("route" in witness) return `the route ${routeText(witness.route)} skips ${showAll(witness.gates)}`;
  const { node_id, tool, injected, ...more } = witness.call;
  const details = Object.entries(more).map(([key, value]) => `${key} ${show(value)}`);
  const call = `${show(node_id)} calling ${injected ? "the host's " : ""}${show(tool)}${details.length > 0 ? ` with ${details.join(", ")}` : ""}`;
  return `${call} goes from ${witness.before} to ${witness.after}`;
}

/** The lists of findings that reject nothing, in the order that a reviewer wants them. */
export const sideLists = ({ capability_delta: delta, notices }: Report): [title: string, findings: Finding[]][] => [
  ["Waived by a person", delta.waived],
  ["Allowed by the ceiling", delta.allowed],
  ["Notices", notices],
  ["Given up", delta.narrowing],
];

/** The entries to paste into `waivers` in patchgate.config.json. */
export const waiverLines = ({ capability_delta }: Report, most: number): string[] =>
  capability_delta.widening
    .filter(({ waivable }) => waivable)
    .slice(0, most)
    .map(({ fingerprint }) => `{ "fingerprint": "${fingerprint}", "reason": "", "expires": "YYYY-MM-DD" }`);

function faultText({ message, pointer, line, column }: Fault): string {
  const places = [
    pointer && show(pointer),
    line !== undefined && !message.includes(`line ${line}`) && `line ${line}, column ${column}`,
  ];
  return places.some(Boolean) ? `${message} (at ${places.filter(Boolean).join(", ")})` : message;
}

export const faultsOfProblem = ({ errors, detail }: Problem): { text: string; hint: string | null }[] =>
  errors?.map((each) => ({ text: faultText(each), hint: each.hint })) ?? [{ text: detail, hint: null }];

export const problemHeadline = ({ errors, detail }: Problem): Headline => ({
  verdict: "Could not check",
  reason: errors ? `the input has ${plural(errors.length, "fault")}.` : detail,
});
