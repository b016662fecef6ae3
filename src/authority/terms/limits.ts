import { canonical } from "../../json/canonical.js";
import { ANY_TOOL } from "../../model/asks.js";
import { limitIn } from "../../model/describe.js";
import { Patterns } from "../../model/patterns.js";
import {
  type Ask,
  admits,
  asksOf,
  hasLimit,
  isLevel,
  isOnScale,
  type Limit,
  type Scope,
  UNLIMITED,
} from "../../model/scope.js";
import type { Terms } from "../../model/terms.js";
import type { LimitName, TermGain } from "../gain.js";
import { rootsLostInJoin } from "./hidden-lifts.js";

/** In each of these dimensions, there is no gain exactly when the limit of `before` covers that of `after`. */
export function limitGains(before: Terms, after: Terms, kinds: readonly Ask["kind"][]): TermGain[] {
  const gains: TermGain[] = [];
  for (const kind of kinds) {
    for (const gain of gainsIn(kind, strictestReading(before, after, kind), after)) gains.push(gain);
    if (kind === "workspace_root") gains.push(...rootsLostInJoin(before, after));
  }
  return gains;
}

/** The limit admits more, or is lifted. */
function gainsIn(kind: Ask["kind"], before: Scope, after: Terms): TermGain[] {
  if (kind === "side_effect_level" && before.level !== UNLIMITED && !isLevel(before.level)) {
    return changeToUnknownLevel(before.level, after.level);
  }
  if (kind !== "read_only_root" && hasLimit(before, kind) && !hasLimit(after, kind)) return lift(kind, before, after);
  return asksOf(after, kind)
    .filter((ask) => !admits(before, ask) && isRanked(ask))
    .map((ask) => ({ rule: "limit_widened", ask, from: isOnScale(kind) ? limitIn(before, kind) : undefined }));
}

function lift(limit: LimitName, before: Scope, after: Terms): TermGain[] {
  if (limit === "tool" && admits(before, ANY_TOOL)) return [];
  const isSealed = (limit === "tool" || limit === "capability") && after.sealed[limit];
  return [{ rule: "limit_lifted", limit, from: limitIn(before, limit), isSealed }];
}

/** An earlier level that is unknown has no rank, so any change to it counts. */
function changeToUnknownLevel(earlier: string, level: Limit<string>): TermGain[] {
  if (earlier === level) return [];
  const to = level === UNLIMITED ? undefined : canonical(level);
  return [{ rule: "unknown_level_changed", from: canonical(earlier), to }];
}

/** An unknown level in the result is for validation to refuse. */
const isRanked = (ask: Ask) => ask.kind !== "side_effect_level" || isLevel(ask.value);

/** A seal that is gone meant "none" to newer Harn, so that is what the new limit is compared with. */
function strictestReading(before: Terms, after: Terms, kind: Ask["kind"]): Scope {
  if (kind !== "tool" && kind !== "capability") return before;
  if (!before.sealed[kind] || after.sealed[kind]) return before;
  return kind === "tool" ? { ...before, tools: Patterns.NONE } : { ...before, capabilities: new Map() };
}
