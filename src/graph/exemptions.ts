// An exemption is a way round a gate that was there already, and so was meant: size → review → pay, with size → pay on
// "small". It gives a pass of its own. So "small invoices skip review" stands, and a second way round is still a
// bypass.

import { groupBy, lazy, remember } from "../util/collections.js";
import { spend } from "../util/limits.js";
import type { Dominators } from "./dominators.js";
import { type Graph, type Link, leadingTo, ledToFrom, routeTo, type Trail, type Vertex } from "./graph.js";
import { choiceOf, isEnd, isGateOrCheck } from "./passes.js";

/**
 * The branches and triggers that go round a gate, by `choiceOf`, each with that gate's id.
 *
 * The id is null for a branch that has a gate of its own, and rejoins only once the other gate's work is done: "large →
 * cfo → pay_large → log" beside "small → clerk → pay_small → log". That is a separate path, and no exemption.
 */
export type WaysRound = Map<string, string | null>;

/**
 * Finds all the ways round. `ofChoices` has only those of conditions and triggers, which are what fingerprints count.
 */
export type Finder = (
  graph: Graph,
  givesPass: (link: Link) => boolean,
  dominators: () => Dominators,
) => { all: WaysRound; ofChoices: WaysRound };

/**
 * A condition's branch or a trigger is a way round if it rejoins the gate's route anywhere. Any other branch, such as
 * "on timeout", must get to the very step that the gate approves.
 */
export const findWaysRound: Finder = (graph, givesPass, dominators) => {
  if (!graph.links.some(givesPass)) return { all: new Map(), ofChoices: new Map() };
  const ownSteps = new OwnSteps(graph, givesPass, dominators);
  const all = waysToOwnSteps(ownSteps);
  const ofChoices: WaysRound = new Map();
  const finder = lazy(() => new DetourFinder(graph, givesPass, ownSteps));
  for (const [choice, links] of groupBy(choicesIn(graph, givesPass), choiceOf)) {
    const gate = finder().gateAvoidedBy(links);
    if (gate === undefined) continue;
    all.set(choice, gate?.id ?? all.get(choice) ?? null);
    ofChoices.set(choice, gate?.id ?? choice);
  }
  return { all, ofChoices };
};

/** For a graph too large to search: takes every branch of a condition, and every trigger, for an exemption. */
export const everyChoice: Finder = (graph, givesPass, dominators) => {
  const ofChoices = new Map(choicesIn(graph, givesPass).map((link) => [choiceOf(link), (link.from ?? link.to).id]));
  return { all: new Map([...ofChoices, ...waysToOwnSteps(new OwnSteps(graph, givesPass, dominators))]), ofChoices };
};

const waysToOwnSteps = (ownSteps: OwnSteps): WaysRound =>
  new Map([...ownSteps.branchesRound()].map(([choice, { id }]) => [choice, id]));

function choicesIn(graph: Graph, givesPass: (link: Link) => boolean): Link[] {
  return graph.links.filter((link) =>
    link.from
      ? link.from.node.isCondition && link.branch !== null && !givesPass(link) && graph.runs(link.from)
      : link.to !== graph.entry?.to,
  );
}

class DetourFinder {
  readonly #graph: Graph;
  readonly #givesPass: (link: Link) => boolean;
  readonly #ownSteps: OwnSteps;
  readonly #linked: Trail;
  /** Not ends, and not the nodes that the entry reaches with no gate or condition on the way. */
  readonly #counted: Vertex[];
  readonly #hasWayRound = new Map<Vertex, boolean>();

  constructor(graph: Graph, givesPass: (link: Link) => boolean, ownSteps: OwnSteps) {
    const isPlain = ({ from }: Link) => !from || !(from.isGate || from.node.isCondition);
    const plain = graph.search({ from: graph.entry ? [graph.entry] : [], follow: isPlain, joinsWait: true });
    this.#graph = graph;
    this.#givesPass = givesPass;
    this.#ownSteps = ownSteps;
    this.#linked = graph.search();
    this.#counted = graph.vertices.filter((vertex) => !plain[vertex.index] && !isEnd(vertex));
  }

