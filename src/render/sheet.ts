import type { Review } from "../report/review.js";
import type { Finding } from "../schema/findings.js";
import type { CheckReport, Problem } from "../schema/report.js";

/** Something in a report that has a place. */
export interface Spot extends Pick<Finding, "source"> {
  pointer: string | null;
  op_index?: number | null;
  /** The pointer is into the patch. */
  inPatch?: boolean;
}

export interface Location {
  file: string;
  line: number;
}

/** One bundle's outcome: a review, a problem, or neither if there was nothing to compare. */
export interface Entry {
  file?: string;
  oldFile?: string;
  status?: CheckReport["files"][number]["status"];
  review?: Review;
  problem?: Problem;
  locate?: (spots: readonly Spot[]) => Location[];
}

/** What every format renders: one review, or all those of a `check`. */
export interface Sheet {
  entries: Entry[];
  check?: Pick<CheckReport, "base" | "remarks">;
}

export type Outcome = "accepted" | "rejected" | "unchecked";

export function outcomeOf({ entries }: Pick<Sheet, "entries">): Outcome {
  if (entries.some(({ problem }) => problem)) return "unchecked";
  return entries.some(({ review }) => review && !review.report.valid) ? "rejected" : "accepted";
}

const urgency = ({ problem, review }: Entry) => (review && !review.report.valid ? 0 : problem ? 1 : review ? 2 : 3);

/** The entries that there is something to say about, the rejected ones first. */
export const notable = ({ entries }: Sheet): Entry[] =>
  entries.filter(({ status }) => status !== "unchanged").sort((left, right) => urgency(left) - urgency(right));

export const FORMATS = ["text", "json", "markdown", "html", "sarif", "github"] as const;
export type Format = (typeof FORMATS)[number];
