import { spend } from "../support/budget.js";
import { COST } from "../support/costs.js";
import type { Link, Vertex } from "./graph.js";

/** Nodes of which each leads to every other; or else one node. */
export interface Component {
  members: Vertex[];
  /** Higher than that of every component that leads to it. */
  rank: number;
}

/** A node on the way back from the one that was asked about. */
interface Frame {
  vertex: Vertex;
  nextLink: number;
  /** Its place among the open nodes, and the lowest place that it is known to be led to from. */
  place: number;
  lowest: number;
}

/** The cycles among some of a graph's edges. It is Tarjan's algorithm run backwards, and only as far as it is asked. */
export class Components {
  /** Those found so far, by rank. */
  readonly found: Component[] = [];
  readonly #follows: (edge: Link) => boolean;
  readonly #byVertex = new Map<Vertex, Component>();

  constructor(follows: (edge: Link) => boolean) {
    this.#follows = follows;
  }

  /** The source of a link, if it is an edge that is followed. */
  sourceOf(link: Link): Vertex | undefined {
    return link.from && this.#follows(link) ? link.from : undefined;
  }

  of(vertex: Vertex): Component {
    if (!this.#byVertex.has(vertex)) this.#explore(vertex);
    return this.#byVertex.get(vertex) as Component;
  }

  isOnCycle(vertex: Vertex): boolean {
    return this.of(vertex).members.length > 1 || vertex.incoming.some((link) => this.sourceOf(link) === vertex);
  }

  #explore(start: Vertex): void {
    const open: Vertex[] = [];
    const places = new Map<Vertex, number>();
    const frames: Frame[] = [];
    const enter = (vertex: Vertex) => {
      spend(COST.flowLink * (1 + vertex.incoming.length));
      places.set(vertex, open.length);
      frames.push({ vertex, nextLink: 0, place: open.length, lowest: open.length });
      open.push(vertex);
    };
    enter(start);
    for (let frame = frames.at(-1); frame; frame = frames.at(-1)) {
      const link = frame.vertex.incoming[frame.nextLink++];
      if (link) {
        const source = this.sourceOf(link);
        if (!source || this.#byVertex.has(source)) continue;
        const place = places.get(source);
        if (place === undefined) enter(source);
        else frame.lowest = Math.min(frame.lowest, place);
        continue;
      }
      frames.pop();
      const caller = frames.at(-1);
      if (frame.lowest === frame.place) this.#close(open.splice(frame.place));
      else if (caller) caller.lowest = Math.min(caller.lowest, frame.lowest);
    }
  }

  #close(members: Vertex[]): void {
    const component = { members, rank: this.found.length };
    this.found.push(component);
    for (const member of members) this.#byVertex.set(member, component);
  }
}
