import type { Edge } from "../../../schema/bundle.js";
import { KNOWN_KINDS } from "../../../schema/orders.js";
import { groupBy, lazy } from "../../../util/collections.js";
import { nearMissOf, show } from "../../../util/text.js";
import { isBlank } from "../../../util/values.js";
import type { BundleModel } from "../model/bundle.js";
import type { NodeModel } from "../model/node.js";
import type { Diagnostics } from "./diagnostics.js";

// Harn reports every fault of the graph at this one path.
const path = "workflow";

/** A node's edges as written. Unlike the graph, Harn counts those whose other end is unknown. */
interface EdgesOf {
  from: (id: string) => Edge[];
  to: (id: string) => Edge[];
}

export function validateGraph(model: BundleModel, found: Diagnostics): void {
  const { graph, edges, nodes } = model;
  if (nodes.length === 0) found.error("no_nodes", ["workflow", "nodes"], "The workflow has no nodes.");
  found.knownNode(["workflow", "entry"], model.entry, path);
  if (graph.links.length - graph.starts.length < edges.length) {
    for (const [index, { from = "", to = "" }] of edges.entries()) {
      found.knownNode(["workflow", "edges", index, "from"], from, path);
      found.knownNode(["workflow", "edges", index, "to"], to, path);
    }
  }
  const byEnd = (end: "from" | "to") => {
    const groups = lazy(() => groupBy(edges, (edge) => edge[end]));
    return (id: string) => groups().get(id) ?? [];
  };
  const edgesOf = { from: byEnd("from"), to: byEnd("to") };
  const linked = lazy(() => graph.search({ from: graph.entry ? [graph.entry] : [] }));
  const hint = model.workflow.entry
    ? undefined
    : `No entry is set, so it is ${show(model.entry)}, the first id in sort order. Set workflow.entry.`;
  for (const [index, node] of nodes.entries()) {
    const { id } = node;
    validateNode(node, edgesOf, found);
    if (!found.wantsWarnings) continue;
    warnOfMisspeltKind(node, found);
    if (linked()[index]) continue;
    found.warn("unreachable", node.path, `No edge leads from the entry to ${show(id)}.`, { path, node: id, hint });
  }
}

function validateNode(node: NodeModel, edges: EdgesOf, found: Diagnostics): void {
  const { id, spec, kind } = node;
  const error = (code: string, fault: string) =>
    found.error(code, node.path, `${show(id)} ${fault}.`, { path, node: id });
  const warn = (code: string, fault: string) =>
    found.warn(code, node.path, `${show(id)} ${fault}.`, { path, node: id });

  if (isBlank(id)) found.error("blank", node.path, "A node's key is blank.", { path: "workflow.nodes" });
  if (spec.id != null && spec.id !== id) {
    found.error("id_mismatch", [...node.path, "id"], `The node under ${show(id)} has the id ${show(spec.id)}.`, {
      node: id,
    });
  }
  const { min_inputs, max_inputs, input_kinds } = spec.input_contract ?? {};
  if (min_inputs != null && max_inputs != null && min_inputs > max_inputs) {
    error("out_of_range", "has min_inputs above max_inputs");
  }
  if (kind === "condition") {
    const branches = edges.from(id).map(({ branch }) => branch);
    if (!branches.includes("true") || !branches.includes("false")) {
      error("missing_edge", "is a condition, and needs a true edge and a false edge");
    }
  } else if (kind === "fork" && edges.from(id).length < 2) {
    error("missing_edge", "is a fork, and needs two outgoing edges");
  } else if (kind === "join" && edges.to(id).length < 2) {
    warn("missing_edge", "is a join with fewer than two incoming edges");
  } else if (kind === "map" && !input_kinds?.length) {
    const { items, item_artifact_kind } = spec.map_policy ?? {};
    if (!items?.length && item_artifact_kind == null)
      error("missing", "is a map, and needs items, item_artifact_kind or input_kinds");
  } else if (kind === "reduce" && !input_kinds?.length) {
    warn("missing", "is a reduce with no input_kinds");
  }
}

const SOUNDS_LIKE_GATE = /^gate$|approv|human/i;

/** A host may have kinds of its own, but neither `aproval` nor `gate` makes a gate. */
function warnOfMisspeltKind(node: NodeModel, found: Diagnostics): void {
  const { id, kind } = node;
  if (KNOWN_KINDS.includes(kind)) return;
  const meant = nearMissOf(kind, KNOWN_KINDS) ?? (SOUNDS_LIKE_GATE.test(kind) && !node.isGate ? "approval" : undefined);
  if (meant === undefined) return;
  const message = `${show(id)} has the unknown kind ${show(kind)}, which does not count as ${meant}.`;
  const hint = `Did you mean \`${meant}\`?`;
  found.warn("unknown_kind", [...node.path, "kind"], message, { node: id, hint });
}
