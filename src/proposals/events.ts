// What each event says, and how it is shown. A summary is in our own words, and never quotes an author's note.

import type { WorkflowState } from "../schema/orders.js";
import type { AuditEvent, ProposalDecision } from "../schema/proposals.js";
import { keysOfEither } from "../util/collections.js";
import { parseStored } from "../util/json/parse.js";
import { jsonWith } from "../util/json/print.js";
import { sameMember } from "../util/json/spelling.js";
import { show, showAll } from "../util/text.js";
import { member } from "../util/values.js";
import type { NewEvent } from "./store/events.js";
import type { EventRow, ProposalRow } from "./store/tables.js";
import type { NewToken } from "./store/tokens.js";
import type { Rules } from "./tasks.js";

type Proposed = Pick<ProposalRow, "id" | "workflow" | "author" | "headline">;

const about = ({ id, workflow, headline }: Proposed) => ({ workflow, proposal: id, summary: JSON.parse(headline) });

export const heldEvent = (proposal: Proposed, at?: string): NewEvent => ({
  type: "proposal.held",
  at,
  actor: proposal.author,
  ...about(proposal),
});

export const closedEvent = (
  proposal: Proposed,
  status: "rejected" | "withdrawn",
  decision: ProposalDecision,
): NewEvent => ({
  type: `proposal.${status}`,
  at: decision.at,
  actor: decision.by,
  reason: decision.reason,
  ...about(proposal),
});

export function stateEvent(workflow: string, state: WorkflowState, { by, reason, at }: ProposalDecision): NewEvent {
  const summary = `${show(workflow)} is ${state === "active" ? "active again" : state}.`;
  return { type: `workflow.${state}`, at, actor: by, workflow, reason, summary };
}

const MOST_WORKFLOWS_NAMED = 20;

export function tokenEvent(
  type: `token.${"added" | "rotated" | "revoked"}`,
  { name, role, workflows, expires_at }: Omit<NewToken, "expires_at"> & { expires_at?: string | null },
): NewEvent {
  const reach = workflows ? showAll(workflows, MOST_WORKFLOWS_NAMED) : "every workflow";
  const terms = type === "token.added" ? `, for ${reach}${expires_at ? `, until ${expires_at}` : ""}` : "";
  return { type, summary: `The ${role}'s token ${name} was ${type.slice("token.".length)}${terms}.` };
}

/** As the config has them. */
const SETTING_NAMES: Record<keyof Rules, string> = {
  allow: "allow",
  failOn: "fail_on",
  failOnFlag: "fail_on",
  pinnedCeiling: "the ceiling",
  allowWithinCeiling: "allow_within_ceiling",
  marks: "tools or protect",
  workflows: "workflows",
  selfApproval: "self_approval",
};

/** From the two starts' settings, as the store has them. */
export function rulesEvent(hash: string, earlier: string, later: string): NewEvent {
  const [was, is] = [earlier, later].map((text) => parseStored<Rules>(text));
  const changed = keysOfEither(was, is).filter((key) => !sameMember(was, is, key));
  const what = [...new Set(changed.map((key) => member(SETTING_NAMES, key)))].join(", ") || "patchgate's version";
  return { type: "rules.changed", summary: `The service started with other rules, ${hash}, which differ in ${what}.` };
}

export const keyEvent = (keyid: string): NewEvent => ({
  type: "key.changed",
  summary: `The service started with another signing key, ${keyid}.`,
});

export const proposalUrl = (publicUrl: string, id: string): string => `${publicUrl}/#/proposals/${id}`;

export const eventOf = (publicUrl: string, row: EventRow): Omit<AuditEvent, "findings"> => ({
  id: row.id,
  at: row.at,
  type: row.type,
  actor: row.actor,
  workflow: row.workflow,
  proposal: row.proposal,
  revision: row.revision,
  summary: JSON.parse(row.summary),
  url: row.proposal && proposalUrl(publicUrl, row.proposal),
  approved_by: row.approved_by,
  reason: JSON.parse(row.reason),
});

export const eventJson = (publicUrl: string, row: EventRow): string =>
  jsonWith(eventOf(publicUrl, row), { findings: row.findings });
