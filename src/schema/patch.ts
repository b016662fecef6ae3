import { z } from "zod";
import { count, json, mapOf, text } from "./fields.js";
import { inPatch } from "./policies.js";

const nodeFields = {
  task_label: text.nullish(),
  prompt: text.nullish(),
  system: text.nullish(),
  tools: json.optional().describe('The tools that the node holds, such as [{"name": "read_file"}].'),
  model_policy: inPatch.Model.nullish(),
  capability_policy: inPatch.Capability.nullish(),
  approval_policy: inPatch.Approval.nullish(),
};

const edgeFields = { from: text, to: text, branch: text.nullish(), label: text.nullish() };

const operation = <Op extends string, Fields extends z.ZodRawShape>(op: Op, description: string, fields: Fields) =>
  z.strictObject({ op: z.literal(op), ...fields }).meta({ id: op, description });

const { autonomy_tier, tool_policy, approval_required, retry, catchup } = inPatch.bundleFields;

const pointer = text.regex(/^(\/|$)/).describe("Use a JSON Pointer, such as /workflow/nodes/plan/prompt.");

/** As RFC 6902 says, unknown keys are ignored. */
const jsonPatch = <Op extends string, Fields extends z.ZodRawShape>(op: Op, description: string, fields: Fields) =>
  z.object({ op: z.literal(op), path: pointer, ...fields }).meta({ id: op, description });

const Operation = z
  .discriminatedUnion("op", [
    jsonPatch("replace", "Sets a value that exists, and leaves all round it as it is.", { value: json }),
    jsonPatch("add", "Sets a key, or inserts an item. The index - appends.", { value: json }),
    jsonPatch("remove", "Removes a key or an item.", {}),
    jsonPatch("move", "Moves the value at from.", { from: pointer }),
    jsonPatch("copy", "Copies the value at from.", { from: pointer }),
    jsonPatch("test", "Fails the patch unless the value is this.", { value: json }),
    operation("insert_node", "Adds a node. Kind approval makes a gate.", {
      node_id: text,
      node: z.strictObject({ kind: text.nullish(), ...nodeFields, metadata: mapOf(json).nullish() }).nullish(),
    }),
    operation(
      "remove_node",
      "Removes a node, with its edges, capsule and approval_required entry. Needs schema_version 2.",
      { node_id: text },
    ),
    operation("rename_node", "Renames a node, and every reference to it. Needs schema_version 2.", {
      node_id: text,
      new_id: text,
    }),
    operation("add_edge", "Appends an edge between two nodes that exist.", edgeFields),
    operation("remove_edge", "Removes the edges with this from, to and branch. Needs schema_version 2.", edgeFields),
    operation("upsert_prompt_capsule", "Sets a node's prompt capsule. A node has at most one.", {
      capsule_id: text,
      capsule: z.strictObject({
        node_id: text.nullish(),
        trigger_id: text.nullish(),
        prompt: text.nullish(),
        system: text.nullish(),
        context: mapOf(json).nullish(),
      }),
    }),
    operation("update_node_policy", "Each given field replaces the node's whole field.", {
      node_id: text,
      policy: z.strictObject(nodeFields),
    }),
    operation("update_bundle_policy", "Each given field replaces the bundle's whole field.", {
      policy: z.strictObject({
        autonomy_tier: autonomy_tier.nullish(),
        tool_policy: tool_policy.nullish(),
        approval_required: approval_required.nullish(),
        retry: retry.nullish(),
        catchup: catchup.nullish(),
      }),
    }),
  ])
  .meta({ id: "Operation" });

export const Patch = z
  .strictObject({
    $schema: text,
    schema_version: count.describe("3 has every operation. 2 lacks those of JSON Patch, and 1 has only Harn's."),
    id: text.describe("Any name that is not blank."),
    summary: text.nullable(),
    operations: z.array(Operation).describe("Applied in order, all or none."),
  })
  .partial()
  .meta({ id: "Patch", description: "Edits to a workflow's document." });

export const PatchOrList = z
  .union([Patch, z.array(Operation)])
  .meta({ id: "PatchOrList", description: "A patch, or a bare RFC 6902 list, which is taken as one of version 3." });

export type Patch = z.input<typeof Patch>;
export type PatchOrList = z.input<typeof PatchOrList>;
export type Operation = z.input<typeof Operation>;
/** An operation that only a Harn bundle takes. */
export type NamedOperation = Exclude<Operation, { path: string }>;
export type OperationOf<Op extends Operation["op"]> = Extract<Operation, { op: Op }>;
