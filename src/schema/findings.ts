import { z } from "zod";
import { count, flag, json, mapOf, text, texts } from "./fields.js";
import { type FindingKind, KINDS } from "./kinds.js";
import { DECISIONS } from "./orders.js";
import { Call } from "./requests.js";

const decision = z.enum(DECISIONS);

export const Decision = z
  .object({
    decision,
    gate: z.enum(["depth", "backend", "grant", "limits", "auth", "approval"]).nullable(),
    reason: text,
  })
  .meta({ id: "Decision" });

const Witness = z
  .union([
    z.object({ route: texts.describe("Node ids, from a start."), gates: texts.describe("The gates that it skips.") }),
    z.object({
      flow: texts.describe("Node ids, from one tool's holder to the other's."),
      tools: texts.describe("The earlier tool, and the one that follows it."),
    }),
    z.object({ call: Call, before: decision, after: decision }),
  ])
  .meta({ id: "Witness", description: "Proof of a finding, which can be replayed." });

export const Finding = z
  .object({
    kind: z.enum(Object.keys(KINDS) as FindingKind[]),
    detail: text.describe("One sentence on what is newly possible."),
    from: json,
    to: json,
    node_id: text.nullable(),
    pointer: text.nullable().describe("JSON Pointer to the nearest thing in the result."),
    op_index: count.nullable().describe("The operation that caused it, counted from 0."),
    preexisting: flag.describe("The earlier bundle exceeded the ceiling in this too."),
    risky: flag.describe("It grants nothing, yet a careful person would look. It rejects unless its kind is allowed."),
    waivable: flag.describe("A person can accept it. An excess over the ceiling's bound is not waivable."),
    hint: text.nullable(),
    fingerprint: text.describe("From what is gained and where. A waiver names it."),
    witness: Witness.nullable(),
    allowed_by: z.enum(["ceiling", "routine"]).optional().describe("Only under allowed: why it does not reject."),
    waiver: z
      .object({ reason: text, by: text.nullable(), expires: text.nullable() })
      .optional()
      .describe("Only under waived, and only for a waiver in the config."),
    source: z.object({ file: text, key: text }).optional().describe("The setting in an imported runtime's own file."),
  })
  .meta({ id: "Finding" });

export const PooledCeiling = z
  .object({
    tools: texts,
    capabilities: mapOf(texts),
    workspace_roots: texts,
    read_only_roots: texts,
    side_effect_level: text.nullable(),
    recursion_limit: count.nullable(),
    tool_arg_constraints: z.array(json),
    tool_annotations: mapOf(json),
  })
  .meta({ id: "PooledCeiling", description: "A capability policy with sorted lists." });

const NodeAuthority = z
  .object({
    id: text,
    kind: text,
    reachable: flag,
    tools: texts.describe("The tools that it holds."),
    limits: z
      .object({
        tools: texts.nullable(),
        capabilities: mapOf(texts).nullable(),
        side_effect_level: text.nullable(),
        workspace_roots: texts.nullable(),
        read_only_roots: texts,
        recursion_limit: count.nullable(),
        tool_arg_constraints: z.array(json),
        write_path_allowlist: texts.nullable(),
        auto_approve: texts,
        auto_deny: texts,
        require_approval: texts,
        rules: z.array(json),
      })
      .describe("Its own limits joined with the workflow's. Null is unlimited."),
    gates: texts.describe("Those of its nearest gates that every route to it passes."),
    gates_any: texts.describe("The other nearest gates, if every route passes one of them. Else it is empty."),
    protected: flag.describe("The operator protects it: no change may edit it, or lead a route round it."),
  })
  .meta({ id: "NodeAuthority" });

const DataFlow = z
  .object({
    from: text.describe("The private tool."),
    to: text.describe("The outward tool."),
    route: texts.describe("Node ids, from a holder of the first to a holder of the second."),
  })
  .meta({ id: "DataFlow" });

export const CeilingReport = z
  .object({
    target_kind: z.literal("workflow_bundle"),
    target_label: text,
    parent: PooledCeiling.nullable(),
    requested: PooledCeiling,
    violations: z.array(Finding),
    bundle_hash: text,
    nodes: z.array(NodeAuthority),
    flows: z
      .array(DataFlow)
      .describe("How private data can leave unreviewed. Empty unless the operator marks both ends."),
    flows_left_out: count.describe("How many more there are, if the list would be too long."),
  })
  .meta({ id: "CeilingReport" });

export type Decision = z.output<typeof Decision>;
export type Witness = z.output<typeof Witness>;
export type Finding = z.output<typeof Finding>;
export type PooledCeiling = z.output<typeof PooledCeiling>;
export type NodeAuthority = z.output<typeof NodeAuthority>;
export type DataFlow = z.output<typeof DataFlow>;
export type CeilingReport = z.output<typeof CeilingReport>;
