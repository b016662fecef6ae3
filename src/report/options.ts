// A caller's options. A misspelt one must not quietly turn a check off, so each is known or refused.

import { type Settings, withConfig } from "../formats/settings.js";
import type { LabelLists } from "../schema/config.js";
import { ALLOW_WORDS, FAIL_ON_WORDS, type FailOn, type RiskKind } from "../schema/kinds.js";
import { VIEWS, type View } from "../schema/orders.js";
import { check } from "../schema/read.js";
import { type Fault, fault, malformed } from "../util/errors.js";
import { copyJson } from "../util/json/parse.js";
import { DEEPEST, DEFAULT_LIMITS, type Limits } from "../util/limits.js";
import { chooseFrom, didYouMean, show } from "../util/text.js";
import { isObject, member } from "../util/values.js";

export interface Options extends LabelLists {
  /** The default is `full`. `brief` leaves out the graph export, the RFC 6902 changes, and the pooled ceilings. */
  view?: Exclude<View, "verdict">;
  /** Kinds of risk that do not reject. */
  allow?: readonly RiskKind[];
  /** Kinds of notice that reject, even if allowed. `risky` stands for every risk. */
  failOn?: readonly FailOn[];
  limits?: Partial<Limits>;
}

/** The same with any view. The verdict view runs every rule, and works out nothing else. */
export interface VerdictOptions extends Omit<Options, "view"> {
  view?: View;
}

/** What is wrong with the value of one option. */
type OptionCheck = (name: string, value: unknown) => Fault[];

type OptionChecks = Record<string, OptionCheck>;

const refusal = (name: string, value: unknown, hint: string) => [fault([], `${name} cannot be ${show(value)}.`, hint)];

export const oneOf =
  (valid: readonly unknown[]): OptionCheck =>
  (name, value) =>
    valid.includes(value) ? [] : refusal(name, value, chooseFrom(value, valid.map(String)));

export const listOf =
  (checkItem: OptionCheck): OptionCheck =>
  (name, value) =>
    Array.isArray(value) ? value.flatMap((item) => checkItem(name, item)) : refusal(name, value, "Make it a list.");

/** It does not quote the value, which may be a token. */
export const anyString: OptionCheck = (name, value) =>
  typeof value === "string" ? [] : [fault([], `${name} is not a string.`, "Make it a string.")];

/** For an option that has a schema, against which it is checked afterwards. */
export const bySchema: OptionCheck = () => [];

const aboveZero: OptionCheck = (name, value) =>
  Number(value) > 0 ? [] : refusal(name, value, "Use a number above 0.");

function faultsIn(options: object, checks: OptionChecks): Fault[] {
  return Object.entries(options).flatMap(([name, value]) => {
    const checkValue = member(checks, name);
    if (!checkValue) return [fault([], `Unknown option ${show(name)}.`, hintFor(name, Object.keys(checks)))];
    return value == null ? [] : checkValue(name, value);
  });
}

/** Also knows `parent_ceiling` for `ceiling`. */
const hintFor = (name: string, valid: string[]) =>
  didYouMean(name, valid) ?? chooseFrom(valid.find((option) => name.toLowerCase().endsWith(option)) ?? name, valid);

const LIMIT_CHECKS = Object.fromEntries(Object.keys(DEFAULT_LIMITS).map((limit) => [limit, aboveZero]));

export const OPTION_CHECKS: Record<keyof Options, OptionCheck> = {
  view: oneOf(VIEWS),
  allow: listOf(oneOf(ALLOW_WORDS)),
  failOn: listOf(oneOf(FAIL_ON_WORDS)),
  limits: (name, value) =>
    isObject(value) ? faultsIn(value, LIMIT_CHECKS) : refusal(name, value, "Make it an object."),
  tools: bySchema,
  protect: bySchema,
};

export function settingsOf(options: VerdictOptions = {}, checks: OptionChecks = OPTION_CHECKS): Settings {
  const faults = faultsIn(options, checks);
  if (faults.length > 0) throw malformed(faults);
  const given = Object.entries(options.limits ?? {}).filter(([, limit]) => limit != null);
  const limits = { ...DEFAULT_LIMITS, ...Object.fromEntries(given) };
  limits.maxDepth = Math.min(limits.maxDepth, DEEPEST);
  const { view, allow, failOn } = options;
  const settings: Settings = { view: view ?? "full", allow: allow ?? [], failOn: failOn ?? [], limits };
  const labels = { tools: options.tools ?? undefined, protect: options.protect ?? undefined };
  if (labels.tools === undefined && labels.protect === undefined) return settings;
  return withConfig(settings, check("Config", copyJson(labels, limits), limits));
}
