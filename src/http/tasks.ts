import { answerPageTask, type PageTask } from "../page/tasks.js";
import { answerProposalTask, type ProposalTask } from "../proposals/judging/tasks.js";
import { type Answer, answerIfQuick, answerTo, type Job } from "../service/answer.js";
import type { MaybePromise, Work } from "../service/runner.js";
import { type McpMessage, replyToMcp, replyToMcpIfQuick } from "./mcp.js";
import { type PendingReply, type ReplyHead, replyWith } from "./reply.js";

/** What a request asks for. An MCP message is a task whole, since even reading a large one would hold up the service. */
export type Task = Job | ProposalTask | PageTask | McpMessage;

const answerOfTask = (task: Job | ProposalTask): Answer => ("step" in task ? answerProposalTask(task) : answerTo(task));

export const replyTo: Work<Task, ReplyHead> = (task) => {
  if ("headers" in task) return replyToMcp(task);
  if ("question" in task) return answerPageTask(task).then(replyWith);
  return replyWith(answerOfTask(task), task.format);
};

/** Undefined if the task takes more than these steps. */
export function replyIfQuick(steps: number, task: Task): MaybePromise<PendingReply | undefined> {
  if ("headers" in task) return replyToMcpIfQuick(steps, task);
  // Each lays out a graph or reads YAML, and steps count neither.
  if ("question" in task) return undefined;
  const answer = answerIfQuick(steps, task.format, () => answerOfTask(task));
  return answer && replyWith(answer, task.format);
}
