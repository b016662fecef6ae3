import { median, printTable, timed } from "./measure.js";
import { type BenchSite, onEachDatabase } from "./site.js";

const AGENTS = 16;
const PROPOSALS = 1000;
const WARM_UP = 3000;
const LONG_HISTORY = 10_000;

const range = (length: number) => Array.from({ length }, (_, index) => index);

/** Proposals applied a second, and the median and p99 of their times. */
async function applyMany(site: BenchSite, workflows: string[], count: number): Promise<number[]> {
  const times: number[] = [];
  let left = count;
  async function agent(index: number) {
    while (left-- > 0) times.push(await timed(() => site.relabel(workflows[index % workflows.length] ?? "")));
  }
  const total = await timed(() => Promise.all(range(AGENTS).map(agent)));
  times.sort((one, other) => one - other);
  return [(1000 * count) / total, median(times), times[Math.floor(0.99 * count)] ?? 0];
}

/** By the first figure, since the machine's speed drifts. */
async function middleOfThree(run: () => Promise<number[]>): Promise<number[]> {
  const runs = [await run(), await run(), await run()];
  return runs.sort(([one = 0], [other = 0]) => one - other)[1] ?? [];
}

async function costsOf(site: BenchSite, id: string): Promise<Record<string, number>> {
  const requests = {
    "Read a workflow": () => site.send(`workflows/${id}`),
    "Read its bundle": () => site.send(`workflows/${id}/bundle`),
    "List workflows": () => site.send("workflows"),
    "List revisions": () => site.send(`workflows/${id}/revisions`),
    "List a tool's revisions": () => site.send(`workflows/${id}/revisions?tool=deploy`),
    "List proposals": () => site.send("proposals"),
    "List a workflow's proposals": () => site.send(`proposals?workflow=${id}`),
    "List pending proposals": () => site.send("proposals?status=pending"),
    Propose: () => site.relabel(id),
  };
  const costs: Record<string, number> = {};
  for (const [name, request] of Object.entries(requests)) {
    const times = [];
    for (const _ of range(101)) times.push(await timed(request));
    costs[name] = median(times);
  }
  return costs;
}

async function measure(site: BenchSite, name: string): Promise<void> {
  const one = await site.newWorkflow("one");
  const many = await Promise.all(range(AGENTS).map((index) => site.newWorkflow(`many-${index}`)));
  await applyMany(site, many, WARM_UP);
  await applyMany(site, [one], 99);
  const early = await costsOf(site, one);
  const rates = [
    [1, ...(await applyMany(site, [one], PROPOSALS))],
    [AGENTS, ...(await middleOfThree(() => applyMany(site, many, PROPOSALS)))],
  ];
  printTable(`${name}: ${AGENTS} agents propose`, ["Workflows", "Applied a second", "Median, ms", "p99, ms"], rates);
  await applyMany(site, [one], LONG_HISTORY - PROPOSALS - 201);
  const late = await costsOf(site, one);
  const costs = Object.entries(early).map(([request, ms]) => [request, ms, late[request] ?? 0]);
  printTable(`${name}: one request, median ms`, ["Request", "100 revisions", "10,000 revisions"], costs);
}

export const store = (): Promise<void> => onEachDatabase(measure);
