import { describe, expect, test } from "vitest";
import { validateBundle } from "../../../../src/index.js";
import { graph, onNode } from "../../../support/cases.js";
import { all, judged, shared, without } from "./clauses.js";
import { approvals, limits, tools } from "./rules.js";

// The rules that come from how Harn really runs a bundle. Twins stand side by side.

const added = (node) => ({ workflow: { nodes: { c: node }, edges: graph("a>b a>c").workflow.edges } });

describe("a tool's annotations confine its node", () => {
  const policy = { side_effect_level: "read_only", capabilities: { workspace: ["read"] } };
  const reader = { name: "read", policy };
  const holding = (...list) => onNode("a", { tools: list });
  const both = holding(reader, "count");
  const lifted = (id) => [`side_effect_level ${id}`, `capability ${id}`];
  test.each([
    ["giving up the annotated tool", both, holding("count"), lifted("a")],
    ["giving up the other", both, holding(reader), []],
    ["giving up both", both, holding(), []],
    ["writing the limits out", both, all(holding("count"), limits("a", policy)), []],
    [
      "writing out a higher level",
      both,
      all(holding("count"), limits("a", { ...policy, side_effect_level: "process_exec" })),
      ["side_effect_level a"],
    ],
    ["a node that had set them", all(both, limits("a", policy)), holding("count"), []],
    [
      "a node that had set a looser level",
      all(both, limits("a", { ...policy, side_effect_level: "process_exec" })),
      holding("count"),
      ["side_effect_level a"],
    ],
    ["a workflow that sets them", all(both, shared({ capability_policy: policy })), holding("count"), []],
    ["a list that leaves the annotated tool where Harn reads it", both, limits("a", { tools: ["count"] }), []],
    [
      "the level none, which is the default",
      holding({ name: "x", policy: { side_effect_level: "none" } }, "y"),
      holding("y"),
      [],
    ],
    ["a new holder of the other tool alone", both, added({ tools: ["count"] }), lifted("c")],
    ["a new holder of both", both, added({ tools: [reader, "count"] }), []],
    [
      "a new holder, where another held it unconfined",
      all(both, onNode("b", { tools: ["count"] })),
      added({ tools: ["count"] }),
      [],
    ],
  ])("%s", judged);
});

describe("the workflow's list and a node's are joined by equal strings", () => {
  const roots = (...workspace_roots) => ({ capability_policy: { workspace_roots } });
  const writes = (...write_path_allowlist) => ({ approval_policy: { write_path_allowlist } });
  const fenced = shared(roots("/a"));
  const apart = all(fenced, onNode("a", { tools: ["x"], ...roots("/a/b") }));
  test.each([
    ["a node's first root shares none", fenced, onNode("a", roots("/a/b")), ["workspace_root a"]],
    ["a node's first root is the workflow's", fenced, onNode("a", roots("/a")), []],
    ["no ceiling allows that", fenced, onNode("a", roots("/a/b")), ["workspace_root a"], { workspace_roots: ["/"] }],
    ["the workflow's first root shares none", onNode("a", roots("a/b")), shared(roots("a")), ["workspace_root a"]],
    ["they shared none before", apart, onNode("a", roots("/a/b/c")), []],
    ["a copy of a node that shared none", apart, added({ tools: ["x"], ...roots("/a/b") }), []],
    ["a new node that shares none", fenced, added(roots("/a/b")), ["workspace_root c"]],
    ["a first write list inside the workflow's", shared(writes("src/*")), onNode("a", writes("src/lib/*")), []],
    [
      "the workflow drops the common entry",
      all(shared(writes("src/*", "docs/*")), onNode("a", writes("src/*", "ci/*"))),
      shared(writes("docs/*")),
      ["approval_policy a"],
    ],
    ["the workflow's first write list", onNode("a", writes("src/*")), shared(writes("docs/*")), []],
    [
      "a bare node beyond the write list",
      shared(writes("src/*")),
      added(writes("src/*", "ci/*")),
      ["approval_policy c"],
    ],
    [
      "a bare node that inherits a wider one",
      shared(writes("src/*")),
      all(shared(writes("*")), added({})),
      ["approval_policy -"],
    ],
  ])("%s", judged);
});

describe("an entry of tool_policy that may mean either", () => {
  const taken = added({ tools: ["x"] });
  test.each([
    ...["denied", { allow: false }, { max_calls: 3 }, {}, ["x"], 1].map((entry) => [
      `${JSON.stringify(entry)} grants nothing`,
      tools({ x: entry }),
      taken,
      ["tool c"],
    ]),
    ["a grant with a cap does", tools({ x: { enabled: true, max_calls: 3 } }), taken, []],
    ["a broader grant does not outweigh it", tools({ x: "denied", "*": true }), taken, ["tool c"]],
    ["it is removed", tools({ x: "denied" }), tools({ x: null }), ["unranked -"]],
    ["it becomes a grant", tools({ x: "denied" }), tools({ x: true }), ["tool -", "unranked -"]],
    ["it becomes a denial", tools({ x: "denied" }), tools({ x: false }), []],
    ["a denial becomes one", tools({ x: false }), tools({ x: "denied" }), ["tool -", "tool_policy -", "unranked -"]],
  ])("%s", judged);

  test("draws a warning", () => {
    const { warnings } = validateBundle({
      bundle: graph("a>b", tools({ x: "denied", y: "deny", z: { allowed: true } })),
    });
    expect(warnings.filter(({ code }) => code === "unreadable_entry")).toMatchObject([
      { path: "policy.tool_policy.x" },
    ]);
  });
});

