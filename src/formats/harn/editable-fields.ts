// The fields that Harn's export offers to an editor. Each node has the same eight, and each is listed twice, so they are
// most of a full report. Their JSON differs only in the node's id, so it is printed by filling that in.

import type { Trigger } from "../../schema/bundle.js";
import { CATCHUP_MODES, TRIGGER_KINDS } from "../../schema/orders.js";
import type { EditableField, ExportNode } from "../../schema/reports.js";
import { byCodePoint } from "../../util/collections.js";
import { innerJson, listParts, withPrinter } from "../../util/json/print.js";
import { COST, spend } from "../../util/limits.js";
import { pointerStep } from "../../util/values.js";

export const byId = (left: { id: string }, right: { id: string }): number => byCodePoint(left.id, right.id);

/** The fields of one sort of owner, whose own id and pointer are yet to be put in front of theirs. */
interface Form {
  fields: EditableField[];
  /** Their indexes, in the order of their ids. */
  sorted: number[];
}

/** `prompt!` is required, and `events:list` is not a string. */
function form(specs: string[], values: readonly string[] = []): Form {
  const fields = specs.map((spec) => {
    const [id = "", value_type = "string"] = spec.replace("!", "").split(":");
    const label = id.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
    const enum_values = value_type === "enum" ? [...values] : [];
    return { id, label, json_pointer: `/${id}`, value_type, required: spec.endsWith("!"), enum_values };
  });
  return { fields, sorted: fields.toSorted(byId).map((field) => fields.indexOf(field)) };
}

function triggerWith(...more: string[]): Form {
  const settings = ["events:list", "schedule", "delay", "webhook_path", "mcp_tool", "resume_key", "metadata:object"];
  return form(["kind:enum!", "node_id", ...settings, ...more], TRIGGER_KINDS);
}

const POLICIES = ["model_policy:object", "capability_policy:object", "approval_policy:object", "retry_policy:object"];
const NODE = form(["task_label", "prompt", "system", "tools:any", ...POLICIES]);
const CAPSULE = form(["prompt!", "system", "context:object", "trigger_id"]);
const TRIGGER = triggerWith();
const PROVIDED_TRIGGER = triggerWith("provider");
const GITHUB_TRIGGER = triggerWith("provider!");
const CONNECTOR = form(["id!", "provider_id!", "scopes:list", "setup_required:bool", "status_required:bool"]);
const RETRY = form(["max_attempts:integer!", "backoff!"]);
const CATCHUP = form(["mode:enum!", "max_events:integer"], CATCHUP_MODES);

/** The fields of one node, capsule, trigger, connector or policy, in the two orders in which they are listed. */
interface Group {
  prefix: string;
  fields: EditableField[];
  sorted: EditableField[];
  /** For a node whose id reads the same in JSON and in a pointer. */
  plainId: string | undefined;
}

function group(form: Form, prefix: string, pointer: string, plainId?: string): Group {
  spend(form.fields.length * (COST.editableField + prefix.length + pointer.length));
  const fields = form.fields.map(({ id, label, json_pointer, value_type, required, enum_values }) => ({
    id: prefix + id,
    label,
    json_pointer: pointer + json_pointer,
    value_type,
    required,
    enum_values: enum_values.slice(),
  }));
  return { prefix, fields, sorted: form.sorted.map((index) => fields[index] as EditableField), plainId };
}

const groupOfNode = (id: string) =>
  group(NODE, `workflow.${id}.`, `/workflow/nodes${pointerStep(id)}`, /^[\w .:-]+$/.test(id) ? id : undefined);

const SAMPLE = groupOfNode("?");
const NODE_JSON = { fields: innerJson(SAMPLE.fields).split("?"), sorted: innerJson(SAMPLE.sorted).split("?") };

function jsonOf(groups: Group[], order: "fields" | "sorted"): string {
  const texts = groups.map((each) => (each.plainId ? NODE_JSON[order].join(each.plainId) : innerJson(each[order])));
  // `join` would copy each text once more.
  return texts.reduce((all, text) => `${all},${text}`);
}

/** Inside a string its quotes would be escaped, so this can only be the member itself. */
const NO_FIELDS = '"editable_fields":[]';

/** Makes the editable fields of one export, and then lists them all. */
export class EditableFields {
  readonly #groupsIn = new Map<EditableField[], Group[]>();
  // These two are listed even where the export has no node for them.
  readonly retry = this.#list(group(RETRY, "policy.retry.", "/policy/retry"));
  readonly catchup = this.#list(group(CATCHUP, "policy.catchup.", "/policy/catchup"));

  #list(first: Group, second?: Group): EditableField[] {
    const fields = second ? [...first.fields, ...second.fields] : first.fields;
    this.#groupsIn.set(fields, second ? [first, second] : [first]);
    return fields;
  }

  ofNode(id: string, capsule: string | undefined): EditableField[] {
    if (capsule === undefined) return this.#list(groupOfNode(id));
    const ofCapsule = group(CAPSULE, `prompt_capsule.${capsule}.`, `/prompt_capsules${pointerStep(capsule)}`);
    return this.#list(groupOfNode(id), ofCapsule);
  }

  ofConnector(id: string, index: number): EditableField[] {
    return this.#list(group(CONNECTOR, `connector.${id}.`, `/connectors/${index}`));
  }

  ofTrigger({ id = "", kind, provider }: Trigger, index: number): EditableField[] {
    const form = kind === "github" ? GITHUB_TRIGGER : provider == null ? TRIGGER : PROVIDED_TRIGGER;
    return this.#list(group(form, `trigger.${id}.`, `/triggers/${index}`));
  }

  /** The nodes that hold these fields, made quick to print. */
  printable(nodes: ExportNode[]): ExportNode[] {
    const membersOf = (some: ExportNode[]) => {
      const [first = "", ...rest] = innerJson(some.map((node) => ({ ...node, editable_fields: [] }))).split(NO_FIELDS);
      return some.reduce((text, { editable_fields }, index) => {
        const groups = this.#groupsIn.get(editable_fields);
        return `${text}"editable_fields":[${groups ? jsonOf(groups, "fields") : ""}]${rest[index]}`;
      }, first);
    };
    return withPrinter(nodes, () => listParts(nodes, membersOf));
  }

  /** Sorted by id. Sorting the groups is enough, unless one's prefix starts another's, as `a.` does `a.b.`. */
  all(): EditableField[] {
    const groups: Group[] = [];
    for (const each of this.#groupsIn.values()) groups.push(...each);
    const inOrder = groups.toSorted((left, right) => byCodePoint(left.prefix, right.prefix));
    if (inOrder.some(({ prefix }, index) => inOrder[index + 1]?.prefix.startsWith(prefix))) {
      return groups.flatMap(({ fields }) => fields).sort(byId);
    }
    const fields: EditableField[] = [];
    for (const { sorted } of inOrder) fields.push(...sorted);
    return withPrinter(fields, () => listParts(inOrder, (some) => jsonOf(some, "sorted")));
  }
}
