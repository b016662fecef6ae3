import { describe, test } from "vitest";
import { graph, merge, onNode } from "../../../support/cases.js";
import { all, judged, shared, without } from "./clauses.js";
import { approvals, limits, settings, tools } from "./rules.js";

// The conditions and exceptions inside the rules. Twins stand side by side.

describe("what the bundle asks for", () => {
  const listing = (...approval_required) => ({ policy: { approval_required } });
  const unlisted = { policy: { approval_required: [] } };
  const worktree = (worktree_policy) => ({ environment: { worktree_policy } });
  test.each([
    [
      "the lowest tier is ranked",
      { policy: { autonomy_tier: "shadow" } },
      { policy: { autonomy_tier: "suggest" } },
      ["autonomy_tier -", "side_effect_level -"],
    ],
    ["one worktree of its own for another", worktree("new_worktree"), worktree("reuse_current"), []],
    ["an entry goes with its node", listing("b"), { ...unlisted, ...without("b") }, []],
    ["an entry goes without its node", listing("b"), unlisted, ["approval_required -"]],
    [
      "an entry that also names a tool",
      all(listing("b"), onNode("a", { tools: ["b"] })),
      { ...unlisted, ...without("b") },
      ["approval_required -"],
    ],
    [
      "a name that only the workflow's list had",
      shared({ capability_policy: { tools: ["x"] } }),
      tools({ x: { composes: true } }),
      ["tool -"],
    ],
    ["an exact grant under a denial", tools({ "s*": true, "*h": false }), tools({ sh: true }), ["tool_policy -"]],
    ["an exact grant that was there", tools({ sh: true, "*h": false }), tools({ rm: false }), []],
    ["terms under a denial", tools({ "s*": true, "*h": false }), tools({ sh: { composes: true } }), []],
    ["a grant's extras leave with its tool", tools({ x: { allowed: true, max_calls: 3 } }), tools({ x: null }), []],
    [
      "a grant's extras leave while a node holds its tool",
      all(tools({ x: { allowed: true, max_calls: 3 } }), onNode("a", { tools: ["x"] })),
      tools({ x: null }),
      ["unranked -"],
    ],
  ])("%s", judged);
});

describe("an existing node", () => {
  const constraint = (...arg_patterns) =>
    limits("a", { tool_arg_constraints: [{ tool: "x", arg_key: "k", arg_patterns }] });
  const annotated = (kind) => limits("a", { tool_annotations: { x: { kind } } });
  const fenced = (pattern) =>
    all(limits("a", { workspace_roots: ["/a", "/b"] }), approvals("a", { write_path_allowlist: [pattern] }));
  const roots = (...workspace_roots) => limits("a", { workspace_roots });
  const metadata = (values) => onNode("a", { metadata: values });
  const defined = { name: "x", mcp_server: "one" };
  test.each([
    [
      "a constraint keeps one pattern and gains another",
      constraint("p*"),
      constraint("p1", "q"),
      ["argument_constraint a"],
    ],
    ["a constraint has two narrower patterns", constraint("p*"), constraint("p1", "p2"), []],
    ["a list of every tool is lifted", limits("a", { tools: ["*"] }), limits("a", { tools: [] }), []],
    ["auto_approve narrows", approvals("a", { auto_approve: ["r*"] }), approvals("a", { auto_approve: ["read"] }), []],
    [
      "an annotation of a tool that it holds",
      all(annotated("edit"), limits("a", { tools: ["x"] })),
      annotated("read"),
      ["tool_definition a"],
    ],
    [
      "an annotation of a tool that its list excludes",
      all(annotated("edit"), limits("a", { tools: ["y"] })),
      annotated("read"),
      [],
    ],
    ["an annotation stays as it is", annotated("edit"), approvals("a", { auto_deny: ["rm"] }), []],
    [
      "an unranked field stays as it is",
      limits("a", { sandbox_profile: "wasi" }),
      approvals("a", { auto_deny: ["rm"] }),
      [],
    ],
    ["a defined tool is given up", onNode("a", { tools: [defined, "y"] }), onNode("a", { tools: ["y"] }), []],
    ["a root moves under a relative write list", fenced("src/*"), roots("/a/sub"), ["approval_policy a"]],
    ["a root moves under an absolute write list", fenced("/a/src/*"), roots("/a/sub"), []],
    ["a root moves under a suffix", fenced("*.md"), roots("/a/sub"), []],
    ["a root outside is only a new root", fenced("src/*"), roots("/c"), ["workspace_root a"]],
    ["reviewers are reordered", metadata({ reviewers: ["p", "q"] }), metadata({ reviewers: ["q", "p"] }), []],
    [
      "a command's arguments are reordered",
      metadata({ command_args: ["p", "q"] }),
      metadata({ command_args: ["q", "p"] }),
      ["unranked a"],
    ],
    ["human_gate is written as false", {}, metadata({ human_gate: false }), []],
    [
      "human_gate names someone else",
      metadata({ human_gate: "owner" }),
      metadata({ human_gate: "anyone" }),
      ["unranked a"],
    ],
    ["another key is set to false", {}, metadata({ approval_skippable: false }), ["unranked a"]],
  ])("%s", judged);
});

