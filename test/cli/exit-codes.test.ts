import { expect, test } from "vitest";
import { OUTPUT_FORMATS } from "../../src/schema/orders.js";
import { edge, graph, patchOf, release, update } from "../support/cases.js";
import { scratch } from "../support/processes.js";

const longId = "n".repeat(5000);
const FILES = {
  "valid.json": release,
  "invalid.json": { ...release, version: "" },
  // Its graph export repeats the id so often that it alone passes a low limit of steps.
  "wordy.json": graph(`plan>${longId}`),
  "open.json": {},
  "reword.json": patchOf(update("plan", { prompt: "Plan well" })),
  "bypass.json": patchOf(edge("plan", "deploy")),
};

test.each([
  ["nested-ceiling --bundle valid.json --parent open.json", 0],
  ["nested-ceiling --bundle invalid.json --parent open.json", 1],
  ["validate --bundle invalid.json", 1],
  ["patch preview --bundle valid.json --patch bypass.json", 1],
  ["patch validate --bundle wordy.json --patch reword.json --max-steps 50000", 2],
  ["patch validate --bundle wordy.json --patch reword.json --max-steps 50000 --view brief", 0],
  ["patch preview --bundle wordy.json --patch reword.json --max-steps 50000 --view brief", 2],
])("%s exits %i in every format", async (command, status) => {
  const { call } = scratch(FILES);
  const statuses = [];
  for (const format of OUTPUT_FORMATS) statuses.push((await call([...command.split(" "), "--format", format])).status);
  expect(statuses).toEqual(OUTPUT_FORMATS.map(() => status));
});

test("nested-ceiling says why an invalid bundle does not pass", () => {
  const { stderr } = scratch(FILES).run(["nested-ceiling", "--bundle", "invalid.json", "--parent", "open.json"]);
  expect(stderr).toMatch(/^Invalid: .*version is blank/s);
});
