// A bundle under edit. Named operations look up a node's edges and capsules by its id, so the draft keeps indexes of
// them, and keeps those true when JSON Patch writes there in between.

import type { Bundle, Capsule, Edge, Node, Trigger } from "../../../schema/bundle.js";
import { addTo, groupBy, remember } from "../../../util/collections.js";
import { type Credit, JsonDraft, type Write } from "../../../util/json/draft.js";
import { keysInOrder, recordKeyOrder, sameMember, type Written, writtenAt } from "../../../util/json/spelling.js";
import { COST, spend } from "../../../util/limits.js";
import { isObject, listOr, member, type Path, valueAt } from "../../../util/values.js";

export const NODES = ["workflow", "nodes"];
export const EDGES = ["workflow", "edges"];
const CAPSULES = ["prompt_capsules"];

// These are no places in any bundle: an operation signs there for what it took away.
export const lostEdges = (end: End, id: string): Path => ["removed edges", end, id];
export const ANY_LOST_EDGE: Path = ["any removed edge"];
export const lostNode = (id: string): Path => ["removed nodes", id];

/** Whether a write at `path` replaces the whole of `place`. */
const covers = (path: Path, place: Path) =>
  path.length <= place.length && path.every((key, depth) => key === place[depth]);

/** The key of the member of `place` in which `path` lies. */
const keyBelow = (place: Path, path: Path) => (covers(place, path) ? path[place.length] : undefined);

export class Draft extends JsonDraft<Bundle> {
  readonly #original: Bundle;
  /** Who last removed an edge at each end of a node. It follows the node through a rename. */
  readonly #edgeRemovers = new Map<string, Partial<Record<End, number>>>();
  readonly #otherCredits: [Path, Credit][] = [];
  /** The original id of each node that was renamed, by its current one. Null for one that was inserted. */
  readonly #firstIds = new Map<string, string | null>();
  #edges?: EdgeList;
  /** The keys of the capsules that each node has had. */
  #capsuleKeys?: Map<unknown, Set<string>>;
  #nodeCount?: number;

  constructor(original: Bundle) {
    super(original);
    this.#original = original;
  }

  /** Until `writeEdges`, the bundle's own list has neither the removals nor the renames that are made here. */
  get edges(): EdgeList {
    this.#edges ??= new EdgeList(listOr(valueAt(this.current, EDGES)));
    return this.#edges;
  }

  writeEdges(): void {
    if (this.#edges?.hasUnwritten) this.writable(["workflow"]).edges = this.#edges.settle();
  }

  get nodeCount(): number {
    const nodes = valueAt(this.current, NODES);
    if (this.#nodeCount !== undefined || !isObject(nodes)) return this.#nodeCount ?? 0;
    this.#nodeCount = Object.keys(nodes).length;
    spend(this.#nodeCount);
    return this.#nodeCount;
  }

  override write(op: Write["op"], path: Path, written?: Written, credit?: Credit): void {
    const position = keyBelow(EDGES, path);
    // The index is made first, so that it sees the edge as it was.
    const edges = typeof position === "number" ? this.edges : undefined;
    super.write(op, path, written, credit);
    const write = this.writes.at(-1) as Write;
    if (edges) this.#followEdge(edges, Number(position), write);
    else if (covers(path, EDGES)) this.#forgetEdges();
    this.#followNode(write);
    const capsule = keyBelow(CAPSULES, path);
    if (covers(path, CAPSULES)) this.#capsuleKeys = undefined;
    else if (capsule !== undefined) this.#indexCapsule(String(capsule));
  }

  #followEdge(edges: EdgeList, position: number, { op, path }: Write): void {
    const field = path[EDGES.length + 1];
    const edge = valueAt(this.current, [...EDGES, position]);
    if (field !== undefined && !["from", "to", "branch"].includes(String(field))) {
      edges.update(position, edge);
      return;
    }
    if (field !== undefined || op !== "add") this.#creditLoss(edges.takeOut(position));
    if (field !== undefined || op !== "remove") edges.insert(position, edge, this.author);
  }

  #forgetEdges(): void {
    this.#edges = undefined;
    this.#sign(ANY_LOST_EDGE);
  }

  #followNode({ path, was, is }: Write): void {
    const id = keyBelow(NODES, path);
    if (covers(path, NODES)) {
      this.#nodeCount = undefined;
      this.#firstIds.clear();
    }
    if (typeof id !== "string" || path.length > NODES.length + 1 || (was === undefined) === (is === undefined)) return;
    if (this.#nodeCount !== undefined) this.#nodeCount += is === undefined ? -1 : 1;
    if (is !== undefined) return void this.#firstIds.set(id, null);
    this.#firstIds.delete(id);
    this.#sign(lostNode(id));
  }

  #sign(place: Path): void {
    this.#otherCredits.push([place, { author: this.author }]);
  }

