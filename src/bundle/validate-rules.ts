import { type RuleFault, readRule } from "../model/approval-rules.js";
import type { Path } from "../support/pointer.js";
import { chooseFrom, show, showAll } from "../support/words.js";
import type { Diagnostics } from "./diagnostics.js";

const FORMS = 'Write {"deny": MATCHER}, with ask or allow for deny; or {"action": "deny", "match": MATCHER}.';

/** One rule that Harn cannot read makes it refuse the bundle, or drop a new node's whole approval policy. */
export function validateRules(rules: unknown[], path: Path, found: Diagnostics, node?: string): void {
  for (const [index, rule] of rules.entries()) {
    const reading = readRule(rule);
    if (!("fault" in reading)) continue;
    const { cause, hint } = explainFault(reading);
    found.error("unreadable_rule", [...path, index], `Harn cannot read this approval rule: ${cause}.`, { node, hint });
  }
}

function explainFault(reading: RuleFault): { cause: string; hint: string } {
  switch (reading.fault) {
    case "no_action":
      return { cause: "it has no action", hint: FORMS };
    case "two_actions":
      return { cause: `it has both ${showAll(reading.keys.slice(0, 2))}`, hint: "Give each action a rule of its own." };
    case "unknown_value":
      return {
        cause: `its ${reading.key} cannot be ${show(reading.value)}`,
        hint: chooseFrom(reading.value, reading.valid),
      };
    case "stray_key":
      return {
        cause: `${show(reading.key)} stands beside ${reading.beside}`,
        hint: `Move it inside ${reading.beside}, or remove it.`,
      };
    case "no_matcher":
      return {
        cause: `its ${reading.key} cannot be ${show(reading.value)}`,
        hint: "Give a tool pattern, a list of them, an object, or true.",
      };
  }
}
