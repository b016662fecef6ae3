import { canonical } from "../json/canonical.js";
import { fieldForm } from "../model/defaults.js";
import type { NodeModel } from "../model/node.js";
import { mainSpellingOf } from "../model/node-kinds.js";
import { type OpaqueValues, opaqueChanges, unknownValues } from "../model/opaque.js";
import { isWording } from "../model/wording.js";
import { SHAPES } from "../schema/shapes.js";
import { keysOfBoth, keysOfEither, sorted } from "../support/order.js";
import type { Path } from "../support/pointer.js";
import { type JsonObject, member, pick, shareMember } from "../support/values.js";
import type { NodeGain } from "./gain.js";

// What a node says outside its two policies that may carry authority, and has no order.

/** Metadata with which Harn runs commands or picks a checkout. */
const EXECUTION_KEYS = ["execution", "worker_session_id", "command_spec", "command_tool", "command_args"];
/** Metadata that says who approves. A new gate may set it as it likes, since a new gate gives no pass. */
const GATE_KEYS = ["human_gate", "approval_skippable", "reviewers", "quorum"];
const HARMLESS_MODES: unknown[] = ["manual", "compact"];

/** It sets `verify`, or metadata that runs commands. */
export const runsCommands = ({ spec }: NodeModel): boolean =>
  spec.verify != null || EXECUTION_KEYS.some((key) => member(spec.metadata, key) != null);

/** An existing node's `kind`, `mode`, `verify`, unknown keys or metadata with authority change. */
export function opaqueNodeGains(was: NodeModel, is: NodeModel): NodeGain[] {
  if (sharesAllButPolicies(was.spec, is.spec)) return [];
  return [...changedKind(was, is), ...changedSettings(was, is), ...renamedOutcomes(was, is)];
}

const isPolicy = (key: string) => key === "capability_policy" || key === "approval_policy";

const sharesAllButPolicies = (one: object, other: object) =>
  one === other || keysOfEither(one, other).every((key) => isPolicy(key) || shareMember(one, other, key));

/** A node that is new, or that nothing could reach before, sets any of those but a harmless `mode` or gate metadata. */
export function opaqueGainsOnArrival(node: NodeModel): NodeGain[] {
  return opaqueChanges(new Map(), opaqueValuesOf(node, EXECUTION_KEYS))
    .filter(({ keys }) => !(keys[0] === "mode" && HARMLESS_MODES.includes(node.spec.mode)))
    .map((change) => ({ rule: "node_setting_changed", ...change }));
}

const changedKind = (was: NodeModel, is: NodeModel): NodeGain[] =>
  mainSpellingOf(was.kind) === mainSpellingOf(is.kind)
    ? []
    : [{ rule: "kind_changed", from: canonical(was.kind), to: canonical(is.kind) }];

function changedSettings(was: NodeModel, is: NodeModel): NodeGain[] {
  const metadataKeys = was.isGate ? gateMetadataKeys(was, is) : [...EXECUTION_KEYS, ...GATE_KEYS];
  // Dropping entries that name no tool cannot hand one over.
  const onlyDropsEntries = is.tools.unreadable.every((text) => was.tools.unreadable.includes(text));
  return opaqueChanges(opaqueValuesOf(was, metadataKeys), opaqueValuesOf(is, metadataKeys))
    .filter(({ keys }) => !(keys[0] === "tools" && onlyDropsEntries))
    .map((change) => ({ rule: "node_setting_changed", ...change }));
}

/** A host may read any key of a gate's metadata: `deadline` and `on_timeout` decide what silence means. */
const gateMetadataKeys = (was: NodeModel, is: NodeModel) =>
  keysOfBoth(was.spec.metadata, is.spec.metadata).filter((key) => key !== "approval_prompt");

/** `branch_semantics` names the branch that each outcome takes, so on a gate it could send a refusal down the yes. */
function renamedOutcomes(was: NodeModel, is: NodeModel): NodeGain[] {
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
  if (tools.unreadable.length > 0) add(["tools"], `[${sorted(tools.unreadable)}]`);
  if (spec.metadata) for (const key of metadataKeys) add(["metadata", key], metadataText(spec.metadata, key));
  return values;
}

/** Reviewers have no order, and a `human_gate` of false is none. */
function metadataText(metadata: JsonObject, key: string): string {
  const value = member(metadata, key);
  if (key === "reviewers" && Array.isArray(value)) return `[${value.map((each) => canonical(each)).sort()}]`;
  return key === "human_gate" && value === false ? "null" : canonical(value, metadata, key);
}
