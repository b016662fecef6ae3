import { execFile } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";

// A PostgreSQL server of our own on loopback, for the tests and the benchmark.

const DEBIAN = "/usr/lib/postgresql";
const debianFolders = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : [];

/** Where PostgreSQL's programs are, if it is installed. */
export const POSTGRES_BIN =
  process.env.POSTGRES_BIN ||
  [...debianFolders, ...(process.env.PATH ?? "").split(delimiter)].find((folder) => existsSync(join(folder, "initdb")));

export interface Cluster {
  /** Makes an empty database, and gives its URL. */
  newDatabase: () => Promise<string>;
  /** Runs one of PostgreSQL's programs, and gives what it printed. */
  run: (program: string, ...args: string[]) => Promise<string>;
  start: () => Promise<unknown>;
  /** At once, as a crash would. */
  stop: () => Promise<unknown>;
  remove: () => Promise<void>;
}

export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

export async function startPostgres(): Promise<Cluster> {
  if (!POSTGRES_BIN) throw new Error("PostgreSQL is not installed. Install it, or set POSTGRES_BIN.");
  const bin = POSTGRES_BIN;
  const folder = mkdtempSync(join(tmpdir(), "patchgate-postgres-"));
  // The server will not run as root.
  const asOwner = process.getuid?.() === 0 ? ["/usr/sbin/runuser", "-u", "postgres", "--"] : [];
  if (asOwner.length > 0) chmodSync(folder, 0o1777);

  async function run(program: string, ...args: string[]): Promise<string> {
    const [command = "", ...rest] = [...asOwner, join(bin, program), ...args];
    return (await promisify(execFile)(command, rest, { cwd: folder })).stdout;
  }

  const port = await freePort();
  const server = `postgres://patchgate@127.0.0.1:${port}`;
  const options = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''`;
  const start = () => run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options);
  const stop = () => run("pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate");
  await run("initdb", "-D", "data", "-U", "patchgate", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync");
  await start();
  let databases = 0;
  return {
    run,
    start,
    stop,
    async newDatabase() {
      const name = `store${++databases}`;
      await run("psql", `${server}/postgres`, "-c", `create database ${name}`);
      return `${server}/${name}`;
    },
    async remove() {
      await stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
