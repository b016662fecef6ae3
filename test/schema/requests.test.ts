import { expect, test } from "vitest";
import { validatePatch } from "../../src/index.js";
import { client } from "../support/app.js";
import { fixtureText, insert, patchOf, problemOf, release, update } from "../support/cases.js";

const { post } = client();
const route = "/v1/patches/validate";
const text = fixtureText("requests/rejected.json");
const request = JSON.parse(text);
const withMetadata = (json) => text.replace('"name":', `"metadata": ${json}, "name":`);

test.each([
  ["a byte order mark and CRLF", `\uFEFF${text.replaceAll("\n", "\r\n")}`],
  ["UTF-16, little-endian", Buffer.from(`\uFEFF${text}`, "utf16le")],
  ["UTF-16, big-endian", Buffer.from(`\uFEFF${text}`, "utf16le").swap16()],
  [
    "parts as strings",
    {
      bundle: JSON.stringify(request.bundle),
      patch: { ...request.patch, operations: JSON.stringify(request.patch.operations) },
    },
  ],
  ["a code fence", { ...request, patch: `\n\`\`\`json\n${JSON.stringify(request.patch)}\n\`\`\`\n` }],
])("%s gives the same report as a clean request", async (_name, body) => {
  expect((await post(route, body)).text).toBe(JSON.stringify(validatePatch(request)));
});

test.each([
  ["", "empty"],
  ["[]", "is a list"],
  ['{"bundle": {"id": "a"', "line 1, column 22: the text is cut off"],
  ['{\n  // why\n  "bundle": {}\n}', "line 2, column 3: a comment"],
  ['{"bundle": [1,],}', "a trailing comma"],
  ["```json\n{}\n```", "a Markdown code fence"],
  ['{\n<<<<<<< HEAD\n"bundle": {}\n=======\n>>>>>>> main\n}', "line 2, column 1: a merge conflict marker"],
  ["{“bundle”: 1}", "unexpected"],
  ['{"a": 1} {"a": 2}', "more text follows"],
  ['{"patch": {"id": "a", "\\u0069d": "b"}}', "The key id appears twice"],
  ['{"bundle": {"schema_version": 1e999}}', "out of range"],
  [Buffer.from('{"bundle": "caf\xe9"}', "latin1"), "not valid UTF-8"],
  [Buffer.from(text, "utf16le"), "without a byte order mark"],
])("broken text gets a 400 that names the cause (%#)", async (body, cause) => {
  const { status, json } = await post(route, body);
  expect([status, json.errors[0].message]).toEqual([400, expect.stringContaining(cause)]);
});

test("one error lists every fault, each with its place, line and hint", async () => {
  const patch = patchOf(
    { op: "insert-node" },
    { op: "insert_node", nodeId: "a" },
    update("plan", { capability_policy: { tools: "read_file" } }),
    { op: "add_edge", from: "a" },
  );
  const { json } = await post(route, {
    bundle: release,
    patch: JSON.stringify(patch, null, 1),
    parent_ceiling: { side_effect_level: "read-only" },
    waiver: [],
  });
  expect(json.errors.map(({ pointer, op_index, hint, line }) => [pointer, op_index, line, hint]).sort()).toEqual([
    ["/parent_ceiling/side_effect_level", null, 1, "Did you mean `read_only`?"],
    ["/patch/operations/0/op", 0, 6, "Did you mean `insert_node`?"],
    ["/patch/operations/1/nodeId", 1, 10, "Did you mean `node_id`?"],
    ["/patch/operations/2/policy/capability_policy/tools", 2, 17, "Make it a list."],
    ["/patch/operations/3/to", 3, 21, 'Add "to", as a string.'],
    ["/waiver", null, 1, "Did you mean `waive`?"],
  ]);
});

test("a million faults give the first hundred", async () => {
  const { json } = await post(route, { bundle: { ...release, triggers: Array(1_000_000).fill(1) }, patch: {} });
  expect(json.errors).toHaveLength(100);
});

test("a part is unwrapped only once", async () => {
  expect((await post(route, { ...request, patch: JSON.stringify(JSON.stringify(request.patch)) })).status).toBe(400);
});

test("a key named __proto__ is checked like any other", async () => {
  const { json } = await post(route, text.replace('"plan": {', '"__proto__": {"kind": 7}, "plan": {'));
  expect(json.errors).toMatchObject([{ pointer: "/bundle/workflow/nodes/__proto__/kind" }]);
});

test("what newer Harn adds is accepted in a patch", () => {
  const capability_policy = { tools_restricted: true, tool_annotations: { a: { idempotent: true } } };
  expect(
    validatePatch({
      bundle: release,
      patch: {
        $schema: "patch.json",
        ...patchOf(insert("a", { capability_policy, model_policy: { stall_diagnostics: {} } })),
      },
    }).valid,
  ).toBe(true);
});

test.each([
  ["maxBytes", text.length - 1, "--max-bytes"],
  ["maxDepth", 5, "--max-depth"],
  ["maxNodes", 5, "--max-nodes"],
  ["maxEdges", 5, "--max-edges"],
  ["maxOperations", 3, "--max-operations"],
])("past %s the answer is a 413 that names it", async (limit, value, flag) => {
  const { status, json } = await client({ limits: { [limit]: value } }).post(route, text);
  expect([status, json.detail]).toEqual([413, expect.stringContaining(flag)]);
});

test("very deep input is refused, as text, as a string part and as a value", async () => {
  const deep = `${"[".repeat(100_000)}${"]".repeat(100_000)}`;
  expect((await post(route, withMetadata(deep))).status).toBe(413);
  expect((await post(route, { ...request, patch: deep })).status).toBe(413);
  const loop = { ...release, metadata: {} };
  loop.metadata.self = loop;
  expect(problemOf(() => validatePatch({ ...request, bundle: loop })).status).toBe(413);
});

test("the library refuses what is not JSON", () => {
  for (const value of [Number.NaN, 1n, new Map(), () => 1]) {
    expect(
      problemOf(() => validatePatch({ ...request, bundle: { ...release, metadata: { value } } })).errors,
    ).toMatchObject([{ pointer: "/bundle/metadata/value" }]);
  }
});

test("numbers and key order come back from apply as they were sent, in the bundle and in the patch", async () => {
  const odd = '{"b":9007199254740993,"10":1.0,"2":[1E3,-0]}';
  const sent = JSON.stringify({
    bundle: { ...release, metadata: "ODD" },
    patch: patchOf(insert("7", { metadata: "ODD" })),
  }).replaceAll('"ODD"', odd);
  const answer = (await post("/v1/patches/apply", sent)).text;
  expect(answer.slice(answer.lastIndexOf('"bundle":{')).split(odd)).toHaveLength(3);
});

test("a change in the last digit of a large integer is seen", async () => {
  const sides = { before: { ...release, quota: "ONE" }, after: { ...release, quota: "TWO" } };
  const { json, text: answer } = await post(
    "/v1/bundles/compare",
    JSON.stringify(sides).replace('"ONE"', "9007199254740992").replace('"TWO"', "9007199254740993"),
  );
  expect(json.verdict).toBe("widened");
  expect(json.hashes.result).not.toBe(json.hashes.bundle);
  expect(answer).toContain('{"op":"replace","path":"/quota","value":9007199254740993}');
});
