import { type ChildProcess, fork } from "node:child_process";
import { on } from "node:events";
import { problem } from "../util/errors.js";
import type { Finished, Sized } from "../util/runner.js";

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

const outOfMemory = () => problem("too_large", "The request needs more memory than a worker has (--worker-heap).");
const stopped = () => problem("busy", "The worker that had this request stopped. Try again.");

/**
 * One worker, started when it is needed and again after it ends. It is a process because a thread that runs out of
 * memory inside one large allocation takes the whole service down with it.
 */
export class WorkerProcess {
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
      execArgv: [`--max-old-space-size=${this.#heapMiB}`],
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
async function* messagesOf<Head>(
  child: ChildProcess,
  task: Sized,
  signal: AbortSignal,
): AsyncIterable<WorkerMessage<Head>> {
  // If it cannot be sent, the process has ended, and its exit says why.
  child.send(task, () => {});
  for await (const [message] of on(child, "message", { signal, close: ["exit"] })) yield message;
}
