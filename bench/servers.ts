import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "../scripts/postgres.js";

export interface Running {
  url: string;
  /** Resident memory now and at its peak, in MiB, summed over the server and its workers. */
  memory: () => { now: number; peak: number };
  stop: () => Promise<unknown>;
}

/** Starts a server of ours on a free port of loopback, and waits until it answers. */
export async function start(commandFor: (port: number) => string[]): Promise<Running> {
  const port = await freePort();
  const [program = "", ...args] = commandFor(port);
  const child = spawn(program, args, { stdio: "ignore" });
  process.on("exit", () => child.kill());
  const url = `http://127.0.0.1:${port}`;
  for (
    let tries = 0;
    !(await fetch(`${url}/healthz`, { headers: { connection: "close" } }).catch(() => false));
    tries++
  ) {
    if (tries > 100) throw new Error(`${program} did not start.`);
    await sleep(100);
  }
  const proc = (path: string) => readFileSync(`/proc/${path}`, "utf8");
  const field = (name: string) =>
    [child.pid, ...(proc(`${child.pid}/task/${child.pid}/children`).match(/\d+/g) ?? [])]
      .map((pid) => Number(new RegExp(`${name}:\\s+(\\d+)`).exec(proc(`${pid}/status`))?.[1]) / 1024)
      .reduce((sum, each) => sum + each);
  const stop = () => {
    child.kill();
    return once(child, "exit");
  };
  return { url, stop, memory: () => ({ now: field("VmRSS"), peak: field("VmHWM") }) };
}
