// What approvals and guards have in common: each is a gate on the routes to some tools. `graph/` finds the routes that
// go round one, as it does for any runtime. This says which steps are gates, and which tools are at stake.

import { findBypasses } from "../../../graph/bypasses.js";
import { type Graph, type GraphEdge, idsAlong, ledToFrom, type Vertex } from "../../../graph/graph.js";
import { Guards } from "../../../graph/guards.js";
import { needsLess } from "../../../graph/pass-sets.js";
import { Routes } from "../../../graph/routes.js";
import { groupBy, lazy } from "../../../util/collections.js";
import { COST, memoized, spend } from "../../../util/limits.js";
import { show } from "../../../util/text.js";
import type { Comparison, Edit } from "../comparison.js";
import { NO_PASS } from "../model/approvals.js";
import type { Node } from "../model/node.js";
import { plainStep, type StepTraits, type Workflow } from "../model/workflow.js";
import { namesOf } from "./wording.js";

/** The tools behind some place: the nearest, and the words for all of them. */
export interface Stakes {
  first: Node;
  names: string;
}

/** A route that skips some gates. */
export interface Detour extends Stakes {
  gates: string[];
  /** From a trigger to where it joins the earlier routes. */
  route: string[];
  cause: Edit;
  identity: unknown;
}

/** A sentence names three, and a thousand gates in a row must not each count all that follows. */
const MOST_VISITED = 60;

/** Tells which tools lie at or behind some steps. Undefined if none does. */
function stakesFinder(graph: Graph, toolsAt: (vertex: Vertex) => readonly Node[]) {
  const nearest = new Map(graph.vertices.filter((each) => toolsAt(each).length > 0).map((each) => [each, each]));
  for (const [{ incoming }, tool] of nearest) {
    spend(COST.gatherLink * incoming.length);
    for (const { from } of incoming) if (from && !nearest.has(from)) nearest.set(from, tool);
  }
  return (starts: readonly Vertex[]): Stakes | undefined => {
    const visited = new Set(starts.filter((each) => nearest.has(each)));
    for (const { outgoing } of visited) {
      spend(COST.gatherLink * outgoing.length);
      for (const { to } of outgoing) if (nearest.has(to) && visited.size < MOST_VISITED) visited.add(to);
    }
    const tools = [...new Set([...visited].flatMap((each) => toolsAt(nearest.get(each) as Vertex)))];
    const [first] = tools;
    const some = `${tools
      .slice(0, 3)
      .map(({ name }) => show(name))
      .join(", ")} and what follows`;
    return first && { first, names: visited.size < MOST_VISITED ? namesOf(tools) : some };
  };
}

/** New twins by the first of their earlier ones. Each is one more route to what those did. */
const twinGroupsOf = memoized((comparison: Comparison) => {
  const twins = comparison.after.live.filter((node) => comparison.twins(node).length > 0);
  return groupBy(twins, (node) => `\0twin of ${comparison.twins(node)[0]?.name}`);
});

/** Says how a node of the earlier version counts, and then how the same node does in the later one. */
type TraitsOf = (was: Node, is?: Node) => StepTraits;

/** Only the earlier version's gates count, since the author of a change also writes its new ones. */
export class Gates {
  readonly #comparison: Comparison;
  readonly #traitsOf: TraitsOf;

  constructor(comparison: Comparison, traitsOf: TraitsOf) {
    this.#comparison = comparison;
    this.#traitsOf = traitsOf;
  }

