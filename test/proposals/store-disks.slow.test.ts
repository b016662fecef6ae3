import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, openSync, readFileSync, rmSync, statSync, truncateSync } from "node:fs";
import { connect, createServer } from "node:net";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { freePort } from "../../scripts/postgres.js";
import { release } from "../support/cases.js";
import { CLI, cleanEnv, scratch } from "../support/processes.js";
import {
  at,
  callerAt,
  describeStores,
  newStep,
  range,
  refusalOf,
  serving,
  tightening,
  verifiedHistory,
} from "../support/store.js";

const TOKENS = { PATCHGATE_TOKEN: "agent", PATCHGATE_REVIEWER_TOKEN: "person" };
const PGBOUNCER = ["/usr/sbin/pgbouncer", "/usr/bin/pgbouncer"].find(existsSync);
if (!PGBOUNCER) console.warn("PgBouncer is not installed, so the store is not tested behind it.");

async function seed({ as }) {
  const held = await as("agent").propose("release", { bundle: release });
  expect((await as("person").approve(held)).status).toBe(200);
  return as("agent");
}

/** A service whose log goes where a test says. `shell` is a line of sh that runs "$@". */
async function servingInto(stderr, args, shell = 'exec "$@"') {
  const port = await freePort();
  const command = [process.execPath, CLI, "serve", "--port", String(port), "--timeout", "2", ...args];
  const child = spawn("sh", ["-c", shell, "sh", ...command], {
    env: cleanEnv(TOKENS),
    stdio: ["ignore", "ignore", stderr],
  });
  const exited = once(child, "exit");
  onTestFinished(() => void child.kill("SIGKILL"));
  const as = (token?) => callerAt(() => `http://127.0.0.1:${port}`, token);
  await expect.poll(() => as().read("/healthz")).toEqual({ status: "ok" });
  return { child, as, stop: async () => child.kill("SIGTERM") && (await exited)[0] };
}

test.runIf(existsSync("/dev/full"))("with no room for its log, it starts, answers and stops", async () => {
  const { path } = scratch({ "config.json": { tools: { private: ["draws_a_warning"] } } });
  const service = await servingInto(openSync("/dev/full", "w"), [
    "--store",
    path("store"),
    "--config",
    path("config.json"),
  ]);
  await seed(service);
  expect(await service.stop()).toBe(0);
});

test.each(["stalls", "leaves"])("and so it does when the log's reader %s", async (what) => {
  const service = await servingInto("pipe", []);
  if (what === "leaves") service.child.stderr.destroy();
  for (const _ of range(40)) await Promise.all(range(100).map(() => service.as().read("/healthz")));
  expect(await service.stop()).toBe(0);
});

test("the log goes on once there is room again", async () => {
  const file = scratch().path("log");
  const service = await servingInto(openSync(file, "a"), [], 'ulimit -f 2; exec "$@"');
  for (const _ of range(30)) await service.as().read("/healthz");
  expect(statSync(file).size).toBe(1024);
  truncateSync(file);
  await service.as().read("/readyz");
  await expect.poll(() => readFileSync(file, "utf8")).toContain('"route":"/readyz"');
});

test("a database that is removed under the service takes no write that would be lost", async () => {
  const { path } = scratch();
  const agent = await seed(await serving(["--store", path("store")], TOKENS));
  rmSync(path("store/patchgate.db"));
  expect((await agent.post("/v1/proposals", { workflow: "release", ...tightening })).status).toBe(503);
});

test("when the database's disk is full, a write is 503 and leaves nothing, and reads go on", async () => {
  const { path } = scratch();
  // Files may grow to 400 KiB.
  const agent = await seed(await servingInto("ignore", ["--store", path("store")], 'ulimit -f 800; exec "$@"'));
  const statuses = [];
  for (const index of range(40))
    statuses.push((await agent.post("/v1/proposals", { workflow: "release", ...newStep(`n${index}`) })).status);
  expect(statuses.join()).toMatch(/^201,.*,503$/);
  const applied = statuses.filter((status) => status === 201).length;
  expect(await verifiedHistory(agent, "release")).toHaveLength(1 + applied);
  const again = await serving(["--store", path("store")], TOKENS);
  expect(await again.as("agent").propose("release", tightening)).toMatchObject({ revision: 2 + applied });
});

