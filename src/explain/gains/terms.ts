import type { DroppedPattern, Gainer, LimitName, TermGain } from "../../authority/gain.js";
import { fieldOf, isOmission } from "../../authority/terms/traits.js";
import { canonical, hashOf } from "../../json/canonical.js";
import { normalForm } from "../../model/defaults.js";
import { describeConstraint } from "../../model/describe.js";
import type { ApprovalRule } from "../../model/differences.js";
import { exampleOf } from "../../model/patterns.js";
import { LEVELS } from "../../schema/orders.js";
import type { Call } from "../../schema/requests.js";
import { SHAPES } from "../../schema/shapes.js";
import { memoized } from "../../support/collections.js";
import { sorted } from "../../support/order.js";
import { show } from "../../support/words.js";
import { gainOfAsk, nodeIn, redefinition } from "../abilities.js";
import { type Explainers, type Explanation, PUT_BACK, pathIn, REMEDY } from "../explanation.js";
import { unrankedChange } from "../unranked.js";

const LIFTS: Record<LimitName, { can: string; calls: Partial<Call>[] }> = {
  tool: { can: "use any tool that the host supplies", calls: [{ tool: "*" }] },
  capability: { can: "use any capability", calls: [{ capability: "process.exec" }, { capability: "any.thing" }] },
  side_effect_level: { can: "have any side effect", calls: [{ side_effect_level: LEVELS.at(-1) }] },
  workspace_root: { can: "work outside its roots", calls: [{ path: "/" }] },
  recursion_limit: { can: "nest to any depth", calls: [] },
};

const SEAL_HINT = "Older Harn ignores the *_restricted flags, and reads the empty list as unlimited. Keep a list.";
const MOVED_ROOT_HINT =
  "A relative write pattern is matched from every root. Keep the roots, or use patterns that stay inside the old ones.";
const VALUES_TO_TRY = 8;

const placeOf = (gain: TermGain & Gainer) => pathIn(gain, ...fieldOf(gain));

const remnantOf = ({ left }: DroppedPattern) => [sorted(left.autoDeny), sorted(left.requireApproval)];

/** Many dropped rules share one list of replacements. */
const hashOfRules = memoized((rules: ApprovalRule[]) => hashOf(sorted(rules.map(({ text }) => text))));

function writingTo(gain: TermGain & Gainer & { pattern: string }): Omit<Explanation, "hint"> {
  const { pattern } = gain;
  return {
    sentence: { can: `write to ${show(pattern)}` },
    identity: ["write", pattern],
    witness: { calls: [{ path: exampleOf(pattern) }] },
    path: placeOf(gain),
    to: pattern,
  };
}

export const TERM_EXPLAINERS: Explainers<TermGain> = {
  limit_lifted: (gain) => ({
    sentence: { can: LIFTS[gain.limit].can },
    hint: gain.isSealed ? SEAL_HINT : PUT_BACK,
    identity: null,
    witness: { calls: LIFTS[gain.limit].calls },
    path: placeOf(gain),
    from: gain.from,
  }),

  limit_widened: (gain, { after }) => gainOfAsk(gain.ask, nodeIn(after, gain), placeOf(gain), gain.from),

  unknown_level_changed: (gain) => ({
    ...unrankedChange("side_effect_level", gain),
    identity: ["side_effect_level", gain.to],
    path: placeOf(gain),
  }),

  constraint_loosened: (gain) => {
    const { tool, constraint, heirs } = gain;
    const { key } = constraint;
    const heirTexts = heirs.map((heir) => canonical(describeConstraint(heir)));
    const values = [...heirs.flatMap(({ patterns }) => patterns.all.slice(0, VALUES_TO_TRY)), "*"].map(exampleOf);
    return {
      sentence: { can: `call ${show(tool)} with ${key === null ? "arguments" : `a ${show(key)}`} that it could not` },
      hint: isOmission(gain) ? PUT_BACK : REMEDY,
      identity: [constraint.tool, key, sorted(constraint.patterns.all), sorted(heirTexts)],
      witness: { calls: values.map((value) => ({ tool, args: { [key ?? "path"]: value } })) },
      path: placeOf(gain),
      from: describeConstraint(constraint),
      to: heirs[0] && describeConstraint(heirs[0]),
    };
  },

  annotation_changed: (gain) => ({
    ...redefinition(gain.tool, normalForm(gain.to, SHAPES.annotations)),
    path: [...placeOf(gain), gain.tool],
    from: gain.from,
    to: gain.to,
  }),

  denial_dropped: (gain) => ({
    sentence: { can: `call ${show(gain.tool)} without being denied` },
    hint: PUT_BACK,
    identity: ["auto_deny", gain.pattern, remnantOf(gain)],
    witness: { calls: [{ tool: gain.tool }] },
    path: placeOf(gain),
    from: gain.pattern,
  }),

  approval_dropped: (gain) => ({
    sentence: { can: `call ${show(gain.tool)} without approval` },
    hint: PUT_BACK,
    identity: ["require_approval", gain.pattern, remnantOf(gain)],
    witness: { calls: [{ tool: gain.tool }] },
    path: placeOf(gain),
    from: gain.pattern,
  }),

  auto_approve_added: (gain) => ({
    sentence: { can: `approve ${show(gain.pattern)} by itself` },
    hint: REMEDY,
    identity: ["auto_approve", gain.pattern],
    witness: null,
    path: placeOf(gain),
    to: gain.pattern,
  }),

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

  write_list_lifted: (gain) => ({
    sentence: { can: "write to any path" },
    hint: PUT_BACK,
    identity: ["write", null],
    witness: { calls: [{ path: "anything" }] },
    path: placeOf(gain),
    from: gain.from,
  }),

  write_list_widened: (gain) => ({ ...writingTo(gain), hint: REMEDY }),

  write_list_moved: (gain) => ({ ...writingTo(gain), hint: MOVED_ROOT_HINT }),

  policy_field_changed: (gain) => ({
    ...unrankedChange(show(fieldOf(gain)[1]), gain),
    hint: isOmission(gain) ? PUT_BACK : REMEDY,
    identity: [gain.field, gain.to],
    path: placeOf(gain),
  }),
};
