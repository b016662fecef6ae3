import { Dominators } from "../../model/dominators.js";
import { type Graph, type Link, leadingTo, ledToFrom, type Vertex } from "../../model/graph.js";
import { EMPTY_SET, intersection, type SharedSet, union, unionOf, without } from "../../support/shared-set.js";
import type { Comparison } from "../comparison.js";
import { approvedSteps } from "../impact.js";
import type { Guards } from "../routes/guards.js";
import { isDecision } from "../routes/passes.js";
import type { Reach } from "../routes/reach.js";
import { NameSets } from "./name-sets.js";
import { Upstream } from "./upstream.js";

// A node lies between a gate and a step if a run goes from the gate's pass through it to the step, and collects no
// further pass. In gate → polish → send → log → send, polish does. log does not: the run got to send before it.

/** An approved step, and the nodes of interest that lie between it and a gate, now and in the earlier bundle. */
export interface StepStretch {
  step: Vertex;
  tools: string[];
  is: SharedSet;
  was: SharedSet;
}

interface Interest {
  /** Only the steps that these nodes lead to are looked at. */
  changed: readonly Vertex[];
  /** Whether a node of the result is of interest. */
  is: (vertex: Vertex) => boolean;
  /** Whether such a node's earlier place counts. */
  was: (old: Vertex, vertex: Vertex) => boolean;
}

/** A new holder is compared with the approved steps that held its tool, and with all that lay before those. */
export function stretchesOf(comparison: Comparison, interest: Interest): { stretches: StepStretch[]; sets: NameSets } {
  const { before, after, earlierHolders } = comparison;
  const routes = comparison.approvalRoutes();
  const approved = approvedSteps(comparison);
  const now = new Between(after.graph, routes.reach(), routes.guards());
  const ledTo = [...ledToFrom(interest.changed, now.isOpen)].filter((vertex) => approved.toolsOf(vertex).length > 0);
  const dominators = now.dominatorsUpTo(ledTo);
  // What only a retry leads back to a step comes after its first run.
  const changed = new Set(interest.changed);
  const first = dominators.commonTo(interest.changed);
  const steps = ledTo.filter((step) => !first || changed.has(step) || !dominators.dominates(step, first));
  const sets = new NameSets([...leadingTo(steps, now.isOpen)].filter(interest.is).map(({ id }) => id));
  if (sets.names.length === 0) return { stretches: [], sets };

  const earlierOwn = (old: Vertex) => {
    const own = sets.setOf([old.id]);
    return own !== EMPTY_SET && interest.was(old, after.graph.byId.get(old.id) as Vertex) ? own : EMPTY_SET;
  };
  const ownPrecedent = (step: Vertex, tool: string) => {
    const old = routes.earlier(step);
    return old && before.graph.runs(old) && old.node.holds.covers(tool) ? old : undefined;
  };
  const newlyHeld = new Set(
    steps.flatMap((step) => approved.toolsOf(step).filter((tool) => !ownPrecedent(step, tool))),
  );
  const holders = [...newlyHeld].map((tool) => {
    const vertices = earlierHolders
      .of(tool)
      .flatMap((node) => (approved.had(node) && before.graph.byId.get(node.id)) || []);
    return [tool, vertices] as const;
  });
  const precedents = [...steps.flatMap((step) => routes.earlier(step) ?? []), ...holders.flatMap(([, olds]) => olds)];
  const then = new Between(before.graph, routes.guards().reach, routes.guards());
  const earlier = then.ahead(then.dominatorsUpTo(precedents), earlierOwn);
  const withHolder = (set: SharedSet, old: Vertex) => union(union(set, earlier(old)), earlierOwn(old));
  const ofHolders = new Map(holders.map(([tool, olds]) => [tool, olds.reduce(withHolder, EMPTY_SET)]));
  const current = now.ahead(dominators, ({ id }) => sets.setOf([id]));

  const stretches = steps.map((step) => {
    const tools = approved.toolsOf(step);
    const ofTools = tools.map((tool) => {
      const old = ownPrecedent(step, tool);
      return old ? earlier(old) : (ofHolders.get(tool) ?? EMPTY_SET);
    });
    return { step, tools, is: current(step), was: ofTools.reduce(intersection) };
  });
  return { stretches, sets };
}

class Between {
  readonly #graph: Graph;
  readonly #reach: Reach;
  readonly #guards: Guards;

  constructor(graph: Graph, reach: Reach, guards: Guards) {
    this.#graph = graph;
    this.#reach = reach;
    this.#guards = guards;
  }

  readonly isOpen = ({ index, from }: Link): boolean => {
    const pass = this.#reach.labels[index];
    const isFurtherPass = pass && isDecision(pass) && !this.#guards.followsOwnGate(pass);
    return from !== undefined && this.#reach.runs(from) && !isFurtherPass;
  };

  /** On the routes from gates' passes to these steps. */
  dominatorsUpTo(steps: readonly Vertex[]): Dominators {
    const reach = this.#reach;
    const region = leadingTo(steps, this.isOpen);
    const isPass = ({ index, from }: Link) => from && reach.runs(from) && reach.labels[index]?.kind === "answer";
    return new Dominators(this.#graph, {
      from: [...region].flatMap(({ incoming }) => incoming.filter(isPass)),
      follow: (link) => region.has(link.to) && this.isOpen(link),
    });
  }

  /** Tells, for each of those steps, what the nodes between it and a gate bring. */
  ahead(dominators: Dominators, ownOf: (vertex: Vertex) => SharedSet): (step: Vertex) => SharedSet {
    const own = new Map(dominators.vertices.map((vertex) => [vertex, ownOf(vertex)]));
    const upstream = new Upstream(this.isOpen, (vertex) => own.get(vertex) ?? EMPTY_SET);
    const onlyAfter = new Map(own);
    for (const vertex of dominators.vertices.toReversed()) {
      const dominator = dominators.nearestTo(vertex);
      if (dominator) onlyAfter.set(dominator, unionOf([onlyAfter.get(dominator), onlyAfter.get(vertex)]));
    }
    return (step) => without(upstream.before(step), onlyAfter.get(step) ?? EMPTY_SET);
  }
}
