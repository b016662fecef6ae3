// `ci/` is the gate for a git repository. `check` compares each bundle with its version on the base branch, and
// `approve` signs a receipt that lets a rejected change through. `git/` reads trees and history.

import { dayOf, type Settings, withConfig } from "../formats/settings.js";
import { type CheckedBundle, type Results, resultsOf } from "../report/results.js";
import type { Remark } from "../schema/reports.js";
import { refuseToCompareNothing } from "./base.js";
import { type Checkout, type CheckoutOptions, openCheckout } from "./checkout.js";
import { approvalRemark, type Configs, configsOf, mendingRemarks } from "./config.js";
import { type JudgingContext, judgeSubject, namesakesIn } from "./judge.js";
import { CONFIG_FILE } from "./patterns.js";
import { ReceiptReader } from "./receipts.js";
import { coverageRemarks, policyRemarks, refuseToCheckNothing, reviewerRemarks, waiverRemarks } from "./remarks.js";
import { changedSubjects, fromRoot, type Subject, subjectsOf } from "./subjects.js";

interface CheckOptions extends CheckoutOptions {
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
  /** No path was given, or one that takes in the config. */
  coversConfig: boolean;
}

/** Compares each bundle with its version at the merge base, under the config at the base's tip. */
export async function check(options: CheckOptions, given: Settings): Promise<CheckRun> {
  const { paths, waive, now } = options;
  const isWhole = paths.length === 0;
  const checkout = openCheckout(options, given.limits);
  const configs = await configsOf(checkout);
  const { atTip, merged, looser, reviewers, patterns } = configs;
  const ofMending = await mendingRemarks(checkout, configs);
  if (isWhole && !atTip.fault && !merged.fault) refuseToCheckNothing(checkout, configs);

  const wanted = paths.map((path) => fromRoot(checkout.repository, path));
  const ofBundleFiles = wanted.filter((path) => path !== CONFIG_FILE);
  const subjects = isWhole || ofBundleFiles.length > 0 ? await subjectsOf(checkout, patterns, ofBundleFiles) : [];
  const changed = changedSubjects(checkout, subjects);
  const { base } = checkout;
  const nothingCompared = base.isHeadItself && changed.size === 0;
  if (nothingCompared && !checkout.hasNothingStaged) refuseToCompareNothing(checkout.repository, base, checkout.job);

  const today = dayOf(now);
  const receipts = new ReceiptReader(checkout, reviewers, now);
  const settings = { ...withConfig(given, atTip.config, atTip.ceilings), today };
  const context = { checkout, settings, waive, receipts, namesakesOf: namesakesIn(checkout, patterns) };
  const { bundles, ofBundles } = await judgeAll(context, subjects, changed);

  const remarks = [
    ...ofMending,
    ...configs.remarks,
    ...(looser && reviewers.size > 0 ? [approvalRemark(checkout, looser, receipts)] : []),
    ...receipts.remarks(isWhole),
    ...ofBundles,
    ...coverageRemarks(checkout, configs, subjects),
    ...waiverRemarks(atTip, today, isWhole ? bundles : undefined),
    ...reviewerRemarks(merged),
    ...(isWhole ? await policyRemarks(checkout, configs, subjects, given) : []),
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
  const coversConfig = isWhole || wanted.some((path) => path === "." || path === CONFIG_FILE);
  return { results, checkout, configs, subjects, coversConfig };
}

async function judgeAll(context: JudgingContext, subjects: Subject[], changed: Set<Subject>) {
  context.checkout.before.prepare([...changed].flatMap(({ oldFiles }) => oldFiles));
  context.checkout.after.prepare([...changed].flatMap(({ files }) => files));
  const bundles: CheckedBundle[] = [];
  const ofBundles: Remark[] = [];
  for (const subject of subjects) {
    const isChanged = changed.has(subject);
    const file = { file: subject.name, oldFile: subject.oldName, status: statusOf(subject, isChanged) };
    for (const { remarks, ...judgement } of isChanged ? await judgeSubject(context, subject) : [{ remarks: [] }]) {
      bundles.push({ ...file, ...judgement });
      ofBundles.push(...remarks);
    }
  }
  return { bundles, ofBundles };
}

function statusOf({ oldFiles, files, oldName }: Subject, isChanged: boolean): CheckedBundle["status"] {
  if (files.length === 0) return "deleted";
  if (oldFiles.length === 0) return "added";
  if (oldName !== undefined) return "renamed";
  return isChanged ? "modified" : "unchanged";
}
