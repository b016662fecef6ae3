import { type Graph, type Link, routeTo, type Trail, type Vertex } from "../../model/graph.js";
import { spend } from "../../support/budget.js";
import { groupBy, remember } from "../../support/collections.js";
import { choiceOf, isEnd } from "./passes.js";

/**
 * Finds exactly the branches of conditions, and the triggers aimed past the entry, that go round a gate on purpose:
 * "small invoices skip approval". Maps each, by `choiceOf`, to that gate's id.
 */
export function findExemptions(graph: Graph, givesPass: (link: Link) => boolean): Map<string, string> {
  const exemptions = new Map<string, string>();
  const choices = choicesIn(graph, givesPass);
  if (choices.length === 0 || !graph.links.some(givesPass)) return exemptions;
  const finder = new DetourFinder(graph, givesPass);
  for (const [choice, links] of groupBy(choices, choiceOf)) {
    const gate = finder.gateAvoidedBy(links);
    if (gate) exemptions.set(choice, gate.id);
  }
  return exemptions;
}

/** Takes each such branch and trigger for an exemption without a search, and maps it to its own node. */
export const everyChoice = (graph: Graph, givesPass: (link: Link) => boolean): Map<string, string> =>
  new Map(choicesIn(graph, givesPass).map((link) => [choiceOf(link), (link.from ?? link.to).id]));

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
  readonly #linked: Trail;
  /** Not ends, and not the nodes that the entry reaches with no gate or condition on the way. */
  readonly #counted: Vertex[];
  readonly #hasWayRound = new Map<Vertex, boolean>();

  constructor(graph: Graph, givesPass: (link: Link) => boolean) {
    const isPlain = ({ from }: Link) => !from || !(from.isGate || from.node.kind === "condition");
    const plain = graph.search({ from: graph.entry ? [graph.entry] : [], follow: isPlain, joinsWait: true });
    this.#graph = graph;
    this.#givesPass = givesPass;
    this.#linked = graph.search();
    this.#counted = graph.vertices.filter((vertex) => !plain[vertex.index] && !isEnd(vertex));
  }

  /** The gate can be reached without the choice, and both lead to one node, neither by way of the condition. */
  gateAvoidedBy(choice: Link[]): Vertex | undefined {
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
    return gates.find((gate) => !led[gate.index] || (mayBeAvoided(gate) && this.#meetBehind(gate, choice, condition)));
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
