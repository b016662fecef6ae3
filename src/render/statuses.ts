import type { ProposalStatus } from "../schema/orders.js";

/** A proposal's status, as a person reads it. */
export const STATUS_WORDS: Record<ProposalStatus, string> = {
  pending: "Held",
  applied: "Applied",
  rejected: "Rejected",
  withdrawn: "Withdrawn",
  refused: "Refused",
  conflict: "In conflict",
  unchanged: "Unchanged",
};

/** The class that colours a verdict or a status. */
export type Tone = "good" | "warn" | "bad" | "plain";

export const STATUS_TONES: Record<ProposalStatus, Tone> = {
  pending: "warn",
  applied: "good",
  rejected: "bad",
  withdrawn: "plain",
  refused: "bad",
  conflict: "bad",
  unchanged: "plain",
};
