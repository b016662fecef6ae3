import type { RuleGain } from "../../authority/gain.js";
import { hashOf } from "../../json/canonical.js";
import type { ApprovalRule } from "../../model/approval-rules.js";
import type { CandidateOrigin } from "../../model/candidates.js";
import { memoized } from "../../support/memo.js";
import { sorted } from "../../support/order.js";
import { show } from "../../support/words.js";
import { type Explainers, PUT_BACK, placeOf, REMEDY } from "../explanation.js";
import { unrankedChange } from "../unranked.js";

/** Many dropped rules share one list of replacements. */
const hashOfRules = memoized((rules: ApprovalRule[]) => hashOf(sorted(rules.map(({ text }) => text))));

const nameOf = ({ field, value }: CandidateOrigin) => `${field === "rules" ? "the rule" : field} ${show(value)}`;

export const RULE_EXPLAINERS: Explainers<RuleGain> = {
  restricting_rule_dropped: (gain) => ({
    sentence: { can: `make calls without the rule ${show(gain.dropped.value)}` },
    hint: PUT_BACK,
    // Dropping a rule outright is more than replacing it.
    identity: ["gone", gain.dropped.text, hashOfRules(gain.replacements)],
    witness: { calls: [{}] },
    path: placeOf(gain),
    from: gain.dropped.value,
  }),

  allowing_rule_added: (gain) => ({
    sentence: { can: `make calls under the rule ${show(gain.added.value)}` },
    hint: REMEDY,
    identity: ["added", gain.added.text],
    witness: null,
    path: placeOf(gain),
    to: gain.added.value,
  }),

  unknown_rule_dropped: (gain) => ({
    ...unrankedChange("an approval rule", { from: gain.dropped.text, to: undefined }),
    identity: ["gone", gain.dropped.text],
    path: placeOf(gain),
  }),

  unknown_rule_added: (gain) => ({
    ...unrankedChange("an approval rule", { from: undefined, to: gain.added.text }),
    identity: ["an approval rule", gain.added.text],
    path: placeOf(gain),
  }),

  ask_outranks_denial: (gain) => ({
    sentence: { can: `ask for calls that ${show(gain.outranked)} denied, since ${nameOf(gain.ask)} outranks it` },
    hint: "An ask outranks a deny whose source is mode. Ask only about other tools, or make that deny's source policy.",
    identity: ["outranks", gain.ask, gain.outranked],
    witness: null,
    path: placeOf(gain),
    to: gain.ask.value,
  }),

  ask_outranks_reviewers: (gain) => ({
    sentence: { can: `get round the reviewers of ${show(gain.outranked)}, since ${nameOf(gain.ask)} wins over it` },
    hint: "Only the winning ask's reviewers and grant options reach the host. Name the same, or add the ask as a later rule.",
    identity: ["outranks", gain.ask, gain.outranked],
    witness: null,
    path: placeOf(gain),
    to: gain.ask.value,
  }),
};
