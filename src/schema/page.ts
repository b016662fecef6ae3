import { z } from "zod";
import { text, texts } from "./fields.js";

// What the review app sends for a trial. It is the app's own, so it is in neither schemas/ nor openapi.yaml.

const TypedFile = z.strictObject({ name: text.describe("Empty for a paste."), text }).meta({ id: "TypedFile" });

export const TrialRequest = z
  .strictObject({ bundle: TypedFile, change: TypedFile, ceiling: TypedFile, waive: texts })
  .meta({ id: "TrialRequest" });

export type TypedFile = z.input<typeof TypedFile>;
export type TrialRequest = z.input<typeof TrialRequest>;