  /** All twins lead to one more step, so that a route to any of them is a route to that step. */
  #twinSteps(membersOf: (twins: Node[]) => readonly Node[]) {
    const groups = [...twinGroupsOf(this.#comparison)];
    const edgesOf = ([to, twins]: [string, Node[]]) =>
      membersOf(twins).map(({ name }): GraphEdge => ({ from: name, to, branch: NO_PASS }));
    return { nodes: groups.map(([id]) => plainStep(id, "twins")), edges: groups.flatMap(edgesOf) };
  }

  readonly #before = lazy(() => {
    const twins = this.#twinSteps(([twin]) => this.#comparison.twins(twin as Node));
    return this.#comparison.before.graphWith((was) => this.#traitsOf(was), twins);
  });

  #after(): Graph {
    const traitsOf = (is: Node) => {
      const was = this.#comparison.earlier(is);
      return was ? this.#traitsOf(was, is) : {};
    };
    const twins = this.#twinSteps((all) => all);
    return this.#comparison.after.graphWith(traitsOf, twins);
  }

  /** The tools of the later version that a step stands for, if gates matter to them. */
  #toolsAt(id: string): Node[] {
    const comparison = this.#comparison;
    const nodes = twinGroupsOf(comparison).get(id) ?? [comparison.after.byName.get(id) ?? []].flat();
    return nodes.filter((node) => comparison.needsGuarding(node));
  }

  readonly #earlierStakes = lazy(() => stakesFinder(this.#before(), ({ id }) => this.#toolsAt(id)));

  /** The tools that a gate's pass led to, and that still run. */
  stakesOf({ name }: Node): Stakes | undefined {
    const { node, outgoing } = this.#before().byId.get(name) as Vertex;
    return this.#earlierStakes()(
      outgoing.flatMap(({ branch, to }) => (node.answerOn(branch ?? "") === "no" ? [] : to)),
    );
  }

  /** Whether no run got to the node without some gate's pass. */
  wasGuarded({ name }: Node): boolean {
    const vertex = this.#before().byId.get(name);
    return vertex !== undefined && Guards.withNoExemptions(this.#before()).isGuarded(vertex);
  }

  /** A new route to a node that can answer for a gate counts as one to the tools behind that gate. */
  detours(answersFor: ReadonlyMap<string, Node> = new Map()): Detour[] {
    const comparison = this.#comparison;
    const toolsAt = (id: string) => {
      const gate = answersFor.get(id);
      return [this.#toolsAt(id), (gate && this.stakesOf(gate)?.first) ?? []].flat();
    };
    // A join gives a pass of its own, so a new way through it shows only there.
    const isRoutine = (id: string) => toolsAt(id).length === 0 && this.#before().byId.get(id)?.needs === 1;
    const routes = new Routes(this.#before(), this.#after(), { guardsOf: Guards.withNoExemptions, isRoutine });
    const bypasses = findBypasses(routes).map((each) => ({
      ...each,
      entered: routes.after.byId.get(each.node) as Vertex,
    }));
    if (bypasses.length === 0) return [];

    // A route round a gate may still pass it later, as when two tests swap places.
    const behind = ledToFrom(bypasses.map(({ entered }) => entered));
    const tools = [...behind].filter((vertex) => routes.earlier(vertex) && toolsAt(vertex.id).length > 0);
    const olds = tools.map((tool) => routes.earlier(tool) as Vertex);
    const passesLess = needsLess(routes, olds, tools);
    const freed = new Set(tools.filter((tool, index) => passesLess(tool, olds[index] as Vertex)));
    const stakesBehind = stakesFinder(routes.after, (vertex) => (freed.has(vertex) ? toolsAt(vertex.id) : []));

    return bypasses.flatMap(({ entered, skip }): Detour | [] => {
      const stakes = stakesBehind([entered]);
      if (!stakes) return [];
      const { after } = comparison;
      const route = idsAlong(skip.route).filter((id) => after.byName.has(id));
      const cause = comparison.editOnTheWayTo(after.byName.get(entered.id) ?? stakes.first, route);
      return { ...stakes, gates: skip.gates, route, cause, identity: [skip.gates, entered.id, after.digest()] };
    });
  }
}

/** The operator names them as the earlier version does. */
export const protectedIn = (workflow: Workflow, { policy, id }: Comparison): Node[] => {
  const names = new Set(policy.labels.protectedIn(id));
  return names.size === 0 ? [] : [...workflow.byName.values()].filter(({ spec }) => names.has(spec.name));
};
