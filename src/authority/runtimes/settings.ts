import { canonical } from "../../json/canonical.js";
import {
  type Backend,
  BUDGETS,
  canRun,
  enforces,
  PRICES,
  type RuntimeSettings,
  runtimeSettings,
} from "../../model/runtime-settings.js";
import { keysOfBoth, sorted } from "../../support/order.js";
import { isObject, type JsonObject, member } from "../../support/values.js";
import type { Comparison } from "../comparison.js";
import type { RuntimeGain } from "../gain.js";

/** There is no gain exactly when `metadata.patchgate` keeps its audience, spends no more, and is enforced no less. */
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
  const claimsOf = (backend: Backend) => canonical(sorted(backend.enforces.map(String)));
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
