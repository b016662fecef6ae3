import type { Comparison } from "../../authority/comparison.js";
import type { Gain } from "../../authority/gain.js";
import type { Explainers, Explanation } from "../explanation.js";
import { ASK_EXPLAINERS } from "./asks.js";
import { EDIT_EXPLAINERS } from "./edits.js";
import { MARK_EXPLAINERS } from "./marks.js";
import { NODE_EXPLAINERS } from "./nodes.js";
import { REVIEW_EXPLAINERS } from "./reviews.js";
import { ROUTE_EXPLAINERS } from "./routes.js";
import { RULE_EXPLAINERS } from "./rules.js";
import { RUNTIME_EXPLAINERS } from "./runtimes.js";
import { TERM_EXPLAINERS } from "./terms.js";

/** A new case of `Gain` does not compile until it has a row in one of these. */
export const EXPLAINERS: Explainers<Gain> = {
  ...ASK_EXPLAINERS,
  ...TERM_EXPLAINERS,
  ...RULE_EXPLAINERS,
  ...NODE_EXPLAINERS,
  ...ROUTE_EXPLAINERS,
  ...REVIEW_EXPLAINERS,
  ...MARK_EXPLAINERS,
  ...EDIT_EXPLAINERS,
  ...RUNTIME_EXPLAINERS,
};

export function explainGain<Rule extends Gain["rule"]>(
  gain: Extract<Gain, { rule: Rule }> & { rule: Rule },
  comparison: Comparison,
): Explanation {
  return EXPLAINERS[gain.rule](gain, comparison);
}
