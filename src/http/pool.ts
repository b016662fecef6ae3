import workerpool from "workerpool";
import { packageFile } from "../files/package.js";
import { ifQuick } from "../input/budget.js";
import { problem } from "../input/problem.js";
import { type Answer, answer, answerTooLong, type Job, MAX_ANSWER_BYTES } from "./answer.js";
import { answerMcpJobIfQuick, MCP_PATH } from "./mcp.js";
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

const ignore = () => {};

/**
 * The workers are processes. A thread that runs out of memory inside one large allocation takes the whole service
 * down with it.
 */
export class Pool implements Runner {
  readonly #workers: workerpool.Pool;
  readonly #places: number;
  #admitted = 0;

  constructor({ workers, queue, heapMiB, filename = packageFile("dist", "worker.js") }: PoolOptions) {
    this.#places = workers + queue;
    this.#workers = workerpool.pool(filename, {
      workerType: "process",
      maxWorkers: workers,
      // What a dying worker prints stays out of the log.
      emitStdStreams: true,
      forkOpts: {
        execArgv: [`--max-old-space-size=${heapMiB}`, "--min-semi-space-size=16"],
        serialization: "advanced",
        // Ctrl-C is for the service, which lets its workers finish. They end when it does.
        detached: true,
      },
    });
  }

  admit(): () => void {
    if (this.#admitted >= this.#places)
      throw problem("busy", "Too many large requests are waiting. Try again shortly.");
    this.#admitted++;
    return () => this.#admitted--;
  }

  run(job: Job): Answer | Promise<Answer> {
    if (job.body.length > LARGE_BODY) return this.#onWorker(job);
    return this.#small(job);
  }

  async #small(job: Job): Promise<Answer> {
    const quick =
      job.path === MCP_PATH ? await answerMcpJobIfQuick(QUICK_STEPS, job) : ifQuick(QUICK_STEPS, () => answer(job));
    if (quick) return quick;
    const leave = this.admit();
    return this.#onWorker(job).finally(leave);
  }

  async #onWorker(job: Job): Promise<Answer> {
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    const on = (chunk: unknown) => {
      if (!(chunk instanceof Uint8Array)) return;
      bytes += chunk.length;
      if (bytes <= MAX_ANSWER_BYTES) chunks.push(chunk);
    };
    try {
      const made: Answer<string> = await this.#workers.exec("work", [job], { on });
      if (bytes > MAX_ANSWER_BYTES) throw answerTooLong();
      return chunks.length === 0 ? made : { ...made, body: [...chunks, Buffer.from(made.body)] };
    } catch (error) {
      if (!(error instanceof workerpool.TerminateError)) throw error;
      // workerpool leaves its queue waiting on a process that has died. Any new task sets the queue moving.
      this.#workers.exec("methods").catch(ignore);
      // Node aborts when its heap is full.
      throw /SIGABRT|`134`/.test(error.message)
        ? problem("too_large", "The request needs more memory than a worker has (--worker-heap).")
        : problem("busy", "The worker that had this request stopped. Try again.");
    }
  }

  async close(): Promise<void> {
    // Without a time limit this would wait for ever on a worker that died while idle.
    await this.#workers.terminate(true, 2000).catch(ignore);
  }
}
