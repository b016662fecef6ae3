import type { Tool } from "@modelcontextprotocol/server";
import patchSchema from "../../schemas/patch.json" with { type: "json" };
import { showAll } from "../input/words.js";
import { findingText, headlineOf } from "../render/phrases.js";
import { ceilingText, validationText } from "../render/text.js";
import type { Preview, ValidationReport } from "../schema/bundle-reports.js";
import type { CeilingReport } from "../schema/findings.js";
import type { Report } from "../schema/report.js";

export interface GateTool {
  route: string;
  description: string;
  required: string[];
  optional: string[];
  /** The answer in a few lines. */
  summarize: (answer: never) => string;
}

const PATCH_GUIDE = `Checks a patch to a workflow bundle, without changing anything. A patch is accepted only if the result is valid and nothing gains authority.

A patch is {"schema_version": 1, "id": "any-name", "operations": [...]}. Operations apply in order:
- {"op": "insert_node", "node_id": "check", "node": {"kind": "agent", "task_label": "Check the result"}}
- {"op": "add_edge", "from": "edit", "to": "check", "branch": "success"} (branch is optional)
- {"op": "remove_edge", "from": "edit", "to": "ship"} (needs schema_version 2)
- {"op": "upsert_prompt_capsule", "capsule_id": "check", "capsule": {"node_id": "check", "prompt": "..."}}
- {"op": "update_node_policy", "node_id": "edit", "policy": {"prompt": "..."}}
- {"op": "update_bundle_policy", "policy": {"retry": {"max_attempts": 2}}}

To be accepted:
- An update replaces a whole field, and an empty or absent limit means unlimited. Repeat every limit that you keep.
- Give an existing node no new tool. A new node may take a tool only with the limits and approvals of a node that has it.
- Add no route that skips an approval node.
New nodes without tools, new wording and tighter limits always pass.

If it is rejected, capability_delta.widening says why, and repair.patch, when present, is a patch that passes. Only a person can approve a widening.`;

function reportSummary(report: Report): string {
  const { verdict, reason } = headlineOf(report);
  const others = report.capability_delta.widening.slice(1, 4).map(findingText);
  const failed = [...report.apply_errors, ...report.bundle_validation.errors]
    .slice(0, 3)
    .flatMap(({ hint }) => hint ?? []);
  const next = report.repair ? "repair.patch passes. Use it, or ask a person." : "Change the patch, or ask a person.";
  return [`${verdict}: ${reason}`, ...others, ...failed, ...(report.valid ? [] : [next])].join("\n");
}

/** Harn's names, so that prompts written for Harn carry over. */
export const TOOLS: Record<string, GateTool> = {
  workflow_patch_validate: {
    route: "/v1/patches/validate",
    description: PATCH_GUIDE,
    required: ["bundle", "patch"],
    optional: ["parent_ceiling", "expect_bundle_hash"],
    summarize: reportSummary,
  },
  workflow_bundle_validate: {
    route: "/v1/bundles/validate",
    description: "Lists a workflow bundle's errors and warnings, each with its place.",
    required: ["bundle"],
    optional: [],
    summarize: (report: ValidationReport) => validationText(report),
  },
  workflow_bundle_preview: {
    route: "/v1/bundles/preview",
    description: "Shows a workflow bundle's nodes, edges and triggers, and the fields that can be edited.",
    required: ["bundle"],
    optional: [],
    summarize: ({ nodes, validation }: Preview) =>
      `${validationText(validation)}Nodes: ${showAll(
        nodes.map(({ id }) => id),
        30,
      )}`,
  },
  workflow_bundle_capability_ceiling: {
    route: "/v1/bundles/ceiling",
    description:
      "What a bundle may do, and each node's tools, limits and the gates before it. Ask before writing a patch, to copy limits from.",
    required: ["bundle"],
    optional: ["parent_ceiling"],
    summarize: (report: CeilingReport) => ceilingText(report),
  },
};

export function listTools(takesPaths: boolean): Tool[] {
  const { $schema: _dialect, $defs, ...patch } = patchSchema;
  const orPath = (schema: object) =>
    takesPaths
      ? { anyOf: [schema, { type: "string", description: "The path of a file inside the working directory." }] }
      : schema;
  const properties: Record<string, object> = {
    bundle: orPath({ type: "object", description: "The whole workflow bundle, as it is now." }),
    patch: orPath(patch),
    parent_ceiling: {
      type: "object",
      description: "A capability policy that the result must fit. It never allows a gain.",
    },
    expect_bundle_hash: { type: "string", description: "Refuse unless the bundle has this bundle_hash." },
  };
  return Object.entries(TOOLS).map(([name, { description, required, optional }]) => ({
    name,
    description,
    inputSchema: {
      type: "object",
      properties: Object.fromEntries([...required, ...optional].map((key) => [key, properties[key]])),
      required,
      additionalProperties: false,
      ...(required.includes("patch") && { $defs }),
    } as Tool["inputSchema"],
    annotations: { readOnlyHint: true, idempotentHint: true, destructiveHint: false, openWorldHint: false },
  }));
}
