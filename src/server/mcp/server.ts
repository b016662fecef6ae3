// The MCP tools, as a client is told of them. Some clients refuse `$ref`, or any description of over 1,024 characters.

import { type CallToolResult, INVALID_PARAMS, ProtocolError, Server, type Tool } from "@modelcontextprotocol/server";
import patchSchema from "../../../schemas/patch.json" with { type: "json" };
import type { Settings } from "../../formats/settings.js";
import { LONGEST_WAIT } from "../../proposals/limits.js";
import { VERSION } from "../../report/report.js";
import type { LabelLists } from "../../schema/config.js";
import { chooseFrom, show, showAll } from "../../util/text.js";
import { isObject, type JsonObject, member } from "../../util/values.js";
import { type ArgumentName, NEEDS_STORE, type ToolSignature, toolsOffered } from "./tools.js";

export interface McpHost {
  settings: Settings;
  /** The caller has a token for a store. */
  hasStore: boolean;
  /** Over stdio, an argument may name a file. */
  takesPaths: boolean;
  call: (name: string, given: JsonObject) => Promise<CallToolResult>;
}

export function createMcpServer(host: McpHost): Server {
  const { hasStore } = host;
  const tools = toolsOffered(hasStore);
  const server = new Server(
    { name: "patchgate", version: VERSION },
    { capabilities: { tools: {} }, instructions: instructionsUnder(host.settings.labels, hasStore) },
  );
  server.setRequestHandler("tools/list", () => ({ tools: listTools(tools, host.takesPaths) }));
  server.setRequestHandler("tools/call", ({ params }) => {
    if (member(tools, params.name)) return host.call(params.name, params.arguments ?? {});
    const hint = member(toolsOffered(true), params.name) ? NEEDS_STORE : chooseFrom(params.name, Object.keys(tools));
    throw new ProtocolError(INVALID_PARAMS, `There is no tool ${show(params.name)}. ${hint}`);
  });
  return server;
}

const INSTRUCTIONS = `patchgate judges patches to workflows. It rejects any that widens tools, side effects or autonomy.
1. Read what you mean to change. workflow_bundle_capability_ceiling has each node's tools and limits, and the bundle_hash.
2. Change one field with JSON Patch, which keeps all round it: [{"op": "replace", "path": "/workflow/nodes/plan/prompt", "value": "..."}]. Try it with workflow_patch_validate.
3. If it is rejected, follow the hints or take the repair. If the task needs what was rejected, ask a person.
A long answer is cut short, and says what is left out. Pass node_ids to ask about a few nodes.`;

const WITHOUT_STORE = "These tools change nothing.";

const WITH_STORE = `Workflows are stored here: workflow_list names them, workflow_get reads any part of one, and each tool takes workflow in place of bundle. Validating then gives would_be, the status that a proposal would get. Only workflow_patch_propose changes one. If its answer is pending, give the url to a person, and wait with workflow_proposal_status.`;

const MOST_TOOLS_NAMED = 30;
/** Some clients cut what is longer. */
const LONGEST_INSTRUCTIONS = 2000;

/** With what the operator has marked, as far as it fits, so that an agent need not learn it by being rejected. */
export function instructionsUnder(labels: LabelLists = {}, hasStore = false): string {
  for (let most = MOST_TOOLS_NAMED; ; most--) {
    const instructions = instructionsNaming(most, labels, hasStore);
    if (instructions.length <= LONGEST_INSTRUCTIONS || most === 0) return instructions;
  }
}

function instructionsNaming(most: number, { tools = {}, protect }: LabelLists, hasStore: boolean): string {
  const named = (list: readonly string[] = []) => showAll(list, most);
  const routine = named(tools.routine);
  const secret = named(tools.private);
  const outward = named(tools.outward);
  const advice = [
    routine && `Any node may take these routine tools, on the terms of a node that has them: ${routine}.`,
    secret &&
      outward &&
      `These tools read private data: ${secret}. These must not newly follow them without an approval: ${outward}.`,
    protect && "Step 1 also shows which nodes are protected. Do not edit one, or add a route round it.",
  ];
  return [INSTRUCTIONS, hasStore ? WITH_STORE : WITHOUT_STORE, ...advice.filter(Boolean)].join("\n\n");
}

