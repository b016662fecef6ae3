import { copySpelling, keysInOrder, recordKeyOrder, sameMember } from "../json/spelling.js";
import type { Bundle } from "../schema/bundle.js";
import type { Node } from "../schema/graph.js";
import type { Path } from "../support/pointer.js";
import { type JsonObject, member, setMember, shallowCopy } from "../support/values.js";
import { ANY_LOST_EDGE, AuthorLog, type Authors, lostEdges, lostNode } from "./authors.js";
import { EdgeList, type EdgeSlot } from "./edge-list.js";

export const NODES = ["workflow", "nodes"];

/** A bundle under edit. It copies only the objects on the way to a change, so the original stays as it was. */
export class Draft {
  /** The index of the operation in hand. */
  author = 0;
  readonly #original: Bundle;
  readonly #root: Bundle;
  readonly #copies = new Set<object>();
  readonly #log = new AuthorLog();
  /** The original id of each node that was renamed, by its current one. Null for one that was inserted. */
  readonly #firstIds = new Map<string, string | null>();
  #edges?: EdgeList;

  constructor(original: Bundle) {
    this.#original = original;
    this.#root = shallowCopy(original);
  }

  /** All but its edges, which are written at the end. */
  get current(): Bundle {
    return this.#root;
  }

  get edges(): EdgeList {
    this.#edges ??= new EdgeList(this.#root.workflow?.edges ?? []);
    return this.#edges;
  }

  /** The object at `path`, to be changed in a way that is no finding's cause. */
  writable(path: readonly string[]): JsonObject {
    let object: JsonObject = this.#root;
    for (const key of path) {
      let inner = member(object, key) as JsonObject | undefined;
      if (!inner || !this.#copies.has(inner)) {
        inner = shallowCopy(inner ?? {});
        this.#copies.add(inner);
        setMember(object, key, inner);
      }
      object = inner;
    }
    return object;
  }

  set(path: readonly string[], key: string, value: unknown): void {
    setMember(this.writable(path), key, value);
    this.credit([...path, key]);
  }

  /** Replaces the fields at `path` with those that `fields` gives. Null means "not given". */
  replaceFields(path: readonly string[], fields: object): void {
    for (const [key, value] of Object.entries(fields)) {
      const target = value === null ? undefined : this.writable(path);
      if (!target || sameMember(target, fields, key)) continue;
      this.set(path, key, value);
      copySpelling(fields, key, target, key);
    }
  }

  credit(path: Path): void {
    this.#log.credit(path, this.author);
  }

  removeEdges(slots: readonly EdgeSlot[]): void {
    for (const slot of slots) {
      const { from = "", to = "" } = slot.edge;
      this.edges.remove(slot);
      for (const place of [lostEdges("from", from), lostEdges("to", to), ANY_LOST_EDGE]) this.credit(place);
    }
  }

  insertNode(id: string, node: Node): void {
    this.set(NODES, id, node);
    this.#firstIds.set(id, null);
  }

  /** The node and its edges. */
  removeNode(id: string): void {
    delete this.writable(NODES)[id];
    this.#firstIds.delete(id);
    this.#log.forgetNode(id);
    this.removeEdges([...this.edges.at("from", id), ...this.edges.at("to", id)]);
    this.credit([...NODES, id]);
    this.credit(lostNode(id));
  }

  /** The node and its edges. */
  renameNode(id: string, newId: string): void {
    const nodes = this.writable(NODES);
    const node = member(nodes, id) as Node;
    delete nodes[id];
    setMember(nodes, newId, node.id == null ? node : { ...node, id: newId });
    this.#firstIds.set(newId, this.#firstIds.has(id) ? (this.#firstIds.get(id) ?? null) : id);
    this.#firstIds.delete(id);
    this.#log.renameNode(id, newId);
    this.edges.renameNode(id, newId);
    this.credit([...NODES, newId, "id"]);
  }

  /** `newIds` has the last id of each renamed node, by its first. */
  finish(): { bundle: Bundle; authors: Authors; newIds: ReadonlyMap<string, string> } {
    const authors = this.#log.finish();
    if (this.#edges?.isChanged) {
      const { slots } = this.#edges;
      this.writable(["workflow"]).edges = slots.map(({ edge }) => edge);
      slots.forEach(({ author }, index) => {
        if (author !== undefined) authors.set(`/workflow/edges/${index}`, author);
      });
    }
    const newIds = new Map<string, string>();
    for (const [id, first] of this.#firstIds) if (first !== null) newIds.set(first, id);
    if (newIds.size > 0) this.#putRenamedInPlace(newIds);
    return { bundle: this.#root, authors, newIds };
  }

  #putRenamedInPlace(newIds: ReadonlyMap<string, string>): void {
    const nodes = this.writable(NODES);
    const inPlace = keysInOrder(this.#original.workflow?.nodes ?? {}).map((id) => newIds.get(id) ?? id);
    const ids = [...new Set([...inPlace, ...Object.keys(nodes)])].filter((id) => Object.hasOwn(nodes, id));
    const ordered = Object.fromEntries(ids.map((id) => [id, nodes[id]]));
    if (Object.keys(ordered).some((id, index) => id !== ids[index])) recordKeyOrder(ordered, ids);
    this.writable(["workflow"]).nodes = ordered;
  }
}
