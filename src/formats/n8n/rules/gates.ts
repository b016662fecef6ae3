// What approvals and guards have in common. Each is a gate on the routes to some tools. It is lost if it no longer
// stops what it stopped, and gone round if a route gets to one of those tools without it.

import { findBypasses } from "../../../graph/bypasses.js";
import { type Graph, type GraphEdge, idsAlong, type Link, ledToFrom, type Vertex } from "../../../graph/graph.js";
import { Guards } from "../../../graph/guards.js";
import { needsLess } from "../../../graph/pass-sets.js";
import { Routes } from "../../../graph/routes.js";
import { groupBy, sortedUnique } from "../../../util/collections.js";
import { memoized, spend } from "../../../util/limits.js";
import { show } from "../../../util/text.js";
import { omit } from "../../../util/values.js";
import type { Comparison, Edit } from "../comparison.js";
import { NO_PASS } from "../model/approvals.js";
import type { Node } from "../model/node.js";
import { type Difference, differencesOf, eitherOf, readsOf } from "../model/parameters.js";
import { plainStep, type StepTraits, type Workflow } from "../model/workflow.js";
import { type Shift, Tracer } from "../trace.js";
import { type Found, valuesOf } from "./finding.js";
import { changedTargets, withoutNarrowing } from "./targets.js";
import { changesText, shiftText } from "./wording.js";

/** How a gate was lost. `how` is a whole clause. */
export interface Loss extends Pick<Found, "cause" | "identity" | "from" | "to"> {
  how: string;
}

/** A route that skips some gates. */
export interface Detour {
  gates: string[];
  tools: Node[];
  /** From a trigger to where it joins the earlier routes. */
  route: string[];
  cause: Edit;
  identity: unknown;
}

/** New twins by the first of their earlier ones. Each is one more route to what those did. */
const twinGroupsOf = memoized((comparison: Comparison) => {
  const twins = comparison.after.live.filter((node) => comparison.twins(node).length > 0);
  return groupBy(twins, (node) => `\0twin of ${comparison.twins(node)[0]?.name}`);
});

/** The gates of both versions, of which only the earlier one's count. */
export class Gates {
  readonly #comparison: Comparison;
  readonly #before: Graph;
  readonly #after: () => Graph;

