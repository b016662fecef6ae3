import type { CeilingReport, ExportNode, FullEdge, Preview, Report, ValidationReport } from "../../schema/reports.js";
import { fault, malformed } from "../../util/errors.js";
import { MAX_FAULTS } from "../../util/limits.js";
import { show, suggester } from "../../util/text.js";

// The part of each answer that `node_ids` asks for. No ids ask for all of it, and a verdict is always of the whole.

export type NodeIds = ReadonlySet<string>;

/** What is about one of these nodes, or about no node. */
const about = <T extends { node_id?: string | null }>(ids: NodeIds, list: T[]): T[] =>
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
