import fc from "fast-check";
import { expect, test } from "vitest";
import { bundleCeiling, previewBundle, validatePatch } from "../../../src/index.js";
import { callTool } from "../../../src/server/mcp/call.js";
import { fitJson } from "../../../src/server/mcp/fit.js";
import { listTools } from "../../../src/server/mcp/server.js";
import { TOOLS, toolsOffered } from "../../../src/server/mcp/tools.js";
import { DEFAULT_LIMITS } from "../../../src/util/limits.js";
import { edge, graph, insert, merge, onNode, patchOf, release, update } from "../../support/cases.js";
import { forAll } from "../../support/property.js";

const PATCH = "workflow_patch_validate";
const PREVIEW = "workflow_bundle_preview";
const CEILING = "workflow_bundle_capability_ceiling";

async function call(name, args) {
  const settings = { limits: DEFAULT_LIMITS, view: "full", failOn: [] };
  const result = await callTool(TOOLS[name], JSON.parse(JSON.stringify(args)), { settings });
  const json = JSON.stringify(result.structuredContent);
  const { text } = result.content[0];
  return { text, answer: JSON.parse(json), isError: result.isError, size: text.length + json.length };
}

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const chain = (count) => graph(times(count - 1, (at) => `n${at}>n${at + 1}`).join(" "));
const reword = patchOf(update("plan", { prompt: "Plan well" }));
const lint = (node = {}) => patchOf(insert("lint", { tools: ["lint_js"], ...node }), edge("edit", "lint"));

test.each([true, false])("no schema has a $ref, and no description is long (paths: %s)", (takesPaths) => {
  const descriptions = [];
  const text = JSON.stringify(listTools(toolsOffered(true), takesPaths), (key, value) => {
    if (key === "description") descriptions.push(value);
    return value;
  });
  expect(text).not.toMatch(/\$ref|\$defs|waive/);
  expect(text).toContain("tool_arg_constraints");
  expect(descriptions.filter(({ length }) => length > 1024)).toEqual([]);
});

test("a small answer is the brief report, and its text is enough for the next call", async () => {
  const { text, answer } = await call(PATCH, { bundle: release, patch: lint() });
  expect(answer).toEqual(validatePatch({ bundle: release, patch: lint() }, { view: "brief" }));
  for (const { detail, hint } of answer.capability_delta.widening) {
    expect(text).toContain(detail.slice(0, -1));
    expect(text).toContain(hint);
  }
  expect(text).toContain(answer.hashes.bundle);
  expect(text).not.toMatch(/waive|left out/);
  const repair = text.split("\n").find((line) => line.startsWith("{"));
  expect((await call(PATCH, { bundle: release, patch: repair })).text).toMatch(/^Accepted/);
});

test("the ceiling's text has the bundle's hash and every limit that is set", async () => {
  const { text, answer } = await call(CEILING, { bundle: release });
  expect(answer).toEqual(bundleCeiling({ bundle: release }));
  const limits = answer.nodes.flatMap((node) => Object.entries(node.limits));
  for (const [name, limit] of limits.filter(([, each]) => each !== null && each.length !== 0))
    expect(text).toContain(`"${name}":${JSON.stringify(limit)}`);
  expect(text).toContain(answer.bundle_hash);
});

test("a preview keeps its fields, and lists editable ones only for node_ids", async () => {
  const pointersOf = ({ graph }) =>
    [graph, ...graph.nodes].flatMap(({ editable_fields }) => editable_fields.map(({ json_pointer }) => json_pointer));
  const { answer } = await call(PREVIEW, { bundle: release });
  expect([Object.keys(answer), pointersOf(answer)]).toEqual([Object.keys(previewBundle({ bundle: release })), []]);
  const part = await call(PREVIEW, { bundle: release, node_ids: ["deploy"] });
  expect(pointersOf(part.answer)).toContain("/workflow/nodes/deploy/prompt");
  expect(pointersOf(part.answer).filter((pointer) => !pointer.includes("deploy"))).toEqual([]);
  expect(part.text).toContain("/workflow/nodes/deploy/prompt");
  const trigger = await call(PREVIEW, { bundle: release, node_ids: ["trigger/on-label"] });
  expect(pointersOf(trigger.answer)).toContain("/triggers/0/kind");
});

