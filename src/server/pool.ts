// Small requests are answered in this thread, and large or costly ones on workers, so that none holds up the rest.

import { type ChildProcess, fork } from "node:child_process";
import { on } from "node:events";
import { problem } from "../util/errors.js";
import { bytesOf, type Client, type Finished, joined, LARGE_BODY, type Runner, type Sized } from "../util/runner.js";

export interface PoolOptions {
  workers: number;
  /** How many large requests may wait for a worker. */
  queue: number;
  heapMiB: number;
}

/** What the pool needs from whoever serves the operations. */
interface PoolHost<Task, Head> {
  /** A script that calls `workForPool`. */
  workerFile: string;
  /** Works out a task in this thread, or gives undefined if that takes more than these steps. */
  answerIfQuick: (steps: number, task: Task) => Finished<Head, Iterable<string>> | undefined;
  answerTooLong: () => Error;
}

/** A small body can still be costly to compare. After a few milliseconds' worth of steps it moves to a worker too. */
const QUICK_STEPS = 500_000;

const stopping = () => problem("busy", "The service is stopping. Try again.");

/** Answers quick requests in this thread, and the others on workers: urgent ones first, then as they came. */
export class WorkerPool<Task extends Sized, Head> implements Runner<Task, Head> {
  readonly #host: PoolHost<Task, Head>;
  readonly #free: WorkerProcess[];
  /** What gives each waiting task its worker, and whether the task is urgent. */
  readonly #waiting = new Map<(worker: WorkerProcess) => void, boolean>();
  /** What stops each task that waits or runs. */
  readonly #inHand = new Set<AbortController>();
  readonly #unsent: UnsentAnswers;
  readonly #places: number;
  readonly #admitted = new Tally();
  #isClosed = false;

  constructor({ workers, queue, heapMiB }: PoolOptions, host: PoolHost<Task, Head>) {
    this.#host = host;
    this.#free = Array.from({ length: workers }, () => new WorkerProcess(host.workerFile, heapMiB));
    this.#unsent = new UnsentAnswers(workers, host.answerTooLong);
    this.#places = workers + queue;
  }

  /** A caller may hold no more places than are free. So one gets half of the queue, and the next half of the rest. */
  admit({ name, hasPlace, isUrgent }: Client): () => void {
    if (hasPlace || isUrgent) return () => {};
    if (this.#admitted.of(name) >= this.#places - this.#admitted.total) {
      throw problem("busy", "Too many large requests are waiting. Try again shortly.");
    }
    this.#admitted.add(name, 1);
    return () => this.#admitted.add(name, -1);
  }

  reserve(bytes: number, client: Client): void {
    if (bytes > LARGE_BODY) this.#unsent.counterFor(client)(bytes);
  }

  async run(task: Task, client: Client): Promise<Finished<Head>> {
    const quick = bytesOf(task) <= LARGE_BODY && this.#host.answerIfQuick(QUICK_STEPS, task);
    if (!quick) {
      const leave = this.admit(client);
      return this.#onWorker(task, client).finally(leave);
    }
    const answer = joined<Head>(quick);
    this.reserve(answer.body.length, client);
    return answer;
  }

  async #onWorker(task: Task, client: Client): Promise<Finished<Head>> {
    const ended = client.ended();
    ended.throwIfAborted();
    if (this.#isClosed) throw stopping();
    const control = new AbortController();
    const drop = () => control.abort(ended.reason);
    ended.addEventListener("abort", drop);
    this.#inHand.add(control);
    let worker: WorkerProcess | undefined;
    try {
      worker = this.#free.pop() ?? (await this.#nextFree(control.signal, client.isUrgent));
      return await worker.run<Head>(task, control.signal, this.#unsent.counterFor(client));
    } finally {
      ended.removeEventListener("abort", drop);
      this.#inHand.delete(control);
      if (worker) this.#handOn(worker);
    }
  }

  #nextFree(signal: AbortSignal, isUrgent = false): Promise<WorkerProcess> {
    return new Promise((resolve, reject) => {
      this.#waiting.set(resolve, isUrgent);
      signal.addEventListener("abort", () => {
        this.#waiting.delete(resolve);
        reject(signal.reason);
      });
    });
  }

