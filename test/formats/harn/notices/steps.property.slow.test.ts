import fc from "fast-check";
import { expect, test } from "vitest";
import { Comparison } from "../../../../src/formats/harn/comparison.js";
import { BundleModel } from "../../../../src/formats/harn/model/bundle.js";
import { noticesOf } from "../../../../src/formats/harn/notices/index.js";
import { gainsOf } from "../../../../src/formats/harn/rules/index.js";
import { Dominators } from "../../../../src/graph/dominators.js";
import { bundleCeiling, compareBundles } from "../../../../src/index.js";
import { DEFAULT_LIMITS } from "../../../../src/util/limits.js";
import { flowChanges, flows } from "../../../support/models/edits.js";
import { bypassedNodes, exemptionsOf, fallsThrough, gatePass, reached } from "../../../support/models/route.js";
import {
  changedApprovedSteps,
  hasClearStretches,
  isClear,
  stepsOnNewLoops,
  stepsPastChecks,
  stepsWithLateWork,
  toolsWithMoreAttempts,
  weakenedChecks,
  withChecksAsGates,
} from "../../../support/models/step.js";
import { forAll, scaled } from "../../../support/property.js";

const unique = (items) => [...new Set(items)].sort();

/** Runs a property on the changes that the models can judge. It must find something in enough of them, and nothing in enough. */
function forClearChanges(cases, holds) {
  const seen = { true: 0, false: 0 };
  forAll(flowChanges, cases, ([before, after]) => {
    const earlier = new BundleModel(before, DEFAULT_LIMITS);
    const comparison = new Comparison(earlier, earlier.revised(after));
    if (comparison.earlierIds.size > 0 || !isClear(before, after)) return;
    const gains = gainsOf(comparison);
    const facts = [...gains, ...noticesOf(comparison, gains)];
    const ofRules = (...rules) => facts.filter(({ rule }) => rules.includes(rule));
    const nodesWith = (...rules) => unique(ofRules(...rules).map(({ node }) => node));
    seen[holds(before, after, { ofRules, nodesWith }) > 0]++;
  });
  expect(Math.min(seen.true, seen.false)).toBeGreaterThanOrEqual(Math.floor(scaled(cases) / 400));
}

const BYPASSES = ["gate_skipped", "holder_skips_gate", "outcome_falls_through"];

test("with exemptions from any node, bypasses equal the model", () => {
  forClearChanges(4000, (before, after, { nodesWith }) => {
    const expected = bypassedNodes(before, after);
    expect([expected.length > 0, expected]).toEqual([
      nodesWith("gate_skipped").length > 0,
      expect.arrayContaining(nodesWith("gate_skipped")),
    ]);
    return exemptionsOf(before).some((choice) => !/true|false/.test(choice)) ? expected.length : 0;
  });
});

test("late work equals the model", () => {
  forClearChanges(4000, (before, after, { nodesWith }) => {
    if (!hasClearStretches(before)) return 0;
    const expected = stepsWithLateWork(before, after).filter((id) => !nodesWith(...BYPASSES).includes(id));
    expect(expected).toEqual(expect.arrayContaining(nodesWith("work_after_approval")));
    expect(nodesWith("work_after_approval", "work_unreviewed")).toEqual(expect.arrayContaining(expected));
    return expected.length;
  });
});

test("changes to approved steps equal the model", () => {
  forClearChanges(4000, (before, after, { ofRules }) => {
    if (!hasClearStretches(before)) return 0;
    const found = ofRules("approved_step_reworded", "late_step_reworded", "approved_step_only_reads");
    const expected = unique(changedApprovedSteps(before, after));
    expect(unique(found.filter(({ like }) => like === undefined).map(({ node }) => node))).toEqual(expected);
    return expected.length;
  });
});

test("repeats equal the model", () => {
  forClearChanges(4000, (before, after, { ofRules, nodesWith }) => {
    const tools = unique(toolsWithMoreAttempts(before, after));
    const loops = stepsOnNewLoops(before, after);
    expect(unique(ofRules("attempts_added").flatMap((each) => each.tools.map(({ tool }) => tool)))).toEqual(tools);
    expect(nodesWith("work_repeated")).toEqual(expect.arrayContaining(loops));
    expect(ofRules("work_repeated").filter(({ node, guard }) => !guard && !loops.includes(node))).toEqual([]);
    return tools.length + loops.length;
  });
});

test("skipped checks equal the model", () => {
  forClearChanges(4000, (before, after, { nodesWith }) => {
    const hasNewHolder = [...reached(after)].some((id) => after.workflow.nodes[id].tools && !reached(before).has(id));
    if (hasNewHolder || nodesWith(...BYPASSES).length > 0 || fallsThrough(before, after)) return 0;
    const expected = stepsPastChecks(before, after);
    expect(nodesWith("check_skipped").length > 0).toBe(expected.length > 0);
    return expected.length;
  });
});

