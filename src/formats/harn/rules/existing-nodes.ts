// No existing node is handed a tool, or has a limit loosened. The workflow's own policies are compared as one more
// node.

import { remember } from "../../../util/collections.js";
import { sameJson } from "../../../util/json/spelling.js";
import { valueAt } from "../../../util/values.js";
import { isOnScale, PERMISSION_KINDS } from "../../permissions.js";
import type { Comparison } from "../comparison.js";
import type { BundleModel } from "../model/bundle.js";
import type { EffectivePolicy } from "../model/effective-policy.js";
import type { NodeModel } from "../model/node.js";
import { type NodeSettingGain, opaqueNodeGains } from "./node-settings.js";
import {
  destinationOf,
  fieldOf,
  isOmission,
  type PolicyGain,
  permissionsAdded,
  policyKindOf,
  restrictionsGone,
} from "./policies/index.js";
import { annotatedLimitsLost, limitGains } from "./policies/limits.js";
import { unrankedGains } from "./policies/other-fields.js";
import { annotationGains, constraintGains, redefinedTools } from "./policies/tools.js";
import { writeListGains } from "./policies/write-list.js";
import {
  type Explanation,
  type Gainer,
  gainedBy,
  gainOfPermission,
  nodeIn,
  pathIn,
  permissionToUse,
  type Rules,
} from "./rule.js";

export type ExistingNodeGain = { rule: "tool_handed"; tool: string };

type NodeGain = (ExistingNodeGain | PolicyGain | NodeSettingGain) & Gainer;

/** Compares each node that both bundles have with its old self. */
export function existingNodeGains({ before, after, kept }: Comparison): NodeGain[] {
  const sharesPolicies = before.sharedPolicy === after.sharedPolicy && before.workflowPolicy === after.workflowPolicy;
  const ofWorkflow = new WorkflowGains(sharesPolicies ? [] : policyGains(before.workflowPolicy, after.workflowPolicy));
  const ofNodes = kept.flatMap(({ was, is }) => {
    const isNewlyHeld = (tool: string) => is.holds.covers(tool) && !was.holds.covers(tool);
    return gainedBy({ node: is.id }, [
      ...handedTools(before, was, is),
      ...ofWorkflow.withoutInherited(policyGains(was.policy, is.policy, isNewlyHeld), was, is),
      ...annotatedLimitsLost(was, is, PERMISSION_KINDS),
      ...redefinedTools(was, is),
      ...opaqueNodeGains(was, is),
    ]);
  });
  return [...ofWorkflow.withInheritors(), ...ofNodes];
}

function policyGains(
  before: EffectivePolicy,
  after: EffectivePolicy,
  isNewlyHeld = (_tool: string) => false,
): PolicyGain[] {
  return [
    ...limitGains(before, after, PERMISSION_KINDS),
    ...constraintGains(before, after),
    ...annotationGains(before, after, isNewlyHeld),
    ...restrictionsGone(before, after),
    ...permissionsAdded(before, after),
    ...writeListGains(before, after),
    ...unrankedGains(before, after),
  ];
}

/** The tools that a node newly holds. One that held none may take what `tool_policy` grants, as a new node could. */
function handedTools(before: BundleModel, was: NodeModel, is: NodeModel): ExistingNodeGain[] {
  return is.holds.all
    .filter((tool) => !was.holds.covers(tool))
    .filter((tool) => !(was.holds.isEmpty && before.toolPolicy.isGranted(tool)))
    .map((tool) => ({ rule: "tool_handed", tool }));
}

/** The workflow's gains of one kind in one field. */
interface FieldGains {
  /** Each of these accounts for a node's gain that ends at the same value. */
  exact: Map<string, PolicyGain>;
  /** This one accounts for any: it lifts the field, or moves it on its scale. */
  sweeping?: PolicyGain;
}

const fieldAndKindOf = (gain: PolicyGain) => [policyKindOf(gain), ...fieldOf(gain)].join();

/** The gains of the workflow's own policies. Each is found once, however many nodes inherit it. */
class WorkflowGains {
  readonly #gains: PolicyGain[];
  readonly #byField = new Map<string, FieldGains>();
  readonly #inheritors = new Map<PolicyGain, string>();

  constructor(gains: PolicyGain[]) {
    this.#gains = gains;
    for (const gain of gains) {
      const field = remember(this.#byField, fieldAndKindOf(gain), () => ({ exact: new Map() }));
      if (field.sweeping) continue;
      if (isOmission(gain) || isOnScale(policyKindOf(gain))) field.sweeping = gain;
      else remember(field.exact, destinationOf(gain), () => gain);
    }
  }

  /**
   * Leaves out the gains that a node only inherits: its own field is as it was, and the workflow has a gain that
   * accounts for it.
   */
  withoutInherited(gains: PolicyGain[], was: NodeModel, is: NodeModel): PolicyGain[] {
    return gains.filter((gain) => {
      const source = this.#sourceOf(gain);
      if (!source || !sameJson(valueAt(was.spec, fieldOf(gain)), valueAt(is.spec, fieldOf(gain)))) return true;
      remember(this.#inheritors, source, () => is.id);
      return false;
    });
  }

  withInheritors(): (PolicyGain & Gainer)[] {
    return this.#gains.map((gain) => ({ inheritedBy: this.#inheritors.get(gain), ...gain }));
  }

  #sourceOf(gain: PolicyGain): PolicyGain | undefined {
    const field = this.#byField.get(fieldAndKindOf(gain));
    const exact = field?.exact.size ? field.exact.get(destinationOf(gain)) : undefined;
    return exact ?? field?.sweeping;
  }
}

export function newTool(gain: Gainer & { tool: string }, { after }: Comparison): Explanation {
  const node = nodeIn(after, gain);
  const path = pathIn(gain, ...(node?.pathOfTool(gain.tool) ?? []));
  return { path, ...gainOfPermission(permissionToUse(gain), node) };
}

export const EXISTING_NODE_RULES: Rules<ExistingNodeGain> = {
  tool_handed: { kind: "tool", permission: permissionToUse, explain: newTool },
};
