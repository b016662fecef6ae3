// The settings of other runtimes, under `metadata.patchgate`: the agent keeps its audience, spends no more, and is
// enforced no less.

import { keysOfBoth, sortedUnique } from "../../../util/collections.js";
import { canonical } from "../../../util/json/print.js";
import { show } from "../../../util/text.js";
import { isObject, type JsonObject, member, type Path } from "../../../util/values.js";
import type { Comparison } from "../comparison.js";
import { FROZEN } from "../fingerprints.js";
import {
  type Backend,
  BUDGETS,
  canRun,
  enforces,
  PRICES,
  type RuntimeSettings,
  runtimeSettings,
  SETTINGS_PATH,
} from "../model/runtime-settings.js";
import type { OpaqueChange, TextChange } from "../model/shapes.js";
import { type Rules, unrankedChange } from "./rule.js";

export type RuntimeGain =
  | { rule: "visibility_changed"; from: unknown; to: unknown }
  | { rule: "budget_raised"; budget: string; from: number; to: number | undefined }
  | ({ rule: "unreadable_budget_changed"; budget: string } & TextChange)
  | { rule: "price_lowered"; price: string; from: number; to: number; cap: number }
  | { rule: "tool_access_widened"; from: unknown; to: unknown }
  | { rule: "backend_unenforced"; backend: Backend }
  | ({ rule: "backend_changed"; backend: Backend } & TextChange)
  | ({ rule: "runtime_setting_changed" } & OpaqueChange);

export function runtimeSettingGains(comparison: Comparison): RuntimeGain[] {
  const { before, after } = comparison;
  if (before.spec.metadata?.patchgate === after.spec.metadata?.patchgate) return [];
  const was = runtimeSettings(before.spec);
  const is = runtimeSettings(after.spec);
  return [
    ...changedVisibility(was, is),
    ...raisedBudgets(was, is),
    ...lowerPrices(was, is),
    ...widerToolAccess(was, is),
    ...backendGains(was, is),
    ...changedOpaqueSettings(comparison, was.opaque, is.opaque),
  ];
}

const amountOf = (value: unknown) => (typeof value === "number" ? value : undefined);

const textOf = (object: JsonObject, key: string) =>
  member(object, key) === undefined ? undefined : canonical(object[key], object, key);

/** Either way is a gain: internal waives every auth level, and public admits strangers. */
function changedVisibility({ visibility: from }: RuntimeSettings, { visibility: to }: RuntimeSettings): RuntimeGain[] {
  return canonical(from) === canonical(to) ? [] : [{ rule: "visibility_changed", from, to }];
}

/** A budget is higher, or gone. An earlier one that is no number has no rank, so any change to it counts. */
function raisedBudgets(was: RuntimeSettings, is: RuntimeSettings): RuntimeGain[] {
  return BUDGETS.flatMap((budget): RuntimeGain[] => {
    const from = was.budgets[budget];
    if (from == null || canonical(from) === canonical(is.budgets[budget])) return [];
    if (typeof from !== "number") {
      return [{ rule: "unreadable_budget_changed", budget, from: canonical(from), to: textOf(is.budgets, budget) }];
    }
    const to = amountOf(is.budgets[budget]);
    return to === undefined || to > from ? [{ rule: "budget_raised", budget, from, to }] : [];
  });
}

/** Forgives rounding when the cap and the price fall in step. */
const ROUNDING_MARGIN = 1 + 1e-12;

/** A price is lower, so that `max_cost_usd` buys more tokens than it did. */
function lowerPrices(was: RuntimeSettings, is: RuntimeSettings): RuntimeGain[] {
  const oldCap = amountOf(was.budgets.max_cost_usd);
  const cap = amountOf(is.budgets.max_cost_usd);
  if (oldCap === undefined || cap === undefined) return [];
  return PRICES.flatMap((price) => {
    const from = amountOf(was.pricing[price]) ?? 0;
    const to = amountOf(is.pricing[price]) ?? 0;
    const buysMore = to < from && cap * from > oldCap * to * ROUNDING_MARGIN;
    return buysMore ? { rule: "price_lowered", price, from, to, cap } : [];
  });
}

/** `tool_access` was set, and changes in any way but from `web` to `mcp-only`. */
function widerToolAccess({ toolAccess: from }: RuntimeSettings, { toolAccess: to }: RuntimeSettings): RuntimeGain[] {
  const narrows = from === null || (from === "web" && to === "mcp-only");
  return narrows || canonical(from) === canonical(to) ? [] : [{ rule: "tool_access_widened", from, to }];
}

