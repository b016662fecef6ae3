import { jsonWith } from "../render/json.js";
import type { ProposalItem } from "../schema/proposals.js";
import type { ListedProposal } from "../store/proposals.js";
import type { ProposalRow } from "../store/tables.js";
import type { Desk } from "./desk.js";

// What is large goes out as the store has it, without being read.

const fieldsOf = (desk: Desk, row: ListedProposal): Omit<ProposalItem, "reasons"> => ({
  id: row.id,
  workflow: row.workflow,
  status: row.status,
  headline: JSON.parse(row.headline),
  author: row.author,
  note: JSON.parse(row.note),
  created_at: row.created_at,
  base_revision: row.base_revision,
  approved_revision: row.approved_revision,
  revision: row.revision,
  review_hash: row.review_hash,
  decision: JSON.parse(row.decision),
  url: `${desk.publicUrl()}/#/proposals/${row.id}`,
});

export const proposalItemJson = (desk: Desk, row: ListedProposal): string =>
  jsonWith(fieldsOf(desk, row), { reasons: row.reasons });

export const proposalJson = (desk: Desk, row: ProposalRow): string =>
  jsonWith(fieldsOf(desk, row), { reasons: row.reasons, change: row.change, report: row.report });
