import { execFileSync } from "node:child_process";
import type { View } from "../src/schema/orders.js";
import { interleaved, printTable, respond } from "./measure.js";
import { type Sample, SHAPES } from "./shapes.js";
import { workload } from "./workload.js";

const SIZES = [1000, 10_000];

function responderTo({ labels, ...request }: Sample): (view: View) => string {
  const body = Buffer.from(JSON.stringify(request));
  return (view) => respond(body, view, labels && { labels });
}

/** Run in a process of its own: how far one request raises the peak of resident memory, in MiB. */
export function memoryOf(shape: string, size: number): number {
  const make = SHAPES[shape] ?? workload;
  responderTo(make(100))("full");
  const answer = responderTo(make(size));
  globalThis.gc?.();
  const before = process.memoryUsage.rss();
  answer("full");
  return (process.resourceUsage().maxRSS * 1024 - before) / 2 ** 20;
}

export function scaling(): void {
  const rows = Object.entries(SHAPES).map(([shape, make]) => {
    const answers = SIZES.map((size) => responderTo(make(size)));
    const jobs = (["brief", "full"] as const).flatMap((view) => answers.map((answer) => () => answer(view)));
    const [briefSmall = 0, briefLarge = 0, fullSmall = 0, fullLarge = 0] = interleaved(jobs, { rounds: 5 });
    const memory = SIZES.map((size) =>
      Number(execFileSync(process.execPath, ["--expose-gc", process.argv[1] ?? "", "memory-of", shape, String(size)])),
    );
    return [shape, briefLarge, briefLarge / briefSmall, fullLarge / fullSmall, ...memory];
  });
  printTable(
    "From 1,000 to 10,000 nodes",
    ["Shape", "Brief at 10,000, ms", "Growth, brief", "Growth, full", "MiB at 1,000", "MiB at 10,000"],
    rows,
  );
}
