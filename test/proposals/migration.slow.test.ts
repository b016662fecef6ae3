import { createPrivateKey } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newKey } from "../../src/receipts/keys.js";
import { replace } from "../support/cases.js";
import { patchgate, scratch } from "../support/processes.js";
import { at, describeStores, refusalOf, relabel, serving, verifiedHistory, widening } from "../support/store.js";

// The stores in `stored/` were written by released builds. Each but `schema-1` ran with a config, under the key whose
// seed is all zeros, and holds two revisions of `release` and a pending widening. `schema-1-killed` was ended by
// kill -9, so its second revision is only in its journal. `schema-3` also holds `writer`, a salvor agent, and
// `schema-4` holds `notes`, which is frozen and has a rejected change.

const STORED = "test/proposals/stored";
const TOKENS = { PATCHGATE_TOKEN: "agent", PATCHGATE_REVIEWER_TOKEN: "person" };
const ZERO_SEED = Buffer.concat([Buffer.from("302e020100300506032b657004220420", "hex"), Buffer.alloc(32)]);
const KEY = createPrivateKey({ key: ZERO_SEED, format: "der", type: "pkcs8" }).export({ type: "pkcs8", format: "pem" });
const CONFIG = { protect: { release: ["edit"] } };

const withKeptId = ({ patch }) => ({
  workflow: "release",
  patch: { schema_version: 1, id: "kept", operations: patch.operations },
});

function copyOf(name) {
  const folder = scratch({ "config.json": CONFIG, "new.pem": newKey().pem });
  cpSync(join(STORED, name), folder.path("store"), { recursive: true, filter: (file) => !/\.(json|sql)$/.test(file) });
  return folder;
}

/** The migration has made one event for each turn of each proposal, in the order of their times. */
async function expectEventsOfHistory(reader, proposals) {
  const events = await reader.events();
  expect(events.map(({ id }) => id)).toEqual(events.map((_, index) => index + 1));
  expect(events.map((event) => event.at)).toEqual(events.map((event) => event.at).sort());
  for (const { id, workflow, status, author, decision, revision, created_at, url } of proposals) {
    const held =
      status === "pending" || decision ? [{ type: "proposal.held", actor: author, at: created_at, url }] : [];
    const { predicate } = revision ? (await verifiedHistory(reader, workflow))[revision - 1] : {};
    const { approved_by, reason, findings, issued_at } = predicate ?? {};
    const ending = predicate
      ? [{ type: "revision.applied", actor: author, revision, approved_by, reason, findings, at: issued_at }]
      : decision
        ? [{ type: `proposal.${status}`, actor: decision.by, reason: decision.reason, at: decision.at }]
        : [];
    expect(events.filter(({ proposal }) => proposal === id)).toMatchObject([...held, ...ending]);
  }
}

test("a store of schema 1 remembers what was rejected, and a rollback knows what it undoes", async () => {
  const { path } = copyOf("schema-1");
  const service = await serving(["--store", path("store"), "--signing-key", path("new.pem")], TOKENS);
  const [agent, person] = [service.as("agent"), service.as("person")];
  const [, rejected, ...applied] = await agent.list("/v1/proposals");
  async function sentAgain({ id }) {
    const { change } = await agent.read(`/v1/proposals/${id}`);
    const base_revision = (await agent.read(at("release"))).revision;
    return (await agent.propose("release", { ...change, base_revision })).seen_before;
  }
  expect(await sentAgain(rejected)).toEqual({ proposal: rejected.id, ...rejected.decision });
  await person.approve(await person.propose("release", { revision: 1, base_revision: 3 }));
  expect(await sentAgain(applied[1])).toMatchObject({ proposal: applied[1].id });
  expect((await agent.list(at("release", "/revisions"))).filter(({ summary }) => !summary)).toEqual([]);
  expect((await agent.events("type=token.revoked")).map(({ summary }) => summary)).toEqual([
    "The agent's token old-bot was revoked.",
    "The agent's token agent was revoked.",
    "The reviewer's token reviewer was revoked.",
  ]);
});

