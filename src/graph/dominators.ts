import { COST, spend } from "../util/limits.js";
import type { Graph, Link, Search, Vertex } from "./graph.js";

/**
 * A place in the dominator tree: a node of the graph, the passes that leave one, or the root from which every start
 * leads.
 */
class TreeNode {
  readonly sources: TreeNode[] = [];
  /** The nearest spot that every route to this one crosses. */
  dominator: TreeNode = this;
  /** It dominates exactly the spots whose places are in this range. */
  place = 0;
  size = 1;
  // These are Lengauer and Tarjan's, and matter only while the tree is made.
  semi: TreeNode = this;
  best: TreeNode = this;
  ancestor: TreeNode | undefined;
  waiting: TreeNode[] = [];

  constructor(
    readonly vertex: Vertex | undefined,
    /** In depth-first order. */
    readonly number: number,
    readonly parent: TreeNode | undefined,
  ) {}
}

interface DominatorOptions extends Omit<Search, "joinsWait"> {
  isPass?: (link: Link) => boolean;
}

/**
 * One node dominates another if every route to the other crosses it: in a → b → c with a → c, only a dominates c. One
 * search answers that for every pair. A join is taken not to wait, so a yes is always right, and a no may not be.
 */
export class Dominators {
  /** Those that are reached, each after all that dominate it. */
  readonly vertices: Vertex[] = [];
  readonly #nodes = new Map<Vertex, TreeNode>();
  readonly #passes = new Map<Vertex, TreeNode>();

  constructor(graph: Graph, { from = graph.starts, follow = () => true, isPass = () => false }: DominatorOptions = {}) {
    const root = new TreeNode(undefined, 0, undefined);
    const nodes = [root];
    const stack = from.map(({ to }) => ({ source: root, vertex: to, isExit: false }));
    for (let step = stack.pop(); step; step = stack.pop()) {
      const { source, vertex, isExit } = step;
      const known = isExit ? this.#passes : this.#nodes;
      const node = known.get(vertex) ?? new TreeNode(vertex, nodes.length, source);
      node.sources.push(source);
      if (known.has(vertex)) continue;
      known.set(vertex, node);
      nodes.push(node);
      if (!isExit) this.vertices.push(vertex);
      spend(COST.flowLink * (1 + vertex.outgoing.length));
      for (const link of vertex.outgoing) {
        if (!follow(link)) continue;
        if (isPass(link) === isExit) stack.push({ source: node, vertex: link.to, isExit: false });
        else if (!isExit) stack.push({ source: node, vertex, isExit: true });
      }
    }
    findDominators(nodes);
    placeInTree(nodes);
  }

  /** A node that is reached dominates itself. */
  dominates(earlier: Vertex, vertex: Vertex): boolean {
    return isAbove(this.#nodes.get(earlier), this.#nodes.get(vertex));
  }

  /** Whether every route to the node leaves the gate by a pass. */
  needsPassOf(gate: Vertex, vertex: Vertex): boolean {
    return isAbove(this.#passes.get(gate), this.#nodes.get(vertex));
  }

  /** The last node that dominates all of these that are reached, if one does. */
  commonTo(vertices: readonly Vertex[]): Vertex | undefined {
    const nodes = vertices.flatMap((vertex) => this.#nodes.get(vertex) ?? []);
    let [common] = nodes;
    for (const node of nodes) while (common && !isAbove(common, node)) common = common.dominator;
    return common?.vertex;
  }

  /** The last other node that every route to this one crosses. */
  nearestTo(vertex: Vertex): Vertex | undefined {
    return this.#nodes.get(vertex)?.dominator.vertex;
  }
}

const isAbove = (upper: TreeNode | undefined, lower: TreeNode | undefined) =>
  upper !== undefined && lower !== undefined && upper.place <= lower.place && lower.place < upper.place + upper.size;

/** Lengauer and Tarjan's algorithm, in its simple form. */
function findDominators(nodes: readonly TreeNode[]): void {
  for (const node of nodes.toReversed()) {
    const { parent } = node;
    if (!parent) continue;
    for (const source of node.sources) {
      const { semi } = bestAbove(source);
      if (semi.number < node.semi.number) node.semi = semi;
    }
    node.semi.waiting.push(node);
    node.ancestor = parent;
    for (const each of parent.waiting.splice(0)) {
      const best = bestAbove(each);
      each.dominator = best.semi.number < each.semi.number ? best : parent;
    }
  }
  for (const node of nodes) if (node.dominator !== node.semi) node.dominator = node.dominator.dominator;
}

/** The spot with the earliest `semi` among those that it is linked under. It shortens the links as it goes. */
function bestAbove(start: TreeNode): TreeNode {
  const path: TreeNode[] = [];
  for (let node = start; node.ancestor?.ancestor; node = node.ancestor) path.push(node);
  for (const node of path.reverse()) {
    const { best, ancestor } = node.ancestor as TreeNode;
    if (best.semi.number < node.best.semi.number) node.best = best;
    node.ancestor = ancestor;
  }
  return start.best;
}

function placeInTree([, ...nodes]: readonly TreeNode[]): void {
  for (const node of nodes.toReversed()) node.dominator.size += node.size;
  const nextPlaces = new Map<TreeNode, number>();
  for (const node of nodes) {
    node.place = nextPlaces.get(node.dominator) ?? node.dominator.place + 1;
    nextPlaces.set(node.dominator, node.place + node.size);
  }
}
