import fc from "fast-check";
import { expect, test } from "vitest";
import { parseStored } from "../../src/input/json/stored.js";
import { modelOf } from "../../src/proposals/judging/models.js";
import { reviewEditInView, reviewPatchInView } from "../../src/report/review.js";
import { DEFAULT_SETTINGS } from "../../src/report/settings.js";
import { forAll } from "../support/property.js";
import { change, steps, WORK_TOOLS, workflows } from "./graphs.js";
import { bundles, edits, patchFor } from "./policies.js";

const someTools = fc.subarray(WORK_TOOLS, { maxLength: 2 });
const settings = fc
  .record({
    view: fc.constantFrom("verdict", "brief", "full"),
    marks: fc.record({ tools: fc.record({ routine: someTools, private: someTools, outward: someTools }) }),
    fewSteps: fc.integer({ min: 1, max: 5000 }),
  })
  .map((chosen) => ({ ...DEFAULT_SETTINGS, ...chosen }));

/** Judges the requests in turn against one kept model, and each against a bundle that is read afresh. */
function expectSameAsFresh(bundle, requests) {
  const text = JSON.stringify(bundle);
  const kept = modelOf(text, DEFAULT_SETTINGS.limits);
  for (const { patch, after, given } of requests) {
    function reportOn(before, maxSteps = given.limits.maxSteps) {
      const within = { ...given, limits: { ...given.limits, maxSteps } };
      const { report } = patch
        ? reviewPatchInView({ bundle: before, patch }, within)
        : reviewEditInView({ before, after }, within);
      return JSON.stringify(report);
    }
    // A request that is cut short must leave no index half made.
    try {
      reportOn(kept, given.fewSteps);
    } catch (error) {
      expect(error.problem.code).toBe("too_large");
    }
    expect(reportOn(kept)).toBe(reportOn(parseStored(text)));
  }
  expect(modelOf(text, DEFAULT_SETTINGS.limits)).toBe(kept);
  expect(JSON.stringify(kept.spec)).toBe(text);
}

test("no change to a graph leaves a trace in the kept model that it was judged against", () => {
  const kinds = { work: true, joins: true };
  const requests = fc.array(fc.tuple(steps(kinds), steps(kinds, { direct: true }), settings), { minLength: 3 });
  forAll(fc.tuple(workflows(kinds), requests), 100, ([bundle, list]) =>
    expectSameAsFresh(
      bundle,
      list.flatMap(([operations, edit, given]) => [
        { patch: change(bundle, operations).patch, given },
        { after: change(bundle, edit).after, given },
      ]),
    ),
  );
});

test("nor does any change to a policy", () => {
  forAll(fc.tuple(bundles, fc.array(fc.tuple(edits, settings), { minLength: 3 })), 100, ([bundle, list]) =>
    expectSameAsFresh(
      bundle,
      list.map(([each, given]) => ({ patch: patchFor(bundle, each), given })),
    ),
  );
});
