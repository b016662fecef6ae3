import type { ProposalItem } from "../schema/proposals.js";
import { jsonWith } from "../util/json/print.js";
import type { ProposalService } from "./service.js";
import type { ProposalWith } from "./store/proposals.js";

// What is large goes out as the store has it, without being read.

export const SHOWN_COLUMNS = ["reasons", "change", "report"] as const;

export type ShownProposal = ProposalWith<(typeof SHOWN_COLUMNS)[number]>;

const fieldsOf = (service: ProposalService, row: ProposalWith<never>): Omit<ProposalItem, "reasons"> => ({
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
  url: `${service.publicUrl}/#/proposals/${row.id}`,
});

export const proposalItemJson = (service: ProposalService, row: ProposalWith<"reasons">): string =>
  jsonWith(fieldsOf(service, row), { reasons: row.reasons });

export const proposalJson = (service: ProposalService, row: ShownProposal): string =>
  jsonWith(fieldsOf(service, row), { reasons: row.reasons, change: row.change, report: row.report });
