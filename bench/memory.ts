import { readFileSync, writeFileSync } from "node:fs";

const SAMPLE_MS = 20;
/** Written to `clear_refs`, this makes Linux forget a process's peak. */
const RESET_PEAK = "5";

/** MiB, summed over a server and its workers. One that has just ended counts for nothing. */
function sumOver(pid: number, field: "VmRSS" | "VmHWM"): number {
  const workers = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
  let sum = 0;
  for (const each of [pid, ...workers]) {
    try {
      const status = readFileSync(`/proc/${each}/status`, "utf8");
      sum += Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1] ?? 0) / 1024;
      if (field === "VmHWM") writeFileSync(`/proc/${each}/clear_refs`, RESET_PEAK);
    } catch (error) {
      if (each === pid) throw error;
    }
  }
  return sum;
}

export const memoryNow = (pid: number): number => sumOver(pid, "VmRSS");

/** The most that was held at once during `work`. Each sample has every process's peak since the last, so none is missed. */
export async function peakDuring(pid: number, work: Promise<unknown>): Promise<number> {
  let peak = 0;
  const sample = () => {
    peak = Math.max(peak, sumOver(pid, "VmHWM"));
  };
  const sampler = setInterval(sample, SAMPLE_MS);
  await work.finally(() => clearInterval(sampler));
  sample();
  return peak;
}
