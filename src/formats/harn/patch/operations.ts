// What each named operation does to a draft, and when it is refused.

import type { Bundle, Node } from "../../../schema/bundle.js";
import type { NamedOperation, OperationOf, PatchOrList } from "../../../schema/patch.js";
import { isJsonPatch, isOutdated } from "../../../util/json/patch.js";
import { sameMember } from "../../../util/json/spelling.js";
import { show, suggester } from "../../../util/text.js";
import { isBlank, isObject, type JsonObject, member, pick, valueAt } from "../../../util/values.js";
import { type Failure, operationsOf } from "../../patching.js";
import type { BundleModel } from "../model/bundle.js";
import { type Draft, NODES } from "./draft.js";

/** The fields that are given: null means that one is not. */
const given = (fields: object | null | undefined): JsonObject =>
  fields ? pick(fields as JsonObject, (key) => member(fields, key) !== null) : {};

/** Harn's five operations, and our three. Each changes the draft, or says why not and leaves it alone. */
export class Operations {
  readonly #draft: Draft;
  readonly #before: BundleModel;

  readonly #patchVersion: number | undefined;
  readonly #suggestNode = suggester(() => Object.keys(this.#draft.current.workflow?.nodes ?? {}));

  constructor(draft: Draft, before: BundleModel, patchVersion: number | undefined) {
    this.#draft = draft;
    this.#before = before;

    this.#patchVersion = patchVersion;
  }

  apply(operation: NamedOperation): Failure | undefined {
    switch (operation.op) {
      case "insert_node":
        return this.#insertNode(operation);
      case "remove_node":
        return this.#removeNode(operation);
      case "rename_node":
        return this.#renameNode(operation);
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

  #takenId(id: string, field: string, hint: string): Failure | undefined {
    if (!this.#node(id)) return undefined;
    const message = `The node ${show(id)} already exists.`;
    return { code: "duplicate", path: `workflow.nodes.${id}`, field: [field], node: id, message, hint };
  }

  #needsVersion2(what: string, path: string, node: string): Failure | undefined {
    if (this.#patchVersion !== 1) return undefined;
    const hint = "Set the patch's schema_version to 2.";
    return { code: "unknown_version", path, field: [], node, message: `A version 1 patch cannot ${what}.`, hint };
  }

  /** An empty `entry` is the first node, and only a new node takes it over. */
  get #entry(): string {
    return this.#draft.current.workflow?.entry || this.#before.entry;
  }

  #insertNode({ node_id: id, node }: OperationOf<"insert_node">): Failure | undefined {
    if (isBlank(id)) return { code: "blank", path: "operations", field: ["node_id"], message: "node_id is blank." };
    const failure = this.#takenId(id, "node_id", "Pick another id, or edit the node with a JSON Patch operation.");
    if (failure) return failure;
    const inserted = { id, kind: "", ...given(node) };
    if (isBlank(inserted.kind)) inserted.kind = "stage";
    this.#draft.set(NODES, id, inserted);
    if (!this.#draft.current.workflow?.entry) this.#draft.set(["workflow"], "entry", id);
    return undefined;
  }

  #removeNode({ node_id: id }: OperationOf<"remove_node">): Failure | undefined {
    const path = `workflow.nodes.${id}`;
    const failure = this.#needsVersion2("remove a node", path, id) ?? this.#unknownNode(id, path, "node_id");
    if (failure) return failure;
    const trigger = this.#draft.triggerOf(id);
    if (trigger || id === this.#entry) {
      const start = id === this.#entry ? "is the entry" : `is where the trigger ${show(trigger?.id)} starts`;
      const hint = "Keep it, or move the start first, with a JSON Patch operation.";
      return { code: "is_start", path, field: ["node_id"], node: id, message: `${show(id)} ${start}.`, hint };
    }
    this.#draft.removeNode(id);
    this.#draft.removeReferences(id);
    return undefined;
  }

