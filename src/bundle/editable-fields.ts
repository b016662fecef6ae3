import { pointerStep } from "../input/pointer.js";
import type { Trigger } from "../schema/bundle.js";
import type { EditableField } from "../schema/bundle-reports.js";
import { CATCHUP_MODES, TRIGGER_KINDS } from "../schema/orders.js";

interface Editable {
  name: string;
  label: string;
  step: string;
  type: string;
  required: boolean;
  values: readonly string[];
}

/** `prompt!` is required, and `events:list` is not a string. */
function editables(specs: string[], values: readonly string[] = []): Editable[] {
  return specs.map((spec) => {
    const [name = "", type = "string"] = spec.replace("!", "").split(":");
    const label = name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
    return { name, label, step: `/${name}`, type, required: spec.endsWith("!"), values: type === "enum" ? values : [] };
  });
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
const TRIGGER = editables(
  [
    "kind:enum!",
    "node_id",
    "events:list",
    "schedule",
    "delay",
    "webhook_path",
    "mcp_tool",
    "resume_key",
    "metadata:object",
  ],
  TRIGGER_KINDS,
);
const CONNECTOR = editables(["id!", "provider_id!", "scopes:list", "setup_required:bool", "status_required:bool"]);
const RETRY = editables(["max_attempts:integer!", "backoff!"]);
const CATCHUP = editables(["mode:enum!", "max_events:integer"], CATCHUP_MODES);

function fields(of: Editable[], idPrefix: string, pointer: string): EditableField[] {
  return of.map(({ name, label, step, type, required, values }) => ({
    id: idPrefix + name,
    label,
    json_pointer: pointer + step,
    value_type: type,
    required,
    enum_values: values.slice(),
  }));
}

export const nodeFields = (id: string) => fields(NODE, `workflow.${id}.`, `/workflow/nodes${pointerStep(id)}`);
export const capsuleFields = (id: string) =>
  fields(CAPSULE, `prompt_capsule.${id}.`, `/prompt_capsules${pointerStep(id)}`);
export const connectorFields = (id: string, index: number) =>
  fields(CONNECTOR, `connector.${id}.`, `/connectors/${index}`);
export const retryFields = () => fields(RETRY, "policy.retry.", "/policy/retry");
export const catchupFields = () => fields(CATCHUP, "policy.catchup.", "/policy/catchup");

export function triggerFields({ id = "", kind, provider }: Trigger, index: number): EditableField[] {
  const providerSpec = kind === "github" ? ["provider!"] : provider == null ? [] : ["provider"];
  return fields([...TRIGGER, ...editables(providerSpec)], `trigger.${id}.`, `/triggers/${index}`);
}
