import { mayMatchTool, meaningOf } from "../../model/approval-rules.js";
import type { BundleModel } from "../../model/bundle.js";
import type { NodeModel } from "../../model/node.js";
import { overlap, Patterns } from "../../model/patterns.js";
import { UNLIMITED } from "../../model/scope.js";
import { declaredTerms } from "../../model/terms.js";
import type { Comparison } from "../comparison.js";
import { ClosestHolderFinder } from "../holders/closest.js";
import { newHoldersOf } from "../holders/new-holders.js";
import { type Notice, SPEND_CAPS, wentUp } from "./notice.js";

type UnheldGrant = Extract<Notice, { rule: "grant_unheld" | "routine_tool_unheld" }>;

/** A tool's last reachable holder gave it up. `tool_policy` still grants it; or it is routine, and was held on terms. */
export function unheldGrants({ before, after, marks, earlierHolders }: Comparison): UnheldGrant[] {
  const { grants, denials } = after.toolPolicy;
  if (grants.isEmpty && marks.routine.isEmpty) return [];
  const held = new Patterns([...lastHoldersIn(after).keys()]);
  return [...lastHoldersIn(before)]
    .filter(([tool]) => !held.covers(tool) && !denials.covers(tool))
    .flatMap(([tool, holder]): UnheldGrant[] => {
      const hadTerms = () => earlierHolders.of(tool).some((node) => hasOwnTerms(before, node, tool));
      if (marks.routine.overlaps(tool) && hadTerms()) {
        return [{ rule: "routine_tool_unheld", kind: "unheld_grant", tool, holder }];
      }
      const [grant] = marks.isRoutine(tool) ? [] : grants.overlapping(tool);
      return grant === undefined ? [] : [{ rule: "grant_unheld", kind: "unheld_grant", tool, grant, holder }];
    });
}

/** Roots, or a constraint, denial or approval for the tool. What the workflow sets binds the next holder too. */
function hasOwnTerms({ approvalRequired }: BundleModel, { id, spec }: NodeModel, tool: string): boolean {
  const { roots, constraints, autoDeny, requireApproval, rules } = declaredTerms(spec);
  return (
    roots !== UNLIMITED ||
    constraints.some((constraint) => overlap(constraint.tool, tool)) ||
    autoDeny.overlaps(tool) ||
    requireApproval.overlaps(tool) ||
    approvalRequired.has(id) ||
    rules.some((rule) => meaningOf(rule)?.action !== "allow" && mayMatchTool(rule, tool))
  );
}

/** For each tool that a reachable node holds, the id of the last such node. */
function lastHoldersIn({ graph }: BundleModel): Map<string, string> {
  const reachable = graph.vertices.filter((vertex) => graph.runs(vertex));
  return new Map(reachable.flatMap(({ id, node }) => node.holds.all.map((tool) => [tool, id] as const)));
}

const capsAbove = (holder: NodeModel, node: NodeModel) =>
  SPEND_CAPS.filter((cap) => wentUp({ from: holder.spec.model_policy?.[cap], to: node.spec.model_policy?.[cap] }));

/** A new holder's caps are above those of each holder that covers it. */
export function spendingHolders(comparison: Comparison): Notice[] {
  const finder = ClosestHolderFinder.for(comparison);

  function noticeFor(node: NodeModel, tool: string): Notice[] {
    const closest = finder.closestTo(node, tool);
    const caps = closest?.score === 0 ? capsAbove(closest.holder, node) : [];
    if (!closest || caps.length === 0) return [];
    if (finder.hasAsClose(node, tool, (holder) => capsAbove(holder, node).length === 0)) return [];
    const to = caps.map((cap) => node.spec.model_policy?.[cap] ?? null);
    return [{ rule: "holder_spends_more", kind: "spend", node: node.id, tool, like: closest.holder.id, caps, to }];
  }

  return newHoldersOf(comparison).flatMap(({ node, tools }) =>
    tools.flatMap((tool) => noticeFor(node, tool)).slice(0, 1),
  );
}
