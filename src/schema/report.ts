import { z } from "zod";
import { PROBLEM_CODES } from "../util/errors.js";
import { Bundle } from "./bundle.js";
import { Diagnostic, FullEdge, GraphExport, ValidationReport } from "./bundle-reports.js";
import { count, flag, json, mapOf, text, texts } from "./fields.js";
import { Finding, PooledCeiling } from "./findings.js";
import { ALLOW_WORDS, FAIL_ON_WORDS } from "./kinds.js";
import { VERDICTS } from "./orders.js";
import { Patch } from "./patch.js";

const NOT_IN_BRIEF = "Left out of the brief view.";
const NOT_IN_OLDER = "A report that an older release stored has none.";
const findings = z.array(Finding);
const raised = z.object({ from: text, to: text }).nullable();

const ApplyError = Diagnostic.extend({
  pointer: text.describe("JSON Pointer into the patch."),
  op_index: count.nullable(),
  op: text.nullable(),
}).meta({ id: "ApplyError" });

const JsonPatchStep = z.object({ op: z.enum(["add", "remove", "replace"]), path: text, value: json.optional() });

const GraphDiff = z
  .object({
    added_nodes: texts,
    added_edges: z.array(FullEdge),
    updated_nodes: texts,
    updated_capsules: texts,
    policy_fields_changed: texts,
    removed_nodes: texts,
    renamed_nodes: z.array(z.object({ from: text, to: text })).describe("Each is also a removed and an added node."),
    removed_edges: z.array(FullEdge),
    removed_capsules: texts,
    changes: z.array(JsonPatchStep).optional().describe(`RFC 6902, from the old bundle to the new. ${NOT_IN_BRIEF}`),
  })
  .meta({ id: "GraphDiff" });

export const HolderChange = z
  .object({ tool: text, node_id: text, change: z.enum(["gained", "lost"]) })
  .meta({ id: "HolderChange" });

const CapabilityDelta = z
  .object({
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
    holders: z.array(HolderChange).describe("Who gained or lost which tool."),
    widening: findings.describe("The reasons to reject: widenings, and risks that are not allowed."),
    allowed: findings.describe("Routine tools, and gains that the ceiling allows."),
    waived: findings.describe("Widenings that a person accepted."),
    narrowing: findings.describe("Authority given up."),
  })
  .meta({ id: "CapabilityDelta" });

const Repair = z
  .object({ patch: Patch, changes: texts.describe("What was given up, in words.") })
  .meta({ id: "Repair", description: "The nearest patch that passes." });

export const Report = z
  .object({
    schema_version: z.literal(1),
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
  })
  .meta({ id: "Report" });

export const VerdictReport = Report.pick({
  schema_version: true,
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

export const Applied = z.object({ report: reportInAnyView, bundle: Bundle }).meta({ id: "Applied" });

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
export type Applied<Shown extends VerdictReport = Report> = { report: Shown; bundle: Bundle };

export type SignedApproval = z.output<typeof SignedApproval>;
export type Remark = CheckReport["remarks"][number];
export type CheckReport = z.output<typeof CheckReport>;

declare module "../util/errors.js" {
  interface Problem {
    /** In the view that was asked for. With `view: "verdict"`, it has only the fields of a `VerdictReport`. */
    report?: Report;
  }
}
