// The list of rules. A rule compares two bundles and returns gains: plain facts about what is newly possible. Each file
// beside this one has a few rules whole: the type of their gains, the functions that find them, and a table that gives
// each its kind and its wording. Run backwards, the same rules give what a change gives up.
//
// To add one, follow `command_added` in `environment.ts`:
// 1. Name the fact, as a case of its file's union. It has data, and no words.
// 2. Find it. A loop that could grow faster than its input must pay with `spend`.
// 3. Give it a row in that file's table. Its `identity` makes the fingerprint, so it never changes once released.
// 4. List it in `gainsOf`.
// 5. Give it a row in `test/formats/harn/rules/rules.ts`, which tries it both ways.
// A new kind also needs a row in `schema/kinds.ts`, and in `docs/rules.md`. Notices and risks are made in the same way.

import type { Comparison } from "../comparison.js";
import * as approvalRequired from "./approval-required.js";
import { BYPASS_RULES, type BypassGain, bypasses, hazards } from "./bypasses.js";
import { CLOSEST_HOLDER_RULES, type ClosestHolderGain } from "./closest-holder.js";
import { DATA_FLOW_RULES, type DataFlowGain, newDataFlows } from "./data-flows.js";
import * as environment from "./environment.js";
import { EXEMPTION_RULES, type ExemptionGain, retestedExemptions } from "./exemptions.js";
import { EXISTING_NODE_RULES, type ExistingNodeGain, existingNodeGains } from "./existing-nodes.js";
import { LATE_WORK_RULES, type LateWorkGain, lateWork } from "./late-work.js";
import { NEW_HOLDER_RULES, type NewHolderGain, newHolderGains } from "./new-holders.js";
import { NODE_SETTING_RULES, type NodeSettingGain } from "./node-settings.js";
import { manifestGains, newPackagePermissions, PACKAGE_RULES, type PackageGain } from "./package.js";
import { higherTier, newPermissions, oldExcesses, PERMISSION_RULES, type PermissionGain } from "./permissions.js";
import { POLICY_RULES, type PolicyGain } from "./policies/index.js";
import { PROTECTED_STEP_RULES, type ProtectedStepGain, protectedStepGains } from "./protected-steps.js";
import { type Gainer, questionsAbout, type Rules } from "./rule.js";
import { RUNTIME_RULES, type RuntimeGain, runtimeSettingGains } from "./runtime-settings.js";
import { TOOL_POLICY_RULES, type ToolPolicyGain, toolPolicyGains, toolTermGains } from "./tool-policy.js";
import { TRIGGER_RULES, type TriggerGain, takenEntry, widerTriggers } from "./triggers.js";
import * as unranked from "./unranked.js";
import { UNREVIEWED_WORK_RULES, type UnreviewedWorkGain, unreviewedWork } from "./unreviewed-work.js";

/** One thing that is newly possible. Found by comparing backwards, it is one thing given up. */
export type Gain = Gainer &
  (
    | PermissionGain
    | environment.EnvironmentGain
    | approvalRequired.ApprovalRequiredGain
    | ToolPolicyGain
    | TriggerGain
    | PackageGain
    | unranked.UnrankedGain
    | RuntimeGain
    | PolicyGain
    | ExistingNodeGain
    | NodeSettingGain
    | NewHolderGain
    | ClosestHolderGain
    | BypassGain
    | ExemptionGain
    | UnreviewedWorkGain
    | LateWorkGain
    | DataFlowGain
    | ProtectedStepGain
  );

export const RULES: Rules<Gain> = {
  ...PERMISSION_RULES,
  ...environment.ENVIRONMENT_RULES,
  ...approvalRequired.APPROVAL_REQUIRED_RULES,
  ...TOOL_POLICY_RULES,
  ...TRIGGER_RULES,
  ...PACKAGE_RULES,
  ...unranked.UNRANKED_RULES,
  ...RUNTIME_RULES,
  ...POLICY_RULES,
  ...EXISTING_NODE_RULES,
  ...NODE_SETTING_RULES,
  ...NEW_HOLDER_RULES,
  ...CLOSEST_HOLDER_RULES,
  ...BYPASS_RULES,
  ...EXEMPTION_RULES,
  ...UNREVIEWED_WORK_RULES,
  ...LATE_WORK_RULES,
  ...DATA_FLOW_RULES,
  ...PROTECTED_STEP_RULES,
};

export const { kindOf, permissionOf, explain: explainGain } = questionsAbout(RULES);

/** Everything that the result can do and the earlier bundle could not, whether or not a ceiling allows it. */
export function gainsOf(comparison: Comparison): Gain[] {
  const ofNodes = [
    ...bypasses(comparison.routes()),
    ...hazards(comparison.routes()),
    ...existingNodeGains(comparison),
    ...newHolderGains(comparison),
  ];
  const bypassed = bypassedIn(ofNodes);
  const ofFlows = unreviewedWork(comparison, bypassed);
  return [
    ...ofNodes,
    ...ofFlows,
    ...lateWork(comparison, bypassed, ofFlows),
    ...newDataFlows(comparison),
    ...protectedStepGains(comparison),
    ...retestedExemptions(comparison),
    ...higherTier(comparison),
    ...newPermissions(comparison),
    ...environment.newConnectorScopes(comparison),
    ...environment.newCommands(comparison),
    ...environment.ownWorktree(comparison),
    ...approvalRequired.unlistedApprovals(comparison),
    ...approvalRequired.entriesTakenOver(comparison),
    ...toolPolicyGains(comparison),
    ...widerTriggers(comparison),
    ...takenEntry(comparison),
    ...manifestGains(comparison),
    ...environment.changedConnectors(comparison),
    ...environment.changedSetupProfile(comparison),
    ...unranked.changedId(comparison),
    ...unranked.movedOut(comparison),
    ...newPackagePermissions(comparison),
    ...unranked.changedBundleKeys(comparison),
    ...unranked.changedCapsuleKeys(comparison),
    ...unranked.changedEdgeKeys(comparison),
    ...toolTermGains(comparison),
    ...runtimeSettingGains(comparison),
    ...oldExcesses(comparison),
  ];
}

/** The nodes that have an `approval_bypass`. What else is wrong with a route through one follows from that. */
export function bypassedIn(gains: readonly Gain[]): Set<string> {
  const bypasses = gains.filter((gain) => kindOf(gain) === "approval_bypass");
  return new Set(bypasses.map(({ node }) => node).filter((node) => node !== undefined));
}