test.each([PREVIEW, CEILING])("%s says what it left out, and node_ids reaches that", async (name) => {
  const bundle = chain(3000);
  const whole = await call(name, { bundle });
  expect(whole.text).toMatch(/\d+ more left out.*node_ids/s);
  expect(whole.answer.left_out).toContain(`The last ${3000 - whole.answer.nodes.length} of 3000 items in /nodes.`);
  const part = await call(name, { bundle, node_ids: ["n999"] });
  expect([part.answer.nodes.map(({ id }) => id), part.text]).toEqual([["n999"], expect.stringContaining("- n999")]);
  expect((await call(name, { bundle, node_ids: ["n999x"] })).text).toContain("Did you mean `n999`?");
});

test("node_ids picks findings, and never the verdict", async () => {
  const { text, answer } = await call(PATCH, { bundle: release, patch: lint(), node_ids: ["plan"] });
  expect([answer.verdict, answer.capability_delta.widening, answer.left_out.length]).toEqual(["widened", [], 1]);
  expect(text).toMatch(/^Rejected.*other nodes/s);
});

const long = "\u0001é\u200b".repeat(20_000);
const names = times(1000, (at) => `tool_${at}`);
const wide = Object.fromEntries(names.map((name) => [name, [name]]));

test.each([
  ["many nodes", { bundle: chain(3000), patch: patchOf(edge("n0", "n9")) }],
  ["many findings", { bundle: release, patch: lint({ tools: names }) }],
  ["many errors", { bundle: { ...release, triggers: times(3000, () => ({})) }, patch: reword }],
  [
    "many faults",
    { bundle: { ...release, triggers: times(300, () => ({ metadata: { [long.slice(0, 999)]: 1 } })) }, patch: reword },
  ],
  ["long ids", { bundle: { ...graph(`a>${long}`), id: long, version: long }, patch: { ...lint(), id: long } }],
  [
    "wide limits",
    { bundle: merge(release, onNode("plan", { capability_policy: { capabilities: wide } })), patch: reword },
  ],
  ["a long repair", { bundle: release, patch: lint({ prompt: long }) }],
])("with %s, every answer is under 40,000 characters", async (_name, { bundle, patch }) => {
  for (const name of Object.keys(TOOLS)) {
    const { size, answer } = await call(name, name === PATCH ? { bundle, patch } : { bundle });
    expect(size).toBeLessThan(40_000);
    expect(Object.keys(answer).length).toBeGreaterThan(5);
  }
});

test("a repair is whole or absent, and comes before a flood of findings", async () => {
  const flooded = await call(PATCH, { bundle: release, patch: lint({ tools: names, prompt: "x".repeat(9000) }) });
  expect(flooded.text).toContain(JSON.stringify(flooded.answer.repair.patch));
  expect(flooded.answer.capability_delta.widening[0].hint).toBeTypeOf("string");
  const { answer, text } = await call(PATCH, { bundle: release, patch: lint({ prompt: long }) });
  expect([answer.repair, answer.left_out]).toEqual([null, expect.arrayContaining(["All of /repair."])]);
  expect(text).toContain("too long");
});

test("any value is cut to its room, and is said to be cut only if it is", () => {
  const value = fc.array(fc.jsonValue({ depthSize: "max", maxDepth: 4, stringUnit: "binary" }), { size: "medium" });
  forAll(fc.tuple(value, fc.integer({ min: 50, max: 5000 })), 300, ([list, room]) => {
    const whole = { list, map: { ...list }, text: JSON.stringify(list) };
    const { value: fitted, cuts } = fitJson(whole, room);
    expect(JSON.stringify(fitted).length).toBeLessThanOrEqual(room);
    expect(cuts.length === 0).toBe(JSON.stringify(fitted) === JSON.stringify(whole));
  });
});

test.each(["parent_ceiling", "expect_bundle_hash", "node_ids"])('"" for %s counts as absent', async (name) => {
  const plain = await call(PATCH, { bundle: release, patch: reword });
  expect(await call(PATCH, { bundle: release, patch: reword, [name]: "" })).toEqual(plain);
});

test.each([
  [{ parentCeiling: "" }, "Did you mean `parent_ceiling`?"],
  [{ nodeIds: [] }, "Did you mean `node_ids`?"],
  [{ waiv: [] }, "The arguments are: bundle, patch, parent_ceiling, expect_bundle_hash, node_ids."],
  [{ node_ids: "plan" }, '["plan"]'],
  [{ patch: "" }, ""],
])("%j is refused, and no hint offers waive", async (more, hint) => {
  const { isError, text, answer } = await call(PATCH, { bundle: release, patch: reword, ...more });
  expect([isError, text]).toEqual([true, expect.stringContaining(hint)]);
  expect(text + JSON.stringify(answer)).not.toContain("waive");
});
