// The sentences that every format for people shares. Text from a bundle reaches them only through `show`.

import type { ProposalStatus } from "../../schema/orders.js";
import type { Reason } from "../../schema/proposals.js";
import type {
  CeilingReport,
  Diagnostic,
  Finding,
  FullEdge,
  HolderChange,
  NodeAuthority,
  Preview,
  Report,
  ValidationReport,
} from "../../schema/reports.js";
import { groupBy } from "../../util/collections.js";
import type { Fault, Problem } from "../../util/errors.js";
import { plural, show, showAll, showAsSpelt, showWords } from "../../util/text.js";
import type { BundleResult } from "../results.js";

export interface Headline {
  verdict: string;
  reason: string;
}

/** A sentence with the operation that caused it. */
export function sentence(text: string, op_index?: number | null): string {
  return op_index == null ? text : `${text.replace(/\.$/, "")} (operation ${op_index}).`;
}

/** A stored sentence, for a reader who did not write the patch. What is in quotes is a name, and stays as it is. */
export const withoutOperations = (text: string): string =>
  text.replace(/("(?:[^"\\]|\\.)*")| \(operation \d+\)/g, "$1");

function waiverText({ reason, by, expires }: NonNullable<Finding["waiver"]>): string {
  return `The waiver${by === null ? "" : ` by ${show(by)}`}${expires === null ? "" : `, until ${expires},`} says ${showWords(reason)}.`;
}

export const findingText = ({ detail, op_index, waiver }: Finding): string =>
  sentence(detail, op_index) + (waiver ? ` ${waiverText(waiver)}` : "");

/** Those with one cause together, and the causes in the order of their first findings. */
export const byCause = <Each extends Finding>(findings: readonly Each[]): Each[][] => [
  ...groupBy(findings, (finding) => finding.caused_by ?? finding).values(),
];

export const kindAndText = (finding: Finding): string => `[${finding.kind}] ${findingText(finding)}`;

/** Something that is wrong, and what to do about it. */
export type Hinted = { text: string; hint: string | null };

export const withItsHint = (finding: Finding): Hinted => ({ text: kindAndText(finding), hint: finding.hint });

/** Harn's path for every fault of the graph is `workflow`, which does not say where to look. */
export function diagnosed({ message, path, pointer, hint, op_index, location }: Diagnostic): Hinted {
  const place = location ? `${location.file}:${location.line}` : path === "workflow" && pointer ? pointer : path;
  const places = [place && `at ${showAsSpelt(place)}`, op_index != null && `operation ${op_index}`].filter(Boolean);
  return { text: places.length > 0 ? `${message} (${places.join(", ")})` : message, hint };
}

export function warningsToShow({ bundle_validation }: Report, { warned = [] }: BundleResult): Diagnostic[] {
  const told = new Set(warned.map(({ message }) => message));
  return bundle_validation.warnings.filter(({ message }) => !told.has(message));
}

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
export function earlierReasons({ context }: Pick<BundleResult, "context">): Reason[] {
  if (!context || context.kind === "difference") return [];
  return context.reasons.filter(({ since_revision }) => since_revision !== context.revision);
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
  const showsLine = line !== undefined && !message.includes(`line ${line}`);
  const places = [pointer && showAsSpelt(pointer), showsLine && `line ${line}, column ${column}`].filter(Boolean);
  return places.length > 0 ? `${message} (at ${places.join(", ")})` : message;
}

export const faultsOfProblem = ({ errors, detail }: Problem): Hinted[] =>
  errors?.map((each) => ({ text: faultText(each), hint: each.hint })) ?? [{ text: detail, hint: null }];

export const MOST_IN_A_LINE = 12;

export const HOLDERS_TITLE = "Who gains or loses a tool";

