import { expect } from "vitest";
import { compareBundles } from "../../src/index.js";
import { graph, merge } from "./cases.js";

const holding = (kind, tool, side_effect_level?, more = {}) => ({
  kind,
  tools: [tool],
  capability_policy: { side_effect_level },
  ...more,
});

const STEPS = {
  draft: { kind: "agent", prompt: "Write the mail." },
  pause: { kind: "wait" },
  read: holding("stage", "read_file", "read_only"),
  look: holding("action", "lookup", "read_only"),
  edit: holding("agent", "edit_file", "workspace_write"),
  save: holding("action", "save_file", "workspace_write"),
  send: holding("action", "send_mail", "network"),
  pay: holding("action", "pay"),
  tell: holding("notification", "post", "network"),
  screen: holding("verify", "score", "read_only", { prompt: "Fail a score above 80." }),
  test: holding("verify", "run_tests", "process_exec"),
  gate: { kind: "approval", task_label: "Go ahead?" },
  if: { kind: "condition", prompt: "Is it under 500?" },
};

/** As `graph`, with steps as real workflows have them. An id's letters pick its step, so `pay2` is a copy of `pay`. */
export function flow(text, edits = {}) {
  const bundle = graph(text);
  const { nodes } = bundle.workflow;
  for (const id of Object.keys(nodes)) nodes[id] = merge(STEPS[id.replace(/\d+$/, "")] ?? nodes[id], edits[id] ?? {});
  return JSON.parse(JSON.stringify(bundle));
}

/** A side of a change is a bundle, a text for `flow`, or that text with edits to its nodes. */
const bundleOf = (side) => (side.workflow ? side : flow(...[side].flat()));

export const compareFlows = (before, after, options?) =>
  compareBundles({ before: bundleOf(before), after: bundleOf(after) }, options);

/** For `test.each`. A row is a name, two sides, and exactly the reasons to reject, each as "kind node". */
export function reasonsAre(_name, before, after, expected, options?) {
  const { verdict, capability_delta } = compareFlows(before, after, options);
  expect(capability_delta.widening.map(({ kind, node_id }) => `${kind} ${node_id ?? "-"}`)).toEqual(expected);
  expect(verdict).toBe(expected.length > 0 ? "widened" : "accepted");
}
