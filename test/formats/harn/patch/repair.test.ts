import { describe, expect, test } from "vitest";
import { applyPatch } from "../../../../src/index.js";
import {
  capsule,
  edge,
  insert,
  judge,
  merge,
  onNode,
  policy,
  release,
  remove,
  rename,
  unlink,
  update,
} from "../../../support/cases.js";
import { flow } from "../../../support/flows.js";

const { plan, edit } = release.workflow.nodes;

function repaired(operations, ceiling?) {
  const { repair } = judge(release, operations, ceiling);
  return { ...repair, bundle: applyPatch({ bundle: release, patch: repair.patch, parent_ceiling: ceiling }).bundle };
}

test("limits that a replacement lost are copied back, and the narrowing is kept", () => {
  const { bundle, changes } = repaired(update("plan", { capability_policy: { tools: ["read_file"] } }));
  expect(bundle.workflow.nodes.plan.capability_policy).toEqual({ ...plan.capability_policy, tools: ["read_file"] });
  expect(changes).toContain("plan keeps its earlier workspace_roots.");
});

test("an excess tool is removed, and the rest of its node stays", () => {
  const { bundle, changes } = repaired([
    insert("extra", { task_label: "Look", tools: ["curl", "list_issues"] }),
    edge("plan", "extra"),
  ]);
  expect(bundle.workflow.nodes.extra).toMatchObject({ task_label: "Look", tools: ["list_issues"] });
  expect(changes).toEqual(["extra does not get curl, so it can no longer do its job."]);
});

test("a new holder gets the terms of the closest older one", () => {
  const { bundle } = repaired([insert("extra", { tools: ["write_file"] }), edge("plan", "extra")]);
  expect(bundle.workflow.nodes.extra).toMatchObject({
    tools: [edit.tools[0]],
    capability_policy: { side_effect_level: "workspace_write", workspace_roots: ["/srv/app"] },
    approval_policy: edit.approval_policy,
  });
});

test("the bundle's policy keeps its harmless part", () => {
  const { bundle } = repaired(
    policy({ autonomy_tier: "act_auto", approval_required: ["deploy"], tool_policy: { curl: false } }),
  );
  expect(bundle.policy).toEqual(
    merge(release.policy, {
      approval_required: ["github.merge", "deploy"],
      tool_policy: { curl: false, list_issues: null },
    }),
  );
});

test("what still offends is dropped, with what depends on it", () => {
  const { patch, changes } = repaired([
    capsule("brief", "plan", "Be brief."),
    edge("edit", "deploy"),
    unlink("approve", "deploy", "approved"),
  ]);
  expect(patch.operations.map(({ op }) => op)).toEqual(["upsert_prompt_capsule"]);
  expect(changes).toHaveLength(2);
});

test("there is none when nothing is left, when the fault is not widening, or when the excess is old", () => {
  expect(judge(release, policy({ autonomy_tier: "act_auto" })).repair).toBeNull();
  expect(judge(release, [update("plan", { capability_policy: {} })]).repair).toBeNull();
  expect(judge(release, [insert("extra"), edge("plan", "deploy"), edge("plan", "ghost")]).repair).toBeNull();
  expect(judge(release, insert("extra"), { tools: ["deploy"] }).repair).toBeNull();
});

describe("a repair never leaves an empty list, which is no limit", () => {
  const newNode = (node) => [insert("extra", node), edge("plan", "extra")];
  const bare = { kind: "notification", task_label: "Tell the reporter" };
  test.each([
    [{ capability_policy: { tools: ["curl"] } }, { tools_restricted: true }],
    [{ tools: ["curl", "read_file"], capability_policy: { tools: ["curl"] } }, { tools_restricted: true }],
    [{ capability_policy: { capabilities: { net: ["get", "put"] } } }, { capabilities_restricted: true }],
    [
      { capability_policy: { capabilities: { net: [], workspace: ["list"] } } },
      { capabilities: { workspace: ["list"] } },
    ],
  ])("%j becomes %j", (fields, capability_policy) => {
    const { extra } = repaired(newNode(fields)).bundle.workflow.nodes;
    expect([extra.capability_policy, extra.tools ?? []]).toEqual([capability_policy, []]);
    const { decline } = repaired(update("decline", fields)).bundle.workflow.nodes;
    expect({ ...decline, tools: decline.tools ?? [] }).toEqual({ ...bare, capability_policy, tools: [] });
  });

  test("where none cannot be written, the operation is dropped", () => {
    const harmless = update("plan", { prompt: "Plan twice." });
    const { patch } = repaired([harmless, ...newNode({ capability_policy: { workspace_roots: ["/etc"] } })]);
    expect(patch.operations).toEqual([harmless]);
    const { bundle } = repaired(newNode({ capability_policy: { workspace_roots: ["/etc", "/srv/app"] } }));
    expect(bundle.workflow.nodes.extra.capability_policy).toEqual({ workspace_roots: ["/srv/app"] });
  });
});

test("a limit that left with an annotated tool is written out", () => {
  const bundle = merge(
    release,
    onNode("decline", { tools: [{ name: "read", policy: { side_effect_level: "read_only" } }, "count"] }),
  );
  expect(judge(bundle, update("decline", { tools: ["count"] })).repair.patch.operations).toEqual([
    update("decline", { tools: ["count"], capability_policy: { side_effect_level: "read_only" } }),
  ]);
});

describe("a repair that drops an edge", () => {
  const bundle = flow("s>gate gate>pay:approved pay>test test>end:success test>tell:failed tell>pause");
  const reword = update("s", { task_label: "Start" });
  const retry = edge("test", "pay", "failed");
  const repairOf = (...operations) => judge(bundle, [reword, ...operations.flat()]).repair?.patch.operations;

  test.each([
    ["the edge that it replaced", [retry, unlink("test", "tell", "failed"), remove("tell"), remove("pause")]],
    ["the nodes that it replaced", [remove("tell"), remove("pause"), retry]],
    [
      "those under another id",
      [rename("test", "probe"), remove("tell"), remove("pause"), edge("probe", "pay", "failed")],
    ],
    [
      "those that a way through a new node replaced",
      [
        insert("wait", { kind: "wait" }),
        edge("test", "wait", "failed"),
        edge("wait", "pay"),
        remove("tell"),
        remove("pause"),
      ],
    ],
  ])("does not remove %s", (_name, operations) => {
    const kept = repairOf(operations);
    expect(kept).toContainEqual(reword);
    expect(kept.filter(({ op }) => op.startsWith("remove"))).toEqual([]);
  });

  test("keeps a removal elsewhere", () => {
    expect(repairOf(edge("s", "pay"), remove("pause"))).toEqual([reword, remove("pause")]);
  });
});

test("a repair keeps the last holder of a granted tool", () => {
  const bundle = merge(release, onNode("decline", { tools: ["list_issues"] }));
  const operations = [update("plan", { prompt: "Plan twice." }), update("decline", { tools: [] })];
  expect(judge(bundle, operations)).toMatchObject({
    capability_delta: { widening: [{ kind: "unheld_grant", op_index: 1 }] },
    repair: { patch: { operations: operations.slice(0, 1) } },
  });
});
