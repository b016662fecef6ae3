// The list of notices: changes that grant nothing, and that a reviewer may still want to see. Those that a careful
// person would look at are risks, and reject unless the operator allows their kind. Each file beside this one has a few
// whole: their facts, the functions that find them, and their wording.

import { RISK_KINDS } from "../../../schema/kinds.js";
import { isOneOf } from "../../../schema/orders.js";
import type { Path } from "../../../util/values.js";
import type { Comparison } from "../comparison.js";
import { bypassedIn, type Gain } from "../rules/index.js";
import { type Gainer, pathIn } from "../rules/rule.js";
import { APPROVED_STEP_NOTICES, type ApprovedStepNotice, approvedStepNotices } from "./approved-steps.js";
import * as ofBundle from "./bundle.js";
import { changedGates, GATE_NOTICES, type GateNotice, idleGates } from "./gates.js";
import { HOLDER_NOTICES, type HolderNotice, spendingHolders, unheldGrants } from "./holders.js";
import * as ofNodes from "./nodes.js";
import { type NoticeExplanation, type NoticeRules, underEachGuard } from "./notice.js";
import { REPEAT_NOTICES, type RepeatNotice, repeats } from "./repeats.js";
import { droppedCommands, SKIPPED_CHECK_NOTICES, type SkippedCheckNotice, skippedChecks } from "./skipped-checks.js";
import * as unguarded from "./unguarded.js";
import { WEAKENED_CHECK_NOTICES, type WeakenedCheckNotice, weakenedChecks } from "./weakened-checks.js";

/** A change that grants nothing, and is reported. */
export type Notice =
  | SkippedCheckNotice
  | WeakenedCheckNotice
  | ApprovedStepNotice
  | RepeatNotice
  | GateNotice
  | ofNodes.NodeNotice
  | HolderNotice
  | ofBundle.BundleNotice
  | unguarded.UnguardedNotice;

const NOTICE_RULES: NoticeRules<Notice> = {
  ...SKIPPED_CHECK_NOTICES,
  ...WEAKENED_CHECK_NOTICES,
  ...APPROVED_STEP_NOTICES,
  ...REPEAT_NOTICES,
  ...GATE_NOTICES,
  ...ofNodes.NODE_NOTICES,
  ...HOLDER_NOTICES,
  ...ofBundle.BUNDLE_NOTICES,
  ...unguarded.UNGUARDED_NOTICES,
};

export function explainNotice<Name extends Notice["rule"]>(
  notice: Extract<Notice, { rule: Name }> & { rule: Name },
  comparison: Comparison,
): NoticeExplanation & { node: string | undefined; path: Path } {
  const { node }: Gainer = "node" in notice ? notice : {};
  return { node, path: pathIn({ node }), ...NOTICE_RULES[notice.rule](notice, comparison) };
}

/** Every change that grants nothing, and that a reviewer may still want to see. The weightiest risks come first. */
export const noticesOf = (comparison: Comparison, gains: readonly Gain[], wantsAll = true): Notice[] => [
  ...skippedChecks(comparison, bypassedIn(gains)),
  ...droppedCommands(comparison),
  ...unlessProtected(gains, [
    ...weakenedChecks(comparison),
    ...approvedStepNotices(comparison),
    ...ofNodes.removedCaps(comparison),
  ]),
  ...repeats(comparison),
  ...changedGates(comparison),
  ...ofNodes.newProviders(comparison),
  ...(wantsAll ? neverRisks(comparison) : []),
  ...ofBundle.packageNotices(comparison),
  ...underEachGuard(comparison, unguarded.unguardedNodes),
  ...underEachGuard(comparison, unguarded.lastGuardedNodes),
  ...unguarded.nodesMadeRoutine(comparison),
  ...unheldGrants(comparison),
  ...idleGates(comparison),
];

/** Wording, models, spend and behaviour. A verdict depends on these only if the operator asks for that. */
const neverRisks = (comparison: Comparison): Notice[] => [
  ...comparison.kept.flatMap(({ was, is }) => ofNodes.changedNodeNotices(was, is)),
  ...comparison.added.flatMap(ofNodes.newNodeNotices),
  ...spendingHolders(comparison),
  ...ofBundle.capsuleNotices(comparison),
  ...ofBundle.labelNotices(comparison),
  ...ofBundle.timingNotices(comparison),
  ...ofBundle.settingNotices(comparison),
];

/** A change to a protected step has its finding already. A denial in the bundle's policy is no change to the step. */
function unlessProtected(gains: readonly Gain[], notices: (Notice & { node: string })[]): Notice[] {
  const changed = new Set(gains.flatMap((gain) => (gain.rule === "protected_step_changed" ? gain.node : [])));
  const isOutsideNode = (notice: Notice) => notice.rule === "check_disarmed" && notice.loss.field[2] !== notice.node;
  return notices.filter((notice) => !changed.has(notice.node) || isOutsideNode(notice));
}

// A risk grants nothing, yet a careful person would look. So it rejects, unless the operator allows its kind.

export const isRisk = (notice: Notice): boolean =>
  notice.rule === "node_unguarded" ? notice.isRisk : isOneOf(RISK_KINDS, notice.kind);
