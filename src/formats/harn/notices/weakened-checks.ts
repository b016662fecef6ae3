// A check ahead of a high-impact step can do no less, though every route still crosses it: the fraud screen keeps its
// tool, and is not told to pass everything.

import { type Graph, type Link, leadingTo, ledToFrom, type Vertex } from "../../../graph/graph.js";
import type { Pass } from "../../../graph/passes.js";
import { overlap, Patterns } from "../../../graph/patterns.js";
import type { Routes } from "../../../graph/routes.js";
import { lazy, sortedUnique } from "../../../util/collections.js";
import { canonical } from "../../../util/json/print.js";
import { sameJson } from "../../../util/json/spelling.js";
import { COST, memoized, spend } from "../../../util/limits.js";
import { show } from "../../../util/text.js";
import type { Path } from "../../../util/values.js";
import { UNLIMITED } from "../../permissions.js";
import { type Comparison, EarlierHolders } from "../comparison.js";
import { mayMatchTool, meaningOf } from "../model/approval-rules.js";
import type { BundleModel } from "../model/bundle.js";
import { describeConstraint } from "../model/effective-policy.js";
import type { NodeModel } from "../model/node.js";
import { type Rewording, rewording } from "../model/text.js";
import { highImpactSteps } from "../rules/impact.js";
import { type PolicyGain, restrictionsGone } from "../rules/policies/index.js";
import { constraintGains } from "../rules/policies/tools.js";
import { changedQuestion } from "../rules/rule.js";
import { type NoticeRules, textParts } from "./notice.js";
import { checkRoutes, isCheck, isPassing } from "./skipped-checks.js";

export type WeakenedCheckNotice =
  | ({ rule: "check_reworded"; kind: "weakened_check"; node: string; step: string } & Rewording)
  | { rule: "check_disarmed"; kind: "weakened_check"; node: string; step: string; tool: string; loss: ToolLoss };

/** How a check can do less with a tool. */
interface ToolLoss {
  how: "gone" | "denied" | "constrained";
  /** The place that says so. */
  field: Path;
  /** The constraints that the tool now has. */
  constraints?: string[];
}

/** If a gate still comes between the check and the step, a person sees the outcome, so the check's text may change. */
export function weakenedChecks(comparison: Comparison): WeakenedCheckNotice[] {
  const { before, after } = comparison;
  const guarded = lazy(() => new GuardedSteps(comparison));
  return changedChecks(comparison).flatMap(({ was, is }): WeakenedCheckNotice[] => {
    const common = { kind: "weakened_check", node: is.id } as const;
    const losses = sortedUnique(was.holds.all).flatMap((tool): WeakenedCheckNotice[] => {
      const loss = lossOf(comparison, was, is, tool);
      const step = loss && guarded().oneOf(is.id);
      if (!loss || step === undefined || isTakenOver(comparison, guarded(), was, tool)) return [];
      return [{ rule: "check_disarmed", ...common, step, tool, loss }];
    });
    const change = rewording({ bundle: before, node: was }, { bundle: after, node: is });
    const step = change && guarded().oneOf(is.id, { throughNoGate: true });
    return change && step !== undefined ? [...losses, { rule: "check_reworded", ...common, step, ...change }] : losses;
  });
}

function changedChecks({ before, after, maybeReworded }: Comparison): { was: NodeModel; is: NodeModel }[] {
  // A denial in `tool_policy` changes no node.
  const pairs = sameJson(before.spec.policy?.tool_policy, after.spec.policy?.tool_policy)
    ? maybeReworded()
    : before.nodes.flatMap((was) => {
        const is = after.node(was.id);
        return is ? { was, is } : [];
      });
  return pairs.filter(({ was }) => isCheck(before.graph.byId.get(was.id) as Vertex));
}

/** Whether a node can make no call of the tool, whatever the arguments. */
const isBarred = ({ toolPolicy, sharedPolicy: { tools } }: BundleModel, node: NodeModel, tool: string) =>
  toolPolicy.denials.covers(tool) ||
  node.policy.autoDeny.covers(tool) ||
  (tools !== UNLIMITED && !tools.overlaps(tool));

