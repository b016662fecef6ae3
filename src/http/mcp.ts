import { PatchgateError } from "../input/problem.js";
import type { McpHost } from "../mcp/server.js";
import type { Settings } from "../report/settings.js";
import { type Answer, type Digest, type Job, problemAnswer } from "./answer.js";

export const MCP_PATH = "/mcp";

export type Run = (job: Job) => Answer | Promise<Answer>;

/** MCP's tools are the service's routes, asked by an agent: the view is brief, and its ceiling only bounds. */
export function mcpHost(settings: Settings, run: Run, onReport?: (digest?: Digest) => void): McpHost {
  return {
    limits: settings.limits,
    async ask(path, body) {
      const {
        status,
        body: text,
        digest,
      } = await run({ path, body, settings: { ...settings, view: "brief", callerIsAgent: true } });
      onReport?.(digest);
      return { status, json: JSON.parse(typeof text === "string" ? text : Buffer.concat(text).toString()) };
    },
  };
}

export async function answerMcpJob({ body, headers = {}, settings }: Job, run: Run): Promise<Answer<string>> {
  const { answerMcp } = await import("../mcp/http.js");
  let digest: Digest | undefined;
  const host = mcpHost(settings, run, (made) => {
    digest = made;
  });
  try {
    const response = await answerMcp(body, headers, host);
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

const LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"];

/** A page on another site could otherwise reach a service on loopback by rebinding its own name. */
export function isTrustedOrigin(origin: string | undefined, allowed: readonly string[]): boolean {
  if (origin === undefined || allowed.includes(origin)) return true;
  return URL.canParse(origin) && LOOPBACK_HOSTS.includes(new URL(origin).hostname);
}