  /**
   * The gate that this branch or trigger goes round: one that can be reached without it, and whose pass leads to a node
   * that it leads to as well. Undefined if there is none, and null if the two meet only after the gate's work is done.
   */
  gateAvoidedBy(choice: Link[]): Vertex | null | undefined {
    const condition = choice[0]?.from;
    const led = this.#leadsTo(choice, condition);
    const met = this.#counted.filter(({ index }) => led[index]);
    spend(this.#counted.length >> 1);
    const direct = choice.map(({ to }) => to).filter((to) => met.includes(to));
    const feeders = this.#gatesFeeding([...direct, ...met], condition);
    if (feeders.length === 0) return undefined;
    const chosen = new Set(choice);
    const otherwise = this.#graph.search({ follow: (link) => !chosen.has(link), joinsWait: true });
    const gates = feeders.filter(({ index }) => otherwise[index]);
    const before = new Set(routeTo(condition, ({ index }) => this.#linked[index]).map(({ to }) => to));
    // A gate that nothing at all goes round can be ruled out once for all the conditions that are not behind it.
    const mayBeAvoided = (gate: Vertex) =>
      before.has(gate) || remember(this.#hasWayRound, gate, () => this.#meetBehind(gate, this.#graph.starts));
    const isAvoided = (gate: Vertex) =>
      !led[gate.index] || (mayBeAvoided(gate) && this.#meetBehind(gate, choice, condition));
    const first = gates.findIndex(isAvoided);
    if (first < 0 || !condition) return gates[first];
    const rejoinsEarly = this.#earlyRejoining(choice, condition, led);
    return gates.slice(first).find((gate, at) => rejoinsEarly(gate) && (at === 0 || isAvoided(gate))) ?? null;
  }

  /**
   * Tells whether a branch rejoins a gate's route early: with no other gate on its way, or before the approved step has
   * run.
   */
  #earlyRejoining(choice: Link[], condition: Vertex, led: Trail): (gate: Vertex) => boolean {
    const isUngated = ({ from, to }: Link) => to !== condition && (from === condition || !isGateOrCheck(from));
    const ungated = this.#graph.search({ from: choice, follow: isUngated });
    const metUngated = this.#counted.filter(({ index }) => ungated[index]);
    const fedUngated = new Set(this.#gatesFeeding(metUngated, condition));
    return (gate) => {
      if (fedUngated.has(gate)) return true;
      const head = [...this.#ownSteps.headOf(gate)].filter((vertex) => led[vertex.index] && !isEnd(vertex));
      const round = head.length > 0 && led[gate.index] ? this.#leadsTo(choice, condition, gate) : led;
      return head.some(({ index }) => round[index]);
    };
  }

  #leadsTo(from: readonly Link[], avoiding?: Vertex, andAvoiding?: Vertex): Trail {
    return this.#graph.search({ from, follow: ({ to }) => to !== avoiding && to !== andAvoiding });
  }

  #meetBehind(gate: Vertex, detour: readonly Link[], condition?: Vertex): boolean {
    const round = this.#leadsTo(detour, condition, gate);
    const behind = this.#leadsTo(gate.outgoing.filter(this.#givesPass), condition);
    spend(this.#counted.length >> 1);
    return this.#counted.some(({ index }) => round[index] && behind[index]);
  }

  /** The gates with a pass that leads to one of `targets`, nearest to the first target first. */
  #gatesFeeding(targets: readonly Vertex[], avoiding: Vertex | undefined): Vertex[] {
    const seen = new Uint8Array(this.#graph.vertices.length);
    const gates = new Set<Vertex>();
    const queue: Vertex[] = [];
    let next = 0;
    for (const target of targets) {
      if (!seen[target.index]) queue.push(target);
      seen[target.index] = 1;
      for (let vertex = queue[next]; vertex; vertex = queue[++next]) {
        for (const link of vertex.incoming) {
          // A condition may be a gate itself, and then its other branches can go round it.
          if (link.from && this.#givesPass(link)) gates.add(link.from);
          if (!link.from || link.from === avoiding) continue;
          if (!seen[link.from.index]) queue.push(link.from);
          seen[link.from.index] = 1;
        }
        spend(vertex.incoming.length);
      }
    }
    return [...gates];
  }
}

// A gate's own step is what a yes lets happen: the first step behind it that does work. In review → notify → merge, it
// is `merge`.

const isFailure = ({ from, branch }: Link) => branch !== null && from?.node.failsOn(branch) === true;

export const doesWork = ({ node }: Vertex): boolean => node.doesWork;

const LONGEST_PLAIN_RETRY = 8;

/**
 * The link goes back along a short stretch that nothing else enters, but for a retry of its own. Most retries do, and
 * this takes no search.
 */
function isPlainRetry({ from, to }: Link, mayNest = true): boolean {
  let vertex = from;
  for (let steps = 0; vertex && vertex !== to && steps < LONGEST_PLAIN_RETRY; steps++) {
    const { incoming } = vertex;
    const ways = mayNest && incoming.length === 2 ? incoming.filter((link) => !isPlainRetry(link, false)) : incoming;
    vertex = ways.length === 1 ? ways[0]?.from : undefined;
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
class OwnSteps {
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
    link.from !== undefined && (this.#givesPass(link) || !(link.from.isGate || doesWork(link.from) || isFailure(link)));

  readonly #asksNobody = (link: Link): boolean => !(this.#givesPass(link) && isGateOrCheck(link.from));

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
    const stopsAt = (vertex: Vertex) => (gates.has(vertex) && isGateOrCheck(vertex)) || vertex.needs > 1;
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
