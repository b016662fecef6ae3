import { ParentCeiling } from "../authority/parent-ceiling.js";
import { hashOf } from "../json/canonical.js";
import { describeAsPolicy } from "../model/describe.js";
import { ceilingScopeOf } from "../model/scope.js";
import type { PooledCeiling } from "../schema/findings.js";
import type { Ceiling } from "../schema/policies.js";
import type { Report } from "../schema/report.js";
import type { Settings } from "./settings.js";

/** The ceilings that apply to one request, and how a report tells of them. */
export interface Ceilings {
  parent: ParentCeiling;
  source: Report["checked"]["ceiling_source"];
  hash: () => string | null;
  /** The operator's, if there is one: it is the most that can be allowed. */
  described: () => PooledCeiling | null;
}

export function ceilingsOf(
  request: Ceiling | null | undefined,
  { pinnedCeiling: operator, allowWithinCeiling, callerIsAgent }: Settings,
): Ceilings {
  const shown = operator ?? request;
  if (!shown) return { parent: ParentCeiling.NONE, source: null, hash: () => null, described: () => null };
  const pinned = operator ? [operator] : [];
  const sent = request ? [request] : [];
  // An operator lists what a workflow may ever hold, which is no leave for any step to take it.
  const onlyBounds = operator && !allowWithinCeiling;
  const allowing = onlyBounds ? [] : callerIsAgent ? pinned : [...pinned, ...sent];
  return {
    parent: new ParentCeiling(allowing, [...pinned, ...sent]),
    source: operator && request ? "both" : operator ? "operator" : "request",
    hash: () => hashOf(operator && request ? { operator, request } : shown),
    described: () => describeAsPolicy(ceilingScopeOf(shown)),
  };
}