function lossOf({ before, after }: Comparison, was: NodeModel, is: NodeModel, tool: string): ToolLoss | undefined {
  if (isBarred(before, was, tool)) return undefined;
  if (!is.holds.covers(tool)) return { how: "gone", field: is.path };
  const isNewDenial = (pattern: string) => !before.toolPolicy.denials.covers(pattern);
  if (after.toolPolicy.denials.overlapping(tool).some(isNewDenial))
    return { how: "denied", field: ["policy", "tool_policy"] };
  const ownerOf = (policy: "approval_policy" | "capability_policy") =>
    sameJson(was.spec[policy], is.spec[policy]) ? ["workflow", policy] : [...is.path, policy];
  // What the change back would gain is what this one takes away.
  const isDenial = (gain: PolicyGain) =>
    gain.rule === "denial_dropped" ||
    (gain.rule === "restricting_rule_dropped" &&
      meaningOf(gain.dropped)?.action === "deny" &&
      mayMatchTool(gain.dropped, tool));
  if (restrictionsGone(is.policy, was.policy, tool).some(isDenial))
    return { how: "denied", field: ownerOf("approval_policy") };
  if (isBarred(after, is, tool)) return { how: "denied", field: ["workflow", "capability_policy"] };
  if (constraintGains(is.policy, was.policy, new Patterns([tool])).length === 0) return undefined;
  const constraints = is.policy.constraints
    .filter((each) => overlap(each.tool, tool))
    .map((each) => canonical(describeConstraint(each)));
  return { how: "constrained", field: ownerOf("capability_policy"), constraints: sortedUnique(constraints) };
}

const holdersIn = memoized((bundle: BundleModel) => new EarlierHolders(bundle));

/**
 * A new check replaces this one: it has the same text, holds the tool under the same policy, and guards the same steps.
 */
function isTakenOver(comparison: Comparison, guarded: GuardedSteps, was: NodeModel, tool: string): boolean {
  const { before, after } = comparison;
  const holders = holdersIn(after).of(tool);
  spend(holders.length * COST.match);
  return holders.some((node) => {
    if (before.node(node.id) || !node.holds.covers(tool) || !isCheck(after.graph.byId.get(node.id) as Vertex))
      return false;
    const isAsStrong =
      !lossOf(comparison, was, node, tool) && !rewording({ bundle: before, node: was }, { bundle: after, node });
    return isAsStrong && guarded.guardsAsMuch(node.id, was.id);
  });
}

/** The most links to search for single checks. Beyond that, a check is taken to guard its nearest step. */
const MOST_SEARCHED = 500_000;

const anyLink = () => true;
const leavesNoGate = ({ from }: Link) => !from?.node.isGate;

/** The high-impact steps that a check guards: those that need its pass, or an exemption from it. */
class GuardedSteps {
  readonly #routes: Routes;
  /** Of the earlier bundle. One that has since given up its tools is left out. */
  readonly #steps: Vertex[];
  readonly #stepsInResult: Vertex[];
  readonly #nearest = lazy(() => this.#nearestSteps(anyLink));
  readonly #nearestUngated = lazy(() => this.#nearestSteps(leavesNoGate));