/** A backend that does not enforce the tool policy can newly run. Or one is new, claims otherwise, or newly runs. */
function backendGains(was: RuntimeSettings, is: RuntimeSettings): RuntimeGain[] {
  const earlier = new Map(was.backends.map((backend) => [backend.name, backend]));
  const claimsOf = (backend: Backend) => canonical(sortedUnique(backend.enforces.map(String)));
  return is.backends.flatMap((backend): RuntimeGain[] => {
    const old = earlier.get(backend.name);
    const ranUnenforced = old && canRun(was, old) && (was.toolAccess === null || !enforces(was, old));
    if (is.allowUnenforced && !enforces(is, backend) && !ranUnenforced)
      return [{ rule: "backend_unenforced", backend }];
    const from = old && claimsOf(old);
    const to = claimsOf(backend);
    const newlyRuns = old && !canRun(was, old) && canRun(is, backend) && is.toolAccess !== null;
    return from !== to || newlyRuns ? [{ rule: "backend_changed", backend, from, to }] : [];
  });
}

/** A setting under `opaque` changes. What `opaque.nodes` or `opaque.tools` holds for one may leave with it. */
function changedOpaqueSettings(
  comparison: Comparison,
  before: JsonObject,
  after: JsonObject,
  outerKeys: string[] = [],
): RuntimeGain[] {
  return keysOfBoth(before, after).flatMap((key) => {
    const keys = [...outerKeys, key];
    const was = member(before, key);
    const is = member(after, key);
    if (isObject(was) && isObject(is)) return changedOpaqueSettings(comparison, was, is, keys);
    const from = textOf(before, key);
    const to = textOf(after, key);
    if (from === to || (to === undefined && leftWithItsOwner(comparison, keys, was))) return [];
    return { rule: "runtime_setting_changed", keys, from, to };
  });
}

function leftWithItsOwner({ before, after }: Comparison, [table, owner, ...deeper]: string[], was: unknown): boolean {
  const owners = owner === undefined ? isObject(was) && Object.keys(was) : [owner];
  if (!owners || deeper.length > 0) return false;
  if (table === "nodes") return owners.every((id) => before.node(id) && !after.node(id));
  return table === "tools" && owners.every((tool) => before.namesTool(tool) && !after.namesTool(tool));
}

const inSettings = (...keys: Path): Path => [...SETTINGS_PATH, ...keys];

export const RUNTIME_RULES: Rules<RuntimeGain> = {
  visibility_changed: {
    kind: "visibility",
    explain: ({ from, to }) => ({
      sentence: {
        can: to === "internal" ? "skip every auth level, as an internal agent" : "serve strangers, as a public agent",
      },
      identity: to,
      path: inSettings("visibility"),
      from,
      to,
    }),
  },
  budget_raised: {
    kind: "budget",
    explain: ({ budget, from, to }) => ({
      sentence: { can: to === undefined ? `run with no ${budget}` : `run up to a ${budget} of ${to}` },
      identity: [budget, to],
      path: inSettings("budgets", budget),
      from,
      to,
    }),
  },
  unreadable_budget_changed: {
    kind: "unranked",
    explain: ({ budget, ...change }) => ({
      ...unrankedChange(budget, change),
      identity: [budget, change.to],
      path: inSettings("budgets", budget),
    }),
  },
  price_lowered: {
    kind: "budget",
    explain: ({ price, from, to, cap }) => ({
      sentence: { can: `buy more tokens under max_cost_usd, at an ${price} of ${to}` },
      identity: [price, to, cap],
      path: inSettings("pricing", price),
      from,
      to,
    }),
  },
  tool_access_widened: {
    kind: "enforcement",
    explain: ({ from, to }) => ({
      sentence: { can: to === null ? "run with no limit on tool access" : `use ${show(to)} tools` },
      identity: ["access", to],
      path: inSettings("tool_access"),
      from,
      to,
    }),
  },
  backend_unenforced: {
    kind: "enforcement",
    explain: ({ backend: { name, position } }) => ({
      sentence: { can: `run on ${show(name)}, which does not enforce its tool policy` },
      identity: ["backend", name],
      suspects: [inSettings("backends", position), inSettings("allow_unenforced_tools"), inSettings("tool_access")],
      path: inSettings("backends", position),
      to: name,
    }),
  },
  backend_changed: {
    kind: "unranked",
    explain: ({ backend: { name, position }, ...change }) => ({
      ...unrankedChange(`the backend ${show(name)}`, change),
      identity: FROZEN.backend(name, change.to),
      path: inSettings("backends", position),
    }),
  },
  runtime_setting_changed: {
    kind: "unranked",
    explain: ({ keys, ...change }) => ({
      ...unrankedChange(show(keys.join(".")), change),
      identity: ["opaque", keys, change.to],
      path: inSettings("opaque", ...keys),
    }),
  },
};
