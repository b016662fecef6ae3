import { type Loosening, looseningsOf } from "../../authority/loosenings.js";
import { looseningSentence } from "../../explain/loosenings.js";
import { hashOf, sha256 } from "../../json/canonical.js";
import { type ApprovedChange, type ReviewerKeys, reviewerKeysOf } from "../../receipts/approval.js";
import { approvalText } from "../../render/check-phrases.js";
import { approveCommand } from "../../render/saying-yes.js";
import type { Remark } from "../../schema/report.js";
import { withBudget } from "../../support/budget.js";
import type { Checkout } from "../checkout.js";
import type { ReceiptReader } from "../receipts.js";
import { CONFIG_FILE, patternEntriesOf, patternsOf } from "./patterns.js";
import type { ConfigReading } from "./read.js";

/** An edit after which the config or its ceiling lets more through. */
export interface LooserConfig {
  sentence: string;
  /** What a reviewer signs for it. */
  change: ApprovedChange;
}

const hashOfRules = ({ config, ceiling }: ConfigReading) => hashOf([config, ceiling ?? null]);

/** Two more edits need a reviewer, where there is one: removing the last, and replacing a ceiling that cannot be read. */
function lossesOfOversight(was: ConfigReading, is: ConfigReading, reviewers: ReviewerKeys): Loosening[] {
  if (reviewers.size === 0) return [];
  const [had, has] = [reviewerKeysOf(was.config.reviewers), reviewerKeysOf(is.config.reviewers)];
  // The base may have added or removed some since the branch left it, and a merge keeps that.
  const outlivesMerge = (name: string) => (had.has(name) ? has.has(name) && reviewers.has(name) : true);
  const loosenings: Loosening[] = [];
  if (![...has.keys(), ...reviewers.keys()].some(outlivesMerge)) loosenings.push({ rule: "last_reviewer_dropped" });
  if (was.fault) loosenings.push({ rule: "unreadable_ceiling_replaced" });
  return loosenings;
}

export function looserConfigOf(
  { before, limits }: Checkout,
  was: ConfigReading,
  is: ConfigReading,
  reviewers: ReviewerKeys,
): LooserConfig | undefined {
  // The default pattern is no loss to a repository that never had such a file.
  const hadPatterns =
    was.config.bundles ||
    patternsOf(was.config).some((pattern) => before.listing.paths([pattern]).some(pattern.matches));
  const earlier = { ...was, patterns: hadPatterns ? patternEntriesOf(was.config) : [] };
  const later = { ...is, patterns: patternEntriesOf(is.config) };
  const loosenings = [
    ...withBudget(limits, () => looseningsOf(earlier, later)),
    ...lossesOfOversight(was, is, reviewers),
  ];
  if (loosenings.length === 0) return undefined;
  const sentence = looseningSentence(loosenings);
  const findings = [{ kind: "config_loosened", detail: sentence, fingerprint: sha256(sentence).slice(0, 32) }];
  return { sentence, change: { workflow: CONFIG_FILE, before: hashOfRules(was), result: hashOfRules(is), findings } };
}

/** Whether a reviewer has approved the edit. One that has not been is rejected. */
export function approvalRemark({ base }: Checkout, { change }: LooserConfig, receipts: ReceiptReader): Remark {
  const approval = receipts.approvalOf(CONFIG_FILE, change);
  const place = { file: CONFIG_FILE, line: 1 };
  if (approval) return { ...place, code: "config_approved", message: `In the config, ${approvalText(approval)}` };
  const command = approveCommand(base.name);
  return { ...place, code: "config_unapproved", message: `One of the base's reviewers must approve that: ${command}` };
}