  #handOn(worker: WorkerProcess): void {
    const waiting = [...this.#waiting];
    const [next] = waiting.find(([, isUrgent]) => isUrgent) ?? waiting[0] ?? [];
    if (next) {
      this.#waiting.delete(next);
      next(worker);
    } else if (this.#isClosed) worker.stop();
    else this.#free.push(worker);
  }

  /** Ends the workers. Each request that waits or runs is told to try again. */
  close(): void {
    this.#isClosed = true;
    for (const control of this.#inHand) control.abort(stopping());
    for (const worker of this.#free) worker.stop();
  }
}

/** How much is held in all, and by each caller that has a name. */
class Tally {
  readonly #byName = new Map<string, number>();
  total = 0;

  of(name: string | undefined): number {
    return name === undefined ? 0 : (this.#byName.get(name) ?? 0);
  }

  add(name: string | undefined, amount: number): void {
    this.total += amount;
    if (name !== undefined) this.#byName.set(name, this.of(name) + amount);
  }
}

const MIB = 2 ** 20;
/** The service holds an answer until its client has read it, so this bounds its memory. */
export const MAX_ANSWER_BYTES = 200 * MIB;
const ROOM_PER_WORKER = 32 * MIB;
/** Short answers have some room of their own, so that stalled long ones do not lock everyone out. */
const SHORT_ANSWER = MIB;
const ROOM_FOR_SHORT_ANSWERS = 16 * MIB;

/** Counts the bytes of answers that their clients have not yet read, and refuses more than the service should hold. */
class UnsentAnswers {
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

/** A worker sends an answer's body in chunks, and its head with the last. */
export type WorkerMessage<Head> = { chunk: Uint8Array; head?: Head } | { failure: Error };

/** Node aborts when its heap is full. Windows has no signals, and gives this code. */
const ABORTED = 134;

/** A new worker takes about this long to start, and is slow for longer. So a dropped task may first run to its end. */
const GRACE_MS = 250;

function afterGrace(signal: AbortSignal): AbortSignal {
  const late = new AbortController();
  signal.addEventListener("abort", () => setTimeout(() => late.abort(), GRACE_MS).unref());
  return late.signal;
}

/**
 * Nearly all that a task makes dies with it. Left to itself, V8 takes a large bundle's objects for long-lived, and
 * spends a third of a worker's time on sweeping them from the old space.
 */
const heapFlags = (heapMiB: number) => [
  `--max-old-space-size=${heapMiB}`,
  `--initial-old-space-size=${Math.ceil(heapMiB / 8)}`,
  "--min-semi-space-size=16",
  "--no-allocation-site-pretenuring",
];

const outOfMemory = () => problem("too_large", "The request needs more memory than a worker has (--worker-heap).");
const stopped = () => problem("busy", "The worker that had this request stopped. Try again.");

/**
 * One worker, started when it is needed and again after it ends. It is a process because a thread that runs out of
 * memory inside one large allocation takes the whole service down with it.
 */
class WorkerProcess {
  readonly #filename: string;
  readonly #heapMiB: number;
  #child: ChildProcess | undefined;

  constructor(filename: string, heapMiB: number) {
    this.#filename = filename;
    this.#heapMiB = heapMiB;
  }

  /** Works out one task. It is dropped if `signal` aborts, or if `countBytes` throws. */
  async run<Head>(task: Sized, signal: AbortSignal, countBytes: (bytes: number) => void): Promise<Finished<Head>> {
    signal.throwIfAborted();
    const child = this.#child ?? this.#start();
    const body: Uint8Array[] = [];
    let head: Head | undefined;
    try {
      for await (const message of messagesOf<Head>(child, task, afterGrace(signal))) {
        if ("failure" in message) throw message.failure;
        if (message.chunk.length > 0 && !signal.aborted) {
          countBytes(message.chunk.length);
          body.push(message.chunk);
        }
        head = message.head;
        if (head) break;
      }
    } catch (error) {
      this.stop();
      throw signal.aborted ? signal.reason : error;
    }
    signal.throwIfAborted();
    if (head) return { ...head, body };
    throw child.signalCode === "SIGABRT" || child.exitCode === ABORTED ? outOfMemory() : stopped();
  }

  stop(): void {
    this.#child?.kill("SIGKILL");
    this.#child = undefined;
  }

  #start(): ChildProcess {
    const child = fork(this.#filename, {
      // None of the service's own flags, which could set another heap.
      execArgv: heapFlags(this.#heapMiB),
      serialization: "advanced",
      // What a dying worker prints stays out of the log.
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      // Ctrl-C is for the service, which lets its workers finish. They end when it does.
      detached: true,
    });
    // The task in hand hears of an error itself. With none in hand, an unheard error would end the service.
    child.on("error", () => {});
    if (child.pid === undefined) throw problem("busy", "No worker could be started. Try again shortly.");
    this.#child = child;
    return child.once("exit", () => {
      if (this.#child === child) this.#child = undefined;
    });
  }
}

/** Sends a task, and yields what comes back until the process exits. */
async function* messagesOf<Head>(child: ChildProcess, task: Sized, signal: AbortSignal) {
  // If it cannot be sent, the process has ended, and its exit says why.
  child.send(task, () => {});
  for await (const [message] of on(child, "message", { signal, close: ["exit"] })) yield message as WorkerMessage<Head>;
}
