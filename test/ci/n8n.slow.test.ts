import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { newKey } from "../../src/receipts/keys.js";
import { change, edited, exported, helpdesk, payout, set, stock, top } from "../support/n8n.js";
import { scratch } from "../support/processes.js";
import { CONFIG, repoWith } from "../support/repositories.js";

const owner = newKey();
const config = { bundles: ["flows/*.json"], reviewers: { "release-owner": owner.publicLine } };
const mailingTo = (sendTo) => exported(edited(payout, set("Receipt", { sendTo })));
const approve = (repo) =>
  repo.call(["approve", "--yes", "--reason", "Agreed", "--key", scratch({ key: owner.pem }).path("key")]);
const changed = (before, after, more = {}) =>
  repoWith({ [CONFIG]: { ...config, ...more }, ...before }).branch("work", after);

test("an export that is only moved about passes, and one that widens needs a receipt", async () => {
  const file = "flows/payout.json";
  const moved = { ...exported(edited(payout, change("Pay", { position: [9, 9] }))), versionId: "v2", pinData: {} };
  const repo = changed({ [file]: exported(payout) }, { [file]: moved });
  expect(await repo.check()).toMatchObject({ status: 0, files: [`${file} modified accepted`] });
  expect(await repo.commit({ [file]: mailingTo("one@example.test") }).check()).toMatchObject({
    status: 1,
    kinds: ["target"],
  });
  expect((await approve(repo)).status).toBe(0);
  expect(await repo.commit().status()).toBe(0);
  expect(await repo.commit({ [file]: mailingTo("two@example.test") }).status()).toBe(1);
});

test("a new export is told by all that it may do", async () => {
  const repo = changed({}, { "flows/helpdesk.json": exported(helpdesk) });
  const { status, stdout } = await repo.text();
  expect(status).toBe(1);
  expect(stdout).toMatch(/An agent can call Mail, Review, Tickets and Wiki.*Mail waits for a yes to Review/s);
});

test("each workflow of a dump is judged and approved by itself", async () => {
  const file = "flows/all.json";
  const loosened = exported(edited(stock, change("Low", { disabled: true })));
  const repo = changed(
    { [file]: [exported(payout), exported(stock)] },
    { [file]: [exported(stock), mailingTo("one@example.test")] },
  );
  expect(await repo.check()).toMatchObject({ status: 1, kinds: ["target"] });
  await approve(repo);
  expect(existsSync(repo.path(`${file}.id-Payout.receipt.json`))).toBe(true);
  expect(await repo.commit().status()).toBe(0);
  expect(await repo.commit({ [file]: [loosened, mailingTo("one@example.test")] }).check()).toMatchObject({
    status: 1,
    kinds: ["guard"],
  });
});

test("a workflow cannot leave its policy behind, by a new name or by leaving a dump", async () => {
  const file = "flows/all.json";
  const policy = { workflows: { Payout: { hold_all: true } } };
  const before = { [file]: [exported(payout), exported(stock)] };
  const renamed = (workflow) => exported(edited(workflow, top({ name: "Other" })), `id-${workflow.name}`);
  const kindsAfter = async (...list) => (await changed(before, { [file]: list }, policy).check()).kinds;
  expect(await kindsAfter(renamed(payout), exported(stock))).toContain("held_by_policy");
  expect(await kindsAfter(exported(stock))).toEqual(["held_by_policy"]);
  expect(await kindsAfter(exported(payout), renamed(stock))).toEqual([]);
});
