import jsonPatch from "fast-json-patch";
import { expect, test } from "vitest";
import { applyPatch, compareBundles, validatePatch } from "../../../../src/index.js";
import {
  capsule,
  edge,
  fixture,
  graph,
  insert,
  judge,
  merge,
  patchOf,
  policy,
  problemOf,
  release,
  unlink,
  update,
} from "../../../support/cases.js";

const applied = (bundle, ...operations) => applyPatch({ bundle, patch: patchOf(operations) }).bundle;

test("each operation changes only what it names", () => {
  const result = applied(
    { ...release, from_a_newer_harn: [1] },
    insert("check", { kind: " ", prompt: null }),
    edge("edit", "check", "success"),
    edge("check", "approve"),
    unlink("edit", "approve"),
    capsule("check", "check", "Check it."),
    update("decline", { task_label: "Say why", prompt: null }),
    policy({ retry: { max_attempts: 1 }, catchup: null }),
  );
  const [first, , ...others] = release.workflow.edges;
  expect(result).toEqual(
    merge(release, {
      from_a_newer_harn: [1],
      workflow: {
        nodes: { check: { id: "check", kind: "stage" }, decline: { task_label: "Say why" } },
        edges: [first, ...others, { from: "edit", to: "check", branch: "success" }, { from: "check", to: "approve" }],
      },
      prompt_capsules: { check: { id: "check", node_id: "check", prompt: "Check it." } },
      policy: { retry: { max_attempts: 1, backoff: null } },
    }),
  );
});

test.each([
  [insert(" "), "operations", null],
  [insert("plan"), "workflow.nodes.plan", "plan"],
  [edge("ghost", "phantom"), "edges.from", "ghost"],
  [edge("plan", "constructor"), "edges.to", "constructor"],
  [edge("plan", "edit"), "edges", "plan"],
  [unlink("approve", "deploy"), "edges", "approve"],
  [unlink("approve", "deploy", "approved"), "workflow.nodes.deploy", "deploy"],
  [capsule("", "plan", "Text"), "prompt_capsules", null],
  [capsule("one", "ghost", "Text"), "prompt_capsules.one.node_id", "ghost"],
  [update("ghost", {}), "workflow.nodes.ghost", "ghost"],
])("%o fails at %s", (operation, path, node_id) => {
  expect(judge(release, operation).apply_errors).toMatchObject([{ op_index: 0, op: operation.op, path, node_id }]);
});

test("every failed operation is reported, and the rest of the report is about the unchanged bundle", () => {
  const report = judge(release, [
    insert("check"),
    edge("plan", "edti"),
    capsule("one", "plan", "A"),
    capsule("two", "plan", "B"),
  ]);
  expect(report.apply_errors).toMatchObject([
    { op_index: 1, pointer: "/operations/1/to", hint: "Did you mean `edit`?" },
    { op_index: 3 },
  ]);
  expect(report).toMatchObject({ graph_diff: { added_nodes: [], changes: [] }, hashes: { result: null }, notices: [] });
});

test("a patch needs a known version, an id and an operation, and version 2 to remove an edge", () => {
  expect(validatePatch({ bundle: release, patch: {} }).apply_errors).toMatchObject(
    Array(3).fill({ path: "patch", op_index: null }),
  );
  const patch = { ...patchOf(unlink("plan", "edit")), schema_version: 1 };
  expect(validatePatch({ bundle: release, patch }).apply_errors).toMatchObject([
    { path: "edges", code: "unknown_version" },
  ]);
});

test.each(["__proto__", "constructor", "10", "a/b~c", "é", "end"])("%s is an ordinary id", (id) => {
  const { report, bundle } = applyPatch({
    bundle: release,
    patch: patchOf(insert(id), edge("edit", id), capsule(id, id, "Text"), update(id, { prompt: "Text" })),
  });
  expect(report.graph_diff).toMatchObject({ added_nodes: [id], updated_capsules: [id] });
  expect(Object.getOwnPropertyDescriptor(bundle.workflow.nodes, id).value.prompt).toBe("Text");
  expect(judge(release, [insert(id, { tools: ["curl"] })]).verdict).toBe("widened");
});

test("a signature survives only a patch that changes nothing", () => {
  const triage = fixture("triage.bundle.json");
  expect(applied(triage, policy({ autonomy_tier: "suggest" })).signature).toEqual(triage.signature);
  expect(applied(triage, policy({ autonomy_tier: "shadow" })).signature).toBeNull();
});

test("apply gives no bundle for a rejected patch", () => {
  expect(problemOf(() => applied(release, edge("plan", "deploy")))).toMatchObject({
    status: 422,
    report: { verdict: "widened" },
  });
});

test("removing the first of many edges is one change, and any reordering replays", () => {
  const before = graph(Array.from({ length: 200 }, (_, at) => `n${at}>n${at + 1}`).join(" "));
  const changesTo = (edges) =>
    compareBundles({ before, after: merge(before, { workflow: { edges } }) }).graph_diff.changes;
  const { edges } = before.workflow;
  expect(changesTo(edges.slice(1))).toEqual([{ op: "remove", path: "/workflow/edges/0" }]);
  const shuffled = [...edges.slice(150), edges[3], ...edges.slice(0, 100).reverse()];
  expect(jsonPatch.applyPatch(structuredClone(before), changesTo(shuffled), true).newDocument.workflow.edges).toEqual(
    shuffled,
  );
});
