import { answerIfQuick, answerTo, type Job } from "../service/answer.js";
import type { MaybePromise, Work } from "../service/runner.js";
import { type McpMessage, replyToMcp, replyToMcpIfQuick } from "./mcp.js";
import { type PendingReply, type ReplyHead, replyWith } from "./reply.js";

/** What a POST asks for. An MCP message is a task whole, since even reading a large one would hold up the service. */
export type Task = Job | McpMessage;

export const replyTo: Work<Task, ReplyHead> = (task) =>
  "operation" in task ? replyWith(answerTo(task), task.format) : replyToMcp(task);

/** Undefined if the task takes more than these steps. */
export function replyIfQuick(steps: number, task: Task): MaybePromise<PendingReply | undefined> {
  if (!("operation" in task)) return replyToMcpIfQuick(steps, task);
  const answer = answerIfQuick(steps, task);
  return answer && replyWith(answer, task.format);
}
