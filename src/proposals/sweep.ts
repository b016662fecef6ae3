import { setTimeout as sleep } from "node:timers/promises";
import { listStale } from "../store/proposals.js";
import { PatchgateError } from "../support/problem.js";
import { type Desk, type DeskVisit, ownVisit } from "./desk.js";
import { rejudgeIfStale } from "./standing.js";

/**
 * Judges again each stale proposal of these workflows, or of all. It runs after each revision and each start, and
 * again before a list or a count is read: another copy may have made the revision, or this one may not have caught up.
 */
export async function sweep({ desk, read }: DeskVisit, workflows: string[] | null): Promise<void> {
  const stale = await read((db) => listStale(db, workflows));
  for (const proposal of stale) {
    if (desk.waiters.isStopped) return;
    // One at a time for the whole copy, so that it needs no place in the queue and yet cannot crowd it.
    await desk.turns
      .take("sweep", () => rejudgeIfStale(ownVisit(desk, "sweep"), proposal))
      .catch((error) => {
        if (error instanceof PatchgateError && error.problem.code === "busy") throw error;
        // One damaged workflow must not hide the others.
        desk.onError(error);
      });
  }
}

/** Milliseconds for which revisions gather. A sweep for each would take much of a busy store's time. */
const GATHERING = 100;

/** Sweeps the workflows that this copy has moved, soon after, with no request waiting for it. */
export class Sweeper {
  readonly #moved = new Set<string>();
  #isRunning = false;

  afterRevision(desk: Desk, workflow: string): void {
    this.#moved.add(workflow);
    if (!this.#isRunning) void this.#run(desk);
  }

  async #run(desk: Desk): Promise<void> {
    this.#isRunning = true;
    while (this.#moved.size > 0) {
      await sleep(GATHERING);
      if (desk.waiters.isStopped) break;
      const workflows = [...this.#moved];
      this.#moved.clear();
      await sweep(ownVisit(desk, "sweep"), workflows).catch(desk.onError);
    }
    this.#isRunning = false;
  }
}
