// What a node says outside its two policies may carry authority too, such as a command in its metadata. Such settings
// have no better or worse, so any change to one is a gain.

import { keysOfBoth, keysOfEither, sortedUnique } from "../../../util/collections.js";
import { canonical } from "../../../util/json/print.js";
import { type JsonObject, member, type Path, pick, shareMember } from "../../../util/values.js";
import { EXECUTION_KEYS, mainSpellingOf, type NodeModel } from "../model/node.js";
import {
  fieldForm,
  type OpaqueChange,
  type OpaqueValues,
  opaqueChanges,
  SHAPES,
  type TextChange,
  unknownValues,
} from "../model/shapes.js";
import { isWording } from "../model/tools.js";
import { type Explanation, type Gainer, opaqueChange, pathIn, type Rules, unrankedChange } from "./rule.js";

export type NodeSettingGain =
  | ({ rule: "kind_changed" } & TextChange)
  | ({ rule: "outcomes_renamed" } & TextChange)
  | ({ rule: "node_setting_changed" } & OpaqueChange);

/** Metadata that says who approves. A new gate may set it as it likes, since a new gate gives no pass. */
const GATE_KEYS = ["human_gate", "approval_skippable", "reviewers", "quorum"];
const HARMLESS_MODES: unknown[] = ["manual", "compact"];

/** An existing node's `kind`, `mode`, `verify`, unknown keys or metadata with authority change. */
export function opaqueNodeGains(was: NodeModel, is: NodeModel): NodeSettingGain[] {
  if (sharesAllButPolicies(was.spec, is.spec)) return [];
  return [...changedKind(was, is), ...changedSettings(was, is), ...renamedOutcomes(was, is)];
}

const isPolicy = (key: string) => key === "capability_policy" || key === "approval_policy";

const sharesAllButPolicies = (one: object, other: object) =>
  one === other || keysOfEither(one, other).every((key) => isPolicy(key) || shareMember(one, other, key));

/** A node that is new, or that nothing could reach before, sets any of those but a harmless `mode` or gate metadata. */
export function settingsOfNewNode(node: NodeModel): NodeSettingGain[] {
  return opaqueChanges(new Map(), opaqueValuesOf(node, EXECUTION_KEYS))
    .filter(({ keys }) => !(keys[0] === "mode" && HARMLESS_MODES.includes(node.spec.mode)))
    .map((change) => ({ rule: "node_setting_changed", ...change }));
}

const changedKind = (was: NodeModel, is: NodeModel): NodeSettingGain[] =>
  mainSpellingOf(was.kind) === mainSpellingOf(is.kind)
    ? []
    : [{ rule: "kind_changed", from: canonical(was.kind), to: canonical(is.kind) }];

function changedSettings(was: NodeModel, is: NodeModel): NodeSettingGain[] {
  const metadataKeys = metadataKeysOf(was, is);
  // Dropping entries that name no tool cannot hand one over.
  const onlyDropsEntries = is.tools.unreadable.every((text) => was.tools.unreadable.includes(text));
  return opaqueChanges(opaqueValuesOf(was, metadataKeys), opaqueValuesOf(is, metadataKeys))
    .filter(({ keys }) => !(keys[0] === "tools" && onlyDropsEntries))
    .map((change) => ({ rule: "node_setting_changed", ...change }));
}

/** A host may read any key of a gate's metadata: `deadline` and `on_timeout` decide what silence means. */
const metadataKeysOf = (was: NodeModel, is: NodeModel) =>
  was.isGate
    ? keysOfBoth(was.spec.metadata, is.spec.metadata).filter((key) => key !== "approval_prompt")
    : [...EXECUTION_KEYS, ...GATE_KEYS];

/** Those of a node's settings that may not change. */
export const authoritySettingsOf = (node: NodeModel) => [...opaqueValuesOf(node, metadataKeysOf(node, node)).values()];

/** `branch_semantics` names the branch that each outcome takes, so on a gate it could send a refusal down the yes. */
function renamedOutcomes(was: NodeModel, is: NodeModel): NodeSettingGain[] {
  if (!was.isGate) return [];
  const from = fieldForm(was.spec, SHAPES.node, "branch_semantics");
  const to = fieldForm(is.spec, SHAPES.node, "branch_semantics");
  return from === to ? [] : [{ rule: "outcomes_renamed", from, to }];
}

function opaqueValuesOf({ spec, tools }: NodeModel, metadataKeys: readonly string[]): OpaqueValues {
  const isOpaque = (key: string) => !isPolicy(key) && !isWording(spec, key);
  const values = unknownValues(pick(spec, isOpaque), SHAPES.node);
  const add = (keys: Path, text: string) => {
    if (text !== "null") values.set(canonical(keys), { keys, text });
  };
  if (spec.mode != null) add(["mode"], canonical(spec.mode));
  if (spec.verify != null) add(["verify"], canonical(spec.verify, spec, "verify"));
  if (tools.unreadable.length > 0) add(["tools"], `[${sortedUnique(tools.unreadable)}]`);
  if (spec.metadata) for (const key of metadataKeys) add(["metadata", key], metadataText(spec.metadata, key));
  return values;
}

/** Reviewers have no order, and a `human_gate` of false is none. */
function metadataText(metadata: JsonObject, key: string): string {
  const value = member(metadata, key);
  if (key === "reviewers" && Array.isArray(value)) return `[${value.map((each) => canonical(each)).sort()}]`;
  return key === "human_gate" && value === false ? "null" : canonical(value, metadata, key);
}

function changeOfField(field: string, gain: TextChange & Gainer): Explanation {
  return { ...unrankedChange(field, gain), identity: [field, gain.to], path: pathIn(gain, field) };
}

export const NODE_SETTING_RULES: Rules<NodeSettingGain> = {
  kind_changed: { kind: "unranked", explain: (gain) => changeOfField("kind", gain) },
  outcomes_renamed: { kind: "unranked", explain: (gain) => changeOfField("branch_semantics", gain) },
  node_setting_changed: {
    kind: "unranked",
    explain: (gain) => ({ ...opaqueChange(gain, pathIn(gain)), identity: ["", gain.keys, gain.to] }),
  },
};
