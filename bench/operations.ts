// How the time grows with the number of a patch's operations.

import type { Operation } from "../src/schema/patch.js";
import { DEFAULT_LIMITS } from "../src/util/limits.js";
import { interleaved, printTable, respond } from "./measure.js";
import { step, times, workload } from "./workload.js";

const COUNTS = [1000, 10_000];
/** Few, so that the bundle's own cost does not flatter the growth. */
const NODES = 10;
const limits = { ...DEFAULT_LIMITS, maxOperations: Math.max(...COUNTS) };

const nodeAt = (index: number) => `/workflow/nodes/${step(index % NODES)}`;
const holding = (index: number) => ({ kind: "action", capability_policy: { tools: [`new_tool_${index}`] } });

/** Each gives the operations of one turn, which is repeated. */
const PATCHES: Record<string, (turn: number) => Operation[]> = {
  "replace a field": (turn) => [{ op: "replace", path: `${nodeAt(turn)}/task_label`, value: `Label ${turn}` }],
  "add to one map": (turn) => [{ op: "add", path: `/metadata/map/key_${turn}`, value: turn }],
  "add at the front of one list": (turn) => [{ op: "add", path: "/metadata/list/0", value: turn }],
  "copy, test, move and remove": (turn) => [
    { op: "copy", from: nodeAt(turn), path: "/metadata/copy" },
    { op: "test", path: "/metadata/copy/id", value: step(turn % NODES) },
    { op: "move", from: "/metadata/copy", path: "/metadata/moved" },
    { op: "remove", path: "/metadata/moved" },
  ],
  "add nodes and edges that widen": (turn) => [
    { op: "add", path: `/workflow/nodes/new_${turn}`, value: holding(turn) },
    { op: "add", path: "/workflow/edges/0", value: { from: step(turn % NODES), to: `new_${turn}` } },
  ],
  "JSON Patch and named operations by turns": (turn) => [
    { op: "add", path: `/workflow/nodes/new_${turn}`, value: { kind: "notification" } },
    { op: "add_edge", from: step(0), to: `new_${turn}` },
    { op: "add", path: "/workflow/edges/-", value: { from: step(1), to: `new_${turn}` } },
    { op: "update_node_policy", node_id: `new_${turn}`, policy: { task_label: "Tell" } },
  ],
  "operations that fail": (turn) => [{ op: "remove", path: `/workflow/nodes/stpe_${turn}` }],
};

function bodyOf(make: (turn: number) => Operation[], count: number): Buffer {
  const bundle = { ...workload(NODES).bundle, metadata: { map: {}, list: [] } };
  return Buffer.from(JSON.stringify({ bundle, patch: times(count / make(0).length, make).flat() }));
}

export function operations(): void {
  const rows = Object.entries(PATCHES).map(([name, make]) => {
    const jobs = COUNTS.map((count) => bodyOf(make, count)).map((body) => () => respond(body, "brief", { limits }));
    const [few = 0, many = 0] = interleaved(jobs, { rounds: 5 });
    return [name, few, many, many / few];
  });
  printTable("From 1,000 to 10,000 operations", ["Patch", "1,000, ms", "10,000, ms", "Growth"], rows);
}
