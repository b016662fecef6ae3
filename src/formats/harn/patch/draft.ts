import type { Bundle, Capsule, Edge, Node, Trigger } from "../../../schema/bundle.js";
import { addTo, groupBy, remember } from "../../../util/collections.js";
import { copySpelling, keysInOrder, recordKeyOrder, sameMember } from "../../../util/json/spelling.js";
import { COST, spend } from "../../../util/limits.js";
import {
  type JsonObject,
  member,
  type Path,
  pointerStep,
  pointerTo,
  setMember,
  shallowCopy,
} from "../../../util/values.js";

/** Which operation last wrote each place of the result. */
export type Authors = ReadonlyMap<string, number>;

/** The operation that wrote a place, or the nearest place above it. */
export function authorOf(authors: Authors, path: Path): number | undefined {
  let pointer = "";
  let author: number | undefined;
  for (const key of path) {
    pointer += pointerStep(key);
    author = authors.get(pointer) ?? author;
  }
  return author;
}

// These are no places in any bundle: an operation signs there for what it took away.
export const lostEdges = (end: "from" | "to", id: string): Path => ["removed edges", end, id];
export const ANY_LOST_EDGE: Path = ["any removed edge"];
export const lostNode = (id: string): Path => ["removed nodes", id];

/** In `workflow.nodes.ID` and in `lostEdges`, this is where the node's id stands. */
const ID_AT = 2;

const nodeOf = (path: Path) => (path[1] === "nodes" || path[0] === "removed edges" ? path[ID_AT] : undefined);

/** Notes who wrote what. What was written on a node follows it through a rename. */
class AuthorLog {
  readonly #byNode = new Map<unknown, [path: Path, author: number][]>();

  credit(path: Path, author: number): void {
    addTo(this.#byNode, nodeOf(path), [path, author]);
  }

  forgetNode(id: string): void {
    this.#byNode.delete(id);
  }

  renameNode(id: string, newId: string): void {
    this.#byNode.set(newId, this.#byNode.get(id) ?? []);
    this.#byNode.delete(id);
  }

  finish(): Map<string, number> {
    const authors = new Map<string, number>();
    for (const [node, credits] of this.#byNode) {
      for (const [path, author] of credits) {
        authors.set(pointerTo(typeof node === "string" ? path.with(ID_AT, node) : path), author);
      }
    }
    return authors;
  }
}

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

type End = "from" | "to";

const ENDS: End[] = ["from", "to"];

/** An edge's place in the list. */
interface EdgeSlot {
  edge: Edge;
  /** The operation that added it. */
  author?: number;
  isRemoved?: boolean;
}

/** A workflow's edges under edit. No operation reads more than the edges of the nodes that it names. */
class EdgeList {
  readonly #slots: EdgeSlot[];
  readonly #byEnd: Partial<Record<End, Map<string, EdgeSlot[]>>> = {};
  isChanged = false;

  constructor(edges: readonly Edge[]) {
    this.#slots = edges.map((edge) => ({ edge }));
  }

  get slots(): EdgeSlot[] {
    return this.#slots.filter(({ isRemoved }) => !isRemoved);
  }

  #index(end: End): Map<string, EdgeSlot[]> {
    this.#byEnd[end] ??= groupBy(this.#slots, ({ edge }) => edge[end] ?? "");
    return this.#byEnd[end];
  }

  /** The edges that have this node at that end. */
  at(end: End, id: string): EdgeSlot[] {
    const slots = this.#index(end).get(id) ?? [];
    spend(slots.length);
    return slots.filter(({ isRemoved }) => !isRemoved);
  }

  add(edge: Edge, author: number): void {
    const slot = { edge, author };
    this.#slots.push(slot);
    for (const end of ENDS) {
      const index = this.#byEnd[end];
      if (index) addTo(index, edge[end] ?? "", slot);
    }
    this.isChanged = true;
  }

  remove(slot: EdgeSlot): void {
    slot.isRemoved = true;
    this.isChanged = true;
  }

  renameNode(id: string, newId: string): void {
    for (const end of ENDS) {
      const slots = this.at(end, id);
      spend(slots.length * COST.match);
      for (const slot of slots) slot.edge = { ...slot.edge, [end]: newId };
      this.#index(end).set(newId, [...this.at(end, newId), ...slots]);
      this.#index(end).delete(id);
      this.isChanged ||= slots.length > 0;
    }
  }
}

/** The places outside the graph that name a draft's nodes: capsules, triggers and `approval_required`. */
export class References {
  readonly #draft: Draft;
  #capsulesByNode?: Map<string, Set<string>>;

  constructor(draft: Draft) {
    this.#draft = draft;
  }

  /** The keys of a node's capsules. */
  capsulesOf(node: string): Set<string> {
    if (!this.#capsulesByNode) {
      this.#capsulesByNode = new Map();
      for (const [key, { node_id = "" }] of Object.entries(this.#draft.current.prompt_capsules ?? {})) {
        this.capsulesOf(node_id).add(key);
      }
    }
    return remember(this.#capsulesByNode, node, () => new Set());
  }

  triggerOf(node: string): Trigger | undefined {
    const { triggers = [] } = this.#draft.current;
    spend(triggers.length);
    return triggers.find(({ node_id }) => node_id === node);
  }

  setCapsule(key: string, capsule: Capsule): void {
    const earlier = member(this.#draft.current.prompt_capsules, key);
    if (earlier) this.capsulesOf(earlier.node_id ?? "").delete(key);
    this.capsulesOf(capsule.node_id ?? "").add(key);
    this.#draft.set(["prompt_capsules"], key, capsule);
  }

  remove(node: string): void {
    for (const key of this.capsulesOf(node)) {
      delete this.#draft.writable(["prompt_capsules"])[key];
      this.#draft.credit(["prompt_capsules", key]);
    }
    this.capsulesOf(node).clear();
    this.#replaceEntry(node, () => []);
  }

  /** `namesTool` keeps an `approval_required` entry beside the new id, since it is about more than the node. */
  rename(node: string, newId: string, namesTool: (entry: string) => boolean): void {
    const draft = this.#draft;
    for (const key of this.capsulesOf(node)) {
      draft.writable(["prompt_capsules", key]).node_id = newId;
      this.capsulesOf(newId).add(key);
    }
    this.capsulesOf(node).clear();
    if (this.triggerOf(node)) {
      const aimed = (trigger: Trigger) => (trigger.node_id === node ? { ...trigger, node_id: newId } : trigger);
      draft.current.triggers = draft.current.triggers?.map(aimed);
    }
    this.#replaceEntry(node, () => (namesTool(node) ? [node, newId] : [newId]));
  }

  #replaceEntry(entry: string, replacements: () => string[]): void {
    const entries = this.#draft.current.policy?.approval_required ?? [];
    spend(entries.length);
    const index = entries.indexOf(entry);
    if (index < 0) return;
    const others = entries.filter((each) => each !== entry);
    const added = replacements().filter((each) => !others.includes(each));
    this.#draft.writable(["policy"]).approval_required = others.toSpliced(index, 0, ...added);
  }
}
