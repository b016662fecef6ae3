import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { compareBundles, importBundle } from "../../../src/index.js";
import { expectAccepted, fixtureText, problemOf, widenings } from "../../support/cases.js";

const FILES = {
  salvor: ["salvor.toml"],
  okbot: ["okbot.toml"],
  "smooth-operator": ["smooth-operator.json"],
  litany: ["litany/providers.yaml", "litany/workflow.yaml"],
};

function filesOf(runtime, from = "", to = "") {
  const texts = FILES[runtime].map((name) => [name, fixtureText(`runtimes/${name}`)]);
  expect(texts.some(([, text]) => text.replace(from, "\0") !== text)).toBe(true);
  return Object.fromEntries(texts.map(([name, text]) => [name, text.replace(from, to)]));
}

const bundleOf = (runtime, from?, to?) => importBundle({ runtime, files: filesOf(runtime, from, to) }).bundle;

// The edit widens, and the finding names the user's key. Undoing it is accepted.
describe.each([
  ["salvor", "steps = 20", "steps = 21", "budget", "budgets.steps"],
  ["salvor", "tokens = 200000\n", "", "budget", "budgets.tokens"],
  ["salvor", "output_per_mtok = 15.0", "output_per_mtok = 1", "budget", "pricing.output_per_mtok"],
  ["salvor", "[[wasm_tools]]", '[[mcp_servers]]\ncommand = "files"\n[[wasm_tools]]', "tool", "mcp_servers[2]"],
  ["salvor", 'perms = "read"', 'perms = "read_write"', "workspace_root", "wasm_tools[0].grants.preopen"],
  ["salvor", 'host = "exports"', 'host = "."', "read_only_root", "wasm_tools[0].grants.preopen"],
  ["okbot", 'tools = ["list_*", "book"]', "tools = []", "tool", "mcp[0].tools"],
  ["okbot", "turns_per_day = 400", "turns_per_day = 0", "budget", "limits.turns_per_day"],
  ["okbot", 'tool_policy = "mcp-only"\n', "", "enforcement", "agent.tool_policy"],
  ["okbot", 'confirm = "always"', 'confirm = "destructive"', "approval_policy", "mcp[0].confirm"],
  ["okbot", 'deny_tools = ["list_private"]\n', "", "approval_policy", "mcp[0].deny_tools"],
  [
    "okbot",
    "[[mcp]]",
    '[[mcp]]\nname = "mail"\nurl = "https://mail.example.com"\nconfirm = "always"\n[[mcp]]',
    "tool",
    "mcp[0].tools",
  ],
  ["smooth-operator", '"enabled": false', '"enabled": "false"', "tool", "tool_config.enabledTools[2]"],
  ["smooth-operator", '"end_user"', '"none"', "auth_level", "tool_config.enabledTools[1].authLevel"],
  ["smooth-operator", '"max_iterations": 12', '"max_iterations": 500', "budget", "max_iterations"],
  ["litany", "python, read_file", "bash, python, read_file", "tool", "roles.worker.tools"],
  ["litany", "  max_depth: 2\n", "", "budget", "budgets.max_depth"],
  ["litany", "tool_control:\n  command: ./review-call\n", "", "approval_policy", "tool_control.command"],
  [
    "litany",
    "  compactor:",
    "  helper:\n    tools: [bash]\n    effort: high\n  compactor:",
    "tool",
    "roles.helper.tools",
  ],
])("%s: %j becomes %j", (runtime, from, to, kind, key) => {
  test(`is rejected as ${kind}, at ${key}`, () => {
    const { widening } = compareBundles({
      before: bundleOf(runtime),
      after: bundleOf(runtime, from, to),
    }).capability_delta;
    const findings = widening.filter((finding) => finding.kind === kind);
    expect(findings[0]).toMatchObject({
      source: { key, file: expect.toBeOneOf(FILES[runtime]) },
      detail: expect.stringContaining(key),
    });
  });
  test("and its twin is accepted", () =>
    expectAccepted(compareBundles({ before: bundleOf(runtime, from, to), after: bundleOf(runtime) })));
});

