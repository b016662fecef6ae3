import { packageFile } from "../files/package.js";
import { ifQuick } from "../support/budget.js";
import { problem } from "../support/problem.js";
import { type Answer, answer, type Job } from "./answer.js";
import { answerMcpJobIfQuick, MCP_PATH } from "./mcp.js";
import { LARGE_BODY, type Runner } from "./runner.js";
import { UnsentAnswers } from "./unsent.js";
import { WorkerProcess } from "./worker-process.js";

export interface PoolOptions {
  workers: number;
  /** How many large requests may wait for a worker. */
  queue: number;
  heapMiB: number;
  filename?: string;
}

/** A small body can still be costly to compare. After a few milliseconds' worth of steps it moves to a worker too. */
const QUICK_STEPS = 500_000;

const stopping = () => problem("busy", "The service is stopping. Try again.");

/** Undefined for a job that would hold up this thread. Laying out a graph is slow, and steps do not count it. */
function answerIfQuick(job: Job): Answer<string> | undefined | Promise<Answer<string> | undefined> {
  if (job.format === "html") return undefined;
  return job.path === MCP_PATH ? answerMcpJobIfQuick(QUICK_STEPS, job) : ifQuick(QUICK_STEPS, () => answer(job));
}

/** Answers quick requests in this thread, and the others on workers, in the order that they came. */
export class Pool implements Runner {
  readonly #free: WorkerProcess[];
  readonly #waiting = new Set<(worker: WorkerProcess) => void>();
  /** What stops each job that waits or runs. */
  readonly #inHand = new Set<AbortController>();
  readonly #unsent: UnsentAnswers;
  readonly #places: number;
  #admitted = 0;
  #isClosed = false;

  constructor({ workers, queue, heapMiB, filename = packageFile("dist", "worker.js") }: PoolOptions) {
    this.#free = Array.from({ length: workers }, () => new WorkerProcess(filename, heapMiB));
    this.#unsent = new UnsentAnswers(workers);
    this.#places = workers + queue;
  }

  admit(): () => void {
    if (this.#admitted >= this.#places)
      throw problem("busy", "Too many large requests are waiting. Try again shortly.");
    this.#admitted++;
    return () => this.#admitted--;
  }

  async run(job: Job, watchClient: () => AbortSignal): Promise<Answer> {
    if (job.body.length > LARGE_BODY) return this.#onWorker(job, watchClient());
    const quick = await answerIfQuick(job);
    if (!quick) {
      const leave = this.admit();
      return this.#onWorker(job, watchClient()).finally(leave);
    }
    if (quick.body.length > LARGE_BODY) this.#unsent.counterFor(watchClient())(quick.body.length);
    return quick;
  }

  async #onWorker(job: Job, ended: AbortSignal): Promise<Answer> {
    ended.throwIfAborted();
    if (this.#isClosed) throw stopping();
    const control = new AbortController();
    ended.addEventListener("abort", () => control.abort(ended.reason));
    this.#inHand.add(control);
    let worker: WorkerProcess | undefined;
    try {
      worker = this.#free.pop() ?? (await this.#nextFree(control.signal));
      return await worker.run(job, control.signal, this.#unsent.counterFor(ended));
    } finally {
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
