import { problem } from "../support/problem.js";
import type { Client } from "./runner.js";
import { Tally } from "./tally.js";

const MIB = 2 ** 20;
/** The service holds an answer until its client has read it, so this bounds its memory. */
export const MAX_ANSWER_BYTES = 200 * MIB;
const ROOM_PER_WORKER = 32 * MIB;
/** Short answers have some room of their own, so that stalled long ones do not lock everyone out. */
const SHORT_ANSWER = MIB;
const ROOM_FOR_SHORT_ANSWERS = 16 * MIB;

/** Counts the bytes of answers that their clients have not yet read, and refuses more than the service should hold. */
export class UnsentAnswers {
  readonly #room: number;
  readonly #tooLong: () => Error;
  readonly #held = new Tally();

  constructor(workers: number, tooLong: () => Error) {
    this.#tooLong = tooLong;
    this.#room = MAX_ANSWER_BYTES + workers * ROOM_PER_WORKER;
  }

  /** What counts one answer's bytes as they are made. They are held until the client has ended. */
  counterFor({ ended, name, isUrgent }: Client): (bytes: number) => void {
    const signal = ended();
    let own = 0;
    signal.addEventListener("abort", () => this.#held.add(name, -own));
    return (bytes) => {
      signal.throwIfAborted();
      if (own + bytes > MAX_ANSWER_BYTES) throw this.#tooLong();
      const room = this.#room + (own + bytes < SHORT_ANSWER ? ROOM_FOR_SHORT_ANSWERS : 0);
      // One caller may hold as much as its longest answer could take, which leaves the rest to the others.
      const isFull = this.#held.total + bytes > room || this.#held.of(name) + bytes > MAX_ANSWER_BYTES;
      if (isFull && !isUrgent)
        throw problem("busy", "Too many large answers are waiting to be read. Try again shortly.");
      own += bytes;
      this.#held.add(name, bytes);
    };
  }
}
