import { send } from "./client.js";
import { median, printTable, timed } from "./measure.js";
import { type BenchSite, onEachDatabase } from "./site.js";
import { workload } from "./workload.js";

const WARM_UP_MS = 10_000;
const ROUNDS = 31;
const TURN_MS = 200;

/** What takes one turn, and gives the median milliseconds of the requests that one client sent in it. */
async function playerFor(site: BenchSite, path: string, request: object): Promise<(ms: number) => Promise<number>> {
  const route = `${path}?view=verdict`;
  if (!(await site.send<{ valid: boolean }>(route, request)).valid) throw new Error(`${path} rejected the patch.`);
  const body = Buffer.from(JSON.stringify(request));
  async function ask(): Promise<void> {
    const { status } = await send(`${site.url}/v1/${route}`, body, site.agent);
    if (status !== 200) throw new Error(`${path} answered ${status}.`);
  }
  return async (ms) => {
    const times: number[] = [];
    for (const until = performance.now() + ms; performance.now() < until; ) times.push(await timed(ask));
    return median(times);
  };
}

async function figuresAt(site: BenchSite, size: number): Promise<(string | number)[]> {
  const { bundle, patch } = workload(size);
  const id = await site.newWorkflow(`workload-${size}`, bundle);
  const onStored = await playerFor(site, `workflows/${id}/validate`, { patch });
  const withBundle = await playerFor(site, "patches/validate", { bundle, patch });
  await onStored(WARM_UP_MS);
  await withBundle(WARM_UP_MS);
  const rounds: { stored: number; sent: number }[] = [];
  while (rounds.length < ROUNDS) rounds.push({ stored: await onStored(TURN_MS), sent: await withBundle(TURN_MS) });
  return [
    median(rounds.map(({ stored }) => stored)),
    median(rounds.map(({ sent }) => sent)),
    median(rounds.map(({ stored, sent }) => sent / stored)).toFixed(2),
  ];
}

/** A patch to a stored workflow, taking turns with the same patch sent with its bundle. */
export async function dryRun(): Promise<void> {
  const rows: (string | number)[][] = [];
  await onEachDatabase(async (site, database) => {
    for (const size of [10, 100, 1000, 10_000]) rows.push([database, size, ...(await figuresAt(site, size))]);
  });
  printTable("A dry run, verdict view", ["Store", "Nodes", "Stored, ms", "With its bundle, ms", "Times as fast"], rows);
}
