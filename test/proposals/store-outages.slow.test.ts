import { execFileSync, execSync, spawnSync } from "node:child_process";
import { cpSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { expect, test } from "vitest";
import { POSTGRES_BIN } from "../../scripts/postgres.js";
import { newKey } from "../../src/receipts/keys.js";
import { read } from "../support/docs.js";
import { scratch } from "../support/processes.js";
import {
  at,
  describeStores,
  range,
  relabel,
  SITE_TOKEN,
  tightening,
  verifiedHistory,
  widening,
} from "../support/store.js";

describeStores((site, engine) => {
  const isPostgres = engine === "PostgreSQL";
  const psql = (statement) => site.cluster.run("psql", site.location, "-Atc", statement);
  function sqlite(statement) {
    const database = new Database(join(site.location, "patchgate.db"), { timeout: 5000 });
    database.exec(statement);
    return database;
  }

  async function setReadOnly(value) {
    await psql(`alter system set default_transaction_read_only = ${value}`);
    await psql("select pg_reload_conf()");
    await expect.poll(async () => (await psql("show default_transaction_read_only")).trim()).toBe(value);
  }
  const expectUnready = async () => expect((await site.agent.get("/readyz")).status).toBe(503);

  async function expectRecoveryFrom(breakIt, mendIt, meanwhile = async () => {}) {
    const id = await site.workflow();
    const request = { workflow: id, ...tightening, request_id: id };
    const broken = await breakIt();
    for (const { status, headers } of await Promise.all(
      range(5).map(() => site.agent.post("/v1/proposals", request)),
    )) {
      expect([status, headers.get("retry-after")]).toEqual([503, "1"]);
    }
    expect((await site.agent.get("/openapi.yaml")).status).toBe(200);
    expect((await site.agent.get("/healthz")).status).toBe(200);
    await meanwhile();
    await mendIt(broken);
    expect((await site.agent.post("/v1/proposals", request)).status).toBe(201);
    expect(await verifiedHistory(site.agent, id)).toHaveLength(2);
    expect((await site.agent.get("/readyz")).status).toBe(200);
  }

  test.runIf(isPostgres)("the database is stopped and started under the service", () =>
    expectRecoveryFrom(site.cluster.stop, site.cluster.start, async () => {
      await expectUnready();
      expect((await site.withToken(SITE_TOKEN).get("/metrics")).text).toMatch(/patchgate_proposals_pending nan/i);
    }),
  );

  test.runIf(!isPostgres)("another program holds the database's lock", () =>
    expectRecoveryFrom(
      () => sqlite("begin immediate"),
      (holder) => holder.exec("rollback"),
      expectUnready,
    ),
  );

  test.runIf(!isPostgres)("a backup is reading the database, so no commit can be made", () =>
    expectRecoveryFrom(
      () => sqlite("begin; select 1 from workflows"),
      (reader) => reader.exec("rollback"),
    ),
  );

  test.runIf(!isPostgres)("a decision outwaits a lock that an agent's request gives up on", async () => {
    const held = await site.agent.propose(await site.workflow(), widening);
    const holder = sqlite("begin immediate");
    const proposing = site.agent.post("/v1/proposals", { workflow: held.workflow, ...tightening });
    const approving = site.reviewer.approve(held);
    expect((await proposing).status).toBe(503);
    await expectUnready();
    holder.exec("rollback");
    expect((await approving).status).toBe(200);
  });

  test.runIf(isPostgres)("the database turns read-only, as after a failover", () =>
    expectRecoveryFrom(
      () => setReadOnly("on"),
      () => setReadOnly("off"),
      expectUnready,
    ),
  );

  test("a row that cannot be understood is a fault of ours, and no reason to try again", async () => {
    const id = await site.workflow();
    const damage = `update revisions set holders = '[' where workflow = '${id}'`;
    await (isPostgres ? psql(damage) : sqlite(damage).close());
    expect((await site.agent.get(at(id, "/revisions"))).json).toMatchObject({ status: 500, code: "internal" });
  });

  test("a write that fails at its last statement leaves nothing behind", () =>
    isPostgres
      ? expectRecoveryFrom(
          () => psql("alter table proposals add constraint full_disk check (false) not valid"),
          () => psql("alter table proposals drop constraint full_disk"),
        )
      : expectRecoveryFrom(
          () => sqlite("create trigger full_disk before insert on proposals begin select raise(abort, 'full'); end"),
          (database) => database.exec("drop trigger full_disk"),
        ));

  test("a thousand who wait hold no connection each, and all hear the decision", async () => {
    const held = await site.agent.propose(await site.workflow(), widening);
    const waiting = [];
    for (const _ of range(10)) {
      waiting.push(...range(100).map(() => site.agent.read(`/v1/proposals/${held.id}?wait=50`)));
      await site.agent.read("/v1/me");
    }
    await site.agent.read(`/v1/proposals/${held.id}?wait=2`);
    if (isPostgres) {
      expect(
        Number(await psql("select count(*) from pg_stat_activity where application_name = 'patchgate'")),
      ).toBeLessThanOrEqual(10);
    }
    expect((await site.reviewer.approve(held)).status).toBe(200);
    expect(new Set((await Promise.all(waiting)).map(({ status }) => status))).toEqual(new Set(["applied"]));
  });

  const canBackUp = isPostgres || !spawnSync("sqlite3", ["--version"]).error;
  test.runIf(canBackUp)(
    "the manual's backup works twice, is private and restores whole, and a new key continues the chain",
    async () => {
      const id = await site.workflow();
      await site.agent.propose(id, tightening);
      const before = await verifiedHistory(site.agent, id);
      const [, ...commands] = /^\| A folder \| `(.*?)` .*\n\| PostgreSQL \| `(.*?)` /m.exec(read("docs/operators.md"));
      const { folder, path } = scratch();
      for (const _ of range(2)) {
        const command = commands[Number(isPostgres)].replace(/FOLDER|URL/, site.location);
        execSync(command, { cwd: folder, env: { PATH: `${POSTGRES_BIN}:${process.env.PATH}` } });
      }
      const backups = readdirSync(folder).map(path);
      expect(backups.map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
      site.location = await site.newLocation();
      if (isPostgres) execFileSync(join(POSTGRES_BIN, "pg_restore"), [`--dbname=${site.location}`, backups[0]]);
      else cpSync(backups[0], join(site.location, "patchgate.db"));
      await site.agent.propose(id, relabel("After the backup"));
      writeFileSync(site.keyFile, newKey().pem);
      await site.restart();
      expect(await verifiedHistory(site.agent, id)).toEqual(before);
      await site.agent.propose(id, relabel("Under the new key"));
      expect(await verifiedHistory(site.agent, id)).toHaveLength(3);
      expect((await site.agent.read("/v1/keys")).keys).toHaveLength(2);
      expect(await site.agent.read(at(id))).toMatchObject({ revision: 3 });
    },
  );
});
