import { importOf } from "../importers/import.js";
import type { InputFormat, Inputs } from "../input/read.js";
import { ceilingReportOf, decisionOf, previewOf, validationOf } from "../report/bundle.js";
import type { Judged } from "../report/outcome.js";
import { accepted, type BareReview, reviewEditInView, reviewPatchInView } from "../report/review.js";
import type { Settings } from "../report/settings.js";

const ANSWER_FORMATS = ["json", "text", "markdown", "html"] as const;
export type AnswerFormat = (typeof ANSWER_FORMATS)[number];

/** One thing that the service can be asked. */
export interface ServiceOperation<Takes extends InputFormat = InputFormat, Result = unknown> {
  summary: string;
  takes: Takes;
  /** The name of its answer's schema. */
  gives: string;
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
    summary: "Judge a patch",
    takes: "PatchRequest",
    gives: "Report",
    run: reviewPatchInView,
    ...asReport,
  }),
  applyPatch: operation({
    summary: "Apply a patch, if it is accepted",
    takes: "PatchRequest",
    gives: "Applied",
    run: (request, settings) => accepted(reviewPatchInView(request, settings)),
    answerIn: ({ report, result }) => ({ report, bundle: result }),
    reviewIn: (review) => review,
  }),
  compareBundles: operation({
    summary: "Judge one version of a bundle against another",
    takes: "CompareRequest",
    gives: "Report",
    run: reviewEditInView,
    ...asReport,
  }),
  validateBundle: operation({
    summary: "Validate a bundle",
    takes: "BundleRequest",
    gives: "ValidationReport",
    run: validationOf,
    answerIn,
  }),
  previewBundle: operation({
    summary: "Export a bundle's graph",
    takes: "BundleRequest",
    gives: "Preview",
    run: previewOf,
    answerIn,
  }),
  bundleCeiling: operation({
    summary: "Tell what a bundle and each node may do",
    takes: "CeilingRequest",
    gives: "CeilingReport",
    run: ceilingReportOf,
    answerIn,
  }),
  importBundle: operation({
    summary: "Read another runtime's configuration as a bundle",
    takes: "ImportRequest",
    gives: "Imported",
    run: importOf,
    answerIn: (imported) => imported,
  }),
  decideCall: operation({
    summary: "Explain the decision on one call",
    takes: "DecideRequest",
    gives: "Decision",
    run: decisionOf,
    answerIn,
  }),
};

export type OperationName = keyof typeof OPERATIONS;

export const formatsOf = (name: OperationName): readonly AnswerFormat[] =>
  OPERATIONS[name].reviewIn ? ANSWER_FORMATS : ["json"];
