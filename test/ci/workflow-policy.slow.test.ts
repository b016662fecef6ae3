import { expect, test } from "vitest";
import { newKey } from "../../src/receipts/keys.js";
import { fixtureText } from "../support/cases.js";
import { scratch } from "../support/processes.js";
import { CONFIG, FILE, HARMLESS, notes, RECEIPT, repoWith, WIDE } from "../support/repositories.js";

const HELD = { workflows: { notes: { hold_all: true } } };
const { pem, publicLine } = newKey();
const reviewers = { "release-owner": publicLine };
const approve = (repo) =>
  repo.call(["approve", "--key", scratch({ key: pem }).path("key"), "--reason", "Agreed", "--yes"]);

test.each([
  ["an edit", HARMLESS],
  ["a deletion", { [FILE]: null, "other.bundle.json": notes([], { id: "other" }) }],
])("hold_all rejects %s, until a reviewer approves it", async (_name, files) => {
  const base = { "other.bundle.json": notes([], { id: "other" }) };
  expect((await repoWith(base).branch("work", files).check()).status).toBe(0);
  const repo = repoWith({ ...base, [CONFIG]: { ...HELD, reviewers } }).branch("work", files);
  expect(await repo.check()).toMatchObject({ status: 1, kinds: ["held_by_policy"] });
  expect((await approve(repo)).status).toBe(0);
  expect((await repo.check()).status).toBe(0);
  const { predicate } = JSON.parse(
    Buffer.from(JSON.parse(repo.git("add", "-A") || repo.git("show", `:${RECEIPT}`)).payload, "base64"),
  );
  expect(predicate.rules).toMatch(/^sha256:/);
});

test("a file that is only written another way is no change", async () => {
  const repo = repoWith({ [CONFIG]: HELD }).branch("work", { [FILE]: JSON.stringify(notes()) });
  expect((await repo.check()).status).toBe(0);
});

test("a workflow's own ceiling is the base's, and raising it loosens the config", async () => {
  const config = { reviewers, workflows: { notes: { ceiling: "./bounds/notes.json" } } };
  const base = { [CONFIG]: config, "bounds/notes.json": { tools: ["read_file"] } };
  const raised = { "bounds/notes.json": { tools: ["read_file", "shell"] } };
  const { report } = await repoWith(base)
    .branch("work", { ...raised, ...WIDE })
    .check();
  expect(report.files[0].report.capability_delta.widening.map(({ waivable }) => waivable)).toContain(false);

  const repo = repoWith(base).branch("work", raised);
  expect(await repo.check()).toMatchObject({
    status: 1,
    messages: expect.stringContaining("raises the ceiling to cover shell, for notes"),
  });
  await approve(repo);
  expect((await repo.check()).status).toBe(0);
  expect((await repo.write({ "bounds/notes.json": { tools: ["*"] } }).check()).status).toBe(1);
  expect(
    (
      await repoWith({ ...base, ...raised })
        .branch("work", base)
        .check()
    ).status,
  ).toBe(0);
});

test("a file that takes its id from its path cannot move out from under its policy", async () => {
  const text = fixtureText("runtimes/salvor.toml");
  const config = {
    bundles: [{ pattern: "agents/*.toml", from: "salvor" }],
    workflows: { "salvor:agents/prod*": { hold_all: true } },
  };
  const movedTo = (path) =>
    repoWith({ [CONFIG]: config, "agents/prod.toml": text })
      .branch("work", { "agents/prod.toml": null, [path]: text })
      .check();
  expect(await movedTo("agents/scratch.toml")).toMatchObject({ status: 1, kinds: ["held_by_policy"] });
  expect((await movedTo("agents/production.toml")).status).toBe(0);
});
