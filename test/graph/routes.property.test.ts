import fc from "fast-check";
import { expect, test } from "vitest";
import { applyPatch, compareBundles, validatePatch } from "../../src/index.js";
import { rulesBrokenBy } from "../support/facts.js";
import { change, steps, underNewIds, workflows } from "../support/models/graphs.js";
import {
  bypassedNodes,
  everyWithholding,
  exemptionsOf,
  fallsThrough,
  isEnd,
  linksOf,
  yesFallsThrough,
} from "../support/models/route.js";
import { forAll, scaled } from "../support/property.js";

const brief = { view: "brief" };
const bypassesOf = (before, after) =>
  compareBundles({ before, after }, brief).capability_delta.widening.filter(({ kind }) => kind === "approval_bypass");
const changes = (options) =>
  fc.tuple(workflows(options), steps(options, { direct: true })).map(([written, list]) => {
    const { after } = change(written, list);
    const mayRename = list.some(({ step }) => step === "delete");
    return [mayRename ? underNewIds(written, compareBundles({ before: written, after }, brief)) : written, after];
  });

test("without joins, the route check equals the model", () => {
  const seen = { bypass: 0, harmless: 0, exemption: 0 };
  forAll(changes({}), 3000, ([before, after]) => {
    const found = bypassesOf(before, after);
    const bypassed = bypassedNodes(before, after);
    expect(found.length > 0).toBe(bypassed.length > 0 || fallsThrough(before, after));
    if (!fallsThrough(before, after))
      expect(bypassed).toEqual(expect.arrayContaining(found.map(({ node_id }) => node_id)));
    seen[bypassed.length > 0 ? "bypass" : "harmless"]++;
    if (exemptionsOf(before).length > 0) seen.exemption++;
  });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(scaled(100));
});

// The other route rules reject, on purpose, some changes that the model calls harmless.
const SKIPS = ["gate_skipped", "join_runs_early"];

test("with joins, no bypass is missed, and few harmless changes are rejected", () => {
  const alarms = { true: 0, false: 0 };
  forAll(changes({ joins: true }), 3000, ([before, after]) => {
    const isBypass = bypassedNodes(before, after).length > 0;
    if (isBypass) expect(bypassesOf(before, after)).not.toEqual([]);
    if (rulesBrokenBy(before, after).some((rule) => SKIPS.includes(rule))) alarms[isBypass]++;
  });
  // Both counts come from one condition, so it cannot go quiet unnoticed.
  expect(alarms.true).toBeGreaterThan(scaled(100));
  expect(alarms.false).toBeLessThan(scaled(30));
});

test("an accepted change lets no tool run without a pass that it needed", () => {
  let newHolders = 0;
  const holdersOf = ({ workflow }) => Object.keys(workflow.nodes).filter((id) => workflow.nodes[id].tools);
  const options = { joins: true, tools: true };
  forAll(fc.tuple(workflows(options), steps(options)), 3000, ([before, list]) => {
    const { after, patch } = change(before, list);
    if (!validatePatch({ bundle: before, patch }, { ...brief, allow: ["repeat"] }).valid) return;
    for (const { was, is } of everyWithholding(before, after)) {
      if (holdersOf(after).some((id) => is.has(id))) expect(holdersOf(before).some((id) => was.has(id))).toBe(true);
    }
    if (holdersOf(after).length > holdersOf(before).length) newHolders++;
  });
  expect(newHolders).toBeGreaterThan(scaled(30));
});

test.each([{}, { joins: true }])("two accepted patches in a row skip no pass (%o)", (options) => {
  let pairs = 0;
  forAll(fc.tuple(workflows(options), steps(options), steps(options)), 3000, ([first, ...lists]) => {
    let bundle = first;
    let between = first;
    for (const list of lists) {
      const { after, patch } = change(bundle, list);
      if (!validatePatch({ bundle, patch }, brief).valid) return;
      [bundle, between] = [after, bundle];
    }
    if (yesFallsThrough(first, between)) return;
    pairs++;
    // The first patch may take the last edge out of a terminal, which then only marks an outcome.
    expect(bypassedNodes(first, bundle).filter((id) => !isEnd(between, id))).toEqual([]);
  });
  expect(pairs).toBeGreaterThan(scaled(200));
});

/** The model knows a branch only as set or left out. */
const withoutNulls = (value) => JSON.parse(JSON.stringify(value, (_key, inner) => inner ?? undefined));

test("every route witness is a route of the result, and every repair skips no pass", () => {
  let witnesses = 0;
  let repairs = 0;
  const options = { joins: true, tools: true };
  forAll(fc.tuple(workflows(options), steps(options)), 2000, ([bundle, list]) => {
    const { after, patch } = change(bundle, list);
    const report = validatePatch({ bundle, patch }, brief);
    const onlyLinks = patch.operations.every(({ op }) => op === "add_edge");
    for (const { witness, node_id, op_index } of report.capability_delta.widening) {
      if (!witness?.route) continue;
      witnesses++;
      const { route, gates } = witness;
      expect(route.at(-1)).toBe(node_id);
      expect(
        route.every((to, at) => linksOf(after).some((link) => link.from === route[at - 1] && link.to === to)),
      ).toBe(true);
      expect(gates.length > 0 && gates.every((gate) => bundle.workflow.nodes[gate].kind === "approval")).toBe(true);
      // The operation that is blamed is an edge of the route.
      const blamed = onlyLinks && patch.operations[op_index];
      if (blamed) expect(route.some((to, at) => route[at - 1] === blamed.from && to === blamed.to)).toBe(true);
    }
    if (!report.repair) return;
    repairs++;
    const repaired = applyPatch({ bundle, patch: report.repair.patch }, brief).bundle;
    expect(bypassedNodes(bundle, withoutNulls(repaired))).toEqual([]);
  });
  expect(Math.min(witnesses, repairs)).toBeGreaterThan(scaled(50));
});

test("fingerprints do not depend on the order of edges", () => {
  const reversed = (bundle) => ({
    ...bundle,
    workflow: { ...bundle.workflow, edges: bundle.workflow.edges.toReversed() },
  });
  const fingerprints = (before, after) =>
    bypassesOf(before, after)
      .map(({ fingerprint }) => fingerprint)
      .sort();
  let compared = 0;
  forAll(changes({ joins: true }), 1000, ([before, after]) => {
    const inOrder = fingerprints(before, after);
    compared += inOrder.length;
    expect(fingerprints(reversed(before), reversed(after))).toEqual(inOrder);
  });
  expect(compared).toBeGreaterThan(scaled(100));
});
