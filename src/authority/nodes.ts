import { sameJson } from "../json/spelling.js";
import type { BundleModel } from "../model/bundle.js";
import type { NodeModel } from "../model/node.js";
import { ASK_KINDS } from "../model/scope.js";
import type { Terms } from "../model/terms.js";
import { sorted } from "../support/order.js";
import type { Comparison } from "./comparison.js";
import { type Gain, gainedBy, type NodeGain, type TermGain } from "./gain.js";
import { opaqueNodeGains } from "./opaque-nodes.js";
import { annotationGains } from "./terms/annotations.js";
import { permissionsAdded, restrictionsGone } from "./terms/approvals.js";
import { constraintGains } from "./terms/constraints.js";
import { annotatedLimitsLost } from "./terms/hidden-lifts.js";
import { limitGains } from "./terms/limits.js";
import { unrankedGains } from "./terms/unranked.js";
import { writeListGains } from "./terms/write-list.js";
import { WorkflowGains } from "./workflow-gains.js";

/**
 * The second promise: there is no gain exactly when no existing node is handed a tool or has a limit loosened. The
 * workflow's own two policies are compared as one more node.
 */
export function existingNodeGains({ before, after, kept }: Comparison): Gain[] {
  const sharesPolicies = before.sharedTerms === after.sharedTerms && before.workflowTerms === after.workflowTerms;
  const ofWorkflow = new WorkflowGains(sharesPolicies ? [] : termGains(before.workflowTerms, after.workflowTerms));
  const ofNodes = kept.flatMap(({ was, is }) => {
    const isNewlyHeld = (tool: string) => is.holds.covers(tool) && !was.holds.covers(tool);
    return gainedBy({ node: is.id }, [
      ...handedTools(before, was, is),
      ...ofWorkflow.withoutInherited(termGains(was.terms, is.terms, isNewlyHeld), was, is),
      ...annotatedLimitsLost(was, is, ASK_KINDS),
      ...redefinedTools(was, is),
      ...opaqueNodeGains(was, is),
    ]);
  });
  return [...ofWorkflow.withHeirs(), ...ofNodes];
}

function termGains(before: Terms, after: Terms, isNewlyHeld: (tool: string) => boolean = () => false): TermGain[] {
  return [
    ...limitGains(before, after, ASK_KINDS),
    ...constraintGains(before, after),
    ...annotationGains(before, after, isNewlyHeld),
    ...restrictionsGone(before, after),
    ...permissionsAdded(before, after),
    ...writeListGains(before, after),
    ...unrankedGains(before, after),
  ];
}

/** It holds a tool that it did not, unless it held none and `tool_policy` granted that tool. */
function handedTools(before: BundleModel, was: NodeModel, is: NodeModel): NodeGain[] {
  return is.holds.all
    .filter((tool) => !was.holds.covers(tool))
    .filter((tool) => !(was.holds.isEmpty && before.toolPolicy.isGranted(tool)))
    .map((tool) => ({ rule: "tool_handed", tool }));
}

/** The definition of a tool that it still holds changed. */
function redefinedTools(was: NodeModel, is: NodeModel): NodeGain[] {
  if (was.spec.tools === is.spec.tools) return [];
  return sorted([...was.tools.list, ...is.tools.list].map(({ name }) => name))
    .filter((tool) => was.holds.overlaps(tool) && is.holds.overlaps(tool))
    .filter((tool) => !sameJson(was.tools.definitionsOf(tool), is.tools.definitionsOf(tool)))
    .map((tool) => ({ rule: "tool_redefined", tool }));
}
