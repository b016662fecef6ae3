import { createHash } from "node:crypto";
import { chmodSync, chownSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { newKey } from "../../src/receipts/keys.js";
import { release } from "../support/cases.js";
import { patchgate, scratch } from "../support/processes.js";
import { at, callerAt, describeStores, refusalOf, relabel, SITE_TOKEN, serving, widening } from "../support/store.js";

const PERSON = { PATCHGATE_REVIEWER_TOKEN: "person" };
const ADD_TOKEN = ["token", "add", "bot", "--role", "agent", "--store"];

/** Starts a service, has it sign one revision, and kills it. */
async function use(args, env = PERSON, tokenFile?) {
  const service = await serving(args, env);
  const person = service.as(tokenFile ? readFileSync(tokenFile, "utf8").trim() : "person");
  expect((await person.approve(await person.propose("release", { bundle: release }))).status).toBe(200);
  await service.kill();
}

const contentsOf = (folder) =>
  readdirSync(folder).map((name) => [
    name,
    createHash("sha256")
      .update(readFileSync(`${folder}/${name}`))
      .digest("hex"),
  ]);

function expectUntouched(folder, args, cause) {
  const before = contentsOf(folder);
  expect(refusalOf(["--store", folder, ...args])).toMatch(cause);
  expect(contentsOf(folder)).toEqual(before);
}

test("a store that has signed starts only with a key that is given, or is its own and was last in use", async () => {
  const { path } = scratch({ "given.pem": newKey().pem });
  const [store, own] = [path("store"), path("store/signing.pem")];
  const keysUnder = async (...flags) => {
    const service = await serving(["--store", store, ...flags]);
    return (await service.as().read("/v1/keys").finally(service.kill)).keys.map(({ keyid }) => keyid);
  };
  await use(["--store", store]);
  const [ownId] = await keysUnder();
  const [givenId] = await keysUnder("--signing-key", path("given.pem"));
  expectUntouched(store, [], /not known to be the key last in use.*--signing-key/);
  expect(await keysUnder("--signing-key", own)).toEqual([ownId, givenId]);
  expect(await keysUnder()).toEqual([ownId, givenId]);
  rmSync(own);
  expectUntouched(store, [], /is not there.*--signing-key/);
});

test.each([
  ["gone", (file) => rmSync(file), /gone or empty.*backup/],
  ["empty", (file) => writeFileSync(file, ""), /gone or empty.*backup/],
  ["text", (file) => writeFileSync(file, "not a database, but long enough to be read"), /corrupt.*backup/],
  ["cut short", (file) => writeFileSync(file, readFileSync(file).subarray(0, 50_000)), /corrupt.*backup/],
  [
    "at odds with an index",
    (file) => writeFileSync(file, readFileSync(file, "latin1").replace(/agent(?=[0-9a-f]{64})/, "agenx"), "latin1"),
    /corrupt.*backup/,
  ],
  [
    "zeroed in its last page",
    (file) => writeFileSync(file, readFileSync(file).fill(0, statSync(file).size - 8192)),
    /corrupt.*backup/,
  ],
])("a folder whose database is %s is refused, and left as it is", async (_name, damage, cause) => {
  const { path } = scratch();
  await use(["--store", path("store")], {}, path("store/reviewer.token"));
  damage(path("store/patchgate.db"));
  expectUntouched(path("store"), [], cause);
});

test.each(["signing.pem", "agent.token", "patchgate.db-wal", "patchgate.db-journal"])(
  "%s alone shows that a store was there, to the service and to token add",
  async (trace) => {
    const { path, call } = scratch({ [`store/${trace}`]: "left behind" });
    expectUntouched(path("store"), [], trace);
    expect([(await call([...ADD_TOKEN, "store"])).status, readdirSync(path("store"))]).toEqual([2, [trace]]);
  },
);

test("replicas that start together on a new folder all start", async () => {
  for (const _ of [1, 2, 3]) {
    const store = scratch().path("store");
    const replicas = await Promise.all([1, 2, 3].map(() => serving(["--store", store])));
    for (const replica of replicas) expect((await replica.as().get("/readyz")).status).toBe(200);
  }
});

test.each([
  '"postgres://gate:secret@127.0.0.1:1/gate"',
  "'postgres://gate:secret@127.0.0.1:1/gate'",
  " postgres://gate:secret@127.0.0.1:1/gate",
  "\uFEFFpostgres://gate:secret@127.0.0.1:1/gate",
  "jdbc:postgresql://127.0.0.1:1/gate?password=secret",
  "postgres:/gate:secret@127.0.0.1:1/gate",
  "DATABASE_URL=postgres://gate:secret@127.0.0.1:1/gate",
  "host=127.0.0.1 port=1 password=secret",
  "Server=127.0.0.1;Password=secret",
  "gate:secret@127.0.0.1:1/gate",
  "mysql://gate:secret@127.0.0.1:1",
  "postgres://127.0.0.1:1/secret@127.0.0.1:1/gate",
  "postgres://gate:a#secret@127.0.0.1:1/gate",
])("%j is no folder, and its password is not shown", async (store) => {
  const { folder, call } = scratch();
  for (const args of [
    [...ADD_TOKEN, store],
    ["token", "list", "--store", store],
  ]) {
    const { status, stderr } = await call(args);
    expect([status, stderr.includes("secret"), stderr]).toEqual([2, false, expect.stringContaining("--store")]);
  }
  expect(readdirSync(folder)).toEqual([]);
});

test.each(["my store", "user@example.com/store", "host-2", "2027-03-01T12:00"])("%j is a folder", async (store) => {
  expect((await scratch().call([...ADD_TOKEN, store])).status).toBe(0);
});

test("an empty variable is an unset one, and an empty flag is refused", async () => {
  const names = [
    "HOST",
    "STORE",
    "CONFIG",
    "CEILING",
    "SIGNING_KEY",
    "PUBLIC_URL",
    "WORKERS",
    "MAX_BYTES",
    "DAILY_QUOTA",
    "TOKEN",
  ];
  const service = await serving([], Object.fromEntries(names.map((name) => [`PATCHGATE_${name}`, ""])));
  expect(service.log()).toContain("listening on http://127.0.0.1:");
  for (const flag of ["--store", "--signing-key"]) expect(refusalOf([flag, ""])).toContain("It is empty");
  // With a port that is refused too, nothing could listen.
  expect(refusalOf(["--host", "", "--port", "x"])).toContain("It is empty");
});

test.runIf(process.getuid() === 0)("a volume that is another user's is used, and not closed to its owner", async () => {
  const { folder, call } = scratch();
  chownSync(folder, 65_534, 0);
  chmodSync(folder, 0o2775);
  expect((await call([...ADD_TOKEN, "."])).status).toBe(0);
  expect([folder, `${folder}/patchgate.db`].map((path) => statSync(path).mode & 0o777)).toEqual([0o775, 0o600]);
});

test("a key that cannot be written whole leaves no file", () => {
  const { path, run } = scratch({
    "full.cjs": `const fs = require("node:fs");
      const { writeFileSync } = fs;
      fs.writeFileSync = (file, _text, options) => {
        writeFileSync(file, "", options);
        throw Object.assign(new Error(), { code: "ENOSPC", syscall: "write" });
      };`,
  });
  const { status, stderr } = run(["keygen", "key.pem"], { env: { NODE_OPTIONS: `--require ${path("full.cjs")}` } });
  expect([status, stderr, existsSync(path("key.pem"))]).toEqual([
    2,
    expect.stringContaining("the disk is full"),
    false,
  ]);
});

describeStores((site, engine) => {
  const keyed = (location) => ["--store", location, "--signing-key", site.keyFile];
  const tables = (location) =>
    engine === "SQLite"
      ? String(Number(existsSync(location)))
      : site.sql("select count(*) from pg_tables where schemaname = 'public'", location);

  test.each(["--config", "--ceiling"])("a forgotten %s is refused, until --no-config", async (flag) => {
    const args = keyed(await site.newLocation());
    const running = await serving([...args, flag, site.save({})]);
    expect(refusalOf(args)).toContain("--no-config");
    expect(refusalOf(args, { env: { PATCHGATE_CONFIG: "", PATCHGATE_NO_CONFIG: "1" } })).toContain("--no-config");
    expect(refusalOf([...args, "--config", site.save({}), "--no-config"])).toContain("cannot be used with");
    expect((await running.as().get("/readyz")).status).toBe(200);
    await serving([...args, "--no-config"]);
    await serving(args);
  });

  test("so is a config that is forgotten beside its ceiling, though one may take the other's place", async () => {
    const args = keyed(await site.newLocation());
    const [config, ceiling] = ["--config", "--ceiling"].map((flag) => [flag, site.save({})]);
    const start = async (...flags) => (await serving([...args, ...flags])).kill();
    await start(...config, ...ceiling);
    expect(refusalOf([...args, ...ceiling])).toMatch(/Give --config again, or --no-config/);
    await start(...ceiling, "--no-config");
    for (const flags of [ceiling, config, ceiling]) await start(...flags);
  });

  test.each([
    ["--ceiling", () => site.save({ tools: ["read_file"] }), (value) => ({ ceiling: value })],
    ["--fail-on", () => "text", (value) => ({ fail_on: [value] })],
  ])("so is a %s that is forgotten beside a config, unless it has moved there", async (flag, value, asConfig) => {
    const args = keyed(await site.newLocation());
    const config = ["--config", site.save({})];
    const start = async (...flags) => (await serving([...args, ...flags])).kill();
    await start(...config, flag, value());
    expect(refusalOf([...args, ...config])).toMatch(new RegExp(`last ran with ${flag}.*--drop-flags`));
    await start(...config, "--drop-flags");
    await start(...config, flag, value());
    await start("--config", site.save(asConfig(value())));
    await start(...config);
  });

  test("a store that has lost the record of its last start is asked the same", async () => {
    const location = await site.newLocation();
    await use(keyed(location));
    await site.sql("delete from newest_start", location);
    expect(refusalOf(keyed(location))).toContain("--no-config");
  });

  test("token list and revoke make no store, and token add says when it does", async () => {
    const location = await site.newLocation();
    const { call } = scratch();
    for (const command of [["list"], ["revoke", "bot"]]) {
      const { status, stderr } = await call(["token", ...command, "--store", location]);
      expect([status, stderr, await tables(location)]).toEqual([2, expect.stringContaining("There is no store"), "0"]);
    }
    expect((await call([...ADD_TOKEN, location])).stderr).toContain("a new one was made");
    expect(await call(["token", "add", "other", "--role", "agent", "--store", location])).toMatchObject({
      status: 0,
      stderr: "",
    });
  });

  test.each([
    ["rules", () => ["--fail-on", "text"]],
    ["key", () => ["--signing-key", scratch({ "key.pem": newKey().pem }).path("key.pem")]],
  ])(
    "a replica with other %s than the newest start's reads, but is not ready and writes nothing",
    async (_name, flags) => {
      await site.restart();
      const held = await site.agent.propose(await site.workflow(), widening);
      const { workflow } = held;
      const newest = await site.startCopy(flags());
      onTestFinished(newest.kill);
      const there = callerAt(() => newest.url, site.reviewer.token);
      await there.approve(await callerAt(() => newest.url, SITE_TOKEN).propose(workflow, relabel("Newest")));
      await there.read(at(workflow));
      const writes = [
        site.agent.post("/v1/proposals", { workflow, ...relabel("Old") }),
        site.reviewer.approve(held),
        site.agent.withdraw(held),
      ];
      for (const answer of [...writes, site.agent.get("/readyz")]) {
        expect((await answer).json).toMatchObject({ status: 503, detail: expect.stringContaining("A newer start") });
      }
      expect(await site.agent.read(at(workflow))).toMatchObject({ revision: 2, pending: 1 });
      expect((await site.agent.get(at(workflow, "/bundle"))).text).toContain("Newest");
      await (await site.startCopy(["--workers", "1", "--max-bytes", "99999"])).kill();
      expect([(await site.agent.get("/readyz")).status, (await there.get("/readyz")).status]).toEqual([200, 503]);
    },
  );

  test("a start that fails leaves the running replica in charge", async () => {
    await site.restart();
    const other = [...keyed(site.location), "--fail-on", "text"];
    expect(refusalOf([...other, "--port", String(site.replicas[0].port)])).toContain("already in use");
    expect(refusalOf(other, { env: { PATCHGATE_TOKEN: "same", PATCHGATE_REVIEWER_TOKEN: "same" } })).toContain(
      "the same",
    );
    expect((await site.agent.get("/readyz")).status).toBe(200);
  });

  test("a newer schema stops a start, and the writes of a replica that runs", async () => {
    const id = await site.workflow();
    await site.sql("insert into schema_version values (99)");
    onTestFinished(() => site.sql("delete from schema_version where version = 99"));
    expect(refusalOf(keyed(site.location))).toContain("schema 99");
    expect((await site.agent.post("/v1/proposals", { workflow: id, ...relabel("Old") })).status).toBe(503);
    expect((await site.agent.get("/readyz")).status).toBe(503);
  });

  test.runIf(engine === "PostgreSQL").each(["LATIN1", "SQL_ASCII"])("a database in %s is refused", async (encoding) => {
    await site.sql(`create database in_${encoding} encoding '${encoding}' template template0`);
    const location = site.location.replace(/\w+$/, `in_${encoding.toLowerCase()}`);
    expect([refusalOf(keyed(location)), await tables(location)]).toEqual([expect.stringContaining("needs UTF-8"), "0"]);
  });

  test.runIf(engine === "PostgreSQL")("a role that cannot create tables may use a current schema", async () => {
    const location = await site.newLocation();
    const asApp = location.replace("patchgate@", "app@");
    await site.sql("revoke create on schema public from public; create role app login", location);
    expect(refusalOf(keyed(asApp))).toContain("a role that may create tables");
    patchgate([...ADD_TOKEN, location]);
    await site.sql("grant select, insert, update, delete on all tables in schema public to app", location);
    await use(keyed(asApp));
    expect(patchgate(["token", "revoke", "bot", "--store", asApp]).status).toBe(0);
  });
});
