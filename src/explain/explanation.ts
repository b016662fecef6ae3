import type { Comparison } from "../authority/comparison.js";
import type { Gain, Gainer, TermGain } from "../authority/gain.js";
import { fieldOf } from "../authority/terms/traits.js";
import type { Link } from "../model/graph.js";
import type { Witness } from "../schema/findings.js";
import type { Call } from "../schema/requests.js";
import type { Path } from "../support/pointer.js";

/** All that a report says of one gain. */
export interface Explanation {
  sentence: Sentence;
  hint: Hint;
  /** What is gained. It makes the fingerprint, so it must grow when the gain does, and never change once released. */
  identity: unknown;
  /** Null where no call or route could show the gain. */
  witness: Evidence | null;
  /** Its place in the result. */
  path: Path;
  from?: unknown;
  to?: unknown;
  /** Places whose author is to blame, likeliest first, if not that of `path`. */
  suspects?: Path[];
}

/** An explanation for every case of a union of gains. */
export type Explainers<Cases extends Gain> = {
  [Rule in Cases["rule"]]: (gain: Extract<Gain, { rule: Rule }>, comparison: Comparison) => Explanation;
};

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

/** The kind's usual remedy, or to copy the setting of the earlier holder. */
export const REMEDY = Symbol("remedy");
/** The same, but a setting that was left out of a policy is to be put back. */
export const PUT_BACK = Symbol("put back");
export type Hint = string | typeof REMEDY | typeof PUT_BACK;

/** A route that shows the gain, or calls that may. Each call is completed with a node and a tool. */
export type Evidence = Exclude<Witness, { call: unknown }> | { calls: Partial<Call>[] };

/** A place in the gainer's node, or else in the workflow. */
export const pathIn = ({ node }: Gainer, ...keys: Path): Path =>
  node === undefined ? ["workflow", ...keys] : ["workflow", "nodes", node, ...keys];

/** The field in which a gain in terms lies. */
export const placeOf = (gain: TermGain & Gainer): Path => pathIn(gain, ...fieldOf(gain));
