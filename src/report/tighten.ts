import type { Change } from "../authority/change.js";
import type { Gain } from "../authority/gain.js";
import { sameJson } from "../json/spelling.js";
import type { NodeModel } from "../model/node.js";
import { orElse } from "../model/scope.js";
import { type Tool, Tools } from "../model/tools.js";
import type { Operation } from "../schema/patch.js";
import { isObject, type JsonObject, member, omit, setMember } from "../support/values.js";
import { show } from "../support/words.js";

/** The operation with one gain taken out, and what that gives up, in words. */
export type Tightened = [operation: Operation, change: string];

/** Lists in which more entries only restrict more, so the patch's own entries can stay. */
const ADDITIVE = ["auto_deny", "require_approval", "tool_arg_constraints", "rules", "approval_required"];

/** The tools that no copied terms could make harmless. */
export function excessTools({ kind, what, ask, like, tools = [] }: Gain): string[] {
  if (ask?.kind === "tool" && what !== null) return [ask.value];
  return like !== undefined && (kind === "approval_bypass" || kind === "approval_required") ? tools : [];
}

function withMember(object: unknown, key: string, value: unknown): JsonObject {
  const copy = isObject(object) ? { ...object } : {};
  if (value === undefined) return omit(copy, key);
  setMember(copy, key, value);
  return copy;
}

function union(earlier: unknown, own: unknown): unknown[] {
  const [first = [], second = []] = [earlier, own].map((list) => (Array.isArray(list) ? list : []));
  return [...first, ...second.filter((item) => !first.some((other) => sameJson(item, other)))];
}

export function tighten(operation: Operation, gain: Gain, change: Change): Tightened | undefined {
  if (operation.op === "update_bundle_policy") {
    const tightened = tightenBundlePolicy(operation.policy, gain, change);
    return tightened && [{ ...operation, policy: tightened[0] }, tightened[1]];
  }
  if (operation.op !== "insert_node" && operation.op !== "update_node_policy") return undefined;
  const node = change.after.node(operation.node_id);
  if (!node || node.id !== gain.node) return undefined;
  const key = operation.op === "insert_node" ? "node" : "policy";
  const tightened = new NodeEdit(member(operation, key), node, change, gain).tighten();
  return tightened && [{ ...operation, [key]: tightened[0] }, tightened[1]];
}

function tightenBundlePolicy(fields: JsonObject, { path }: Gain, { before }: Change): [JsonObject, string] | undefined {
  const [, field, tool] = path;
  const earlier = before.spec.policy ?? {};
  if (field === "autonomy_tier") return [omit(fields, field), "Keeps the earlier autonomy_tier."];
  if (field === "approval_required") {
    return [
      { ...fields, [field]: union(earlier[field], fields[field]) },
      "Keeps the earlier entries of approval_required.",
    ];
  }
  if (field !== "tool_policy" || typeof tool !== "string") return undefined;
  const tool_policy = withMember(fields.tool_policy, tool, member(earlier.tool_policy, tool));
  return [{ ...fields, tool_policy }, `Leaves the tool_policy of ${show(tool)} as it was.`];
}

const asWritten = ({ name, object }: Tool) => (Object.keys(object).length > 0 ? object : name);

/** Tightens the fields that one operation gives a node. */
class NodeEdit {
  #fields: JsonObject;
  readonly #node: NodeModel;
  readonly #change: Change;
  readonly #gain: Gain;
  /** Whose terms to copy: the closest older holder, or the node as it was. */
  readonly #model: NodeModel | undefined;

  constructor(fields: unknown, node: NodeModel, change: Change, gain: Gain) {
    this.#fields = isObject(fields) ? fields : {};
    this.#node = node;
    this.#change = change;
    this.#gain = gain;
    this.#model = change.before.node(gain.like ?? node.id);
  }

  tighten(): [JsonObject, string] | undefined {
    const { kind, path, tools: [redefined] = [], like } = this.#gain;
    const [group, field] = path.slice(3);
    const excess = excessTools(this.#gain);
    const name = show(this.#node.id);
    if (excess.length > 0) {
      for (const tool of excess) this.#removeTool(tool);
      return [this.#fields, `${name} does not get ${excess.map(show).join(" or ")}.`];
    }
    let what = String(field);
    if (kind === "tool_definition" && redefined !== undefined) {
      this.#copyDefinition(redefined);
      what = `definition of ${show(redefined)}`;
    } else if (typeof group === "string" && typeof field === "string") this.#copyLimit(group, field);
    else return undefined;
    if (like !== undefined) return [this.#fields, `${name} takes the ${what} of ${show(like)}.`];
    return [
      this.#fields,
      this.#model ? `${name} keeps its earlier ${what}.` : `${name} asks for less in ${show(field)}.`,
    ];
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
    const earlier = this.#change.before.node(this.#node.id);
    const { list } = new Tools(this.#get("tools"));
    const kept = list.filter(({ name }) => name !== tool);
    if (kept.length < list.length) {
      this.#fields = withMember(this.#fields, "tools", kept.length > 0 ? kept.map(asWritten) : earlier?.spec.tools);
    }
    const listed = this.#inner("capability_policy", "tools");
    if (!Array.isArray(listed) || !listed.includes(tool) || (kept.length > 0 && earlier?.listed.covers(tool))) return;
    const left = listed.filter((name) => name !== tool);
    this.#set("capability_policy", "tools", left.length > 0 ? left : earlier?.spec.capability_policy?.tools);
  }

  #copyDefinition(tool: string): void {
    const [original] = this.#model?.tools.covering(tool) ?? [];
    const { list } = new Tools(this.#get("tools"));
    const named = list.length > 0 ? list : this.#node.holds.all.map((name): Tool => ({ name, object: {}, path: [] }));
    if (this.#node.tools.definitionsOf(tool).join() !== (this.#model?.tools.definitionsOf(tool).join() ?? "")) {
      const tools = named.map((each) => (each.name === tool ? { ...original?.object, name: tool } : asWritten(each)));
      this.#fields = withMember(this.#fields, "tools", tools);
    }
    const entry = member(this.#model?.spec.capability_policy?.tool_annotations, tool);
    const entries = this.#inner("capability_policy", "tool_annotations");
    if (entry || entries) this.#set("capability_policy", "tool_annotations", withMember(entries, tool, entry));
  }

  #copyLimit(group: string, field: string): void {
    const { to, ask } = this.#gain;
    const source = member(this.#model?.spec, group);
    const earlier = isObject(source) ? member(source, field) : undefined;
    const own = this.#inner(group, field);
    const others = Array.isArray(own) ? own.filter((item) => !sameJson(item, to)) : [];
    if (ADDITIVE.includes(field)) this.#set(group, field, union(earlier, others));
    else if (this.#model) this.#set(group, field, earlier);
    // A new node has nothing to go back to, and leaving a limit out would lift it.
    else if (ask?.kind === "side_effect_level")
      this.#set(group, field, orElse(this.#change.before.asked.level, "none"));
    else if (ask?.kind === "capability" && isObject(own)) {
      const operations = union(member(own, ask.value), []).filter((operation) => operation !== ask.operation);
      this.#set(group, field, withMember(own, ask.value, operations.length > 0 ? operations : undefined));
    } else this.#set(group, field, others.length > 0 ? others : undefined);
  }
}
