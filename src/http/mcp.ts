import type { McpHost } from "../mcp/call.js";
import { ifQuick } from "../support/budget.js";
import { PatchgateError, problem } from "../support/problem.js";
import { type Answer, type Digest, digestOf, type Job, problemAnswer } from "./answer.js";

export const MCP_PATH = "/mcp";

export async function answerMcpJob(job: Job, supervise?: McpHost["supervise"]): Promise<Answer<string>> {
  const { answerMcp } = await import("../mcp/http.js");
  let digest: Digest | undefined;
  const onReport: McpHost["onReport"] = (report) => {
    digest = digestOf(report);
  };
  try {
    const response = await answerMcp(job.body, job.headers ?? {}, { settings: job.settings, onReport, supervise });
    return {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      body: await response.text(),
      digest,
    };
  } catch (error) {
    if (error instanceof PatchgateError) return problemAnswer(error.problem);
    throw error;
  }
}

/** The answer, unless a call in the request takes more than these steps. */
export async function answerMcpJobIfQuick(steps: number, job: Job): Promise<Answer<string> | undefined> {
  let isQuick = true;
  const made = await answerMcpJob(job, (work) => {
    const answer = isQuick && ifQuick(steps, work);
    if (answer) return answer;
    isQuick = false;
    throw problem("busy", "This call is for a worker.");
  });
  return isQuick ? made : undefined;
}

const LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"];

/** A page on another site could otherwise reach a service on loopback by rebinding its own name. */
export function isTrustedOrigin(origin: string | undefined, allowed: readonly string[]): boolean {
  if (origin === undefined || (origin !== "*" && allowed.includes(origin))) return true;
  return URL.canParse(origin) && LOOPBACK_HOSTS.includes(new URL(origin).hostname);
}