describe("a denial or an approval", () => {
  const listed = (...list) => limits("a", { tools: list });
  const guarded = approvals("a", { auto_deny: ["admin*"], require_approval: ["admin_add"] });
  const dropped = approvals("a", { auto_deny: [], require_approval: [] });
  const lost = ["approval_policy a", "approval_policy a"];
  test.each([
    ["leaves with its last tool", all(listed("x", "admin_add"), guarded), all(listed("x"), dropped), []],
    ["leaves with the first list", all(onNode("a", { tools: ["x"] }), guarded), all(listed("x"), dropped), []],
    [
      "stays while the list admits one",
      all(listed("admin_add", "admin_x"), guarded),
      all(listed("admin_add"), dropped),
      lost,
    ],
    ["stays if it was idle already", all(listed("x", "y"), guarded), all(listed("x"), dropped), lost],
  ])("%s", judged);
});

describe("the sandbox", () => {
  const profile = (sandbox_profile) => limits("a", { sandbox_profile });
  const process = (process_sandbox) => limits("a", { process_sandbox });
  test.each([
    ["one profile up", profile("workspace_paths"), profile("wasi"), []],
    ["up to the default", profile("wasi"), profile(null), []],
    ["one profile down", {}, profile("wasi"), ["unranked a"]],
    ["to an unknown profile", profile("unrestricted"), profile("strict"), ["unranked a"]],
    ["from an unknown profile", profile("strict"), profile("os_hardened"), ["unranked a"]],
    [
      "a new node that may read less",
      {},
      added({ capability_policy: { process_sandbox: { read_deny_roots: ["/k"] } } }),
      [],
    ],
    [
      "a denied root beside a writable one",
      {},
      process({ read_deny_roots: ["/k"], write_roots: ["/w"] }),
      ["unranked a"],
    ],
    ["the loopback goes on", {}, process({ allow_tcp_loopback: true }), ["unranked a"]],
    ["the loopback goes off", process({ allow_tcp_loopback: true }), process(null), []],
  ])("%s", judged);
});

describe("wording and spelling", () => {
  const schema = (inputSchema) => onNode("a", { tools: [{ name: "x", inputSchema }] });
  const parameter = (name, value) => schema({ properties: { [name]: value } });
  const redefined = ["tool_definition a"];
  const gate = (metadata) => onNode("a", { kind: "approval", metadata });
  const writing = (pattern) => approvals("a", { write_path_allowlist: [pattern] });
  test.each([
    [
      "a schema's description",
      schema({ anyOf: [{ description: "A" }] }),
      schema({ anyOf: [{ description: "B" }] }),
      [],
    ],
    ["one that is no string", schema({ description: ["A"] }), schema({ description: ["B"] }), redefined],
    [
      "one inside a default",
      schema({ default: { description: "A" } }),
      schema({ default: { description: "B" } }),
      redefined,
    ],
    [
      "that of a parameter named default",
      parameter("default", { description: "A" }),
      parameter("default", { description: "B" }),
      [],
    ],
    [
      "a parameter named description",
      schema({ properties: {} }),
      parameter("description", { type: "string" }),
      redefined,
    ],
    ["a node's and the bundle's", {}, all({ description: "A" }, onNode("a", { description: "B" })), []],
    ["a new node's", {}, added({ description: "A" }), []],
    ["a node's that is no string", {}, onNode("a", { description: { run: "make" } }), ["unranked a"]],
    ["a kind's other spelling", onNode("a", { kind: "approval" }), onNode("a", { kind: "hitl" }), []],
    [
      "another kind of the same type",
      onNode("b", { kind: "failure" }),
      onNode("b", { kind: "success" }),
      ["unranked b"],
    ],
    ["a gate's question", gate({ approval_prompt: "Pay?" }), gate({ approval_prompt: "Pay this?" }), []],
    ["a gate's deadline", gate({ deadline: 86400 }), gate({ deadline: 1 }), ["unranked a"]],
    ["another node's deadline", {}, onNode("a", { metadata: { deadline: 1 } }), []],
    ["a folder inside src/**", writing("src/**"), writing("src/lib/**"), []],
    ["a folder beside it", writing("src/**"), writing("src2/**"), ["approval_policy a"]],
    ["a folder that climbs out", writing("src/**"), writing("src/../ci/**"), ["approval_policy a"]],
    ["a folder with a wildcard", writing("src/**"), writing("src/{a,b}/**"), ["approval_policy a"]],
  ])("%s", judged);
});

test("an entry that names a manifest's tool may not leave with a node", () => {
  const listed = { policy: { approval_required: ["b"] }, tool_manifest: [{ name: "b" }] };
  judged("", listed, { ...without("b"), policy: { approval_required: [] } }, ["approval_required -"]);
});
