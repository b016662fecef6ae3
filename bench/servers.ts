import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "../scripts/postgres.js";

export interface Running {
  url: string;
  pid: number;
  stop: () => Promise<unknown>;
}

/** Starts a server of ours on a free port of loopback, and waits until it answers. */
export async function start(commandFor: (port: number) => string[]): Promise<Running> {
  const port = await freePort();
  const [program = "", ...args] = commandFor(port);
  const child = spawn(program, args, { stdio: "ignore" });
  const kill = () => child.kill();
  process.on("exit", kill);
  const url = `http://127.0.0.1:${port}`;
  for (
    let tries = 0;
    !(await fetch(`${url}/healthz`, { headers: { connection: "close" } }).catch(() => false));
    tries++
  ) {
    if (tries > 100) throw new Error(`${program} did not start.`);
    await sleep(100);
  }
  const stop = () => {
    process.off("exit", kill);
    kill();
    return once(child, "exit");
  };
  return { url, stop, pid: child.pid as number };
}
