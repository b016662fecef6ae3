// What a rule is made of.

import type { Link } from "../../../graph/graph.js";
import type { Witness } from "../../../schema/findings.js";
import type { WideningKind } from "../../../schema/kinds.js";
import type { Call } from "../../../schema/requests.js";
import { COST, spend } from "../../../util/budget.js";
import type { Path } from "../../../util/values.js";
import type { Permission } from "../../permissions.js";
import type { Comparison } from "../comparison.js";

/** All that is known of one rule, beside the function that finds its gains. */
interface Rule<Gain> {
  /** The kind under which a report lists it. */
  kind: FixedOrByGain<WideningKind, Gain>;
  /** What a ceiling must name to allow it. Without this, no ceiling can. */
  permission?: (gain: Gain) => Permission | undefined;
  /** For a rule about policies: the policy and the field that it reads. */
  field?: FixedOrByGain<string[], Gain>;
  /** Something was left out, as happens when an update replaces a whole policy. */
  isOmission?: FixedOrByGain<boolean, Gain>;
  explain: (gain: Gain, comparison: Comparison) => Explanation;
}

type FixedOrByGain<Value, Gain> = Value | ((gain: Gain) => Value);

/** One rule for each case of a union of gains. A new case does not compile until it has one. */
export type Rules<Gain extends { rule: string }> = {
  [Name in Gain["rule"]]: Rule<Extract<Gain, { rule: Name }> & Gainer>;
};

/** The questions that can be asked about any gain of these rules. */
export function questionsAbout<Gain extends { rule: string }>(rules: Rules<Gain>) {
  const ruleOf = (gain: Gain) => rules[gain.rule as Gain["rule"]] as unknown as Rule<Gain>;
  const read = <Value>(entry: FixedOrByGain<Value, Gain>, gain: Gain) =>
    entry instanceof Function ? entry(gain) : entry;
  const fieldOf = (gain: Gain): string[] => read(ruleOf(gain).field ?? [], gain);
  return {
    kindOf: (gain: Gain): WideningKind => read(ruleOf(gain).kind, gain),
    permissionOf: (gain: Gain): Permission | undefined => ruleOf(gain).permission?.(gain),
    fieldOf,
    isOmission: (gain: Gain): boolean => read(ruleOf(gain).isOmission ?? false, gain),
    explain: (gain: Gain & Gainer, comparison: Comparison): Explanation & { path: Path } => ({
      path: pathIn(gain, ...fieldOf(gain)),
      ...ruleOf(gain).explain(gain, comparison),
    }),
  };
}

export const permissionToUse = ({ tool }: { tool: string }): Permission => ({ kind: "tool", value: tool });

/** Whose gain it is. */
export interface Gainer {
  /** Without one, it is the bundle's, or that of the workflow's own policies. */
  node?: string;
  /** For a gain of the workflow's policies: the first node that inherits it, on which a call can prove it. */
  inheritedBy?: string;
  /** For a new holder: the tool that it takes, and the earlier holder that it falls short of. */
  holding?: { tool: string; like?: string };
  /** For a node that nothing could reach before: the new edge or start that leads to it. */
  reachedBy?: Path;
}

/** Says whose gains these are. They are paid for here, where a few shared policies can become many gains. */
export function gainedBy<Gain extends object>(gainer: Gainer, gains: readonly Gain[]): (Gain & Gainer)[] {
  spend(gains.length * COST.gain);
  return gains.map((gain) => Object.assign({}, gain, gainer));
}

/** All that a report says of one gain. */
export interface Explanation {
  sentence: Sentence;
  /** The default is the kind's remedy, or to copy the setting of the earlier holder. */
  hint?: Hint;
  /** What is gained. It makes the fingerprint, so it must grow when the gain does, and never change once released. */
  identity: unknown;
  /** Left out where no call or route could show the gain. */
  witness?: Evidence;
  /** Its place in the result. The default is the rule's `field`. */
  path?: Path;
  from?: unknown;
  to?: unknown;
  /** Places whose author is to blame, likeliest first, if not that of `path`. */
  suspects?: Path[];
}

export type Sentence = {
  /** The whole sentence for the reverse change, where "can no longer" would not make one. */
  loss?: string;
} & (
  | {
      /** Completes "… can now …" and "… can no longer …". */
      can: string;
      /** The route by which it can. */
      route?: readonly Link[];
      /** What follows from that, as the end of the sentence. It takes a search, which a loss does not need. */
      consequence?: () => string;
    }
  | { says: string }
  | {
      /** What changed in a way that has no order. */
      unranked: string;
    }
);

/** As a hint: a setting that was left out of a policy is to be put back. */
export const PUT_BACK = Symbol("put back");

type Hint = string | typeof PUT_BACK;

/** A route that shows the gain, or calls that may. Each call is completed with a node and a tool. */
type Evidence = Exclude<Witness, { call: unknown }> | { calls: Partial<Call>[] };

/** A place in the gainer's node, or else in the workflow. */
export const pathIn = ({ node }: Gainer, ...keys: Path): Path =>
  node === undefined ? ["workflow", ...keys] : ["workflow", "nodes", node, ...keys];