test("until it is migrated, a store takes no token that its service would misread", () => {
  const token = (...args) => patchgate(["token", ...args, "--store", store]);
  const store = copyOf("schema-3").path("store");
  expect(token("add", "bot", "--role", "agent").status).toBe(0);
  for (const args of [
    ["add", "host", "--role", "viewer"],
    ["add", "temp", "--role", "agent", "--expires", "1h"],
    ["rotate", "bot"],
  ]) {
    expect(token(...args)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("Start this version of the service"),
    });
  }
  expect([token("revoke", "bot").status, token("list").stdout]).toEqual([
    0,
    expect.stringMatching(/^bot\tagent\trevoked [^\n]*\n$/),
  ]);
});

test("a store of schema 1 opens whole under a new key, and its history goes on", async () => {
  const { path } = copyOf("schema-1");
  const service = await serving(["--store", path("store"), "--signing-key", path("new.pem")], TOKENS);
  const person = service.as("person");
  for (const name of readdirSync(`${STORED}/schema-1`).filter((each) => each.endsWith(".json"))) {
    const [part, revision] = name.split(/[-.]/);
    const { text } = await person.get(at("release", `/${part}?revision=${revision}`));
    const withoutSecondSignature = name === "receipt-3.json" ? text.replace(/,\{"keyid":[^}]*\}/, "") : text;
    expect(withoutSecondSignature).toBe(readFileSync(`${STORED}/schema-1/${name}`, "utf8"));
  }
  const proposals = await person.list("/v1/proposals");
  expect(proposals.map(({ status }) => status)).toEqual(["pending", "rejected", "applied", "applied", "applied"]);
  for (const { id } of proposals) {
    expect(await person.read(`/v1/proposals/${id}/report?since=approved`)).toHaveProperty("graph_export");
  }
  await expectEventsOfHistory(person, proposals);
  expect((await person.approve(await person.read(`/v1/proposals/${proposals[0].id}`))).status).toBe(200);
  expect(await verifiedHistory(person, "release")).toHaveLength(4);
  expect(patchgate(["token", "list", "--store", path("store")]).stdout).toMatch(/^old-bot\tagent\trevoked/m);
});

test("a journal of schema 1 outlives the loss or corruption of its database, and is folded in once that is back", async () => {
  const { path, write } = copyOf("schema-1-killed");
  const args = ["--store", path("store"), "--config", path("config.json")];
  const database = readFileSync(path("store/patchgate.db"));
  rmSync(path("store/patchgate.db"));
  expect(refusalOf(args)).toContain("patchgate.db-wal");
  write({ "store/patchgate.db": Buffer.from(database).fill(0xff, 20_000) });
  expect(refusalOf(args)).toContain("corrupt");
  expect(
    readFileSync(path("store/patchgate.db-wal")).equals(readFileSync(`${STORED}/schema-1-killed/patchgate.db-wal`)),
  ).toBe(true);
  write({ "store/patchgate.db": database, "store/signing.pem": newKey().pem });
  expect(refusalOf(args)).toContain("--signing-key");
  write({ "store/signing.pem": KEY });
  const service = await serving(args, TOKENS);
  expect(await verifiedHistory(service.as("agent"), "release")).toHaveLength(2);
  const isWal = readFileSync(path("store/patchgate.db"))[18] === 2;
  expect([isWal, existsSync(path("store/patchgate.db-wal"))]).toEqual([false, false]);
});

