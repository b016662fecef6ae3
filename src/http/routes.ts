import { importOf } from "../importers/import.js";
import type { Format, Formats } from "../input/read.js";
import { ceilingReportOf, decisionOf, previewOf, validationOf } from "../report/bundle.js";
import { accepted, type Review, reviewEdit, reviewPatch } from "../report/review.js";
import type { Settings } from "../report/settings.js";
import type { Preview } from "../schema/bundle-reports.js";

export type Outcome = { review: Review; withBundle?: boolean } | { preview: Preview } | { value: unknown };

export interface Route {
  takes: Format;
  /** The name of its answer's schema. */
  gives: string;
  summary: string;
  run: (request: never, settings: Settings) => Outcome;
}

const route = <F extends Format>(
  takes: F,
  gives: string,
  summary: string,
  run: (request: Formats[F], settings: Settings) => Outcome,
): Route => ({
  takes,
  gives,
  summary,
  run,
});

const giving =
  <Request>(answer: (request: Request, settings: Settings) => unknown) =>
  (request: Request, settings: Settings): Outcome => ({ value: answer(request, settings) });

/** Every POST route. `openapi.yaml` is made from this table. */
export const ROUTES: Record<string, Route> = {
  "/v1/patches/validate": route("PatchRequest", "Report", "Judge a patch", (request, settings) => ({
    review: reviewPatch(request, settings),
  })),
  "/v1/patches/apply": route("PatchRequest", "Applied", "Apply a patch, if it is accepted", (request, settings) => ({
    review: accepted(reviewPatch(request, settings)),
    withBundle: true,
  })),
  "/v1/bundles/compare": route(
    "CompareRequest",
    "Report",
    "Judge one version of a bundle against another",
    (request, settings) => ({
      review: reviewEdit(request, settings),
    }),
  ),
  "/v1/bundles/validate": route("BundleRequest", "ValidationReport", "Validate a bundle", giving(validationOf)),
  "/v1/bundles/preview": route("BundleRequest", "Preview", "Export a bundle's graph", (request, settings) => ({
    preview: previewOf(request, settings),
  })),
  "/v1/bundles/ceiling": route(
    "CeilingRequest",
    "CeilingReport",
    "Tell what a bundle and each node may do",
    giving(ceilingReportOf),
  ),
  "/v1/bundles/import": route(
    "ImportRequest",
    "Imported",
    "Read another runtime's configuration as a bundle",
    giving(importOf),
  ),
  "/v1/calls/decide": route("DecideRequest", "Decision", "Explain the decision on one call", giving(decisionOf)),
};

export const givesReport = ({ gives }: Route): boolean => gives === "Report" || gives === "Applied";

export const MEDIA_TYPES = {
  json: "application/json",
  text: "text/plain; charset=utf-8",
  markdown: "text/markdown; charset=utf-8",
  html: "text/html; charset=utf-8",
};

export type HttpFormat = keyof typeof MEDIA_TYPES;
