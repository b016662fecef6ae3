import { z } from "zod";
import { Bundle, Connector, Environment, Trigger } from "./bundle.js";
import { count, flag, json, mapOf, text, texts } from "./fields.js";

export const Diagnostic = z
  .object({
    severity: z.enum(["error", "warning"]),
    code: text.describe("Stable across releases."),
    path: text.describe("The place, as Harn spells it."),
    pointer: text.describe("JSON Pointer to the nearest thing in the bundle."),
    message: text,
    node_id: text.nullable(),
    hint: text.nullable(),
  })
  .meta({ id: "Diagnostic" });

export const ValidationReport = z
  .object({
    valid: flag,
    bundle_id: text,
    workflow_id: text,
    graph_digest: text,
    errors: z.array(Diagnostic),
    warnings: z.array(Diagnostic),
  })
  .meta({ id: "ValidationReport" });

export const FullEdge = z
  .object({ from: text, to: text, branch: text.nullable(), label: text.nullable() })
  .meta({ id: "FullEdge" });

const EditableField = z
  .object({ id: text, label: text, json_pointer: text, value_type: text, required: flag, enum_values: texts })
  .meta({ id: "EditableField" });

const ExportNode = z
  .object({
    id: text,
    node_type: text,
    label: text,
    workflow_node_id: text.nullable(),
    trigger_id: text.nullable(),
    connector_id: text.nullable(),
    editable_fields: z.array(EditableField),
    metadata: mapOf(json),
  })
  .meta({ id: "ExportNode" });

export const GraphExport = z
  .object({
    schema_version: count,
    graph_id: text,
    graph_digest: text,
    nodes: z.array(ExportNode),
    edges: z.array(FullEdge),
    diagnostics: z.array(Diagnostic.extend({ graph_node_id: text.nullable() })),
    editable_fields: z.array(EditableField),
    mermaid: text,
  })
  .meta({ id: "GraphExport" });

export const Preview = z
  .object({
    schema_version: count,
    bundle_id: text,
    bundle_version: text,
    workflow_id: text,
    workflow_version: count,
    graph_digest: text,
    validation: ValidationReport,
    graph: GraphExport,
    mermaid: text,
    triggers: z.array(Trigger),
    connectors: z.array(Connector),
    environment: Environment,
    nodes: z.array(
      z.object({
        id: text,
        kind: text,
        label: text.nullable(),
        prompt_capsule: text.nullable(),
        trigger_ids: texts,
        outgoing: texts,
      }),
    ),
    edges: z.array(FullEdge),
  })
  .meta({ id: "Preview" });

export const Imported = z.object({ bundle: Bundle, warnings: z.array(Diagnostic) }).meta({ id: "Imported" });

export type Diagnostic = z.output<typeof Diagnostic>;
export type ValidationReport = z.output<typeof ValidationReport>;
export type FullEdge = z.output<typeof FullEdge>;
export type EditableField = z.output<typeof EditableField>;
export type ExportNode = z.output<typeof ExportNode>;
export type GraphExport = z.output<typeof GraphExport>;
export type Preview = z.output<typeof Preview>;
export type Imported = z.output<typeof Imported>;
