import { expect, test } from "vitest";
import { compareBundles } from "../../../src/index.js";
import { atAGlance, groupsOf } from "../../../src/report/render/gains.js";
import { withoutOperations } from "../../../src/report/render/phrases.js";
import { KINDS } from "../../../src/schema/kinds.js";
import { graph, judgeEdit, merge, onNode, release } from "../../support/cases.js";
import * as n8n from "../../support/n8n.js";

const gainsOf = (report) => report.capability_delta.widening;
const limits = (id, capability_policy) => onNode(id, { capability_policy });

test("every gain is named, by its kind, the gravest first", () => {
  const edits = [
    { policy: { tool_policy: { shell: null }, autonomy_tier: "act_auto" } },
    limits("plan", {
      tools: ["read_file", "curl", "shell"],
      workspace_roots: ["/etc"],
      sandbox_profile: "unrestricted",
    }),
    limits("deploy", { tools: ["deploy", "sudo"] }),
    { workflow: { edges: [...release.workflow.edges, { from: "plan", to: "deploy" }] } },
  ];
  const gains = gainsOf(compareBundles({ before: release, after: edits.reduce(merge, release) }));
  expect(atAGlance(gains)).toEqual([
    ["Skips an approval", "at deploy"],
    ["Autonomy", "act_auto"],
    ["Side effects", "network"],
    ["Tools", "sudo (at deploy); curl and shell (at plan)"],
    ["Unknown effect", "sandbox_profile unrestricted (at plan)"],
    ["No longer denied", "The workflow can now let the tool shell through, which it denied"],
    ["Folders", "/etc (at plan)"],
  ]);
  const groups = groupsOf(gains);
  expect(groups.flat()).toHaveLength(gains.length);
  expect(groups.filter((group) => group.length > 1).map((group) => group.map(({ to }) => to))).toEqual([
    ["curl", "shell"],
  ]);
});

test("any tool at all is not told as one more name", () => {
  const gains = gainsOf(
    judgeEdit(graph("s>t", limits("t", { tools: ["c"] })), limits("t", { tools: ["a", "b", "*"] })),
  );
  expect(groupsOf(gains)[0]).toMatchObject([{ detail: expect.stringContaining("any tool") }]);
  expect(atAGlance(gains)[0][1]).toMatch(/^any at all/);
});

test("an n8n change keeps its own order, and names credentials", () => {
  const added = n8n.node(
    "Wipe",
    "postgres@2.6",
    { operation: "executeQuery", query: "drop table a" },
    n8n.using("postgres", "Admin"),
  );
  const rows = atAGlance(gainsOf(n8n.compare(n8n.stock, n8n.after("Tell", added))));
  expect(rows).toEqual([
    ["Code", "at Wipe"],
    ["Tools", "postgres.database.executeQuery (at Wipe)"],
    ["Credentials", "Admin (at Wipe)"],
  ]);
});

test("an n8n parameter's new value is not taken for what is gained", () => {
  const excluding = (...excludeTools) => n8n.set("Wiki", { include: "except", includeTools: null, excludeTools });
  const before = n8n.edited(n8n.helpdesk, excluding("erase"), n8n.set("Chat", { public: false }));
  const glance = (edit) => atAGlance(gainsOf(n8n.compare(before, edit)));
  expect(glance(excluding("find"))).toEqual([["Tools", "at Wiki"]]);
  expect(glance(excluding())).toEqual([["Tools", "at Wiki"]]);
  expect(glance(n8n.set("Chat", { options: { allowFileUploads: true } }))).toEqual([["Triggers", "at Chat"]]);
});

test("no two kinds have one title", () => {
  expect(new Set(Object.values(KINDS).map(({ title }) => title)).size).toBe(Object.keys(KINDS).length);
});

test("a stored sentence loses its operations, and a name that imitates one does not", () => {
  expect(withoutOperations("a can use b (operation 0). c can use d (operation 12). And 2 more.")).toBe(
    "a can use b. c can use d. And 2 more.",
  );
  expect(withoutOperations('"a \\" (operation 1)" can use b (operation 0).')).toBe('"a \\" (operation 1)" can use b.');
});
