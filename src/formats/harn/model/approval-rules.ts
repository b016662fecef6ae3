import { covers, overlap, Patterns } from "../../../graph/patterns.js";
import { isOneOf } from "../../../schema/orders.js";
import { sortedUnique } from "../../../util/collections.js";
import { canonical } from "../../../util/json/print.js";
import { COST, memoized, spend } from "../../../util/limits.js";
import { chooseFrom, show, showAll } from "../../../util/text.js";
import { isObject, type JsonObject, member, omit, setMember } from "../../../util/values.js";

/** An entry of `approval_policy.rules`. */
export interface ApprovalRule {
  /** As canonical JSON. */
  text: string;
  value: unknown;
}

export type RuleAction = "allow" | "ask" | "deny";

const RULE_SOURCES = ["policy", "user", "mode"] as const;
const IDENTITY_MATCHES = ["pattern", "literal"] as const;

/** What a rule does, whatever its spelling and wording. */
export interface RuleMeaning {
  action: RuleAction;
  source: (typeof RULE_SOURCES)[number];
  /** The reviewers and grant options of an ask, as canonical JSON. Undefined if it names neither. */
  approvers: string | undefined;
  matchers: Matcher[];
}

/** Why Harn cannot read a rule. */
interface RuleFault {
  cause: string;
  hint: string;
}

const NO_ACTION: RuleFault = {
  cause: "it has no action",
  hint: 'Write {"deny": MATCHER}, with ask or allow for deny; or {"action": "deny", "match": MATCHER}.',
};

const badValue = (key: string, value: unknown, hint: string): RuleFault => ({
  cause: `its ${key} cannot be ${show(value)}`,
  hint,
});
const unknownValue = (key: string, value: unknown, valid: readonly string[]) =>
  badValue(key, value, chooseFrom(value, valid));

const ACTIONS: Record<string, RuleAction> = {
  allow: "allow",
  approve: "allow",
  auto_approve: "allow",
  ask: "ask",
  approval: "ask",
  require_approval: "ask",
  requires_approval: "ask",
  deny: "deny",
  block: "deny",
  auto_deny: "deny",
};
const SHORT_KEYS = ["deny", "ask", "require_approval", "allow"];
const MATCH_KEYS = ["match", "matches", "when"];

/** Reads a rule as Harn does. Its form is long, with an `action`, or short, as in `{"deny": "shell"}`. */
export function readRule(rule: unknown): RuleMeaning | RuleFault {
  if (!isObject(rule)) return NO_ACTION;
  const source = rule.source ?? "policy";
  const identityMatch = rule.identity_match ?? "pattern";
  if (!isOneOf(RULE_SOURCES, source)) return unknownValue("source", source, RULE_SOURCES);
  if (!isOneOf(IDENTITY_MATCHES, identityMatch)) return unknownValue("identity_match", identityMatch, IDENTITY_MATCHES);

  const actionKeys = [...(rule.action == null ? [] : ["action"]), ...SHORT_KEYS.filter((key) => key in rule)];
  const [actionKey] = actionKeys;
  if (actionKey === undefined) return NO_ACTION;
  if (actionKeys.length > 1)
    return { cause: `it has both ${showAll(actionKeys.slice(0, 2))}`, hint: "Give each action a rule of its own." };
  const word = actionKey === "action" ? rule.action : actionKey;
  const action = typeof word === "string" ? member(ACTIONS, word) : undefined;
  if (!action) return unknownValue("action", word, Object.keys(ACTIONS));

  const rest = omit(rule, "id" in rule ? "id" : "name", "reason", "approval", "source", "identity_match", "action");
  const key = actionKey === "action" ? MATCH_KEYS.find((each) => each in rest) : actionKey;
  const written = key === undefined ? rest : rest[key];
  if (key !== undefined) {
    const stray = Object.keys(rest).find((each) => each !== key);
    if (stray !== undefined)
      return { cause: `${show(stray)} stands beside ${key}`, hint: `Move it inside ${key}, or remove it.` };
    if (written === false || typeof written === "number")
      return badValue(key, written, "Give a tool pattern, a list of them, an object, or true.");
  }
  const approvers = action === "ask" ? approversOf(rule.approval) : undefined;
  return { action, source, approvers, matchers: readMatchers(written, identityMatch === "literal") };
}

function approversOf(approval: unknown): string | undefined {
  if (!isObject(approval)) return undefined;
  const asSet = (value: unknown) => sortedUnique([value ?? []].flat().map((item) => canonical(item)));
  const sets = [approval.reviewers, approval.grant_options].map(asSet);
  return sets.flat().length > 0 ? canonical(sets) : undefined;
}

/** Undefined if Harn cannot read it. */
export const meaningOf = memoized(({ value }: ApprovalRule): RuleMeaning | undefined => {
  const reading = readRule(value);
  return "cause" in reading ? undefined : reading;
});

