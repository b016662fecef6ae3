import { z } from "zod";
import {
  count,
  defaultsTo,
  flag,
  json,
  mapOf,
  OUTSIDE_DIGEST,
  shape,
  sinceLayout,
  suchAs,
  text,
  texts,
} from "./fields.js";
import { CATCHUP_MODES, LEVELS, SANDBOX_PROFILES, TIERS } from "./orders.js";

const level = suchAs(LEVELS).describe(`One of ${LEVELS.join(", ")}.`);

// Newer Harn keeps adding keys to these two, so even a patch may hold unknown ones. They are compared whole.
export const Annotations = shape("Annotations", {
  kind: z
    .enum(["read", "edit", "delete", "move", "search", "execute", "think", "fetch", "other"])
    .meta(defaultsTo("other")),
  side_effect_level: level.meta(defaultsTo("none")),
  arg_schema: shape("ArgumentSchema", { path_params: texts, arg_aliases: mapOf(text), required: texts }),
  capabilities: mapOf(texts),
  emits_artifacts: flag,
  result_readers: texts,
  inline_result: flag,
});

const ProcessSandbox = shape("ProcessSandbox", {
  presets: texts.nullable(),
  read_roots: texts,
  write_roots: texts,
  read_deny_roots: texts.meta(sinceLayout(6)),
  allow_tcp_loopback: flag.meta(sinceLayout(6)),
});

/** The policies, with fields in the graph digest's order. A bundle keeps unknown keys; a patch refuses them. */
function policies(unknownKeys: "kept" | "refused") {
  const policy = <Fields extends z.ZodRawShape>(id: string, fields: Fields): ReturnType<typeof shape<Fields>> =>
    unknownKeys === "kept"
      ? shape(id, fields)
      : z
          .strictObject(fields)
          .partial()
          .meta({ id: `Strict${id}` });

  const Capability = policy("Capability", {
    tools: texts.describe("Tool names or patterns. Empty means unlimited."),
    tools_restricted: flag.meta(OUTSIDE_DIGEST).describe("With an empty tools list, means no tools."),
    capabilities: mapOf(texts).describe("Operations by capability. An empty map or list means unlimited."),
    capabilities_restricted: flag.meta(OUTSIDE_DIGEST),
    workspace_roots: texts,
    read_only_roots: texts.meta(sinceLayout(4)),
    side_effect_level: level.nullable(),
    recursion_limit: count.nullable(),
    tool_arg_constraints: z.array(policy("Constraint", { tool: text, arg_patterns: texts, arg_key: text.nullable() })),
    tool_annotations: mapOf(Annotations),
    sandbox_profile: suchAs(SANDBOX_PROFILES).meta({ ...defaultsTo("worktree"), ...sinceLayout(3) }),
    process_sandbox: ProcessSandbox.meta(sinceLayout(5)),
  });

  const Approval = policy("Approval", {
    rules: z.array(json).meta(sinceLayout(3)),
    auto_approve: texts,
    auto_deny: texts,
    require_approval: texts,
    write_path_allowlist: texts.describe("Path patterns. Empty means unlimited."),
    allow_sensitive_paths: flag.meta(sinceLayout(3)),
    sensitive_path_patterns: texts.meta(sinceLayout(3)),
    allow_external_paths: flag.meta(sinceLayout(3)),
    external_roots: z.array(json).meta(sinceLayout(3)),
    repeat_limit: count.nullable().meta(sinceLayout(3)),
    repeat_action: text.nullable().meta(sinceLayout(3)),
  });

  const Model = policy("Model", {
    provider: text.nullable(),
    model: text.nullable(),
    model_tier: text.nullable(),
    temperature: z.number().nullable(),
    max_tokens: z.int().nullable(),
    max_iterations: count.nullable(),
    iteration_budget: json.meta(sinceLayout(2)),
    max_nudges: count.nullable(),
    nudge: text.nullable(),
    tool_examples: text.nullable(),
    stop_after_successful_tools: texts.nullable(),
    require_successful_tools: json,
    turn_policy: policy("Turn", {
      require_action_or_yield: flag,
      allow_done_sentinel: flag.meta(defaultsTo(true)),
      max_prose_chars: count.nullable(),
    }).nullable(),
    tool_format: text.nullable(),
    native_tool_fallback: z.enum(["allow", "allow_once", "reject"]).meta(defaultsTo("reject")),
    stall_diagnostics: json.meta(OUTSIDE_DIGEST),
  });

  const bundleFields = {
    autonomy_tier: suchAs(TIERS)
      .meta(defaultsTo("act_with_approval"))
      .describe(`One of ${TIERS.join(", ")}.`),
    tool_policy: mapOf(json).describe("By tool: true grants it, false denies it."),
    approval_required: texts,
    retry: policy("BundleRetry", { max_attempts: count.meta(defaultsTo(1)), backoff: text.meta(defaultsTo("none")) }),
    catchup: policy("Catchup", {
      mode: suchAs(CATCHUP_MODES).meta(defaultsTo("latest")),
      max_events: count.nullable().meta(defaultsTo(1)),
    }),
  };

  return { Capability, Approval, Model, bundleFields };
}

export const inBundle = policies("kept");
export const inPatch = policies("refused");

export const Ceiling = inPatch.Capability.extend({
  $schema: text.optional(),
  side_effect_level: z.enum(LEVELS).nullable().optional(),
}).meta({ id: "Ceiling", description: "Bounds the result in each dimension that it sets, and allows what it names." });

export type Annotations = z.input<typeof Annotations>;
export type Capability = z.input<typeof inBundle.Capability>;
export type Approval = z.input<typeof inBundle.Approval>;
export type Ceiling = z.input<typeof Ceiling>;
