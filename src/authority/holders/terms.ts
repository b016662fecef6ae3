import { sameJson } from "../../json/spelling.js";
import type { NodeModel } from "../../model/node.js";
import { Patterns } from "../../model/patterns.js";
import type { Ask } from "../../model/scope.js";
import type { Terms } from "../../model/terms.js";
import { spend } from "../../support/budget.js";
import { COST } from "../../support/costs.js";
import type { NodeGain, TermGain } from "../gain.js";
import type { ParentCeiling } from "../parent-ceiling.js";
import { permissionsAdded, restrictionsGone } from "../terms/approvals.js";
import { constraintGains } from "../terms/constraints.js";
import { annotatedLimitsLost } from "../terms/hidden-lifts.js";
import { limitGains } from "../terms/limits.js";
import { fieldOf, isOmission } from "../terms/traits.js";
import { unrankedGains } from "../terms/unranked.js";
import { writeListGains } from "../terms/write-list.js";

const DIMENSIONS: Ask["kind"][] = [
  "capability",
  "workspace_root",
  "read_only_root",
  "side_effect_level",
  "recursion_limit",
];

/**
 * There is no gain exactly when an earlier holder covers a new one in all that bears on the tool. It is the comparison
 * of an existing node, with another node on the earlier side.
 */
export function easierTerms(
  holder: NodeModel,
  node: NodeModel,
  tool: string,
  parent: ParentCeiling,
): (TermGain | NodeGain)[] {
  spend(COST.holderTerms);
  const was = holder.terms;
  const is = node.terms;
  // A ceiling that allows the tool takes the holder's place in each dimension that it sets.
  const dimensions = DIMENSIONS.filter(
    (kind) => !(parent.hasLimit(kind) && parent.allows({ kind: "tool", value: tool })),
  );
  return [
    ...limitGains(was, is, dimensions),
    ...annotatedLimitsLost(holder, node, dimensions),
    ...constraintGains(was, is, new Patterns([tool])),
    ...definitionGains(holder.definitionOf(tool), node, tool),
    ...restrictionsGone(was, is, tool),
    ...permissionsAdded(was, is, tool),
    ...writeListGains(was, is),
    ...unrankedGains(was, is).filter((gain) => !isGrantLeftOut(gain)),
  ];
}

/** `external_roots` only grants, so a new holder need not repeat it. */
const isGrantLeftOut = (gain: TermGain) => isOmission(gain) && fieldOf(gain)[1] === "external_roots";

/** The new holder defines the tool in another way. */
export const definitionGains = (earlier: string[], node: NodeModel, tool: string): NodeGain[] =>
  sameJson(earlier, node.definitionOf(tool)) ? [] : [{ rule: "holder_redefines_tool", tool }];

/** What a node grants itself beyond `reference`, whether or not it holds a tool. */
export const selfGranted = (reference: Terms, terms: Terms): TermGain[] => [
  ...permissionsAdded(reference, terms),
  ...unrankedGains(reference, terms).filter((gain) => !isOmission(gain)),
];
