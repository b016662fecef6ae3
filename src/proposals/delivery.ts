// Sends the event log to one receiver: each event at least once, and none before the one ahead of it was taken. The
// store keeps how far it has got, so nothing waits in memory that a crash could lose.
//
// A replica takes a lease while it has something to send. The lease only spares the receiver repeats: two senders would
// each still keep the order.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { EventType } from "../schema/orders.js";
import { PatchgateError } from "../util/errors.js";
import { findDelivery, replaceDelivery } from "./store/deliveries.js";
import { eventsAfter } from "./store/events.js";
import type { Store } from "./store/store.js";
import type { DeliveryRow, EventRow } from "./store/tables.js";

export interface Receiver {
  /** What the log calls it, since its URL is a secret. */
  name: string;
  hash: string;
  /** The only type that it is sent. */
  type?: EventType;
  /** Gives why the event was not taken, or undefined if it was. */
  send: (event: EventRow, signal: AbortSignal) => Promise<string | undefined>;
}

export interface DeliveryFailure {
  webhook: string;
  event: number;
  cause: string;
  /** It has been refused for so long that it is given up. */
  skipped: boolean;
}

/** In milliseconds. */
const POLL = 300;
const POLL_AFTER_FAULT = 2000;
const RENEWAL = 2500;
/** A lease that is seen to stand still for so long is free. No two clocks are compared. */
const LEASE = 10_000;
const FIRST_RETRY = 1000;
const LONGEST_RETRY = 5 * 60_000;
const GIVE_UP = 24 * 3_600_000;

export const retryDelay = (failures: number): number => Math.min(FIRST_RETRY * 2 ** failures, LONGEST_RETRY);

/** Ends early, and quietly, if the signal aborts. */
const pause = (milliseconds: number, signal: AbortSignal) => sleep(milliseconds, undefined, { signal }).catch(() => {});

type Progress = Pick<DeliveryRow, "last_event" | "failing_since">;

export class Delivery {
  readonly #store: Store;
  readonly #receiver: Receiver;
  readonly #onFailure: (failure: DeliveryFailure) => void;
  /** Another's lease, and when it was first seen with that value. */
  #seen = { lease: "", since: 0 };

  constructor(store: Store, receiver: Receiver, onFailure: (failure: DeliveryFailure) => void) {
    this.#store = store;
    this.#receiver = receiver;
    this.#onFailure = onFailure;
  }

  /** Until the signal aborts, whatever goes wrong. */
  async run(stopped: AbortSignal, onError: (error: unknown) => void): Promise<void> {
    while (!stopped.aborted) {
      const wait = await this.#sendNext(stopped).catch((error) => {
        // The store logs its own faults.
        if (!(error instanceof PatchgateError)) onError(error);
        return POLL_AFTER_FAULT;
      });
      await pause(wait, stopped);
    }
  }

  /** Gives the time to wait before looking again. */
  async #sendNext(stopped: AbortSignal): Promise<number> {
    const { hash, type } = this.#receiver;
    const { row, events } = await this.#store.read(async (db) => {
      const row = await findDelivery(db, hash);
      return { row, events: this.#isFree(row) ? await eventsAfter(db, row.last_event, type) : [] };
    });
    if (events.length === 0) return POLL;
    const started = performance.now();
    const { last_event, failing_since } = row;
    const progress = { last_event, failing_since };
    await this.#underLease(row, progress, stopped, async (signal) => {
      for (const event of events) await this.#sendOne(event, progress, signal);
    });
    // A round writes to the store twice, so a steady trickle of events is left to gather.
    return Math.max(0, POLL - (performance.now() - started));
  }

  #isFree({ lease }: DeliveryRow): boolean {
    if (lease !== this.#seen.lease) this.#seen = { lease, since: performance.now() };
    return lease === "" || performance.now() - this.#seen.since > LEASE;
  }

  /** Runs `work` unless another replica takes the lease first. Each renewal, and the end, saves the progress. */
  async #underLease(
    found: DeliveryRow,
    progress: Progress,
    stopped: AbortSignal,
    work: (signal: AbortSignal) => Promise<void>,
  ): Promise<void> {
    let stored = found;
    const save = async (lease: string) => {
      const was = stored;
      stored = { ...was, ...progress, lease };
      return this.#store.write({}, (db) => replaceDelivery(db, was, stored));
    };
    if (!(await save(randomUUID()))) return;
    const over = new AbortController();
    const end = () => over.abort();
    stopped.addEventListener("abort", end);
    if (stopped.aborted) end();
    const working = work(over.signal).finally(end);
    try {
      do await Promise.race([working, pause(RENEWAL, over.signal)]);
      while (!over.signal.aborted && (await save(randomUUID())));
    } finally {
      end();
      stopped.removeEventListener("abort", end);
      await working;
    }
    await save("");
  }

  async #sendOne(event: EventRow, progress: Progress, signal: AbortSignal): Promise<void> {
    for (let failures = 0; !signal.aborted; failures++) {
      const cause = await this.#receiver.send(event, signal);
      if (cause !== undefined) {
        if (signal.aborted) return;
        progress.failing_since ??= new Date().toISOString();
        const skipped = Date.now() - Date.parse(progress.failing_since) >= GIVE_UP;
        this.#onFailure({ webhook: this.#receiver.name, event: event.id, cause, skipped });
        if (!skipped) {
          await pause(retryDelay(failures), signal);
          continue;
        }
      }
      Object.assign(progress, { last_event: event.id, failing_since: null });
      return;
    }
  }
}
