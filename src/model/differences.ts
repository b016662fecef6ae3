import { spend } from "../support/budget.js";
import { COST } from "../support/costs.js";
import { sorted } from "../support/order.js";
import type { ApprovalRule } from "./approval-rules.js";
import { overlap } from "./patterns.js";
import type { Constraint, Terms } from "./terms.js";

// What two sets of terms do not share. Inherited parts are the same object, so those cost nothing to compare.

/** A value that differs between two bundles, as JSON text. It is undefined on a side that does not set it. */
export interface TextChange {
  from: string | undefined;
  to: string | undefined;
}

/** Each rule once, whose text the others lack. */
export function rulesOnlyIn(these: Terms, others: Terms): ApprovalRule[] {
  if (these.rules === others.rules || these.rules.length === 0) return [];
  spend((these.rules.length + others.rules.length) * COST.match);
  const byText = new Map(these.rules.map((rule) => [rule.text, rule]));
  for (const { text } of others.rules) byText.delete(text);
  return [...byText.values()];
}

/** The constraints of `terms` that may take the place of an earlier one: on its key, and on some of its tools. */
export function heirsOf(earlier: Constraint, terms: Terms): Constraint[] {
  spend(terms.constraints.length);
  return terms.constraints.filter(({ tool, key }) => key === earlier.key && overlap(tool, earlier.tool));
}

/** Each unranked field that differs, by its path such as `capability_policy.sandbox_profile`. */
export function unrankedChanges(before: Terms, after: Terms): ({ field: string } & TextChange)[] {
  if (before.unranked === after.unranked) return [];
  const fields = sorted([...before.unranked.keys(), ...after.unranked.keys()]);
  spend(fields.length * COST.match);
  return fields
    .map((field) => ({ field, from: before.unranked.get(field), to: after.unranked.get(field) }))
    .filter(({ from, to }) => from !== to);
}