  /** `traitsOf` is asked of a node of the earlier version, and then of the same node in the later one. */
  constructor(comparison: Comparison, traitsOf: (was: Node, is?: Node) => StepTraits) {
    const { before, after } = comparison;
    const groups = [...twinGroupsOf(comparison)];
    // All twins lead to one more step, so a route to any of them is a route to that step.
    const withTwins = (membersOf: (twins: Node[]) => readonly Node[]) => ({
      nodes: groups.map(([id]) => plainStep(id, "twins")),
      edges: groups.flatMap(([to, twins]) =>
        membersOf(twins).map(({ name }): GraphEdge => ({ from: name, to, branch: NO_PASS })),
      ),
    });
    const laterTraits = (is: Node) => {
      const was = comparison.earlier(is);
      return was ? traitsOf(was, is) : {};
    };
    this.#comparison = comparison;
    this.#before = before.graphWith(
      (was) => traitsOf(was),
      withTwins(([twin]) => comparison.twins(twin as Node)),
    );
    this.#after = () =>
      after.graphWith(
        laterTraits,
        withTwins((twins) => twins),
      );
  }

  /** The tools of the later version that a step stands for, if gates matter to them. */
  #toolsAt(id: string): Node[] {
    const comparison = this.#comparison;
    const nodes = twinGroupsOf(comparison).get(id) ?? [comparison.after.byName.get(id) ?? []].flat();
    return nodes.filter((node) => comparison.needsGuarding(node));
  }

  /** The tools that a gate's pass led to, and that still run. The nearest come first. */
  toolsBehind({ name }: Node): Node[] {
    const gate = this.#before.byId.get(name) as Vertex;
    const isPass = ({ branch }: Link) => gate.node.answerOn(branch ?? "") !== "no";
    const behind = ledToFrom(gate.outgoing.filter(isPass).map(({ to }) => to));
    return [...new Set([...behind].flatMap(({ id }) => (id === name ? [] : this.#toolsAt(id))))];
  }

  /** Whether no run got to the node without some gate's pass. */
  wasGuarded({ name }: Node): boolean {
    const vertex = this.#before.byId.get(name);
    return vertex !== undefined && Guards.withNoExemptions(this.#before).isGuarded(vertex);
  }

  detours(): Detour[] {
    const comparison = this.#comparison;
    const isTool = (id: string) => this.#toolsAt(id).length > 0;
    // A join gives a pass of its own, so a new way through it shows only there.
    const isRoutine = (id: string) => !isTool(id) && this.#before.byId.get(id)?.needs === 1;
    const routes = new Routes(this.#before, this.#after(), { guardsOf: Guards.withNoExemptions, isRoutine });
    const bypasses = findBypasses(routes).map((bypass) => {
      const entered = routes.after.byId.get(bypass.node) as Vertex;
      const behind = [...ledToFrom([entered])].filter((vertex) => routes.earlier(vertex) && isTool(vertex.id));
      return { ...bypass, entered, behind };
    });
    if (bypasses.length === 0) return [];

    // A route round a gate may still pass it later, as when two tests swap places.
    const tools = [...new Set(bypasses.flatMap(({ behind }) => behind))];
    const passesLess = needsLess(
      routes,
      tools.flatMap((tool) => routes.earlier(tool) ?? []),
      tools,
    );
    const freed = new Set(tools.filter((tool) => passesLess(tool, routes.earlier(tool) as Vertex)));
    return bypasses.flatMap(({ entered, behind, skip, addedLinks }): Detour[] => {
      spend(behind.length);
      const own = behind.filter((tool) => freed.has(tool)).flatMap(({ id }) => this.#toolsAt(id));
      const [first] = own;
      if (!first) return [];
      const route = idsAlong(skip.route).filter((id) => comparison.after.byName.has(id));
      const cause = comparison.editOnTheWayTo(comparison.after.byName.get(entered.id) ?? first, route);
      const ways = sortedUnique(
        [...addedLinks, ...entered.incoming].map(({ from, to, branch }) => JSON.stringify([from?.id, to.id, branch])),
      );
      return [
        {
          gates: skip.gates,
          tools: [...new Set(own)],
          route,
          cause,
          identity: [skip.gates, ways, comparison.after.digest()],
        },
      ];
    });
  }
}

/** Whether a gate's node is gone, or no longer runs as what it was. */
function absenceOf(was: Node, comparison: Comparison): Loss | undefined {
  const { name } = was;
  const { after } = comparison;
  const is = after.byName.get(name);
  const lost = (how: string, cause = comparison.editAt(name)) => ({
    how: `${show(name)} ${how}`,
    cause,
    identity: after.digest(),
  });
  if (!is) return lost("is removed");
  if (is.isDisabled) return lost(was.kind === "guard" ? "is disabled, so it lets everything through" : "is disabled");
  if (!after.liveNode(name))
    return lost("is no longer on the way", { text: `disconnecting ${show(name)}`, path: ["connections"] });
  return is.kind === was.kind && is.hasTypeOf(was) ? undefined : lost("is now another kind of node");
}

function ownLoss({ name, spec }: Node, comparison: Comparison, how: string, differences: Difference[] = []): Loss {
  const identity = omit(spec, "id", "position", "notes");
  return { how: `${show(name)} ${how}`, cause: comparison.editAt(name), ...valuesOf(differences), identity };
}

export const lossByShift = (
  is: Node,
  what: string,
  shift: Shift | undefined,
  { after }: Comparison,
): Loss | undefined => shift && { how: shiftText(is, what, shift), cause: shift.edit, identity: after.digest() };

/** How an ask may now go on with no answer, or take it from someone else. */
export function lossOfAsk(was: Node, comparison: Comparison): Loss | undefined {
  const absence = absenceOf(was, comparison);
  if (absence) return absence;
  const is = comparison.after.node(was.name);
  const lost = (how: string, differences?: Difference[]) => ownLoss(is, comparison, how, differences);
  if (is.hasTimeLimit && !was.hasTimeLimit) return lost("now has a time limit, after which the run goes on unanswered");
  if (is.continuesOnError && !was.continuesOnError) return lost("now continues on error, with no answer");
  const differences = changedTargets(was, is);
  if (differences.length > 0) return lost(`may ask someone else, since it ${changesText(differences)}`, differences);
  const credentialsOf = ({ credentials }: Node) => credentials.map(({ key }) => key).join();
  if (credentialsOf(is) !== credentialsOf(was)) return lost("now asks through another account");
  const shift = Tracer.of(comparison).shiftOf(was, is, readsOf(is.withRole("target")));
  return lossByShift(is, "its recipient", shift, comparison);
}

/** How a test, a limit or a wait may now let more through, whatever its input. */
export function lossOfTest(was: Node, comparison: Comparison): Loss | undefined {
  const absence = absenceOf(was, comparison);
  if (absence) return absence;
  const is = comparison.after.node(was.name);
  const lost = (how: string, differences?: Difference[]) => ownLoss(is, comparison, how, differences);
  if (is.spec.alwaysOutputData && !was.spec.alwaysOutputData)
    return lost("now always outputs, even when nothing passes");
  if (is.continuesOnError && !was.continuesOnError) return lost("now lets its input through on an error");
  if (was.spec.executeOnce && !is.spec.executeOnce) return lost("now takes every item, and not only the first");
  if (is.definition() === was.definition()) return undefined;

  const differences = withoutNarrowing(differencesOf(was.meaningful(), is.meaningful()), was, is);
  const isSameSort = is.generation === was.generation && is.operation === was.operation;
  if (differences.length === 0) return isSameSort ? undefined : lost("now works in another way");
  // A condition that is added or removed shifts the later ones, and every part of them would be told.
  const isOneForOne =
    differences.length <= 3 && differences.every((each) => (each.was && each.is) || eitherOf(each).path.length < 3);
  return lost(isOneForOne ? changesText(differences) : "has other conditions", differences);
}

/** The operator names them as the earlier version does. */
export const protectedIn = (workflow: Workflow, { policy, id }: Comparison): Node[] => {
  const names = new Set(policy.labels.protectedIn(id));
  return names.size === 0 ? [] : [...workflow.byName.values()].filter(({ spec }) => names.has(spec.name));
};
