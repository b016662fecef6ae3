import { expect, test } from "vitest";
import { graph, onNode } from "../../support/cases.js";
import { scratch } from "../../support/processes.js";

const holding = (tools) => graph("a>b", onNode("a", { tools }));

async function compared(after, ...flags) {
  const { call } = scratch({ "a.json": holding(["read_file"]), "b.json": after });
  return (await call(["compare", "a.json", "b.json", "--format", "sarif", ...flags])).json().runs[0];
}

const notificationsOf = (run) => run.invocations[0].toolExecutionNotifications.map(({ message }) => message.text);

test("a waived finding is counted, and is not a result", async () => {
  const after = holding(["curl", "shell"]);
  const unwaived = await compared(after);
  const [waived, open] = unwaived.results.map(({ partialFingerprints }) => partialFingerprints["patchgate/v1"]);
  expect(notificationsOf(unwaived)).toEqual([]);
  const run = await compared(after, "--waive", waived);
  expect(run.results.map(({ partialFingerprints }) => partialFingerprints["patchgate/v1"])).toEqual([open]);
  expect(notificationsOf(run)).toEqual(["Left out 1 waived finding."]);
});
