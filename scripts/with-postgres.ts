// Runs a command with the URL of a new, empty PostgreSQL database as its last argument.
import { spawnSync } from "node:child_process";
import { startPostgres } from "./postgres.js";

const [command = "", ...args] = process.argv.slice(2);
const cluster = await startPostgres();
try {
  process.exitCode = spawnSync(command, [...args, await cluster.newDatabase()], { stdio: "inherit" }).status ?? 1;
} finally {
  await cluster.remove();
}
