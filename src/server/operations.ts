import { importOf } from "../formats/import.js";
import { asOfToday, type Settings } from "../formats/settings.js";
import {
  ANSWER_FORMATS,
  type Answer,
  type AnswerFormat,
  orRefusal,
  reviewAnswer,
  settingsFor,
} from "../report/answer.js";
import {
  accepted,
  type BareReview,
  ceilingReportOf,
  decisionOf,
  previewOf,
  reviewEditInView,
  reviewPatchInView,
  validationOf,
} from "../report/review.js";
import type { Judged } from "../report/verdict.js";
import type { InputFormat, Inputs } from "../schema/read.js";
import { problem } from "../util/errors.js";
import { jsonParts } from "../util/json/print.js";
import { readRequest } from "./auth.js";

/** One thing that the service can be asked. */
export interface ServiceOperation<Takes extends InputFormat = InputFormat, Result = unknown> {
  takes: Takes;

  run(request: Inputs[Takes], settings: Settings): Result;
  /** What is sent as JSON. */
  answerIn(result: Result): unknown;
  /** Only an operation that makes a review has formats for people. */
  reviewIn?(result: Result): BareReview;
}

/** Lets the compiler infer what an operation takes and gives. */
const operation = <Takes extends InputFormat, Result>(described: ServiceOperation<Takes, Result>) => described;

const asReport = {
  answerIn: ({ report }: BareReview) => report,
  reviewIn: (review: BareReview) => review,
};
const answerIn = <T>({ answer }: Judged<T>) => answer;

/** Every operation, under the name of the library's function for it. */
export const OPERATIONS = {
  validatePatch: operation({
    takes: "PatchRequest",

    run: reviewPatchInView,
    ...asReport,
  }),
  applyPatch: operation({
    takes: "PatchRequest",

    run: (request, settings) => accepted(reviewPatchInView(request, settings)),
    answerIn: ({ report, result }) => ({ report, bundle: result }),
    reviewIn: (review) => review,
  }),
  compareBundles: operation({
    takes: "CompareRequest",

    run: reviewEditInView,
    ...asReport,
  }),
  validateBundle: operation({
    takes: "BundleRequest",

    run: validationOf,
    answerIn,
  }),
  previewBundle: operation({
    takes: "BundleRequest",

    run: previewOf,
    answerIn,
  }),
  bundleCeiling: operation({
    takes: "CeilingRequest",

    run: ceilingReportOf,
    answerIn,
  }),
  importBundle: operation({
    takes: "ImportRequest",

    run: importOf,
    answerIn: (imported) => imported,
  }),
  decideCall: operation({
    takes: "DecideRequest",

    run: decisionOf,
    answerIn,
  }),
};

export type OperationName = keyof typeof OPERATIONS;

export const formatsOf = (name: OperationName): readonly AnswerFormat[] =>
  OPERATIONS[name].reviewIn ? ANSWER_FORMATS : ["json"];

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

export const answerTo = (job: Job): Answer => orRefusal(() => perform(OPERATIONS[job.operation], job));

function perform(operation: ServiceOperation, { body, settings, format, waiverRefusal }: Job): Answer {
  const request = readRequest(operation.takes, body, settings);
  if (waiverRefusal && "waive" in request && request.waive?.length) throw problem("forbidden", waiverRefusal);
  const result = operation.run(request, asOfToday(settingsFor(format, settings)));
  const json = operation.answerIn(result);
  return operation.reviewIn ? reviewAnswer(operation.reviewIn(result), format, { json }) : { parts: jsonParts(json) };
}
