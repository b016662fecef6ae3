import { expect, test } from "vitest";
import { edge, graph, patchOf } from "../support/cases.js";
import { large, small, start } from "../support/service.js";

const heavy = { ...small, bundle: { ...small.bundle, metadata: { padding: Array(2_000_000).fill({}) } } };

test("a worker that runs out of memory costs one request", async () => {
  const { post } = await start(["--workers", "1", "--worker-heap", "48"]);
  expect((await (await post(heavy)).json()).detail).toContain("--worker-heap");
  expect((await post(large)).status).toBe(200);
});

test("and so does one whose last allocation is far past its heap", async () => {
  const { post, log } = await start(["--workers", "1", "--worker-heap", "32"]);
  const id = "é".repeat(3_000_000);
  expect((await post({ bundle: graph(`a>${id}`), patch: patchOf(edge("a", "a")) })).status).toBe(413);
  expect((await post(large)).status).toBe(200);
  // What the dying worker prints would not be JSON.
  expect(
    log()
      .split("\n")
      .filter((line) => line !== "" && !line.startsWith("{")),
  ).toEqual([]);
});

test.each([
  ["a flag", { nodeArgs: ["--max-old-space-size=4096"] }],
  ["NODE_OPTIONS", { env: { NODE_OPTIONS: "--max-old-space-size=4096" } }],
])("--worker-heap holds when %s gives the service another", async (_name, { env, nodeArgs }) => {
  const { post } = await start(["--worker-heap", "48"], env, nodeArgs);
  expect((await (await post(heavy)).json()).detail).toContain("--worker-heap");
});

test("a bundle of as many values as a body can hold is hashed within the default heap", async () => {
  const { post } = await start(["--workers", "1"]);
  const many = Array(5_500_000).fill({});
  const bundle = graph("a>b", { workflow: { nodes: { a: { metadata: { many } } } } });
  expect((await (await post({ bundle, patch: patchOf(edge("b", "a")) })).json()).hashes.result).toMatch(/^sha256:/);
});