  readonly #stillAhead = lazy(() => this.#aheadInResult(anyLink));
  readonly #stillAheadUngated = lazy(() =>
    this.#aheadInResult(({ from }) => !(from?.node.isGate && this.#routes.earlier(from)?.node.isGate)),
  );
  #allowance = MOST_SEARCHED;

  constructor(comparison: Comparison) {
    const routes = checkRoutes(comparison);
    const highImpact = highImpactSteps(comparison);
    this.#routes = routes;
    this.#stepsInResult = routes.after.vertices.filter((vertex) => highImpact.toolsOf(vertex).length > 0);
    this.#steps = this.#stepsInResult
      .filter((vertex) => highImpact.had(vertex.node))
      .map((vertex) => routes.earlier(vertex) as Vertex);
  }

  /** The id of one such step, if the check still leads to any. Mostly the nearest will do, with no search. */
  oneOf(id: string, { throughNoGate = false } = {}): string | undefined {
    const ahead = throughNoGate ? this.#stillAheadUngated() : this.#stillAhead();
    if (!ahead.has(this.#routes.after.byId.get(id) as Vertex)) return undefined;
    const check = this.#routes.before.byId.get(id) as Vertex;
    const nearest = throughNoGate ? this.#nearestUngated() : this.#nearest();
    const near = this.#passedTo(check).flatMap((vertex) => nearest.get(vertex) ?? []);
    if (near.length === 0) return undefined;
    const dominators = this.#routes.guards().dominators();
    const step = near.find((each) => dominators.needsPassOf(check, each));
    if (step || !this.#maySearch()) return (step ?? near[0])?.id;
    return this.#allOf(check, throughNoGate ? leavesNoGate : anyLink)[0]?.id;
  }

  /** Whether a new check guards every step that an earlier one did. Only the earlier one's exemptions go round it. */
  guardsAsMuch(newId: string, id: string): boolean {
    if (!this.#maySearch()) return false;
    const { before, after, reach } = this.#routes;
    const check = before.byId.get(id) as Vertex;
    const passing = new Set(check.outgoing.filter((link) => this.#isAnswer(link)).map(({ branch }) => branch));
    const excuses = this.#exemptionsFrom(check);
    const isWithheld = ({ index, from, branch }: Link) =>
      from?.id === newId ? isPassing(branch) || passing.has(branch) : excuses(reach().linkPasses[index]);
    const reached = reachedWithout(after, isWithheld);
    return this.#allOf(check, anyLink).every((step) => !reached(after.byId.get(step.id) as Vertex));
  }

  #maySearch(): boolean {
    this.#allowance -= this.#routes.after.links.length;
    return this.#allowance >= 0;
  }

  #aheadInResult(follow: (link: Link) => boolean): Set<Vertex> {
    return leadingTo(this.#stepsInResult, follow);
  }

  #isAnswer({ index }: Link): boolean {
    return this.#routes.guards().reach.linkPasses[index]?.kind === "answer";
  }

  #passedTo({ outgoing }: Vertex): Vertex[] {
    return outgoing.filter((link) => this.#isAnswer(link)).map(({ to }) => to);
  }

  /** For each node, the nearest step that it leads to. */
  #nearestSteps(follow: (link: Link) => boolean): Map<Vertex, Vertex> {
    const nearest = new Map(this.#steps.map((step) => [step, step]));
    leadingTo(this.#steps, (link) => {
      if (!follow(link) || nearest.has(link.from as Vertex)) return false;
      nearest.set(link.from as Vertex, nearest.get(link.to) as Vertex);
      return true;
    });
    return nearest;
  }

  #allOf(check: Vertex, follow: (link: Link) => boolean): Vertex[] {
    const { linkPasses } = this.#routes.guards().reach;
    const excuses = this.#exemptionsFrom(check);
    const isWithheld = (link: Link) => (link.from === check && this.#isAnswer(link)) || excuses(linkPasses[link.index]);
    const reached = reachedWithout(this.#routes.before, isWithheld);
    const behind = ledToFrom(this.#passedTo(check), follow);
    return this.#steps.filter((step) => behind.has(step) && !reached(step));
  }

  /** An exemption may go round several gates. So any counts that parts from the way to the check. */
  #exemptionsFrom(check: Vertex): (pass: Pass | undefined) => boolean {
    const dominators = this.#routes.guards().dominators();
    const ahead = lazy(() => leadingTo([check]));
    return (pass) => {
      if (pass?.kind !== "exemption") return false;
      const { gate, giver, link } = pass;
      return gate === check.id || ((!giver || ahead().has(giver)) && !dominators.dominates(link.to, check));
    };
  }
}

function reachedWithout(graph: Graph, isWithheld: (link: Link) => boolean): (vertex: Vertex) => boolean {
  const trail = graph.search({ follow: (link) => !isWithheld(link), joinsWait: true });
  return ({ index }) => trail[index] !== undefined;
}

const TOOL_LOSSES: Record<ToolLoss["how"], string> = {
  gone: "no longer has",
  denied: "is now denied calls of",
  constrained: "can now pass fewer arguments to",
};

export const WEAKENED_CHECK_NOTICES: NoticeRules<WeakenedCheckNotice> = {
  check_reworded: (notice, comparison) => ({
    sentence: `${show(notice.node)} checks what goes on to ${show(notice.step)} with nobody asked, and its ${textParts(notice)} changed, so it may pass more.`,
    identity: notice.to,
    ...changedQuestion(notice, comparison),
  }),
  check_disarmed: ({ node, step, tool, loss }) => ({
    sentence: `${show(node)} checks what goes on to ${show(step)}, and ${TOOL_LOSSES[loss.how]} ${show(tool)}.`,
    from: tool,
    identity: [tool, loss.how, loss.constraints ?? null],
    path: loss.field,
  }),
};
