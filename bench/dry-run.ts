import { median, printTable, timed } from "./measure.js";
import { type BenchSite, onEachDatabase } from "./site.js";
import { workload } from "./workload.js";

const WARM_UP_MS = 20_000;
const TURNS = 15;
const TURN_MS = 200;

/** Milliseconds for one request, of those that one client sends for so long. */
async function turnOf(
  { url, agent }: BenchSite,
  route: string,
  body: Buffer<ArrayBuffer>,
  ms: number,
): Promise<number> {
  const init = { method: "POST", body, headers: { authorization: `Bearer ${agent}` } };
  const times: number[] = [];
  for (const until = performance.now() + ms; performance.now() < until; ) {
    const send = async () => {
      const answer = await (await fetch(`${url}/v1/${route}?view=verdict`, init)).json();
      if (!answer.valid) throw new Error(`${route} did not accept the patch.`);
    };
    times.push(await timed(send));
  }
  return median(times);
}

/** A patch to a stored workflow, taking turns with the same patch sent with its bundle. */
export async function dryRun(): Promise<void> {
  const rows: (string | number)[][] = [];
  await onEachDatabase(async (site, database) => {
    for (const size of [10, 100, 1000, 10_000]) {
      const { bundle, patch } = workload(size);
      const id = await site.newWorkflow(`workload-${size}`, bundle);
      const ways = [
        { route: `workflows/${id}/validate`, body: Buffer.from(JSON.stringify({ patch })), turns: [] as number[] },
        { route: "patches/validate", body: Buffer.from(JSON.stringify({ bundle, patch })), turns: [] as number[] },
      ];
      for (const { route, body } of ways) await turnOf(site, route, body, WARM_UP_MS / ways.length);
      for (let turn = 0; turn < TURNS; turn++) {
        for (const { route, body, turns } of ways) turns.push(await turnOf(site, route, body, TURN_MS));
      }
      const [stored = 0, sent = 0] = ways.map(({ turns }) => median(turns));
      rows.push([database, size, stored, sent, sent / stored]);
    }
  });
  printTable("A dry run, verdict view", ["Store", "Nodes", "Stored, ms", "With its bundle, ms", "Times as fast"], rows);
}
