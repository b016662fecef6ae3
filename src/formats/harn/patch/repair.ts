// Harn's part in a repair: which operations can be tightened, and which removals go with a dropped replacement.

import { type Graph, ledToFrom } from "../../../graph/graph.js";
import type { NamedOperation } from "../../../schema/patch.js";
import { VALIDATORS } from "../../../schema/validators.js";
import { isJsonPatch, pointersIn } from "../../../util/json/patch.js";
import { sameJson } from "../../../util/json/spelling.js";
import type { Policy } from "../../format.js";
import type { Attempt, Repairer, RepairStep } from "../../repair.js";
import { type BundleChange, patchedBy } from "../change.js";
import type { Comparison } from "../comparison.js";
import type { BundleFact } from "../facts.js";
import type { BundleModel } from "../model/bundle.js";
import { EDGES, endOf, NODES } from "./draft.js";
import { SHIFTED_BY_NAME } from "./operations.js";
import { excessTools, tighten } from "./tighten.js";

export const repairerOf = (before: BundleModel, policy: Policy): Repairer<BundleChange> => ({
  apply: (patch) => patchedBy(patch, before, policy),
  tighten: tightenAll,
  *orphans(steps, dropped) {
    for (const position of orphanedRemovals(before.graph, steps.map(asNamed), dropped)) {
      yield [position, "what would take its place is dropped"];
    }
    for (const position of misaimed(steps, dropped)) yield [position, "it depends on a dropped one"];
  },
});

function tightenAll(steps: RepairStep[], { rejecting, comparison }: Attempt<BundleChange>): boolean {
  // Taking a tool away settles the other findings about it, so that comes first.
  const aboutTools = rejecting.filter(({ cause }) => cause && excessTools(cause).length > 0);
  return tightenFor(aboutTools, steps, comparison) || tightenFor(rejecting, steps, comparison);
}

/** Tightens the operation behind each finding, and tells whether any changed. */
function tightenFor(facts: BundleFact[], steps: RepairStep[], comparison: Comparison): boolean {
  let anyChanged = false;
  for (const { cause, op_index } of facts) {
    const step = steps[op_index ?? -1];
    const tightened = step && cause && tighten(step.operation, cause, comparison);
    if (!step || !tightened || sameJson(tightened.value, step.operation)) continue;
    // A bundle may hold unknown keys, which a patch cannot copy back.
    if (!VALIDATORS.PatchOrList([tightened.value])) continue;
    step.operation = tightened.value;
    step.changes.push(tightened.givesUp);
    anyChanged = true;
  }
  return anyChanged;
}

/** The positions of the pointers that count items which a dropped named removal would have shifted. */
function misaimed(steps: readonly RepairStep[], dropped: readonly number[]): number[] {
  const first = Math.min(...dropped.filter((position) => steps[position]?.operation.op.startsWith("remove_")));
  const counts = (pointer: string) =>
    SHIFTED_BY_NAME.some((list) => pointer.startsWith(`${list}/`) && pointer !== `${list}/-`);
  return steps.flatMap(({ operation }, position) =>
    position > first && isJsonPatch(operation) && pointersIn(operation).some(counts) ? position : [],
  );
}

/** The named operation that does to the graph what a step does, if there is one. */
function asNamed({ operation, writes }: RepairStep): NamedOperation | undefined {
  if (!isJsonPatch(operation)) return operation;
  const { op, path = [], was, is } = writes.at(-1) ?? {};
  const isIn = (parent: string[]) => sameJson(path.slice(0, -1), parent);
  if (isIn(NODES) && op === "remove") return { op: "remove_node", node_id: String(path.at(-1)) };
  if (!isIn(EDGES)) return undefined;
  const edge = op === "remove" ? was : is;
  return { op: op === "remove" ? "remove_edge" : "add_edge", from: endOf(edge, "from"), to: endOf(edge, "to") };
}

type GraphEdit = NamedOperation | undefined;

/**
 * The positions of the removals that made room for edges which a repair drops. Kept alone, they would turn "a failed
 * check rolls back, in place of paging someone" into "it pages nobody".
 */
function orphanedRemovals(earlier: Graph, patch: readonly GraphEdit[], dropped: readonly number[]): number[] {
  const operations = underEarlierIds(patch);
  const edges = operations.filter((operation) => operation?.op === "add_edge");
  const sources = new Set(edges.filter((edge) => dropped.includes(operations.indexOf(edge))).map(({ from }) => from));
  // A way through new nodes begins at the existing node that leads into them.
  for (const id of sources) {
    if (!earlier.byId.has(id)) for (const { from, to } of edges) if (to === id) sources.add(from);
  }
  const removed = new Set(operations.flatMap((each) => (each?.op === "remove_node" ? each.node_id : [])));
  const vertices = [...sources].flatMap((id) => earlier.byId.get(id) ?? []);
  const next = vertices.flatMap(({ outgoing }) => outgoing.map(({ to }) => to).filter(({ id }) => removed.has(id)));
  const ledTo = new Set([...ledToFrom(next, ({ to }) => removed.has(to.id))].map(({ id }) => id));
  return operations.flatMap((operation, position) => {
    if (operation?.op === "remove_edge")
      return sources.has(operation.from) || ledTo.has(operation.from) ? position : [];
    return operation?.op === "remove_node" && ledTo.has(operation.node_id) ? position : [];
  });
}

/** The operations, with each renamed node under the id that it had at the start. */
function underEarlierIds(operations: readonly GraphEdit[]): GraphEdit[] {
  const earlierIds = new Map<string, string>();
  const earlier = (id: string) => earlierIds.get(id) ?? id;
  return operations.map((operation) => {
    if (!operation) return undefined;
    if (operation.op === "rename_node") earlierIds.set(operation.new_id, earlier(operation.node_id));
    if ("from" in operation) return { ...operation, from: earlier(operation.from), to: earlier(operation.to) };
    return operation.op === "remove_node" ? { ...operation, node_id: earlier(operation.node_id) } : operation;
  });
}
