import { remember } from "../../../util/collections.js";
import { sameJson } from "../../../util/json/spelling.js";
import { valueAt } from "../../../util/values.js";
import { ASK_KINDS, isOnScale } from "../../permissions.js";
import type { Comparison } from "../comparison.js";
import type { BundleModel } from "../model/bundle.js";
import type { Terms } from "../model/effective-policy.js";
import type { NodeModel } from "../model/node.js";
import { type NodeSettingGain, opaqueNodeGains } from "./node-settings.js";
import {
  destinationOf,
  fieldOf,
  isOmission,
  permissionsAdded,
  policyKindOf,
  restrictionsGone,
  type TermGain,
} from "./policies/index.js";
import { annotatedLimitsLost, limitGains } from "./policies/limits.js";
import { unrankedGains } from "./policies/other-fields.js";
import { annotationGains, constraintGains, redefinedTools } from "./policies/tools.js";
import { writeListGains } from "./policies/write-list.js";
import { type Explanation, type Gainer, gainedBy, pathIn, permissionToUse, type Rules } from "./rule.js";
import { gainOfAsk, nodeIn } from "./wording.js";

export type ExistingNodeGain = { rule: "tool_handed"; tool: string };

/**
 * The second promise: there is no gain exactly when no existing node is handed a tool or has a limit loosened. The
 * workflow's own two policies are compared as one more node.
 */
export function existingNodeGains({
  before,
  after,
  kept,
}: Comparison): ((ExistingNodeGain | TermGain | NodeSettingGain) & Gainer)[] {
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
function handedTools(before: BundleModel, was: NodeModel, is: NodeModel): ExistingNodeGain[] {
  return is.holds.all
    .filter((tool) => !was.holds.covers(tool))
    .filter((tool) => !(was.holds.isEmpty && before.toolPolicy.isGranted(tool)))
    .map((tool) => ({ rule: "tool_handed", tool }));
}

/** The workflow's gains of one kind in one field. */
interface FieldGains {
  /** Each of these accounts for a node's gain that reaches the same terms. */
  exact: Map<string, TermGain>;
  /** This one accounts for any: it lifts the field, or moves it on its scale. */
  sweeping?: TermGain;
}

const fieldAndKindOf = (gain: TermGain) => [policyKindOf(gain), ...fieldOf(gain)].join();

/** The gains of the workflow's own policies. Each is found once, however many nodes inherit it. */
class WorkflowGains {
  readonly #gains: TermGain[];
  readonly #byField = new Map<string, FieldGains>();
  readonly #heirs = new Map<TermGain, string>();

  constructor(gains: TermGain[]) {
    this.#gains = gains;
    for (const gain of gains) {
      const field = remember(this.#byField, fieldAndKindOf(gain), () => ({ exact: new Map() }));
      if (field.sweeping) continue;
      if (isOmission(gain) || isOnScale(policyKindOf(gain))) field.sweeping = gain;
      else remember(field.exact, destinationOf(gain), () => gain);
    }
  }

  /** Drops a node's gain exactly when its own field is as it was, and a gain of the workflow accounts for it. */
  withoutInherited(gains: TermGain[], was: NodeModel, is: NodeModel): TermGain[] {
    return gains.filter((gain) => {
      const source = this.#sourceOf(gain);
      if (!source || !sameJson(valueAt(was.spec, fieldOf(gain)), valueAt(is.spec, fieldOf(gain)))) return true;
      remember(this.#heirs, source, () => is.id);
      return false;
    });
  }

  withHeirs(): (TermGain & Gainer)[] {
    return this.#gains.map((gain) => ({ heir: this.#heirs.get(gain), ...gain }));
  }

  #sourceOf(gain: TermGain): TermGain | undefined {
    const field = this.#byField.get(fieldAndKindOf(gain));
    const exact = field?.exact.size ? field.exact.get(destinationOf(gain)) : undefined;
    return exact ?? field?.sweeping;
  }
}

export function newTool(gain: Gainer & { tool: string }, { after }: Comparison): Explanation {
  const node = nodeIn(after, gain);
  return { ...gainOfAsk(permissionToUse(gain), node), path: pathIn(gain, ...(node?.pathOfTool(gain.tool) ?? [])) };
}
export const EXISTING_NODE_RULES: Rules<ExistingNodeGain> = {
  tool_handed: {
    kind: "tool",
    permission: permissionToUse,
    explain: newTool,
  },
};
