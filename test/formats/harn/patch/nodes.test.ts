import { describe, expect, test } from "vitest";
import { applyPatch, validatePatch } from "../../../../src/index.js";
import { client } from "../../../support/app.js";
import {
  capsule,
  EVERY_RISK_ALLOWED,
  edge,
  graph,
  insert,
  judge,
  merge,
  onNode,
  patchOf,
  release,
  remove,
  rename,
  renamed,
  update,
} from "../../../support/cases.js";

const applied = (bundle, ...operations) =>
  applyPatch({ bundle, patch: patchOf(operations) }, EVERY_RISK_ALLOWED).bundle;
const named = (id) => ({
  policy: { approval_required: ["first", id, "last"] },
  prompt_capsules: { brief: { id: "brief", node_id: id, prompt: "Go." } },
});

describe("remove_node", () => {
  test("takes the node's edges, capsule and entry", () => {
    const result = applied(graph("a>b b>b b>c", named("b")), remove("b"), edge("a", "c"));
    expect(result).toEqual(graph("a>c", { policy: { approval_required: ["first", "last"] }, prompt_capsules: {} }));
  });

  test("frees its id and its capsule for later operations", () => {
    const operations = [remove("b"), insert("b", { kind: "action" }), edge("a", "b"), capsule("other", "b", "Go on.")];
    expect(
      Object.keys(
        applied(graph("a>b", { prompt_capsules: named("b").prompt_capsules }), ...operations).prompt_capsules,
      ),
    ).toEqual(["other"]);
  });

  test("is blamed for the entry of a tool that leaves with it", () => {
    const bundle = graph("a>b", { ...named("b"), ...onNode("a", { tools: ["b"] }) });
    const { widening } = judge(bundle, [update("a", { prompt: "Go." }), remove("b")]).capability_delta;
    expect(widening).toMatchObject([{ kind: "approval_required", op_index: 1 }, { kind: "unguarded_node" }]);
  });
});

describe("rename_node", () => {
  test("reaches every reference, and keeps the node's place", () => {
    const bundle = merge(release, named("plan"));
    const result = applied(bundle, rename("plan", "think"), rename("edit", "x"), rename("x", "fix"));
    expect(JSON.stringify(result)).toBe(JSON.stringify(renamed(bundle, { plan: "think", edit: "fix" })));
    expect(bundle).toEqual(merge(release, named("plan")));
  });

  test("keeps its place even under an id that is a number", async () => {
    const body = { bundle: graph("a>b", onNode("b", { id: "b" })), patch: patchOf(rename("b", "1")) };
    expect((await client().post("/v1/patches/apply", body)).text).toContain(
      '"a":{"kind":"action"},"1":{"kind":"action","id":"1"}',
    );
  });

  test("writes an empty entry out, so that it does not move", () => {
    expect(applied(graph("b>c", { workflow: { entry: "" } }), rename("c", "a")).workflow.entry).toBe("b");
  });

  test("keeps an entry that also names a tool", () => {
    const result = applied(merge(release, named("deploy")), rename("deploy", "ship"));
    expect(result.policy.approval_required).toEqual(["first", "deploy", "ship", "last"]);
  });

  test("leaves each finding with the operation that caused it", () => {
    const operations = [
      update("plan", { approval_policy: {} }),
      edge("edit", "deploy"),
      rename("edit", "fix"),
      insert("a"),
      rename("a", "github.merge"),
    ];
    const { widening } = judge(release, operations).capability_delta;
    expect(widening.map(({ kind, op_index }) => [kind, op_index])).toEqual([
      ["approval_bypass", 1],
      ["approval_policy", 0],
      ["approval_required", 4],
    ]);
    const onNew = judge(release, [insert("a"), update("a", { tools: ["curl"] }), rename("a", "b")]);
    expect(onNew.capability_delta.widening).toMatchObject([{ node_id: "b", op_index: 1 }]);
  });
});

test.each([
  [[remove("ghost")], "ghost", "unknown_node"],
  [[remove("a")], "a", "is_start"],
  [[rename("d", "e"), remove("e")], "e", "is_start"],
  [[rename("c", "e"), remove("b"), update("a", {})], "e", "unreachable"],
  [[rename("ghost", "e")], "ghost", "unknown_node"],
  [[rename("b", "c")], "c", "duplicate"],
  [[rename("b", " ")], " ", "blank"],
  [[remove("c")], "c", "unknown_version", 1],
  [[rename("b", "e")], "b", "unknown_version", 1],
])("%j fails at the node %j", (operations, node_id, code, schema_version = 2) => {
  const bundle = graph("a>b b>c a>d", {
    triggers: [{ id: "hook", kind: "manual", node_id: "d" }],
    workflow: { entry: "" },
  });
  const op_index = operations.findLastIndex(({ op }) => op.endsWith("_node"));
  const { apply_errors } = validatePatch({ bundle, patch: { ...patchOf(operations), schema_version } });
  expect(apply_errors).toMatchObject([
    { code, path: `workflow.nodes.${node_id}`, node_id, op_index, op: operations[op_index].op },
  ]);
});
