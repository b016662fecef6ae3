import { expect, test } from "vitest";
import { decideCall } from "../../src/index.js";
import { merge, onNode, release } from "../support/cases.js";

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
