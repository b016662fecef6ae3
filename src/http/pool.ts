import { Piscina } from "piscina";
import { packageFile } from "../files/package.js";
import { ifQuick } from "../input/budget.js";
import { problem } from "../input/problem.js";
import { type Answer, answer, type Job } from "./answer.js";
import { answerMcpJob, MCP_PATH } from "./mcp.js";
import { LARGE_BODY, type Runner } from "./runner.js";

export interface PoolOptions {
  workers: number;
  /** How many large requests may wait for a worker. */
  queue: number;
  heapMiB: number;
  filename?: string;
}

/** A small body can still be costly to compare. After a few milliseconds' worth of steps it moves to a worker too. */
const QUICK_STEPS = 500_000;

export class Pool implements Runner {
  readonly #threads: Piscina<Job, Answer>;
  readonly #places: number;
  #admitted = 0;

  constructor({ workers, queue, heapMiB, filename = packageFile("dist", "worker.js") }: PoolOptions) {
    this.#places = workers + queue;
    this.#threads = new Piscina({
      filename,
      minThreads: 1,
      maxThreads: workers,
      idleTimeout: 60_000,
      resourceLimits: { maxOldGenerationSizeMb: heapMiB, stackSizeMb: 8 },
      recordTiming: false,
    });
    // A worker that dies between two requests is replaced, and nobody is waiting to hear of it.
    this.#threads.on("error", () => {});
  }

  admit(): () => void {
    if (this.#admitted >= this.#places)
      throw problem("busy", "Too many large requests are waiting. Try again shortly.");
    this.#admitted++;
    return () => this.#admitted--;
  }

  run(job: Job): Answer | Promise<Answer> {
    if (job.body.length > LARGE_BODY) return this.#onWorker(job);
    if (job.path === MCP_PATH) return answerMcpJob(job, (inner) => this.#small(inner));
    return this.#small(job);
  }

  #small(job: Job): Answer | Promise<Answer> {
    const quick = ifQuick(QUICK_STEPS, () => answer(job));
    if (quick) return quick;
    const leave = this.admit();
    return this.#onWorker(job).finally(leave);
  }

  async #onWorker(job: Job): Promise<Answer> {
    // A Buffer may be a view of memory that others share, so the worker gets bytes of its own.
    const body = new Uint8Array(job.body);
    try {
      return await this.#threads.run({ ...job, body }, { transferList: [body.buffer] as never });
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (code === "ERR_WORKER_OUT_OF_MEMORY")
        throw problem("too_large", "The request needs more memory than a worker has (--worker-heap).");
      if (message.startsWith("worker exited"))
        throw problem("busy", "The worker that had this request stopped. Try again.");
      throw error;
    }
  }

  close(): Promise<void> {
    return this.#threads.destroy();
  }
}