test("weakened checks equal the model", () => {
  forClearChanges(8000, (before, after, { nodesWith }) => {
    const mayBeTakenOver = Object.keys(after.workflow.nodes).some((id) => !before.workflow.nodes[id]);
    const checks = weakenedChecks(before, after);
    const found = nodesWith("check_disarmed", "check_reworded");
    const where = (key) => checks.filter((each) => each[key]).map(({ check }) => check);
    expect(where("possibly")).toEqual(expect.arrayContaining(found));
    if (!mayBeTakenOver) expect(found).toEqual(expect.arrayContaining(where("surely")));
    return found.length;
  });
});

test("a node dominates another exactly if no route goes round it", () => {
  forAll(flowChanges, 1000, ([, bundle]) => {
    const { graph } = new BundleModel(bundle, DEFAULT_LIMITS);
    const dominators = new Dominators(graph, { isPass: ({ branch }) => branch === "approved" });
    for (const { id, index } of dominators.vertices) {
      const dominated = (isWithheld) =>
        dominators.vertices.filter((each) => !reached(bundle, (link) => !isWithheld(link)).has(each.id));
      const vertex = graph.vertices[index];
      const ids = (vertices) => vertices.map((each) => each.id);
      expect(ids(dominators.vertices.filter((each) => dominators.dominates(vertex, each)))).toEqual(
        ids(dominated(({ to }) => to === id)),
      );
      expect(ids(dominators.vertices.filter((each) => dominators.needsPassOf(vertex, each)))).toEqual(
        ids(dominated(({ from, branch }) => from === id && branch === "approved")),
      );
    }
  });
});

const needsOneOf = (bundle, gates, id) =>
  !reached(bundle, (link) => !(gates.includes(link.from) && gatePass(bundle, link))).has(id);

test("a node is said to run without a gate only if it could not, and by a route that has no pass from it", () => {
  let said = 0;
  forAll(flowChanges, 3000, ([before, after]) => {
    const { capability_delta, graph_diff } = compareBundles({ before, after }, { view: "brief" });
    if (graph_diff.renamed_nodes.length > 0) return;
    for (const { kind, detail, node_id } of capability_delta.widening) {
      const gates = /can now run without (?!passing)(.*?)(,|\.$)/.exec(detail)?.[1].match(/n\d/g) ?? [];
      for (const gate of kind === "approval_bypass" ? gates : []) {
        expect([needsOneOf(before, [gate], node_id), needsOneOf(after, [gate], node_id)]).toEqual([true, false]);
        said++;
      }
    }
  });
  expect(said).toBeGreaterThan(scaled(100));
});

test("the ceiling report names only gates that every route passes", () => {
  const seen = { gates: 0, gates_any: 0 };
  forAll(flows, 3000, (bundle) => {
    for (const { id, gates, gates_any } of bundleCeiling({ bundle }).nodes) {
      expect(gates.filter((gate) => !needsOneOf(bundle, [gate], id))).toEqual([]);
      expect(gates_any.filter((gate) => needsOneOf(bundle, [gate], id))).toEqual([]);
      if (gates_any.length > 0) expect(needsOneOf(bundle, gates_any, id)).toBe(true);
      seen.gates += gates.length;
      seen.gates_any += gates_any.length;
    }
  });
  expect(Math.min(seen.gates, seen.gates_any)).toBeGreaterThanOrEqual(scaled(5));
});

test("marking tools routine stops no change that passed", () => {
  let accepted = 0;
  const tools = ["read", "edit", "ship", "pay", "tell", "scan", "test"];
  forAll(
    fc.tuple(flowChanges, fc.subarray(tools, { minLength: 1 }), fc.subarray(tools)),
    4000,
    ([sides, routine, granted]) => {
      const policy = { tool_policy: Object.fromEntries(granted.map((tool) => [tool, true])) };
      const [before, after] = sides.map((bundle) => ({ ...bundle, policy }));
      if (!compareBundles({ before, after }, { view: "verdict" }).valid) return;
      accepted++;
      expect(
        compareBundles({ before, after }, { view: "verdict", tools: { routine } }).capability_delta.widening,
      ).toEqual([]);
    },
  );
  expect(accepted).toBeGreaterThan(scaled(500));
});

test("protecting a step lets no change through that was rejected", () => {
  let rejected = 0;
  forAll(
    fc.tuple(flowChanges, fc.subarray(["n0", "n1", "n2", "n3", "n4"], { minLength: 1, maxLength: 2 })),
    4000,
    ([[before, after], flow]) => {
      if (compareBundles({ before, after }, { view: "verdict" }).verdict !== "widened") return;
      // A branch that no longer goes round a gate stops giving its pass. A protected step may rightly keep that pass alive.
      const lapses = (was, is) => exemptionsOf(was).some((choice) => !exemptionsOf(is).includes(choice));
      if (lapses(before, after) || lapses(withChecksAsGates(before, before), withChecksAsGates(before, after))) return;
      rejected++;
      expect(compareBundles({ before, after }, { view: "verdict", protect: { flow } }).valid).toBe(false);
    },
  );
  expect(rejected).toBeGreaterThan(scaled(500));
});
