import { z } from "zod";
import { count, defaultsTo, flag, json, mapOf, shape, suchAs, text, texts } from "./fields.js";
import { Workflow } from "./graph.js";
import { TRIGGER_KINDS, WORKTREE_POLICIES } from "./orders.js";
import { Annotations, inBundle } from "./policies.js";

export const Trigger = shape("Trigger", {
  id: text,
  kind: suchAs(TRIGGER_KINDS),
  provider: text.nullable(),
  events: texts,
  schedule: text.nullable(),
  delay: text.nullable(),
  webhook_path: text.nullable(),
  mcp_tool: text.nullable(),
  resume_key: text.nullable(),
  node_id: text.nullable(),
  metadata: mapOf(text),
});

const Capsule = shape("Capsule", {
  id: text,
  node_id: text,
  trigger_id: text.nullable(),
  prompt: text,
  system: text.nullable(),
  context: mapOf(json),
});

export const Connector = shape("Connector", {
  id: text,
  provider_id: text,
  scopes: texts,
  setup_required: flag,
  status_required: flag,
});

export const Environment = shape("Environment", {
  repo_setup_profile: text.nullable(),
  worktree_policy: suchAs(WORKTREE_POLICIES).meta(defaultsTo("host_managed")),
  command_gates: texts,
});

export const ToolEntry = shape("ToolEntry", {
  name: text,
  provider: text.nullable(),
  annotations: Annotations.nullable(),
  schema_hash_blake3: text.nullable(),
  metadata: mapOf(text),
});

const Sbom = shape("Sbom", {
  format: text,
  version: text,
  packages: z.array(
    shape("Package", {
      name: text,
      version: text.nullable(),
      package_hash_blake3: text.nullable(),
      license: text.nullable(),
    }),
  ),
  relationships: z.array(shape("Relationship", { from: text, to: text, relationship_type: text })),
});

export const Bundle = z
  .object({
    $schema: text,
    id: text,
    name: text.nullable(),
    version: text,
    triggers: z.array(Trigger),
    workflow: Workflow,
    prompt_capsules: mapOf(Capsule),
    policy: shape("Policy", inBundle.bundleFields),
    connectors: z.array(Connector),
    environment: Environment,
    receipts: shape("Receipts", {
      run_id: text.nullable(),
      event_ids: texts,
      workflow_version: count.nullable(),
      graph_digest: text.nullable(),
    }),
    metadata: mapOf(json),
    entrypoint: text,
    transitive_modules: z.array(shape("Module", { path: text, source_hash_blake3: text, harnbc_hash_blake3: text })),
    stdlib_version: text.nullable(),
    harn_version: text.nullable(),
    provider_catalog_hash: text,
    tool_manifest: z.array(ToolEntry),
    sbom: Sbom,
    signature: shape("Signature", {
      key_id: text.nullable(),
      public_key: text,
      signature: text,
      manifest_hash_blake3: text,
      algorithm: text,
    }).nullable(),
    parent_trust_record_id: text.nullable(),
    execution_artifact: shape("ExecutionArtifact", {
      format: text,
      path: text,
      hash_blake3: text,
      graph_digest_blake3: text,
      fallback: text,
      link_report: json,
    }).nullable(),
  })
  .partial()
  .extend({ schema_version: count })
  .meta({ id: "Bundle", description: "A Harn workflow bundle of schema 1, 2 or 3. Unknown keys are kept." });

export type Bundle = z.input<typeof Bundle>;
export type Trigger = z.input<typeof Trigger>;
export type Connector = z.input<typeof Connector>;
export type Capsule = z.input<typeof Capsule>;
export type ToolEntry = z.input<typeof ToolEntry>;
