import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { diskProblem } from "../files/disk.js";
import { predicateFor, reviewerKeysOf } from "../receipts/approval.js";
import { publicKeyOf, type SigningKey } from "../receipts/keys.js";
import { signReceipt } from "../receipts/sign.js";
import { jsonText } from "../render/json.js";
import { outcomeOfRemark } from "../report/outcome.js";
import type { BundleResult } from "../report/results.js";
import type { Review } from "../report/review.js";
import { problem } from "../support/problem.js";
import { showAsSpelt } from "../support/words.js";
import type { CheckRun } from "./check.js";
import { CONFIG_FILE } from "./config/patterns.js";
import { leadsOutside } from "./git/tree.js";
import { receiptPathOf } from "./receipts.js";
import type { Subject } from "./subjects/subject.js";

/** One rejected bundle that a receipt can let through. */
export interface Approvable {
  file: string;
  review: Review;
  /** What the receipt's subject is the hash of. */
  content: Uint8Array | string;
  /** Where the receipt goes, behind any link to a folder. */
  receiptPath: string;
  /** The base has changed the bundle since the merge base, so a merge of the two would be another change. */
  isBehind: boolean;
}

/** The name under which the base lists a key. */
export function reviewerOf({ configs, checkout }: CheckRun, key: SigningKey): string {
  const publicKey = publicKeyOf(key.publicKey);
  const [name] = [...reviewerKeysOf(configs.atTip.config.reviewers)].find(([, other]) => other.equals(publicKey)) ?? [];
  if (name !== undefined) return name;
  const where = `${CONFIG_FILE} of ${showAsSpelt(checkout.base.name)}`;
  throw problem("forbidden", `This key is not under "reviewers" in the ${where}. Merge its public half there first.`);
}

/** Every rejected bundle. If one of them is beyond approval, it refuses them all, so that nothing is half approved. */
export function approvablesOf(run: CheckRun): Approvable[] {
  const { bundles, check } = run.results;
  const rejecting = check?.remarks.find((remark) => outcomeOfRemark(remark) !== "accepted");
  if (rejecting) throw problem("forbidden", rejecting.message);
  const subjects = new Map(run.subjects.map((subject) => [subject.name, subject]));
  return bundles.flatMap((bundle) => {
    const subject = subjects.get(bundle.file ?? "");
    return subject && bundle.outcome !== "accepted" ? approvableOf(run, subject, approvableReviewOf(bundle)) : [];
  });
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

function approvableOf({ checkout: { tip, after } }: CheckRun, subject: Subject, review: Review): Approvable {
  const receiptPath = after.listing.placeOf(receiptPathOf(subject));
  if (receiptPath === undefined) throw leadsOutside(subject.name);
  return {
    file: subject.name,
    review,
    // An imported bundle has no file, so it is taken as `patchgate import` prints it.
    content: subject.from ? `${jsonText(review.result, "  ")}\n` : after.read(subject.name),
    receiptPath,
    isBehind: subject.oldFiles.some((file) => tip.idOf(file) !== subject.earlier.idOf(file)),
  };
}

export interface Signing {
  key: SigningKey;
  by: string;
  reason: string;
  now: Date;
}

export function writeReceipt(root: string, { review, content, receiptPath }: Approvable, signing: Signing): void {
  const { key, by, reason, now } = signing;
  const receipt = signReceipt(content, predicateFor(review, by, reason, now), key);
  try {
    // The change may have put a link there, to have the reviewer overwrite a file of their own.
    rmSync(join(root, receiptPath), { force: true });
    writeFileSync(join(root, receiptPath), `${jsonText(receipt, "  ")}\n`, { flag: "wx" });
  } catch (error) {
    throw diskProblem("write", receiptPath, error);
  }
}
