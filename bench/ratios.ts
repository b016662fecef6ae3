import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { flat, median, printTable, respond, timePerRun } from "./measure.js";
import { workload } from "./workload.js";

/** V8 goes on optimizing for thousands of small requests. */
const WARM_UP_MS = 15_000;
const ROUNDS = 51;
const TURN_MS = 100;

type Job = () => unknown;

function floorOf(body: Buffer): Job {
  const text = body.toString();
  const report = JSON.parse(respond(body, "full"));
  return () => [JSON.parse(text), flat(JSON.stringify(report))];
}

const JOBS = {
  verdict: (body) => () => respond(body, "verdict"),
  brief: (body) => () => respond(body, "brief"),
  full: (body) => () => respond(body, "full"),
  floor: floorOf,
} satisfies Record<string, (body: Buffer) => Job>;

type JobName = keyof typeof JOBS;
type Round = Record<JobName, number>;

/** Run in a process of its own, so that no job pays for another's garbage. Each message is the length of a turn. */
export function takeTurns(name: string, size: number): void {
  const job = JOBS[name as JobName](Buffer.from(JSON.stringify(workload(size))));
  timePerRun(job, WARM_UP_MS);
  process.on("message", (ms: number) => process.send?.(timePerRun(job, ms)));
  process.send?.("ready");
}

async function roundsAt(size: number): Promise<Round[]> {
  const players = new Map<string, ChildProcess>();
  for (const name of Object.keys(JOBS)) {
    const player = fork(process.argv[1] ?? "", ["take-turns", name, `${size}`]);
    players.set(name, player);
    await once(player, "message");
  }
  const rounds: Round[] = [];
  while (rounds.length < ROUNDS) {
    const round: Record<string, number> = {};
    for (const [name, player] of players) {
      player.send(TURN_MS);
      [round[name]] = await once(player, "message");
    }
    rounds.push(round as Round);
  }
  for (const player of players.values()) player.disconnect();
  return rounds;
}

export async function ratios(): Promise<void> {
  const rows = [];
  for (const size of [10, 100, 1000, 10_000]) {
    const rounds = await roundsAt(size);
    const ms = (job: JobName) => median(rounds.map((round) => round[job]));
    // Within each round, since the machine's speed drifts between them.
    const ratio = (job: JobName, other: JobName) => median(rounds.map((round) => round[job] / round[other])).toFixed(2);
    rows.push([size, ms("verdict"), ms("brief"), ms("full"), ratio("full", "floor")]);
  }
  printTable("One request", ["Nodes", "Verdict, ms", "Brief, ms", "Full, ms", "Times its floor"], rows);
}
