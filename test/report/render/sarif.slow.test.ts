import { expect, test } from "vitest";
import { graph, onNode } from "../../support/cases.js";
import { scratch } from "../../support/processes.js";

const holding = (tools, prompt) => graph("a>b", onNode("a", { tools, prompt }));

test("a run keeps the 25,000 weightiest results, and says how many it left out", async () => {
  const tools = Array.from({ length: 25_010 }, (_, index) => `tool_${index}`);
  const { call } = scratch({ "a.json": holding(["read_file"], "Go"), "b.json": holding(tools, "Go on") });
  const [run] = (await call(["compare", "a.json", "b.json", "--format", "sarif"])).json().runs;
  expect(run.results).toHaveLength(25_000);
  expect(run.results.filter(({ level }) => level !== "error")).toEqual([]);
  expect(run.properties.omittedResults).toBe(11);
  expect(run.invocations[0].toolExecutionNotifications).toMatchObject([
    { message: { text: expect.stringContaining("Left out 11 results") } },
  ]);
});