describeStores(
  (site) => {
    const keyed = (location) => ["--store", location, "--signing-key", site.keyFile];
    const through = (port, location) => location.replace(/:\d+\//, `:${port}/`);
    const portOf = (location) => Number(new URL(location).port);

    test("SIGTERM ends it though the database has gone silent", async () => {
      const location = await site.newLocation();
      const sockets = [];
      let unanswered = null;
      const relay = createServer({ allowHalfOpen: true }, (near) => {
        const far = connect(portOf(location), "127.0.0.1");
        for (const [from, to] of [
          [near, far],
          [far, near],
        ]) {
          sockets.push(
            from.on("error", () => {}).on("data", (chunk) => (unanswered ? unanswered.push(chunk) : to.write(chunk))),
          );
        }
      });
      await once(relay.listen(0, "127.0.0.1"), "listening");
      onTestFinished(() => void [relay.close(), sockets.map((socket) => socket.destroy())]);
      const service = await serving([...keyed(through(relay.address().port, location)), "--timeout", "1"], TOKENS);
      const agent = await seed(service);
      unanswered = [];
      const waiting = agent.get(at("release")).catch(() => "cut off");
      await expect.poll(() => unanswered.length).toBeGreaterThan(0);
      // Had it waited for the database's own timeout, the request would have got a 503.
      expect([await service.stop(), await waiting]).toEqual([0, "cut off"]);
    });

    test.runIf(PGBOUNCER)("it works through PgBouncer in transaction mode", async () => {
      const [location, port] = [await site.newLocation(), await freePort()];
      const settings = `[databases]\n* = host=127.0.0.1 port=${portOf(location)}\n[pgbouncer]\nlisten_addr = 127.0.0.1
listen_port = ${port}\nunix_socket_dir =\nauth_type = trust\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 2\n`;
      const { folder } = scratch({ "pool.ini": settings, users: '"patchgate" ""\n' });
      chmodSync(folder, 0o755);
      const pooler = spawn(PGBOUNCER, ["pool.ini"], {
        cwd: folder,
        stdio: "ignore",
        ...(process.getuid() === 0 && { uid: 65_534 }),
      });
      onTestFinished(() => void pooler.kill("SIGKILL"));
      await expect.poll(() => site.sql("select 1", through(port, location))).toBe("1");
      const replicas = await Promise.all([1, 2].map(() => serving(keyed(through(port, location)), TOKENS)));
      const agent = await seed(replicas[0]);
      await Promise.all(
        range(20).map((index) => replicas[index % 2].as("agent").propose("release", newStep(`n${index}`))),
      );
      expect(await verifiedHistory(agent, "release")).toHaveLength(21);
      expect(await site.sql("show lock_timeout", through(port, location))).toBe("0");
    });

    test("the server ends the wait of a read or a write, so that no backend is left behind", async () => {
      const workflow = await site.workflow();
      const holder = new pg.Client(site.location);
      await holder.connect();
      onTestFinished(() => holder.end());
      for (const mode of ["exclusive", "access exclusive"]) {
        await holder.query(`begin; lock table proposals in ${mode} mode`);
        expect((await site.agent.post("/v1/proposals", { workflow, ...tightening })).status).toBe(503);
        expect(await site.sql("select count(*) from pg_stat_activity where wait_event_type = 'Lock'")).toBe("0");
        await holder.query("rollback");
      }
    });

    test.each([
      ["off", "on"],
      ["remote_apply", "remote_apply"],
    ])("where synchronous_commit is %s, a revision is committed with it %s", async (given, used) => {
      const location = await site.newLocation();
      await site.sql(`alter database ${location.split("/").at(-1)} set synchronous_commit = ${given}`);
      const service = await serving(keyed(location), TOKENS);
      await site.sql("alter table revisions add setting text default current_setting('synchronous_commit')", location);
      await seed(service);
      expect(await site.sql("select setting from revisions", location)).toBe(used);
    });

    test("the server's certificate is checked against the root that the URL or the environment names", async () => {
      const data = await site.sql("show data_directory");
      const certify = (name, folder) => {
        const request = `req -x509 -newkey rsa:2048 -nodes -subj /CN=db -addext subjectAltName=IP:127.0.0.1 -keyout ${name}.key -out ${name}.crt`;
        execFileSync("sh", ["-c", `openssl ${request} && chown --reference=. ${name}.key`], {
          cwd: folder,
          stdio: "ignore",
        });
        return `${folder}/${name}.crt`;
      };
      const [root, other] = [certify("server", data), certify("other", site.folder)];
      await site.sql("alter system set ssl = on");
      await site.sql("select pg_reload_conf()");
      await expect.poll(() => site.sql("show ssl")).toBe("on");
      const location = await site.newLocation();
      const settingsWith = (file) => [
        [`?sslmode=require&sslrootcert=${file}`, {}],
        ["?sslmode=verify-full", { PGSSLROOTCERT: file }],
        ["", { PGSSLMODE: "verify-ca", PGSSLROOTCERT: file }],
        ["", { PGSSLROOTCERT: file }],
      ];
      for (const [query, env] of settingsWith(root)) {
        const service = await serving(keyed(location + query), env);
        await service.stop();
        for (const line of service.log().trim().split("\n")) expect(JSON.parse(line).level).toBe(30);
      }
      for (const [query, env] of [...settingsWith(other), ["?sslmode=require", {}]]) {
        expect(refusalOf(keyed(location + query), { env })).toContain("sslrootcert");
      }
      await serving(keyed(`${location}?sslmode=disable`), { PGSSLROOTCERT: other });
    });
  },
  { engines: ["PostgreSQL"] },
);
