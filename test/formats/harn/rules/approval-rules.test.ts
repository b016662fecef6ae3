import { describe, expect, test } from "vitest";
import { compareBundles, validateBundle } from "../../../../src/index.js";
import { edge, expectAccepted, graph, insert, judge, merge, onNode, widenings } from "../../../support/cases.js";
import { rulesBrokenBy } from "../../../support/facts.js";

/** A bundle whose one holder has this approval policy. A list is short for `{rules}`. */
const ruled = (policy) =>
  graph("a>b", onNode("a", { tools: ["ship"], approval_policy: Array.isArray(policy) ? { rules: policy } : policy }));

const security = { ask: "ship", approval: { reviewers: ["security", "owner"], grant_options: ["once"] } };
const bot = { ask: "*", approval: { reviewers: ["bot"] } };
const modeDeny = { source: "mode", deny: "ship" };
const modeAsk = { ...security, source: "mode" };
const GONE = "restricting_rule_dropped";

describe.each([
  [
    "another spelling",
    [{ deny: { method: "POST", tool: "ship" } }],
    [{ action: "block", when: { tools: ["ship"], http_methods: "POST" } }],
  ],
  [
    "other wording",
    [{ name: "a", deny: "ship", reason: "No" }],
    [{ id: "b", deny: "ship", approval: { risk: "high" } }],
  ],
  [
    "a matcher in the keys that are left",
    [{ action: "deny", capability: "x" }],
    [{ deny: { capabilities: ["x"], path: null } }],
  ],
  ["every call", [{ deny: true }], [{ deny: [] }]],
  ["every tool", [{ action: "deny" }], [{ deny: "*" }]],
  ["a list, split", [{ deny: ["a", "b"] }], [{ deny: "b" }, { deny: "a" }]],
  [
    "an unknown field",
    [{ deny: { region: "eu", tool: "a" } }],
    [{ action: "deny", match: { tools: "a", region: "eu" } }],
  ],
  [
    "reviewers in another order",
    [security],
    [merge(security, { approval: { reviewers: ["owner", "security"], prompt: "Go?" } })],
  ],
  ["a user's ask for the policy's", [{ ask: "ship" }], [{ ask: "ship", source: "user" }]],
])("%s", (_name, one, other) => {
  test("changes nothing", () => {
    expectAccepted(compareBundles({ before: ruled(one), after: ruled(other) }));
    expectAccepted(compareBundles({ before: ruled(other), after: ruled(one) }));
  });
});

// Each row is the rule that is broken from the first policy to the second. The way back is accepted.
describe.each([
  [GONE, "a narrower deny", [{ deny: "sh*" }], [{ deny: { tool: "ship", path: "keys/*" } }]],
  [GONE, "fewer paths", [{ deny: { path: ["a/*", "b"] } }], [{ deny: { path: "a/x" } }]],
  [GONE, "a weaker source", [{ deny: "ship" }], [{ source: "user", deny: "ship" }]],
  [GONE, "a mode's source", [{ source: "user", deny: "ship" }], [modeDeny]],
  [GONE, "a higher threshold", [{ deny: { repeat_at_least: 2 } }], [{ deny: { repeat_count_gte: 3 } }]],
  [GONE, "a deny becomes an ask", [{ source: "user", deny: "ship" }], [security]],
  [GONE, "a weaker ask", [security], [modeAsk]],
  ["denial_dropped", "auto_deny becomes a rule", { auto_deny: ["ship"] }, [{ deny: "ship" }]],
  ["approval_dropped", "require_approval becomes a rule", { require_approval: ["ship"] }, [{ ask: "ship" }]],
  ["allowing_rule_added", "a broader allow", [{ allow: "ship" }], [{ allow: "sh*" }]],
  ["ask_outranks_reviewers", "two asks change places", [security, bot], [bot, security]],
])("%s: %s", (rule, name, narrow, wide) => {
  test("is rejected", () => expect(rulesBrokenBy(ruled(narrow), ruled(wide))).toEqual([rule]));
  // Either order of two asks takes calls from the other's reviewers.
  const back = name === "two asks change places" ? [rule] : [];
  test("and the way back is judged alike", () => expect(rulesBrokenBy(ruled(wide), ruled(narrow))).toEqual(back));
});

