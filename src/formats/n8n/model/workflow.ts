// One version of a workflow: its nodes, the connections between them, and which of them a run can get to.

import { Graph, type GraphEdge, ledToFrom, type Step, type Vertex } from "../../../graph/graph.js";
import { Patterns } from "../../../graph/patterns.js";
import { Components } from "../../../graph/upstream.js";
import type { N8nWorkflow } from "../../../schema/document.js";
import { addTo, groupBy, lazy } from "../../../util/collections.js";
import { hashOf } from "../../../util/json/print.js";
import { checkLimit, type Limits, spend } from "../../../util/limits.js";
import { omit, type Path } from "../../../util/values.js";
import { Node } from "./node.js";
import type { ValueReader } from "./parameters.js";

/**
 * A way for a run to get from one node to another. A file points an `ai_*` connection from the tool to its agent. Here
 * it is turned round, since a route to an agent is a route to its tools.
 */
export interface Connection {
  from: string;
  to: string;
  /** `main`, or `ai_tool` and the like. */
  kind: string;
  output: number;
  input: number;
  /** Where the document has it. */
  path: Path;
}

export const isMain = ({ kind }: Connection): boolean => kind === "main";

/** Tells the outputs of a node apart. */
export const branchOf = (connection: Connection): string =>
  isMain(connection) ? String(connection.output) : connection.kind;

export const keyOfConnection = ({ from, to, kind, output, input }: Connection): string =>
  JSON.stringify([from, to, kind, output, input]);

function connectionsOf({ connections }: N8nWorkflow, nameNow: (name: string) => string): Connection[] {
  const all: Connection[] = [];
  for (const [source, byKind] of Object.entries(connections)) {
    for (const [listedAs, outputs] of Object.entries(byKind)) {
      for (const [output, ends] of outputs.entries()) {
        for (const [at, end] of (ends ?? []).entries()) {
          const place = { output, input: end.index ?? 0, path: ["connections", source, listedAs, output, at] };
          // n8n goes by the one when it looks forward, and by the other when it looks back.
          for (const kind of new Set([listedAs, end.type ?? listedAs])) {
            const [from, to] = kind === "main" ? [source, end.node] : [end.node, source];
            all.push({ from: nameNow(from), to: nameNow(to), kind, ...place });
          }
        }
      }
    }
  }
  return all;
}

/** How a node counts in one analysis of the graph. */
export type StepTraits = Partial<Pick<Step, "isGate" | "inputsNeeded" | "answerOn">>;

export const plainStep = (id: string, kind: string, tools: string[] = []): Step => ({
  id,
  kind,
  label: id,
  isGate: false,
  isCondition: false,
  marksAnEnd: false,
  holds: Patterns.of(tools),
  doesWork: tools.length > 0,
  inputsNeeded: () => 1,
  answerOn: () => "other",
  failsOn: () => false,
});

export class Workflow {
  readonly document: N8nWorkflow;
  /** Of two with one name, n8n keeps the later. */
  readonly byName: ReadonlyMap<string, Node>;
  /** As they are written, even those that name no node. */
  readonly written: readonly Connection[];
  readonly triggers: readonly Node[];
  /** The enabled nodes that a trigger reaches. */
  readonly live: readonly Node[];
  /** Those that a run can take. */
  readonly connections: readonly Connection[];
  /** The live nodes, and the disabled ones through which a run passes. */
  readonly #reached: ReadonlySet<Node>;
  readonly #incoming: ReadonlyMap<string, Connection[]>;

  constructor(document: N8nWorkflow, reader: ValueReader, limits: Limits, nameNow = (name: string) => name) {
    checkLimit("maxNodes", document.nodes.length, limits);
    this.document = document;
    this.written = connectionsOf(document, nameNow);
    checkLimit("maxEdges", this.written.length, limits);
    const nodes = document.nodes.map((spec, index) => new Node(spec, index, nameNow(spec.name), reader));
    this.byName = new Map(nodes.map((node) => [node.name, node]));

    const open = this.written.filter((connection) => this.#isOpen(connection));
    const { triggers, reached } = this.#follow(open);
    this.triggers = triggers;
    this.#reached = reached;
    this.live = nodes.filter((node) => this.isLive(node));
    this.connections = open.filter(({ from }) => reached.has(this.node(from)));
    this.#incoming = groupBy(this.connections, ({ to }) => to);
  }

  /** A disabled node hands its input to its first output. A disabled agent or tool is simply not there. */
  #isOpen(connection: Connection): boolean {
    const [from, to] = [this.byName.get(connection.from), this.byName.get(connection.to)];
    if (!from || !to) return false;
    return isMain(connection) ? !from.isDisabled || connection.output === 0 : !from.isDisabled && !to.isDisabled;
  }

