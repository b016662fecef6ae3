// What `patchgate approve` signs: a receipt for each change that `check` rejects and a person may accept.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { sideOf } from "../formats/runtimes.js";
import { type ApprovedChange, type Binding, changeIn, predicateFor, type Signing } from "../receipts/approval.js";
import type { SigningKey } from "../receipts/keys.js";
import { signReceipt } from "../receipts/receipt.js";
import type { BundleResult } from "../report/results.js";
import type { Review } from "../report/review.js";
import { outcomeOfRemark } from "../report/verdict.js";
import { diskProblem, problem } from "../util/errors.js";
import { jsonText } from "../util/json/print.js";
import { showAsSpelt } from "../util/text.js";
import type { CheckRun } from "./check.js";
import type { Checkout } from "./checkout.js";
import type { LooserConfig } from "./config.js";
import { leadsOutside } from "./git/tree.js";
import { CONFIG_FILE } from "./patterns.js";
import { bindingOf, receiptPathOf } from "./receipts.js";
import { approvedNameOf, type Subject } from "./subjects.js";

/** One rejected change, to a bundle or the config, that a receipt can let through. */
export interface Approvable {
  file: string;
  change: ApprovedChange;
  binding: Binding;
  /** What the receipt's subject is the hash of. */
  content: Uint8Array | string;
  /** Where the receipt goes, behind any link to a folder. */
  receiptPath: string;
  /** The base has changed the file since the merge base, so a merge of the two would be another change. */
  isBehind: boolean;
}

/** The name under which the base lists a key. */
export function reviewerOf({ configs, checkout }: CheckRun, key: SigningKey): string {
  const [name] = [...configs.reviewers].find(([, other]) => other.equals(key.verifyingKey)) ?? [];
  if (name !== undefined) return name;
  const where = `${CONFIG_FILE} of ${showAsSpelt(checkout.base.name)}`;
  throw problem("forbidden", `This key is not under "reviewers" in the ${where}. Merge its public half there first.`);
}

/** All that is rejected. If any of it is beyond approval, it refuses the whole, so that nothing is half approved. */
export function approvablesOf(run: CheckRun): Approvable[] {
  const { bundles, check } = run.results;
  const rejecting = check?.remarks.filter((remark) => outcomeOfRemark(remark) !== "accepted") ?? [];
  const fatal = rejecting.find(({ code }) => code !== "config_unapproved");
  if (fatal) throw problem("forbidden", fatal.message);
  const subjects = new Map(run.subjects.map((subject) => [subject.name, subject]));
  const ofBundles = bundles.flatMap((bundle) => {
    const subject = subjects.get(bundle.file ?? "");
    if (!subject || bundle.outcome === "accepted") return [];
    return ofBundle(run.checkout, { ...subject, item: bundle.item }, approvableReviewOf(bundle));
  });
  const { looser } = run.configs;
  return looser && rejecting.length > 0 && run.coversConfig
    ? [ofConfig(run.checkout, looser), ...ofBundles]
    : ofBundles;
}

function approvableReviewOf({ file, review, problem: unchecked }: BundleResult): Review {
  const refusal = (why: string) => problem("forbidden", `${showAsSpelt(file)} ${why}`);
  if (!review) throw refusal(`could not be checked. ${unchecked?.detail}`);
  const [error] = review.report.bundle_validation.errors;
  if (error) throw refusal(`is invalid. ${error.message}`);
  const excess = review.report.capability_delta.widening.find(({ waivable }) => !waivable);
  if (excess) throw refusal(`exceeds the ceiling's bound, which no person can accept. ${excess.detail}`);
  return review;
}

function placeOf(checkout: Checkout, file: string): Pick<Approvable, "file" | "binding" | "receiptPath"> {
  const receiptPath = checkout.after.listing.placeOf(receiptPathOf(file));
  if (receiptPath === undefined) throw leadsOutside(file);
  return { file, binding: bindingOf(checkout, file), receiptPath };
}

function ofBundle(checkout: Checkout, subject: Subject, review: Review): Approvable {
  const { name, from, files, oldFiles, earlier, item } = subject;
  // A folder, an item of a list, or what is deleted, is no one file. Its document is taken as JSON.
  const hasFile = files.length > 0 && !item && !sideOf(from).namesInFolder;
  return {
    ...placeOf(checkout, approvedNameOf(subject)),
    change: changeIn(review),
    content: hasFile ? checkout.after.read(name) : `${jsonText(review.result, "  ")}\n`,
    isBehind: oldFiles.some((file) => checkout.tip.idOf(file) !== earlier.idOf(file)),
  };
}

function ofConfig(checkout: Checkout, { change }: LooserConfig): Approvable {
  const { before, tip, after } = checkout;
  return {
    ...placeOf(checkout, CONFIG_FILE),
    change,
    content: after.has(CONFIG_FILE) ? after.read(CONFIG_FILE) : "",
    isBehind: tip.idOf(CONFIG_FILE) !== before.idOf(CONFIG_FILE),
  };
}

export function writeReceipt(root: string, approvable: Approvable, key: SigningKey, signing: Signing): void {
  const { change, binding, content, receiptPath } = approvable;
  const receipt = signReceipt(content, predicateFor(change, binding, signing), key);
  const file = join(root, receiptPath);
  try {
    // A deleted bundle's folder may have gone with it.
    mkdirSync(dirname(file), { recursive: true });
    // The change may have put a link there, to have the reviewer overwrite a file of their own.
    rmSync(file, { force: true });
    writeFileSync(file, `${jsonText(receipt, "  ")}\n`, { flag: "wx" });
  } catch (error) {
    throw diskProblem("write", receiptPath, error);
  }
}
