import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { CLI } from "./commands.js";
import { median, printTable } from "./measure.js";
import { start } from "./servers.js";
import { times, workload } from "./workload.js";

export function serveEcho(port: number): void {
  const app = new Hono().post("/", async (context) => context.json(await context.req.json()));
  serve({ fetch: app.fetch, port, hostname: "127.0.0.1" });
}

const WARM_UP_SECONDS = 15;

const isInstalled = (program: string) => spawnSync(program, ["--help"]).error === undefined;

// Each server has the first core, and the load comes from the second.
const SERVERS = [
  {
    name: "patchgate",
    path: "/v1/patches/validate?view=verdict",
    command: (port: number) => [process.execPath, CLI, "serve", "--workers", "1", "--port", `${port}`],
  },
  {
    name: "Hono echo",
    path: "/",
    command: (port: number) => [process.execPath, process.argv[1] ?? "", "echo", `${port}`],
  },
  {
    name: "OPA",
    path: "/v0/data/gate/report",
    command: (port: number) => [
      "opa",
      "run",
      "--server",
      "--skip-version-check",
      "--log-level=error",
      `--addr=127.0.0.1:${port}`,
      "bench/policy.rego",
    ],
  },
];

function requestsPerSecond(url: string, seconds: number): number {
  const output = execFileSync(
    "taskset",
    ["-c", "1", "wrk", "-t1", "-c8", "--timeout", "30s", `-d${seconds}s`, "-s", ".cache/post.lua", url],
    { encoding: "utf8" },
  );
  if (/Non-2xx|Socket errors/.test(output)) throw new Error(output);
  return Number(/Requests\/sec:\s+([\d.]+)/.exec(output)?.[1]);
}

export async function http(): Promise<void> {
  if (!isInstalled("wrk") || !isInstalled("taskset"))
    return console.log("\nHTTP: skipped, because it needs wrk and taskset.");
  const contenders = SERVERS.filter(({ name }) => name !== "OPA" || isInstalled("opa"));
  const servers = await Promise.all(
    contenders.map(({ command }) => start((port) => ["taskset", "-c", "0", ...command(port)])),
  );
  const urls = servers.map(({ url }, index) => url + contenders[index]?.path);
  const rows = [];
  for (const size of [10, 1000]) {
    const body = JSON.stringify(workload(size));
    writeFileSync(
      ".cache/post.lua",
      `wrk.method = "POST"\nwrk.headers["Content-Type"] = "application/json"\nwrk.body = [==[${body}]==]\n`,
    );
    for (const url of urls) {
      const headers = { "content-type": "application/json", connection: "close" };
      const answer = await (await fetch(url, { method: "POST", body, headers })).json();
      if (!answer.valid && !answer.bundle) throw new Error(`${url} did not accept the request.`);
      requestsPerSecond(url, WARM_UP_SECONDS);
    }
    const rounds = times(5, () => urls.map((url) => requestsPerSecond(url, 3)));
    rows.push([size, ...urls.map((_, index) => median(rounds.map((round) => round[index] ?? 0)))]);
  }
  await Promise.all(servers.map(({ stop }) => stop()));
  printTable("Requests a second on one core, verdict view", ["Nodes", ...contenders.map(({ name }) => name)], rows);
}
