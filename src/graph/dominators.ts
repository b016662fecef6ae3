import { COST, spend } from "../util/budget.js";
import type { Graph, Link, Search, Vertex } from "./graph.js";

/** A node, or the passes that leave one, or the root from which every start leads. */
class Spot {
  readonly sources: Spot[] = [];
  /** The nearest spot that every route to this one crosses. */
  dominator: Spot = this;
  /** It dominates exactly the spots whose places are in this range. */
  place = 0;
  size = 1;
  // These are Lengauer and Tarjan's, and matter only while the tree is made.
  semi: Spot = this;
  best: Spot = this;
  ancestor: Spot | undefined;
  waiting: Spot[] = [];

  constructor(
    readonly vertex: Vertex | undefined,
    /** In depth-first order. */
    readonly number: number,
    readonly parent: Spot | undefined,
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
  readonly #nodes = new Map<Vertex, Spot>();
  readonly #passes = new Map<Vertex, Spot>();

  constructor(graph: Graph, { from = graph.starts, follow = () => true, isPass = () => false }: DominatorOptions = {}) {
    const root = new Spot(undefined, 0, undefined);
    const spots = [root];
    const stack = from.map(({ to }) => ({ source: root, vertex: to, isExit: false }));
    for (let step = stack.pop(); step; step = stack.pop()) {
      const { source, vertex, isExit } = step;
      const known = isExit ? this.#passes : this.#nodes;
      const spot = known.get(vertex) ?? new Spot(vertex, spots.length, source);
      spot.sources.push(source);
      if (known.has(vertex)) continue;
      known.set(vertex, spot);
      spots.push(spot);
      if (!isExit) this.vertices.push(vertex);
      spend(COST.flowLink * (1 + vertex.outgoing.length));
      for (const link of vertex.outgoing) {
        if (!follow(link)) continue;
        if (isPass(link) === isExit) stack.push({ source: spot, vertex: link.to, isExit: false });
        else if (!isExit) stack.push({ source: spot, vertex, isExit: true });
      }
    }
    findDominators(spots);
    placeInTree(spots);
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
    const spots = vertices.flatMap((vertex) => this.#nodes.get(vertex) ?? []);
    let [common] = spots;
    for (const spot of spots) while (common && !isAbove(common, spot)) common = common.dominator;
    return common?.vertex;
  }

  /** The last other node that every route to this one crosses. */
  nearestTo(vertex: Vertex): Vertex | undefined {
    return this.#nodes.get(vertex)?.dominator.vertex;
  }
}

const isAbove = (upper: Spot | undefined, lower: Spot | undefined) =>
  upper !== undefined && lower !== undefined && upper.place <= lower.place && lower.place < upper.place + upper.size;

/** Lengauer and Tarjan's algorithm, in its simple form. */
function findDominators(spots: readonly Spot[]): void {
  for (const spot of spots.toReversed()) {
    const { parent } = spot;
    if (!parent) continue;
    for (const source of spot.sources) {
      const { semi } = bestAbove(source);
      if (semi.number < spot.semi.number) spot.semi = semi;
    }
    spot.semi.waiting.push(spot);
    spot.ancestor = parent;
    for (const each of parent.waiting.splice(0)) {
      const best = bestAbove(each);
      each.dominator = best.semi.number < each.semi.number ? best : parent;
    }
  }
  for (const spot of spots) if (spot.dominator !== spot.semi) spot.dominator = spot.dominator.dominator;
}

/** The spot with the earliest `semi` among those that it is linked under. It shortens the links as it goes. */
function bestAbove(start: Spot): Spot {
  const path: Spot[] = [];
  for (let spot = start; spot.ancestor?.ancestor; spot = spot.ancestor) path.push(spot);
  for (const spot of path.reverse()) {
    const { best, ancestor } = spot.ancestor as Spot;
    if (best.semi.number < spot.best.semi.number) spot.best = best;
    spot.ancestor = ancestor;
  }
  return start.best;
}

function placeInTree([, ...spots]: readonly Spot[]): void {
  for (const spot of spots.toReversed()) spot.dominator.size += spot.size;
  const nextPlaces = new Map<Spot, number>();
  for (const spot of spots) {
    spot.place = nextPlaces.get(spot.dominator) ?? spot.dominator.place + 1;
    nextPlaces.set(spot.dominator, spot.place + spot.size);
  }
}
