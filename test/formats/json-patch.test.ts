import { describe, expect, test } from "vitest";
import { harn } from "../../src/formats/harn/index.js";
import { applyPatch, compareBundles, validatePatch } from "../../src/index.js";
import { client } from "../support/app.js";
import {
  add,
  copy,
  edge,
  erase,
  expectAccepted,
  insert,
  merge,
  move,
  patchOf,
  problemOf,
  release,
  remove,
  rename,
  replace,
  unlink,
  update,
  widenings,
} from "../support/cases.js";
import { sample } from "../support/documents.js";
import { BOTH_WAYS, LABELS, PAIRS, TRIPLES } from "./harn/rules/rules.js";

const LABEL = "/workflow/nodes/decline/task_label";
const holds = (path, value) => ({ op: "test", path, value });
const judge = (patch, bundle = release, options?) => validatePatch({ bundle, patch }, options);
const patched = (patch, bundle = release) => applyPatch({ bundle, patch }).bundle;
const withData = (metadata) => ({ ...release, metadata });
const { post } = client();

describe("each operation", () => {
  const data = { list: ["a", "b", "c"], map: { "x/y": 1, "~": 2, "": 3 } };
  const after = (...operations) => patched(operations, withData(data)).metadata;

  test.each([
    [add("/metadata/list/1", "n"), { list: ["a", "n", "b", "c"] }],
    [add("/metadata/list/3", "n"), { list: ["a", "b", "c", "n"] }],
    [add("/metadata/list/-", ["n"]), { list: ["a", "b", "c", ["n"]] }],
    [add("/metadata/map", null), { map: null }],
    [erase("/metadata/list/0"), { list: ["b", "c"] }],
    [erase("/metadata/map/x~1y"), { map: { "~": 2, "": 3 } }],
    [replace("/metadata/map/~0", false), { map: { "x/y": 1, "~": false, "": 3 } }],
    [replace("/metadata/map/", 4), { map: { "x/y": 1, "~": 2, "": 4 } }],
    [move("/metadata/list/0", "/metadata/list/2"), { list: ["b", "c", "a"] }],
    [move("/metadata/list", "/metadata/list"), {}],
    [move("/metadata/map/~0", "/metadata/map"), { map: 2 }],
    [copy("/metadata/list", "/metadata/list/0"), { list: [["a", "b", "c"], "a", "b", "c"] }],
    [holds("/metadata/map", { "": 3, "~": 2, "x/y": 1 }), {}],
    [{ ...erase("/metadata/list/0"), value: 1, from: 2, comment: "unknown keys" }, { list: ["b", "c"] }],
  ])("%j", (operation, changed) => {
    expect(after(operation)).toEqual({ ...data, ...changed });
  });

  test("a copy is its own value", () => {
    const { list, twin } = after(copy("/metadata/list", "/metadata/twin"), erase("/metadata/twin/0"));
    expect([list, twin]).toEqual([data.list, ["b", "c"]]);
  });

  test.each([
    [replace("/metadata/absent", 1), "unknown_path", "path"],
    [add("/metadata/absent/inner", 1), "unknown_path", "path"],
    [add("/metadata/list/4", 1), "unknown_path", "path"],
    [add("/metadata/list/01", 1), "unknown_path", "path"],
    [add("/metadata/list/-1", 1), "unknown_path", "path"],
    [add("/metadata/list/", 1), "unknown_path", "path"],
    [erase("/metadata/list/-"), "unknown_path", "path"],
    [add("/metadata/list/0/0", 1), "unknown_path", "path"],
    [holds("/metadata/list/length", 3), "unknown_path", "path"],
    [erase("/metadata/toString"), "unknown_path", "path"],
    [add("/metadata/__proto__/polluted", 1), "unknown_path", "path"],
    [add("/metadata/constructor/prototype/polluted", 1), "unknown_path", "path"],
    [copy("/metadata/constructor", "/metadata/taken"), "unknown_path", "from"],
    [move("/metadata/list/0", "/metadata/list/3"), "unknown_path", "path"],
    [move("/metadata/map", "/metadata/map/inner"), "bad_pointer", "path"],
    [copy("/metadata/map/~", "/name"), "bad_pointer", "from"],
    [holds("/metadata/map/~0", "2"), "test_failed", "value"],
    [holds("/metadata/list", ["a", "c", "b"]), "test_failed", "value"],
  ])("%j fails alone, and is named", (operation, code, field) => {
    const report = judge([replace(LABEL, "Say no"), operation, holds("/metadata", data)], withData(data));
    expect(report).toMatchObject({ verdict: "not_applied", hashes: { result: null } });
    expect(report.apply_errors).toMatchObject([{ code, op_index: 1, op: operation.op, pointer: `/1/${field}` }]);
    expect("polluted" in {}).toBe(false);
  });

  test.each([
    [{ op: "add", path: "/name" }, "/patch/1/value"],
    [{ op: "replace", value: 1 }, "/patch/1/path"],
    [{ op: "copy", path: "/name" }, "/patch/1/from"],
    [{ op: "remove", path: 7 }, "/patch/1/path"],
    [erase("workflow.nodes.plan"), "/patch/1/path"],
    [{ op: "repalce", path: "/name", value: 1 }, "/patch/1/op"],
    ["remove /name", "/patch/1"],
  ])("%j is malformed, and is named", (operation, pointer) => {
    const { status, errors } = problemOf(() => judge([replace(LABEL, "Say no"), operation]));
    expect([status, errors.map((each) => each.pointer)]).toEqual([400, [pointer]]);
  });

  test("a pointer that leads nowhere gets a hint for its slip", () => {
    const { apply_errors } = judge([
      replace("/workflow/nodes/plan/promt", ""),
      replace("/workflow/nodes/edit/prompt", ""),
      replace("/workflow/steps/plan", {}),
      add("/workflow/nodes/plan/prompt/-", ""),
    ]);
    expect(apply_errors.map(({ hint }) => hint)).toEqual([
      expect.stringContaining("prompt"),
      "Use add to set a key that is not there yet.",
      "The keys there are id, entry, nodes and edges.",
      "It is read and set whole, so end the pointer at /workflow/nodes/plan/prompt.",
    ]);
  });
});

