import { canonical } from "../json/canonical.js";
import { isOneOf } from "../schema/orders.js";
import { memoized } from "../support/memo.js";
import { sorted } from "../support/order.js";
import { isObject, member, omit } from "../support/values.js";
import { type Matcher, readMatchers } from "./matcher.js";
import { overlap } from "./patterns.js";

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
export type RuleFault =
  | { fault: "no_action" }
  | { fault: "two_actions"; keys: string[] }
  | { fault: "unknown_value"; key: string; value: unknown; valid: readonly string[] }
  | { fault: "stray_key"; key: string; beside: string }
  | { fault: "no_matcher"; key: string; value: unknown };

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
  if (!isObject(rule)) return { fault: "no_action" };
  const source = rule.source ?? "policy";
  const identityMatch = rule.identity_match ?? "pattern";
  if (!isOneOf(RULE_SOURCES, source)) return unknownValue("source", source, RULE_SOURCES);
  if (!isOneOf(IDENTITY_MATCHES, identityMatch)) return unknownValue("identity_match", identityMatch, IDENTITY_MATCHES);

  const actionKeys = [...(rule.action == null ? [] : ["action"]), ...SHORT_KEYS.filter((key) => key in rule)];
  const [actionKey] = actionKeys;
  if (actionKey === undefined) return { fault: "no_action" };
  if (actionKeys.length > 1) return { fault: "two_actions", keys: actionKeys };
  const word = actionKey === "action" ? rule.action : actionKey;
  const action = typeof word === "string" ? member(ACTIONS, word) : undefined;
  if (!action) return unknownValue("action", word, Object.keys(ACTIONS));

  const rest = omit(rule, "id" in rule ? "id" : "name", "reason", "approval", "source", "identity_match", "action");
  const key = actionKey === "action" ? MATCH_KEYS.find((each) => each in rest) : actionKey;
  const written = key === undefined ? rest : rest[key];
  if (key !== undefined) {
    const stray = Object.keys(rest).find((each) => each !== key);
    if (stray !== undefined) return { fault: "stray_key", key: stray, beside: key };
    if (written === false || typeof written === "number") return { fault: "no_matcher", key, value: written };
  }
  const approvers = action === "ask" ? approversOf(rule.approval) : undefined;
  return { action, source, approvers, matchers: readMatchers(written, identityMatch === "literal") };
}

const unknownValue = (key: string, value: unknown, valid: readonly string[]): RuleFault => ({
  fault: "unknown_value",
  key,
  value,
  valid,
});

function approversOf(approval: unknown): string | undefined {
  if (!isObject(approval)) return undefined;
  const asSet = (value: unknown) => sorted([value ?? []].flat().map((item) => canonical(item)));
  const sets = [approval.reviewers, approval.grant_options].map(asSet);
  return sets.flat().length > 0 ? canonical(sets) : undefined;
}

/** Undefined if Harn cannot read it. */
export const meaningOf = memoized(({ value }: ApprovalRule): RuleMeaning | undefined => {
  const reading = readRule(value);
  return "fault" in reading ? undefined : reading;
});

/** Whether the rule may apply to some call of the tool. One that cannot be read may. */
export const mayMatchTool = (rule: ApprovalRule, tool: string): boolean =>
  meaningOf(rule)?.matchers.some((matcher) => overlap(matcher.tool ?? "*", tool)) ?? true;
