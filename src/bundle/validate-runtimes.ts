import type { BundleModel } from "../model/bundle.js";
import {
  BUDGETS,
  canRun,
  EFFECTS,
  PRICES,
  runtimeSettings,
  SETTINGS_PATH,
  TOOL_ACCESS,
  VISIBILITIES,
} from "../model/runtime-settings.js";
import { AUTH_LEVELS } from "../schema/orders.js";
import type { Path } from "../support/pointer.js";
import { isObject, type JsonObject } from "../support/values.js";
import { chooseFrom, show } from "../support/words.js";
import type { Diagnostics } from "./diagnostics.js";

// These settings sit in places that Harn leaves free, so a bad one makes the bundle invalid, not the request malformed.

type Check = (value: unknown, place: Path, found: Diagnostics) => void;

const must =
  (holds: (value: unknown) => boolean, what: string): Check =>
  (value, place, found) => {
    if (!holds(value)) found.error("bad_value", place, `${show(place.at(-1))} must be ${what}, not ${show(value)}.`);
  };

const flag = must((value) => typeof value === "boolean", "true or false");
const amount = must((value) => typeof value === "number" && value >= 0, "a number of 0 or more");
const anyObject = must(isObject, "an object");
const oneOf =
  (valid: readonly string[]): Check =>
  (value, place, found) =>
    found.oneOf(place, value, valid);

const listOf =
  (check: Check): Check =>
  (value, place, found) => {
    must(Array.isArray, "a list")(value, place, found);
    if (Array.isArray(value)) for (const [index, item] of value.entries()) check(item, [...place, index], found);
  };

function checkGiven(checks: Record<string, Check>, object: JsonObject, place: Path, found: Diagnostics): void {
  for (const [key, check] of Object.entries(checks))
    if (object[key] != null) check(object[key], [...place, key], found);
}

const objectOf =
  (checks: Record<string, Check>): Check =>
  (value, place, found) => {
    anyObject(value, place, found);
    if (!isObject(value)) return;
    checkGiven(checks, value, place, found);
    for (const key of Object.keys(value).filter((each) => !Object.hasOwn(checks, each))) {
      found.error("unknown_key", [...place, key], `Unknown key ${show(key)}.`, {
        hint: chooseFrom(key, Object.keys(checks)),
      });
    }
  };

const amounts = (keys: readonly string[]) => objectOf(Object.fromEntries(keys.map((key) => [key, amount])));

const TERMS = { auth_level: oneOf(AUTH_LEVELS), composes: flag, effect: oneOf(EFFECTS) };

const checkSettings = objectOf({
  visibility: oneOf(VISIBILITIES),
  budgets: amounts(BUDGETS),
  pricing: amounts(PRICES),
  tool_access: oneOf(TOOL_ACCESS),
  backends: listOf(
    objectOf({ name: must((value) => typeof value === "string", "a string"), enforces: listOf(oneOf(TOOL_ACCESS)) }),
  ),
  allow_unenforced_tools: flag,
  opaque: anyObject,
});

export function validateRuntimeSettings({ spec, toolPolicy }: BundleModel, found: Diagnostics): void {
  for (const [tool, { value }] of toolPolicy.entries) {
    if (isObject(value)) checkGiven(TERMS, value, ["policy", "tool_policy", tool], found);
  }
  if (spec.metadata?.patchgate == null) return;
  checkSettings(spec.metadata.patchgate, SETTINGS_PATH, found);

  const settings = runtimeSettings(spec);
  const unpriced = PRICES.filter((price) => !settings.pricing[price]);
  if (settings.budgets.max_cost_usd != null && unpriced.length > 0) {
    const message = `max_cost_usd limits nothing without pricing above 0 for ${unpriced.join(" and ")}.`;
    found.error("missing", [...SETTINGS_PATH, "pricing"], message);
  }
  const names = new Set<string>();
  for (const { name, position } of settings.backends) {
    found.unique([...SETTINGS_PATH, "backends", position, "name"], name, names);
  }
  if (settings.backends.length > 0 && !settings.backends.some((backend) => canRun(settings, backend))) {
    const hint = "List a backend that enforces tool_access.";
    found.error("no_backend", [...SETTINGS_PATH, "backends"], "None of the backends can run.", { hint });
  }
}