describe("what is written stays as it was sent", () => {
  const bundle = JSON.stringify(withData("DATA")).replace('"DATA"', '{"id":9007199254740993,"list":[1.0,2e0,3]}');
  const send = async (operations) => post("/v1/patches/apply", `{"bundle":${bundle},"patch":[${operations}]}`);
  const dataIn = ({ text }) => /"metadata":(\{"id":9007.*?\})\}/.exec(text.slice(text.lastIndexOf('"bundle":')))?.[1];

  test("numbers keep their digits through a shift, a move and a copy", async () => {
    const answer = await send([
      '{"op":"add","path":"/metadata/list/0","value":0.50}',
      JSON.stringify(move("/metadata/list/1", "/metadata/list/-")),
      JSON.stringify(copy("/metadata/id", "/metadata/twin")),
    ]);
    expect(dataIn(answer)).toBe('{"id":9007199254740993,"list":[0.50,2e0,3,1.0],"twin":9007199254740993}');
  });

  test("a test tells apart integers that a double cannot, and not spellings", async () => {
    const statusOf = async (path, value) => (await send([`{"op":"test","path":"${path}","value":${value}}`])).status;
    expect(await statusOf("/metadata/id", "9007199254740993")).toBe(200);
    expect(await statusOf("/metadata/id", "9007199254740992")).toBe(422);
    expect(await statusOf("/metadata/list", "[1,2,3.0]")).toBe(200);
  });

  test("__proto__ is a key like any other", () => {
    const { metadata } = patched([add("/metadata/__proto__", {}), add("/metadata/__proto__/own", 1)], withData({}));
    expect([JSON.stringify(metadata), "own" in metadata]).toEqual(['{"__proto__":{"own":1}}', false]);
    const moved = patched([move("/metadata/__proto__", "/metadata/plain")], withData(metadata));
    expect(JSON.stringify(moved.metadata)).toBe('{"plain":{"own":1}}');
  });
});

