import type { Dominators } from "../../model/dominators.js";
import { type Graph, type Link, routeTo, type Trail, type Vertex } from "../../model/graph.js";
import { spend } from "../../support/budget.js";
import { groupBy, lazy, remember } from "../../support/collections.js";
import { OwnSteps } from "./own-steps.js";
import { choiceOf, isEnd, judges } from "./passes.js";

/**
 * The branches and triggers that go round a gate, by `choiceOf`. An exemption, such as "small invoices skip approval",
 * has the id of its gate. Null is a branch that has a gate of its own, and rejoins only once the other's work is done.
 */
export type WaysRound = Map<string, string | null>;

/** `ofChoices` leaves out what is a way round only because it gets to a gate's own step. */
export type Finder = (
  graph: Graph,
  givesPass: (link: Link) => boolean,
  dominators: () => Dominators,
) => { all: WaysRound; ofChoices: WaysRound };

/** A condition's branch, or a trigger, need only rejoin the gate's route. Any other branch must get to its own step. */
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

/** Takes each condition's branch and each trigger for an exemption without a search, and maps it to its own node. */
export const everyChoice: Finder = (graph, givesPass, dominators) => {
  const ofChoices = new Map(choicesIn(graph, givesPass).map((link) => [choiceOf(link), (link.from ?? link.to).id]));
  return { all: new Map([...ofChoices, ...waysToOwnSteps(new OwnSteps(graph, givesPass, dominators))]), ofChoices };
};

const waysToOwnSteps = (ownSteps: OwnSteps): WaysRound =>
  new Map([...ownSteps.branchesRound()].map(([choice, { id }]) => [choice, id]));

function choicesIn(graph: Graph, givesPass: (link: Link) => boolean): Link[] {
  return graph.links.filter((link) =>
    link.from
      ? link.from.node.kind === "condition" && link.branch !== null && !givesPass(link) && graph.runs(link.from)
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
    const isPlain = ({ from }: Link) => !from || !(from.isGate || from.node.kind === "condition");
    const plain = graph.search({ from: graph.entry ? [graph.entry] : [], follow: isPlain, joinsWait: true });
    this.#graph = graph;
    this.#givesPass = givesPass;
    this.#ownSteps = ownSteps;
    this.#linked = graph.search();
    this.#counted = graph.vertices.filter((vertex) => !plain[vertex.index] && !isEnd(vertex));
  }

  /**
   * The gate can be reached without the choice, and both lead to one node, neither by way of the condition. It is null
   * if the choice rejoins each such gate only late.
   */
  gateAvoidedBy(choice: Link[]): Vertex | null | undefined {
    const condition = choice[0]?.from;
    const led = this.#leadsTo(choice, condition);
    const met = this.#counted.filter(({ index }) => led[index]);
    spend(this.#counted.length >> 1);
    const feeders = this.#gatesFeeding(
      [...choice.map(({ to }) => to).filter((to) => met.includes(to)), ...met],
      condition,
    );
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

  /** Tells whether a branch meets a gate's route with no other gate on its way, or by the time of the gate's own step. */
  #earlyRejoining(choice: Link[], condition: Vertex, led: Trail): (gate: Vertex) => boolean {
    const isUngated = ({ from, to }: Link) => to !== condition && (from === condition || !judges(from));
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
