import { expect, test } from "vitest";
import { compareBundles, validatePatch } from "../../../../src/index.js";
import { NOTICE_KINDS } from "../../../../src/schema/kinds.js";
import {
  capsule,
  EVERY_RISK_ALLOWED,
  edge,
  expectAccepted,
  fixture,
  graph,
  insert,
  kindsOf,
  merge,
  onNode,
  patchOf,
  policy,
  release,
  rename,
  update,
} from "../../../support/cases.js";
import { ONLY_N8N } from "../../../support/n8n.js";

const judge = (bundle, operations) => validatePatch({ bundle, patch: patchOf(operations) }, EVERY_RISK_ALLOWED);
const judgeEdit = (before, edit) => compareBundles({ before, after: merge(before, edit) }, EVERY_RISK_ALLOWED);

const triage = fixture("triage.bundle.json");
const screened = graph("screen>pay:passed", {
  workflow: { nodes: { screen: { tools: ["score"] }, pay: { tools: ["pay"] } } },
});
const holdingGrant = merge(release, onNode("decline", { tools: ["list_issues"] }));

const CASES = [
  ["text", () => judge(release, update("plan", { prompt: "Plan twice." }))],
  ["text", () => judge(release, capsule("brief", "edit", "Be brief."))],
  ["model", () => judge(release, update("plan", { model_policy: { model: "large", max_iterations: 8 } }))],
  ["spend", () => judge(release, update("plan", { model_policy: { model: "small" } })), "cap_removed"],
  ["spend", () => judge(release, policy({ catchup: { mode: "all" } }))],
  ["spend", () => judgeEdit(release, onNode("plan", { retry_policy: { max_attempts: 4 } }))],
  ["behavior", () => judgeEdit(release, onNode("plan", { done_sentinel: "DONE" }))],
  ["package", () => judgeEdit(triage, { harn_version: "0.9.0" })],
  ["unguarded_node", () => judge(release, [insert("extra", { kind: "action" }), edge("plan", "extra")])],
  ["unheld_grant", () => judge(holdingGrant, update("decline", { tools: [] }))],
  ["idle_gate", () => judge(release, [insert("ok", { kind: "approval" }), edge("plan", "ok"), edge("ok", "edit")])],
  ["signature_removed", () => judge(triage, policy({ approval_required: ["post"] }))],
  ["no_effect", () => judge(triage, policy({ autonomy_tier: "suggest" }))],
  ["text", () => judgeEdit(graph("a>b", described("One")), described("Two"))],
  ["text", () => judgeEdit(graph("a>b"), { workflow: { edges: [{ from: "a", to: "b", label: "Go" }] } })],
  [
    "provider",
    () => judge(release, [insert("extra", { model_policy: { provider: "other" } }), edge("plan", "extra")]),
    "model",
  ],
  ["repeat", () => judge(release, edge("deploy", "deploy", "failed"))],
  ["skipped_check", () => judgeEdit(release, { environment: { command_gates: [] } })],
  ["skipped_check", () => judge(graph("a>test test>gate:passed gate>b"), edge("a", "gate"))],
  ["gate_changed", () => judge(merge(release, onNode("approve", { task_label: null })), rename("approve", "sign"))],
  ["gate_changed", () => judge(release, update("approve", { task_label: "Acknowledge" })), "text"],
  ["cap_removed", () => judge(release, update("plan", { model_policy: { model: "small" } })), "spend"],
  ["approved_step", () => judge(release, update("deploy", { prompt: "Deploy every branch." })), "text"],
  ["weakened_check", () => judge(screened, update("screen", { tools: [] }))],
  ["repeat", () => judgeEdit(release, onNode("deploy", { retry_policy: { max_attempts: 50 } })), "spend"],
];

test.each(CASES)("%s is told, and does not reject once risks are allowed (%#)", (kind, report, ...others) => {
  expectAccepted(report());
  expect(kindsOf(report().notices)).toEqual([kind, ...others].sort());
});

// A notice that is made to reject can be waived, so its fingerprint is kept in configs too.
test("a notice's fingerprint is the same in every release", async () => {
  const lines = CASES.flatMap(([kind, report]) =>
    report()
      .notices.filter((notice) => notice.kind === kind)
      .map(({ fingerprint }) => `${fingerprint} ${kind}\n`),
  );
  await expect(lines.join("")).toMatchFileSnapshot("../rules/stored/notices.txt");
});

