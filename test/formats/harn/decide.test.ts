import { expect, test } from "vitest";
import { decideCall } from "../../../src/index.js";
import { graph, merge, onNode, release } from "../../support/cases.js";

const bundle = merge(release, {
  ...onNode("decline", { approval_policy: { auto_deny: ["*admin*", "{rm,mv}"] } }),
  policy: { tool_policy: { deploy: { auth_level: "end_user", composes: true } } },
  metadata: {
    patchgate: { tool_access: "mcp-only", backends: [{ name: "strict", enforces: ["mcp-only"] }, { name: "loose" }] },
  },
});

test.each([
  ["plan", "read_file", {}, "allow", null],
  ["ghost", "read_file", {}, "deny", "grant"],
  ["plan", "deploy", {}, "deny", "grant"],
  ["decline", "send_mail", {}, "deny", "grant"],
  ["decline", "send_mail", { injected: true }, "allow", null],
  ["decline", "shell", { injected: true }, "deny", "grant"],
  ["decline", "my_admin_tool", { injected: true }, "deny", "approval"],
  ["decline", "mv", { injected: true }, "deny", "approval"],
  ["plan", "read_file", { capability: "workspace.list" }, "allow", null],
  ["plan", "read_file", { capability: "process.exec" }, "deny", "limits"],
  ["plan", "read_file", { path: "../db/key" }, "deny", "limits"],
  ["edit", "run_tests", { args: { target: "unit_fast" } }, "allow", null],
  ["edit", "run_tests", { args: { target: ["unit", "e2e"] } }, "deny", "limits"],
  ["edit", "write_file", { path: "/srv/app/src/a.js" }, "hold", "approval"],
  ["edit", "write_file", { path: "src/../ci/run" }, "deny", "approval"],
  ["edit", "write_file", { inner: true }, "deny", "approval"],
  ["deploy", "deploy", {}, "deny", "auth"],
  ["deploy", "deploy", { session_verified: true, backend: "strict" }, "allow", null],
  ["deploy", "deploy", { inner: true, backend: "loose" }, "deny", "depth"],
  ["ghost", "deploy", { backend: "loose" }, "deny", "backend"],
  ["plan", "read_file", { backend: "unlisted" }, "deny", "backend"],
])("%s calling %s with %o is %s", (node_id, tool, more, decision, gate) => {
  expect(decideCall({ bundle, call: { node_id, tool, ...more } })).toMatchObject({ decision, gate });
});

test("an internal agent passes every auth level", () => {
  const internal = merge(bundle, { metadata: { patchgate: { visibility: "internal" } } });
  expect(decideCall({ bundle: internal, call: { node_id: "deploy", tool: "deploy" } }).decision).toBe("allow");
});

const policyOfA = (capability_policy) => onNode("a", { capability_policy });
const readsOnly = policyOfA({ workspace_roots: ["/w"], read_only_roots: ["/r"] });
const kinds = (own, annotated) =>
  merge(
    merge(readsOnly, policyOfA({ tool_annotations: { x: { kind: annotated } } })),
    onNode("a", { tools: [{ name: "x", policy: { kind: own } }] }),
  );
const constrained = (arg_key, path_params = []) =>
  policyOfA({
    tool_arg_constraints: [{ tool: "x", arg_key, arg_patterns: ["ok"] }],
    tool_annotations: { x: { arg_schema: { path_params } } },
  });

test.each([
  [{ workflow: { capability_policy: { tools: ["y"] } } }, {}, "The workflow's tool list excludes x."],
  [{ workflow: { capability_policy: { tools_restricted: true } } }, {}, "The workflow's tool list excludes x."],
  [policyOfA({ capabilities_restricted: true }), { capability: "net.get" }, "net.get is beyond the limits of a."],
  [policyOfA({ capabilities_restricted: true }), { side_effect_level: "network" }, "No gate objects."],
  [policyOfA({ capabilities: { net: ["get"] } }), { capability: "net" }, "net.* is beyond the limits of a."],
  [readsOnly, { path: "/r/f", side_effect_level: "read_only" }, "No gate objects."],
  [readsOnly, { path: "/r/f" }, "/r/f is beyond the limits of a."],
  [kinds("read", "search"), { path: "/r/f" }, "No gate objects."],
  [kinds("read", "edit"), { path: "/r/f" }, "/r/f is beyond the limits of a."],
  [constrained("k"), { args: { k: "ok", other: "no" } }, "No gate objects."],
  [constrained(undefined, ["k"]), { args: { k: "ok", other: "no" } }, "No gate objects."],
  [constrained(undefined), { args: { k: "ok", other: "no" } }, 'The argument no fits none of ["ok"].'],
  [{ policy: { approval_required: ["a"] } }, {}, "a is in approval_required."],
  [{ policy: { tool_policy: { x: { auth_level: "none" } } } }, {}, "No gate objects."],
])("under %j, a call with %j: %s", (edit, more, reason) => {
  const caller = merge(graph("a>b", onNode("a", { tools: ["x"] })), edit);
  expect(decideCall({ bundle: caller, call: { node_id: "a", tool: "x", ...more } }).reason).toBe(reason);
});
