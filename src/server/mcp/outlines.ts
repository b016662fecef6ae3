// Some clients show a model only the text, so it holds all that the next call needs.
// Each takes its first line from the whole answer, and its lists from the part that was asked for.

import type { DryRun } from "../../proposals/dry-run.js";
import { changesOf } from "../../report/render/changes.js";
import { headlineOf, problemHeadline } from "../../report/render/headline.js";
import { overviewSections } from "../../report/render/overview.js";
import * as phrases from "../../report/render/phrases.js";
import type { ProposalStatus } from "../../schema/orders.js";
import type { Proposal, WorkflowList } from "../../schema/proposals.js";
import type {
  CeilingReport,
  Diagnostic,
  ExportNode,
  Finding,
  FullEdge,
  NodeAuthority,
  Preview,
  Report,
  ValidationReport,
} from "../../schema/reports.js";
import { fault, malformed, type Problem } from "../../util/errors.js";
import { jsonText } from "../../util/json/print.js";
import { MAX_FAULTS } from "../../util/limits.js";
import { plural, show, showAsSpelt, suggester } from "../../util/text.js";
import type { TextOutline, TextSection } from "./fit.js";

const firstLine = ({ verdict, reason }: phrases.Headline) => `${verdict}: ${reason}`;
const item = (text: string, hint?: string | null) => `  - ${text}${hint ? `\n    hint: ${hint}` : ""}`;
const listed = (title: string, texts: string[]): TextSection => ({ title, items: texts.map((text) => item(text)) });

const hinted = (title: string, faults: phrases.Hinted[]): TextSection => ({
  title,
  items: faults.map(({ text, hint }) => item(text, hint)),
});
const findings = (title: string, list: Finding[]) => hinted(title, list.map(phrases.withItsHint));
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
      listed("What changed", changesOf(part)),
      listed(phrases.HOLDERS_TITLE, phrases.holderLines(part.capability_delta.holders)),
      ...phrases.sideLists(part).map(([title, list]) => findings(title, list)),
      diagnostics("Warnings", part.bundle_validation.warnings),
    ],
  };
}

const BEFORE_PROPOSING: Partial<Record<ProposalStatus, string>> = {
  applied: "Propose it with workflow_patch_propose.",
  pending: "Propose it with a note, and a person decides. Or take the repair, if there is one.",
  refused: "No one could approve it. Change the patch.",
};

/** A report's outline, led by what a proposal would come to. */
export function dryRunOutline({ context, fields, review }: DryRun, { sections }: TextOutline): TextOutline {
  const { status, headline, revision } = context;
  const next = BEFORE_PROPOSING[status] ?? AFTER_STATUS[status];
  const facts = [`would_be: ${status}`, `revision: ${revision}`, `bundle_hash: ${review.report.hashes.bundle}`];
  return {
    lead: [firstLine({ verdict: phrases.wouldBeWords(status), reason: headline }), next, ...facts],
    sections: [findings(phrases.EARLIER_REASONS_TITLE, fields.earlier_reasons), ...sections],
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
      ...(whole.overview
        ? overviewSections(whole.overview, phrases.MOST_IN_A_LINE).map(([title, lines]) => listed(title, lines))
        : [listed("The bundle asks for", phrases.requestedLines(whole))]),
      listed(phrases.FLOWS_TITLE, phrases.flowLines(part)),
    ],
  };
}

export function workflowsOutline({ items, next }: WorkflowList): TextOutline {
  const more = next ? [`For more, pass the cursor ${jsonText(next)}.`] : [];
  const lines = items.map(
    ({ id, runtime, revision, pending, state }) =>
      `${jsonText(id)}: revision ${revision}, ${pending} pending, for ${runtime}${state === "active" ? "" : `, ${state}`}`,
  );
  return { lead: [`${plural(items.length, "workflow")}.`, ...more], sections: [listed("Workflows", lines)] };
}

const AFTER_STATUS: Record<ProposalStatus, string> = {
  pending: "Give the url to a person, and wait with workflow_proposal_status.",
  applied: "It is in force.",
  rejected: "A person rejected it. Read the reason before you propose again.",
  withdrawn: "Its author withdrew it.",
  conflict: "Read the workflow again, and propose against its current revision.",
  refused: "No one can approve it. Change the patch.",
  unchanged: "There is nothing to do.",
};

