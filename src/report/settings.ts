import type { Config, MarkLists, Waiver } from "../schema/config.js";
import type { FailOn, RiskKind } from "../schema/kinds.js";
import type { View } from "../schema/orders.js";
import type { Ceiling } from "../schema/policies.js";
import { DEFAULT_LIMITS, type Limits } from "../support/limits.js";

/** What the operator decides, as opposed to what a request says. Plain data, so a worker can be sent it. */
export interface Settings {
  limits: Limits;
  view: View;
  /** Risks that do not reject. */
  allow?: readonly RiskKind[];
  /** Notices that reject, even if they are allowed. */
  failOn: readonly FailOn[];
  /** The operator's ceiling. A request's own may only narrow it. */
  pinnedCeiling?: Ceiling;
  /** The operator's ceiling allows what it names. Without this it only bounds. */
  allowWithinCeiling?: boolean;
  marks?: MarkLists;
  /** The config's waivers, expired or not. */
  waivers?: readonly Waiver[];
  /** As YYYY-MM-DD, in UTC. The core reads no clock, and without this no waiver holds that has a last day. */
  today?: string;
  /** The caller is the agent itself, so its ceiling bounds and never allows. */
  callerIsAgent?: boolean;
  /** The only workflows that the caller may ask about. */
  confinedTo?: readonly string[];
}

export const DEFAULT_SETTINGS: Settings = { limits: DEFAULT_LIMITS, view: "full", failOn: [] };

/** The settings under a config, and the ceiling that it names. Its `allow` and `fail_on` add to theirs. */
export function withConfig(settings: Settings, config: Config, ceiling?: Ceiling): Settings {
  const { allow = [], fail_on = [], allow_within_ceiling, waivers, tools, protect } = config;
  return {
    ...settings,
    allow: [...allow, ...(settings.allow ?? [])],
    failOn: [...fail_on, ...settings.failOn],
    pinnedCeiling: ceiling,
    allowWithinCeiling: allow_within_ceiling,
    marks: tools || protect ? { ...(tools && { tools }), ...(protect && { protect }) } : undefined,
    waivers,
  };
}

/** As `today` and a waiver's `expires` have it. */
export const dayOf = (time: Date): string => time.toISOString().slice(0, 10);

export const isLive = ({ expires }: Waiver, today: string | undefined): boolean =>
  expires === undefined || (today !== undefined && expires >= today);
