import { AUTH_LEVELS, LEVELS, rank } from "../../../schema/orders.js";
import type { Capability } from "../../../schema/policies.js";
import { COST, spend } from "../../../util/limits.js";
import { chooseFrom, didYouMean, show } from "../../../util/text.js";
import { isObject, type JsonObject, member, type Path } from "../../../util/values.js";
import { isLevel, patternLimit, UNLIMITED } from "../../permissions.js";
import { readRule } from "../model/approval-rules.js";
import type { BundleModel } from "../model/bundle.js";
import type { Policies } from "../model/effective-policy.js";
import type { NodeModel } from "../model/node.js";
import * as runtime from "../model/runtime-settings.js";
import { SHAPES, type Type, unknownKeys } from "../model/shapes.js";
import { ANNOTATION_KEYS, toolPolicyPath } from "../model/tools.js";
import type { Diagnostics } from "./diagnostics.js";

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
    const message = `${show(key)} is not a known key, so it limits nothing.`;
    found.warn("unknown_key", [...path(), ...unknown.path], message, { node, hint });
  }
}

/** Harn's check of the tools that a policy admits against that policy. */
function validateToolSurface(nodes: readonly NodeModel[], policy: Capability = {}, found: Diagnostics, node?: string) {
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
      const message = `No admitted tool can read what ${show(name)} emits.`;
      found.error("no_result_reader", place, message, { path: "workflow", node, hint });
    }
  }
}

/** One rule that Harn cannot read makes it refuse the bundle, or drop a new node's whole approval policy. */
function validateRules(rules: unknown[], path: Path, found: Diagnostics, node?: string): void {
  for (const [index, rule] of rules.entries()) {
    const reading = readRule(rule);
    if (!("cause" in reading)) continue;
    const { cause, hint } = reading;
    found.error("unreadable_rule", [...path, index], `Harn cannot read this approval rule: ${cause}.`, { node, hint });
  }
}

// These settings sit in places that Harn leaves free, so a bad one makes the bundle invalid, not the request malformed.

type Check = (value: unknown, place: Path, found: Diagnostics) => void;

const must =
  (holds: (value: unknown) => boolean, what: string): Check =>
  (value, place, found) => {
    if (!holds(value)) found.error("bad_value", place, `${show(place.at(-1))} must be ${what}, not ${show(value)}.`);
  };

const flag = must((value) => typeof value === "boolean", "true or false");
const amount = must((value) => typeof value === "number" && value >= 0, "a number of 0 or more");
const anyObject = must(isObject, "an object");
const oneOf =
  (valid: readonly string[]): Check =>
  (value, place, found) =>
    found.oneOf(place, value, valid);

const listOf =
  (check: Check): Check =>
  (value, place, found) => {
    must(Array.isArray, "a list")(value, place, found);
    if (Array.isArray(value)) for (const [index, item] of value.entries()) check(item, [...place, index], found);
  };

function checkGiven(checks: Record<string, Check>, object: JsonObject, place: Path, found: Diagnostics): void {
  for (const [key, check] of Object.entries(checks))
    if (object[key] != null) check(object[key], [...place, key], found);
}

const objectOf =
  (checks: Record<string, Check>): Check =>
  (value, place, found) => {
    anyObject(value, place, found);
    if (!isObject(value)) return;
    checkGiven(checks, value, place, found);
    for (const key of Object.keys(value).filter((each) => !Object.hasOwn(checks, each))) {
      found.error("unknown_key", [...place, key], `Unknown key ${show(key)}.`, {
        hint: chooseFrom(key, Object.keys(checks)),
      });
    }
  };

const amounts = (keys: readonly string[]) => objectOf(Object.fromEntries(keys.map((key) => [key, amount])));

const TERMS = { auth_level: oneOf(AUTH_LEVELS), composes: flag, effect: oneOf(runtime.EFFECTS) };

const checkSettings = objectOf({
  visibility: oneOf(runtime.VISIBILITIES),
  budgets: amounts(runtime.BUDGETS),
  pricing: amounts(runtime.PRICES),
  tool_access: oneOf(runtime.TOOL_ACCESS),
  backends: listOf(
    objectOf({
      name: must((value) => typeof value === "string", "a string"),
      enforces: listOf(oneOf(runtime.TOOL_ACCESS)),
    }),
  ),
  allow_unenforced_tools: flag,
  opaque: anyObject,
});

export function validateRuntimeSettings({ spec, toolPolicy }: BundleModel, found: Diagnostics): void {
  for (const [tool, { value }] of toolPolicy.entries) {
    if (isObject(value)) checkGiven(TERMS, value, ["policy", "tool_policy", tool], found);
  }
  if (spec.metadata?.patchgate == null) return;
  checkSettings(spec.metadata.patchgate, runtime.SETTINGS_PATH, found);

  const settings = runtime.runtimeSettings(spec);
  const unpriced = runtime.PRICES.filter((price) => !settings.pricing[price]);
  if (settings.budgets.max_cost_usd != null && unpriced.length > 0) {
    const message = `max_cost_usd limits nothing without pricing above 0 for ${unpriced.join(" and ")}.`;
    found.error("missing", [...runtime.SETTINGS_PATH, "pricing"], message);
  }
  const names = new Set<string>();
  for (const { name, position } of settings.backends) {
    found.unique([...runtime.SETTINGS_PATH, "backends", position, "name"], name, names);
  }
  if (settings.backends.length > 0 && !settings.backends.some((backend) => runtime.canRun(settings, backend))) {
    const hint = "List a backend that enforces tool_access.";
    found.error("no_backend", [...runtime.SETTINGS_PATH, "backends"], "None of the backends can run.", { hint });
  }
}