export function proposalOutline(proposal: Proposal): TextOutline {
  const { id, status, headline, revision, decision, seen_before, url, reasons, report } = proposal;
  const made = revision === null ? [] : [`revision: ${revision}`];
  return {
    lead: [`${status}: ${headline}`, AFTER_STATUS[status], `id: ${id}`, `url: ${url}`, ...made],
    sections: [
      listed("The reviewer's reason", decision?.reason ? [`${decision.by}: ${jsonText(decision.reason)}`] : []),
      listed(
        "Why it was turned down before",
        seen_before?.reason ? [`${seen_before.by}: ${jsonText(seen_before.reason)}`] : [],
      ),
      hinted("Errors", phrases.errorsOf(report)),
      findings("Reasons", reasons),
      ...(status === "applied" ? [] : repairSections(report)),
    ],
  };
}

export function problemOutline(problem: Problem): TextOutline {
  const faults = problem.errors ? phrases.faultsOfProblem(problem) : [];
  return { lead: [firstLine(problemHeadline(problem))], sections: [hinted("Faults", faults)] };
}

// The part of each answer that `node_ids` asks for. No ids ask for all of it, and a verdict is always of the whole.

export type NodeIds = ReadonlySet<string>;

/** What is about one of these nodes, or about no node. */
export const about = <T extends { node_id?: string | null }>(ids: NodeIds, list: T[]): T[] =>
  ids.size === 0 ? list : list.filter(({ node_id }) => node_id == null || ids.has(node_id));

const touching = (ids: NodeIds, edges: FullEdge[]) => edges.filter(({ from, to }) => ids.has(from) || ids.has(to));

function checkKnown(ids: NodeIds, nodes: { id: string }[]): void {
  const known = new Set(nodes.map(({ id }) => id));
  const suggest = suggester(() => known);
  const unknown = [...ids].filter((id) => !known.has(id)).slice(0, MAX_FAULTS);
  if (unknown.length === 0) return;
  throw malformed(
    unknown.map((id) => fault(["node_ids"], `There is no node ${show(id)}.`, suggest(id) ?? "Remove it.")),
  );
}

export function validationPart(report: ValidationReport, ids: NodeIds): ValidationReport {
  return { ...report, errors: about(ids, report.errors), warnings: about(ids, report.warnings) };
}

export function reportPart(report: Report, ids: NodeIds): Report {
  const delta = report.capability_delta;
  return {
    ...report,
    bundle_validation: validationPart(report.bundle_validation, ids),
    capability_delta: {
      ...delta,
      holders: about(ids, delta.holders),
      widening: about(ids, delta.widening),
      allowed: about(ids, delta.allowed),
      waived: about(ids, delta.waived),
      narrowing: about(ids, delta.narrowing),
    },
    notices: about(ids, report.notices),
  };
}

export function ceilingPart(report: CeilingReport, ids: NodeIds): CeilingReport {
  if (ids.size === 0) return report;
  checkKnown(ids, report.nodes);
  return {
    ...report,
    violations: about(ids, report.violations),
    nodes: report.nodes.filter(({ id }) => ids.has(id)),
    flows: report.flows.filter(({ route }) => route.some((id) => ids.has(id))),
  };
}

/** Editable fields are most of a preview, so they are listed only for the nodes that are asked for. */
export function previewPart(preview: Preview, ids: NodeIds): Preview {
  const { graph } = preview;
  if (ids.size === 0) {
    const nodes = graph.nodes.map((node) => ({ ...node, editable_fields: [] }));
    return { ...preview, graph: { ...graph, nodes, editable_fields: [] } };
  }
  checkKnown(ids, [...preview.nodes, ...graph.nodes]);
  const isAsked = ({ id, workflow_node_id }: ExportNode) => ids.has(id) || ids.has(workflow_node_id ?? id);
  const nodes = graph.nodes.filter(isAsked);
  return {
    ...preview,
    validation: validationPart(preview.validation, ids),
    graph: {
      ...graph,
      nodes,
      edges: touching(new Set(nodes.map(({ id }) => id)), graph.edges),
      diagnostics: about(ids, graph.diagnostics),
      editable_fields: nodes.flatMap(({ editable_fields }) => editable_fields),
    },
    triggers: about(ids, preview.triggers),
    nodes: preview.nodes.filter(({ id }) => ids.has(id)),
    edges: touching(ids, preview.edges),
  };
}
