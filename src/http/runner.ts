import { type Answer, answer, type Job } from "./answer.js";
import { answerMcpJob, MCP_PATH } from "./mcp.js";

/** Where requests are worked out. */
export interface Runner {
  /** Takes a place in the queue for a large body, before it is read. Returns what gives the place back. */
  admit: () => () => void;
  run: (job: Job) => Answer | Promise<Answer>;
}

/** A body above this goes to a worker. Below it, a request takes a few milliseconds. */
export const LARGE_BODY = 64 * 1024;

export const runHere = (job: Job): Answer<string> | Promise<Answer<string>> =>
  job.path === MCP_PATH ? answerMcpJob(job) : answer(job);

export const IN_THIS_THREAD: Runner = { admit: () => () => {}, run: runHere };
