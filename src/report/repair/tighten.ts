import type { Comparison } from "../../authority/comparison.js";
import type { Cause } from "../../explain/causes.js";
import type { Operation } from "../../schema/patch.js";
import { type JsonObject, member, omit } from "../../support/values.js";
import { show } from "../../support/words.js";
import { itemsOfBoth, type Tightened, withMember } from "./fields.js";
import { NodeEdit } from "./node-edit.js";

/** The operation with one gain taken out, if tightening it can do that. */
export function tighten(operation: Operation, cause: Cause, comparison: Comparison): Tightened<Operation> | undefined {
  const withFields = (key: string, fields: Tightened<JsonObject> | undefined) =>
    fields && { ...fields, value: { ...operation, [key]: fields.value } };
  if (operation.op === "update_bundle_policy") {
    return withFields("policy", tightenBundlePolicy(operation.policy, cause, comparison));
  }
  if (operation.op !== "insert_node" && operation.op !== "update_node_policy") return undefined;
  const node = comparison.after.node(operation.node_id);
  if (!node || node.id !== cause.gain.node) return undefined;
  const key = operation.op === "insert_node" ? "node" : "policy";
  return withFields(key, new NodeEdit(member(operation, key), node, comparison, cause).tighten());
}

function tightenBundlePolicy(
  fields: JsonObject,
  cause: Cause,
  { before }: Comparison,
): Tightened<JsonObject> | undefined {
  const [, field, tool] = cause.explanation.path;
  const earlier = before.spec.policy ?? {};
  if (field === "autonomy_tier") return { value: omit(fields, field), givesUp: "Keeps the earlier autonomy_tier." };
  if (field === "approval_required") {
    const value = { ...fields, [field]: itemsOfBoth(earlier[field], fields[field]) };
    return { value, givesUp: "Keeps the earlier entries of approval_required." };
  }
  if (field !== "tool_policy" || typeof tool !== "string") return undefined;
  const tool_policy = withMember(fields.tool_policy, tool, member(earlier.tool_policy, tool));
  return { value: { ...fields, tool_policy }, givesUp: `Leaves the tool_policy of ${show(tool)} as it was.` };
}