test("the cases cover every notice in the registry", () => {
  expect([...new Set(CASES.map(([kind]) => kind)), ...ONLY_N8N.notices].sort()).toEqual(NOTICE_KINDS.toSorted());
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

const model = (model_policy) => onNode("a", { model_policy });
const attempts = (max_attempts, backoff_ms?) => onNode("a", { retry_policy: { max_attempts, backoff_ms } });
const described = (description) => onNode("a", { tools: [{ name: "x", description }] });
const parameter = (path) => onNode("a", { tools: [{ name: "x", parameters: { path } }] });
const delayed = (delay) => ({ triggers: [{ id: "later", kind: "delay", delay }] });
const worktree = (worktree_policy) => ({ environment: { worktree_policy } });
const granted = (...tools) => ({ policy: { tool_policy: { x: true } }, workflow: { nodes: { a: { tools } } } });
const GUARDED = "a>gate gate>b";
const wired = (text, edit = {}) => merge({ workflow: graph(`${GUARDED} ${text}`).workflow }, edit);

// Two edits of a graph with one gate, and exactly the notices between them.
test.each([
  ["the same attempts, and another delay", attempts(2), attempts(2, 5), ["behavior"]],
  ["more attempts, and a new prompt", {}, merge(attempts(2), onNode("a", { prompt: "Go." })), ["text", "spend"]],
  ["another iteration budget", {}, model({ iteration_budget: 5 }), ["spend"]],
  [
    "one stop of two is gone",
    model({ stop_after_successful_tools: ["x", "y"] }),
    model({ stop_after_successful_tools: ["x"] }),
    ["spend"],
  ],
  ["an unknown key of the model, which is a widening", {}, model({ strange: 1 }), []],
  ["another description", described("One"), described("Two"), ["text"]],
  ["the same description", onNode("a", { tools: [{ name: "x", description: "One" }, "y"] }), described("One"), []],
  ["a parameter's description", parameter({ description: "One" }), parameter({ description: "Two" }), ["text"]],
  ["a parameter's type, which is a widening", parameter({ type: "string" }), parameter({ type: "array" }), []],
  ["a node's description", {}, onNode("a", { description: "Plans." }), ["text"]],
  ["a trigger's delay", delayed("PT10M"), delayed("PT1M"), ["spend"]],
  ["a new tool's description", {}, described("One"), []],
  ["one worktree of its own for another", worktree("new_worktree"), worktree("reuse_current"), ["behavior"]],
  ["its first worktree, which is a widening", {}, worktree("new_worktree"), []],
  [
    "another label",
    {},
    {
      workflow: {
        edges: [
          { from: "a", to: "gate", label: "Ask" },
          { from: "gate", to: "b" },
        ],
      },
    },
    ["text"],
  ],
  [
    "the edges in another order",
    {},
    { workflow: { edges: graph(GUARDED).workflow.edges.toReversed() } },
    ["no_effect"],
  ],
  ["a node's id written out", {}, onNode("a", { id: "a" }), ["no_effect"]],
  ["another name for the workflow", {}, { workflow: { name: "Other" } }, []],
  [
    "a new node's prompt and model, but not its caps",
    {},
    wired("b>c", onNode("c", { prompt: "Go.", model_policy: { model: "m", iteration_budget: 5 } })),
    ["text", "model"],
  ],
  ["a new action before the gate", {}, wired("a>c"), ["unguarded_node"]],
  ["a new action behind the gate", {}, wired("b>c"), []],
  ["a new action that is listed", {}, wired("a>c", { policy: { approval_required: ["c"] } }), []],
  ["a new action with a tool, which other rules judge", granted(), wired("a>c", onNode("c", { tools: ["x"] })), []],
  ["a grant that is still held", granted("x", "y"), granted("x"), []],
  ["a grant that is now denied", granted("x"), merge(granted(), { policy: { tool_policy: { "x*": false } } }), []],
  ["a new gate that guards one of its two ways out", {}, wired("a>gate2 gate2>gate gate2>end"), []],
  ["a new gate that loops to itself", {}, wired("b>gate2 gate2>gate2"), ["idle_gate"]],
])("%s", (_name, from, to, kinds) => {
  const { notices } = judgeEdit(graph(GUARDED, from), to);
  expect(notices.map(({ kind }) => kind)).toEqual(kinds);
});

test("an old excess is no effect", () => {
  const report = compareBundles({ before: release, after: release, parent_ceiling: { tools: ["x"] } });
  expect([report.verdict, kindsOf(report.notices)]).toEqual(["widened", ["no_effect"]]);
});
