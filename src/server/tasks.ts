// The work of a request as plain data, so that this thread or a worker can do it.

import { answerProposalTask, type ProposalTask } from "../proposals/tasks.js";
import type { Answer, AnswerFormat } from "../report/answer.js";
import { ifQuick } from "../util/limits.js";
import type { Work } from "../util/runner.js";
import { answerToolCall, type McpMessage, type McpToolCall, readMcpMessage } from "./mcp/call.js";
import { answerTo, type Job } from "./operations.js";
import { type PendingReply, type ReplyHead, replyWith } from "./reply.js";
import { answerPageTask, type PageTask } from "./trial.js";

export type Task = Job | ProposalTask | PageTask | McpMessage | McpToolCall;

function answerOf(task: Exclude<Task, PageTask>): Answer {
  if ("operation" in task) return answerTo(task);
  if ("step" in task) return answerProposalTask(task);
  return "tool" in task ? answerToolCall(task) : readMcpMessage(task);
}

const formatOf = (task: Task): AnswerFormat => ("format" in task ? task.format : "json");

export const replyTo: Work<Task, ReplyHead> = (task) =>
  "question" in task ? answerPageTask(task).then(replyWith) : replyWith(answerOf(task), formatOf(task));

/** Undefined if the task takes more than these steps. Steps count neither laying out a graph nor reading YAML. */
export function replyIfQuick(steps: number, task: Task): PendingReply | undefined {
  if ("question" in task || formatOf(task) === "html") return undefined;
  const answer = ifQuick(steps, () => answerOf(task));
  return answer && replyWith(answer, formatOf(task));
}