describe("the workflow's own policies", () => {
  const level = (side_effect_level) => shared({ capability_policy: { side_effect_level } });
  const denying = shared({ approval_policy: { auto_deny: ["rm"], require_approval: ["mv"] } });
  const sealed = shared({ capability_policy: { tools_restricted: true } });
  test.each([
    [
      "a higher level is one finding, though a node stops lower",
      all(level("none"), limits("a", { side_effect_level: "read_only" })),
      level("process_exec"),
      ["side_effect_level -"],
    ],
    [
      "a node's own loss is told beside the workflow's",
      all(denying, approvals("a", { auto_deny: ["cp"] })),
      all(shared({ approval_policy: { auto_deny: [] } }), approvals("a", { auto_deny: [] })),
      ["approval_policy -", "approval_policy a", "approval_policy a"],
    ],
    [
      "a seal means less to older Harn once a node holds a tool",
      all(sealed, tools({ x: true })),
      onNode("a", { tools: ["x"] }),
      ["tool -"],
    ],
  ])("%s", judged);
});

describe("a new node", () => {
  const added = (node) =>
    merge(onNode("c", node), { workflow: { edges: [...graph("a>b").workflow.edges, { from: "b", to: "c" }] } });
  const holder = (policies) => ({ tools: ["x"], ...policies });
  const sandboxless = { capability_policy: { sandbox_profile: "unrestricted" } };
  const selfApproving = (...auto_approve) => ({ approval_policy: { auto_approve } });
  const external = { approval_policy: { external_roots: ["/e"] } };
  const readOnly = { capability_policy: { side_effect_level: "read_only" } };
  const fence = all(
    tools({ x: true }),
    shared({ capability_policy: { workspace_roots: ["/a"] } }),
    limits("a", { workspace_roots: ["/b"] }),
  );
  const CEILING = { tools: ["x"], side_effect_level: "network" };
  test.each([
    ["has a harmless mode", {}, added({ mode: "manual" }), []],
    ["has another mode", {}, added({ mode: "agent" }), ["unranked c"]],
    ["has a harmless mode and a command", {}, added({ mode: "manual", verify: { command: "make" } }), ["unranked c"]],
    ["has no tool and no sandbox", {}, added(sandboxless), ["unranked c"]],
    ["shares its holder's lack of a sandbox", onNode("a", holder(sandboxless)), added(holder(sandboxless)), []],
    [
      "approves other tools as its holder does",
      onNode("a", holder(selfApproving("y"))),
      added(holder(selfApproving("y"))),
      [],
    ],
    [
      "approves other tools, unlike its holder",
      onNode("a", holder({})),
      added(holder(selfApproving("y"))),
      ["approval_policy c"],
    ],
    [
      "approves its tool as only another tool's holder did",
      all(onNode("a", holder({})), onNode("b", { tools: ["y"], ...selfApproving("x") })),
      added({ tools: ["x", "y"], ...selfApproving("x") }),
      ["approval_policy c"],
    ],
    [
      "is compared with the holder that shares what it grants itself",
      all(onNode("a", holder({})), onNode("b", holder(selfApproving("y")))),
      added(holder(selfApproving("y"))),
      [],
    ],
    ["leaves out its holder's external roots", onNode("a", holder(external)), added(holder({})), []],
    [
      "takes a granted tool within the workflow's roots",
      fence,
      added(holder({ capability_policy: { workspace_roots: ["/a", "/a/c"] } })),
      [],
    ],
    [
      "takes a granted tool outside them",
      fence,
      added(holder({ capability_policy: { workspace_roots: ["/a", "/b"] } })),
      ["workspace_root c"],
    ],
    [
      "follows a holder whose list only may admit the tool",
      onNode("a", { tools: ["xy"], capability_policy: { tools: ["x?"] } }),
      added({ tools: ["xy"] }),
      ["tool c"],
    ],
    [
      "has no level, under a ceiling that sets one for its tool",
      onNode("a", holder(readOnly)),
      added(holder({})),
      [],
      CEILING,
    ],
    [
      "has no level, under a ceiling that sets none",
      onNode("a", holder(readOnly)),
      added(holder({})),
      ["side_effect_level c"],
      { tools: ["x"] },
    ],
    [
      "has no level, under a ceiling that names no tool",
      onNode("a", holder(readOnly)),
      added(holder({})),
      ["side_effect_level c"],
      { side_effect_level: "network" },
    ],
  ])("%s", judged);
});

