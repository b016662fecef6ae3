// Every answer that needs no store: reports on a bundle, on a change, and on a `check`.

import { z } from "zod";
import { PROBLEM_CODES } from "../util/errors.js";
import { Bundle, Connector, Environment, Trigger } from "./bundle.js";
import { WorkflowDocument } from "./document.js";
import { count, flag, json, mapOf, named, text, texts } from "./fields.js";
import { ALLOW_WORDS, FAIL_ON_WORDS, type FindingKind, KINDS } from "./kinds.js";
import { DECISIONS, VERDICTS } from "./orders.js";
import { Patch } from "./patch.js";
import { Call } from "./requests.js";

const NOT_IN_OLDER = "A report that an older release stored has none.";

const runtime = text.describe("Whose document it is, such as harn.");

const Location = z
  .object({ file: text, line: count.describe("Counted from 1.") })
  .meta({ id: "Location", description: "A line of the user's later text." });

export const Diagnostic = named("Diagnostic", {
  severity: z.enum(["error", "warning"]),
  code: text.describe("Stable across releases."),
  path: text.describe("The place, as Harn spells it."),
  pointer: text.describe("JSON Pointer to the nearest thing in the bundle."),
  message: text,
  node_id: text.nullable(),
  hint: text.nullable(),
  op_index: count.nullish().describe("The JSON Patch operation that caused it."),
  location: Location.optional(),
});

export const ValidationReport = named("ValidationReport", {
  valid: flag,
  runtime: runtime.optional().describe(`Whose document it is. ${NOT_IN_OLDER}`),
  bundle_id: text,
  workflow_id: text,
  graph_digest: text,
  errors: z.array(Diagnostic),
  warnings: z.array(Diagnostic),
});

export const FullEdge = named("FullEdge", { from: text, to: text, branch: text.nullable(), label: text.nullable() });

const EditableField = named("EditableField", {
  id: text,
  label: text,
  json_pointer: text,
  value_type: text,
  required: flag,
  enum_values: texts,
});

const ExportNode = named("ExportNode", {
  id: text,
  node_type: text,
  label: text,
  workflow_node_id: text.nullable(),
  trigger_id: text.nullable(),
  connector_id: text.nullable(),
  editable_fields: z.array(EditableField),
  metadata: mapOf(json),
});

export const GraphExport = named("GraphExport", {
  schema_version: count,
  graph_id: text,
  graph_digest: text,
  nodes: z.array(ExportNode),
  edges: z.array(FullEdge),
  diagnostics: z.array(Diagnostic.extend({ graph_node_id: text.nullable() })),
  editable_fields: z.array(EditableField),
  mermaid: text,
});

export const Preview = named("Preview", {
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
});

export const Imported = named("Imported", { bundle: Bundle, warnings: z.array(Diagnostic) });

export type Location = z.output<typeof Location>;
export type Diagnostic = z.output<typeof Diagnostic>;
export type ValidationReport = z.output<typeof ValidationReport>;
export type FullEdge = z.output<typeof FullEdge>;
export type EditableField = z.output<typeof EditableField>;
export type ExportNode = z.output<typeof ExportNode>;
export type GraphExport = z.output<typeof GraphExport>;
export type Preview = z.output<typeof Preview>;
export type Imported = z.output<typeof Imported>;

const decision = z.enum(DECISIONS);

export const Decision = named("Decision", {
  decision,
  gate: z.enum(["depth", "backend", "grant", "limits", "auth", "approval"]).nullable(),
  reason: text,
});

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

export const Finding = named("Finding", {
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
  caused_by: text.optional().describe("Only for n8n: the edit that it comes from, in words. Findings may share one."),
  source: z.object({ file: text, key: text }).optional().describe("The setting in another runtime's own file."),
  location: Location.optional(),
});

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

const NodeAuthority = named("NodeAuthority", {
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
});

const DataFlow = named("DataFlow", {
  from: text.describe("The private tool."),
  to: text.describe("The outward tool."),
  route: texts.describe("Node ids, from a holder of the first to a holder of the second."),
});

const Overview = z
  .object({
    triggers: z.array(
      z.object({
        node_id: text,
        type: text,
        open: flag.describe("Anyone who finds its address can start it."),
        callers: text.describe("Who can start it, in words."),
      }),
    ),
    tools: z.array(z.object({ name: text, nodes: texts })),
    credentials: z.array(z.object({ type: text, id: text.nullable(), name: text, nodes: texts })),
    hosts: texts.describe("Those that the workflow's own text names. * is one that is computed."),
    agents: z.array(z.object({ node_id: text, reaches: texts.describe("The nodes that it can call.") })),
    approvals: z.array(
      z.object({
        asks: texts.describe("The nodes that ask a person."),
        node_id: text.describe("The node that lets a yes through."),
        guards: texts.describe("The tools' nodes for which it is the last approval, and that cannot run without one."),
      }),
    ),
  })
  .meta({ id: "Overview", description: "What the live nodes of an n8n workflow may do." });

