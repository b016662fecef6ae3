import { problem } from "../support/problem.js";
import { answerTooLong, MAX_ANSWER_BYTES } from "./answer.js";

const MIB = 2 ** 20;
const ROOM_PER_WORKER = 32 * MIB;
/** Short answers have some room of their own, so that stalled long ones do not lock everyone out. */
const SHORT_ANSWER = MIB;
const ROOM_FOR_SHORT_ANSWERS = 16 * MIB;

/** Counts the bytes of answers that their clients have not yet read, and refuses more than the service should hold. */
export class UnsentAnswers {
  readonly #room: number;
  #total = 0;

  constructor(workers: number) {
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
      if (own + bytes > MAX_ANSWER_BYTES) throw answerTooLong();
      if (this.#total + bytes > this.#room + (own + bytes < SHORT_ANSWER ? ROOM_FOR_SHORT_ANSWERS : 0))
        throw problem("busy", "Too many large answers are waiting to be read. Try again shortly.");
      own += bytes;
      this.#total += bytes;
    };
  }
}
