import { execFileSync } from "node:child_process";
import type { Node } from "../src/schema/graph.js";
import type { Operation } from "../src/schema/patch.js";
import type { PatchRequest } from "../src/schema/requests.js";
import { interleaved, printTable, respond } from "./measure.js";
import { requestOf, step, times, workload } from "./workload.js";

const chain = (size: number) => times(size - 1, (index) => ({ from: step(index), to: step(index + 1) }));
const link = (from: string, to: string): Operation => ({ op: "add_edge", from, to });
const gateEvery =
  (gap: number) =>
  (index: number): Node => ({ kind: index % gap === 1 ? "approval" : "action" });
const holding = (tool: string, root = "/srv") => ({
  kind: "agent",
  capability_policy: { tools: [tool], workspace_roots: [root] },
});

/** A new node after every tenth. */
const insertions = (size: number, node: (index: number) => Node) =>
  times(size / 10, (index): Operation[] => [
    { op: "insert_node", node_id: `new_${index}`, node: node(index * 10) },
    link(step(index * 10 + 2), `new_${index}`),
  ]).flat();

const inVersion2 = (request: PatchRequest): PatchRequest => ({
  ...request,
  patch: { ...request.patch, schema_version: 2 },
});
const unlink = (from: string, to: string): Operation => ({ op: "remove_edge", from, to });

/** Nodes 0 to 3 of every ten, under ids that sort the other way. */
const renames = (size: number) =>
  times(size, (index): Operation[] =>
    index % 10 < 4 ? [{ op: "rename_node", node_id: step(index), new_id: `renamed_${size - index}` }] : [],
  ).flat();

const star = (size: number) => times(size - 1, (index) => ({ from: step(0), to: step(index + 1) }));
const toolsWithGates = (size: number, isGate: (index: number) => boolean) =>
  times(size, (index) => (isGate(index) ? { kind: "approval" } : holding(`tool_${index}`)));

/** In those that start with "many", the patch grows with the bundle. */
const SHAPES: Record<string, (size: number) => PatchRequest> = {
  "the workload": workload,
  "many gates": (size) =>
    requestOf(
      times(size, gateEvery(2)),
      chain(size),
      times(size / 10, (index) => link(step(index * 10 + 8), step(index * 10 + 2))),
    ),
  "many bypasses": (size) =>
    requestOf(
      times(size, gateEvery(10)),
      chain(size),
      times(size / 10, (index) => link(step(index * 10), step(index * 10 + 2))),
    ),
  "many holders of one tool": (size) =>
    requestOf(
      times(size, (index) => (index % 25 === 1 ? { kind: "approval" } : holding("read", `/srv/${index}`))),
      chain(size),
      insertions(size, (index) => holding("read", `/srv/${index}`)),
    ),
  "many distinct tools": (size) =>
    requestOf(
      times(size, (index) => holding(`tool_${index}`)),
      chain(size),
      insertions(size, (index) => holding(`other_${index}`)),
    ),
  "many distinct tools behind gates": (size) =>
    inVersion2(
      requestOf(
        toolsWithGates(size, (index) => index % 10 === 5),
        chain(size),
        // A copy of the step before each gate goes behind it.
        times(size / 10, (index): Operation[] => [
          { op: "insert_node", node_id: `new_${index}`, node: holding(`tool_${index * 10 + 4}`) },
          link(step(index * 10 + 5), `new_${index}`),
          link(`new_${index}`, step(index * 10 + 6)),
          unlink(step(index * 10 + 5), step(index * 10 + 6)),
        ]).flat(),
      ),
    ),
  "distinct tools, whose one gate moves ahead of them": (size) => {
    const [before, gate, after] = [-1, 0, 1].map((offset) => step(size / 2 + offset)) as [string, string, string];
    const moved = [link(step(0), gate), link(gate, step(1)), link(before, after)];
    const dropped = [unlink(step(0), step(1)), unlink(before, gate), unlink(gate, after)];
    return inVersion2(
      requestOf(
        toolsWithGates(size, (index) => index === size / 2),
        chain(size),
        [...moved, ...dropped],
      ),
    );
  },
  "many renamed nodes, distinct": (size) =>
    inVersion2(
      requestOf(
        toolsWithGates(size, (index) => index % 25 === 5),
        chain(size),
        renames(size),
      ),
    ),
  "many renamed nodes, equal": (size) => inVersion2(requestOf(times(size, gateEvery(25)), chain(size), renames(size))),
  "many renamed nodes, equal, round one hub": (size) =>
    inVersion2(requestOf(times(size, gateEvery(size)), star(size), renames(size))),
  "many failing operations": (size) =>
    requestOf(
      times(size, gateEvery(25)),
      chain(size),
      times(size / 4, (index) => link(step(index), `stpe_${index}`)),
    ),
  "one long chain": (size) =>
    requestOf(times(size, gateEvery(size)), chain(size), [
      link(step(size - 1), step(2)),
      link(step(0), step(size - 1)),
    ]),
};

const SIZES = [1000, 10_000];

/** Run in a process of its own: how far one request raises the peak of resident memory, in MiB. */
export function memoryOf(shape: string, size: number): number {
  const make = SHAPES[shape] ?? workload;
  respond(Buffer.from(JSON.stringify(make(100))), "full");
  const body = Buffer.from(JSON.stringify(make(size)));
  globalThis.gc?.();
  const before = process.memoryUsage.rss();
  respond(body, "full");
  return (process.resourceUsage().maxRSS * 1024 - before) / 2 ** 20;
}

export function scaling(): void {
  const rows = Object.entries(SHAPES).map(([shape, make]) => {
    const bodies = SIZES.map((size) => Buffer.from(JSON.stringify(make(size))));
    const jobs = (["brief", "full"] as const).flatMap((view) => bodies.map((body) => () => respond(body, view)));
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