export const CeilingReport = named("CeilingReport", {
  target_kind: z.literal("workflow_bundle"),
  target_label: text,
  runtime,
  parent: PooledCeiling.nullable(),
  requested: PooledCeiling,
  violations: z.array(Finding),
  bundle_hash: text,
  nodes: z.array(NodeAuthority),
  flows: z
    .array(DataFlow)
    .describe("How private data can leave unreviewed. Empty unless the operator marks both ends."),
  flows_left_out: count.describe("How many more there are, if the list would be too long."),
  overview: Overview.optional(),
});

export type Decision = z.output<typeof Decision>;
export type Witness = z.output<typeof Witness>;
export type Finding = z.output<typeof Finding>;
export type PooledCeiling = z.output<typeof PooledCeiling>;
export type NodeAuthority = z.output<typeof NodeAuthority>;
export type DataFlow = z.output<typeof DataFlow>;
export type Overview = z.output<typeof Overview>;
export type CeilingReport = z.output<typeof CeilingReport>;

const NOT_IN_BRIEF = "Left out of the brief view.";
const findings = z.array(Finding);
const raised = z.object({ from: text, to: text }).nullable();

const ApplyError = Diagnostic.extend({
  pointer: text.describe("JSON Pointer into the patch."),
  op_index: count.nullable(),
  op: text.nullable(),
}).meta({ id: "ApplyError" });

const JsonPatchStep = z.object({ op: z.enum(["add", "remove", "replace"]), path: text, value: json.optional() });

const GraphDiff = named("GraphDiff", {
  added_nodes: texts,
  added_edges: z.array(FullEdge),
  updated_nodes: texts,
  updated_capsules: texts,
  policy_fields_changed: texts,
  removed_nodes: texts,
  renamed_nodes: z.array(z.object({ from: text, to: text })).describe("Each is also a removed and an added node."),
  removed_edges: z.array(FullEdge),
  removed_capsules: texts,
  changes: z.array(JsonPatchStep).optional().describe(`RFC 6902, from the old document to the new. ${NOT_IN_BRIEF}`),
});

export const HolderChange = named("HolderChange", { tool: text, node_id: text, change: z.enum(["gained", "lost"]) });

const CapabilityDelta = named("CapabilityDelta", {
  before: PooledCeiling.optional().describe(NOT_IN_BRIEF),
  after: PooledCeiling.optional().describe(NOT_IN_BRIEF),
  parent: PooledCeiling.nullish().describe(NOT_IN_BRIEF),
  added_tools: texts,
  added_capabilities: mapOf(texts),
  raised_side_effect_level: raised,
  added_workspace_roots: texts,
  added_read_only_roots: texts,
  added_connector_scopes: mapOf(texts),
  added_command_gates: texts,
  raised_autonomy_tier: raised,
  overview: Overview.optional().describe("Only for the first version of an n8n workflow."),
  holders: z.array(HolderChange).describe("Who gained or lost which tool."),
  widening: findings.describe("The reasons to reject: widenings, and risks that are not allowed."),
  allowed: findings.describe("Routine tools, and gains that the ceiling allows."),
  waived: findings.describe("Widenings that a person accepted."),
  narrowing: findings.describe("Authority given up."),
});

const Repair = z
  .object({ patch: Patch, changes: texts.describe("What was given up, in words.") })
  .meta({ id: "Repair", description: "The nearest patch that passes." });

export const Report = named("Report", {
  schema_version: z.literal(1),
  runtime,
  patch_id: text.nullable(),
  bundle_id: text,
  valid: flag,
  verdict: z.enum(VERDICTS),
  checked: z.object({
    version: text,
    ceiling_source: z.enum(["operator", "request", "both"]).nullable(),
    allow_within_ceiling: flag.optional().describe(`The operator's ceiling allows what it names. ${NOT_IN_OLDER}`),
    allow: z.array(z.enum(ALLOW_WORDS)).optional().describe(`The kinds of risk that do not reject. ${NOT_IN_OLDER}`),
    fail_on: z.array(z.enum(FAIL_ON_WORDS)),
    config: text.nullable().describe("The hash of the operator's {tools, protect}. Null if neither is set."),
    hold_all: flag.optional().describe("Only where the config holds every change to this workflow."),
  }),
  hashes: z.object({
    bundle: text.nullable(),
    patch: text.nullable(),
    parent_ceiling: text.nullable(),
    result: text.nullable(),
  }),
  apply_errors: z.array(ApplyError),
  bundle_validation: ValidationReport,
  graph_diff: GraphDiff,
  capability_delta: CapabilityDelta,
  notices: findings,
  repair: Repair.nullable(),
  graph_export: GraphExport.optional().describe(NOT_IN_BRIEF),
});

