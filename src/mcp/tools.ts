import type { InputFormat } from "../input/read.js";
import { reviewPatch } from "../report/review.js";
import type { Settings } from "../report/settings.js";
import type { VerdictReport } from "../schema/report.js";
import { readRequest } from "../service/confinement.js";
import { OPERATIONS, type ServiceOperation } from "../service/operations.js";
import { asOfToday } from "../service/today.js";
import type { JsonObject } from "../support/values.js";
import type { Outline } from "./fit-text.js";
import { ceilingOutline, previewOutline, reportOutline, validationOutline } from "./outlines.js";
import { ceilingPart, type NodeIds, previewPart, reportPart, validationPart } from "./parts.js";
import type { ToolAnswer } from "./result.js";

export type ArgumentName =
  | "bundle"
  | "patch"
  | "parent_ceiling"
  | "expect_bundle_hash"
  | "node_ids"
  | "workflow"
  | "cursor"
  | "base_revision"
  | "note"
  | "request_id"
  | "id"
  | "wait";

export interface ToolContext {
  settings: Settings;
  /** Hears of each report, for the log. */
  onReport?: (report: VerdictReport) => void;
}

export interface ToolSignature {
  description: string;
  required: ArgumentName[];
  optional: ArgumentName[];
  writes?: boolean;
}

export interface McpTool extends ToolSignature {
  answer: (request: Uint8Array, nodeIds: NodeIds, context: ToolContext) => ToolAnswer;
}

/** A tool is an operation of the service, with the part of its answer that is asked for, and an outline in text. */
function answering<Takes extends InputFormat, Result, Whole extends JsonObject>(
  operation: Pick<ServiceOperation<Takes, Result>, "takes" | "run" | "reviewIn">,
  wholeOf: (result: Result) => Whole,
  partOf: (whole: Whole, nodeIds: NodeIds) => Whole,
  outlineOf: (whole: Whole, part: Whole) => Outline,
): McpTool["answer"] {
  return (request, nodeIds, context) => {
    // The caller is the agent, so the ceiling that it sends only bounds.
    const settings = asOfToday({ ...context.settings, view: "brief", callerIsAgent: true });
    const result = operation.run(readRequest(operation.takes, request, settings), settings);
    const review = operation.reviewIn?.(result);
    if (review) context.onReport?.(review.report);
    const whole = wholeOf(result);
    const part = partOf(whole, nodeIds);
    return { outline: outlineOf(whole, part), content: part, isPart: nodeIds.size > 0 };
  };
}

const PATCH_RULES = `Checks a patch to a workflow bundle, without changing anything. A patch is accepted only if the result is valid and nothing gains authority.

To be accepted:
- An update replaces a whole field, and an empty or absent limit means unlimited. Repeat every limit that you keep.
- Give an existing node no new tool. A new node may take a tool only with the limits and approvals of a node that has it.
- Add no route that skips an approval node.
New nodes without tools, new wording and tighter limits always pass.

A rejection lists each widening with a hint, and often a repair: a patch that passes. Only a person can approve a widening.`;

/** Harn's names, so that prompts written for Harn carry over. */
export const TOOLS: Record<string, McpTool> = {
  workflow_patch_validate: {
    description: PATCH_RULES,
    required: ["bundle", "patch"],
    optional: ["parent_ceiling", "expect_bundle_hash", "node_ids"],
    answer: answering(
      { takes: "PatchRequest", run: reviewPatch, reviewIn: (review) => review },
      ({ report }) => report,
      reportPart,
      reportOutline,
    ),
  },
  workflow_bundle_validate: {
    description: "Lists a workflow bundle's errors and warnings, each with its place.",
    required: ["bundle"],
    optional: ["node_ids"],
    answer: answering(OPERATIONS.validateBundle, ({ answer }) => answer, validationPart, validationOutline),
  },
  workflow_bundle_preview: {
    description:
      "Shows a workflow bundle's nodes, edges and triggers. With node_ids, it also lists their editable fields.",
    required: ["bundle"],
    optional: ["node_ids"],
    answer: answering(OPERATIONS.previewBundle, ({ answer }) => answer, previewPart, previewOutline),
  },
  workflow_bundle_capability_ceiling: {
    description:
      "What a bundle may do, and each node's tools, limits and the gates before it. Ask before writing a patch, to copy limits from.",
    required: ["bundle"],
    optional: ["parent_ceiling", "node_ids"],
    answer: answering(OPERATIONS.bundleCeiling, ({ answer }) => answer, ceilingPart, ceilingOutline),
  },
};
