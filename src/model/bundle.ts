import { hashOf } from "../json/canonical.js";
import { sameJson } from "../json/spelling.js";
import type { Bundle, Capsule } from "../schema/bundle.js";
import type { Edge, Node, Workflow } from "../schema/graph.js";
import { checkLimit, type Limits } from "../support/limits.js";
import { byCodePoint, sortTexts } from "../support/order.js";
import { scopeOfAsks, visitBundleAsks, visitNodeAsks } from "./asks.js";
import { Graph } from "./graph.js";
import { type Holders, holdersIn } from "./holders.js";
import { NodeModel } from "./node.js";
import { type Scope, spellsOut } from "./scope.js";
import { declaredTerms, type Terms, withoutTools } from "./terms.js";
import { ToolPolicy } from "./tool-policy.js";

export interface KeyedCapsule {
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
  readonly graph: Graph;
  readonly toolPolicy: ToolPolicy;
  readonly approvalRequired: ReadonlySet<string>;
  /** The workflow's own policies, as its nodes inherit them. */
  readonly sharedTerms: Terms;
  readonly #limits: Limits;
  #hash?: string;
  #asked?: Scope;
  #holders?: Holders;
  #workflowTerms?: Terms;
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
    this.sharedTerms = twin?.sharedTerms ?? declaredTerms(workflow);
    this.nodes = sortTexts(ids).map((id) => {
      const known = twin?.node(id);
      const node = specs[id] as Node;
      return known && sameJson(known.spec, node) ? known : new NodeModel(id, node, this.sharedTerms);
    });
    this.entry = workflow.entry || (ids[0] ?? "");
    this.graph = new Graph(this);
    this.toolPolicy = ToolPolicy.of(spec.policy?.tool_policy);
    this.approvalRequired = new Set(spec.policy?.approval_required);
  }

  /** Another version of this bundle. */
  revised(spec: Bundle): BundleModel {
    return new BundleModel(spec, this.#limits, this);
  }

  node(id: string): NodeModel | undefined {
    return this.graph.byId.get(id)?.node;
  }

  get hash(): string {
    this.#hash ??= hashOf(this.spec);
    return this.#hash;
  }

  /** All that the bundle asks for. */
  get asked(): Scope {
    this.#asked ??= scopeOfAsks((visit) => {
      for (const node of this.nodes) visitNodeAsks(node, visit);
      visitBundleAsks(this.spec, this.toolPolicy, visit);
    });
    return this.#asked;
  }

  get holders(): Holders {
    this.#holders ??= holdersIn(this.graph);
    return this.#holders;
  }

  /** Whether it asks for the tool, or has it in its manifest. */
  namesTool(name: string): boolean {
    this.#manifest ??= new Set(this.spec.tool_manifest?.map((entry) => entry.name));
    return this.#manifest.has(name) || spellsOut(this.asked, { kind: "tool", value: name });
  }

  /** The workflow's own policies, read as one more node. */
  get workflowTerms(): Terms {
    this.#workflowTerms ??= this.nodes.some(({ holds }) => !holds.isEmpty)
      ? this.sharedTerms
      : withoutTools(this.sharedTerms);
    return this.#workflowTerms;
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