describeStores((site, engine) => {
  async function restored(name) {
    if (engine === "SQLite") return copyOf(name).path("store");
    const location = await site.newLocation();
    await site.sql(readFileSync(join(STORED, name, "postgres.sql"), "utf8"), location);
    return location;
  }

  test.each([
    ["schema-1-killed", "1"],
    ["schema-2", "2"],
    ["schema-3", "3"],
    ["schema-4", "4"],
    ["schema-5", "5"],
  ])("%s remembers its config, its requests and its pending change", async (name, version) => {
    const location = await restored(name);
    const args = ["--store", location, "--signing-key", join(site.folder, "kept.pem")];
    writeFileSync(args[3], KEY);
    expect(patchgate(["token", "add", "bot", "--role", "agent", "--store", location]).status).toBe(0);
    expect(refusalOf(args)).toContain("--no-config");
    expect(await site.sql("select max(version) from schema_version", location)).toBe(version);

    const receipt = await site.sql("select receipt from revisions where revision = 2", location);
    const service = await serving([...args, "--config", site.save(CONFIG)], TOKENS);
    const [agent, person] = [service.as("agent"), service.as("person")];
    expect((await agent.get(at("release", "/receipt"))).text).toBe(receipt);
    await expectEventsOfHistory(agent, await agent.list("/v1/proposals"));
    expect((await agent.events("type=token.added")).at(-1).summary).toContain(" bot ");
    const [held, applied] = await agent.list("/v1/proposals");
    for (const route of [at("release"), `/v1/proposals/${applied.id}/report`, `/v1/proposals/${held.id}/report`]) {
      expect((await agent.read(route)).runtime).toBe("harn");
    }
    expect((await agent.read(at("release"))).name).toBe(Number(version) < 5 ? null : "Fix and release");
    const repeats = [
      [withKeptId(widening), held],
      [withKeptId(relabel("Say no")), applied],
      [{ ...withKeptId(relabel("Say no")), request_id: "relabel" }, applied],
    ];
    for (const [body, { id }] of repeats)
      expect(await agent.post("/v1/proposals", body)).toMatchObject({ status: 200, json: { id } });
    expect((await person.approve(held)).status).toBe(200);
    expect(await verifiedHistory(agent, "release")).toHaveLength(3);
    expect((await agent.read(at("release"))).name).toBe("Fix and release");
  });

  test("schema-3 serves another runtime's files as they were stored, and judges a change to them", async () => {
    const key = join(site.folder, "kept.pem");
    writeFileSync(key, KEY);
    const args = ["--store", await restored("schema-3"), "--signing-key", key, "--config", site.save(CONFIG)];
    const agent = (await serving(args, TOKENS)).as("agent");
    const [{ text, predicate }] = await verifiedHistory(agent, "writer");
    expect(predicate.runtime).toBe("salvor");
    const patch = [replace("/files/salvor.toml", JSON.parse(text).files["salvor.toml"].replace("steps = 20", ""))];
    expect(await agent.propose("writer", { patch })).toMatchObject({
      status: "pending",
      reasons: [{ kind: "budget" }],
    });
  });

  test("schema-4 keeps a workflow frozen, and knows its rejected change", async () => {
    const key = join(site.folder, "kept.pem");
    writeFileSync(key, KEY);
    const args = ["--store", await restored("schema-4"), "--signing-key", key, "--config", site.save(CONFIG)];
    const agent = (await serving(args, TOKENS)).as("agent");
    expect((await agent.read(at("notes"))).state).toBe("frozen");
    expect((await agent.propose("notes", relabel("Spam", "tell"))).seen_before).toMatchObject({ reason: "Not that" });
  });

  test.each([
    [{ failOn: ["text"] }, "Give --config"],
    [{ failOn: [], pinnedCeiling: {} }, "Give --ceiling"],
  ])("a store of schema 1 that ran under %j does not forget it", async (rules, remedy) => {
    const location = await restored("schema-1-killed");
    await site.sql(`update rules set settings = '${JSON.stringify(rules)}'`, location);
    expect(refusalOf(["--store", location, "--signing-key", site.keyFile])).toContain(remedy);
  });

  test.runIf(engine === "PostgreSQL")("a replica of schema 1 that still runs can make no revision", async () => {
    const id = await site.workflow();
    const asItWrites = `insert into workflows (id, revision, hash, approved_revision, updated_at, unsettled)
      values ('${id}', 2, '', 1, '', '[]') on conflict (id) do update set revision = 2`;
    await expect(site.sql(asItWrites)).rejects.toThrow("not-null");
  });
});