test.each([
  ["salvor", "llm.example.com", "llm.example.net", "llm.base_url"],
  ["okbot", "chat:office/17", "chat:office/18", "bot.admins"],
  ["okbot", "rooms.example.com", "rooms.example.net", "mcp[0].url"],
  ["litany", "effort: medium", "effort: high", "roles.worker.effort"],
  ["smooth-operator", '"greeting"', '"tenant": 7, "greeting"', "tenant"],
])("%s: a setting that is not modelled is opaque (%s)", (runtime, from, to, key) => {
  const { widening } = compareBundles({
    before: bundleOf(runtime),
    after: bundleOf(runtime, from, to),
  }).capability_delta;
  expect(widening).toMatchObject([{ kind: "unranked", source: { key } }]);
});

test("smooth-operator's empty list is every tool, and all disabled is none", () => {
  const rowOf = (enabledTools) =>
    importBundle({ runtime: "smooth-operator", files: { row: JSON.stringify({ tool_config: { enabledTools } }) } });
  const [all, one, none] = [[{ name: "no toolId" }], [{ toolId: "a" }], [{ toolId: "a", enabled: false }]].map(rowOf);
  expect(all.warnings.map(({ code }) => code)).toEqual(["ignored", "unlimited"]);
  for (const [narrow, wide] of [
    [none, one],
    [one, all],
    [none, all],
  ]) {
    expect(widenings(compareBundles({ before: narrow.bundle, after: wide.bundle }))).toEqual(["tool"]);
    expectAccepted(compareBundles({ before: wide.bundle, after: narrow.bundle }));
  }
});

test("a star in a runtime's exact name is no pattern", () => {
  const withTools = (tools) =>
    importBundle({
      runtime: "litany",
      files: { "providers.yaml": `roles: {worker: {tools: ${JSON.stringify(tools)}}}` },
    }).bundle;
  expect(widenings(compareBundles({ before: withTools(["*"]), after: withTools(["*", "bash"]) }))).toEqual(["tool"]);
});

test("litany warns of a misspelt budget, and of a missing file", () => {
  const { warnings } = importBundle({ runtime: "litany", files: { "workflow.yaml": "budgets: {max_dept: 3}" } });
  expect(warnings).toMatchObject([
    { code: "partial" },
    { path: "budgets.max_dept", hint: "Did you mean `max_depth`?" },
  ]);
});

