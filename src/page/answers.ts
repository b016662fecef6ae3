import type { Caller } from "../schema/proposals.js";
import type { Fault } from "../schema/report.js";

// What the service tells the review app, beyond the routes of the API.

export interface Session {
  /** Whom the token names. Null without one, or with one that the service does not know. */
  caller: Caller | null;
  hasStore: boolean;
  /** There is some token to sign in with. */
  takesTokens: boolean;
}

/** One input of a trial. */
export type BoxName = "bundle" | "change" | "ceiling";

export interface UnreadTrial {
  faults: Record<BoxName, Fault[]>;
  /** The bundle's box has a patch, and the change's has a bundle. */
  isSwapped: boolean;
}

export interface JudgedTrial {
  /** The report, as `--format html` writes it. */
  page: string;
  repair: { text: string; changes: string[] } | null;
  /** Of an accepted patch: the patched bundle in its file's own layout, or why that cannot be written. */
  result: { name: string; text: string } | { failure: string } | null;
}

export type TrialAnswer = UnreadTrial | JudgedTrial;

export interface OpenedBundle {
  id: string;
  /** With numbers and keys as the file has them. */
  json: string;
}

export interface WorkflowDrawing {
  figure: string;
  /** The id of the node in each box, by `data-box`. */
  ids: string[];
}
