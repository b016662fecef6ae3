// What one workflow may do, and its graph as people draw it.

import { listDataFlows } from "../../graph/data-flows.js";
import { byAllFields, Graph } from "../../graph/graph.js";
import { Patterns } from "../../graph/patterns.js";
import type {
  FullEdge,
  GraphExport,
  NodeAuthority,
  Overview,
  PooledCeiling,
  Preview,
  ValidationReport,
} from "../../schema/reports.js";
import { byCodePoint, groupBy, sortedUnique } from "../../util/collections.js";
import { spendOnText } from "../../util/limits.js";
import type { Description, Outline } from "../format.js";
import { diagnosticsInGraph, mermaidOf } from "../graph-export.js";
import { describeAsPolicy, describeScope, scopeOf } from "../permissions.js";
import type { Comparison } from "./comparison.js";
import { approvalsAhead, approvalsOf } from "./model/approvals.js";
import type { Node } from "./model/node.js";
import { type Connection, isMain, plainStep, type Workflow } from "./model/workflow.js";
import { addressIn } from "./rules/credentials.js";
import { protectedIn } from "./rules/gates.js";
import { dataFlowsOf, levelOf } from "./rules/operator.js";
import { callersOf } from "./rules/triggers.js";

const byName = (one: Node, other: Node) => byCodePoint(one.name, other.name);
const namesOf = (nodes: readonly Node[]) => sortedUnique(nodes.map(({ name }) => name));

export function requestedBy({ live }: Workflow): PooledCeiling {
  const tools = live.filter(({ effect }) => effect);
  const strongest = tools.find(({ isAction }) => isAction) ?? tools[0];
  const side_effect_level = strongest && levelOf(strongest);
  return describeAsPolicy(scopeOf({ tools: tools.flatMap((node) => node.tools), side_effect_level }));
}

export function overviewOf(workflow: Workflow): Overview {
  const live = workflow.live.toSorted(byName);
  const held = live.flatMap((node) => node.tools.map((name) => ({ name, node })));
  const used = live.flatMap((node) => node.credentials.map((credential) => ({ credential, node })));
  const guarded = live.flatMap((node) =>
    node.effect ? approvalsAhead(node, workflow).map((approval) => ({ approval, node })) : [],
  );
  const guardedBy = groupBy(guarded, ({ approval }) => approval);
  const nodesIn = (list: { node: Node }[] = []) => namesOf(list.map(({ node }) => node));
  const overview: Overview = {
    triggers: workflow.triggers
      .toSorted(byName)
      .map((node) => ({ node_id: node.name, type: node.type, ...callersOf(node) })),
    tools: [...groupBy(held, ({ name }) => name)]
      .map(([name, own]) => ({ name, nodes: nodesIn(own) }))
      .sort((one, other) => byCodePoint(one.name, other.name)),
    credentials: [...groupBy(used, ({ credential }) => credential.key).values()].map((own) => {
      const { type, id, name } = (own[0] as (typeof used)[number]).credential;
      return { type, id, name, nodes: nodesIn(own) };
    }),
    hosts: sortedUnique(live.flatMap((node) => addressIn(node)?.host ?? [])),
    agents: [...workflow.agents()]
      .filter(([, tools]) => tools.length > 0)
      .sort(([one], [other]) => byName(one, other))
      .map(([{ name }, tools]) => ({ node_id: name, reaches: namesOf(tools) })),
    approvals: [...approvalsOf(workflow).values()]
      .sort((one, other) => byName(one.gate, other.gate))
      .map((each) => ({ asks: namesOf(each.asks), node_id: each.gate.name, guards: nodesIn(guardedBy.get(each)) })),
  };
  spendOnText(overview);
  return overview;
}

/** A sticky note is no step, unless someone has connected it. */
export function stepsOf(workflow: Workflow): Node[] {
  const connected = new Set(workflow.written.flatMap(({ from, to }) => [from, to]));
  return [...workflow.byName.values()].filter(({ kind, name }) => kind !== "note" || connected.has(name));
}

/** n8n limits a node by its credential alone, which the file does not show. */
const noLimits = (): NodeAuthority["limits"] => ({
  ...describeScope(scopeOf()),
  tool_arg_constraints: [],
  write_path_allowlist: null,
  auto_approve: [],
  auto_deny: [],
  require_approval: [],
  rules: [],
});

/** The search for the routes of data flows ends after this many edges. */
const MOST_SEARCHED = 2_000_000;

