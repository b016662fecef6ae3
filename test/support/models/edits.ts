import fc from "fast-check";

// Small random workflows whose steps have prompts, levels, attempts and branches, and the edits that an agent might make.
// An edit names its nodes, so it means the same when another is left out.

const pick = (list, index) => list[index % list.length];
const number = fc.nat(59);
const holding = (kind, tool, side_effect_level?) => ({
  kind,
  tools: [tool],
  ...(side_effect_level && { capability_policy: { side_effect_level } }),
});

const NODES = [
  { kind: "approval" },
  { kind: "approval" },
  { kind: "approval" },
  { kind: "agent" },
  { kind: "agent", prompt: "Draft it." },
  holding("agent", "read", "read_only"),
  holding("agent", "edit", "workspace_write"),
  holding("action", "edit", "workspace_write"),
  holding("action", "ship", "network"),
  holding("action", "pay"),
  holding("action", "pay"),
  holding("notification", "tell", "network"),
  holding("verify", "scan", "read_only"),
  holding("verify", "test", "process_exec"),
  { kind: "verify" },
  { kind: "condition", prompt: "Is it small?" },
  { kind: "wait" },
];

/** The first is how a run usually goes on. */
const BRANCHES = {
  approval: ["approved", "approved", "approved", "denied", "timeout"],
  condition: ["true", "false"],
  verify: ["success", "success", "failed"],
};
const branchesOf = ({ kind }) => BRANCHES[kind] ?? [undefined, undefined, undefined, "failed", "urgent"];
const edgeOf = (from, to, branch) => ({ from, to, ...(branch && { branch }) });

export const flows = fc
  .record({
    specs: fc.array(fc.tuple(fc.constantFrom(...NODES), number), { minLength: 4, maxLength: 7, size: "max" }),
    extras: fc.array(fc.tuple(number, number, number), { maxLength: 3 }),
  })
  .map(({ specs, extras }) => {
    const ids = specs.map((_, at) => `n${at}`);
    const nodes = Object.fromEntries(specs.map(([node], at) => [ids[at], { ...node, task_label: ids[at] }]));
    const spine = ids.slice(1).map((to, at) => {
      const from = ids[specs[at][1] % 5 === 0 ? Math.max(0, at - 1) : at];
      return edgeOf(from, to, branchesOf(nodes[from])[0]);
    });
    const others = extras.map(([from, to, branch]) =>
      edgeOf(pick(ids, from), pick(ids, to), pick(branchesOf(nodes[pick(ids, from)]), branch)),
    );
    const ofConditions = ids.flatMap((id, at) =>
      nodes[id].kind === "condition"
        ? [edgeOf(id, pick(ids, at + 1), "true"), edgeOf(id, pick(ids, at + 2 + (specs[at][1] % 3)), "false")]
        : [],
    );
    const edges = withoutTwins([...spine, ...others, ...ofConditions]);
    return { schema_version: 1, id: "flow", version: "1", workflow: { id: "flow", entry: "n0", nodes, edges } };
  });

const withoutTwins = (edges) => [...new Map(edges.map((edge) => [JSON.stringify(edge), edge])).values()];

const SORTS =
  "link link link unlink redirect redirect insert interpose interpose copy lift move move remove prompt prompt level strip attempts".split(
    " ",
  );

/** What to do, in numbers. `editFor` says it in a bundle's own names. */
export const wishes = fc.record({ sort: fc.constantFrom(...SORTS), a: number, b: number, c: number });

export function editFor({ workflow: { nodes, edges } }, { sort, a, b, c }, newId) {
  const ids = Object.keys(nodes);
  const id = pick(ids, a);
  const other = pick(ids, b);
  const branch = pick(branchesOf(nodes[id]), c);
  const edge = pick(edges, b);
  const node = { ...(sort === "copy" ? nodes[id] : pick(NODES, c)), task_label: newId };
  if (sort === "link") return { sort, edge: edgeOf(id, other, branch) };
  if (sort === "insert") return { sort, id: newId, node, edge: edgeOf(id, newId, branch) };
  if (sort === "interpose" || sort === "copy") return { sort: "interpose", id: newId, node, edge };
  if (sort === "prompt") return { sort, id, set: { prompt: `Do it, version ${newId}.` } };
  if (sort === "attempts") return { sort, id, set: { retry_policy: { max_attempts: 1 + (c % 3) } } };
  if (sort === "strip") return { sort, id, set: { tools: [] } };
  if (sort === "level")
    return { sort, id, set: { capability_policy: { side_effect_level: pick(["read_only", "workspace_write"], c) } } };
  return { sort, id, edge };
}

/** The bundle after some edits. One that no longer fits it does nothing. */
export function edited(bundle, edits) {
  const nodes = { ...bundle.workflow.nodes };
  let { edges } = bundle.workflow;
  const isThere = (edge) => edges.some((each) => JSON.stringify(each) === JSON.stringify(edge));
  const unlink = (edge) => {
    edges = edges.filter((each) => JSON.stringify(each) !== JSON.stringify(edge));
  };
  const link = (...more) => {
    edges = [...edges, ...more.filter(({ from, to }) => nodes[from] && nodes[to])];
  };
  const interpose = (id, edge) => {
    unlink(edge);
    link({ ...edge, to: id }, edgeOf(id, edge.to, branchesOf(nodes[id])[0]));
  };
  /** Takes a node out of the flow, and closes the gap. */
  const lift = (id) => {
    const onward = edges.find(({ from, to }) => from === id && to !== id);
    const bridges = onward ? edges.filter(({ from, to }) => to === id && from !== id) : [];
    edges = edges.filter(({ from, to }) => from !== id && to !== id);
    link(...bridges.map((edge) => ({ ...edge, to: onward.to })));
  };
  for (const { sort, id, node, edge, set } of edits) {
    const isFree = nodes[id] && id !== bundle.workflow.entry;
    if (sort === "link") link(edge);
    if (sort === "unlink") unlink(edge);
    if (set && nodes[id]) nodes[id] = { ...nodes[id], ...set };
    if ((sort === "insert" && nodes[edge.from]) || (sort === "interpose" && isThere(edge))) {
      nodes[id] = node;
      if (sort === "insert") link(edge);
      else interpose(id, edge);
    }
    if (sort === "redirect" && nodes[id] && isThere(edge)) {
      unlink(edge);
      link({ ...edge, to: id });
    }
    if (sort === "move" && isFree && isThere(edge) && edge.from !== id && edge.to !== id) {
      lift(id);
      interpose(id, edge);
    }
    if ((sort === "lift" || sort === "remove") && isFree) lift(id);
    if (sort === "remove" && isFree) delete nodes[id];
  }
  return { ...bundle, workflow: { ...bundle.workflow, nodes, edges: withoutTwins(edges) } };
}

/** The edits for some wishes in a row. New nodes get ids that start with `prefix`. */
export function editsFor(bundle, list, prefix = "m") {
  const edits = [];
  for (const wish of list) edits.push(editFor(edited(bundle, edits), wish, `${prefix}${edits.length}`));
  return edits;
}

/** A workflow, and the same after one to three edits. */
export const flowChanges = fc
  .tuple(flows, fc.array(wishes, { minLength: 1, maxLength: 3 }))
  .map(([before, list]) => [before, edited(before, editsFor(before, list))]);
