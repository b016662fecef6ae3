import { addTo } from "../support/collections.js";
import { type Path, pointerStep, pointerTo } from "../support/pointer.js";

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
export class AuthorLog {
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
