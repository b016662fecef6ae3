// Takes one gain out of one operation, for a repair.

import type { Operation } from "../../../schema/patch.js";
import { sameJson } from "../../../util/json/spelling.js";
import { show } from "../../../util/text.js";
import { isObject, type JsonObject, listOr, member, omit, setMember, valueAt } from "../../../util/values.js";
import { FIELD_OF, hasLimit, orElse } from "../../permissions.js";
import type { Cause } from "../causes.js";
import type { Comparison } from "../comparison.js";
import type { BundleModel } from "../model/bundle.js";
import type { NodeModel } from "../model/node.js";
import { type Tool, Tools } from "../model/tools.js";
import { permissionOf } from "../rules/index.js";

/** The operation with one gain taken out, if tightening it can do that. */
export function tighten(operation: Operation, cause: Cause, comparison: Comparison): Tightened<Operation> | undefined {
  const withFields = (key: string, fields: Tightened<JsonObject> | undefined) =>
    fields && { ...fields, value: { ...operation, [key]: fields.value } };
  if (operation.op === "update_bundle_policy") {
    return withFields("policy", tightenBundlePolicy(operation.policy, cause, comparison.before));
  }
  if (operation.op !== "insert_node" && operation.op !== "update_node_policy") return undefined;
  const node = comparison.after.node(operation.node_id);
  if (!node || node.id !== cause.gain.node) return undefined;
  const key = operation.op === "insert_node" ? "node" : "policy";
  return withFields(key, new NodeEdit(member(operation, key), node, comparison, cause).tighten());
}

