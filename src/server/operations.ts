import { importOf } from "../formats/index.js";
import { asOfToday, type Settings } from "../formats/settings.js";
import {
  ANSWER_FORMATS,
  type Answer,
  type AnswerFormat,
  orRefusal,
  reviewAnswer,
  settingsFor,
} from "../report/answer.js";
import * as reviews from "../report/review.js";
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
  reviewIn?(result: Result): reviews.BareReview;
}

/** Lets the compiler infer what an operation takes and gives. */
const operation = <Takes extends InputFormat, Result>(described: ServiceOperation<Takes, Result>) => described;

const reviewIn = (review: reviews.BareReview) => review;
const asReport = { answerIn: ({ report }: reviews.BareReview) => report, reviewIn };
const answerIn = <T>({ answer }: Judged<T>) => answer;

/** Every operation, under the name of the library's function for it. */
export const OPERATIONS = {
  validatePatch: operation({ takes: "PatchRequest", run: reviews.reviewPatchInView, ...asReport }),
  applyPatch: operation({
    takes: "PatchRequest",
    run: (request, settings) => reviews.accepted(reviews.reviewPatchInView(request, settings)),
    answerIn: ({ report, result }) => ({ report, bundle: result }),
    reviewIn,
  }),
  compareBundles: operation({ takes: "CompareRequest", run: reviews.reviewEditInView, ...asReport }),
  validateBundle: operation({ takes: "BundleRequest", run: reviews.validationOf, answerIn }),
  previewBundle: operation({ takes: "BundleRequest", run: reviews.previewOf, answerIn }),
  bundleCeiling: operation({ takes: "CeilingRequest", run: reviews.ceilingReportOf, answerIn }),
  importBundle: operation({ takes: "ImportRequest", run: importOf, answerIn: (imported) => imported }),
  decideCall: operation({ takes: "DecideRequest", run: reviews.decisionOf, answerIn }),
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
