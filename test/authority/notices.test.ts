import { expect, test } from "vitest";
import { compareBundles, validatePatch } from "../../src/index.js";
import { NOTICE_KINDS } from "../../src/schema/kinds.js";
import {
  capsule,
  edge,
  expectAccepted,
  fixture,
  insert,
  judge,
  judgeEdit,
  kindsOf,
  merge,
  onNode,
  patchOf,
  policy,
  release,
  update,
} from "../support/cases.js";

const triage = fixture("triage.bundle.json");
const holdingGrant = merge(release, onNode("decline", { tools: ["list_issues"] }));

const CASES = [
  ["text", () => judge(release, update("plan", { prompt: "Plan twice." }))],
  ["text", () => judge(release, capsule("brief", "edit", "Be brief."))],
  ["model", () => judge(release, update("plan", { model_policy: { model: "large", max_iterations: 8 } }))],
  ["spend", () => judge(release, update("plan", { model_policy: { model: "small" } }))],
  ["spend", () => judge(release, policy({ catchup: { mode: "all" } }))],
  ["spend", () => judgeEdit(release, onNode("plan", { retry_policy: { max_attempts: 4 } }))],
  ["behavior", () => judgeEdit(release, onNode("plan", { done_sentinel: "DONE" }))],
  ["package", () => judgeEdit(triage, { harn_version: "0.9.0" })],
  ["unguarded_node", () => judge(release, [insert("extra", { kind: "action" }), edge("plan", "extra")])],
  ["unheld_grant", () => judge(holdingGrant, update("decline", { tools: [] }))],
  ["idle_gate", () => judge(release, [insert("ok", { kind: "approval" }), edge("plan", "ok"), edge("ok", "edit")])],
  ["signature_removed", () => judge(triage, policy({ approval_required: ["post"] }))],
  ["no_effect", () => judge(triage, policy({ autonomy_tier: "suggest" }))],
];

test.each(CASES)("%s is told and does not reject (%#)", (kind, report) => {
  expectAccepted(report());
  expect(kindsOf(report().notices)).toEqual([kind]);
});

// A notice that is made to reject can be waived, so its fingerprint is kept in configs too.
test("a notice's fingerprint is the same in every release", async () => {
  const lines = CASES.flatMap(([kind, report]) =>
    report().notices.map(({ fingerprint }) => `${fingerprint} ${kind}\n`),
  );
  await expect(lines.join("")).toMatchFileSnapshot("stored/notices.txt");
});

test("the cases cover every notice in the registry", () => {
  expect([...new Set(CASES.map(([kind]) => kind))].sort()).toEqual(NOTICE_KINDS.toSorted());
});

test("spending less is not a notice", () => {
  expect(
    judge(release, [
      update("plan", { model_policy: { model: "small", max_iterations: 2 } }),
      policy({ retry: { backoff: "exponential" } }),
    ]).notices,
  ).toEqual([]);
});

test("an operator can make a notice reject, and a person can then waive it", () => {
  const request = { bundle: release, patch: patchOf(policy({ retry: { max_attempts: 9, backoff: "exponential" } })) };
  const report = validatePatch(request, { failOn: ["spend"] });
  expect(report).toMatchObject({ verdict: "widened", checked: { fail_on: ["spend"] }, notices: [] });
  const waive = report.capability_delta.widening.map(({ fingerprint }) => fingerprint);
  expectAccepted(validatePatch({ ...request, waive }, { failOn: ["spend"] }));
  expect(compareBundles({ before: release, after: release }, { failOn: ["no_effect"] }).valid).toBe(false);
});
