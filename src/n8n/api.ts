// Reads what is published from n8n's public API.

import { jsonIn, secretIn, send } from "../client/http.js";
import { problem } from "../util/errors.js";
import { isObject } from "../util/values.js";
import type { WorkflowRow } from "./workflows.js";

export type ListedWorkflow = Pick<WorkflowRow, "id" | "name" | "settings" | "activeVersionId" | "activeVersion">;

interface Page {
  data: ListedWorkflow[];
  nextCursor?: string | null;
}

const isPage = (answer: unknown): answer is Page =>
  isObject(answer) && Array.isArray(answer.data) && answer.data.every((each) => typeof each?.id === "string");

const REFUSALS: Record<number, string> = {
  401: "n8n does not know the key in --n8n-key-file. Make one under Settings, n8n API.",
  403: "The key in --n8n-key-file may not list workflows. Give it the scope workflow:list.",
};

/** Every published workflow that the key's owner can see. */
export async function publishedWorkflows(given: string, keyFile: string): Promise<ListedWorkflow[]> {
  // n8n's own examples, and n8n-mcp's, end the URL with this.
  const url = given.replace(/\/api\/v1$/, "");
  const headers = { "x-n8n-api-key": await secretIn(keyFile, "key") };

  async function pageAt(cursor: string | undefined): Promise<Page> {
    const query = { active: "true", excludePinnedData: "true", limit: 50, cursor };
    const server = { name: "n8n", url, setting: "--n8n-url" };
    const { status, bytes } = await send(server, "/api/v1/workflows", headers, { query, seconds: 60 });
    const answer = jsonIn(bytes);
    if (status === 200 && isPage(answer)) return answer;
    const what = status === 200 ? "no list of workflows" : `status ${status}`;
    throw problem(
      "malformed",
      REFUSALS[status] ?? `${url} answered with ${what}. Check --n8n-url, and that n8n's API is on.`,
    );
  }

  // Pages are counted by offset, so a workflow that is published meanwhile can bring another up twice.
  const byId = new Map<string, ListedWorkflow>();
  const cursors = new Set<string | undefined>([undefined]);
  for (const cursor of cursors) {
    const { data, nextCursor } = await pageAt(cursor);
    for (const { id, name, settings, activeVersionId, activeVersion } of data) {
      byId.set(id, { id, name, settings, activeVersionId, activeVersion });
    }
    if (nextCursor && cursors.has(nextCursor))
      throw problem("malformed", `${url} gives the same page again and again.`);
    if (nextCursor) cursors.add(nextCursor);
  }
  return [...byId.values()];
}
