import type { Trigger } from "../schema/bundle.js";
import type { EditableField } from "../schema/bundle-reports.js";
import { CATCHUP_MODES, TRIGGER_KINDS } from "../schema/orders.js";
import { spend } from "../support/budget.js";
import { COST } from "../support/costs.js";
import { byCodePoint } from "../support/order.js";
import { pointerStep } from "../support/pointer.js";

interface Editable {
  name: string;
  label: string;

  type: string;
  required: boolean;
  values: readonly string[];
}

/** `prompt!` is required, and `events:list` is not a string. */
function editables(specs: string[], values: readonly string[] = []): Editable[] {
  return specs.map((spec) => {
    const [name = "", type = "string"] = spec.replace("!", "").split(":");
    const label = name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
    const required = spec.endsWith("!");

    return { name, label, type, required, values: type === "enum" ? values : [] };
  });
}

function triggerWith(...more: string[]): Editable[] {
  const settings = ["events:list", "schedule", "delay", "webhook_path", "mcp_tool", "resume_key", "metadata:object"];
  return editables(["kind:enum!", "node_id", ...settings, ...more], TRIGGER_KINDS);
}

const NODE = editables([
  "task_label",
  "prompt",
  "system",
  "tools:any",
  "model_policy:object",
  "capability_policy:object",
  "approval_policy:object",
  "retry_policy:object",
]);
const CAPSULE = editables(["prompt!", "system", "context:object", "trigger_id"]);
const TRIGGER = triggerWith();
const PROVIDED_TRIGGER = triggerWith("provider");
const GITHUB_TRIGGER = triggerWith("provider!");
const CONNECTOR = editables(["id!", "provider_id!", "scopes:list", "setup_required:bool", "status_required:bool"]);
const RETRY = editables(["max_attempts:integer!", "backoff!"]);
const CATCHUP = editables(["mode:enum!", "max_events:integer"], CATCHUP_MODES);

/** Makes the editable fields of one export, and then lists them all. */
export class EditableFields {
  readonly #all: EditableField[] = [];
  // These two are listed even where the export has no node for them.
  readonly retry = this.#make(RETRY, "policy.retry.", "/policy/retry");
  readonly catchup = this.#make(CATCHUP, "policy.catchup.", "/policy/catchup");

  #make(editables: Editable[], prefix: string, pointer: string): EditableField[] {
    spend(editables.length * (COST.editableField + prefix.length + pointer.length));
    const fields = editables.map(({ name, label, type, required, values }) => ({
      id: prefix + name,
      label,
      json_pointer: `${pointer}/${name}`,
      value_type: type,
      required,
      enum_values: [...values],
    }));
    this.#all.push(...fields);
    return fields;
  }

  ofNode(id: string): EditableField[] {
    return this.#make(NODE, `workflow.${id}.`, `/workflow/nodes${pointerStep(id)}`);
  }

  ofCapsule(id: string): EditableField[] {
    return this.#make(CAPSULE, `prompt_capsule.${id}.`, `/prompt_capsules${pointerStep(id)}`);
  }

  ofConnector(id: string, index: number): EditableField[] {
    return this.#make(CONNECTOR, `connector.${id}.`, `/connectors/${index}`);
  }

  ofTrigger({ id = "", kind, provider }: Trigger, index: number): EditableField[] {
    const editables = kind === "github" ? GITHUB_TRIGGER : provider == null ? TRIGGER : PROVIDED_TRIGGER;
    return this.#make(editables, `trigger.${id}.`, `/triggers/${index}`);
  }

  /** Sorted by id. */
  all(): EditableField[] {
    return this.#all.sort((left, right) => byCodePoint(left.id, right.id));
  }
}
