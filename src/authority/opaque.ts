import { canonical } from "../json/canonical.js";
import { fieldForm, unknownKeys } from "../model/defaults.js";
import type { NodeModel } from "../model/node.js";
import { SHAPES, type Type } from "../schema/shapes.js";
import { sorted } from "../support/order.js";
import { dotted, type Path } from "../support/pointer.js";
import { omit } from "../support/values.js";
import { show } from "../support/words.js";
import { type Gain, named, unranked, withWholeIds } from "./gain.js";

// What a node says outside its two policies that may carry authority and has no order.

/** Metadata with which Harn runs commands or picks a checkout. */
const EXECUTION_KEYS = ["execution", "worker_session_id", "command_spec", "command_tool", "command_args"];
/** Metadata that says who approves. A new gate may set it as it likes, since a new gate gives no pass. */
const GATE_KEYS = ["human_gate", "approval_skippable", "reviewers", "quorum"];
const HARMLESS_MODES = ["manual", "compact"];

/** Values as JSON text, by their place. */
export type Settings = Map<string, { path: Path; text: string }>;

export function unknownSettings(value: unknown, type: Type): Settings {
  return new Map(unknownKeys(value, type).map(({ path, text }) => [canonical(path), { path, text }]));
}

export function settingChanges(before: Settings, after: Settings, base: Path = [], owner = named("")): Gain[] {
  return sorted([...before.keys(), ...after.keys()]).flatMap((place) => {
    const was = before.get(place);
    const is = after.get(place);
    const { path = [] } = is ?? was ?? {};
    if (was?.text === is?.text) return [];
    const gain = unranked(show(dotted(path)) + owner.name, [...base, ...path], was?.text, is?.text);
    return { ...gain, what: withWholeIds([owner.name, path, is?.text ?? null], owner.ids), isOmission: !is };
  });
}

function opaqueSettings({ spec, tools }: NodeModel, metadataKeys: readonly string[]): Settings {
  const settings = unknownSettings(omit(spec, "capability_policy", "approval_policy"), SHAPES.node);
  const add = (path: Path, text: string) => text !== "null" && settings.set(canonical(path), { path, text });
  add(["mode"], canonical(spec.mode));
  add(["verify"], canonical(spec.verify, spec, "verify"));
  if (tools.unreadable.length > 0) add(["tools"], `[${sorted(tools.unreadable)}]`);
  for (const key of spec.metadata ? metadataKeys : []) {
    const value = spec.metadata?.[key];
    if (key === "reviewers" && Array.isArray(value))
      add(["metadata", key], `[${value.map((each) => canonical(each)).sort()}]`);
    else if (key !== "human_gate" || value !== false) add(["metadata", key], canonical(value, spec.metadata, key));
  }
  return settings;
}

export function opaqueChanges(was: NodeModel, is: NodeModel): Gain[] {
  if (was.spec === is.spec) return [];
  const keys = [...EXECUTION_KEYS, ...GATE_KEYS];
  const before = opaqueSettings(was, keys);
  const after = opaqueSettings(is, keys);
  // Dropping entries that name no tool cannot hand one over.
  const gaveUp = is.tools.unreadable.every((text) => was.tools.unreadable.includes(text));
  const changes = settingChanges(before, after).filter(({ path }) => !(gaveUp && path[0] === "tools"));
  const ofKind = was.kind === is.kind ? [] : [unranked("kind", ["kind"], canonical(was.kind), canonical(is.kind))];
  return [...ofKind, ...changes, ...renamedOutcomes(was, is)];
}

/** `branch_semantics` names the branch that each outcome takes, so on a gate it could send a refusal down the yes. */
function renamedOutcomes(was: NodeModel, is: NodeModel): Gain[] {
  if (!was.isGate) return [];
  const [from, to] = [was, is].map(({ spec }) => fieldForm(spec, SHAPES.node, "branch_semantics"));
  return from === to ? [] : [unranked("branch_semantics", ["branch_semantics"], from, to)];
}

/** For a node that is new, or that nothing could reach before. */
export function opaqueOnArrival(node: NodeModel): Gain[] {
  return settingChanges(new Map(), opaqueSettings(node, EXECUTION_KEYS)).filter(
    ({ path, to }) => !(path[0] === "mode" && HARMLESS_MODES.includes(String(to))),
  );
}