function tightenBundlePolicy(fields: JsonObject, cause: Cause, before: BundleModel): Tightened<JsonObject> | undefined {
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

/** Part of a patch with one gain taken out. */
interface Tightened<T> {
  value: T;
  /** What that gives up, in words. */
  givesUp: string;
}

/** The tools that no copied policy could make harmless. */
export function excessTools({ gain, tools = [] }: Cause): string[] {
  if (gain.rule === "holder_skips_gate" || gain.rule === "holder_unlisted") return tools;
  const permission = permissionOf(gain);
  return permission?.kind === "tool" && gain.rule !== "limit_lifted" ? [permission.value] : [];
}

/** A copy with one key set, or left out if the value is undefined. */
function withMember(object: unknown, key: string, value: unknown): JsonObject {
  const copy = isObject(object) ? { ...object } : {};
  if (value === undefined) return omit(copy, key);
  setMember(copy, key, value);
  return copy;
}

/** The items of both lists, each once. */
function itemsOfBoth(earlier: unknown, own: unknown): unknown[] {
  const first = listOr(earlier);
  return [...first, ...listOr(own).filter((item) => !first.some((other) => sameJson(item, other)))];
}

/** Lists in which more entries only restrict more, so the patch's own entries can stay. */
const ADDITIVE = ["auto_deny", "require_approval", "tool_arg_constraints", "rules"];

const LIFTED_WHEN_EMPTY = ["tools", "workspace_roots", "write_path_allowlist"];

const asWritten = ({ name, object }: Tool) => (Object.keys(object).length > 0 ? object : name);

/** Tightens the fields that one operation gives a node. */
class NodeEdit {
  #fields: JsonObject;
  readonly #node: NodeModel;
  readonly #comparison: Comparison;
  readonly #cause: Cause;
  /** Whose policy to copy: the closest older holder, or the node as it was. */
  readonly #original: NodeModel | undefined;

  constructor(fields: unknown, node: NodeModel, comparison: Comparison, cause: Cause) {
    this.#fields = isObject(fields) ? fields : {};
    this.#node = node;
    this.#comparison = comparison;
    this.#cause = cause;
    this.#original = comparison.before.node(cause.gain.holding?.like ?? node.id);
  }

  tighten(): Tightened<JsonObject> | undefined {
    const givesUp = this.#edit();
    return givesUp === undefined ? undefined : { value: this.#fields, givesUp };
  }

  /** Edits the fields, and says what that gives up. */
  #edit(): string | undefined {
    const { kind, gain, explanation, tools = [] } = this.#cause;
    const name = show(this.#node.id);
    const excess = excessTools(this.#cause);
    if (excess.length > 0) {
      for (const tool of excess) this.#removeTool(tool);
      const isNew = !this.#comparison.before.node(this.#node.id);
      return `${name} does not get ${excess.map(show).join(" or ")}${isNew ? ", so it can no longer do its job" : ""}.`;
    }
    const like = gain.holding?.like;
    const copied = (what: string) =>
      like === undefined ? `${name} keeps its earlier ${what}.` : `${name} takes the ${what} of ${show(like)}.`;
    const [redefined] = kind === "tool_definition" ? tools : [];
    if (redefined !== undefined) {
      this.#copyDefinition(redefined);
      return copied(`definition of ${show(redefined)}`);
    }
    const [group, field] = explanation.path.slice(this.#node.path.length);
    if (typeof group !== "string" || typeof field !== "string" || !group.endsWith("_policy")) return undefined;
    if (gain.rule === "annotated_limit_lost") {
      this.#set(group, field, gain.from);
      return `${name} sets the ${field} that a tool's annotations gave it.`;
    }
    if (this.#copyLimit(group, field)) return copied(field);
    return this.#askForLess(group, field) ? `${name} asks for less in ${show(field)}.` : undefined;
  }

  #get(key: string): unknown {
    return this.#fields[key] ?? member(this.#node.spec, key);
  }

  #inner(group: string, field: string): unknown {
    const object = this.#get(group);
    return isObject(object) ? member(object, field) : undefined;
  }

  #set(group: string, field: string, value: unknown): void {
    if (sameJson(this.#inner(group, field), value)) return;
    this.#fields = withMember(this.#fields, group, withMember(this.#get(group), field, value));
  }

  #removeTool(tool: string): void {
    const earlier = this.#comparison.before.node(this.#node.id);
    const { list } = new Tools(this.#get("tools"));
    const kept = list.filter(({ name }) => name !== tool);
    if (kept.length < list.length) {
      this.#fields = withMember(this.#fields, "tools", kept.length > 0 ? kept.map(asWritten) : earlier?.spec.tools);
    }
    const listed = this.#inner("capability_policy", "tools");
    if (!Array.isArray(listed) || !listed.includes(tool) || (kept.length > 0 && earlier?.listed.covers(tool))) return;
    const left = listed.filter((name) => name !== tool);
    const limit = [left, earlier?.listed.all, earlier?.holds.all].find((each) => each?.length);
    this.#set("capability_policy", "tools", limit);
    if (limit) return;
    // An empty list is no limit. The flag says "none", but only while `tools` names none.
    this.#set("capability_policy", "tools_restricted", true);
    if (kept.length > 0) this.#fields = withMember(this.#fields, "tools", []);
  }

  #copyDefinition(tool: string): void {
    const [original] = this.#original?.tools.covering(tool) ?? [];
    const { list } = new Tools(this.#get("tools"));
    const named = list.length > 0 ? list : this.#node.holds.all.map((name): Tool => ({ name, object: {}, path: [] }));
    if (this.#node.tools.definitionsOf(tool).join() !== (this.#original?.tools.definitionsOf(tool).join() ?? "")) {
      const tools = named.map((each) => (each.name === tool ? { ...original?.object, name: tool } : asWritten(each)));
      this.#fields = withMember(this.#fields, "tools", tools);
    }
    const entry = member(this.#original?.spec.capability_policy?.tool_annotations, tool);
    const entries = this.#inner("capability_policy", "tool_annotations");
    if (entry || entries) this.#set("capability_policy", "tool_annotations", withMember(entries, tool, entry));
  }

  /** The entries of a list that the gain is not about. */
  #otherEntries(group: string, field: string): unknown[] {
    return listOr(this.#inner(group, field)).filter((item) => !sameJson(item, this.#cause.explanation.to));
  }

  /** False if there is no earlier limit to go back to. */
  #copyLimit(group: string, field: string): boolean {
    const original = this.#original;
    const permission = permissionOf(this.#cause.gain);
    if (!original || (permission && field === FIELD_OF[permission.kind] && !hasLimit(original.policy, permission.kind)))
      return false;
    const earlier = valueAt(original.spec, [group, field]);
    const value = ADDITIVE.includes(field) ? itemsOfBoth(earlier, this.#otherEntries(group, field)) : earlier;
    this.#set(group, field, value);
    return true;
  }

  /** Takes the gain's own entry out. False if that would empty a list which has no way to say "none". */
  #askForLess(group: string, field: string): boolean {
    const permission = permissionOf(this.#cause.gain);
    const others = this.#otherEntries(group, field);
    if (field === "side_effect_level") this.#set(group, field, orElse(this.#comparison.before.requested.level, "none"));
    else if (field === "capabilities" && permission?.kind === "capability")
      this.#removeOperation(permission.value, permission.operation);
    else if (others.length === 0 && LIFTED_WHEN_EMPTY.includes(field)) return false;
    else this.#set(group, field, others.length > 0 ? others : undefined);
    return true;
  }

  #removeOperation(capability: string, operation: string | null): void {
    const own = this.#inner("capability_policy", "capabilities");
    const operations = listOr(valueAt(own, [capability])).filter((each) => each !== operation);
    const left = withMember(own, capability, operations.length > 0 ? operations : undefined);
    const isEmpty = Object.keys(left).length === 0;
    this.#set("capability_policy", "capabilities", isEmpty ? undefined : left);
    if (isEmpty) this.#set("capability_policy", "capabilities_restricted", true);
  }
}
