import type { Proposal } from "../../schema/proposals.js";
import { ask, askForText } from "./request.js";

export const workflowRoute = (id: string, rest = ""): string => `v1/workflows/${encodeURIComponent(id)}${rest}`;

export const proposalRoute = (id: string, rest = ""): string => `v1/proposals/${encodeURIComponent(id)}${rest}`;

/** As it is served. Parsing it would round its large numbers, and a receipt signs these bytes. */
export const revisionText = (id: string, part: "bundle" | "receipt", revision: number, signal?: AbortSignal) =>
  askForText(workflowRoute(id, `/${part}?revision=${revision}`), "json", { signal });

/** An object's JSON, from members that are JSON already. */
export const bodyOf = (members: Record<string, string>): string =>
  `{${Object.entries(members).map(([name, json]) => `"${name}":${json}`)}}`;

export interface NewProposal {
  workflow: string;
  /** One member, as JSON. */
  change: { bundle: string } | { revision: string };
  baseRevision: number | null;
  note: string;
  requestId: string;
}

export function propose({ workflow, change, baseRevision, note, requestId }: NewProposal): Promise<Proposal> {
  const body = bodyOf({
    workflow: JSON.stringify(workflow),
    base_revision: JSON.stringify(baseRevision),
    note: JSON.stringify(note.trim() || null),
    request_id: JSON.stringify(requestId),
    ...change,
  });
  return ask("v1/proposals", { body });
}
