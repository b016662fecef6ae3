// A workflow as its user wrote it. That is what is hashed, stored, signed, diffed and served.

import { z } from "zod";
import { Bundle } from "./bundle.js";
import { count, flag, importedRuntime, json, mapOf, text } from "./fields.js";

export const RuntimeFiles = z
  .strictObject({ runtime: importedRuntime, files: mapOf(text).describe("The exact text of each file, by its name.") })
  .meta({ id: "RuntimeFiles", description: "The files of an agent that another runtime runs." });

const N8nNode = z
  .looseObject({
    name: text.describe("Connections and expressions know the node by it."),
    type: text,
    typeVersion: z.number().nullish(),
    parameters: mapOf(json).nullish(),
    credentials: mapOf(json).nullish(),
    disabled: flag.nullish(),
    alwaysOutputData: flag.nullish(),
    continueOnFail: flag.nullish(),
    onError: text.nullish(),
    retryOnFail: flag.nullish(),
    maxTries: z.number().nullish(),
    executeOnce: flag.nullish(),
  })
  .meta({ id: "N8nNode" });

const N8nConnection = z
  .object({ node: text, type: text.nullish(), index: count.nullish() })
  .meta({ id: "N8nConnection" });

export const N8nWorkflow = z
  .object({
    name: text.nullish(),
    nodes: z.array(N8nNode),
    connections: mapOf(mapOf(z.array(z.array(N8nConnection).nullable()))).describe(
      "By the source's name, then the kind of connection, then the output.",
    ),
    settings: mapOf(json).nullish(),
    active: flag.nullish(),
  })
  .meta({
    id: "N8nWorkflow",
    description: "An n8n workflow: an export, a clipboard copy or an API's answer. Its other keys are not kept.",
  });

/** `runtime-of.ts` tells which one a value is. */
export const WorkflowDocument = z
  .union([Bundle, RuntimeFiles, N8nWorkflow])
  .meta({ id: "WorkflowDocument", description: "A Harn bundle, an n8n workflow, or another runtime's files." });

export type N8nNode = z.input<typeof N8nNode>;
export type N8nWorkflow = z.input<typeof N8nWorkflow>;

export type RuntimeFiles = z.input<typeof RuntimeFiles>;
export type WorkflowDocument = z.input<typeof WorkflowDocument>;
