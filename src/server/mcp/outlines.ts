import { headlineOf, problemHeadline } from "../../report/render/headline.js";
import * as phrases from "../../report/render/phrases.js";
import type { ProposalStatus } from "../../schema/orders.js";
import type { Proposal, WorkflowList } from "../../schema/proposals.js";
import type {
  CeilingReport,
  Diagnostic,
  Finding,
  NodeAuthority,
  Preview,
  Report,
  ValidationReport,
} from "../../schema/reports.js";
import type { Problem } from "../../util/errors.js";
import { jsonText } from "../../util/json/print.js";
import { plural, show, showAsSpelt } from "../../util/text.js";
import type { TextOutline, TextSection } from "./fit.js";

// Some clients show a model only the text, so it holds all that the next call needs.
// Each takes its first line from the whole answer, and its lists from the part that was asked for.

const firstLine = ({ verdict, reason }: phrases.Headline) => `${verdict}: ${reason}`;
const item = (text: string, hint?: string | null) => `  - ${text}${hint ? `\n    hint: ${hint}` : ""}`;
const listed = (title: string, texts: string[]): TextSection => ({ title, items: texts.map((text) => item(text)) });

const hinted = (title: string, faults: { text: string; hint: string | null }[]): TextSection => ({
  title,
  items: faults.map(({ text, hint }) => item(text, hint)),
});

const findings = (title: string, list: Finding[]): TextSection => ({
  title,
  items: list.map((finding) => item(`[${finding.kind}] ${phrases.findingText(finding)}`, finding.hint)),
});

const diagnostics = (title: string, list: Diagnostic[]) => hinted(title, list.map(phrases.diagnosed));

function nextStep({ valid, repair }: Report): string[] {
  if (valid) return [];
  return [repair ? "The repair below passes. Use it, or ask a person." : "Change the patch, or ask a person."];
}

const repairSections = ({ repair }: Report): TextSection[] => [
  listed("What the repair gives up", repair?.changes ?? []),
  { title: "The repair's patch", items: repair ? [jsonText(repair.patch)] : [], isWhole: true },
];

export function reportOutline(whole: Report, part: Report): TextOutline {
  return {
    lead: [firstLine(headlineOf(whole)), ...nextStep(whole), `bundle_hash: ${whole.hashes.bundle}`],
    sections: [
      hinted("Errors", phrases.errorsOf(part)),
      findings("Widenings", part.capability_delta.widening),
      ...repairSections(whole),
      findings("Risks", phrases.risksOf(part)),
      listed("What changed", phrases.changesOf(part.graph_diff)),
      listed(phrases.HOLDERS_TITLE, phrases.holderLines(part.capability_delta.holders)),
      ...phrases.sideLists(part).map(([title, list]) => findings(title, list)),
      diagnostics("Warnings", part.bundle_validation.warnings),
    ],
  };
}

export function validationOutline(whole: ValidationReport, part: ValidationReport): TextOutline {
  return {
    lead: [firstLine(phrases.validationHeadline(whole)), `Graph digest: ${whole.graph_digest}`],
    sections: [diagnostics("Errors", part.errors), diagnostics("Warnings", part.warnings)],
  };
}

export function previewOutline(whole: Preview, part: Preview): TextOutline {
  const { lead, sections } = validationOutline(whole.validation, part.validation);
  const fields = part.graph.editable_fields.map(
    ({ json_pointer, value_type }) => `${showAsSpelt(json_pointer)} (${value_type})`,
  );
  return {
    lead,
    sections: [
      listed("Nodes", part.nodes.map(phrases.nodeText)),
      listed("Edges", part.edges.map(phrases.edgeText)),
      listed("Triggers", part.triggers.map(phrases.triggerText)),
      ...sections,
      listed("Editable fields", fields),
    ],
  };
}

/** In these, null is unlimited, so an empty list is a limit. */
const EMPTY_ALLOWS_NOTHING = ["tools", "workspace_roots", "write_path_allowlist"];

function authorityText(node: NodeAuthority): string {
  const { id, kind, reachable, tools, limits, gates, gates_any } = node;
  const isSet = ([name, limit]: [string, unknown]) =>
    limit !== null && (!Array.isArray(limit) || limit.length > 0 || EMPTY_ALLOWS_NOTHING.includes(name));
  const setLimits = Object.entries(limits).filter(isSet);
  return [
    `${show(id)} (${show(kind)}${reachable ? "" : ", never runs"}${node.protected ? ", protected" : ""})`,
    ...(gates.length > 0 ? [`behind: ${jsonText(gates)}`] : []),
    ...(gates_any.length > 0 ? [`behind one of: ${jsonText(gates_any)}`] : []),
    ...(tools.length > 0 ? [`holds: ${jsonText(tools)}`] : []),
    ...(setLimits.length > 0 ? [`limits: ${jsonText(Object.fromEntries(setLimits))}`] : []),
  ].join("\n    ");
}

export function ceilingOutline(whole: CeilingReport, part: CeilingReport): TextOutline {
  return {
    lead: [firstLine(phrases.ceilingHeadline(whole)), `bundle_hash: ${whole.bundle_hash}`],
    sections: [
      findings("Violations", part.violations),
      listed("Nodes (a limit that is not shown is not set)", part.nodes.map(authorityText)),
      listed("The bundle asks for", phrases.requestedLines(whole)),
      listed(phrases.FLOWS_TITLE, phrases.flowLines(part)),
    ],
  };
}

export const workflowsOutline = ({ items, next }: WorkflowList): TextOutline => ({
  lead: [`${plural(items.length, "workflow")}.`, ...(next ? [`For more, pass the cursor ${jsonText(next)}.`] : [])],
  sections: [
    listed(
      "Workflows",
      items.map(({ id, revision, pending }) => `${jsonText(id)}: revision ${revision}, ${pending} pending`),
    ),
  ],
});

const AFTER_STATUS: Record<ProposalStatus, string> = {
  pending: "Give the url to a person, and wait with workflow_proposal_status.",
  applied: "It is in force.",
  rejected: "A person rejected it. Read the reason before you propose again.",
  withdrawn: "Its author withdrew it.",
  conflict: "Read the workflow again, and propose against its current revision.",
  refused: "No one can approve it. Change the patch.",
  unchanged: "There is nothing to do.",
};

export function proposalOutline({
  id,
  status,
  headline,
  revision,
  decision,
  url,
  reasons,
  report,
}: Proposal): TextOutline {
  return {
    lead: [
      `${status}: ${headline}`,
      AFTER_STATUS[status],
      `id: ${id}`,
      `url: ${url}`,
      ...(revision === null ? [] : [`revision: ${revision}`]),
    ],
    sections: [
      listed("The reviewer's reason", decision?.reason ? [`${decision.by}: ${jsonText(decision.reason)}`] : []),
      hinted("Errors", phrases.errorsOf(report)),
      findings("Reasons", reasons),
      ...(status === "applied" ? [] : repairSections(report)),
    ],
  };
}

export function problemOutline(problem: Problem): TextOutline {
  return {
    lead: [firstLine(problemHeadline(problem))],
    sections: [hinted("Faults", problem.errors ? phrases.faultsOfProblem(problem) : [])],
  };
}
