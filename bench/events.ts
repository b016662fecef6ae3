import { sql } from "kysely";
import { addEvents, type NewEvent } from "../src/proposals/store/events.js";
import { Store } from "../src/proposals/store/store.js";
import { send } from "./client.js";
import { median, printTable, timed } from "./measure.js";
import { type BenchSite, onEachDatabase } from "./site.js";

const FEW = 100;
const MANY = 100_000;
const AT_ONCE = 100;
const START = Date.now();

const range = (length: number) => Array.from({ length }, (_, index) => index);
const timeOf = (batch: number) => new Date(START + (batch + 1) * 60_000).toISOString();

/** The first hundred are unlike the rest, and so is the first half. A filter has to find them far back in the log. */
function eventOf(batch: number, index: number): NewEvent {
  const common = { at: timeOf(batch), summary: "Nodes changed: decline.", proposal: `${batch}-${index}` };
  if (batch === 0) return { ...common, type: "proposal.held", workflow: "early", actor: "early-bot" };
  const revision = batch * AT_ONCE + index;
  if (revision < MANY / 2) return { ...common, type: "revision.applied", workflow: "old", actor: "old-bot", revision };
  return { ...common, type: "revision.applied", workflow: `many-${index % 4}`, actor: `bot-${index % 2}`, revision };
}

const FILTERS = {
  "The newest": () => "",
  "From the middle": (count: number) => `cursor=${count / 2 + 51}`,
  "One workflow's": () => "workflow=early",
  "One that was busy long ago": (count: number) => `workflow=${count > FEW ? "old" : "early"}`,
  "The same, from its middle": (count: number) => `workflow=${count > FEW ? "old" : "early"}&cursor=${count / 4 + 51}`,
  "One actor's": () => "actor=early-bot",
  "One type": () => "type=proposal.held",
  "Up to an early time": () => `until=${timeOf(0)}`,
  "Between two times": (count: number) => `since=${timeOf(count / 200 - 0.5)}&until=${timeOf(count / 200)}`,
  "A workflow and a type, which none has": () => "workflow=many-0&type=proposal.held",
  "A workflow and an actor, which none has": () => "workflow=many-0&actor=bot-1",
  "An actor and a type, which none has": () => "actor=bot-0&type=proposal.held",
};

async function measure(site: BenchSite, database: string): Promise<void> {
  const store = await Store.open(site.store);
  const get = (route: string) => send(`${site.url}/v1/${route}`, undefined, site.agent);
  let batches = 0;
  async function costsAt(count: number): Promise<number[]> {
    for (; batches < count / AT_ONCE; batches++) {
      await store.write({}, (db) =>
        addEvents(
          db,
          range(AT_ONCE).map((index) => eventOf(batches, index)),
        ),
      );
    }
    // A database that has run for a while has statistics, and may plan otherwise by them.
    if (database === "PostgreSQL") await store.write({}, (db) => sql`analyze events`.execute(db));
    // The machine's speed drifts, so each takes turns with a request that the log has no part in.
    const routes = ["workflows", ...Object.values(FILTERS).map((filter) => `events?${filter(count)}`)];
    const times = routes.map((): number[] => []);
    for (const _ of range(301)) {
      for (const [index, route] of routes.entries()) times[index]?.push(await timed(() => get(route)));
    }
    const [control = 1, ...costs] = times.map((each) => median(each.slice(200)));
    return [control, ...costs.map((ms) => ms / control)];
  }
  const [few, many] = [await costsAt(FEW), await costsAt(MANY)];
  await store.close();
  const rows = ["An empty list of workflows, ms", ...Object.keys(FILTERS)].map((name, index) => [
    name,
    few[index] ?? 0,
    many[index] ?? 0,
  ]);
  printTable(
    `${database}: a page of 50 events, as a multiple of the first row`,
    ["Filter", "100 events", "100,000 events"],
    rows,
  );

  const started = performance.now();
  const response = await fetch(`${site.url}/v1/events?format=csv`, {
    headers: { authorization: `Bearer ${site.agent}` },
  });
  const firstByte = performance.now() - started;
  const mebibytes = (await response.arrayBuffer()).byteLength / 2 ** 20;
  const whole = [mebibytes, firstByte, performance.now() - started];
  printTable(`${database}: the CSV of them all`, ["MiB", "First byte, ms", "Last byte, ms"], [whole]);
}

export const events = (): Promise<void> => onEachDatabase(measure);
