import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 200;

/** Those who wait for a decision. One query asks for them all, so none holds a connection. */
export class Waiters {
  readonly #movedAmong: (ids: string[]) => Promise<string[]>;
  /** What wakes each, and the proposal that it waits for. */
  readonly #waiting = new Map<() => void, string>();
  #isPolling = false;
  #isStopped = false;

  constructor(movedAmong: (ids: string[]) => Promise<string[]>) {
    this.#movedAmong = movedAmong;
  }

  get isStopped(): boolean {
    return this.#isStopped;
  }

  /** Ends when the proposal is worth reading again, the time is up, the caller has gone or the service is stopping. */
  wait(id: string, milliseconds: number, gone: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        gone.removeEventListener("abort", wake);
        this.#waiting.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, milliseconds);
      gone.addEventListener("abort", wake);
      this.#waiting.set(wake, id);
      if (!this.#isPolling) void this.#poll();
    });
  }

  stop(): void {
    this.#isStopped = true;
    for (const wake of this.#waiting.keys()) wake();
  }

  async #poll(): Promise<void> {
    this.#isPolling = true;
    while (this.#waiting.size > 0) {
      await sleep(POLL_MS);
      const ids = [...new Set(this.#waiting.values())];
      // If the store is away, all are woken, and each hears of it from its own read.
      const moved = new Set(await this.#movedAmong(ids).catch(() => ids));
      for (const [wake, id] of this.#waiting) if (moved.has(id)) wake();
    }
    this.#isPolling = false;
  }
}