  #follow(open: readonly Connection[]) {
    const enabled = [...this.byName.values()].filter((node) => !node.isDisabled);
    const outgoing = groupBy(open, ({ from }) => from);
    const reached = new Set<Node>();
    const startAt = (starts: Node[]) => {
      for (const start of starts) reached.add(start);
      for (const { name } of reached) for (const { to } of outgoing.get(name) ?? []) reached.add(this.node(to));
      return starts;
    };
    const entered = new Set(this.written.filter(({ from }) => this.byName.has(from)).map(({ to }) => to));
    const certain = startAt(
      enabled.filter((node) => node.kind === "trigger" || (!node.entry && !entered.has(node.name))),
    );
    // A stranger's trigger starts whether or not something is drawn as leading to it.
    const served = new Set(this.written.filter((each) => !isMain(each)).map(({ to }) => to));
    const possible = startAt(
      enabled.filter((node) => node.isCommunity && !reached.has(node) && !served.has(node.name)),
    );
    return { triggers: [...certain, ...possible], reached };
  }

  /** For a name that a live connection or a graph of this workflow gave. */
  node(name: string): Node {
    return this.byName.get(name) as Node;
  }

  isLive(node: Node | undefined): node is Node {
    return node !== undefined && !node.isDisabled && this.#reached.has(node);
  }

  isReached(node: Node | undefined): node is Node {
    return node !== undefined && this.#reached.has(node);
  }

  liveNode(name: string): Node | undefined {
    const node = this.byName.get(name);
    return this.isLive(node) ? node : undefined;
  }

  incoming({ name }: Node): readonly Connection[] {
    return this.#incoming.get(name) ?? [];
  }

  /** The connections whose items its `$json` sees. Those of an agent's tool are the agent's. */
  inputsOf(node: Node): Connection[] {
    const inputs: Connection[] = [];
    const users = new Set([node]);
    for (const user of users) {
      spend(1 + this.incoming(user).length);
      for (const connection of this.incoming(user)) {
        if (isMain(connection)) inputs.push(connection);
        else users.add(this.node(connection.from));
      }
    }
    return inputs;
  }

  /** What a run can get to, as `graph/` takes it, with any further steps and edges that an analysis needs. */
  graphWith(traitsOf: (node: Node) => StepTraits, more: { nodes?: Step[]; edges?: GraphEdge[] } = {}): Graph {
    const stepOf = (node: Node) => plainStep(node.name, node.type, node.isDisabled ? [] : node.tools);
    const steps = [...this.#reached].map((node) => Object.assign(stepOf(node), node.isDisabled ? {} : traitsOf(node)));
    const edges = this.connections.map((each) => ({ from: each.from, to: each.to, branch: branchOf(each) }));
    return new Graph({
      nodes: [...steps, ...(more.nodes ?? [])],
      edges: [...edges, ...(more.edges ?? [])],
      triggers: this.triggers.map(({ name }) => ({ id: name, to: name })),
    });
  }

  readonly graph = lazy(() => this.graphWith(() => ({})));

  vertexOf({ name }: Node): Vertex {
    return this.graph().byId.get(name) as Vertex;
  }

  readonly #cycles = new Components(() => true);

  isInLoop(node: Node): boolean {
    return this.#cycles.isOnCycle(this.vertexOf(node));
  }

  /** The live nodes to which a node leads, the nearest first. */
  behind(node: Node): Node[] {
    return [...ledToFrom([this.vertexOf(node)])].flatMap(({ id }) =>
      id === node.name ? [] : (this.liveNode(id) ?? []),
    );
  }

  /** For each agent and each MCP trigger, the tools that it can call, those of its sub-agents and its model included. */
  readonly agents = lazy((): Map<Node, Node[]> => {
    const lent = new Map<string, string[]>();
    for (const { from, to } of this.connections.filter((each) => !isMain(each))) addTo(lent, from, to);
    const isAgent = (node: Node) => lent.has(node.name) && (node.kind === "model" || this.incoming(node).every(isMain));
    return new Map(
      this.live.filter(isAgent).map((agent) => {
        const names = new Set(lent.get(agent.name));
        for (const name of names) for (const next of lent.get(name) ?? []) names.add(next);
        spend(names.size);
        return [agent, [...names].map((name) => this.node(name)).filter(({ effect }) => effect)];
      }),
    );
  });

  /** It stays the same when nodes are moved or reordered, or notes are written. */
  readonly digest = lazy((): string => {
    const nodes = [...this.byName.values()].filter(({ kind }) => kind !== "note");
    const hashes = nodes.map(({ spec }) => hashOf(omit(spec, "id", "position", "notes", "notesInFlow")));
    return hashOf([hashes.sort(), this.written.map(keyOfConnection).sort()]);
  });
}
