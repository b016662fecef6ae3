import type { Comparison } from "../../authority/comparison.js";
import { askOf } from "../../authority/parent-ceiling.js";
import type { Cause } from "../../explain/causes.js";
import { sameJson } from "../../json/spelling.js";
import type { NodeModel } from "../../model/node.js";
import { orElse } from "../../model/scope.js";
import { type Tool, Tools } from "../../model/tools.js";
import { isObject, type JsonObject, member } from "../../support/values.js";
import { show } from "../../support/words.js";
import { excessTools, type Tightened, union, withMember } from "./fields.js";

/** Lists in which more entries only restrict more, so the patch's own entries can stay. */
const ADDITIVE = ["auto_deny", "require_approval", "tool_arg_constraints", "rules"];

const asWritten = ({ name, object }: Tool) => (Object.keys(object).length > 0 ? object : name);

/** Tightens the fields that one operation gives a node. */
export class NodeEdit {
  #fields: JsonObject;
  readonly #node: NodeModel;
  readonly #comparison: Comparison;
  readonly #cause: Cause;
  /** Whose terms to copy: the closest older holder, or the node as it was. */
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
      return `${name} does not get ${excess.map(show).join(" or ")}.`;
    }
    const [redefined] = kind === "tool_definition" ? tools : [];
    const [group, field] = explanation.path.slice(this.#node.path.length);
    if (redefined !== undefined) this.#copyDefinition(redefined);
    else if (typeof group === "string" && typeof field === "string") this.#copyLimit(group, field);
    else return undefined;
    const what = redefined === undefined ? field : `definition of ${show(redefined)}`;
    const like = gain.holding?.like;
    if (like !== undefined) return `${name} takes the ${what} of ${show(like)}.`;
    return this.#original ? `${name} keeps its earlier ${what}.` : `${name} asks for less in ${show(field)}.`;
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
    this.#set("capability_policy", "tools", left.length > 0 ? left : earlier?.spec.capability_policy?.tools);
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

  #copyLimit(group: string, field: string): void {
    const { to } = this.#cause.explanation;
    const ask = askOf(this.#cause.gain);
    const source = member(this.#original?.spec, group);
    const earlier = isObject(source) ? member(source, field) : undefined;
    const own = this.#inner(group, field);
    const others = Array.isArray(own) ? own.filter((item) => !sameJson(item, to)) : [];
    if (ADDITIVE.includes(field)) this.#set(group, field, union(earlier, others));
    else if (this.#original) this.#set(group, field, earlier);
    // A new node has nothing to go back to, and leaving a limit out would lift it.
    else if (ask?.kind === "side_effect_level")
      this.#set(group, field, orElse(this.#comparison.before.asked.level, "none"));
    else if (ask?.kind === "capability" && isObject(own)) {
      const operations = union(member(own, ask.value), []).filter((operation) => operation !== ask.operation);
      this.#set(group, field, withMember(own, ask.value, operations.length > 0 ? operations : undefined));
    } else this.#set(group, field, others.length > 0 ? others : undefined);
  }
}
