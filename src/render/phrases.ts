import type { BundleResult } from "../report/results.js";
import type { Diagnostic, FullEdge } from "../schema/bundle-reports.js";
import type { Finding } from "../schema/findings.js";
import type { Fault, Problem, Report } from "../schema/report.js";
import { show, showAll, showAsSpelt, showWords } from "../support/words.js";

// The sentences that every format for people shares. Text from a bundle reaches them only through `show`.

/** A sentence with the operation that caused it. */
export function sentence(text: string, op_index?: number | null): string {
  return op_index == null ? text : `${text.replace(/\.$/, "")} (operation ${op_index}).`;
}

function waiverText({ reason, by, expires }: NonNullable<Finding["waiver"]>): string {
  return `The waiver${by === null ? "" : ` by ${show(by)}`}${expires === null ? "" : `, until ${expires},`} says ${showWords(reason)}.`;
}

export const findingText = ({ detail, op_index, waiver }: Finding): string =>
  sentence(detail, op_index) + (waiver ? ` ${waiverText(waiver)}` : "");

/** Harn's path for every fault of the graph is `workflow`, which does not say where to look. */
export const diagnosed = ({ message, path, pointer, hint }: Diagnostic) => ({
  text: `${message} (at ${showAsSpelt(path === "workflow" && pointer ? pointer : path)})`,
  hint,
});

export const errorsOf = ({ apply_errors, bundle_validation }: Report) => [
  ...apply_errors.map(({ message, op_index, hint }) => ({ text: sentence(message, op_index), hint })),
  ...bundle_validation.errors.map(diagnosed),
];

/** A capability that lists no operation has them all. */
export const capabilityNames = (capabilities: Record<string, string[]>): string[] =>
  Object.entries(capabilities).flatMap(([name, operations]) =>
    (operations.length > 0 ? operations : ["*"]).map((operation) => `${name}.${operation}`),
  );

export const edgeText = ({ from, to, branch }: FullEdge): string =>
  `${show(from)} → ${show(to)}${branch === null ? "" : ` on ${show(branch)}`}`;

export function witnessText({ witness }: Finding): string | undefined {
  if (!witness) return undefined;
  if ("route" in witness) {
    const { route, gates } = witness;
    return `a run that starts at ${show(route[0])} gets to ${show(route.at(-1))} without a pass from ${showAll(gates)}`;
  }
  if ("flow" in witness) {
    const { flow, tools } = witness;
    return `${show(flow[0])} uses ${show(tools[0])}, and then ${show(flow.at(-1))} uses ${show(tools[1])}`;
  }
  const { node_id, tool, injected, ...more } = witness.call;
  const details = Object.entries(more).map(([key, value]) => `${key} ${show(value)}`);
  const call = `${show(node_id)} calling ${injected ? "the host's " : ""}${show(tool)}${details.length > 0 ? ` with ${details.join(", ")}` : ""}`;
  return `${call} goes from ${witness.before} to ${witness.after}`;
}

export const risksOf = ({ notices }: Report): Finding[] => notices.filter(({ risky }) => risky);

export const allowedBy = (why: Finding["allowed_by"], { capability_delta }: Report): Finding[] =>
  capability_delta.allowed.filter(({ allowed_by }) => allowed_by === why);

/** A hint says how to avoid a gain, and a new bundle is nothing but gains. */
export const hintOf = ({ hint, waivable }: Finding, { review }: BundleResult): string | null =>
  review?.isNewBundle && waivable ? null : hint;

export const EARLIER_REASONS_TITLE = "Also held for, from earlier revisions";

/** A proposal's reasons that its report against the current bundle does not have. */
export function earlierReasons({ occasion }: BundleResult): Finding[] {
  if (occasion?.kind !== "proposal") return [];
  return occasion.reasons.filter(({ since_revision }) => since_revision !== occasion.revision);
}

/** The other lists of findings that reject nothing, in the order that a reviewer wants them. */
export const sideLists = (report: Report): [title: string, findings: Finding[]][] => [
  ["Waived by a person", report.capability_delta.waived],
  ["Allowed by the ceiling", allowedBy("ceiling", report)],
  ["Allowed as routine", allowedBy("routine", report)],
  ["Notices", report.notices.filter(({ risky }) => !risky)],
  ["Given up", report.capability_delta.narrowing],
];

function faultText({ message, pointer, line, column }: Fault): string {
  const places = [
    pointer && showAsSpelt(pointer),
    line !== undefined && !message.includes(`line ${line}`) && `line ${line}, column ${column}`,
  ];
  return places.some(Boolean) ? `${message} (at ${places.filter(Boolean).join(", ")})` : message;
}

export const faultsOfProblem = ({ errors, detail }: Problem): { text: string; hint: string | null }[] =>
  errors?.map((each) => ({ text: faultText(each), hint: each.hint })) ?? [{ text: detail, hint: null }];
