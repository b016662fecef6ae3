import { expect, test } from "vitest";
import { fixtureText, kindsOf, merge, onNode, patchOf, update } from "../support/cases.js";
import { scratch } from "../support/processes.js";
import { notes } from "../support/repositories.js";

const holding = (...tools) => onNode("plan", { capability_policy: { tools: ["read_file", ...tools] } });
const REWORDED = onNode("plan", { prompt: "Plan well" });
const HOSTED = onNode("plan", { model_policy: { provider: "hosted" } });

/** Compares the workflow of this id with an edit of it. */
async function compared(config, id, edit, files = {}, ...flags) {
  const before = notes([], { id });
  const { call } = scratch({ "config.json": config, "a.json": before, "b.json": merge(before, edit), ...files });
  return call(["compare", "a.json", "b.json", "--config", "config.json", "--json", ...flags]);
}
const reasons = async (...args) => (await compared(...args)).json().capability_delta.widening;
const kinds = async (...args) => kindsOf(await reasons(...args));

test.each([
  ["routine tools", { tools: { routine: ["search"] } }, holding("search"), [], ["tool"]],
  ["allow", { allow: ["provider"] }, HOSTED, [], ["provider"]],
  ["fail_on", { fail_on: ["text"] }, REWORDED, ["text"], []],
  ["hold_all", { hold_all: true }, REWORDED, ["held_by_policy"], []],
])(
  "an entry's %s holds for the workflows that its key matches, and no other",
  async (_name, entry, edit, inside, outside) => {
    for (const key of ["team-a", "team-*", "*-a"]) {
      const config = { workflows: { [key]: entry } };
      expect([await kinds(config, "team-a", edit), await kinds(config, "other", edit)], key).toEqual([inside, outside]);
    }
  },
);

test("lists are joined over the top level and every entry that matches", async () => {
  const routine = (tool) => ({ tools: { routine: [tool] } });
  const config = { ...routine("post"), workflows: { "team-*": routine("search"), "team-a": routine("lint") } };
  const edit = holding("post", "search", "lint");
  expect([await kinds(config, "team-a", edit), await kinds(config, "team-b", edit)]).toEqual([[], ["tool"]]);
});

test("a flow is checked where one end is marked for all, and the other for one workflow", async () => {
  const config = {
    tools: { routine: ["post"], private: ["read_file"] },
    workflows: { crm: { tools: { outward: ["post"] } } },
  };
  const posting = onNode("tell", { capability_policy: { tools: ["post"] } });
  expect([await kinds(config, "crm", posting), await kinds(config, "other", posting)]).toEqual([["data_flow"], []]);
  expect((await compared(config, "other", posting)).stderr).toBe("");
});

test("fail_on beats allow, wherever each is", async () => {
  const [allowing, failing] = [{ allow: ["provider"] }, { fail_on: ["provider"] }];
  for (const config of [
    { ...allowing, workflows: { eu: failing } },
    { ...failing, workflows: { eu: allowing } },
    { workflows: { "e*": allowing, "*u": failing } },
  ]) {
    expect(await kinds(config, "eu", HOSTED)).toEqual(["provider"]);
  }
});

test("a change cannot pick its policy by changing its id", async () => {
  const config = { workflows: { scratch: { tools: { routine: ["shell"] } }, prod: { hold_all: true } } };
  expect(await kinds(config, "prod", { ...holding("shell"), id: "scratch" })).toEqual([
    "held_by_policy",
    "tool",
    "unranked",
  ]);
});

test("a key that can be read in several ways tightens, and never loosens", async () => {
  const config = { workflows: { "team-*-eu": { allow: ["provider"], hold_all: true } } };
  expect(await kinds(config, "team-a-eu", HOSTED)).toEqual(["held_by_policy", "provider"]);
  expect((await compared(config, "other", {})).stderr).toContain("team-*-eu allows nothing");
});