  #creditLoss(edge: unknown): void {
    for (const end of ENDS) remember(this.#edgeRemovers, endOf(edge, end), () => ({}))[end] = this.author;
    this.#sign(ANY_LOST_EDGE);
  }

  set(path: readonly string[], key: string, value: unknown): void {
    this.write("add", [...path, key], { value });
  }

  /** Replaces the fields at `path` with those that `fields` gives. Null means "not given". */
  replaceFields(path: readonly string[], fields: object): void {
    for (const [key, value] of Object.entries(fields)) {
      if (value === null || sameMember(this.writable(path), fields, key)) continue;
      this.write("add", [...path, key], writtenAt(fields, key));
    }
  }

  addEdge(edge: Edge): void {
    this.writable(["workflow"]).edges ??= [];
    this.write("add", [...EDGES, this.current.workflow?.edges?.length ?? 0], { value: edge });
  }

  removeEdges(slots: readonly EdgeSlot[]): void {
    for (const slot of slots) {
      this.edges.remove(slot);
      this.#creditLoss(slot.edge);
    }
  }

  /** The node and its edges. */
  removeNode(id: string): void {
    this.#edgeRemovers.delete(id);
    this.removeEdges([...this.edges.at("from", id), ...this.edges.at("to", id)]);
    this.write("remove", [...NODES, id]);
  }

  /** The node and its edges. */
  renameNode(id: string, newId: string): void {
    this.noteRename(id, newId, () => this.rename([...NODES, id], newId));
    const node = this.writable([...NODES, newId]) as Node;
    if (node.id != null) node.id = newId;
    this.credit([...NODES, newId, "id"]);
    this.#edgeRemovers.set(newId, this.#edgeRemovers.get(id) ?? {});
    this.#edgeRemovers.delete(id);
    this.edges.renameNode(id, newId);
  }

  /** Lets the node keep its place in a file, unless `move` gives a reason why it cannot have the new id. */
  noteRename<Refusal>(id: string, newId: string, move: () => Refusal | undefined): Refusal | undefined {
    const firstId = this.#firstIds.has(id) ? (this.#firstIds.get(id) ?? null) : id;
    const refusal = move();
    if (refusal || !isObject(valueAt(this.current, NODES))) return refusal;
    this.#firstIds.delete(id);
    this.#firstIds.set(newId, firstId);
    return undefined;
  }

