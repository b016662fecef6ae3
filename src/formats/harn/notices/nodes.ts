// A node's wording, model, spend or behaviour changed.

import type { Node } from "../../../schema/bundle.js";
import type { NoticeKind } from "../../../schema/kinds.js";
import { isOneOf } from "../../../schema/orders.js";
import { lazy } from "../../../util/collections.js";
import { canonical } from "../../../util/json/print.js";
import { sameJson } from "../../../util/json/spelling.js";
import { show } from "../../../util/text.js";
import { member, type Path, valueAt } from "../../../util/values.js";
import type { Comparison } from "../comparison.js";
import { changedFields } from "../diff.js";
import { FROZEN } from "../fingerprints.js";
import type { NodeModel } from "../model/node.js";
import { changedKeys, SHAPES } from "../model/shapes.js";
import { isWording, PARAMETER_KEYS, withoutParameterWording } from "../model/tools.js";
import { pathIn } from "../rules/rule.js";
import { changeOf, type NoticeRules, SPEND_CAPS, type ValueChange, wentUp } from "./notice.js";

export type NodeNotice =
  | ({ rule: "node_field_changed"; kind: NoticeKind; node: string; keys: string[] } & ValueChange)
  | ({ rule: "description_changed"; kind: "text"; node: string; tool: string; keys: Path } & ValueChange)
  | { rule: "provider_named"; kind: "provider"; node: string; provider: string }
  | { rule: "cap_removed"; kind: "cap_removed"; node: string; cap: string; from: unknown };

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
export function changedNodeNotices(was: NodeModel, is: NodeModel): NodeNotice[] {
  return changedFields(was, is, mayBeNotice).flatMap((field): NodeNotice[] => {
    if (field === "model_policy") return modelNotices(was.spec, is);
    if (field === "tools") return descriptionNotices(was, is);
    if (field === "retry_policy" && is.attempts > was.attempts) return [fieldNotice("spend", was.spec, is, field)];
    const kind = isWording(is.spec, field) || isWording(was.spec, field) ? "text" : member(NODE_FIELDS, field);
    return kind === "text" || kind === "behavior" ? [fieldNotice(kind, was.spec, is, field)] : [];
  });
}

/** A new node has a prompt, a system prompt or a model. */
export const newNodeNotices = (node: NodeModel): NodeNotice[] => [
  ...(["prompt", "system"] as const).flatMap((field) => (node.spec[field] ? fieldNotice("text", {}, node, field) : [])),
  ...modelNotices({}, node).filter(({ kind }) => kind === "model"),
];

/** A node names a model provider that no earlier node named. */
export function newProviders({ before, touched }: Comparison): NodeNotice[] {
  const known = lazy(() => new Set(before.nodes.map(({ spec }) => spec.model_policy?.provider)));
  return touched.flatMap(({ id, spec }): NodeNotice[] => {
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

function fieldNotice(kind: NoticeKind, was: Node, is: NodeModel, ...keys: string[]): NodeNotice {
  return { rule: "node_field_changed", kind, node: is.id, keys, from: valueAt(was, keys), to: valueAt(is.spec, keys) };
}

function modelNotices(was: Node, is: NodeModel): NodeNotice[] {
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
function descriptionNotices(was: NodeModel, is: NodeModel): NodeNotice[] {
  const earlier = new Map(was.tools.list.map(({ name, object }) => [name, object]));
  return is.tools.list.flatMap(({ name: tool, path, object }) => {
    const old = earlier.get(tool);
    if (!old) return [];
    const isOnlyReworded = (key: string) =>
      sameJson(withoutParameterWording(old)[key], withoutParameterWording(object)[key]);
    return ["description", ...PARAMETER_KEYS]
      .filter((key) => canonical(old[key]) !== canonical(object[key]) && (key === "description" || isOnlyReworded(key)))
      .map((key): NodeNotice => {
        const change = { from: old[key], to: object[key] };
        return { rule: "description_changed", kind: "text", node: is.id, tool, keys: [...path, key], ...change };
      });
  });
}

export const NODE_NOTICES: NoticeRules<NodeNotice> = {
  node_field_changed: ({ node, keys, kind, from, to }) => ({
    sentence: changeOf(`${keys.at(-1)} of ${show(node)}`, kind, from, to),
    from,
    to,
    identity: FROZEN.nodeField(node, keys, to),
    path: pathIn({ node }, ...keys),
  }),
  description_changed: ({ node, tool, keys, kind, from, to }) => ({
    sentence: changeOf(
      `description of ${keys.at(-1) === "description" ? "" : "a parameter of "}${show(tool)} on ${show(node)}`,
      kind,
      from,
      to,
    ),
    from,
    to,
    identity: FROZEN.toolDescription(node, tool, to),
    path: pathIn({ node }, ...keys),
  }),
  provider_named: ({ node, provider }) => ({
    sentence: `${show(node)} sends its data to the model provider ${show(provider)}, which no node named before.`,
    to: provider,
    identity: provider,
    path: pathIn({ node }, "model_policy", "provider"),
  }),
  cap_removed: ({ node, cap, from }) => ({
    sentence: `${show(node)} can now run with no ${cap}, which was ${show(from)}.`,
    from,
    identity: cap,
    path: pathIn({ node }, "model_policy", cap),
  }),
};
