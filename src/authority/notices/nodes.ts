import { canonical } from "../../json/canonical.js";
import { sameJson } from "../../json/spelling.js";
import { changedKeys } from "../../model/defaults.js";
import type { NodeModel } from "../../model/node.js";
import { isWording, PARAMETER_KEYS, withoutParameterWording } from "../../model/wording.js";
import { changedFields } from "../../patch/diff.js";
import type { Node } from "../../schema/graph.js";
import type { NoticeKind } from "../../schema/kinds.js";
import { isOneOf } from "../../schema/orders.js";
import { SHAPES } from "../../schema/shapes.js";
import { lazy } from "../../support/collections.js";
import { valueAt } from "../../support/pointer.js";
import { member } from "../../support/values.js";
import type { Comparison } from "../comparison.js";
import type { NodeNotice } from "./guards.js";
import { type Notice, SPEND_CAPS, wentUp } from "./notice.js";

/** What a change to each field of a node is. A new field of the format does not compile until it has a row. */
const NODE_FIELDS: Record<keyof Node, "text" | "behavior" | "elsewhere"> = {
  prompt: "text",
  system: "text",
  task_label: "text",
  done_sentinel: "behavior",
  auto_compact: "behavior",
  output_visibility: "behavior",
  context_policy: "behavior",
  retry_policy: "behavior",
  input_contract: "behavior",
  output_contract: "behavior",
  branch_semantics: "behavior",
  map_policy: "behavior",
  join_policy: "behavior",
  reduce_policy: "behavior",
  escalation_policy: "behavior",
  exit_when_verified: "behavior",
  id: "elsewhere",
  kind: "elsewhere",
  mode: "elsewhere",
  tools: "elsewhere",
  model_policy: "elsewhere",
  capability_policy: "elsewhere",
  approval_policy: "elsewhere",
  verify: "elsewhere",
  metadata: "elsewhere",
};

const mayBeNotice = (field: string) =>
  field === "model_policy" || field === "tools" || member(NODE_FIELDS, field) !== "elsewhere";

/** A node's wording, model, spend or behaviour changed. */
export function changedNodeNotices(was: NodeModel, is: NodeModel): Notice[] {
  return changedFields(was, is, mayBeNotice).flatMap((field): Notice[] => {
    if (field === "model_policy") return modelNotices(was.spec, is);
    if (field === "tools") return descriptionNotices(was, is);
    if (field === "retry_policy" && is.attempts > was.attempts) return [fieldNotice("spend", was.spec, is, field)];
    const kind = isWording(is.spec, field) || isWording(was.spec, field) ? "text" : member(NODE_FIELDS, field);
    return kind === "text" || kind === "behavior" ? [fieldNotice(kind, was.spec, is, field)] : [];
  });
}

/** A new node has a prompt, a system prompt or a model. */
export const newNodeNotices = (node: NodeModel): Notice[] => [
  ...(["prompt", "system"] as const).flatMap((field) => (node.spec[field] ? fieldNotice("text", {}, node, field) : [])),
  ...modelNotices({}, node).filter(({ kind }) => kind === "model"),
];

/** A node names a model provider that no earlier node named. */
export function newProviders({ before, touched }: Comparison): Notice[] {
  const known = lazy(() => new Set(before.nodes.map(({ spec }) => spec.model_policy?.provider)));
  return touched.flatMap(({ id, spec }): Notice[] => {
    const provider = spec.model_policy?.provider;
    return provider && !known().has(provider) ? [{ rule: "provider_named", kind: "provider", node: id, provider }] : [];
  });
}

/** A node has no cap where it had one, so nothing ends a run that goes wrong. */
export const removedCaps = ({ kept }: Comparison): NodeNotice[] =>
  kept.flatMap(({ was, is }) =>
    SPEND_CAPS.flatMap((cap): NodeNotice[] => {
      const from = was.spec.model_policy?.[cap];
      const isGone = from != null && is.spec.model_policy?.[cap] == null;
      return isGone ? [{ rule: "cap_removed", kind: "cap_removed", node: is.id, cap, from }] : [];
    }),
  );

function fieldNotice(kind: NoticeKind, was: Node, is: NodeModel, ...keys: string[]): Notice {
  return { rule: "node_field_changed", kind, node: is.id, keys, from: valueAt(was, keys), to: valueAt(is.spec, keys) };
}

function modelNotices(was: Node, is: NodeModel): Notice[] {
  const before = was.model_policy ?? {};
  const after = is.spec.model_policy ?? {};
  return changedKeys(before, after, SHAPES.model).flatMap((key) => {
    const kind = kindOfModelChange(key, before, after);
    return kind ? fieldNotice(kind, was, is, "model_policy", key) : [];
  });
}

type ModelPolicy = NonNullable<Node["model_policy"]>;

/** Spending less is no notice, and an unknown key is a gain. */
function kindOfModelChange(key: string, before: ModelPolicy, after: ModelPolicy): NoticeKind | undefined {
  if (!SHAPES.model.fields.has(key)) return undefined;
  if (isOneOf(SPEND_CAPS, key))
    return wentUp({ from: member(before, key), to: member(after, key) }) ? "spend" : undefined;
  if (key === "iteration_budget") return "spend";
  if (key !== "stop_after_successful_tools") return "model";
  const stops = new Set(after.stop_after_successful_tools);
  return before.stop_after_successful_tools?.some((tool) => !stops.has(tool)) ? "spend" : undefined;
}

/** A model reads a tool's description, and those of its parameters, as it reads a prompt. */
function descriptionNotices(was: NodeModel, is: NodeModel): Notice[] {
  const earlier = new Map(was.tools.list.map(({ name, object }) => [name, object]));
  return is.tools.list.flatMap(({ name: tool, path, object }) => {
    const old = earlier.get(tool);
    if (!old) return [];
    const isOnlyReworded = (key: string) =>
      sameJson(withoutParameterWording(old)[key], withoutParameterWording(object)[key]);
    return ["description", ...PARAMETER_KEYS]
      .filter((key) => canonical(old[key]) !== canonical(object[key]) && (key === "description" || isOnlyReworded(key)))
      .map((key): Notice => {
        const change = { from: old[key], to: object[key] };
        return { rule: "description_changed", kind: "text", node: is.id, tool, keys: [...path, key], ...change };
      });
  });
}
