// What the built hook adds to a run that a webhook or a trigger starts. It is given no service and no database, so
// asking either would throw.

import { createRequire } from "node:module";
import { resolve } from "node:path";
import { median, printTable, timed } from "./measure.js";

type Hook = (...args: unknown[]) => unknown;

const RUNS = 20_000;
const ROUNDS = 15;

/** Milliseconds for each run, when the hooks are awaited one by one, as n8n does it. */
async function timeOf(hooks: Hook[], mode: string): Promise<number> {
  const nodes = Object.fromEntries(Array.from({ length: 300 }, (_, index) => [index, { name: `${index}` }]));
  const run = { id: "one", nodes, connectionsBySourceNode: {} };
  const total = await timed(async () => {
    for (let count = 0; count < RUNS; count++) for (const hook of hooks) await hook.call({}, run, mode, {});
  });
  return total / RUNS;
}

export async function hook(): Promise<void> {
  const { workflow } = createRequire(import.meta.url)(resolve("dist/n8n-hook.cjs"));
  const rows: [string, number][] = [];
  for (const mode of ["webhook", "trigger", "error"]) {
    const times: number[] = [];
    for (let round = 0; round < ROUNDS; round++) times.push(await timeOf(workflow.preExecute, mode));
    rows.push([mode, median(times) * 1000]);
  }
  printTable("n8n's hook, before a run of 300 nodes", ["Mode", "Added, µs"], rows);
}
