import type { Step, Vertex } from "../../../graph/graph.js";
import { covers, Patterns } from "../../../graph/patterns.js";
import type { Node } from "../../../schema/bundle.js";
import { NODE_TYPES } from "../../../schema/orders.js";
import { sortedUnique } from "../../../util/collections.js";
import { isBlank, type JsonObject, member, type Path } from "../../../util/values.js";
import { type Limit, UNLIMITED } from "../../permissions.js";
import { declaredPolicy, type EffectivePolicy, inherit, lowerLevel, withoutTools } from "./effective-policy.js";
import { normalForm, SHAPES } from "./shapes.js";
import { ownAnnotations, Tools } from "./tools.js";

/** The fields of a node that say what it may call, and under which limits. */
export const POLICY_FIELDS = ["tools", "capability_policy", "approval_policy"];

const YES = new Set(["approved", "approve", "success", "true", "yes"]);
/** In any case of letters, since a refusal that is missed would count as an approval. */
const REFUSALS = new Set([
  ...["denied", "deny", "rejected", "reject", "declined", "changes_requested", "cancelled", "false", "no"],
  ...["expired", "timeout", "skipped", "failed", "failure", "error"],
]);
const FAILURES = ["failed", "failure", "error", "verify_fail"];

const READING_LEVELS: unknown[] = ["none", "read_only", "network_read"];

/** One node, read with the workflow's policies. Few are ever asked for their effective policy, so that is lazy. */
export class NodeModel implements Step {
  readonly id: string;
  readonly spec: Node;
  readonly kind: string;
  readonly tools: Tools;
  /** Its own `capability_policy.tools`. */
  readonly listed: Patterns;
  /** The tools in `tools` that its own list admits, or just that list when `tools` names none. */
  readonly holds: Patterns;
  readonly #shared: EffectivePolicy;
  #policy?: EffectivePolicy;

  constructor(id: string, spec: Node, shared: EffectivePolicy) {
    this.id = id;
    this.spec = spec;
    this.kind = spec.kind || "stage";
    this.tools = spec.tools == null ? Tools.NONE : new Tools(spec.tools);
    this.listed = Patterns.of(spec.capability_policy?.tools);
    this.holds = heldTools(this.tools, this.listed);
    this.#shared = shared;
  }

  get path(): Path {
    return ["workflow", "nodes", this.id];
  }

  /** Its `node_type` in the export. */
  get type(): string {
    return nodeTypeOf(this.kind);
  }

  get isGate(): boolean {
    return this.kind === "approval" || this.kind === "hitl" || (this.spec.metadata?.human_gate ?? false) !== false;
  }

  get label(): string {
    return (this.spec.task_label ?? this.spec.prompt)?.trim() || this.id;
  }

  get isCondition(): boolean {
    return this.kind === "condition";
  }

  inputsNeeded(incoming: number): number {
    if (this.kind !== "join") return 1;
    const { min_completed, strategy, require_all_inputs } = this.spec.join_policy ?? {};
    const waitsForAll = !strategy || strategy === "all" || require_all_inputs;
    return Math.max(1, min_completed ?? (waitsForAll ? incoming : 1));
  }

  answerOn(branch: string): "yes" | "no" | "other" {
    if (YES.has(branch)) return "yes";
    return REFUSALS.has(branch.toLowerCase()) ? "no" : "other";
  }

  failsOn(branch: string): boolean {
    return FAILURES.includes(branch);
  }
  get marksAnEnd(): boolean {
    return this.type === "terminal" && this.holds.isEmpty;
  }