export function describe(comparison: Comparison): Omit<Description, "violations"> {
  const { after } = comparison;
  const protectedNodes = new Set(protectedIn(after, comparison));
  const flows = dataFlowsOf(comparison, MOST_SEARCHED);
  const nodes = stepsOf(after).map((node): NodeAuthority => {
    const gates = namesOf(approvalsAhead(node, after).map(({ gate }) => gate));
    const authority = {
      id: node.name,
      kind: node.type,
      reachable: after.isLive(node),
      tools: node.tools,
      limits: noLimits(),
    };
    const ahead = gates.length > 1 ? { gates: [], gates_any: gates } : { gates, gates_any: [] };
    spendOnText(gates);
    return { ...authority, ...ahead, protected: protectedNodes.has(node) };
  });
  const listed = flows ? listDataFlows(flows) : { flows: [], flows_left_out: 0 };
  return { requested: requestedBy(after), nodes, ...listed, overview: overviewOf(after) };
}

/** What the editor writes beside an output, or beneath an agent. */
function branchText(connection: Connection, source: Node | undefined): string | null {
  const { kind, output } = connection;
  if (!isMain(connection)) return kind === "ai_languageModel" ? "model" : kind.replace(/^ai_/, "");
  if (source?.type === "if" && output < 2) return output === 0 ? "true" : "false";
  if (source?.type === "splitInBatches" && source.version >= 3 && output < 2) return output === 0 ? "done" : "loop";
  if (source?.type === "switch") return `output ${output}`;
  return output === 0 ? null : source?.spec.onError === "continueErrorOutput" ? "error" : `output ${output}`;
}

export function edgeOf(connection: Connection, workflow: Workflow): FullEdge {
  const { from, to, input } = connection;
  return {
    from,
    to,
    branch: branchText(connection, workflow.byName.get(from)),
    label: input > 0 ? `input ${input + 1}` : null,
  };
}

const edgesOf = (workflow: Workflow) => workflow.written.map((connection) => edgeOf(connection, workflow));

export function outlineOf(workflow: Workflow, comparison: Comparison): Outline {
  const nodes = stepsOf(workflow).map((node) => ({
    ...plainStep(node.name, node.isDisabled ? `${node.type}, disabled` : node.type, node.tools),
    isGate: approvalsOf(workflow).has(node.name),
  }));
  const edges = edgesOf(workflow);
  const [entry, ...others] = workflow.triggers.map(({ name }) => name);
  const graph = new Graph({ nodes, edges, entry, triggers: others.map((name) => ({ id: name, to: name })) });
  const protectedSteps = new Set(protectedIn(workflow, comparison).map(({ name }) => name));
  const running = () =>
    new Map(workflow.live.map(({ name, tools, isAction }) => [name, { holds: Patterns.of(tools), acts: isAction }]));
  // A trigger is a node like any other here, so none is drawn beside the graph.
  return { graph, running, edges, triggers: [], protectedSteps };
}

export function exportOf(workflow: Workflow, validation: ValidationReport): GraphExport {
  const nodes = stepsOf(workflow)
    .sort(byName)
    .map(({ name, type, tools, isDisabled }) => ({
      id: `node/${name}`,
      node_type: type,
      label: name,
      workflow_node_id: name,
      trigger_id: null,
      connector_id: null,
      editable_fields: [],
      metadata: { tools, disabled: isDisabled },
    }));
  const edges = edgesOf(workflow)
    .map((edge) => ({ ...edge, from: `node/${edge.from}`, to: `node/${edge.to}` }))
    .sort(byAllFields);
  const { workflow_id, graph_digest, errors, warnings } = validation;
  const diagnostics = diagnosticsInGraph([...errors, ...warnings]);
  const mermaid = mermaidOf(nodes, edges);
  return {
    schema_version: 1,
    graph_id: workflow_id,
    graph_digest,
    nodes,
    edges,
    diagnostics,
    editable_fields: [],
    mermaid,
  };
}

export function previewOf(workflow: Workflow, validation: ValidationReport): Preview {
  const graph = exportOf(workflow, validation);
  const edges = edgesOf(workflow).sort(byAllFields);
  const outgoing = groupBy(edges, ({ from }) => from);
  const triggers = new Set(workflow.triggers);
  const { bundle_id, workflow_id, graph_digest } = validation;
  return {
    schema_version: 1,
    bundle_id,
    bundle_version: "",
    workflow_id,
    workflow_version: 1,
    graph_digest,
    validation,
    graph,
    mermaid: graph.mermaid,
    triggers: [...triggers].map(({ name, type }) => ({ id: name, kind: type, node_id: name })),
    connectors: [],
    environment: {},
    nodes: stepsOf(workflow).map((node) => ({
      id: node.name,
      kind: node.type,
      label: null,
      prompt_capsule: null,
      trigger_ids: triggers.has(node) ? [node.name] : [],
      outgoing: sortedUnique((outgoing.get(node.name) ?? []).map(({ to }) => to)),
    })),
    edges,
  };
}
