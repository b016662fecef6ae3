// Harn's bundle. The order of a workflow's fields is the order of its graph digest.

import { z } from "zod";
import { count, defaultsTo, flag, json, mapOf, shape, suchAs, text, texts } from "./fields.js";
import { KNOWN_KINDS, TRIGGER_KINDS, WORKTREE_POLICIES } from "./orders.js";
import { Annotations, inBundle } from "./policies.js";

const Contract = shape("Contract", {
  input_kinds: texts,
  output_kinds: texts,
  min_inputs: count.nullable(),
  max_inputs: count.nullable(),
  require_transcript: flag,
  schema: json,
});

const Node = shape("Node", {
  id: text.nullable(),
  kind: suchAs(KNOWN_KINDS),
  mode: text.nullable(),
  prompt: text.nullable(),
  system: text.nullable(),
  task_label: text.nullable(),
  done_sentinel: text.nullable(),
  tools: json,
  model_policy: inBundle.Model,
  auto_compact: shape("Compact", {
    enabled: flag,
    token_threshold: count.nullable(),
    tool_output_max_chars: count.nullable(),
    compact_strategy: text.nullable(),
    hard_limit_tokens: count.nullable(),
    hard_limit_strategy: text.nullable(),
  }),
  output_visibility: text.nullable(),
  context_policy: shape("Context", {
    max_artifacts: count.nullable(),
    max_tokens: count.nullable(),
    reserve_tokens: count.nullable(),
    include_kinds: texts,
    exclude_kinds: texts,
    prioritize_kinds: texts,
    pinned_ids: texts,
    include_stages: texts,
    prefer_recent: flag,
    prefer_fresh: flag,
    render: text.nullable(),
  }),
  retry_policy: shape("Retry", {
    max_attempts: count.meta(defaultsTo(1)),
    verify: flag,
    repair: flag,
    backoff_ms: count.nullable(),
    backoff_multiplier: z.number().nullable(),
  }),
  capability_policy: inBundle.Capability,
  approval_policy: inBundle.Approval,
  input_contract: Contract,
  output_contract: Contract,
  branch_semantics: shape("Branches", {
    success: text.nullable(),
    failure: text.nullable(),
    verify_pass: text.nullable(),
    verify_fail: text.nullable(),
    condition_true: text.nullable(),
    condition_false: text.nullable(),
    loop_continue: text.nullable(),
    loop_exit: text.nullable(),
    escalation: text.nullable(),
  }),
  map_policy: shape("Map", {
    items: z.array(json),
    item_artifact_kind: text.nullable(),
    output_kind: text.nullable(),
    max_items: count.nullable(),
    max_concurrent: count.nullable(),
  }),
  join_policy: shape("Join", { strategy: text, require_all_inputs: flag, min_completed: count.nullable() }),
  reduce_policy: shape("Reduce", { strategy: text, separator: text.nullable(), output_kind: text.nullable() }),
  escalation_policy: shape("Escalation", { level: text.nullable(), queue: text.nullable(), reason: text.nullable() }),
  verify: json,
  exit_when_verified: flag,
  metadata: mapOf(json),
});

const Edge = shape("Edge", { from: text, to: text, branch: text.nullable(), label: text.nullable() });

export const Workflow = shape("Workflow", {
  _type: text,
  id: text,
  name: text.nullable(),
  version: count,
  entry: text,
  nodes: mapOf(Node),
  edges: z.array(Edge),
  capability_policy: inBundle.Capability,
  approval_policy: inBundle.Approval,
  metadata: mapOf(json),
  audit_log: z.array(json),
});

export type Node = z.input<typeof Node>;
export type Edge = z.input<typeof Edge>;
export type Workflow = z.input<typeof Workflow>;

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
