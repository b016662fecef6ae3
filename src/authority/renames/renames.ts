import { canonical } from "../../json/canonical.js";
import type { BundleModel } from "../../model/bundle.js";
import { fieldsSetIn, normalForm } from "../../model/defaults.js";
import type { Vertex } from "../../model/graph.js";
import { canonicalNode, type NodeModel } from "../../model/node.js";
import { mainSpellingOf } from "../../model/node-kinds.js";
import { withoutDescription } from "../../model/wording.js";
import { SHAPES, type Shape } from "../../schema/shapes.js";
import { spend } from "../../support/budget.js";
import { groupBy } from "../../support/collections.js";
import { COST } from "../../support/costs.js";
import { memoized } from "../../support/memo.js";
import { byCodePoint, sorted } from "../../support/order.js";
import { omit } from "../../support/values.js";
import { pairAlike } from "./alike.js";
import { NodePairs, tiesOf } from "./pairs.js";

/** The new id of each thing that was renamed, by its earlier id. */
export type NewIds = ReadonlyMap<string, string>;

const WORDING = new Set(["id", "task_label", "prompt", "system"]);

/**
 * Pairs removed nodes with added ones, from the two bundles alone. Two may pair when they are equal but for their id and
 * wording; or when neither holds a tool, and they have the same `node_type` and the same edges. Where several could, the
 * same label comes first.
 */
export function renamedNodes(before: BundleModel, after: BundleModel): NewIds {
  const added = after.graph.vertices.filter(({ id }) => !before.node(id));
  if (added.length === 0 || before.nodes.length + added.length === after.nodes.length) return new Map();
  const removed = before.graph.vertices.filter(({ id }) => !after.node(id));
  const pairs = new NodePairs(after.graph, removed, added);
  const details = memoized((vertex: Vertex) => detailsOf(vertex, pairs.isAdded(vertex) ? after : before));

  function pairBy(keyOf: (vertex: Vertex) => string | undefined): void {
    const keys = new Map(pairs.unpaired.map((vertex) => [vertex, keyOf(vertex)]));
    const labelOf = ({ node: { spec } }: Vertex) => canonical(spec.task_label ?? spec.prompt);
    pairAlike(pairs, (vertex) => keys.get(vertex)?.concat(labelOf(vertex)), details);
    pairAlike(pairs, (vertex) => keys.get(vertex), details);
  }

  pairBy(({ node }) => substanceOf(node));
  pairBy((vertex) => placeOfBareNode(vertex, pairs));
  return pairs.newIds;
}

function substanceOf({ id, spec, kind }: NodeModel): string {
  const node = { ...withoutDescription(canonicalNode(id, spec)), kind: mainSpellingOf(kind) };
  const substance = JSON.stringify([...fieldsSetIn(node, SHAPES.node, WORDING)].sort());
  spend(COST.gain + substance.length);
  return substance;
}

/** What still tells apart two nodes that have one label and stand in one place. */
function detailsOf({ id, node: { spec }, incoming }: Vertex, bundle: BundleModel): string {
  const triggers = incoming.flatMap(({ trigger }) => trigger ?? []);
  const { prompt, system } = bundle.capsuleOf(id)?.spec ?? {};
  return JSON.stringify([bundle.approvalRequired.has(id), spec.prompt, spec.system, prompt, system, triggers.sort()]);
}

/** Its type and edges, if it has some and no tool. An unpaired neighbour is on one side only, so it matches nothing. */
function placeOfBareNode(vertex: Vertex, pairs: NodePairs): string | undefined {
  const ties = tiesOf(vertex).filter(({ neighbour }) => neighbour !== undefined);
  if (!vertex.node.holds.isEmpty || ties.length === 0) return undefined;
  const edges = ties.map(({ way, neighbour }) => way + canonical(neighbour === vertex ? null : pairs.idOf(neighbour)));
  return canonical([vertex.node.type, sorted(edges)]);
}

/** Pairs the triggers, or the connectors, that are equal but for `id`. */
export function renamedItems<Item extends { id?: string }>(
  before: readonly Item[] = [],
  after: readonly Item[] = [],
  shape: Shape,
): NewIds {
  const newIds = new Map<string, string>();
  if (before === after) return newIds;
  const onlyIn = (these: readonly Item[], others: readonly Item[]) => {
    const ids = new Set(others.map(({ id }) => id));
    return these.filter(({ id }) => !ids.has(id)).sort((one, other) => byCodePoint(one.id ?? "", other.id ?? ""));
  };
  const substance = (item: Item) => normalForm(omit(item, "id"), shape);
  const added = groupBy(onlyIn(after, before).reverse(), substance);
  for (const item of onlyIn(before, after)) {
    const partner = added.get(substance(item))?.pop();
    if (item.id !== undefined && partner?.id !== undefined) newIds.set(item.id, partner.id);
  }
  return newIds;
}
