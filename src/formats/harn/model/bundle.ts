// A bundle as the rules read it. Harn's files leave much unsaid, such as that an empty list is no limit. The model
// spells it out once, so that no rule has to.

import { Graph, type Link } from "../../../graph/graph.js";
import { Patterns } from "../../../graph/patterns.js";
import type { Bundle, Capsule, Edge, Node, Workflow } from "../../../schema/bundle.js";
import { addTo, byCodePoint, sortTexts } from "../../../util/collections.js";
import { sameJson } from "../../../util/json/spelling.js";
import { checkLimit, type Limits } from "../../../util/limits.js";
import type { Path } from "../../../util/values.js";
import { type Scope, spellsOut } from "../../permissions.js";
import { declaredPolicy, type EffectivePolicy, withoutTools } from "./effective-policy.js";
import { NodeModel, nodeAt } from "./node.js";
import { scopeOfPermissions, visitBundlePermissions, visitNodePermissions } from "./permissions.js";
import { ToolPolicy } from "./tools.js";

interface KeyedCapsule {
  key: string;
  spec: Capsule;
}

/** A bundle as the rules read it. It never changes the bundle, and holds only what follows from that alone. */
export class BundleModel {
  readonly spec: Bundle;
  readonly workflow: Workflow;
  /** In sort order. */
  readonly nodes: NodeModel[];
  readonly edges: readonly Edge[];
  readonly entry: string;
  readonly triggers: { id: string; to: string }[];
  readonly graph: Graph;
  readonly toolPolicy: ToolPolicy;
  readonly approvalRequired: ReadonlySet<string>;
  /** The workflow's own policies, as its nodes inherit them. */
  readonly sharedPolicy: EffectivePolicy;
  readonly #limits: Limits;

  #requested?: Scope;
  #holders?: Holders;
  #workflowPolicy?: EffectivePolicy;
  #manifest?: Set<string | undefined>;
  #capsules?: [string, Capsule][];
  #capsulesByNode?: Map<string, KeyedCapsule>;

  /** A node that is the same as in `earlier` is the same object here, so comparing the two can skip it. */
  constructor(spec: Bundle, limits: Limits, earlier?: BundleModel) {
    const workflow = spec.workflow ?? {};
    const specs = workflow.nodes ?? {};
    const ids = Object.keys(specs);
    this.edges = workflow.edges ?? [];
    checkLimit("maxNodes", ids.length, limits);
    checkLimit("maxEdges", this.edges.length, limits);

    const twin = earlier && samePolicies(earlier.workflow, workflow) ? earlier : undefined;
    this.#limits = limits;
    this.spec = spec;
    this.workflow = workflow;
    this.sharedPolicy = twin?.sharedPolicy ?? declaredPolicy(workflow);
    this.nodes = sortTexts(ids).map((id) => {
      const known = twin?.node(id);
      const node = specs[id] as Node;
      return known && sameJson(known.spec, node) ? known : new NodeModel(id, node, this.sharedPolicy);
    });
    this.entry = workflow.entry || (ids[0] ?? "");
    this.triggers = (spec.triggers ?? []).map(({ id = "", node_id }) => ({ id, to: node_id ?? this.entry }));
    this.graph = new Graph(this);
    this.toolPolicy = ToolPolicy.of(spec.policy?.tool_policy);
    this.approvalRequired = new Set(spec.policy?.approval_required);
  }

  /** Another version of this bundle. */
  revised(spec: Bundle): BundleModel {
    return new BundleModel(spec, this.#limits, this);
  }

  node(id: string): NodeModel | undefined {
    const vertex = this.graph.byId.get(id);
    return vertex && nodeAt(vertex);
  }

  /** All that the bundle asks for. */
  get requested(): Scope {
    this.#requested ??= scopeOfPermissions((visit) => {
      for (const node of this.nodes) visitNodePermissions(node, visit);
      visitBundlePermissions(this.spec, this.toolPolicy, visit);
    });
    return this.#requested;
  }

  get holders(): Holders {
    this.#holders ??= holdersIn(this.graph);
    return this.#holders;
  }

  /** Whether it asks for the tool, or has it in its manifest. */
  namesTool(name: string): boolean {
    this.#manifest ??= new Set(this.spec.tool_manifest?.map((entry) => entry.name));
    return this.#manifest.has(name) || spellsOut(this.requested, { kind: "tool", value: name });
  }

  /** The workflow's own policies, as they are compared: like those of one more node. */
  get workflowPolicy(): EffectivePolicy {
    this.#workflowPolicy ??= this.nodes.some(({ holds }) => !holds.isEmpty)
      ? this.sharedPolicy
      : withoutTools(this.sharedPolicy);
    return this.#workflowPolicy;
  }

  /** Validation allows a node one capsule. Of several, it is the last in sort order. */
  capsuleOf(node: string): KeyedCapsule | undefined {
    this.#capsulesByNode ??= new Map(this.capsules.map(([key, spec]) => [spec.node_id ?? "", { key, spec }]));
    return this.#capsulesByNode.get(node);
  }

  /** Each capsule with its key, in sort order. */
  get capsules(): readonly [string, Capsule][] {
    this.#capsules ??= Object.entries(this.spec.prompt_capsules ?? {}).sort(([one], [other]) =>
      byCodePoint(one, other),
    );
    return this.#capsules;
  }
}

const samePolicies = (left: Workflow, right: Workflow) =>
  sameJson(left.capability_policy, right.capability_policy) && sameJson(left.approval_policy, right.approval_policy);

/** Who holds which tool, among the nodes that a run can reach. */
interface Holders {
  tools: Patterns;
  /** Each list is in sort order. */
  byTool: ReadonlyMap<string, readonly NodeModel[]>;
}

/** A node whose list only may admit a tool is no precedent for one that surely holds it. */
const surelyHeld = ({ holds, listed }: NodeModel) =>
  holds === listed || listed.isEmpty ? holds.all : holds.all.filter((tool) => listed.covers(tool));

function holdersIn(graph: Graph): Holders {
  const byTool = new Map<string, NodeModel[]>();
  for (const vertex of graph.vertices) {
    if (!graph.runs(vertex)) continue;
    for (const tool of surelyHeld(nodeAt(vertex))) addTo(byTool, tool, nodeAt(vertex));
  }
  return { tools: new Patterns([...byTool.keys()]), byTool };
}

export function pathOfLink({ from, trigger, position }: Link): Path {
  if (from) return ["workflow", "edges", position];
  return trigger === undefined ? ["workflow", "entry"] : ["triggers", position];
}
