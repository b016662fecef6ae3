import { isObject } from "../support/values.js";

const ALLOWING = ["allow", "approve", "auto_approve"];
const DENYING = ["deny", "block", "auto_deny"];
const ASKING = ["ask", "approval", "require_approval", "requires_approval"];
const RESTRICTING = [...DENYING, ...ASKING];
const ACTIONS = [...ALLOWING, ...RESTRICTING];

export type Effect = "allows" | "restricts" | "unknown";

/** What an approval rule does, from its `action` or its shorthand key. What it matches is never read. */
export function effectOf(rule: unknown): Effect {
  if (!isObject(rule)) return "unknown";
  const actions: unknown[] = Object.keys(rule).filter((key) => ACTIONS.includes(key));
  if (rule.action != null) actions.push(rule.action);
  const allAmong = (words: unknown[]) => actions.length > 0 && actions.every((action) => words.includes(action));
  if (allAmong(ALLOWING)) return "allows";
  return allAmong(RESTRICTING) ? "restricts" : "unknown";
}
