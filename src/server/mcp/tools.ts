import { asOfToday, type Settings } from "../../formats/settings.js";
import { type DryRunInput, dryRun } from "../../proposals/dry-run.js";
import { reviewPatch } from "../../report/review.js";
import type { Proposal, WorkflowList } from "../../schema/proposals.js";
import type { InputFormat } from "../../schema/read.js";
import type { VerdictReport } from "../../schema/reports.js";
import { fault, malformed } from "../../util/errors.js";
import { parseStored } from "../../util/json/parse.js";
import { stringifyAsWritten } from "../../util/json/spelling.js";
import { type JsonObject, omit } from "../../util/values.js";
import { readRequest } from "../auth.js";
import { OPERATIONS, type ServiceOperation } from "../operations.js";
import type { TextOutline, ToolAnswer } from "./fit.js";
import { getAnswer } from "./get.js";
import * as outlines from "./outlines.js";
import { ceilingPart, type NodeIds, previewPart, reportPart, validationPart } from "./outlines.js";

type RequestArgument = "bundle" | "patch" | "parent_ceiling" | "expect_bundle_hash" | "node_ids";
type StoreArgument =
  "workflow" | "revision" | "pointer" | "offset" | "cursor" | "base_revision" | "note" | "request_id" | "id" | "wait";
export type ArgumentName = RequestArgument | StoreArgument;

