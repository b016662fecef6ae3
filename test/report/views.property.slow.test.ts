import fc from "fast-check";
import { expect, test } from "vitest";
import { compareBundles, PatchgateError, previewBundle, validatePatch } from "../../src/index.js";
import { ALLOW_WORDS, FAIL_ON_WORDS } from "../../src/schema/kinds.js";
import { fixture, release, roomy, verdictIn } from "../support/cases.js";
import { change, steps, WORK_TOOLS, workflows } from "../support/models/graphs.js";
import { bundles, edits, patchFor } from "../support/models/policies.js";
import { mutatedValues } from "../support/mutate.js";
import { forAll } from "../support/property.js";

const someOf = (values) => fc.subarray(values, { maxLength: 2 });
const TOOLS = [...WORK_TOOLS, "read_a", "write_a"];

const circumstances = fc.record({
  options: fc.record(
    {
      allow: fc.oneof(someOf([...ALLOW_WORDS]), fc.constant(ALLOW_WORDS)),
      failOn: fc.oneof(someOf(FAIL_ON_WORDS), fc.constant(["risky"]), fc.constant(FAIL_ON_WORDS)),
      tools: fc.record({ routine: someOf(["lint", "read_b"]), private: someOf(TOOLS), outward: someOf(TOOLS) }),
      protect: fc.record({ graph: someOf(["n1", "n2", "n3", "gone"]) }),
    },
    { requiredKeys: [] },
  ),
  parent_ceiling: fc.constantFrom(undefined, undefined, roomy, { tools: ["edit", "read_*"] }),
  waivesFirst: fc.boolean(),
});

function orProblem(work) {
  try {
    return work();
  } catch (error) {
    if (error instanceof PatchgateError) return error.problem;
    throw error;
  }
}

/** Holds the two views to the same text, and gives the verdict. */
function agreed(judge, request, { options, parent_ceiling, waivesFirst }) {
  const inView = (view, waive?) => orProblem(() => judge({ parent_ceiling, ...request, waive }, { ...options, view }));
  const first = inView("full");
  const waive = waivesFirst ? first.capability_delta?.widening.slice(0, 1).map((each) => each.fingerprint) : undefined;
  const full = waive?.length ? inView("full", waive) : first;
  expect(JSON.stringify(inView("verdict", waive))).toBe(JSON.stringify(full.verdict ? verdictIn(full) : full));
  return full.notices?.some(({ risky }) => risky) ? `${full.verdict}, with a risk` : (full.verdict ?? full.code);
}

test("the verdict view agrees with the full report on any change to a graph", () => {
  const seen = new Set();
  const kinds = { work: true, joins: true };
  const changes = fc.tuple(workflows(kinds), steps(kinds), steps(kinds, { direct: true }), circumstances);
  forAll(changes, 2000, ([bundle, operations, edit, given]) => {
    seen.add(agreed(validatePatch, { bundle, patch: change(bundle, operations).patch }, given));
    seen.add(agreed(compareBundles, { before: bundle, after: change(bundle, edit).after }, given));
  });
  const expected = ["accepted", "accepted, with a risk", "widened", "invalid", "not_applied"];
  expect([...seen]).toEqual(expect.arrayContaining(expected));
});

test("it agrees on any change to a policy", () => {
  const seen = new Set();
  forAll(fc.tuple(bundles, edits, circumstances), 1500, ([bundle, list, given]) => {
    seen.add(agreed(validatePatch, { bundle, patch: patchFor(bundle, list) }, given));
  });
  expect([...seen]).toEqual(expect.arrayContaining(["accepted", "widened"]));
});

test("it agrees on damaged requests, and on bundles that pin their digest", () => {
  const seen = new Set();
  const { graph_digest } = previewBundle({ bundle: release }).validation;
  const requests = [release, { ...release, receipts: { graph_digest } }].flatMap((bundle) =>
    ["accepted-add-verifier", "widened-retry-deploy", "widened-raise-tier"].map((name) =>
      mutatedValues({ bundle, patch: fixture(`patches/release/${name}.json`) }),
    ),
  );
  forAll(fc.tuple(fc.oneof(...requests), circumstances), 1500, ([text, given]) => {
    seen.add(agreed(validatePatch, JSON.parse(text), given));
  });
  expect([...seen]).toEqual(expect.arrayContaining(["widened", "invalid", "malformed"]));
});
