import type { NodeModel } from "../model/node.js";
import { type Ask, askValue } from "../model/scope.js";
import type { NoticeKind, WideningKind } from "../schema/kinds.js";
import type { Call } from "../schema/requests.js";
import { spend } from "../support/budget.js";
import { COST } from "../support/costs.js";
import type { Path } from "../support/pointer.js";
import { isCutWhenShown, show } from "../support/words.js";

/** One thing that is newly possible. Read backwards, it is one thing given up. */
export interface Gain {
  kind: WideningKind;
  /** Completes "… can now …" and "… can no longer …". */
  ability: string;
  /** The whole sentence, and its reverse, where the ability does not make one. */
  detail?: string;
  loss?: string;
  /** What is gained. With the kind and the node it makes the fingerprint, so it must grow when the grant does. */
  what: unknown;
  /** In the result. Until the gain is put `on` a node, it is from that node. */
  path: Path;
  node?: string;
  from?: unknown;
  to?: unknown;
  hint?: string;
  /** What a ceiling must cover to allow it. Without one, no ceiling can. */
  ask?: Ask;
  /** The ceiling's bound is exceeded, by this change or already before it. */
  excess?: "new" | "preexisting";
  /** A limit was left out, as happens when an update replaces a policy. */
  isOmission?: boolean;
  /** The tools that the gain is about, and the earlier holder that it falls short of. */
  tools?: string[];
  like?: string;
  /** The `tool_policy` entry that makes the gain. It is in the fingerprint, since a grant is more than a mention. */
  entry?: unknown;
  /** Places whose author is to blame, likeliest first, if not `path`. */
  causes?: Path[];
  /** Calls that may show the gain. Each is completed with a node and a tool. */
  probes?: Partial<Call>[];
  route?: { route: string[]; gates: string[] };
}

export interface Notice {
  kind: NoticeKind;
  detail: string;
  path: Path;
  node?: string;
  from?: unknown;
  to?: unknown;
  /** What changed, for the fingerprint, where `to` does not say. */
  what: unknown;
}

function abilityOf(ask: Ask): string {
  const value = show(askValue(ask));
  switch (ask.kind) {
    case "tool":
      return ask.value === "*" ? "use any tool" : `use the tool ${value}`;
    case "capability":
      return ask.operation === null ? `use every operation of ${show(ask.value)}` : `use the capability ${value}`;
    case "side_effect_level":
      return `have side effects up to ${value}`;
    case "workspace_root":
      return `work in ${value}`;
    case "read_only_root":
      return `read ${value}`;
    case "recursion_limit":
      return `nest to depth ${value}`;
  }
}

function probesOf(ask: Ask): Partial<Call>[] {
  switch (ask.kind) {
    case "tool":
      return [{ tool: ask.value }];
    case "capability":
      return [{ capability: `${ask.value}.${ask.operation ?? "anything"}` }];
    case "side_effect_level":
      return [{ side_effect_level: ask.value as Call["side_effect_level"] }];
    case "workspace_root":
      return [{ path: ask.value }];
    default:
      return [];
  }
}

export function gainOf(ask: Ask, path: Path, from?: unknown): Gain {
  spend(COST.finding);
  const what = ask.kind === "capability" ? [ask.value, ask.operation] : [ask.value];
  return { kind: ask.kind, ability: abilityOf(ask), what, path, from, to: askValue(ask), ask, probes: probesOf(ask) };
}

/** A `what` that has these ids only as a sentence shows them. If that cuts one short, they are added whole. */
export const withWholeIds = (what: unknown[], ids: string[]): unknown[] =>
  ids.some(isCutWhenShown) ? [...what, ids] : what;

/** What a finding calls its subject, and the ids that those words show. */
export interface Named {
  name: string;
  ids: string[];
}

export const named = (name: string, ...ids: string[]): Named => ({ name, ids });

/** A change that has no order. `from` and `to` are JSON text, or undefined for a setting that is not there. */
export function unranked(subject: string | Named, path: Path, from: string | undefined, to: string | undefined): Gain {
  const { name, ids } = typeof subject === "string" ? named(subject) : subject;
  spend(COST.finding);
  const verb = from === undefined ? "is new" : to === undefined ? "is gone" : "changed";
  return {
    kind: "unranked",
    ability: `${name} ${verb}, and what that allows cannot be ranked`,
    what: withWholeIds([name, to ?? null], ids),
    path,
    from: from && JSON.parse(from),
    to: to && JSON.parse(to),
  };
}

/** A copy with some fields set. Gains come in many shapes, for which a spread is several times slower. */
export const amended = (gain: Gain, fields: Partial<Gain>): Gain => Object.assign({}, gain, fields);

/** Puts a gain on its node. */
export function on(node: NodeModel, gain: Gain): Gain {
  const { ask, what } = gain;
  // Holding a tool is more than being allowed it, and a tool is what its definition makes it.
  const isNamedTool = ask?.kind === "tool" && what !== null;
  const exactly = isNamedTool ? [what, node.holds.covers(ask.value), node.definitionOf(ask.value)] : what;
  return amended(gain, { node: node.id, path: [...node.path, ...gain.path], what: exactly });
}
