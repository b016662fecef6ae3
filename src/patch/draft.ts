import { copySpelling, sameMember } from "../json/spelling.js";
import type { Bundle } from "../schema/bundle.js";
import type { Edge } from "../schema/graph.js";
import { groupBy, remember } from "../support/collections.js";
import { type Path, pointerStep, pointerTo } from "../support/pointer.js";
import { type JsonObject, member, setMember } from "../support/values.js";

/** Which operation last wrote each place of the result. */
export type Authors = ReadonlyMap<string, number>;

/** A shallow copy. To one made by a spread alone, V8 is several times slower to add a key. */
const extensible = <T extends object>(object: T): T => ({ __proto__: Object.prototype, ...object });

/** A bundle under edit. It copies only the objects on the way to a change, so the original stays as it was. */
export class Draft {
  readonly #root: Bundle;
  readonly #copies = new Set<object>();
  readonly #authors = new Map<string, number>();
  readonly #addedEdges = new Map<Edge, number>();
  readonly #removedEdges = new Set<Edge>();
  #edgesBySource?: Map<string, Edge[]>;
  /** The index of the operation in hand. */
  author = 0;

  constructor(original: Bundle) {
    this.#root = extensible(original);
  }

  get current(): Bundle {
    return this.#root;
  }

  #writable(path: readonly string[]): JsonObject {
    let object: JsonObject = this.#root;
    for (const key of path) {
      let inner = member(object, key) as JsonObject | undefined;
      if (!inner || !this.#copies.has(inner)) {
        inner = extensible(inner ?? {});
        this.#copies.add(inner);
        setMember(object, key, inner);
      }
      object = inner;
    }
    return object;
  }

  set(path: readonly string[], key: string, value: unknown): void {
    setMember(this.#writable(path), key, value);
    this.credit([...path, key]);
  }

  /** Replaces the fields at `path` with those that `fields` gives. Null means "not given". */
  replaceFields(path: readonly string[], fields: object): void {
    for (const [key, value] of Object.entries(fields)) {
      const target = value === null ? undefined : this.#writable(path);
      if (!target || sameMember(target, fields, key)) continue;
      this.set(path, key, value);
      copySpelling(fields, key, target, key);
    }
  }

  credit(path: Path): void {
    this.#authors.set(pointerTo(path), this.author);
  }

  edgesFrom(id: string): Edge[] {
    this.#edgesBySource ??= groupBy(this.#root.workflow?.edges ?? [], ({ from = "" }) => from);
    return remember(this.#edgesBySource, id, () => []);
  }

  addEdge(edge: Edge & { from: string }): void {
    this.edgesFrom(edge.from).push(edge);
    this.#addedEdges.set(edge, this.author);
  }

  removeEdges(from: string, edges: readonly Edge[]): void {
    for (const edge of edges) this.#removedEdges.add(edge);
    this.#edgesBySource?.set(
      from,
      this.edgesFrom(from).filter((edge) => !this.#removedEdges.has(edge)),
    );
  }

  finish(): { bundle: Bundle; authors: Authors } {
    if (this.#addedEdges.size > 0 || this.#removedEdges.size > 0) {
      const all = [...(this.#root.workflow?.edges ?? []), ...this.#addedEdges.keys()];
      const edges = this.#removedEdges.size > 0 ? all.filter((edge) => !this.#removedEdges.has(edge)) : all;
      this.#writable(["workflow"]).edges = edges;
      for (let index = Math.max(0, edges.length - this.#addedEdges.size); index < edges.length; index++) {
        const author = this.#addedEdges.get(edges[index] as Edge);
        if (author !== undefined) this.#authors.set(`/workflow/edges/${index}`, author);
      }
    }
    return { bundle: this.#root, authors: this.#authors };
  }
}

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

/** Not a place in any bundle: where `remove_edge` signs for the edges that it took from one end of a node. */
export const lostEdges = (end: "from" | "to", id: string): Path => ["removed edges", end, id];
export const ANY_LOST_EDGE: Path = ["any removed edge"];
