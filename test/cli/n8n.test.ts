import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { replace } from "../support/cases.js";
import { edited, exported, helpdesk, lookup, payout, set, stock, top } from "../support/n8n.js";
import { CLI, fixturePath, scratch, startNode } from "../support/processes.js";

const redirected = edited(payout, set("Receipt", { sendTo: "other@example.test" }));
const verdictsIn = ({ workflows }) =>
  workflows.map((each) => `${each.workflow} ${each.status} ${each.report?.verdict ?? "-"}`);

test("patch apply gives back the whole export, so that n8n can import it over the workflow", async () => {
  const { call, path } = scratch({
    "flow.json": { data: exported(payout) },
    "patch.json": [replace("/name", "Payouts")],
  });
  const { status } = await call([
    "patch",
    "apply",
    "--bundle",
    "flow.json",
    "--patch",
    "patch.json",
    "--out",
    "out.json",
  ]);
  expect(status).toBe(0);
  expect(JSON.parse(readFileSync(path("out.json"), "utf8"))).toEqual({
    data: { ...exported(payout), name: "Payouts" },
  });
});

test("a finding has its line in the file, under data too", async () => {
  const { call, path } = scratch({ "a.json": payout, "b.json": { data: exported(redirected) } });
  const [, line] = /at: b\.json:(\d+)/.exec((await call(["compare", "a.json", "b.json"])).stdout);
  expect(readFileSync(path("b.json"), "utf8").split("\n")[line - 1]).toContain('"sendTo": "other@example.test"');
});

test("compare pairs the workflows of two lists by id, else by name", async () => {
  const { call } = scratch({
    "old.json": [exported(payout), stock, exported(lookup)],
    "new.json": {
      data: [exported(helpdesk), stock, exported(edited(redirected, top({ name: "Renamed" })), "id-Payout")],
    },
  });
  const { status, json } = await call(["compare", "old.json", "new.json", "--json"]);
  expect([status, json().valid]).toEqual([1, false]);
  expect(verdictsIn(json())).toEqual([
    "Helpdesk added widened",
    "Stock unchanged -",
    "Renamed modified widened",
    "Lookup deleted accepted",
  ]);
  expect((await call(["compare", "old.json", "old.json"])).status).toBe(0);
});

test("a second workflow with an earlier one's id is new, and no other command takes a list", async () => {
  const { call } = scratch({ "one.json": [exported(payout)], "twice.json": [exported(payout), exported(payout)] });
  const { json } = await call(["compare", "one.json", "twice.json", "--json"]);
  expect(verdictsIn(json())).toEqual(["Payout unchanged -", "Payout added widened"]);
  expect(await call(["validate", "--bundle", "twice.json"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("list of"),
  });
});

test("the table and the parser are loaded only for an n8n workflow", async () => {
  const { folder } = scratch({
    "flow.json": lookup,
    "loaded.cjs": 'process.on("exit", () => console.error(Object.keys(require.cache).join("\\n")));',
  });
  async function loadedFor(file) {
    const { stderr } = await startNode(["--require", "./loaded.cjs", CLI, "validate", "--bundle", file], {
      cwd: folder,
    }).ended;
    return [...new Set(stderr.match(/n8n-types|acorn|eslint-scope/g))].sort();
  }
  expect(await loadedFor(fixturePath("release.bundle.json"))).toEqual([]);
  expect(await loadedFor("flow.json")).toEqual(["acorn", "eslint-scope", "n8n-types"]);
});
