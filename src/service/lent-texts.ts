import { LRUCache } from "lru-cache";
import type { Sized } from "./runner.js";

// Copying a stored bundle to a worker took half as long as judging a patch to it. So a worker keeps the large texts
// that it was sent last. The pool alone decides which, so the two never disagree.

const SHORTEST = 16 * 1024;
const LONGEST = 4 * 2 ** 20;
const CHARACTERS_PER_WORKER = 8 * 2 ** 20;

/** A task on its way to a worker. */
export interface Parcel<Task extends Sized> {
  task: Task;
  /** The texts that the worker is now to keep, by number. */
  lent: [id: number, text: string][];
  /** The number of the kept text for each name in the task's `stored`. */
  uses: [name: string, id: number][];
  /** What it may forget once it has the task. */
  recalled: number[];
}

/** The pool's list of the texts that one worker has. */
export class TextLender {
  readonly #recalled: number[] = [];
  readonly #ids = new LRUCache<string, number>({
    maxSize: CHARACTERS_PER_WORKER,
    sizeCalculation: (_id, text) => text.length,
    dispose: (id) => this.#recalled.push(id),
  });
  #nextId = 0;

  pack<Task extends Sized>(task: Task): Parcel<Task> {
    const stored = { ...task.stored };
    const lent: Parcel<Task>["lent"] = [];
    const uses: Parcel<Task>["uses"] = [];
    for (const [name, text] of Object.entries(stored)) {
      if (text === undefined || text.length < SHORTEST || text.length > LONGEST) continue;
      let id = this.#ids.get(text);
      if (id === undefined) {
        id = this.#nextId++;
        this.#ids.set(text, id);
        lent.push([id, text]);
      }
      uses.push([name, id]);
      delete stored[name];
    }
    return { task: uses.length > 0 ? { ...task, stored } : task, lent, uses, recalled: this.#recalled.splice(0) };
  }
}

/** The worker's side. */
export class TextBorrower {
  readonly #texts = new Map<number, string>();

  unpack<Task extends Sized>({ task, lent, uses, recalled }: Parcel<Task>): Task {
    for (const [id, text] of lent) this.#texts.set(id, text);
    const kept = Object.fromEntries(uses.map(([name, id]) => [name, this.#textOf(id)]));
    for (const id of recalled) this.#texts.delete(id);
    return uses.length > 0 ? { ...task, stored: { ...task.stored, ...kept } } : task;
  }

  /** Without its current bundle, a change would be judged as a new workflow. */
  #textOf(id: number): string {
    const text = this.#texts.get(id);
    if (text === undefined) throw new Error("A worker lacks a text that it was lent.");
    return text;
  }
}
