import { PATIENCE } from "../store/engine.js";
import { PatchgateError } from "../support/problem.js";

/**
 * Lets this copy's writes to one workflow go one at a time. The store's lock is what keeps order. This only spares
 * them from being judged twice, and from each holding a connection while they wait.
 */
export class Turns {
  /** For each workflow, when the last in line is done, and what it threw. */
  readonly #last = new Map<string, Promise<unknown>>();

  take<T>(workflow: string, work: () => Promise<T>): Promise<T> {
    const since = Date.now();
    const result = Promise.resolve(this.#last.get(workflow)).then((thrown) => {
      // When the store does not answer, those in line should not each wait out their own time.
      const isStuck = thrown instanceof PatchgateError && thrown.problem.code === "busy";
      if (isStuck && Date.now() - since > PATIENCE / 2) throw thrown;
      return work();
    });
    const done = result.then(
      () => undefined,
      (thrown) => thrown,
    );
    this.#last.set(workflow, done);
    done.then(() => this.#last.get(workflow) === done && this.#last.delete(workflow));
    return result;
  }
}
