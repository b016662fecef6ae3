import { COST, spend } from "../util/limits.js";
import { arrive, type Graph, type Link, routeTo, type Trail, type Vertex } from "./graph.js";
import type { LinkPasses, Pass } from "./passes.js";

const NOTHING: ReadonlySet<Pass> = new Set();
const NEVER = 2 ** 31 - 1;
/** Answers kept for later questions, before they are dropped to bound memory. */
const MOST_REMEMBERED = 500_000;

/** What can run while some passes are withheld. */
interface Withholding {
  /** Every node that the first search ran before this time needed none of these passes. */
  firstUsed: number;
  /** For the later nodes asked about so far: the link that runs it, or null if none does. */
  known: Map<Vertex, Link | null>;
}

/**
 * Answers "can this node run without these passes?" without searching the whole graph each time. One first search
 * takes a pass only when it has nowhere else to go, which settles most questions by the order in which nodes ran.
 */
export class Reach {
  readonly linkPasses: LinkPasses;
  readonly #trail: Trail;
  readonly #ranAt: Int32Array;
  readonly #firstUsed = new Map<Pass, number>();
  readonly #withholdings = new Map<ReadonlySet<Pass>, Withholding>();
  #freeUntil = NEVER;
  #remembered = 0;

  constructor({ vertices, starts, links }: Graph, linkPasses: LinkPasses) {
    this.linkPasses = linkPasses;
    this.#trail = new Array(vertices.length).fill(undefined);
    this.#ranAt = new Int32Array(vertices.length).fill(NEVER);
    const arrivals = new Map<Vertex, number>();
    const open: Link[] = [];
    const gated: Link[] = [];
    const offer = (link: Link) => (linkPasses[link.index] ? gated : open).push(link);
    for (const start of starts) offer(start);
    let time = 0;
    let nextOpen = 0;
    let nextGated = 0;
    while (nextOpen < open.length || nextGated < gated.length) {
      const link = (nextOpen < open.length ? open[nextOpen++] : gated[nextGated++]) as Link;
      const pass = linkPasses[link.index];
      if (pass && !this.#firstUsed.has(pass)) this.#firstUsed.set(pass, time);
      if (pass && this.#freeUntil === NEVER) this.#freeUntil = time;
      if (this.#trail[link.to.index] || !arrive(link, arrivals)) continue;
      this.#trail[link.to.index] = link;
      this.#ranAt[link.to.index] = time++;
      for (const next of link.to.outgoing) offer(next);
    }
    spend(links.length);
  }

  #timeOf({ index }: Vertex): number {
    return this.#ranAt[index] ?? NEVER;
  }

  runs(vertex: Vertex): boolean {
    return this.#timeOf(vertex) < NEVER;
  }

  runsWithNoPass(vertex: Vertex): boolean {
    return this.#timeOf(vertex) < this.#freeUntil;
  }

  runsWithout(vertex: Vertex, withheld: ReadonlySet<Pass>): boolean {
    if (this.runsWithNoPass(vertex)) return true;
    const withholding = this.#withholding(withheld);
    if (this.#answer(vertex, withholding) === undefined) this.#settle(vertex, withheld, withholding);
    return this.#answer(vertex, withholding) !== null;
  }

  /** Whether a run can follow the link while these passes are withheld. */
  takesWithout({ index, from }: Link, withheld: ReadonlySet<Pass>): boolean {
    return !withheld.has(this.linkPasses[index] as Pass) && (!from || this.runsWithout(from, withheld));
  }

  /** A route that collects none of these passes, or none at all if there is no such route. */
  routeWithout(vertex: Vertex, withheld = NOTHING): Link[] {
    if (!this.runsWithout(vertex, withheld)) return [];
    const withholding = this.#withholding(withheld);
    return routeTo(vertex, (each) => this.#answer(each, withholding) ?? undefined);
  }

  #withholding(withheld: ReadonlySet<Pass>): Withholding {
    let withholding = this.#withholdings.get(withheld);
    if (withholding) return withholding;
    if (this.#remembered > MOST_REMEMBERED) {
      this.#withholdings.clear();
      this.#remembered = 0;
    }
    withholding = { firstUsed: NEVER, known: new Map() };
    for (const pass of withheld)
      withholding.firstUsed = Math.min(withholding.firstUsed, this.#firstUsed.get(pass) ?? NEVER);
    spend(withheld.size);
    this.#withholdings.set(withheld, withholding);
    return withholding;
  }

  #answer(vertex: Vertex, { firstUsed, known }: Withholding): Link | null | undefined {
    if (!this.runs(vertex)) return null;
    return this.#timeOf(vertex) < firstUsed ? this.#trail[vertex.index] : known.get(vertex);
  }

  /** Walks back to gather the unsettled nodes before `target`, then runs them forward from the settled ones. */
  #settle(target: Vertex, withheld: ReadonlySet<Pass>, withholding: Withholding): void {
    const { known } = withholding;
    const isOpen = ({ index }: Link) => !withheld.has(this.linkPasses[index] as Pass);
    const region = new Set([target]);
    const queue: Link[] = [];
    for (const vertex of region) {
      spend(COST.settleLink * (vertex.incoming.length + vertex.outgoing.length));
      for (const link of vertex.incoming.filter(isOpen)) {
        const answer = link.from && this.#answer(link.from, withholding);
        if (!link.from || answer) queue.push(link);
        else if (answer === undefined) region.add(link.from);
      }
    }
    for (const vertex of region) known.set(vertex, null);
    this.#remembered += region.size;
    const arrivals = new Map<Vertex, number>();
    for (const link of queue) {
      if (known.get(link.to) || !arrive(link, arrivals)) continue;
      known.set(link.to, link);
      for (const next of link.to.outgoing) if (region.has(next.to) && isOpen(next)) queue.push(next);
    }
  }
}
