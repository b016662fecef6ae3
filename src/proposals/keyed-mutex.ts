import { remember } from "../util/collections.js";
import { PATIENCE, StoreUnavailable } from "./store/engine.js";

interface Line {
  running: number;
  /** What starts each who waits. It is told what the one before threw. */
  waiting: ((thrown: unknown) => void)[];
}

/**
 * Runs this replica's work under one key in turn. The store's locks are what keeps order. This only spares writes from
 * being judged twice, and lets work wait without holding a connection.
 */
export class KeyedMutex {
  readonly #lines = new Map<string, Line>();

  async run<T>(name: string, work: () => Promise<T>, { atOnce = 1, isUrgent = false } = {}): Promise<T> {
    const line = remember(this.#lines, name, () => ({ running: 0, waiting: [] }));
    const since = Date.now();
    let thrown: unknown;
    if (line.running < atOnce) line.running++;
    else thrown = await new Promise((start) => line.waiting.push(start));
    try {
      // When the store does not answer, those in line should not each wait out their own time.
      if (thrown instanceof StoreUnavailable && Date.now() - since > PATIENCE / 2 && !isUrgent) throw thrown;
      thrown = undefined;
      return await work();
    } catch (error) {
      thrown = error;
      throw error;
    } finally {
      const next = line.waiting.shift();
      if (next) next(thrown);
      else if (--line.running === 0) this.#lines.delete(name);
    }
  }
}
