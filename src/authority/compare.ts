import { askGains, oldExcesses } from "./asks.js";
import type { Comparison } from "./comparison.js";
import { directEditGains } from "./edits.js";
import { retestedExemptions } from "./exemption-tests.js";
import { lateWork } from "./flows/late-work.js";
import { newDataFlows } from "./flows/new-data-flows.js";
import { unreviewedWork } from "./flows/unreviewed.js";
import type { Gain } from "./gain.js";
import { newHolderGains } from "./holders/holders.js";
import { bypassedIn } from "./kinds.js";
import { existingNodeGains } from "./nodes.js";
import { protectedStepGains } from "./protected-steps.js";
import { bypasses } from "./routes/bypasses.js";
import { hazards } from "./routes/hazards.js";
import { runtimeSettingGains } from "./runtimes/settings.js";
import { toolTermGains } from "./runtimes/tool-terms.js";
import { startGains } from "./starts.js";
import { toolPolicyGains } from "./tool-policy.js";

/** Everything that the result can do and the earlier bundle could not, whether or not a ceiling allows it. */
export function gainsOf(comparison: Comparison): Gain[] {
  const ofNodes = [
    ...bypasses(comparison.routes()),
    ...hazards(comparison.routes()),
    ...existingNodeGains(comparison),
    ...newHolderGains(comparison),
  ];
  const ofFlows = unreviewedWork(comparison, bypassedIn(ofNodes));
  return [
    ...ofNodes,
    ...ofFlows,
    ...lateWork(comparison, [...ofNodes, ...ofFlows]),
    ...newDataFlows(comparison),
    ...protectedStepGains(comparison),
    ...retestedExemptions(comparison),
    ...askGains(comparison),
    ...toolPolicyGains(comparison),
    ...startGains(comparison),
    ...directEditGains(comparison),
    ...toolTermGains(comparison),
    ...runtimeSettingGains(comparison),
    ...oldExcesses(comparison),
  ];
}