test("every ceiling bounds, and with allow_within_ceiling only what all of them name is allowed", async () => {
  const files = {
    "all.json": { tools: ["read_file", "search", "lint"] },
    "own.json": { tools: ["read_file", "search", "shell"] },
  };
  const config = { ceiling: "all.json", workflows: { notes: { ceiling: "own.json" } } };
  async function answers(used, id) {
    const found = [];
    for (const tool of ["search", "lint", "shell"]) found.push(await reasons(used, id, holding(tool), files));
    return found.map((all) =>
      all.length === 0 ? "allowed" : all.every(({ waivable }) => waivable) ? "held" : "refused",
    );
  }
  expect(await answers(config, "notes")).toEqual(["held", "refused", "refused"]);
  expect(await answers(config, "blog")).toEqual(["held", "held", "refused"]);
  expect(await answers({ ...config, allow_within_ceiling: true }, "notes")).toEqual(["allowed", "refused", "refused"]);
});

test("a bundle beyond its own ceiling is valid, and nested-ceiling says what is beyond", async () => {
  const config = { workflows: { notes: { ceiling: "own.json", hold_all: true, fail_on: ["no_effect"] } } };
  const { call } = scratch({
    "config.json": config,
    "own.json": { tools: ["read_file"] },
    "a.json": notes(),
    "b.json": notes(["shell"]),
  });
  const status = async (command, file) => (await call([command, "--bundle", file, "--config", "config.json"])).status;
  expect([
    await status("validate", "b.json"),
    await status("nested-ceiling", "b.json"),
    await status("nested-ceiling", "a.json"),
  ]).toEqual([0, 1, 0]);
});

test("hold_all passes what changes nothing, and a waiver lifts it for one result alone", async () => {
  const config = { workflows: { prod: { hold_all: true } } };
  expect(await kinds(config, "prod", {})).toEqual([]);
  const [{ fingerprint }] = await reasons(config, "prod", REWORDED);
  const waived = (edit) => kinds(config, "prod", edit, {}, "--waive", fingerprint);
  expect([await waived(REWORDED), await waived({ name: "Other" })]).toEqual([[], ["held_by_policy"]]);
});

test("under hold_all a patch has no repair, in any view, and its headline says what it does", async () => {
  const patch = patchOf(
    update("plan", { capability_policy: { tools: ["read_file"], recursion_limit: 1 } }),
    update("tell", { tools: [{ name: "shell" }] }),
  );
  const { call } = scratch({
    "config.json": { workflows: { notes: { hold_all: true } } },
    "a.json": notes(),
    "p.json": patch,
  });
  const args = ["patch", "validate", "--bundle", "a.json", "--patch", "p.json", "--config", "config.json"];
  expect((await call([...args, "--json"])).json()).toMatchObject({ repair: null, checked: { hold_all: true } });
  expect(kindsOf((await call([...args, "--json", "--view", "verdict"])).json().capability_delta.widening)).toContain(
    "held_by_policy",
  );
  expect((await call(args)).stdout).toMatch(/^Rejected: tell can now use the tool shell/);
});

test("another runtime's file is known by its runtime and its path", async () => {
  const text = fixtureText("runtimes/salvor.toml");
  const files = { "agent.toml": text, "later.toml": `${text}# A comment\n` };
  async function status(key) {
    const { call } = scratch({ ...files, "config.json": { workflows: { [key]: { hold_all: true } } } });
    return (await call(["compare", "--from", "salvor", "agent.toml", "later.toml", "--config", "config.json"])).status;
  }
  expect([await status("salvor:agent*"), await status("salvor:later*")]).toEqual([1, 0]);
});

test.each([
  [{ hold_al: true }, "hold_all"],
  [{ allow: ["tool"] }, "tool"],
  [{ allow_within_ceiling: true }, "allow_within_ceiling"],
  [{ ceiling: "absent.json" }, "absent.json"],
])("the entry %j is refused, even where it does not match", async (entry, named) => {
  expect(await compared({ workflows: { other: entry } }, "notes", {})).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(named),
  });
});
