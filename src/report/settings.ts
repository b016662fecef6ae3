import type { FailOn } from "../schema/kinds.js";
import type { View } from "../schema/orders.js";
import type { Ceiling } from "../schema/policies.js";
import { DEFAULT_LIMITS, type Limits } from "../support/limits.js";

/** What the operator decides, as opposed to what a request says. Plain data, so a worker can be sent it. */
export interface Settings {
  limits: Limits;
  view: View;
  /** Notices that reject. */
  failOn: readonly FailOn[];
  /** The operator's ceiling. A request's own may only narrow it. */
  pinnedCeiling?: Ceiling;
  /** The caller is the agent itself, so its ceiling bounds and never allows. */
  callerIsAgent?: boolean;
}

export const DEFAULT_SETTINGS: Settings = { limits: DEFAULT_LIMITS, view: "full", failOn: [] };