export interface ToolContext {
  settings: Settings;
  /** If the call names a stored workflow. */
  state?: DryRunInput;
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
  outlineOf: (whole: Whole, part: Whole) => TextOutline,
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

const PATCH_RULES = `Checks a patch to a workflow, without changing anything. A patch is accepted only if the result is valid and nothing gains authority.
To be accepted:
- Change one field at a time, with replace or add. An update_* operation replaces a whole policy, and a limit that it leaves out is lifted.
- Give an existing node no new tool. A new node may take a tool only with the limits and approvals of a node that has it.
- Add no route that skips an approval node.
New nodes without tools, new wording and tighter limits always pass.
A rejection lists each widening with a hint, and often a repair: a patch that passes. Only a person can approve a widening. For a stored workflow, would_be is the status that your proposal would get.`;

/** For a stored workflow, it also says what proposing the patch would come to. That takes no ceiling of the agent's. */
const validatePatch: McpTool["answer"] = (request, nodeIds, context) => {
  const { state, settings } = context;
  const { outline, content, ...rest } = reportOnPatch(request, nodeIds, context);
  if (!state) return { outline, content, ...rest };
  const { patch } = readRequest("PatchRequest", request, settings);
  const tried = dryRun({ patch }, state, { ...settings, view: "brief" });
  return { outline: outlines.dryRunOutline(tried, outline), content: { ...content, ...tried.fields }, ...rest };
};

const reportOnPatch = answering(
  { takes: "PatchRequest", run: reviewPatch, reviewIn: (review) => review },
  ({ report }) => report,
  reportPart,
  outlines.reportOutline,
);

/** Harn's names, so that prompts written for Harn carry over. */
export const TOOLS: Record<string, McpTool> = {
  workflow_patch_validate: {
    description: PATCH_RULES,
    required: ["bundle", "patch"],
    optional: ["parent_ceiling", "expect_bundle_hash", "node_ids"],
    answer: validatePatch,
  },
  workflow_bundle_validate: {
    description: "Lists a workflow bundle's errors and warnings, each with its place.",
    required: ["bundle"],
    optional: ["node_ids"],
    answer: answering(OPERATIONS.validateBundle, ({ answer }) => answer, validationPart, outlines.validationOutline),
  },
  workflow_bundle_preview: {
    description:
      "Shows a workflow bundle's nodes, edges and triggers. With node_ids, it also lists their editable fields.",
    required: ["bundle"],
    optional: ["node_ids"],
    answer: answering(OPERATIONS.previewBundle, ({ answer }) => answer, previewPart, outlines.previewOutline),
  },
  workflow_bundle_capability_ceiling: {
    description:
      "What a bundle may do, and each node's tools, limits and the gates before it. Ask before adding a node, to copy limits from.",
    required: ["bundle"],
    optional: ["parent_ceiling", "node_ids"],
    answer: answering(OPERATIONS.bundleCeiling, ({ answer }) => answer, ceilingPart, outlines.ceilingOutline),
  },
};

/** What a tool asks of the store. */
export type StoreCall =
  | { route: "listWorkflows"; query: Record<string, string> }
  | { route: "state"; id: string }
  | { route: "revision"; id: string; query: Record<string, string> }
  | { route: "propose"; body: string }
  | { route: "proposal"; id: string; query: Record<string, string> };

export interface StoreTool extends ToolSignature {
  storeCall: (given: JsonObject) => StoreCall;
  /** From the JSON that the store gave. */
  present: (json: string, given: JsonObject) => ToolAnswer;
}

export function textArgument(given: JsonObject, name: string): string {
  const value = given[name];
  if (typeof value === "string") return value;
  throw malformed([fault([name], `${name} is ${value == null ? "missing" : "not a string"}.`, "Send it as a string.")]);
}

/** An argument that the route takes in its query, and checks. */
const queryOf = (given: JsonObject, name: string): Record<string, string> =>
  given[name] == null ? {} : { [name]: typeof given[name] === "string" ? given[name] : JSON.stringify(given[name]) };

function proposalAnswer(json: string): ToolAnswer {
  const proposal = parseStored<Proposal>(json);
  const content = { ...omit(proposal, "change", "report"), repair: proposal.report.repair };
  return { outline: outlines.proposalOutline(proposal), content };
}

const GET = `Reads a stored workflow's document, or the part of it at a JSON Pointer. Read a field before you change it. The same pointer is the path of the JSON Patch operation that changes it.
A value is never cut. One that is too large has parts in its place: the pointers of its children, to ask for in turn.`;

const PROPOSE = `Proposes a patch to a stored workflow. A harmless one is applied at once. One that widens or carries a risk is pending: give its url to a person, and wait with workflow_proposal_status. No tool can approve.

The rules are those of workflow_patch_validate, which tries a patch without proposing it. If you can do without what is held, propose the repair.`;

/** Offered only with a store and a token. None approves. */
const STORE_TOOLS: Record<string, StoreTool> = {
  workflow_list: {
    description: "Lists the stored workflows that you may change, newest first, each with its current revision.",
    required: [],
    optional: ["cursor"],
    storeCall: (given) => ({ route: "listWorkflows", query: queryOf(given, "cursor") }),
    present(json) {
      const list = parseStored<WorkflowList>(json);
      return { outline: outlines.workflowsOutline(list), content: list };
    },
  },
  workflow_get: {
    description: GET,
    required: ["workflow"],
    optional: ["revision", "pointer", "offset"],
    storeCall: (given) => ({
      route: "revision",
      id: textArgument(given, "workflow"),
      query: queryOf(given, "revision"),
    }),
    present: getAnswer,
  },
  workflow_patch_propose: {
    description: PROPOSE,
    required: ["workflow", "patch"],
    optional: ["base_revision", "note", "request_id"],
    writes: true,
    storeCall: (given) => ({ route: "propose", body: stringifyAsWritten(given) }),
    present: proposalAnswer,
  },
  workflow_proposal_status: {
    description: "Tells how a proposal stands, with the reviewer's reason. With wait, it waits for the decision.",
    required: ["id"],
    optional: ["wait"],
    storeCall: (given) => ({ route: "proposal", id: textArgument(given, "id"), query: queryOf(given, "wait") }),
    present: proposalAnswer,
  },
};

export type OfferedTool = McpTool | StoreTool;

const takingWorkflow = (tool: McpTool): McpTool => ({
  ...tool,
  required: tool.required.filter((name) => name !== "bundle"),
  optional: ["workflow", "bundle", ...tool.optional],
});

const WITH_STORE: Record<string, OfferedTool> = {
  ...Object.fromEntries(Object.entries(TOOLS).map(([name, tool]) => [name, takingWorkflow(tool)])),
  ...STORE_TOOLS,
};

export const toolsOffered = (hasStore: boolean): Record<string, OfferedTool> => (hasStore ? WITH_STORE : TOOLS);

/** Without it, an agent whose client sends no token would only see that a tool or an argument is unknown. */
export const NEEDS_STORE = "It needs a service with a store, and a token in the client's Authorization header.";
