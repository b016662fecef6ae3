import { DEFAULT_SETTINGS, type Settings } from "../src/formats/settings.js";
import type { View } from "../src/schema/orders.js";
import { answerTo } from "../src/server/operations.js";

export const median = (values: number[]): number =>
  values.toSorted((left, right) => left - right)[values.length >> 1] ?? 0;

/** Milliseconds for one run of a job, which is repeated for at least so long. */
export function timePerRun(job: () => unknown, leastMs: number): number {
  const started = performance.now();
  let runs = 0;
  do {
    job();
    runs++;
  } while (performance.now() - started < leastMs);
  return (performance.now() - started) / runs;
}

const WARM_UP_ROUNDS = 3;

/** Milliseconds for one run of each job: the median of rounds in which the jobs take turns, after a warm-up. */
export function interleaved(
  jobs: (() => unknown)[],
  { rounds, roundMs = 100 }: { rounds: number; roundMs?: number },
): number[] {
  const samples = jobs.map((): number[] => []);
  for (let round = -WARM_UP_ROUNDS; round < rounds; round++) {
    for (const [index, job] of jobs.entries()) {
      const ms = timePerRun(job, roundMs);
      if (round >= 0) samples[index]?.push(ms);
    }
  }
  return samples.map(median);
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** The whole path of a request, from its bytes to the text of its answer. */
export function respond(body: Uint8Array, view: View, more: Partial<Settings> = {}): string {
  const settings = { ...DEFAULT_SETTINGS, view, ...more };
  const { parts, refusal } = answerTo({ operation: "validatePatch", body, settings, format: "json" });
  if (refusal) throw new Error(refusal.detail);
  return flat([...parts].join(""));
}

/** V8 joins strings lazily. Reading a character makes it finish, so that no work is left uncounted. */
export function flat(text: string): string {
  text.charCodeAt(text.length >> 1);
  return text;
}

export const figure = (value: number): string =>
  Number(value.toPrecision(value < 100 ? 2 : 3)).toLocaleString("en-US", { maximumFractionDigits: 4 });

export function printTable(title: string, header: string[], rows: (string | number)[][]): void {
  const line = (cells: (string | number)[]) =>
    `| ${cells.map((cell) => (typeof cell === "number" ? figure(cell) : cell)).join(" | ")} |`;
  console.log([`\n${title}\n`, line(header), `|${"---|".repeat(header.length)}`, ...rows.map(line)].join("\n"));
}
