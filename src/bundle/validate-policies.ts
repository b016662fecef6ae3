import type { BundleModel } from "../model/bundle.js";
import { unknownKeys } from "../model/defaults.js";
import type { NodeModel } from "../model/node.js";
import { isLevel, patternLimit, UNLIMITED } from "../model/scope.js";
import type { Policies } from "../model/terms.js";
import { toolPolicyPath } from "../model/tool-policy.js";
import { ANNOTATION_KEYS } from "../model/tools.js";
import { LEVELS, rank } from "../schema/orders.js";
import type { Capability } from "../schema/policies.js";
import { SHAPES, type Type } from "../schema/shapes.js";
import { spend } from "../support/budget.js";
import { COST } from "../support/costs.js";
import type { Path } from "../support/pointer.js";
import { isObject, type JsonObject, member } from "../support/values.js";
import { didYouMean, show } from "../support/words.js";
import type { Diagnostics } from "./diagnostics.js";
import { validateRules } from "./validate-rules.js";

const NODE_POLICIES = [...SHAPES.node.fields.values()].filter(({ name }) => name.endsWith("_policy"));
const POLICY_TYPES = new Map(NODE_POLICIES.map(({ name, type }) => [name, type]));

export function validatePolicies({ spec, workflow, nodes, toolPolicy }: BundleModel, found: Diagnostics): void {
  warnOfUnknownKeys(spec.policy, SHAPES.policy, () => ["policy"], found);
  for (const tool of toolPolicy.unreadable.all) {
    const message = `The tool_policy entry of ${show(tool)} is neither a grant nor a denial, so a host may read it as either.`;
    found.warn("unreadable_entry", toolPolicyPath(tool), message, {
      hint: 'Use true or false, or add "allowed": true.',
    });
  }
  for (const [index, { annotations }] of (spec.tool_manifest ?? []).entries()) {
    validateLevel(annotations, () => ["tool_manifest", index, "annotations"], found);
  }
  validateOwner(workflow, () => ["workflow"], found);
  if (workflow.capability_policy || nodes.some(({ tools }) => tools.list.length > 0)) {
    validateToolSurface(nodes, workflow.capability_policy, found);
  }
  for (const node of nodes) {
    validateOwner(node.spec, () => node.path, found, node.id);
    if (node.tools.list.length === 0) continue;
    validateToolSurface([node], node.spec.capability_policy, found, node.id);
    for (const { object, path } of node.tools.list) {
      for (const key of ANNOTATION_KEYS) validateLevel(object[key], () => [...node.path, ...path, key], found, node.id);
    }
  }
}

/** The policies of a node or of the workflow. */
function validateOwner(owner: Policies, path: () => Path, found: Diagnostics, node?: string): void {
  if (found.wantsWarnings) {
    for (const key in owner) {
      const type = POLICY_TYPES.get(key);
      if (type) warnOfUnknownKeys(owner[key as keyof Policies], type, () => [...path(), key], found, node);
    }
  }
  const rules = owner.approval_policy?.rules;
  if (rules) validateRules(rules, [...path(), "approval_policy", "rules"], found, node);
  const policy = owner.capability_policy;
  validateLevel(policy, () => [...path(), "capability_policy"], found, node);
  if (!policy?.tool_annotations) return;
  for (const [tool, annotations] of Object.entries(policy.tool_annotations)) {
    validateLevel(annotations, () => [...path(), "capability_policy", "tool_annotations", tool], found, node);
  }
}

function validateLevel(holder: unknown, path: () => Path, found: Diagnostics, node?: string): void {
  const level = isObject(holder) ? holder.side_effect_level : undefined;
  if (level != null && !isLevel(level)) found.oneOf([...path(), "side_effect_level"], level, LEVELS, node);
}

function warnOfUnknownKeys(policy: unknown, type: Type, path: () => Path, found: Diagnostics, node?: string): void {
  for (const unknown of unknownKeys(policy, type)) {
    const key = unknown.path.at(-1);
    const hint = didYouMean(key, unknown.shape.fields.keys());
    found.warn("unknown_key", [...path(), ...unknown.path], `${show(key)} is not a known key, so it limits nothing.`, {
      node,
      hint,
    });
  }
}

/** Harn's check of the tools that a policy admits against that policy. */
function validateToolSurface(
  nodes: readonly NodeModel[],
  policy: Capability = {},
  found: Diagnostics,
  node?: string,
): void {
  const list = patternLimit(policy.tools);
  const admitted = nodes.flatMap((owner) =>
    owner.tools.list
      .filter(({ name }) => list === UNLIMITED || list.covers(name))
      .map(({ name, object, path }) => {
        const annotations: JsonObject = isObject(object.annotations)
          ? object.annotations
          : (member(policy.tool_annotations, name) ?? {});
        return { name, annotations, place: [...owner.path, ...path] };
      }),
  );
  spend(admitted.length * COST.match);
  const names = new Set<unknown>(admitted.map(({ name }) => name));
  const readsAnything =
    names.has("read_command_output") ||
    admitted.some(({ annotations: { kind } }) => kind === "read" || kind === "search");

  for (const { name, annotations, place } of admitted) {
    const { side_effect_level: level, kind, emits_artifacts, inline_result, result_readers } = annotations;
    const limit = policy.side_effect_level;
    if (isLevel(limit) && rank(LEVELS, level) > rank(LEVELS, limit)) {
      const message = `${show(name)} is annotated ${level}, above the policy's ${limit}.`;
      found.error("tool_above_level", place, message, { path: "workflow", node });
    }
    const hasReader =
      readsAnything || (Array.isArray(result_readers) && result_readers.some((each) => names.has(each)));
    if (kind === "execute" && emits_artifacts === true && inline_result !== true && !hasReader) {
      const hint = "Admit one of its result_readers, or set inline_result.";
      found.error("no_result_reader", place, `No admitted tool can read what ${show(name)} emits.`, {
        path: "workflow",
        node,
        hint,
      });
    }
  }
}
