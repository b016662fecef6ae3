import { reviewerKeysOf } from "../receipts/approval.js";
import { type CheckedBundle, type Results, resultsOf } from "../report/results.js";
import { dayOf, type Settings, withConfig } from "../report/settings.js";
import type { Remark } from "../schema/report.js";
import { refuseToCompareNothing } from "./base/base.js";
import { type Checkout, type CheckoutOptions, openCheckout } from "./checkout.js";
import { type Configs, configsOf } from "./config/configs.js";
import { reviewerRemarks, waiverRemarks } from "./config/idle.js";
import { mendingRemarks } from "./config/mending.js";
import { ReceiptReader } from "./receipts.js";
import { coverageRemarks, refuseToCheckNothing } from "./subjects/coverage.js";
import { type JudgingContext, judgeSubject } from "./subjects/judge.js";
import { namesakesIn } from "./subjects/namesakes.js";
import { changedSubjects, type Subject } from "./subjects/subject.js";
import { subjectsOf } from "./subjects/subjects.js";

export interface CheckOptions extends CheckoutOptions {
  /** Only the bundles at or under these. None means all. */
  paths: readonly string[];
  waive: readonly string[];
  now: Date;
}

export interface CheckRun {
  results: Results;
  checkout: Checkout;
  configs: Configs;
  subjects: Subject[];
}

/** Compares each bundle with its version at the merge base, under the config at the base's tip. */
export async function check(options: CheckOptions, given: Settings): Promise<CheckRun> {
  const { paths, waive, now } = options;
  const isWhole = paths.length === 0;
  const checkout = openCheckout(options, given.limits);
  const configs = await configsOf(checkout);
  const { atTip, merged, patterns } = configs;
  const ofMending = await mendingRemarks(checkout, configs);
  if (isWhole && !atTip.fault && !merged.fault) refuseToCheckNothing(checkout, configs);

  const subjects = await subjectsOf(checkout, patterns, paths);
  const changed = changedSubjects(checkout, subjects);
  const { base } = checkout;
  const nothingCompared = base.isHeadItself && changed.size === 0;
  if (nothingCompared) refuseToCompareNothing(checkout.repository, base, checkout.job);

  const today = dayOf(now);
  const reviewers = reviewerKeysOf(atTip.config.reviewers);
  const receipts = new ReceiptReader(checkout, reviewers, now);
  const settings = { ...withConfig(given, atTip.config, atTip.ceiling), today };
  const context = { checkout, settings, waive, receipts, namesakesOf: namesakesIn(checkout, patterns) };
  const { bundles, ofBundles } = await judgeAll(context, subjects, changed);

  const remarks = [
    ...ofMending,
    ...configs.remarks,
    ...receipts.remarks(isWhole),
    ...ofBundles,
    ...coverageRemarks(checkout, configs, subjects),
    ...waiverRemarks(atTip, today, isWhole ? bundles : undefined),
    ...reviewerRemarks(merged),
  ];
  const results = resultsOf(bundles, {
    base: base.mergeBase,
    base_name: base.name,
    base_reason: base.reason,
    base_tip: base.tip,
    nothing_compared: nothingCompared,
    remarks,
    view: settings.view,
    hasReviewers: reviewers.size > 0,
  });
  return { results, checkout, configs, subjects };
}

async function judgeAll(context: JudgingContext, subjects: Subject[], changed: Set<Subject>) {
  context.checkout.before.prepare([...changed].flatMap(({ oldFiles }) => oldFiles));
  context.checkout.after.prepare([...changed].flatMap(({ files }) => files));
  const bundles: CheckedBundle[] = [];
  const ofBundles: Remark[] = [];
  for (const subject of subjects) {
    const isChanged = changed.has(subject);
    const { remarks = [], ...judgement } =
      isChanged && subject.files.length > 0 ? await judgeSubject(context, subject) : {};
    bundles.push({ file: subject.name, oldFile: subject.oldName, status: statusOf(subject, isChanged), ...judgement });
    ofBundles.push(...remarks);
  }
  return { bundles, ofBundles };
}

function statusOf({ oldFiles, files, oldName }: Subject, isChanged: boolean): CheckedBundle["status"] {
  if (files.length === 0) return "deleted";
  if (oldFiles.length === 0) return "added";
  if (oldName !== undefined) return "renamed";
  return isChanged ? "modified" : "unchanged";
}
