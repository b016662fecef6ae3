import type { DroppedPattern, Gainer, LimitName, RuleGain, TermGain } from "../../authority/gain.js";
import { fieldOf, isOmission } from "../../authority/terms/traits.js";
import { canonical } from "../../json/canonical.js";
import type { BundleModel } from "../../model/bundle.js";
import { normalForm } from "../../model/defaults.js";
import { describeConstraint } from "../../model/describe.js";
import type { TextChange } from "../../model/differences.js";
import { covers, exampleOf } from "../../model/patterns.js";
import { FIELD_OF } from "../../model/scope.js";
import { LEVELS } from "../../schema/orders.js";
import type { Call } from "../../schema/requests.js";
import { SHAPES } from "../../schema/shapes.js";
import { sorted } from "../../support/order.js";
import { show, showWhole } from "../../support/words.js";
import { gainOfAsk, nodeIn, redefinition } from "../abilities.js";
import { type Explainers, type Explanation, PUT_BACK, placeOf, REMEDY, type Sentence } from "../explanation.js";
import { sandboxAsReleased } from "../identity.js";
import { unrankedChange } from "../unranked.js";

/** `limit` is the loss: a first limit leaves all that it names, so "can no longer have any" would mislead. */
const LIFTS: Record<LimitName, { can: string; limit: string; calls: Partial<Call>[] }> = {
  tool: { can: "use any tool that the host supplies", limit: "the tools", calls: [{ tool: "*" }] },
  capability: {
    can: "use any capability",
    limit: "the capabilities",
    calls: [{ capability: "process.exec" }, { capability: "any.thing" }],
  },
  side_effect_level: {
    can: "have any side effect",
    limit: "side effects up to",
    calls: [{ side_effect_level: LEVELS.at(-1) }],
  },
  workspace_root: { can: "work outside its roots", limit: "the roots", calls: [{ path: "/" }] },
  recursion_limit: { can: "nest to any depth", limit: "a depth of", calls: [] },
};

function limitedTo({ node }: Gainer, what: string, limit: unknown): string {
  const subject = node === undefined ? "The workflow" : show(node);
  const isEmpty = ["[]", "{}"].includes(show(limit));
  return isEmpty && what.startsWith("the ")
    ? `${subject} now has no ${what.slice(4)}.`
    : `${subject} is now limited to ${what} ${show(limit)}.`;
}

const SEAL_HINT = "Older Harn ignores the *_restricted flags, and reads the empty list as unlimited. Keep a list.";
const MOVED_ROOT_HINT =
  "A relative write pattern is matched from every root. Keep the roots, or use patterns that stay inside the old ones.";
const LONE_LIST_HINT =
  "With no entry in common with the workflow's write list, Harn lets the node's stand alone. Keep one of the workflow's entries.";
const VALUES_TO_TRY = 8;

const remnantOf = ({ left }: DroppedPattern) => [sorted(left.autoDeny), sorted(left.requireApproval)];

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

function releasedTextOf(gain: Gainer & TextChange & { field: string }, after: BundleModel): string | undefined {
  if (gain.field !== "capability_policy.process_sandbox" || gain.to === undefined) return gain.to;
  const written = [nodeIn(after, gain)?.spec, after.workflow].map((owner) => owner?.capability_policy?.process_sandbox);
  const sandbox = written.find((each) => normalForm(each, SHAPES.processSandbox) === gain.to);
  return sandbox ? sandboxAsReleased(sandbox) : gain.to;
}

/** It names every added value: the one that matters may be the last. */
function looserConstraint(gain: Extract<TermGain, { rule: "constraint_loosened" }> & Gainer): Sentence {
  const { tool, constraint, heirs } = gain;
  const argument = constraint.key === null ? "argument" : show(constraint.key);
  const left = heirs.filter((heir) => covers(heir.tool, tool));
  if (left.length === 0) {
    const loss = limitedTo(gain, `calling ${show(tool)} with the ${argument}`, constraint.patterns.all);
    return { can: `call ${show(tool)} with any ${argument}`, loss };
  }
  const added = [...new Set(left.flatMap(({ patterns }) => patterns.all))].filter(
    (each) => !constraint.patterns.covers(each),
  );
  return { can: `call ${show(tool)} with the ${argument} ${added.map(showWhole).join(" or ")}` };
}

export const TERM_EXPLAINERS: Explainers<Exclude<TermGain, RuleGain>> = {
  limit_lifted: (gain) => ({
    sentence: { can: LIFTS[gain.limit].can, loss: limitedTo(gain, LIFTS[gain.limit].limit, gain.from) },
    hint: gain.isSealed ? SEAL_HINT : PUT_BACK,
    identity: null,
    witness: { calls: LIFTS[gain.limit].calls },
    path: placeOf(gain),
    from: gain.from,
  }),

  limit_widened: (gain, { after }) => gainOfAsk(gain.ask, nodeIn(after, gain), placeOf(gain), gain.from),

  annotated_limit_lost: (gain) => {
    const field = FIELD_OF[gain.limit];
    return {
      sentence: { can: `go beyond the ${field} that a tool's annotations confined it to, ${show(gain.from)}` },
      hint: `Harn confines a node to what its tools' annotations name. Without that tool, set ${field}: ${show(gain.from)}.`,
      identity: ["annotated", gain.to],
      witness: null,
      path: placeOf(gain),
      from: gain.from,
      to: gain.to,
    };
  },

  roots_share_nothing: (gain) => ({
    sentence: {
      can: "work outside its roots, since it shares none with the workflow",
      loss: `${show(gain.node)} is held to its roots again.`,
    },
    hint: "Harn keeps only the roots that the node and the workflow spell alike, and none is no limit. Use one of the workflow's.",
    identity: "no root in common",
    witness: null,
    path: placeOf(gain),
    from: gain.from,
    to: gain.to,
  }),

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
      sentence: looserConstraint(gain),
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

  write_list_lifted: (gain) => ({
    sentence: { can: "write to any path", loss: limitedTo(gain, "writing to", gain.from) },
    hint: PUT_BACK,
    identity: ["write", null],
    witness: { calls: [{ path: "anything" }] },
    path: placeOf(gain),
    from: gain.from,
  }),

  write_list_widened: (gain) => ({ ...writingTo(gain), hint: REMEDY }),

  write_list_moved: (gain) => ({ ...writingTo(gain), hint: MOVED_ROOT_HINT }),

  write_lists_share_nothing: (gain) => ({ ...writingTo(gain), hint: LONE_LIST_HINT, witness: null }),

  policy_field_changed: (gain, { after }) => ({
    ...unrankedChange(show(fieldOf(gain)[1]), gain),
    hint: isOmission(gain) ? PUT_BACK : REMEDY,
    identity: [gain.field, releasedTextOf(gain, after)],
    path: placeOf(gain),
  }),
};