describe("in a patch", () => {
  test("one field changes, and the rest of its policy stays", () => {
    const { nodes } = patched([replace("/workflow/nodes/plan/model_policy/model", "large")]).workflow;
    expect(nodes.plan.model_policy).toEqual({ model: "large", max_iterations: 8 });
  });

  test.each([
    [
      "repeat",
      add("/workflow/nodes/deploy/retry_policy", { max_attempts: 5 }),
      replace("/policy/retry/max_attempts", 1),
    ],
    ["trigger", add("/triggers/0/events/-", "issues.opened"), erase("/triggers/0/events/1")],
    ["autonomy_tier", replace("/policy/autonomy_tier", "act_auto"), replace("/policy/autonomy_tier", "suggest")],
  ])("a retry, a trigger and a tier are judged both ways: %s", (kind, wider, narrower) => {
    expect(widenings(judge([wider]))).toContain(kind);
    expectAccepted(judge([narrower]));
  });

  test("each operation sees what the other sort wrote", () => {
    const operations = [
      add("/workflow/nodes/log", { kind: "notification" }),
      add("/workflow/edges/-", { from: "decline", to: "log" }),
      rename("log", "note"),
      holds("/workflow/edges/4/to", "note"),
      insert("last", { kind: "notification" }),
      edge("note", "last"),
      replace("/workflow/edges/5/from", "decline"),
      remove("note"),
      holds("/workflow/edges/4", { from: "decline", to: "last" }),
    ];
    const { nodes, edges } = patched({ schema_version: 3, id: "mixed", operations }).workflow;
    expect([Object.keys(nodes).slice(5), edges.slice(4)]).toMatchObject([["last"], [{ from: "decline", to: "last" }]]);
  });

  test("a named operation needs a bundle, though the steps between need not be one", () => {
    const [breaks, mends] = [replace("/workflow/edges/0", 5), replace("/workflow/edges/0", release.workflow.edges[0])];
    const relabel = update("decline", { task_label: "Say no" });
    expectAccepted(judge([breaks, mends, relabel]));
    expect(judge([breaks, relabel, mends]).apply_errors).toMatchObject([{ code: "unreadable", op_index: 1 }]);
  });

  test.each([1, 2])("version %i cannot hold it", (schema_version) => {
    const { apply_errors } = judge({ ...patchOf(replace(LABEL, "Say no")), schema_version });
    expect(apply_errors).toMatchObject([{ code: "unknown_version", op_index: 0, pointer: "/operations/0/op" }]);
  });

  test("an empty list changes nothing", () => {
    const { verdict, patch_id, hashes, graph_diff } = judge([]);
    expect([verdict, patch_id, hashes.result, graph_diff.changes]).toEqual([
      "accepted",
      "json-patch",
      hashes.bundle,
      [],
    ]);
  });

  test("only a named removal fails for cutting off a node", () => {
    expect(judge([unlink("approve", "decline", "denied")]).apply_errors).toMatchObject([{ code: "unreachable" }]);
    const after = merge(release, { workflow: { edges: release.workflow.edges.slice(0, 3) } });
    const { verdict, hashes } = compareBundles({ before: release, after });
    expect(judge([erase("/workflow/edges/3")])).toMatchObject({ verdict, hashes: { result: hashes.result } });
  });

  test("only a named operation drops a signature", () => {
    const signed = { ...release, signature: { algorithm: "ed25519", public_key: "key", signature: "signed" } };
    expect(patched([replace(LABEL, "Say no")], signed).signature).toEqual(signed.signature);
    expect(patched([update("decline", { task_label: "Say no" })], signed).signature).toBeNull();
  });

  test.each([
    ["a number for its nodes", replace("/workflow/nodes", 5)],
    ["a list for the bundle", replace("", [])],
    ["nothing", erase("")],
    ["another runtime's files", replace("", sample("okbot").document)],
  ])("a result with %s is invalid, and names the operation", (_name, operation) => {
    const { verdict, hashes, bundle_validation } = judge([replace(LABEL, "Say no"), operation]);
    expect([verdict, hashes.result]).toEqual(["invalid", null]);
    expect(bundle_validation.errors).toMatchObject([{ code: "unreadable", op_index: 1 }]);
  });
});

describe("a limit holds after every operation", () => {
  const doubling = [0, 1, 2].map((index) => copy("/metadata", `/metadata/${index}`));
  const nesting = [0, 1, 2].map((depth) => add(`/metadata${"/in".repeat(depth + 1)}`, { in: [[[[[[[[0]]]]]]]] }));
  const nodes = ["a", "b", "c"].map((id) => copy("/workflow/nodes/decline", `/workflow/nodes/${id}`));
  const edges = [0, 1, 2].map(() => copy("/workflow/edges/0", "/workflow/edges/-"));

  test.each([
    ["maxBytes", 12_000, doubling],
    ["maxDepth", 13, nesting],
    ["maxNodes", 7, nodes],
    ["maxEdges", 6, edges],
  ])("%s", (limit, amount, growing) => {
    const bundle = withData({ text: "x".repeat(2000) });
    const undone = [replace("/metadata", {}), replace("/workflow", release.workflow)];
    const attempt = (operations) => judge([...operations, ...undone], bundle, { limits: { [limit]: amount } });
    expectAccepted(attempt(growing.slice(0, 2)));
    expect(problemOf(() => attempt(growing))).toMatchObject({
      status: 413,
      detail: expect.stringMatching(`^After operation 2, the document is past the limit of ${amount} `),
    });
  });

  test("copying and removing again is paid for", () => {
    const churn = Array.from({ length: 2000 }, () => [
      copy("/metadata/text", "/metadata/twin"),
      erase("/metadata/twin"),
    ]);
    const { status, detail } = problemOf(() => judge(churn.flat(), withData({ text: "x".repeat(1_000_000) })));
    expect([status, detail]).toEqual([413, expect.stringContaining("--max-steps")]);
  });
});

const ROWS = [...PAIRS, ...TRIPLES, ...BOTH_WAYS.map(([rule, kind, name, edit]) => [rule, kind, name, {}, edit])];