const PATCH_EXAMPLES = `A patch is {"schema_version": 3, "id": "any-name", "operations": [...]}, or only that list. JSON Patch (RFC 6902) edits one field of any runtime's document:
- {"op": "replace", "path": "/workflow/nodes/edit/model_policy/model", "value": "large"}
- also add, remove, move, copy and test. In n8n: /nodes/3/parameters/text
A Harn bundle's graph has operations of its own:
- {"op": "insert_node", "node_id": "check", "node": {"kind": "agent", "task_label": "Check it"}}
- {"op": "add_edge", "from": "edit", "to": "check", "branch": "success"} (branch is optional)
- {"op": "remove_edge", "from": "edit", "to": "ship"}
- {"op": "remove_node", "node_id": "lint"}
- {"op": "rename_node", "node_id": "edit", "new_id": "fix"}
- {"op": "upsert_prompt_capsule", "capsule_id": "c", "capsule": {"node_id": "check", "prompt": "..."}}
These replace each given field whole:
- {"op": "update_node_policy", "node_id": "edit", "policy": {"prompt": "..."}}
- {"op": "update_bundle_policy", "policy": {"retry": {"max_attempts": 2}}}`;

/** The patch's schema has no circle, so each reference can be written out. */
function withoutReferences(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(withoutReferences);
  if (!isObject(schema)) return schema;
  const { $ref, ...own } = schema;
  if (typeof $ref === "string") {
    const target = member(patchSchema.$defs as object, $ref.replace("#/$defs/", "")) as JsonObject;
    return withoutReferences({ ...target, ...own });
  }
  return Object.fromEntries(Object.entries(own).map(([key, value]) => [key, withoutReferences(value)]));
}

export function listTools(tools: Record<string, ToolSignature>, takesPaths: boolean): Tool[] {
  const { $schema: _dialect, $defs: _definitions, ...patch } = patchSchema;
  const fileArgument = (description: string, ...forms: object[]) => {
    const path = { type: "string", description: "The path of a file inside the working directory." };
    const anyOf = takesPaths ? [...forms, path] : forms;
    return { ...(anyOf.length > 1 ? { anyOf } : anyOf[0]), description };
  };
  const list = { type: "array", items: { type: "object" }, description: "Only the operations." };
  const properties: Record<ArgumentName, object> = {
    bundle: fileArgument(
      'A whole Harn bundle or n8n workflow as it is now, or {"runtime", "files"} for another runtime.',
      {
        type: "object",
      },
    ),
    patch: fileArgument(PATCH_EXAMPLES, withoutReferences(patch) as object, list),
    parent_ceiling: {
      type: "object",
      description: "A capability policy that the result must fit. It never allows a gain.",
    },
    expect_bundle_hash: { type: "string", description: "Refuse unless the bundle has this bundle_hash." },
    node_ids: { type: "array", items: { type: "string" }, description: "List only what is about these nodes." },
    workflow: { type: "string", description: "The id of a stored workflow. It stands for its current document." },
    revision: { type: "integer", description: "By default the current one." },
    pointer: { type: "string", description: "A JSON Pointer, such as /workflow/nodes/plan. By default, all of it." },
    offset: { type: "integer", description: "The next_offset of the answer before, if it had one." },
    cursor: { type: "string", description: "The next of the page before." },
    base_revision: {
      type: "integer",
      description: "The revision that you read, so that nothing newer is overwritten.",
    },
    note: { type: "string", description: "Why you need this, for the reviewer." },
    request_id: { type: "string", description: "A name of your own. Repeating it gives the first proposal back." },
    id: { type: "string", description: "The proposal's id." },
    wait: { type: "integer", description: `Seconds to wait while it is pending, up to ${LONGEST_WAIT}.` },
  };
  return Object.entries(tools).map(([name, { description, required, optional, writes = false }]) => ({
    name,
    description,
    inputSchema: {
      type: "object",
      properties: Object.fromEntries([...required, ...optional].map((key) => [key, properties[key]])),
      required,
      additionalProperties: false,
    } as Tool["inputSchema"],
    annotations: { readOnlyHint: !writes, idempotentHint: !writes, destructiveHint: writes, openWorldHint: false },
  }));
}
