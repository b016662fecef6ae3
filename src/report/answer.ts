// An answer as text, in the format that was asked for.

import type { Settings } from "../formats/settings.js";
import type { Report, VerdictReport } from "../schema/reports.js";
import { sortedUnique } from "../util/collections.js";
import { PatchgateError, type Problem } from "../util/errors.js";
import { jsonParts } from "../util/json/print.js";
import { renderHtml } from "./render/html/page.js";
import { renderMarkdown } from "./render/markdown.js";
import { renderText } from "./render/text.js";
import { type ReportContext, resultsOf } from "./results.js";
import { type BareReview, isWhole } from "./review.js";

export const ANSWER_FORMATS = ["json", "text", "markdown", "html"] as const;
export type AnswerFormat = (typeof ANSWER_FORMATS)[number];

/** All that is logged and counted of a report. It holds no text from a bundle. */
export interface ReportSummary {
  verdict: Report["verdict"];
  kinds: string[];
  /** The verdict view has none. */
  hashes?: Report["hashes"];
}

export interface Answer {
  /** Its text, made a part at a time as it is read. */
  parts: Iterable<string>;
  /** If the request was refused, `parts` is this as JSON. */
  refusal?: Problem;
  summary?: ReportSummary;
}

type Hashes = Pick<ReportSummary, "hashes">;

export function summaryOf({ verdict, capability_delta, hashes }: VerdictReport & Hashes): ReportSummary {
  return { verdict, kinds: sortedUnique(capability_delta.widening.map(({ kind }) => kind)), hashes };
}

export const refusalOf = (refusal: Problem): Answer => ({
  parts: jsonParts(refusal),
  refusal,
  summary: refusal.report && summaryOf(refusal.report),
});

export function orRefusal(work: () => Answer): Answer {
  try {
    return work();
  } catch (error) {
    if (error instanceof PatchgateError) return refusalOf(error.problem);
    throw error;
  }
}

export const RENDERERS = { text: renderText, markdown: renderMarkdown, html: renderHtml };

/** The formats for people show the brief view, no more and no less. */
export const settingsFor = (format: AnswerFormat, settings: Settings): Settings =>
  format === "json" ? settings : { ...settings, view: "brief" };

/** A review in one format. As JSON it is the report, unless the answer holds more than that. */
export function reviewAnswer(
  review: BareReview,
  format: AnswerFormat,
  { context, json = review.report }: { context?: ReportContext; json?: unknown } = {},
): Answer {
  const isForPeople = format !== "json" && isWhole(review);
  const parts = isForPeople ? [RENDERERS[format](resultsOf([{ review, context }]))] : jsonParts(json);
  return { parts, summary: summaryOf(review.report) };
}
