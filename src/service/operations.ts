import { importOf } from "../importers/import.js";
import type { InputFormat, Inputs } from "../input/read.js";
import { appliedJsonParts, jsonText, previewJsonParts, reportJsonParts } from "../render/json.js";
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
  /** The answer's JSON, a part at a time. */
  toJson(result: Result): Iterable<string>;
  /** Only an operation that makes a review has formats for people. */
  reviewIn?(result: Result): BareReview;
}

/** Lets the compiler infer what an operation takes and gives. */
const operation = <Takes extends InputFormat, Result>(described: ServiceOperation<Takes, Result>) => described;

const asReport = {
  toJson: ({ report }: BareReview) => reportJsonParts(report),
  reviewIn: (review: BareReview) => review,
};
const asJson = <T>({ answer }: Judged<T>) => [jsonText(answer)];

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
    toJson: ({ report, result }) => appliedJsonParts({ report, bundle: result }),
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
    toJson: asJson,
  }),
  previewBundle: operation({
    summary: "Export a bundle's graph",
    takes: "BundleRequest",
    gives: "Preview",
    run: previewOf,
    toJson: ({ answer }) => previewJsonParts(answer),
  }),
  bundleCeiling: operation({
    summary: "Tell what a bundle and each node may do",
    takes: "CeilingRequest",
    gives: "CeilingReport",
    run: ceilingReportOf,
    toJson: asJson,
  }),
  importBundle: operation({
    summary: "Read another runtime's configuration as a bundle",
    takes: "ImportRequest",
    gives: "Imported",
    run: importOf,
    toJson: (imported) => [jsonText(imported)],
  }),
  decideCall: operation({
    summary: "Explain the decision on one call",
    takes: "DecideRequest",
    gives: "Decision",
    run: decisionOf,
    toJson: asJson,
  }),
};

export type OperationName = keyof typeof OPERATIONS;

export const formatsOf = (name: OperationName): readonly AnswerFormat[] =>
  OPERATIONS[name].reviewIn ? ANSWER_FORMATS : ["json"];