test.each([
  ["a command is covered only by itself", [{ deny: { command: "rm -rf" } }], [{ deny: { command: "rm*" } }], [GONE]],
  ["a deny turns literal", [{ deny: "sh*" }], [{ deny: "sh*", identity_match: "literal" }], [GONE]],
  ["a literal star", [{ deny: "ship", identity_match: "literal" }], [{ deny: "*", identity_match: "literal" }], [GONE]],
  [
    "an unknown field under a broader deny",
    [{ deny: { region: "eu" } }],
    { rules: [{ deny: true }], auto_deny: ["*"] },
    [GONE],
  ],
  ["a field spelt twice", [{ deny: { path: "a", paths: "b" } }], [{ deny: { path: "a" } }], [GONE]],
  ["an ask becomes a mode's deny", [security], [modeDeny], [GONE]],
  ["other grant options", [security], [merge(security, { approval: { grant_options: ["always"] } })], [GONE]],
  ["a repeat limit for an ask", [{ ask: { repeat_at_least: 5 } }], { repeat_limit: 1 }, [GONE]],
  ["an allow from another source", [{ allow: "ship" }], [{ source: "user", allow: "ship" }], ["allowing_rule_added"]],
  [
    "require_approval over a mode's deny",
    [modeDeny],
    { rules: [modeDeny], require_approval: ["*"] },
    ["ask_outranks_denial"],
  ],
  ["a repeat limit over it", [modeDeny], { rules: [modeDeny], repeat_limit: 3 }, ["ask_outranks_denial"]],
  [
    "a lower repeat limit",
    { rules: [modeDeny], repeat_limit: 3 },
    { rules: [modeDeny], repeat_limit: 2 },
    ["ask_outranks_denial"],
  ],
  [
    "the same repeat limit",
    { rules: [modeDeny], repeat_limit: 3 },
    { rules: [modeDeny, { deny: "x" }], repeat_limit: 3 },
    [],
  ],
  ["a mode's ask", [modeDeny], [modeDeny, { source: "mode", ask: "ship" }], []],
  ["an ask that one already covered", [modeDeny, { ask: "sh*" }], [modeDeny, { ask: "sh*" }, { ask: "ship" }], []],
  ["an ask beside a stronger deny", [modeDeny], [{ deny: "ship" }, { ask: "ship" }], []],
  [
    "require_approval over reviewers",
    [security],
    { rules: [security], require_approval: ["ship"] },
    ["ask_outranks_reviewers"],
  ],
  ["a stronger ask from behind", [modeAsk], [modeAsk, { ask: "ship" }], ["ask_outranks_reviewers"]],
  ["an ask ahead, about another tool", [security], [{ ask: "status" }, security], []],
  [
    "an ask ahead of the one that covers it",
    [security],
    [bot, { ...security, ask: "sh*" }],
    ["ask_outranks_reviewers"],
  ],
  ["an ask that was ahead already", [bot, security], [bot, security, { deny: "x" }], []],
  ["an unreadable rule is mended", [{ block: "ship" }], [{ deny: "ship" }], ["unknown_rule_dropped"]],
])("%s", (_name, before, after, rules) => {
  expect(rulesBrokenBy(ruled(before), ruled(after))).toEqual(rules);
});

test("the workflow's rules come before a node's, and count for a tool's first holder", () => {
  const under = (rule) =>
    graph("a>b", { workflow: { approval_policy: { rules: [rule] } }, policy: { tool_policy: { ship: true } } });
  const asking = [insert("c", { tools: ["ship"], approval_policy: { rules: [{ ask: "ship" }] } }), edge("a", "c")];
  expectAccepted(judge(under(security), asking));
  expect(widenings(judge(under(modeDeny), asking))).toEqual(["approval_policy"]);
});

test.each([
  ["ship", "it has no action"],
  [{ match: "ship", approval: { reviewers: ["owner"] } }, "it has no action"],
  [{ action: "denied" }, "its action cannot be denied"],
  [{ source: "root", deny: "ship" }, "its source cannot be root"],
  [{ identity_match: "exact", deny: "ship" }, "its identity_match cannot be exact"],
  [{ action: "deny", deny: "ship" }, "it has both action and deny"],
  [{ deny: "ship", ask: "ship" }, "it has both deny and ask"],
  [{ action: "deny", match: "ship", path: "x" }, "path stands beside match"],
  [{ id: "a", name: "b", deny: "ship" }, "name stands beside deny"],
  [{ deny: false }, "its deny cannot be false"],
  [{ action: "ask", when: 3 }, "its when cannot be 3"],
])("Harn cannot read %j", (rule, cause) => {
  expect(validateBundle({ bundle: ruled([modeDeny, rule]) }).errors).toMatchObject([
    { path: "workflow.nodes.a.approval_policy.rules[1]", node_id: "a", message: expect.stringContaining(cause) },
  ]);
});
