import { problem } from "../support/problem.js";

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
  #total = 0;

  constructor(workers: number, tooLong: () => Error) {
    this.#tooLong = tooLong;
    this.#room = MAX_ANSWER_BYTES + workers * ROOM_PER_WORKER;
  }

  /** What counts one answer's bytes as they are made. They are held until `ended` aborts. */
  counterFor(ended: AbortSignal): (bytes: number) => void {
    let own = 0;
    ended.addEventListener("abort", () => {
      this.#total -= own;
    });
    return (bytes) => {
      ended.throwIfAborted();
      if (own + bytes > MAX_ANSWER_BYTES) throw this.#tooLong();
      if (this.#total + bytes > this.#room + (own + bytes < SHORT_ANSWER ? ROOM_FOR_SHORT_ANSWERS : 0))
        throw problem("busy", "Too many large answers are waiting to be read. Try again shortly.");
      own += bytes;
      this.#total += bytes;
    };
  }
}
