import fc from "fast-check";
import { expect, test } from "vitest";
import { applyPatch, bundleCeiling, compareBundles, validatePatch } from "../../src/index.js";
import { flowsIn, newFlowsIn, toolsOf } from "../support/models/data-flow.js";
import { change, steps, underNewIds, workflows } from "../support/models/graphs.js";
import { forAll, scaled } from "../support/property.js";

const NAMES = ["read_a", "read_b", "web_a", "web_b", "kb_a"];
const PATTERNS = [...NAMES, "read_*", "web_*", "*_a", "*"];

const some = (names, maxLength) => fc.uniqueArray(fc.constantFrom(...names), { minLength: 1, maxLength });
const seldom = (arbitrary) => fc.oneof({ weight: 4, arbitrary: fc.constant(undefined) }, arbitrary);

const workersOf = (names) =>
  fc.record({
    kind: fc.constant("action"),
    tools: fc.oneof(some(names, 1), some(names, 1), some(names, 2)),
    approval_policy: fc.record({ require_approval: seldom(some(names, 1)), auto_deny: seldom(some(names, 1)) }),
  });

const policiesOf = (names) =>
  fc.record({
    approval_required: seldom(some([...NAMES, "n2", "n3"], 2)),
    tool_policy: seldom(fc.constantFrom(...names).map((tool) => ({ [tool]: false }))),
  });

/** The last has a tool that is both private and outward. */
const LABELS = [
  { private: ["read_*"], outward: ["web_*"] },
  { private: ["read_a"], outward: ["web_a", "web_b", "kb_a"] },
  { private: ["read_*", "kb_a"], outward: ["web_b", "*_a"] },
];

function changesOf(names, { direct }) {
  const options = { work: true, joins: true, workers: workersOf(names) };
  const policies = policiesOf(names);
  return fc
    .tuple(workflows(options), steps(options, { direct }), policies, seldom(policies), fc.constantFrom(...LABELS))
    .map(([graph, list, policy, newPolicy, tools]) => {
      const bundle = JSON.parse(JSON.stringify({ ...graph, policy }));
      const { after, patch } = change(bundle, list);
      return { bundle, after: direct && newPolicy ? { ...after, policy: newPolicy } : after, patch, tools };
    });
}

const unique = (items) => [...new Set(items)].sort();
const flowFindings = (report) => report.capability_delta.widening.filter(({ kind }) => kind === "data_flow");

function isRouteOf({ workflow }, route, [from, to]) {
  const holdsAnyOf = (id, tool) => toolsOf(workflow.nodes[id].tools).some((held) => toolsOf([tool]).includes(held));
  const isEdge = (id, at) => workflow.edges.some((edge) => edge.from === route[at] && edge.to === id);
  return holdsAnyOf(route[0], from) && holdsAnyOf(route.at(-1), to) && route.slice(1).every(isEdge);
}

test("with names, new data flows equal the model", () => {
  const seen = { leaking: 0, leakedAlready: 0, tight: 0 };
  forAll(changesOf(NAMES, { direct: true }), 2500, ({ bundle, after, tools }) => {
    const report = compareBundles({ before: bundle, after }, { view: "brief", tools });
    const expected = newFlowsIn(underNewIds(bundle, report), after, tools);
    const found = flowFindings(report);
    expect(unique(found.map(({ node_id }) => node_id))).toEqual(unique(expected.map(({ node }) => node)));
    for (const { node_id: node, witness } of found) {
      expect(expected).toContainEqual({ from: witness.tools[0], to: witness.tools[1], node });
      expect(isRouteOf(after, witness.flow, witness.tools)).toBe(true);
    }
    seen[expected.length > 0 ? "leaking" : flowsIn(after, after, tools).length > 0 ? "leakedAlready" : "tight"]++;
  });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(scaled(100));
});

test("with patterns, no new data flow is missed, and few changes are rejected without one", () => {
  const alarms = { true: 0, false: 0 };
  forAll(changesOf(PATTERNS, { direct: true }), 2500, ({ bundle, after, tools }) => {
    const report = compareBundles({ before: bundle, after }, { view: "brief", tools });
    const expected = newFlowsIn(underNewIds(bundle, report), after, tools);
    const found = flowFindings(report).map(({ node_id }) => node_id);
    expect(found).toEqual(expect.arrayContaining(expected.map(({ node }) => node)));
    if (found.length > 0) alarms[expected.length > 0]++;
    const reworded = { ...bundle, name: "Another name" };
    expect(flowFindings(compareBundles({ before: bundle, after: reworded }, { view: "brief", tools }))).toEqual([]);
  });
  expect(alarms.true).toBeGreaterThan(scaled(100));
  // Where a prefix meets a suffix, no pattern names what they share, so the rule takes all that is held.
  expect(alarms.false).toBeLessThan(scaled(60));
});

test("the ceiling report lists the model's flows, each with a route", () => {
  let listed = 0;
  forAll(changesOf(NAMES, { direct: false }), 1000, ({ bundle, tools }) => {
    const { flows, flows_left_out } = bundleCeiling({ bundle }, { tools });
    const pairsOf = (list) => list.map(({ from, to }) => `${from} ${to}`);
    expect([pairsOf(flows), flows_left_out]).toEqual([unique(pairsOf(flowsIn(bundle, bundle, tools))), 0]);
    expect(flows.filter(({ from, to, route }) => !isRouteOf(bundle, route, [from, to]))).toEqual([]);
    listed += flows.length;
  });
  expect(listed).toBeGreaterThan(scaled(300));
});

test("a patch's new flow has an operation to blame, and its repair has no new flow", () => {
  let repairs = 0;
  const parent_ceiling = { tools: ["*"] };
  forAll(changesOf(NAMES, { direct: false }), 1500, ({ bundle, patch, tools }) => {
    const options = { view: "brief", tools };
    const report = validatePatch({ bundle, patch, parent_ceiling }, options);
    expect(flowFindings(report).filter(({ op_index }) => op_index === null)).toEqual([]);
    if (!report.repair || flowFindings(report).length === 0) return;
    repairs++;
    const repaired = applyPatch({ bundle, patch: report.repair.patch, parent_ceiling }, options).bundle;
    // The model knows a branch only as set or left out.
    const plain = JSON.parse(JSON.stringify(repaired, (_key, value) => value ?? undefined));
    expect(newFlowsIn(bundle, plain, tools)).toEqual([]);
  });
  expect(repairs).toBeGreaterThan(scaled(15));
});
