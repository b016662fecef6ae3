// A tool loses its last holder, or a new holder may spend more.

import { overlap, Patterns } from "../../../graph/patterns.js";
import { show, showAll } from "../../../util/text.js";
import { UNLIMITED } from "../../permissions.js";
import { type Comparison, newHoldersOf } from "../comparison.js";
import { mayMatchTool, meaningOf } from "../model/approval-rules.js";
import type { BundleModel } from "../model/bundle.js";
import { declaredPolicy } from "../model/effective-policy.js";
import { type NodeModel, POLICY_FIELDS } from "../model/node.js";
import { toolPolicyPath } from "../model/tools.js";
import { ANY_LOST_EDGE, lostNode } from "../patch/draft.js";
import { ClosestHolderFinder } from "../rules/closest-holder.js";
import { pathIn } from "../rules/rule.js";
import { type NoticeRules, SPEND_CAPS, wentUp } from "./notice.js";

export type HolderNotice =
  | { rule: "grant_unheld"; kind: "unheld_grant"; tool: string; grant: string; holder: string }
  | { rule: "routine_tool_unheld"; kind: "unheld_grant"; tool: string; holder: string }
  | {
      rule: "holder_spends_more";
      kind: "spend";
      node: string;
      tool: string;
      like: string;
      caps: string[];
      to: unknown;
    };

/**
 * A tool's last holder gives it up, while `tool_policy` grants it or it is routine. With no holder to be compared with,
 * the next change could hand it to a new node with no limits.
 */
export function unheldGrants({ before, after, labels, earlierHolders }: Comparison): HolderNotice[] {
  const { grants, denials } = after.toolPolicy;
  if (grants.isEmpty && labels.routine.isEmpty) return [];
  const held = new Patterns([...lastHoldersIn(after).keys()]);
  return [...lastHoldersIn(before)]
    .filter(([tool]) => !held.covers(tool) && !denials.covers(tool))
    .flatMap(([tool, holder]): HolderNotice[] => {
      const hadLimits = () => earlierHolders.of(tool).some((node) => hasOwnLimits(before, node, tool));
      if (labels.routine.overlaps(tool) && hadLimits()) {
        return [{ rule: "routine_tool_unheld", kind: "unheld_grant", tool, holder }];
      }
      const [grant] = labels.isRoutine(tool) ? [] : grants.overlapping(tool);
      return grant === undefined ? [] : [{ rule: "grant_unheld", kind: "unheld_grant", tool, grant, holder }];
    });
}

/** Roots, or a constraint, denial or approval for the tool. What the workflow sets binds the next holder too. */
function hasOwnLimits({ approvalRequired }: BundleModel, { id, spec }: NodeModel, tool: string): boolean {
  const { roots, constraints, autoDeny, requireApproval, rules } = declaredPolicy(spec);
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

/** A new holder of a tool may use more tokens or iterations than every earlier holder like it. */
export function spendingHolders(comparison: Comparison): HolderNotice[] {
  const finder = ClosestHolderFinder.for(comparison);

  function noticeFor(node: NodeModel, tool: string): HolderNotice[] {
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

const unheld = (tool: string, node: string) => ({
  sentence: `No node has ${show(tool)} any more, so any new node may take it, with limits of its own choosing.`,
  identity: tool,
  suspects: [lostNode(node), ...POLICY_FIELDS.map((field) => pathIn({ node }, field)), ANY_LOST_EDGE],
});

export const HOLDER_NOTICES: NoticeRules<HolderNotice> = {
  grant_unheld: ({ tool, grant, holder }) => ({ ...unheld(tool, holder), path: toolPolicyPath(grant) }),
  routine_tool_unheld: ({ tool, holder: node }) => ({
    ...unheld(tool, node),
    hint: "The tool is routine. If it needs the limits that it had, deny it in tool_policy, or leave it with one node.",
    path: pathIn({ node }),
  }),
  holder_spends_more: ({ node, tool, like, caps, to }) => ({
    sentence: `${show(node)} has ${show(tool)} as ${show(like)} does, but with a higher ${showAll(caps)}, or none.`,
    identity: ["holder", caps, to],
    path: pathIn({ node }, "model_policy"),
  }),
};
