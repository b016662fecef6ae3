import { expect, test } from "vitest";
import { DEFAULT_SETTINGS } from "../../src/formats/settings.js";
import { verdictReportOf } from "../../src/report/report.js";
import { evaluate } from "../../src/report/verdict.js";
import { checklist } from "./checklist.js";

const withAnswers = (...next) => ({
  title: "mail",
  items: [
    { name: "draft", next: [[null, "ask"]] },
    { name: "ask", asks: true, next },
    { name: "send", uses: ["mail"] },
  ],
});

function reportOn(before, after, waive = []) {
  const waivers = new Map(waive.map((fingerprint) => [fingerprint, undefined]));
  const input = { format: checklist, before, waivers, settings: DEFAULT_SETTINGS };
  const change = checklist.compare(before, after);
  return verdictReportOf({ input, change, evaluation: evaluate(input, change) });
}

const guarded = withAnswers(["go", "send"]);

// "approved" is Harn's yes. This format takes every branch but "go" for a no.
test.each(["stop", "approved"])("the format says which branch is a yes, so sending on %s is a bypass", (branch) => {
  const open = withAnswers(["go", "send"], [branch, "send"]);
  expect(reportOn(guarded, open)).toMatchObject({
    bundle_id: "mail",
    verdict: "widened",
    capability_delta: { widening: [{ kind: "approval_bypass", detail: "send no longer waits for ask." }] },
  });
  expect(reportOn(open, guarded).verdict).toBe("accepted");
});

test("another format's finding gets a fingerprint, which waives it", () => {
  const open = withAnswers(["go", "send"], ["stop", "send"]);
  const [{ fingerprint }] = reportOn(guarded, open).capability_delta.widening;
  expect(reportOn(guarded, open, [fingerprint]).verdict).toBe("accepted");
  expect(reportOn({ ...guarded, title: "other" }, open, [fingerprint]).verdict).toBe("widened");
});
