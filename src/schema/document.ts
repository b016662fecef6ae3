// A workflow as its user wrote it. That is what is hashed, stored, signed, diffed and served.

import { z } from "zod";
import { Bundle } from "./bundle.js";
import { importedRuntime, mapOf, text } from "./fields.js";

export const RuntimeFiles = z
  .strictObject({ runtime: importedRuntime, files: mapOf(text).describe("The exact text of each file, by its name.") })
  .meta({ id: "RuntimeFiles", description: "The files of an agent that another runtime runs." });

/** `runtime-of.ts` tells which one a value is. */
export const WorkflowDocument = z
  .union([Bundle, RuntimeFiles])
  .meta({ id: "WorkflowDocument", description: "A Harn bundle, or another runtime's files." });

export type RuntimeFiles = z.input<typeof RuntimeFiles>;
export type WorkflowDocument = z.input<typeof WorkflowDocument>;
