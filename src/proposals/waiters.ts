import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 200;
/** Each who wakes reads the store. All at once, they would keep other requests from it for too long. */
const WOKEN_AT_ONCE = 50;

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
    this.#wakeAll();
  }

  async #poll(): Promise<void> {
    this.#isPolling = true;
    let areMoreDue = false;
    while (this.#waiting.size > 0) {
      await sleep(areMoreDue ? 0 : POLL_MS);
      try {
        areMoreDue = await this.#wakeSome();
      } catch {
        // The store is away, and each hears of it from its own read.
        this.#wakeAll();
      }
    }
    this.#isPolling = false;
  }

  /** True if it left some for the next round, whose query waits behind the reads of those just woken. */
  async #wakeSome(): Promise<boolean> {
    const moved = new Set(await this.#movedAmong([...new Set(this.#waiting.values())]));
    const due = [...this.#waiting].filter(([, id]) => moved.has(id));
    for (const [wake] of due.slice(0, WOKEN_AT_ONCE)) wake();
    return due.length > WOKEN_AT_ONCE;
  }

  #wakeAll(): void {
    for (const wake of this.#waiting.keys()) wake();
  }
}
