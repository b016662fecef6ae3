import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { workload } from "../../bench/workload.js";
import { bytesOfModel } from "../../src/proposals/judging/model-size.js";
import { forgetModels, modelOf } from "../../src/proposals/judging/models.js";
import { reviewPatch } from "../../src/report/review.js";
import { DEFAULT_SETTINGS } from "../../src/report/settings.js";
import { edge, insert, patchOf, update } from "../support/cases.js";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");
const { limits } = DEFAULT_SETTINGS;
const MIB = 2 ** 20;

function heapInUse() {
  collectGarbage();
  collectGarbage();
  return process.memoryUsage().heapUsed;
}

const COUNT = 10_000;
const each = (make, count = COUNT) => Array.from({ length: count }, (_, index) => make(index.toString(36))).join();
const bundleWith = (start, { nodes = "", workflow = "", rest = "" } = {}) =>
  `{"schema_version":1,"id":"a","version":"1"${rest},"workflow":{"id":"a","entry":"@"${workflow},"nodes":{"@":${start}${nodes}}}}`;
const withMetadata = (items) => bundleWith(`{"metadata":{"many":[${items}]}}`);
const names = each((id) => `"t${id}"`);
const edgesToAll = `,"edges":[${each((id) => `{"from":"@","to":"n${id}"}`, 300)}]`;

// Each is as costly in memory as its text can be.
const SHAPES = {
  "the workload": JSON.stringify(workload(2000).bundle),
  "empty nodes": bundleWith("{}", { nodes: `,${each((id) => `"n${id}":{}`)}` }),
  "numbered nodes": bundleWith("{}", { nodes: `,${each((id) => `"${Number.parseInt(id, 36)}":{"tools":"a"}`)}` }),
  edges: bundleWith("{}", { workflow: `,"edges":[${each(() => '{"from":"@","to":"@"}')}]` }),
  triggers: bundleWith("{}", { rest: `,"triggers":[${each(() => "{}")}]` }),
  "empty objects": withMetadata(each(() => "{}")),
  "objects that share no key": withMetadata(each((id) => `{"k${id}":0}`)),
  "spelt numbers": withMetadata(each(() => "[1.0]")),
  "spelt keys": withMetadata(each(() => '{"1":0}')),
  "wide text": withMetadata(`"${"λ".repeat(500_000)}"`),
  tools: bundleWith(`{"tools":[${names}]}`),
  "listed tools": bundleWith(`{"capability_policy":{"tools":[${names}]}}`),
  capabilities: bundleWith(`{"capability_policy":{"capabilities":{${each((id) => `"c${id}":["a"]`)}}}}`),
  roots: bundleWith(`{"capability_policy":{"workspace_roots":[${each((id) => `"${id}/a/b/c/d/e/f/g/h"`)}]}}`),
  "granted tools": bundleWith("{}", { rest: `,"policy":{"tool_policy":{${each((id) => `"t${id}":1`)}}}` }),
  capsules: bundleWith("{}", { rest: `,"prompt_capsules":{${each((id) => `"c${id}":{"node_id":"${id}"}`)}}` }),
  "nodes that each add to the workflow's denials": bundleWith("{}", {
    nodes: `,${each((id) => `"n${id}":{"tools":["t0"],"approval_policy":{"auto_deny":["d${id}"]}}`, 300)}`,
    workflow: `${edgesToAll},"approval_policy":{"auto_deny":[${each((id) => `"x${id}"`, 3000)}]}`,
  }),
};

function judgeAgainst(bundle) {
  const { entry } = bundle;
  const patch = patchOf(insert("new", { tools: ["t0"] }), edge(entry, "new"), update(entry, { tools: ["t1"] }));
  reviewPatch({ bundle, patch }, { ...DEFAULT_SETTINGS, view: "brief", limits: { ...limits, maxSteps: 1e10 } });
}

/** Gives what the model counts for, and holds on to nothing. */
function keep(text) {
  const model = modelOf(text, limits);
  judgeAgainst(model);
  return bytesOfModel(model, text);
}

test.each(Object.entries(SHAPES))("kept models hold no more than they count for: %s", (_name, text) => {
  forgetModels();
  const counted = keep(`${text} `) + keep(`${text}  `);
  // V8 itself holds on to parts of the last request.
  keep(bundleWith("{}"));
  const whileKept = heapInUse();
  forgetModels();
  const held = whileKept - heapInUse();
  expect(held).toBeGreaterThan(text.length);
  expect(held).toBeLessThan(counted);
});

test("however many bundles are judged, the kept ones fit in 64 MiB, and the last is among them", () => {
  forgetModels();
  const before = heapInUse();
  const texts = Array.from({ length: 60 }, (_, index) => SHAPES["empty nodes"] + " ".repeat(index));
  for (const text of texts) modelOf(text, limits);
  expect(heapInUse() - before).toBeLessThan(64 * MIB);
  expect(modelOf(texts.at(-1), limits)).toBe(modelOf(texts.at(-1), limits));
  forgetModels();
});
