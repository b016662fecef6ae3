import { expect, test } from "vitest";
import { graph, onNode } from "../support/cases.js";
import { scratch } from "../support/processes.js";

const holding = (tools, prompt = "Go") => graph("a>b", onNode("a", { tools, prompt }));

async function compared(after, ...flags) {
  const { call } = scratch({ "a.json": holding(["read_file"]), "b.json": after });
  return (await call(["compare", "a.json", "b.json", "--format", "sarif", ...flags])).json().runs[0];
}

const notificationsOf = (run) => run.invocations[0].toolExecutionNotifications.map(({ message }) => message.text);

test("a run keeps the 25,000 weightiest results, and says how many it left out", async () => {
  const tools = Array.from({ length: 25_010 }, (_, index) => `tool_${index}`);
  const run = await compared(holding(tools, "Go on"));
  expect(run.results).toHaveLength(25_000);
  expect(run.results.filter(({ level }) => level !== "error")).toEqual([]);
  expect(run.properties.omittedResults).toBe(11);
  expect(notificationsOf(run)).toEqual([expect.stringContaining("Left out 11 results")]);
});

test("a waived finding is counted, and is not a result", async () => {
  const after = holding(["curl", "shell"]);
  const unwaived = await compared(after);
  const [waived, open] = unwaived.results.map(({ partialFingerprints }) => partialFingerprints["patchgate/v1"]);
  expect(notificationsOf(unwaived)).toEqual([]);
  const run = await compared(after, "--waive", waived);
  expect(run.results.map(({ partialFingerprints }) => partialFingerprints["patchgate/v1"])).toEqual([open]);
  expect(notificationsOf(run)).toEqual(["Left out 1 waived finding."]);
});
