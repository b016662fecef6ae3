import fc from "fast-check";
import { expect, test } from "vitest";
import { compareBundles, validatePatch } from "../../../../src/index.js";
import { change, steps, underNewIds, workflows } from "../../../support/models/graphs.js";
import {
  bypassedNodes,
  everyWithholding,
  exemptionsOf,
  fallsThrough,
  isEnd,
  yesFallsThrough,
} from "../../../support/models/route.js";
import { forAll, scaled } from "../../../support/property.js";

// Routine and protected steps, against the model of routes.

const TELLER = { kind: "action", tools: ["tell"] };
const workers = fc.constantFrom(
  TELLER,
  TELLER,
  TELLER,
  { kind: "action", tools: ["tell", "ship"] },
  { kind: "action" },
);
const ROUTINE = { view: "brief", tools: { routine: ["tell"] } };
const protectedIds = fc.uniqueArray(fc.constantFrom("n1", "n2", "n3", "n4"), { minLength: 1, maxLength: 2 });

const isTeller = ({ workflow }, id) => workflow.nodes[id]?.tools?.join() === "tell";
const bypassesIn = (report) => report.capability_delta.widening.filter(({ kind }) => kind === "approval_bypass");
/** A new holder's bypass has a rule of its own. */
const onRoutes = (report) => bypassesIn(report).filter(({ detail }) => !detail.includes("can now use"));

function withGates(bundle, ids) {
  const copy = structuredClone(bundle);
  const { nodes } = copy.workflow;
  for (const id of ids.filter((each) => nodes[each])) nodes[id] = { ...nodes[id], metadata: { human_gate: true } };
  return copy;
}

test.each([false, true])("routes to all but routine steps are judged as the model does (joins: %s)", (joins) => {
  const seen = { bypass: 0, onlyRoutine: 0 };
  const options = { work: true, joins, workers };
  forAll(fc.tuple(workflows(options), steps(options, { direct: true })), 2500, ([written, list]) => {
    const { after } = change(written, list);
    const report = compareBundles({ before: written, after }, ROUTINE);
    const before = underNewIds(written, report);
    const all = bypassedNodes(before, after);
    const bypassed = all.filter((id) => !isTeller(before, id) || !isTeller(after, id));
    if (bypassed.length > 0) expect(onRoutes(report)).not.toEqual([]);
    if (!joins && !fallsThrough(before, after)) {
      expect(bypassed).toEqual(expect.arrayContaining(onRoutes(report).map(({ node_id }) => node_id)));
    }
    if (all.length > 0) seen[bypassed.length > 0 ? "bypass" : "onlyRoutine"]++;
  });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(scaled(20));
});

test("two accepted patches in a row take no other node or tool round a gate by way of routine steps", () => {
  let pairs = 0;
  const options = { work: true, joins: true, workers };
  const shippersOf = ({ workflow }) =>
    Object.keys(workflow.nodes).filter((id) => workflow.nodes[id].tools?.includes("ship"));
  forAll(fc.tuple(workflows(options), steps(options), steps(options)), 2500, ([first, one, other]) => {
    const { after: between, patch } = change(first, one);
    const { after: last, patch: next } = change(between, other);
    if (!validatePatch({ bundle: first, patch }, ROUTINE).valid || yesFallsThrough(first, between)) return;
    if (!validatePatch({ bundle: between, patch: next }, ROUTINE).valid) return;
    pairs++;
    expect(bypassedNodes(first, last).filter((id) => !isEnd(between, id) && !isTeller(first, id))).toEqual([]);
    for (const { was, is } of everyWithholding(first, last)) {
      if (shippersOf(last).some((id) => is.has(id))) expect(shippersOf(first).some((id) => was.has(id))).toBe(true);
    }
  });
  expect(pairs).toBeGreaterThan(scaled(200));
});

test("a protected step is a gate to the model", () => {
  let onlyProtected = 0;
  forAll(fc.tuple(workflows({}), steps({}), protectedIds), 2500, ([bundle, list, ids]) => {
    const { after } = change(bundle, list);
    const found = bypassesIn(compareBundles({ before: bundle, after }, { view: "brief", protect: { graph: ids } }));
    const gated = [bundle, after].map((each) => withGates(each, ids));
    expect(found.length > 0).toBe(bypassedNodes(...gated).length > 0 || fallsThrough(...gated));
    if (found.length > 0 && bypassedNodes(bundle, after).length === 0) onlyProtected++;
  });
  expect(onlyProtected).toBeGreaterThan(scaled(50));
});

test("protecting a step lets nothing through that was rejected", () => {
  let rejected = 0;
  const options = { work: true, joins: true };
  const strict = { view: "brief" };
  forAll(fc.tuple(workflows(options), steps(options, { direct: true }), protectedIds), 2500, ([before, list, ids]) => {
    const { after } = change(before, list);
    if (compareBundles({ before, after }, strict).valid) return;
    // A branch that no longer goes round a gate stops giving its pass. A protected step may rightly keep that pass alive.
    if (exemptionsOf(before).some((choice) => !exemptionsOf(after).includes(choice))) return;
    rejected++;
    expect(compareBundles({ before, after }, { ...strict, protect: { graph: ids } }).valid).toBe(false);
  });
  expect(rejected).toBeGreaterThan(scaled(500));
});