/** Whether the rule may apply to some call of the tool. One that cannot be read may. */
export const mayMatchTool = (rule: ApprovalRule, tool: string): boolean =>
  meaningOf(rule)?.matchers.some((matcher) => overlap(matcher.tool ?? "*", tool)) ?? true;

/** The calls that an approval rule matches, for one of its tool patterns. */
export interface Matcher {
  /** Undefined for every tool. */
  tool: string | undefined;
  /** Each other field that it sets, by its main name. */
  fields: ReadonlyMap<string, Patterns>;
  leastRepeats: number;
  isLiteral: boolean;
  /** The fields that we cannot read, as canonical JSON. Older Harn ignores them, and so matches more. */
  unknown: string | undefined;
}

const PATTERN_FIELDS = [
  "tool",
  "tool_kind",
  "side_effect",
  "capability",
  "path",
  "command",
  "command_identity",
  "url",
  "domain",
  "http_method",
  "mcp_server",
  "mcp_tool",
  "agent",
  "persona",
  "mode",
  "env_mode",
];
const REPEATS = "repeat_count_at_least";
/** Harn does not match these as plain patterns, so each value covers only an equal one. */
const EXACT_FIELDS = ["command", "url", "env_mode", "invocation_sha256"];

const withPlural = (name: string) => [name, name.endsWith("y") ? `${name.slice(0, -1)}ies` : `${name}s`];
const spelt = (main: string, spellings: string[]) => spellings.map((spelling) => [spelling, main] as const);

const MAIN_NAMES = new Map([
  ...PATTERN_FIELDS.flatMap((name) => spelt(name, withPlural(name))),
  ...spelt("side_effect", withPlural("side_effect_level")),
  ...spelt("http_method", withPlural("method")),
  ...spelt("invocation_sha256", ["invocation_sha256"]),
  ...spelt(REPEATS, [REPEATS, "repeat_count_gte", "repeat_at_least"]),
]);

export const EVERY_CALL: Matcher = {
  tool: undefined,
  fields: new Map(),
  leastRepeats: 0,
  isLiteral: false,
  unknown: undefined,
};

/** A matcher as it is written, split into one for each of its tool patterns. */
export function readMatchers(written: unknown, isLiteral: boolean): Matcher[] {
  const object = isObject(written) ? written : { tool: written === true ? null : written };
  const fields = new Map<string, Patterns>();
  const unknown: JsonObject = {};
  const seen = new Set<string | undefined>();
  let leastRepeats = 0;
  for (const [key, value] of Object.entries(object)) {
    const name = MAIN_NAMES.get(key);
    const texts = [value ?? []].flat();
    if (name === undefined || seen.has(name)) setMember(unknown, key, value);
    else if (name === REPEATS && Number.isInteger(value ?? 0)) leastRepeats = Number(value);
    else if (name === REPEATS || !texts.every((text) => typeof text === "string")) setMember(unknown, key, value);
    else if (texts.length > 0) fields.set(name, new Patterns(sortedUnique(texts)));
    seen.add(name);
  }
  const tools = fields.get("tool")?.all ?? [undefined];
  fields.delete("tool");
  const unknownText = Object.keys(unknown).length > 0 ? canonical(unknown) : undefined;
  const common = { fields, leastRepeats, isLiteral, unknown: unknownText };
  return tools.map((tool) => ({ tool: tool === "*" && !isLiteral ? undefined : tool, ...common }));
}

/** The same for two matchers that differ only in spelling. */
export const matcherKey = ({ tool, fields, leastRepeats, isLiteral, unknown }: Matcher): string =>
  JSON.stringify([tool, [...fields].map(([name, { all }]) => [name, all]).sort(), leastRepeats, isLiteral, unknown]);

/** Whether `limit` surely matches every call that `wanted` may. One with an unknown field is only like its equal. */
export function matcherCovers(limit: Matcher, wanted: Matcher): boolean {
  spend(COST.match);
  if (limit.isLiteral !== wanted.isLiteral || limit.unknown !== wanted.unknown) return false;
  if (limit.unknown === undefined) return knownPartCovers(limit, wanted, limit.isLiteral);
  return knownPartCovers(limit, wanted, true) && knownPartCovers(wanted, limit, true);
}

function knownPartCovers(limit: Matcher, wanted: Matcher, onlyEqual: boolean): boolean {
  const coversTool = (tool: string) =>
    wanted.tool !== undefined && (onlyEqual ? tool === wanted.tool : covers(tool, wanted.tool));
  const coversField = ([name, own]: [string, Patterns]) => {
    const isExactField = onlyEqual || EXACT_FIELDS.includes(name);
    const isCovered = (each: string) => (isExactField ? own.covering(each).includes(each) : own.covers(each));
    return wanted.fields.get(name)?.all.every(isCovered);
  };
  if (limit.leastRepeats > wanted.leastRepeats) return false;
  return (limit.tool === undefined || coversTool(limit.tool)) && [...limit.fields].every(coversField);
}
