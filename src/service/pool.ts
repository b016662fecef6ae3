import { problem } from "../support/problem.js";
import { bytesOf, type Finished, joined, LARGE_BODY, type MaybePromise, type Runner, type Sized } from "./runner.js";
import { UnsentAnswers } from "./unsent.js";
import { WorkerProcess } from "./worker-process.js";

export interface PoolOptions {
  workers: number;
  /** How many large requests may wait for a worker. */
  queue: number;
  heapMiB: number;
}

/** What the pool needs from whoever serves the operations. */
export interface PoolHost<Task, Head> {
  /** A script that calls `workForPool`. */
  workerFile: string;
  /** Works out a task in this thread, or gives undefined if that takes more than these steps. */
  answerIfQuick: (steps: number, task: Task) => MaybePromise<Finished<Head, Iterable<string>> | undefined>;
  answerTooLong: () => Error;
}

/** A small body can still be costly to compare. After a few milliseconds' worth of steps it moves to a worker too. */
const QUICK_STEPS = 500_000;

const stopping = () => problem("busy", "The service is stopping. Try again.");

/** Answers quick requests in this thread, and the others on workers, in the order that they came. */
export class WorkerPool<Task extends Sized, Head> implements Runner<Task, Head> {
  readonly #host: PoolHost<Task, Head>;
  readonly #free: WorkerProcess[];
  readonly #waiting = new Set<(worker: WorkerProcess) => void>();
  /** What stops each task that waits or runs. */
  readonly #inHand = new Set<AbortController>();
  readonly #unsent: UnsentAnswers;
  readonly #places: number;
  #admitted = 0;
  #isClosed = false;

  constructor({ workers, queue, heapMiB }: PoolOptions, host: PoolHost<Task, Head>) {
    this.#host = host;
    this.#free = Array.from({ length: workers }, () => new WorkerProcess(host.workerFile, heapMiB));
    this.#unsent = new UnsentAnswers(workers, host.answerTooLong);
    this.#places = workers + queue;
  }

  admit(): () => void {
    if (this.#admitted >= this.#places)
      throw problem("busy", "Too many large requests are waiting. Try again shortly.");
    this.#admitted++;
    return () => this.#admitted--;
  }

  reserve(bytes: number, watchClient: () => AbortSignal): void {
    if (bytes > LARGE_BODY) this.#unsent.counterFor(watchClient())(bytes);
  }

  async run(task: Task, watchClient: () => AbortSignal): Promise<Finished<Head>> {
    if (bytesOf(task) > LARGE_BODY) return this.#onWorker(task, watchClient());
    const quick = await this.#host.answerIfQuick(QUICK_STEPS, task);
    if (!quick) {
      const leave = this.admit();
      return this.#onWorker(task, watchClient()).finally(leave);
    }
    const answer = joined<Head>(quick);
    this.reserve(answer.body.length, watchClient);
    return answer;
  }

  async #onWorker(task: Task, ended: AbortSignal): Promise<Finished<Head>> {
    ended.throwIfAborted();
    if (this.#isClosed) throw stopping();
    const control = new AbortController();
    const drop = () => control.abort(ended.reason);
    ended.addEventListener("abort", drop);
    this.#inHand.add(control);
    let worker: WorkerProcess | undefined;
    try {
      worker = this.#free.pop() ?? (await this.#nextFree(control.signal));
      return await worker.run<Head>(task, control.signal, this.#unsent.counterFor(ended));
    } finally {
      ended.removeEventListener("abort", drop);
      this.#inHand.delete(control);
      if (worker) this.#handOn(worker);
    }
  }

  #nextFree(signal: AbortSignal): Promise<WorkerProcess> {
    return new Promise((resolve, reject) => {
      this.#waiting.add(resolve);
      signal.addEventListener("abort", () => {
        this.#waiting.delete(resolve);
        reject(signal.reason);
      });
    });
  }

  #handOn(worker: WorkerProcess): void {
    const [next] = this.#waiting;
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