  #capsuleOwner(key: string): unknown {
    return valueAt(this.current, [...CAPSULES, key, "node_id"]) ?? "";
  }

  #indexCapsule(key: string): void {
    if (this.#capsuleKeys) remember(this.#capsuleKeys, this.#capsuleOwner(key), () => new Set()).add(key);
  }

  /** The keys of a node's capsules. */
  capsulesOf(node: string): string[] {
    if (!this.#capsuleKeys) {
      this.#capsuleKeys = new Map();
      const keys = Object.keys(this.current.prompt_capsules ?? {});
      spend(keys.length);
      for (const key of keys) this.#indexCapsule(key);
    }
    const keys = [...(this.#capsuleKeys.get(node) ?? [])];
    spend(keys.length);
    return keys.filter((key) => member(this.current.prompt_capsules, key) && this.#capsuleOwner(key) === node);
  }

  setCapsule(key: string, capsule: Capsule): void {
    this.set(CAPSULES, key, capsule);
  }

  triggerOf(node: string): Trigger | undefined {
    const { triggers = [] } = this.current;
    spend(triggers.length);
    return triggers.find(({ node_id }) => node_id === node);
  }

  /** What names the node outside the graph: its capsules and its entry in `approval_required`. */
  removeReferences(node: string): void {
    for (const key of this.capsulesOf(node)) this.write("remove", [...CAPSULES, key]);
    this.#replaceEntry(node, () => []);
  }

  /** `namesTool` keeps an `approval_required` entry beside the new id, since it is about more than the node. */
  renameReferences(node: string, newId: string, namesTool: (entry: string) => boolean): void {
    for (const key of this.capsulesOf(node)) {
      this.writable([...CAPSULES, key]).node_id = newId;
      this.#indexCapsule(key);
    }
    for (const [index, { node_id }] of (this.triggerOf(node) && this.current.triggers?.entries()) ?? []) {
      if (node_id === node) this.writable(["triggers", index]).node_id = newId;
    }
    this.#replaceEntry(node, () => (namesTool(node) ? [node, newId] : [newId]));
  }

  #replaceEntry(entry: string, replacements: () => string[]): void {
    const entries = this.current.policy?.approval_required ?? [];
    spend(entries.length);
    const index = entries.indexOf(entry);
    if (index < 0) return;
    const others = entries.filter((each) => each !== entry);
    const added = replacements().filter((each) => !others.includes(each));
    this.writable(["policy"]).approval_required = others.toSpliced(index, 0, ...added);
  }

  /** `newIds` has the last id of each renamed node, by its first. */
  finish(): { result: Bundle; newIds: ReadonlyMap<string, string> } {
    this.writeEdges();
    const newIds = new Map<string, string>();
    for (const [id, first] of this.#firstIds) if (first !== null) newIds.set(first, id);
    return { result: newIds.size > 0 ? this.#withRenamedInPlace(newIds) : this.current, newIds };
  }

  protected override allCredits(): [Path, Credit][] {
    const credits = [...super.allCredits(), ...this.#otherCredits];
    for (const [id, removers] of this.#edgeRemovers) {
      for (const [end, author] of Object.entries(removers)) credits.push([lostEdges(end as End, id), { author }]);
    }
    for (const [index, { author }] of this.#edges?.slots.entries() ?? []) {
      if (author !== undefined) credits.push([[...EDGES, index], { author }]);
    }
    return credits;
  }

  #withRenamedInPlace(newIds: ReadonlyMap<string, string>): Bundle {
    const { workflow = {} } = this.current;
    const { nodes = {} } = workflow;
    const inPlace = keysInOrder(this.#original.workflow?.nodes ?? {}).map((id) => newIds.get(id) ?? id);
    const ids = [...new Set([...inPlace, ...Object.keys(nodes)])].filter((id) => Object.hasOwn(nodes, id));
    const ordered = Object.fromEntries(ids.map((id) => [id, nodes[id] as Node]));
    if (Object.keys(ordered).some((id, index) => id !== ids[index])) recordKeyOrder(ordered, ids);
    return { ...this.current, workflow: { ...workflow, nodes: ordered } };
  }
}

type End = "from" | "to";

const ENDS: End[] = ["from", "to"];

/** JSON Patch may have put anything in an edge's place. */
export function endOf(edge: unknown, end: End): string {
  const id = valueAt(edge, [end]);
  return typeof id === "string" ? id : "";
}

/** An edge's place in the list. */
interface EdgeSlot {
  edge: Edge;
  /** The operation that added it, or gave it another end or branch. */
  author?: number;
  isRemoved?: boolean;
}

/** A workflow's edges, by position and by node. No operation reads more than the edges of the nodes that it names. */
class EdgeList {
  /** One for each item of the bundle's list. */
  slots: EdgeSlot[];
  hasUnwritten = false;
  readonly #byEnd: Partial<Record<End, Map<string, EdgeSlot[]>>> = {};

  constructor(edges: readonly unknown[]) {
    spend(edges.length);
    this.slots = edges.map((edge) => ({ edge: edge as Edge }));
  }

  #index(end: End): Map<string, EdgeSlot[]> {
    this.#byEnd[end] ??= groupBy(this.slots, ({ edge }) => endOf(edge, end));
    return this.#byEnd[end];
  }

  /** The edges that have this node at that end. */
  at(end: End, id: string): EdgeSlot[] {
    const slots = this.#index(end).get(id) ?? [];
    spend(slots.length);
    return slots.filter(({ isRemoved }) => !isRemoved);
  }

  // These three follow a write to the bundle's list.

  insert(position: number, edge: unknown, author: number): void {
    const slot = { edge: edge as Edge, author };
    this.slots.splice(position, 0, slot);
    for (const end of ENDS) {
      const index = this.#byEnd[end];
      if (index) addTo(index, endOf(edge, end), slot);
    }
  }

  takeOut(position: number): unknown {
    const [slot] = this.slots.splice(position, 1);
    return slot && Object.assign(slot, { isRemoved: true }).edge;
  }

  update(position: number, edge: unknown): void {
    Object.assign(this.slots[position] ?? {}, { edge });
  }

  // These two are written later, since each would have to look for its position.

  remove(slot: EdgeSlot): void {
    slot.isRemoved = true;
    this.hasUnwritten = true;
  }

  renameNode(id: string, newId: string): void {
    for (const end of ENDS) {
      const slots = this.at(end, id);
      spend(slots.length * COST.match);
      for (const slot of slots) slot.edge = { ...slot.edge, [end]: newId };
      this.#index(end).set(newId, [...this.at(end, newId), ...slots]);
      this.#index(end).delete(id);
      this.hasUnwritten ||= slots.length > 0;
    }
  }

  /** The list as it now is. */
  settle(): Edge[] {
    spend(this.slots.length);
    this.slots = this.slots.filter(({ isRemoved }) => !isRemoved);
    this.hasUnwritten = false;
    return this.slots.map(({ edge }) => edge);
  }
}
