import { type Answer, answer, type Job } from "./answer.js";
import { answerMcpJob, MCP_PATH } from "./mcp.js";

/** Where requests are worked out. */
export interface Runner {
  /** Takes a place in the queue for a large body, before it is read. Returns what gives the place back. */
  admit: () => () => void;
  /** `watchClient` gives a signal that aborts once the answer is sent, or its client has gone. */
  run: (job: Job, watchClient: () => AbortSignal) => Answer | Promise<Answer>;
}

/** A body above this goes to a worker. Below it, a request takes a few milliseconds. */
export const LARGE_BODY = 64 * 1024;

export const IN_THIS_THREAD: Runner = {
  admit: () => () => {},
  run: (job) => (job.path === MCP_PATH ? answerMcpJob(job) : answer(job)),
};