export const VerdictReport = Report.pick({
  schema_version: true,
  runtime: true,
  patch_id: true,
  bundle_id: true,
  valid: true,
  verdict: true,
  apply_errors: true,
})
  .extend({
    bundle_validation: ValidationReport.pick({ valid: true, errors: true }),
    capability_delta: CapabilityDelta.pick({ widening: true }),
    notices: findings.describe("Only the risks that are allowed."),
  })
  .meta({ id: "VerdictReport", description: "The verdict view of a report." });

const reportInAnyView = z.union([Report, VerdictReport]);

/** The same as one object, since a generated client can read only those fields of a union that each member has. */
export const AnyReport = Report.partial()
  .extend({
    ...VerdictReport.shape,
    bundle_validation: ValidationReport.partial().extend(VerdictReport.shape.bundle_validation.shape),
    capability_delta: CapabilityDelta.partial().extend(VerdictReport.shape.capability_delta.shape),
    notices: findings,
  })
  .meta({ id: "AnyReport", description: "A Report, or with view=verdict only the fields that are required here." });

export const Applied = named("Applied", { report: reportInAnyView, bundle: WorkflowDocument });

const FaultSchema = z.object({
  pointer: text,
  op_index: count.nullable(),
  message: text,
  hint: text,
  line: count.optional().describe("In the text that held the fault: the body, or a part sent as a string."),
  column: count.optional(),
});

export const ProblemSchema = z
  .object({
    type: text,
    title: text,
    status: count,
    code: z.enum(PROBLEM_CODES),
    detail: text,
    errors: z.array(FaultSchema).optional(),
    report: reportInAnyView.optional(),
  })
  .meta({ id: "Problem", description: "An error, as in RFC 9457." });

const SignedApproval = z
  .object({
    receipt: text.describe("The receipt's path."),
    by: text.describe("The name that the base's reviewers give the key which signed it."),
    reason: text.nullable(),
    issued_at: text,
    expires_at: text,
  })
  .meta({ id: "SignedApproval", description: "The receipt that waives a bundle's findings." });

export const CheckReport = z
  .object({
    schema_version: z.literal(1),
    valid: flag.describe("Every file was checked and accepted."),
    base: text.describe("The merge base's commit."),
    base_name: text.describe("The branch or commit that was taken as the base."),
    base_reason: text.describe("Why that one, in words."),
    base_tip: text.describe("The base's latest commit, from which the config came."),
    nothing_compared: flag.describe("No base was given, it holds HEAD, and no bundle differs from it."),
    files: z.array(
      z.object({
        path: text.describe("From the repository's root."),
        workflow: text.optional().describe("Only where the file holds a list of workflows. Each has an entry."),
        old_path: text.nullable().describe("Its path at the base, if it was renamed."),
        status: z.enum(["unchanged", "modified", "renamed", "added", "deleted"]),
        report: reportInAnyView
          .nullable()
          .describe("Null if it is unchanged, is deleted and had no protected step, or could not be checked."),
        problem: ProblemSchema.nullable(),
        approval: SignedApproval.nullable(),
      }),
    ),
    remarks: z.array(z.object({ code: text, file: text, line: count, message: text })),
  })
  .meta({ id: "CheckReport", description: "What `patchgate check --json` prints." });

export type ApplyError = z.output<typeof ApplyError>;
export type JsonPatchStep = z.output<typeof JsonPatchStep>;
export type GraphDiff = z.output<typeof GraphDiff>;
export type HolderChange = z.output<typeof HolderChange>;
export type CapabilityDelta = z.output<typeof CapabilityDelta>;
export type Repair = z.output<typeof Repair>;
export type Report = z.output<typeof Report>;
export type VerdictReport = z.output<typeof VerdictReport>;
export type Applied<Shown extends VerdictReport = Report, Doc = Bundle> = { report: Shown; bundle: Doc };

export type SignedApproval = z.output<typeof SignedApproval>;
export type Remark = CheckReport["remarks"][number];
export type CheckReport = z.output<typeof CheckReport>;

declare module "../util/errors.js" {
  interface Problem {
    /** In the view that was asked for. With `view: "verdict"`, it has only the fields of a `VerdictReport`. */
    report?: Report;
  }
}