test.each(ROWS)("%s, %s: %s is laid to an operation that made it", (_rule, _kind, _name, narrow, wide) => {
  const [before, after] = [merge(release, narrow), merge(release, wide)];
  const { changes } = compareBundles({ before, after }).graph_diff;
  const patch = [add("/name", "Decoy"), ...changes, add("/workflow/nodes/decline/task_label", "Decoy")];
  const { widening } = validatePatch({ bundle: before, patch }, LABELS).capability_delta;
  expect(widening).not.toEqual([]);
  expect(widening.filter(({ op_index }) => !(op_index >= 1 && op_index <= changes.length))).toEqual([]);
});

describe("a repair", () => {
  const TOOLS = "/workflow/nodes/plan/capability_policy/tools";
  const relabel = replace(LABEL, "Say no");
  const kept = (...operations) => judge(operations).repair?.patch.operations;

  test("drops the operation that added the tool, and not its neighbour in the list", () => {
    const report = judge([erase(`${TOOLS}/1`), add(`${TOOLS}/-`, "curl"), relabel]);
    expect(report.capability_delta.widening).toMatchObject([{ to: "curl", op_index: 1 }]);
    expect(report.repair).toEqual({
      patch: { schema_version: 3, id: "json-patch", operations: [erase(`${TOOLS}/1`), relabel] },
      changes: [`Drops operation 1 (add ${TOOLS}/-): it widens.`],
    });
  });

  test("drops an operation whose index would now name another item", () => {
    expect(kept(add(`${TOOLS}/0`, "curl"), erase(`${TOOLS}/1`), relabel)).toEqual([relabel]);
    expect(kept(add(`${TOOLS}/1`, "curl"), erase(`${TOOLS}/0`), relabel)).toEqual([erase(`${TOOLS}/0`), relabel]);
  });

  test("drops what edits or links a node that it dropped", () => {
    const fetching = [
      add("/workflow/nodes/fetch", { kind: "action", capability_policy: { tools: ["curl"] } }),
      add("/workflow/nodes/fetch/task_label", "Fetch"),
      add("/workflow/edges/-", { from: "decline", to: "fetch" }),
    ];
    expect(kept(...fetching, relabel)).toEqual([relabel]);
  });

  test("is absent when nothing but a test would be left", () => {
    expect(judge([holds("/id", "release"), add(`${TOOLS}/-`, "curl")]).repair).toBeNull();
  });
});

describe("a patch for an older version", () => {
  const desks = (...list) => ({ ...release, metadata: { desks: list, note: "" } });
  const [a, b, c] = ["a", "b", "c"].map((name) => ({ name, open: true }));
  const closeB = replace("/metadata/desks/1/open", false);

  test.each([
    ["another field of its item changed", [closeB], desks(a, { ...b, floor: 2 }), false],
    ["an item came after it", [closeB], desks(a, b, c), false],
    ["it appends to a list that grew", [add("/metadata/desks/-", c)], desks(c, a, b), false],
    ["it sets a key beside one that changed", [replace("/metadata/note", "x")], desks(), false],
    ["its value changed", [closeB], desks(a, { ...b, open: null }), true],
    ["its index names another item", [closeB], desks(c, a, b), true],
    ["its item's name is no longer its own", [closeB], desks(b, { ...b, floor: 2 }), true],
    ["its item is gone", [closeB], desks(a), true],
    ["what it moves changed", [move("/metadata/desks/1", "/metadata/spare")], desks(a, { ...b, floor: 2 }), true],
    ["the key that it adds came", [add("/metadata/desks/1/floor", 1)], desks(a, { ...b, floor: 2 }), true],
    [
      "it shifts a list that changed further on",
      [erase("/metadata/desks/0"), erase("/metadata/desks/0")],
      desks(a, c),
      true,
    ],
    ["it replaces the whole", [replace("", release)], desks(a), true],
  ])("%s", (_name, patch, current, isConflict) => {
    expect(harn.overwrites(patch, desks(a, b), current)).toBe(isConflict);
    expect(harn.overwrites(patch, desks(a, b), desks(a, b))).toBe(false);
  });
});

test("a write to an object of many keys keeps the others, whatever their names", () => {
  const names = ["__proto__", "constructor", ...Array.from({ length: 200 }, (_, index) => `key_${index}`)];
  const metadata = Object.fromEntries(names.map((name) => [name, name]));
  const patch = [{ op: "remove", path: "/metadata/key_0" }];
  const { bundle } = applyPatch({ bundle: { ...release, metadata }, patch });
  expect(Object.entries(bundle.metadata)).toEqual(Object.entries(metadata).filter(([name]) => name !== "key_0"));
  expect(Object.getPrototypeOf(bundle.metadata)).toBe(Object.prototype);
  expect(Object.keys(metadata)).toEqual(names);
});
