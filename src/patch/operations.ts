import type { Node } from "../schema/graph.js";
import type { Operation, OperationOf } from "../schema/patch.js";
import { spend } from "../support/budget.js";
import { remember } from "../support/collections.js";
import { isBlank, type JsonObject, member, pick } from "../support/values.js";
import { show, suggester } from "../support/words.js";
import { ANY_LOST_EDGE, type Draft, lostEdges } from "./draft.js";

/** Why an operation failed. `path` and `node` are Harn's; `field` is the operation's own. */
export interface Failure {
  code: string;
  path: string;
  field: string[];
  message: string;
  node?: string;
  hint?: string;
}

const NODES = ["workflow", "nodes"];

/** The fields that are given: null means that one is not. */
const given = (fields: object | null | undefined): JsonObject =>
  fields ? pick(fields as JsonObject, (key) => member(fields, key) !== null) : {};

/** Harn's five operations and `remove_edge`. Each changes the draft, or says why not and leaves it alone. */
export class Operations {
  readonly #draft: Draft;
  readonly #patchVersion: number | undefined;
  readonly #suggestNode = suggester(() => Object.keys(this.#draft.current.workflow?.nodes ?? {}));
  #capsulesByNode?: Map<string, Set<string>>;

  constructor(draft: Draft, patchVersion: number | undefined) {
    this.#draft = draft;
    this.#patchVersion = patchVersion;
  }

  apply(operation: Operation): Failure | undefined {
    switch (operation.op) {
      case "insert_node":
        return this.#insertNode(operation);
      case "add_edge":
        return this.#addEdge(operation);
      case "remove_edge":
        return this.#removeEdge(operation);
      case "upsert_prompt_capsule":
        return this.#upsertCapsule(operation);
      case "update_node_policy":
        return this.#updateNode(operation);
      case "update_bundle_policy":
        if (Object.keys(given(operation.policy)).length > 0) this.#draft.replaceFields(["policy"], operation.policy);
        return undefined;
    }
  }

  #node(id: string): Node | undefined {
    return member(this.#draft.current.workflow?.nodes, id);
  }

  #unknownNode(id: string, path: string, ...field: string[]): Failure | undefined {
    if (this.#node(id)) return undefined;
    const hint = this.#suggestNode(id) ?? "Insert it in an earlier operation, or name a node that exists.";
    return { code: "unknown_node", path, field, node: id, message: `There is no node ${show(id)}.`, hint };
  }

  #insertNode({ node_id: id, node }: OperationOf<"insert_node">): Failure | undefined {
    const field = ["node_id"];
    if (isBlank(id)) return { code: "blank", path: "operations", field, message: "node_id is blank." };
    if (this.#node(id)) {
      const message = `The node ${show(id)} already exists.`;
      const hint = "Pick another id, or use update_node_policy.";
      return { code: "duplicate", path: `workflow.nodes.${id}`, field, node: id, message, hint };
    }
    const inserted = { id, kind: "", ...given(node) };
    if (isBlank(inserted.kind)) inserted.kind = "stage";
    this.#draft.set(NODES, id, inserted);
    if (!this.#draft.current.workflow?.entry) this.#draft.set(["workflow"], "entry", id);
    return undefined;
  }

  #updateNode({ node_id: id, policy }: OperationOf<"update_node_policy">): Failure | undefined {
    const failure = this.#unknownNode(id, `workflow.nodes.${id}`, "node_id");
    if (!failure) this.#draft.replaceFields([...NODES, id], policy);
    return failure;
  }

  #edgesLike({ from, to, branch }: OperationOf<"add_edge" | "remove_edge">) {
    const edges = this.#draft.edgesFrom(from);
    spend(edges.length);
    return edges.filter((edge) => (edge.to ?? "") === to && (edge.branch ?? null) === (branch ?? null));
  }

  #addEdge(operation: OperationOf<"add_edge">): Failure | undefined {
    const { from, to, branch, label = null } = operation;
    const failure = this.#unknownNode(from, "edges.from", "from") ?? this.#unknownNode(to, "edges.to", "to");
    if (failure) return failure;
    if (this.#edgesLike(operation).some((edge) => (edge.label ?? null) === label)) {
      const message = `The edge from ${show(from)} to ${show(to)} already exists.`;
      return { code: "duplicate", path: "edges", field: [], node: from, message, hint: "Leave this operation out." };
    }
    this.#draft.addEdge({ from, to, ...(branch != null && { branch }), ...(label !== null && { label }) });
    return undefined;
  }

  #removeEdge(operation: OperationOf<"remove_edge">): Failure | undefined {
    const { from, to, branch, label } = operation;
    const place = { path: "edges", field: [], node: from };
    if (this.#patchVersion === 1) {
      const hint = "Set the patch's schema_version to 2.";
      return { ...place, code: "unknown_version", message: "A version 1 patch cannot remove an edge.", hint };
    }
    const edges = this.#edgesLike(operation).filter((edge) => label == null || edge.label === label);
    if (edges.length === 0) {
      const which = branch == null ? "unbranched edge" : `edge of branch ${show(branch)}`;
      const message = `There is no such ${which} from ${show(from)} to ${show(to)}.`;
      return { ...place, code: "unknown_edge", message, hint: "Give the edge's own from, to and branch." };
    }
    this.#draft.removeEdges(from, edges);
    for (const place of [lostEdges("from", from), lostEdges("to", to), ANY_LOST_EDGE]) this.#draft.credit(place);
    return undefined;
  }

  #upsertCapsule({ capsule_id: id, capsule }: OperationOf<"upsert_prompt_capsule">): Failure | undefined {
    if (isBlank(id))
      return { code: "blank", path: "prompt_capsules", field: ["capsule_id"], message: "capsule_id is blank." };
    const node = capsule.node_id ?? "";
    const path = `prompt_capsules.${id}.node_id`;
    const field = ["capsule", "node_id"];
    const failure = this.#unknownNode(node, path, ...field);
    if (failure) return failure;
    for (const other of this.#capsulesOf(node)) {
      if (other === id) continue;
      const message = `${show(node)} already has the capsule ${show(other)}.`;
      return { code: "duplicate", path, field, node, message, hint: `Use capsule_id ${show(other)} to replace it.` };
    }
    const earlier = member(this.#draft.current.prompt_capsules, id);
    if (earlier) this.#capsulesOf(earlier.node_id ?? "").delete(id);
    this.#capsulesOf(node).add(id);
    this.#draft.set(["prompt_capsules"], id, { id, ...given(capsule) });
    return undefined;
  }

  #capsulesOf(node: string): Set<string> {
    if (!this.#capsulesByNode) {
      this.#capsulesByNode = new Map();
      for (const [id, { node_id = "" }] of Object.entries(this.#draft.current.prompt_capsules ?? {})) {
        this.#capsulesOf(node_id).add(id);
      }
    }
    return remember(this.#capsulesByNode, node, () => new Set());
  }
}
