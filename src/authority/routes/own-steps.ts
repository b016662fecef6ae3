import type { Dominators } from "../../model/dominators.js";
import { type Graph, type Link, leadingTo, ledToFrom, type Vertex } from "../../model/graph.js";
import { spend } from "../../support/budget.js";
import { choiceOf, judges } from "./passes.js";

// A gate's own step is what a yes lets happen: the first step behind it that acts and is no notification.

const FAILURES: unknown[] = ["failed", "failure", "error", "verify_fail"];

export const doesWork = ({ node }: Vertex): boolean => node.doesWork;

const LONGEST_PLAIN_RETRY = 8;

/** The link goes back along a short stretch that nothing else enters. Most retries do, and telling so takes no search. */
function isPlainRetry({ from, to }: Link): boolean {
  let vertex = from;
  for (let steps = 0; vertex && vertex !== to && steps < LONGEST_PLAIN_RETRY; steps++) {
    vertex = vertex.incoming.length === 1 ? vertex.incoming[0]?.from : undefined;
  }
  return vertex === to;
}

/** Two routes meet there. A join that waits is no way round its other inputs. */
function mayBeMeeting({ incoming, needs }: Vertex): boolean {
  if (incoming.length < 2 || needs > 1) return false;
  const onward = incoming.filter((link) => !isPlainRetry(link));
  return onward.length > 1 && onward.some(({ from }) => from);
}

/** Finds the branches that get to a gate's own step without the gate's pass, as in "merge on timeout". */
export class OwnSteps {
  readonly #graph: Graph;
  readonly #givesPass: (link: Link) => boolean;
  readonly #dominators: () => Dominators;

  constructor(graph: Graph, givesPass: (link: Link) => boolean, dominators: () => Dominators) {
    this.#graph = graph;
    this.#givesPass = givesPass;
    this.#dominators = dominators;
  }

  /** What a later refusal or failure leads to, such as rework, is not what was approved. */
  readonly #leadsOn = (link: Link): boolean =>
    link.from !== undefined &&
    (this.#givesPass(link) || !(link.from.isGate || doesWork(link.from) || FAILURES.includes(link.branch)));

  readonly #asksNobody = (link: Link): boolean => !(this.#givesPass(link) && judges(link.from));

  /** A gate's own steps, and the nodes from its pass up to them. */
  headOf({ outgoing }: Vertex): Set<Vertex> {
    const passed = outgoing.filter(this.#givesPass).map(({ to }) => to);
    return ledToFrom(passed, (link) => this.#leadsOn(link) && !doesWork(link.from as Vertex));
  }

  /**
   * Each such branch, by `choiceOf`, with its gate. Its route meets the approved one at or before the own step, so only
   * those meeting points are searched, and only as far back as the two routes differ.
   */
  branchesRound(): Map<string, Vertex> {
    const found = new Map<string, Vertex>();
    const graph = this.#graph;
    if (!graph.links.some((link) => link.branch !== null && !this.#givesPass(link))) return found;
    if (!graph.vertices.some(mayBeMeeting)) return found;
    const isPlain = (link: Link) => this.#leadsOn(link) && this.#asksNobody(link);
    for (const meeting of leadingTo(graph.vertices.filter(doesWork), isPlain)) {
      if (!mayBeMeeting(meeting)) continue;
      const gates = this.#gatesInto(meeting);
      if (gates.size === 0) continue;
      for (const branch of this.#branchesInto(meeting, gates)) {
        const gate = this.#gateAvoidedBy(branch, gates);
        if (gate) found.set(choiceOf(branch), gate);
      }
    }
    return found;
  }

  /** The links to a node from where its routes part. A retry goes back, and not round, so it is none of them. */
  #linksInto(meeting: Vertex, follow: (link: Link) => boolean, stopsAt: (vertex: Vertex) => boolean): Link[] {
    const dominators = this.#dominators();
    const parting = dominators.nearestTo(meeting);
    const links: Link[] = [];
    leadingTo([meeting], (link) => {
      const source = link.from as Vertex;
      const goesBack = dominators.dominates(meeting, source) || dominators.dominates(link.to, source);
      if (goesBack || !this.#graph.runs(source) || !follow(link)) return false;
      links.push(link);
      return source !== parting && !stopsAt(source);
    });
    return links;
  }

  /** The gates whose pass leads to the node before any work is done, though it does not need that pass. */
  #gatesInto(meeting: Vertex): Set<Vertex> {
    const passes = this.#linksInto(meeting, this.#leadsOn, doesWork).filter(this.#givesPass);
    const gates = passes.map(({ from }) => from as Vertex);
    return new Set(gates.filter((gate) => !this.#dominators().needsPassOf(gate, meeting)));
  }

  /** The branches that lead to the node with no gate's pass. */
  #branchesInto(meeting: Vertex, gates: ReadonlySet<Vertex>): Link[] {
    const stopsAt = (vertex: Vertex) => (gates.has(vertex) && judges(vertex)) || vertex.needs > 1;
    return this.#linksInto(meeting, this.#asksNobody, stopsAt).filter(
      (link) => link.branch !== null && !this.#givesPass(link),
    );
  }

  /** The branch's own gate; or one that its node does not need, and that does not need the branch. */
  #gateAvoidedBy(branch: Link, gates: ReadonlySet<Vertex>): Vertex | undefined {
    const source = branch.from as Vertex;
    if (gates.has(source)) return source;
    const dominators = this.#dominators();
    const isChosen = (link: Link) => link.from === source && link.branch === branch.branch;
    spend(source.outgoing.length);
    const forks = source.outgoing.filter(isChosen).length > 1;
    const otherwise = forks ? this.#graph.search({ follow: (link) => !isChosen(link) }) : undefined;
    for (const gate of gates) {
      spend(1);
      const needsBranch = otherwise ? !otherwise[gate.index] : dominators.dominates(branch.to, gate);
      if (!needsBranch && !dominators.needsPassOf(gate, source)) return gate;
    }
    return undefined;
  }
}
