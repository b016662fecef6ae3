import { stringifyAsWritten } from "../json/spelling.js";
import type { Proposal, WorkflowList } from "../schema/proposals.js";
import { fault, malformed } from "../support/problem.js";
import { type JsonObject, omit } from "../support/values.js";
import { show } from "../support/words.js";
import { proposalOutline, workflowsOutline } from "./outlines.js";
import type { ToolAnswer } from "./result.js";
import type { RouteCaller } from "./routes.js";
import type { ToolSignature } from "./tools.js";

export interface StoreTool extends ToolSignature {
  call: (given: JsonObject, routes: RouteCaller) => ToolAnswer;
}

export function textArgument(given: JsonObject, name: string): string {
  const value = given[name];
  if (typeof value === "string") return value;
  throw malformed([fault([name], `${name} is ${value == null ? "missing" : "not a string"}.`, "Send it as a string.")]);
}

/** An argument that the route takes in its query, and checks. */
const queryOf = (given: JsonObject, name: string): Record<string, string> =>
  given[name] == null ? {} : { [name]: typeof given[name] === "string" ? given[name] : JSON.stringify(given[name]) };

const proposalAnswer = (proposal: Proposal): ToolAnswer => ({
  outline: proposalOutline(proposal),
  content: { ...omit(proposal, "change", "report"), repair: proposal.report.repair },
});

const PROPOSE = `Proposes a patch to a stored workflow. A harmless one is applied at once. One that widens or carries a risk is pending: give its url to a person, and wait with workflow_proposal_status. No tool can approve.

The rules are those of workflow_patch_validate, which tries a patch without proposing it. If you can do without what is held, propose the repair.`;

const TOOLS_OF_STORE: Record<string, StoreTool> = {
  workflow_list: {
    description: "Lists the stored workflows that you may change, newest first, each with its current revision.",
    required: [],
    optional: ["cursor"],
    call(given, routes) {
      const list = routes.ask<WorkflowList>({ route: "listWorkflows", query: queryOf(given, "cursor") });
      return { outline: workflowsOutline(list), content: list };
    },
  },
  workflow_patch_propose: {
    description: PROPOSE,
    required: ["workflow", "patch"],
    optional: ["base_revision", "note", "request_id"],
    writes: true,
    call: (given, routes) => proposalAnswer(routes.ask({ route: "propose", body: stringifyAsWritten(given) })),
  },
  workflow_proposal_status: {
    description: "Tells how a proposal stands, with the reviewer's reason. With wait, it waits for the decision.",
    required: ["id"],
    optional: ["wait"],
    call: (given, routes) =>
      proposalAnswer(routes.ask({ route: "proposal", id: textArgument(given, "id"), query: queryOf(given, "wait") })),
  },
};

/** The route takes more than the tool does, such as a whole bundle. */
const takingOnlyItsOwn = (tool: StoreTool): StoreTool => ({
  ...tool,
  call(given, routes) {
    const names: string[] = [...tool.required, ...tool.optional];
    const faults = [
      ...Object.keys(given).flatMap((key) =>
        names.includes(key) ? [] : fault([key], `Unknown key ${show(key)}.`, ""),
      ),
      ...tool.required.flatMap((key) => (given[key] == null ? fault([key], `${key} is missing.`, "Add it.") : [])),
    ];
    if (faults.length > 0) throw malformed(faults);
    return tool.call(given, routes);
  },
});

/** Offered only with a store and a token. None approves. */
export const STORE_TOOLS: Record<string, StoreTool> = Object.fromEntries(
  Object.entries(TOOLS_OF_STORE).map(([name, tool]) => [name, takingOnlyItsOwn(tool)]),
);