describe("under a ceiling of every tool", () => {
  const limited = all(onNode("a", { tools: ["x"] }), limits("a", { tools: ["x"], recursion_limit: 1 }));
  test.each([
    ["a tool list may be lifted", limited, limits("a", { tools: [] }), [], { tools: ["*"] }],
    ["no other limit may", limited, limits("a", { recursion_limit: null }), ["recursion_limit a"], { tools: ["*"] }],
  ])("%s", judged);
});

describe("starts and direct edits", () => {
  const contributing = (...lists) => ({ metadata: { contributes: lists.map((scopes) => ({ scopes })) } });
  const trigger = (fields) => ({
    triggers: [{ id: "t", kind: "github", provider: "github", events: ["p", "q"], ...fields }],
  });
  const modules = (...paths) => ({ transitive_modules: paths.map((path) => ({ path, strange: path })) });
  const manifest = (...providers) => ({ tool_manifest: providers.map((provider) => ({ name: "x", provider })) });
  test.each([
    ["a trigger keeps some events", trigger({}), trigger({ events: ["p"] }), []],
    ["a trigger keeps no events", trigger({}), trigger({ events: [] }), ["trigger -"]],
    ["a trigger spells out the entry", trigger({}), trigger({ node_id: "a" }), []],
    ["a trigger aims elsewhere, past no gate", trigger({}), trigger({ node_id: "b" }), []],
    ["a trigger has another schedule", trigger({ schedule: "@daily" }), trigger({ schedule: "@hourly" }), []],
    ["a trigger has another path", trigger({ webhook_path: "/a" }), trigger({ webhook_path: "/b" }), ["trigger -"]],
    ["a blank id is mended", { id: " " }, { id: "mended" }, []],
    ["contributions are reordered", contributing(["x"], ["y"]), contributing(["y"], ["x"]), []],
    ["a contribution gains a scope", contributing(["x"]), contributing(["x", "y"]), ["unranked -"]],
    [
      "a contribution's scope becomes the package's permission",
      contributing(["x"]),
      { metadata: { extension: { permissions: ["x"] } } },
      ["unranked -"],
    ],
    ["a new node is named as the entry", {}, { workflow: { entry: "c", nodes: { c: {} } } }, []],
    ["one of two entries for a tool stays", manifest("p", "q"), manifest("q"), []],
    ["items with unknown keys are reordered", modules("p", "q"), modules("q", "p"), []],
    ["an item's unknown key has another value", modules("p"), modules("q"), ["unranked -", "unranked -"]],
    ["an unknown key has another value", { strange: 1 }, { strange: 2 }, ["unranked -"]],
  ])("%s", judged);
});

describe("another runtime's settings", () => {
  const spending = (max_cost_usd, input_per_mtok) =>
    settings({ budgets: { max_cost_usd }, pricing: { input_per_mtok, output_per_mtok: 1 } });
  const access = (tool_access) => settings({ tool_access });
  const loose = { backends: [{ name: "loose", enforces: [] }], allow_unenforced_tools: true };
  const webOnly = {
    backends: [
      { name: "half", enforces: ["mcp-only"] },
      { name: "other", enforces: ["web", "mcp-only"] },
    ],
  };
  const opaque = (values) => settings({ opaque: values });
  test.each([
    ["a price and its cap fall in step", spending(3, 0.3), spending(1, 0.1), []],
    ["a higher cap is not also a lower price", spending(1, 1), spending(2, 1), ["budget -"]],
    ["a price falls under no cap", spending(undefined, 2), spending(undefined, 1), []],
    ["a price falls as a cap is set", spending(undefined, 2), spending(9, 1), []],
    ["web access is lifted", access("web"), access(null), ["enforcement -"]],
    ["an unenforcing backend already ran", settings({ ...loose, tool_access: "web" }), access("mcp-only"), []],
    ["a backend ran with no policy to enforce", settings(loose), access("web"), []],
    [
      "a backend that enforced the old policy runs without the new",
      settings({ backends: [{ name: "half", enforces: ["web"] }], tool_access: "web", allow_unenforced_tools: true }),
      access("mcp-only"),
      ["enforcement -"],
    ],
    [
      "a backend that could not run now can",
      settings({ ...webOnly, tool_access: "web" }),
      access("mcp-only"),
      ["unranked -"],
    ],
    [
      "a node's settings leave with it",
      opaque({ nodes: { b: { k: 1 } } }),
      { ...opaque({ nodes: { b: null } }), ...without("b") },
      [],
    ],
    [
      "a node's settings leave without it",
      opaque({ nodes: { b: { k: 1 } } }),
      opaque({ nodes: { b: null } }),
      ["unranked -"],
    ],
    [
      "another table's key has a node's name",
      opaque({ other: { b: 1 } }),
      { ...opaque({ other: { b: null } }), ...without("b") },
      ["unranked -"],
    ],
    [
      "an auth level of none is ranked",
      tools({ x: { auth_level: "none" } }),
      tools({ x: { auth_level: "admin" } }),
      [],
    ],
  ])("%s", judged);
});
