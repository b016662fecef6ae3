import fc from "fast-check";
import { renamed } from "../cases.js";

// Small random workflows, and changes to them. A node is picked by any number, taken modulo how many there are.

const pick = (list, index) => list[index % list.length];
const index = fc.nat(11);
const BRANCHES = { approval: [undefined, undefined, "approved", "denied", "escalated"], condition: ["true", "false"] };
const branchOf = (node, choice) => pick(BRANCHES[node.kind] ?? [undefined], choice);
const edgeOf = (nodes, from, to, choice) => {
  const branch = branchOf(nodes[from], choice);
  return { from, to, ...(branch && { branch }) };
};

const JOINS = [
  { kind: "join" },
  { kind: "join", join_policy: { strategy: "any" } },
  { kind: "join", join_policy: { min_completed: 2 } },
];
const PLAIN = ["action", "action", "action", "approval", "approval", "condition", "terminal"].map((kind) => ({ kind }));
export const WORK_TOOLS = ["edit", "ship", "lint"];
const WORKERS = [["edit"], ["edit"], ["ship"], ["ship"], ["edit", "lint"]].flatMap((tools) =>
  [undefined, undefined, "workspace_write", "read_only"].map((side_effect_level) => ({
    kind: "action",
    tools,
    ...(side_effect_level && { capability_policy: { side_effect_level } }),
  })),
);
const SHIPPER = { kind: "action", tools: ["ship"] };

/** With `work`, most nodes are gates, or `workers`: by default, holders of one of several tools at one of several levels. */
function nodeOf({ joins, tools, work, workers: worker = fc.constantFrom(...WORKERS) }) {
  const plain = fc.constantFrom(...PLAIN, ...(joins ? JOINS : []), ...(tools ? [SHIPPER, SHIPPER] : []));
  return work ? fc.oneof(worker, worker, worker, fc.constant({ kind: "approval" }), plain) : plain;
}

export const workflows = (options) =>
  fc
    .record({
      specs: fc.array(fc.tuple(nodeOf(options), fc.nat(options.work ? 0 : 2), index), {
        minLength: options.work ? 5 : 3,
        maxLength: 7,
      }),
      extras: fc.array(fc.tuple(index, index, index), { maxLength: 4 }),
      aimed: fc.option(index, { freq: 2, nil: undefined }),
      dormant: fc.option(index, { freq: 2, nil: undefined }),
    })
    .map(({ specs, extras, aimed, dormant }) => {
      const ids = specs.map((_, at) => `n${at}`);
      const nodes = Object.fromEntries(specs.map(([node], at) => [ids[at], node]));
      const spine = specs.flatMap(([, back, choice], at) =>
        at === 0 || at === dormant ? [] : edgeOf(nodes, ids[Math.max(0, at - 1 - back)], ids[at], choice),
      );
      const edges = [
        ...spine,
        ...extras.map(([from, to, choice]) => edgeOf(nodes, pick(ids, from), pick(ids, to), choice)),
      ];
      for (const [at, id] of ids.entries()) {
        const lacks = (branch) =>
          nodes[id].kind === "condition" && !edges.some((edge) => edge.from === id && edge.branch === branch);
        for (const branch of ["true", "false"].filter(lacks))
          edges.push({ from: id, to: pick(ids, at + 1 + specs[at][2]), branch });
      }
      const triggers = aimed === undefined ? [] : [{ id: "again", kind: "manual", node_id: pick(ids, aimed) }];
      return {
        schema_version: 1,
        id: "graph",
        version: "1",
        triggers,
        workflow: { id: "graph", entry: "n0", nodes, edges },
      };
    });

/** Two that were equal but for their ids would be one, renamed. */
const TRIGGERS = [
  { id: "again", kind: "manual" },
  { id: "other", kind: "mcp", mcp_tool: "start" },
];

const PATCH_STEPS = ["link", "link", "link", "insert", "insert", "unlink", "interpose"];
const EDIT_STEPS = [...PATCH_STEPS, "retype", "enter", "aim", "delete"];

export const steps = (options, { direct = false } = {}) =>
  fc.array(
    fc.record({
      step: fc.constantFrom(...(direct ? EDIT_STEPS : PATCH_STEPS)),
      a: index,
      b: index,
      c: index,
      node: nodeOf(options),
    }),
    { minLength: 1, maxLength: 3 },
  );

/** The bundle after the steps, and the operations that do the same where there are such. */
export function change(before, list) {
  const after = structuredClone(before);
  const { workflow } = after;
  const operations = [];
  const link = (edge) => {
    workflow.edges.push(edge);
    operations.push({ op: "add_edge", ...edge });
  };
  const unlink = ({ from, to, branch }) => {
    workflow.edges = workflow.edges.filter((edge) => !(edge.from === from && edge.to === to && edge.branch === branch));
    operations.push({ op: "remove_edge", from, to, branch });
  };
  const insert = ({ join_policy: _onlyByEdit, ...node }) => {
    const id = `m${Object.keys(workflow.nodes).length}${operations.length}`;
    workflow.nodes[id] = node;
    operations.push({ op: "insert_node", node_id: id, node });
    return id;
  };
  for (const { step, a, b, c, node } of list) {
    const ids = Object.keys(workflow.nodes);
    const first = pick(ids, a);
    const second = pick(ids, b);
    const old = pick(workflow.edges, a);
    if (step === "link") link(edgeOf(workflow.nodes, first, second, c));
    if (step === "insert") link(edgeOf(workflow.nodes, first, insert(node), c));
    if (step === "unlink" && old) unlink(old);
    if (step === "interpose" && old) {
      const id = insert(node);
      link({ ...old, to: id });
      link(edgeOf(workflow.nodes, id, old.to, c));
      unlink(old);
    }
    if (step === "retype") workflow.nodes[first] = node;
    if (step === "enter") workflow.entry = first;
    if (step === "aim") after.triggers = [{ ...pick(TRIGGERS, b), node_id: first }];
    if (step === "delete" && first !== workflow.entry) {
      delete workflow.nodes[first];
      workflow.edges = workflow.edges.filter(({ from, to }) => from !== first && to !== first);
      after.triggers = after.triggers.filter(({ node_id }) => node_id !== first);
    }
  }
  return { after, patch: { schema_version: 2, id: "random", operations } };
}

/** A deleted node and a like new one are a rename. The models are told the pairs, which have properties of their own. */
export const underNewIds = (before, { graph_diff }) =>
  renamed(before, Object.fromEntries(graph_diff.renamed_nodes.map(({ from, to }) => [from, to])));