  get policy(): EffectivePolicy {
    if (!this.#policy) {
      const policy = inherit(declaredPolicy(this.spec), this.#shared);
      this.#policy = this.holds.isEmpty ? withoutTools(policy) : policy;
    }
    return this.#policy;
  }

  /** Its level. Many nodes are asked for that, and never for the rest of their policy. */
  get level(): Limit<string> {
    return lowerLevel(this.spec.capability_policy?.side_effect_level ?? UNLIMITED, this.#shared.level);
  }

  /** It holds a tool, and its level does not say that it only reads. */
  get acts(): boolean {
    return !this.holds.isEmpty && !READING_LEVELS.includes(this.level);
  }

  /** It acts, and does more than tell someone. */
  get doesWork(): boolean {
    return this.acts && !this.isNotification;
  }

  /** How often one visit may try it. */
  get attempts(): number {
    return this.spec.retry_policy?.max_attempts || 1;
  }

  /** An `agent`, `stage`, `subagent` or `worker`. */
  get isAgent(): boolean {
    return this.type === "agent" || this.type === "subagent";
  }

  get isNotification(): boolean {
    return this.type === "notification";
  }

  /** Where it names a tool. The path is from the node. */
  pathOfTool(tool: string): Path {
    return this.tools.covering(tool)[0]?.path ?? ["capability_policy", "tools"];
  }

  /** Everything that the node says about a tool beside its name and description. */
  definitionOf(tool: string): string[] {
    return [...this.tools.definitionsOf(tool), ...annotationEntries(this.policy, tool)];
  }

  annotationsOf(tool: string): JsonObject[] {
    return [...this.tools.covering(tool).flatMap(ownAnnotations), ...this.policyAnnotationsOf(tool)];
  }

  policyAnnotationsOf(tool: string): JsonObject[] {
    const { annotated, annotations } = this.policy;
    return annotated.covering(tool).map((key) => annotations.get(key) ?? {});
  }
}

/** A bundle's graphs are made of its own nodes, which `graph/` knows only as steps. */
export const nodeAt = ({ node }: Vertex): NodeModel => node as NodeModel;

/** The normal forms of the `tool_annotations` entries that may speak for a tool. */
export const annotationEntries = ({ annotated, annotations }: EffectivePolicy, tool: string): string[] =>
  sortedUnique(
    annotated.overlapping(tool).map((key) => `annotated ${normalForm(annotations.get(key), SHAPES.annotations)}`),
  );

function heldTools(tools: Tools, listed: Patterns): Patterns {
  if (tools.list.length === 0) return listed;
  const held = tools.list.flatMap(({ name }) => {
    if (listed.isEmpty || listed.covers(name)) return [name];
    return listed.overlapping(name).map((pattern) => (covers(name, pattern) ? pattern : name));
  });
  return new Patterns([...new Set(held)]);
}

/** A node with the defaults that its type does not tell: its id, its kind and its first attempt. */
export function canonicalNode(id: string, spec: Node): Node {
  const hasNoAttempt = spec.retry_policy?.max_attempts === 0;
  if (spec.id != null && spec.kind && !hasNoAttempt) return spec;
  const node = { id, kind: "", ...spec };
  node.id ??= id;
  node.kind ||= "stage";
  if (hasNoAttempt) node.retry_policy = { ...spec.retry_policy, max_attempts: 1 };
  return node;
}

/** Two spellings of one kind. Others that share a `node_type`, such as `success` and `failure`, run differently. */
const RESPELT_KINDS = ["hitl", "notify", "connector"];

const nodeTypeOf = (kind: string): string => (isBlank(kind) ? "agent" : (member(NODE_TYPES, kind) ?? kind));

export const mainSpellingOf = (kind: string): string => (RESPELT_KINDS.includes(kind) ? nodeTypeOf(kind) : kind);

/** Metadata with which Harn runs commands or picks a checkout. */
export const EXECUTION_KEYS = ["execution", "worker_session_id", "command_spec", "command_tool", "command_args"];

/** It sets `verify`, or metadata that runs commands. */
export const runsCommands = ({ spec }: NodeModel): boolean =>
  spec.verify != null || EXECUTION_KEYS.some((key) => member(spec.metadata, key) != null);
