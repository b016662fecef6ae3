import type { Edge, Node } from "../src/schema/bundle.js";
import type { LabelLists } from "../src/schema/config.js";
import type { Operation } from "../src/schema/patch.js";
import type { PatchRequest } from "../src/schema/requests.js";
import { requestOf, step, times, workload } from "./workload.js";

/** A request, with the config's marks if it is judged under any. */
export type Sample = PatchRequest & { labels?: LabelLists };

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

/** Each node but the gates holds a tool of its own, and the config names every one as private or outward. */
function withData(
  size: number,
  isGate: (index: number) => boolean,
  isPrivate: (index: number) => boolean,
  operations: Operation[],
): Sample {
  const toolsWhere = (test: (index: number) => boolean) =>
    times(size, (index) => (test(index) ? [`tool_${index}`] : [])).flat();
  const tools = { private: toolsWhere(isPrivate), outward: toolsWhere((index) => !isPrivate(index)) };
  return { ...requestOf(toolsWithGates(size, isGate), chain(size), operations), labels: { tools } };
}

const acting = (index: number): Node => ({
  kind: "action",
  prompt: "Do it.",
  retry_policy: { max_attempts: 2 },
  capability_policy: { tools: [`tool_${index}`], side_effect_level: "network" },
});

const check = (index: number) => ({ ...holding(`tool_${index}`), kind: "verify", prompt: "Check it." });
const NO_TOOLS = { tools_restricted: true, workspace_roots: ["/srv"] };

/** Each gate guards the 49 steps behind it. Every fifth is retried, and each gate goes on after a timeout. */
function guardedSteps(size: number, operations: Operation[]): PatchRequest {
  const nodes = times(size, (index) => (index % 50 === 0 ? { kind: "approval" } : acting(index)));
  const others = times(size - 1, (index): Edge[] => [
    ...(index % 5 === 3 ? [{ from: step(index), to: step(index - 2), branch: "failed" }] : []),
    ...(index % 50 === 0 ? [{ from: step(index), to: step(index + 1), branch: "timeout" }] : []),
  ]);
  return inVersion2(requestOf(nodes, [...chain(size), ...others.flat()], operations));
}

/** Of every five nodes, two are checks in a row, and the rest act. */
function checkedSteps(size: number, operations: Operation[]): PatchRequest {
  const nodes = times(size, (index) => ([1, 2].includes(index % 5) ? check(index) : acting(index)));
  return inVersion2(requestOf(nodes, chain(size), operations));
}

const reword = (index: number): Operation => ({
  op: "update_node_policy",
  node_id: step(index),
  policy: { prompt: "Do something else." },
});

/** For each ten nodes, some operations from the index of the first. */
const inEachTen = (size: number, make: (index: number) => Operation[]) =>
  times(size / 10, (index) => make(index * 10)).flat();

/** In those that start with "many", the patch grows with the bundle. */
export const SHAPES: Record<string, (size: number) => Sample> = {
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
  "many private and outward tools, with many new flows": (size) =>
    withData(
      size,
      (index) => index % 10 === 9,
      (index) => index % 10 >= 5,
      times(size / 10, (index) => link(step(index * 10 + 8), step(index * 10 + 1))),
    ),
  "private and outward tools, of which each follows all before it": (size) =>
    withData(
      size,
      () => false,
      (index) => index % 2 === 0,
      [link(step(0), step(2))],
    ),
  "private and outward tools, and an edge that makes every flow new": (size) =>
    withData(
      size,
      () => false,
      (index) => index >= size / 2,
      [link(step(size - 1), step(0))],
    ),
  "many routine and protected steps": (size) => {
    const nodes = times(size, (index) => (index % 10 === 2 ? holding(`routine_${index}`) : { kind: "action" }));
    const skips = times(size / 10, (index) => link(step(index * 10), step(index * 10 + 2)));
    const routine = times(size / 10, (index) => `routine_${index * 10 + 2}`);
    const protect = { [`workload-${size}`]: times(size / 10, (index) => step(index * 10 + 1)) };
    return { ...requestOf(nodes, chain(size), skips), labels: { tools: { routine }, protect } };
  },
  "many gates with many acting steps, reworded, copied and retried": (size) =>
    guardedSteps(
      size,
      inEachTen(size, (at) => [
        reword(at + 2),
        { op: "insert_node", node_id: `new_${at}`, node: { ...acting(at + 4), retry_policy: undefined } },
        link(step(at + 4), `new_${at}`),
        { op: "add_edge", from: step(at + 9), to: step(at + 5), branch: "failed" },
      ]),
    ),
  "many gates with many acting steps, and a model step behind each": (size) =>
    guardedSteps(
      size,
      inEachTen(size, (at) => [
        { op: "insert_node", node_id: `new_${at}`, node: { kind: "agent", prompt: "Rewrite it." } },
        link(step(at + 1), `new_${at}`),
        link(`new_${at}`, step(at + 2)),
      ]),
    ),
  "many checks, reworded and skipped": (size) =>
    checkedSteps(
      size,
      inEachTen(size, (at) => [reword(at + 2), link(step(at + 5), step(at + 7))]),
    ),
  "many checks, swapped": (size) =>
    checkedSteps(
      size,
      times(size / 20, (index) => index * 20).flatMap((at) => [
        ...[0, 1, 2].map((offset) => unlink(step(at + offset), step(at + offset + 1))),
        link(step(at), step(at + 2)),
        link(step(at + 2), step(at + 1)),
        link(step(at + 1), step(at + 3)),
      ]),
    ),
  "many checks, each replaced by a like one": (size) =>
    checkedSteps(
      size,
      inEachTen(size, (at) => [
        { op: "update_node_policy", node_id: step(at + 2), policy: { capability_policy: NO_TOOLS } },
        { op: "insert_node", node_id: `new_${at}`, node: check(at + 2) },
        unlink(step(at + 2), step(at + 3)),
        link(step(at + 2), `new_${at}`),
        link(`new_${at}`, step(at + 3)),
      ]),
    ),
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