/** "edit gains run_tests and write_file": one line for each node's gains, and then one for its losses. */
export function holderLines(holders: readonly HolderChange[]): string[] {
  return (["gained", "lost"] as const).flatMap((wanted) => {
    const changes = holders.filter(({ change }) => change === wanted);
    return [...groupBy(changes, ({ node_id }) => node_id)].map(([node, own]) => {
      const tools = own.map(({ tool }) => tool);
      return `${show(node)} ${wanted === "gained" ? "gains" : "loses"} ${showAll(tools, MOST_IN_A_LINE)}`;
    });
  });
}

// The sentences for answers about one bundle, which the command line, MCP and the review app share.

export function validationHeadline({ valid, bundle_id, errors, warnings }: ValidationReport): Headline {
  const reason = `${show(bundle_id)} has ${plural(errors.length, "error")} and ${plural(warnings.length, "warning")}.`;
  return { verdict: valid ? "Valid" : "Invalid", reason };
}

export const triggerText = ({ id, kind, node_id }: Preview["triggers"][number]): string =>
  `${show(id)} (${show(kind)}) starts ${node_id == null ? "the entry" : show(node_id)}`;

export const nodeText = ({ id, kind, label }: Preview["nodes"][number]): string =>
  `${show(id)} (${show(kind)})${label ? `: ${show(label)}` : ""}`;

/** "lead_ok, and one of board and clerk", or nothing for a node that some run gets to with no gate's pass. */
export function gatesText({ gates, gates_any }: NodeAuthority, most = 3): string {
  const any = gates_any.length > 0 ? [`one of ${showAll(gates_any, most)}`] : [];
  return [...(gates.length > 0 ? [showAll(gates, most)] : []), ...any].join(", and ");
}

export function ceilingHeadline({ target_label, parent, violations: [first] }: CeilingReport): Headline {
  if (first) return { verdict: "Beyond the ceiling", reason: first.detail };
  return parent
    ? { verdict: "Within the ceiling", reason: `${show(target_label)} asks for nothing beyond it.` }
    : { verdict: "No ceiling", reason: `this is what ${show(target_label)} may do.` };
}

export const FLOWS_TITLE = "Private data that can leave unreviewed";

const MOST_IN_A_ROUTE = 7;

export function flowLines({ flows, flows_left_out }: CeilingReport): string[] {
  const lines = flows.map(({ from, to, route }) => {
    const steps =
      route.length > MOST_IN_A_ROUTE ? [show(route[0]), "…", ...route.slice(-3).map(show)] : route.map(show);
    return `from ${show(from)} to ${show(to)}, by way of ${steps.join(" → ")}`;
  });
  return flows_left_out > 0 ? [...lines, `and ${plural(flows_left_out, "more flow")}`] : lines;
}

export function requestedLines({ requested }: CeilingReport): string[] {
  return Object.entries({
    tools: requested.tools,
    capabilities: capabilityNames(requested.capabilities),
    "workspace roots": requested.workspace_roots,
    "read-only roots": requested.read_only_roots,
    "side-effect level": requested.side_effect_level ? [requested.side_effect_level] : [],
  }).flatMap(([name, values]) => (values.length > 0 ? `${name}: ${showAll(values, 30)}` : []));
}

/** A proposal's status, as a person reads it. */
export const STATUS_WORDS: Record<ProposalStatus, string> = {
  pending: "Held",
  applied: "Applied",
  rejected: "Rejected",
  withdrawn: "Withdrawn",
  refused: "Refused",
  conflict: "In conflict",
  unchanged: "Unchanged",
};

/** The status that a change would get, if it were proposed. */
export const wouldBeWords = (status: ProposalStatus): string =>
  status === "unchanged" ? "It would change nothing" : `It would be ${STATUS_WORDS[status].toLowerCase()}`;

/** The class that colours a verdict or a status. */
export type Tone = "good" | "warn" | "bad" | "plain";

export const STATUS_TONES: Record<ProposalStatus, Tone> = {
  pending: "warn",
  applied: "good",
  rejected: "bad",
  withdrawn: "plain",
  refused: "bad",
  conflict: "bad",
  unchanged: "plain",
};
