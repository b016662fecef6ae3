import { expect } from "vitest";
import { compareBundles } from "../../../../src/index.js";
import { EVERY_RISK_ALLOWED, graph, merge } from "../../../support/cases.js";

export const all = (...edits) => edits.reduce((sum, edit) => merge(sum, edit), {});
export const without = (id) => ({ workflow: { nodes: { [id]: null }, edges: [] } });
export const shared = (policies) => ({ workflow: policies });

/** Tests one row: a name, two edits in turn of the bare graph a → b, and exactly the second's widenings, as "kind node". */
export function judged(_name, from, to, expected, parent_ceiling?) {
  const before = merge(graph("a>b"), from);
  const report = compareBundles({ before, after: merge(before, to), parent_ceiling }, EVERY_RISK_ALLOWED);
  const found = report.capability_delta.widening.map(({ kind, node_id }) => `${kind} ${node_id ?? "-"}`);
  expect(found).toEqual(expected);
}
