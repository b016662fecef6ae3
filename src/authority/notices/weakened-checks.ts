import { canonical } from "../../json/canonical.js";
import { sameJson } from "../../json/spelling.js";
import { mayMatchTool, meaningOf } from "../../model/approval-rules.js";
import type { BundleModel } from "../../model/bundle.js";
import { describeConstraint } from "../../model/describe.js";
import type { Vertex } from "../../model/graph.js";
import type { NodeModel } from "../../model/node.js";
import { overlap, Patterns } from "../../model/patterns.js";
import { UNLIMITED } from "../../model/scope.js";
import { rewording } from "../../model/text.js";
import { spend } from "../../support/budget.js";
import { lazy } from "../../support/collections.js";
import { COST } from "../../support/costs.js";
import { memoized } from "../../support/memo.js";
import { sorted } from "../../support/order.js";
import type { Comparison } from "../comparison.js";
import type { TermGain } from "../gain.js";
import { EarlierHolders } from "../holders/earlier.js";
import { isCheck } from "../routes/checks.js";
import { GuardedSteps } from "../routes/guarded-steps.js";
import { restrictionsGone } from "../terms/approvals.js";
import { constraintGains } from "../terms/constraints.js";
import type { NodeNotice } from "./guards.js";
import type { ToolLoss } from "./notice.js";

/**
 * A check that guards a high-impact step can do less, though every route still crosses it: the fraud screen loses its
 * tool, or is told to pass everything. With a gate still to come, a person sees the outcome, so its text may change.
 */
export function weakenedChecks(comparison: Comparison): NodeNotice[] {
  const { before, after } = comparison;
  const guarded = lazy(() => new GuardedSteps(comparison));
  return changedChecks(comparison).flatMap(({ was, is }): NodeNotice[] => {
    const common = { kind: "weakened_check", node: is.id } as const;
    const losses = sorted(was.holds.all).flatMap((tool): NodeNotice[] => {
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
const isBarred = ({ toolPolicy, sharedTerms: { tools } }: BundleModel, node: NodeModel, tool: string) =>
  toolPolicy.denials.covers(tool) || node.terms.autoDeny.covers(tool) || (tools !== UNLIMITED && !tools.overlaps(tool));

function lossOf({ before, after }: Comparison, was: NodeModel, is: NodeModel, tool: string): ToolLoss | undefined {
  if (isBarred(before, was, tool)) return undefined;
  if (!is.holds.covers(tool)) return { how: "gone", field: is.path };
  const isNewDenial = (pattern: string) => !before.toolPolicy.denials.covers(pattern);
  if (after.toolPolicy.denials.overlapping(tool).some(isNewDenial))
    return { how: "denied", field: ["policy", "tool_policy"] };
  const ownerOf = (policy: "approval_policy" | "capability_policy") =>
    sameJson(was.spec[policy], is.spec[policy]) ? ["workflow", policy] : [...is.path, policy];
  // What the change back would gain is what this one takes away.
  const isDenial = (gain: TermGain) =>
    gain.rule === "denial_dropped" ||
    (gain.rule === "restricting_rule_dropped" &&
      meaningOf(gain.dropped)?.action === "deny" &&
      mayMatchTool(gain.dropped, tool));
  if (restrictionsGone(is.terms, was.terms, tool).some(isDenial))
    return { how: "denied", field: ownerOf("approval_policy") };
  if (isBarred(after, is, tool)) return { how: "denied", field: ["workflow", "capability_policy"] };
  if (constraintGains(is.terms, was.terms, new Patterns([tool])).length === 0) return undefined;
  const constraints = is.terms.constraints
    .filter((each) => overlap(each.tool, tool))
    .map((each) => canonical(describeConstraint(each)));
  return { how: "constrained", field: ownerOf("capability_policy"), constraints: sorted(constraints) };
}

const holdersIn = memoized((bundle: BundleModel) => new EarlierHolders(bundle));

/** A new check with the same text has the tool on the same terms, and guards the same steps. */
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
