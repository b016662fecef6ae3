import type { AnswerFormat, OperationName } from "../service/operations.js";

/** Every POST route, with the operation behind it. `openapi.yaml` is made from this table. */
export const ROUTES: Record<string, OperationName> = {
  "/v1/patches/validate": "validatePatch",
  "/v1/patches/apply": "applyPatch",
  "/v1/bundles/compare": "compareBundles",
  "/v1/bundles/validate": "validateBundle",
  "/v1/bundles/preview": "previewBundle",
  "/v1/bundles/ceiling": "bundleCeiling",
  "/v1/bundles/import": "importBundle",
  "/v1/calls/decide": "decideCall",
};

export const MEDIA_TYPES: Record<AnswerFormat, string> = {
  json: "application/json",
  text: "text/plain; charset=utf-8",
  markdown: "text/markdown; charset=utf-8",
  html: "text/html; charset=utf-8",
};