  #renameNode({ node_id: id, new_id: newId }: OperationOf<"rename_node">): Failure | undefined {
    const path = `workflow.nodes.${id}`;
    const failure =
      this.#needsVersion2("rename a node", path, id) ??
      this.#unknownNode(id, path, "node_id") ??
      this.#takenId(newId, "new_id", "Pick another id.");
    if (failure) return failure;
    if (isBlank(newId)) {
      const path = `workflow.nodes.${newId}`;
      return { code: "blank", path, field: ["new_id"], node: newId, message: "new_id is blank." };
    }
    // An empty entry is written out, so that it does not move to whichever node now sorts first.
    const entry = this.#entry;
    this.#draft.writable(["workflow"]).entry = entry === id ? newId : entry;
    this.#draft.renameNode(id, newId);
    this.#draft.renameReferences(id, newId, (name) => this.#before.namesTool(name));
    return undefined;
  }

  #updateNode({ node_id: id, policy }: OperationOf<"update_node_policy">): Failure | undefined {
    const failure = this.#unknownNode(id, `workflow.nodes.${id}`, "node_id");
    if (!failure) this.#draft.replaceFields([...NODES, id], policy);
    return failure;
  }

  #edgesLike({ from, to, branch }: OperationOf<"add_edge" | "remove_edge">) {
    const slots = this.#draft.edges.at("from", from);
    return slots.filter(({ edge }) => (edge.to ?? "") === to && (edge.branch ?? null) === (branch ?? null));
  }

  #addEdge(operation: OperationOf<"add_edge">): Failure | undefined {
    const { from, to, branch, label = null } = operation;
    const failure = this.#unknownNode(from, "edges.from", "from") ?? this.#unknownNode(to, "edges.to", "to");
    if (failure) return failure;
    if (this.#edgesLike(operation).some(({ edge }) => (edge.label ?? null) === label)) {
      const message = `The edge from ${show(from)} to ${show(to)} already exists.`;
      return { code: "duplicate", path: "edges", field: [], node: from, message, hint: "Leave this operation out." };
    }
    const edge = { from, to, ...(branch != null && { branch }), ...(label !== null && { label }) };
    this.#draft.addEdge(edge);
    return undefined;
  }

  #removeEdge(operation: OperationOf<"remove_edge">): Failure | undefined {
    const { from, to, branch, label } = operation;
    const failure = this.#needsVersion2("remove an edge", "edges", from);
    if (failure) return failure;
    const slots = this.#edgesLike(operation).filter(({ edge }) => label == null || edge.label === label);
    if (slots.length === 0) {
      const which = branch == null ? "unbranched edge" : `edge of branch ${show(branch)}`;
      const message = `There is no such ${which} from ${show(from)} to ${show(to)}.`;
      const hint = "Give the edge's own from, to and branch.";
      return { code: "unknown_edge", path: "edges", field: [], node: from, message, hint };
    }
    this.#draft.removeEdges(slots);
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
    for (const other of this.#draft.capsulesOf(node)) {
      if (other === id) continue;
      const message = `${show(node)} already has the capsule ${show(other)}.`;
      return { code: "duplicate", path, field, node, message, hint: `Use capsule_id ${show(other)} to replace it.` };
    }
    this.#draft.setCapsule(id, { id, ...given(capsule) });
    return undefined;
  }
}

type MemberPath = [parent: string[], key: string];

const fieldsSetBy = (policy: object, parent: string[]): MemberPath[] =>
  Object.entries(policy).flatMap(([field, value]): MemberPath[] => (value == null ? [] : [[parent, field]]));

function replacedBy(operation: NamedOperation): MemberPath[] {
  switch (operation.op) {
    case "update_node_policy":
      return fieldsSetBy(operation.policy, [...NODES, operation.node_id]);
    case "update_bundle_policy":
      return fieldsSetBy(operation.policy, ["policy"]);
    case "upsert_prompt_capsule":
      return [[["prompt_capsules"], operation.capsule_id]];
    case "rename_node":
    case "remove_node":
      return [[NODES, operation.node_id]];
    case "insert_node":
    case "add_edge":
    case "remove_edge":
      return [];
  }
}

function objectAt(bundle: Bundle, path: string[]): object | undefined {
  const value = valueAt(bundle, path);
  return isObject(value) ? value : undefined;
}

/** The lists whose items a named operation may add or remove. */
export const SHIFTED_BY_NAME = ["/workflow/edges", "/policy/approval_required"];

/** True if and only if the patch sets, renames or removes something that differs between the two bundles. */
export function overwrites(patch: PatchOrList, base: Bundle, current: Bundle): boolean {
  const operations = operationsOf(patch);
  const named = operations.filter((operation) => !isJsonPatch(operation)) as NamedOperation[];
  const shifted = named.some(({ op }) => op.startsWith("remove_")) ? SHIFTED_BY_NAME : [];
  const hasChanged = ([parent, key]: MemberPath) => !sameMember(objectAt(base, parent), objectAt(current, parent), key);
  return (
    named.flatMap(replacedBy).some(hasChanged) || isOutdated(operations.filter(isJsonPatch), base, current, shifted)
  );
}