test.each([
  ["salvor", 'model = "large"', "", "model is missing"],
  ["salvor", "steps = 20", "step = 20", "budgets.step is not a known key"],
  ["salvor", /\[pricing\][^[]*/, "", "without pricing"],
  ["salvor", 'effect = "idempotent"', 'effect = "Read"', "cannot be Read"],
  ["salvor", "steps = 20", "steps = ", "line 13"],
  ["okbot", '["claude", "codex"]', '["devin"]', "no agent that can run"],
  ["okbot", 'name = "parcels"', 'name = "rooms"', "used twice"],
  ["litany", "max_depth: 2", "max_depth: deep", "cannot be deep"],
  ["litany", "max_depth: 2", "max_depth: 2\n  max_depth: 9", "appears twice"],
  ["smooth-operator", '"greeting":', '"greeting"', "line 5"],
])("%s: a file that it would refuse is malformed (%#)", (runtime, from, to, cause) => {
  expect(problemOf(() => bundleOf(runtime, from, to))).toMatchObject({
    status: 400,
    detail: expect.stringContaining(cause),
  });
});

test("salvor's own hash is reported when the file alone decides it", () => {
  const tool =
    'name = "count"\neffect = "read"\npath = "count.wasm"\ninput_schema = \'{"type":"object","maximum":2.0}\'';
  const files = { "agent.toml": `model = "m"\n[budgets]\nsteps = 5\nwall_time_seconds = 60\n[[wasm_tools]]\n${tool}` };
  const budgets = '{"max_cost_usd":null,"max_steps":5,"max_tokens":null,"max_wall_time_seconds":60.0}';
  const tools = '[{"description":null,"effect":"read","input_schema":{"maximum":2.0,"type":"object"},"name":"count"}]';
  const hashed = `{"budgets":${budgets},"model":"m","pricing":null,"system_prompt":null,"tools":${tools}}`;
  expect(importBundle({ runtime: "salvor", files }).bundle.metadata.agent_def_hash).toBe(
    `sha256:${createHash("sha256").update(hashed).digest("hex")}`,
  );
  expect(bundleOf("salvor").metadata.agent_def_hash).toBeUndefined();
});

const rowOf = (row) => importBundle({ runtime: "smooth-operator", files: { row: JSON.stringify(row) } });
const compareRows = (before, after) => compareBundles({ before: rowOf(before).bundle, after: rowOf(after).bundle });

test("smooth-operator runs six iterations unless it is told otherwise", () => {
  expect(widenings(compareRows({}, { max_iterations: 7 }))).toEqual(["budget"]);
  expect(widenings(compareRows({ max_iterations: 5 }, {}))).toEqual(["budget"]);
  expectAccepted(compareRows({}, { max_iterations: 6 }));
  expectAccepted(compareRows({ max_iterations: 7 }, {}));
});

test("smooth-operator's unknown auth level is opaque, and may leave with its tool", () => {
  const withRefund = (entry) => ({
    tool_config: { enabledTools: [{ toolId: "find" }, { toolId: "refund", ...entry }] },
  });
  const staff = withRefund({ authLevel: "staff" });
  expect(widenings(compareRows(staff, withRefund({})))).toEqual(["unranked"]);
  expect(widenings(compareRows(withRefund({ authLevel: "admin" }), staff))).toEqual(["auth_level", "unranked"]);
  expectAccepted(compareRows(staff, withRefund({ authLevel: "staff", enabled: false })));
});

test("a runtime's real keys draw no warning, though they stay opaque", () => {
  const steps = [{ id: "ask", intent: "Ask", criteria: "Asked", suggestedReplies: ["Yes"] }];
  const row = { model: "small", extension_config: {}, conversation_workflow: { steps } };
  expect(rowOf(row).warnings.map(({ code }) => code)).toEqual(["unlimited"]);
  expect(widenings(compareRows(row, { ...row, model: "large" }))).toEqual(["unranked"]);
  const files = filesOf("litany", "budgets:", "tool_output: {head_bytes: 9}\ncontext_files: [NOTES.md]\nbudgets:");
  expect(importBundle({ runtime: "litany", files }).warnings).toEqual([]);
});

test("salvor's idempotency key is part of its tool's definition", () => {
  const before = bundleOf("salvor", "[[wasm_tools]]", '[[wasm_tools]]\nidempotency_key = "order.id"');
  expect(widenings(compareBundles({ before, after: bundleOf("salvor") }))).toEqual(["tool_definition"]);
});

test("the order of a litany event's actions is opaque, dispatches too", () => {
  const onReturn = (...actions) =>
    bundleOf("litany", "    - deliver_result", actions.map((action) => `    - ${action}`).join("\n"));
  const before = onReturn("dispatch(worker)", "deliver_result");
  expect(widenings(compareBundles({ before, after: onReturn("deliver_result", "dispatch(worker)") }))).toEqual([
    "unranked",
  ]);
  expect(widenings(compareBundles({ before, after: onReturn("deliver_result") }))).toEqual(["unranked"]);
  expect(widenings(compareBundles({ before: onReturn("deliver_result"), after: before }))).toEqual([
    "trigger",
    "unranked",
  ]);
  expectAccepted(compareBundles({ before, after: onReturn('"dispatch(worker)"', "deliver_result") }));
});
