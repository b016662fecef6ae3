import type { InputFormat } from "../input/read.js";
import { renderHtml } from "../render/html/html.js";
import { jsonParts } from "../render/json.js";
import { renderMarkdown } from "../render/markdown.js";
import { renderText } from "../render/text.js";
import { type Occasion, resultsOf } from "../report/results.js";
import { isWhole } from "../report/review.js";
import type { Settings } from "../report/settings.js";
import type { Problem, Report, VerdictReport } from "../schema/report.js";
import { ifQuick } from "../support/budget.js";
import { sorted } from "../support/order.js";
import { PatchgateError, problem } from "../support/problem.js";
import { readRequest } from "./confinement.js";
import { type AnswerFormat, OPERATIONS, type OperationName, type ServiceOperation } from "./operations.js";
import { asOfToday } from "./today.js";

/** One request as plain data, so that this thread or a worker can answer it. */
export interface Job {
  operation: OperationName;
  /** The request, not yet read. */
  body: Uint8Array;
  settings: Settings;
  format: AnswerFormat;
  /** What to tell a caller that sends waivers, unless it is a person who may. */
  waiverRefusal?: string;
}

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

export const summaryOf = ({
  verdict,
  capability_delta,
  hashes,
}: VerdictReport & Pick<ReportSummary, "hashes">): ReportSummary => ({
  verdict,
  kinds: sorted(capability_delta.widening.map(({ kind }) => kind)),
  hashes,
});

export const refusalOf = (refusal: Problem): Answer => ({
  parts: jsonParts(refusal),
  refusal,
  summary: refusal.report && summaryOf(refusal.report),
});

export const answerTo = (job: Job): Answer => orRefusal(() => perform(OPERATIONS[job.operation], job));

export function orRefusal(work: () => Answer): Answer {
  try {
    return work();
  } catch (error) {
    if (error instanceof PatchgateError) return refusalOf(error.problem);
    throw error;
  }
}

/** Undefined for work that would hold up this thread. Laying out a graph is slow, and steps do not count it. */
export const answerIfQuick = (steps: number, format: AnswerFormat, work: () => Answer): Answer | undefined =>
  format === "html" ? undefined : ifQuick(steps, work);

export const RENDERERS = { text: renderText, markdown: renderMarkdown, html: renderHtml };

function perform(operation: ServiceOperation, { body, settings, format, waiverRefusal }: Job): Answer {
  const request = readRequest(operation.takes, body, settings);
  if (waiverRefusal && "waive" in request && request.waive?.length) throw problem("forbidden", waiverRefusal);
  return answerOf(operation, operation.run(request, asOfToday(settingsFor(format, settings))), format);
}

/** The formats for people show the brief view, no more and no less. */
export const settingsFor = (format: AnswerFormat, settings: Settings): Settings =>
  format === "json" ? settings : { ...settings, view: "brief" };

export function answerOf<Result>(
  operation: ServiceOperation<InputFormat, Result>,
  result: Result,
  format: AnswerFormat,
  occasion?: Occasion,
): Answer {
  const review = operation.reviewIn?.(result);
  const isForPeople = review && format !== "json" && isWhole(review);
  return {
    parts: isForPeople ? [RENDERERS[format](resultsOf([{ review, occasion }]))] : jsonParts(operation.answerIn(result)),
    summary: review && summaryOf(review.report),
  };
}
