import { PATIENCE } from "../store/engine.js";
import { StoreUnavailable } from "../store/faults.js";

/**
 * Lets this copy's work under one name go one piece at a time. The store's locks are what keeps order. This only spares
 * writes from being judged twice, and from each holding a connection while they wait.
 */
export class Turns {
  /** For each name, when the last in line is done, and what it threw. */
  readonly #last = new Map<string, Promise<unknown>>();

  take<T>(name: string, work: () => Promise<T>, { isUrgent = false } = {}): Promise<T> {
    const since = Date.now();
    const result = Promise.resolve(this.#last.get(name)).then((thrown) => {
      // When the store does not answer, those in line should not each wait out their own time.
      const isStuck = thrown instanceof StoreUnavailable && Date.now() - since > PATIENCE / 2;
      if (isStuck && !isUrgent) throw thrown;
      return work();
    });
    const done = result.then(
      () => undefined,
      (thrown) => thrown,
    );
    this.#last.set(name, done);
    done.then(() => this.#last.get(name) === done && this.#last.delete(name));
    return result;
  }
}
