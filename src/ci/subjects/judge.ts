import { asVersionOf } from "../../importers/sides.js";
import { approvalText } from "../../render/check-phrases.js";
import type { CheckedBundle } from "../../report/results.js";
import { type Review, reviewEdit, reviewNewBundle } from "../../report/review.js";
import type { Settings } from "../../report/settings.js";
import type { Bundle } from "../../schema/bundle.js";
import type { Remark } from "../../schema/report.js";
import { ignoreProblem, problemIn } from "../../support/problem.js";
import { show, showAsSpelt } from "../../support/words.js";
import { contentsIn, openBundle } from "../bundle-files.js";
import type { Checkout } from "../checkout.js";
import type { ReceiptReader } from "../receipts.js";
import type { NamesakeFinder } from "./namesakes.js";
import type { Subject } from "./subject.js";

export interface JudgingContext {
  checkout: Checkout;
  settings: Settings;
  /** Fingerprints from the command line. */
  waive: readonly string[];
  namesakesOf: NamesakeFinder;
  receipts: ReceiptReader;
}

/** What a bundle is compared with. It is new if there is no such bundle. */
interface EarlierVersion {
  bundle?: Bundle;
  remark?: Remark;
}

type SubjectJudgement = Pick<CheckedBundle, "review" | "locate" | "problem" | "approval"> & { remarks: Remark[] };

/** A file that cannot be checked gives a problem, so that it does not hide the others. */
export function judgeSubject(context: JudgingContext, subject: Subject): Promise<SubjectJudgement> {
  return judge(context, subject).catch((error) => ({ problem: problemIn(error), remarks: [] }));
}

async function judge(context: JudgingContext, subject: Subject): Promise<SubjectJudgement> {
  const { after, limits } = context.checkout;
  const { bundle, locate, warnings } = await openBundle(await contentsIn(after, subject.files), subject.from, limits);
  const versions =
    subject.oldFiles.length > 0 ? [await oldSelfOf(context, subject)] : await namesakesOf(context, subject, bundle);
  const reviews = versions.map((earlier) => ({ earlier, review: reviewOf(context, subject, earlier, bundle) }));
  // A copy of any namesake would pass, so a file passes if it narrows one of them.
  const { earlier, review } = reviews.reduce((best, next) =>
    wideningCount(next.review) < wideningCount(best.review) ? next : best,
  );
  const remarks = warnings.map(({ code, message }) => remarkOn(subject, code, message)).concat(earlier.remark ?? []);
  const approval = context.receipts.approvalOf(subject, review);
  if (!approval) return { review, locate, remarks };
  const waive = [...context.waive, ...review.report.capability_delta.widening.map(({ fingerprint }) => fingerprint)];
  const approved = reviewOf({ ...context, waive }, subject, earlier, bundle);
  if (approved.outcome !== "accepted") {
    const message = `In ${showAsSpelt(subject.name)}, ${approvalText(approval)} No person can accept what is left.`;
    remarks.push(remarkOn(subject, "approval_not_enough", message));
  }
  return { review: approved, locate, approval, remarks };
}

const wideningCount = ({ report }: Review) => report.capability_delta.widening.length;

const remarkOn = ({ name, files }: Subject, code: string, message: string): Remark => ({
  code,
  file: files[0] ?? name,
  line: 1,
  message,
});

function reviewOf(
  { settings, waive }: JudgingContext,
  subject: Subject,
  { bundle: before }: EarlierVersion,
  bundle: Bundle,
): Review {
  const request = { after: before && subject.from ? asVersionOf(before, bundle) : bundle, waive: [...waive] };
  const history = { movedOutTo: subject.isMovedOut ? subject.name : undefined };
  return before ? reviewEdit({ ...request, before }, settings, history) : reviewNewBundle(request, settings, history);
}

/** One that was unreadable counts as new, or the change that mends it would be blocked. One that was not fetched does not. */
async function oldSelfOf({ checkout: { limits } }: JudgingContext, subject: Subject): Promise<EarlierVersion> {
  const { name, earlier, oldFiles, from } = subject;
  const contents = oldFiles.every((file) => earlier.idOf(file)) && (await contentsIn(earlier, oldFiles));
  const opened = contents && (await openBundle(contents, from, limits).catch(ignoreProblem));
  if (opened) return { bundle: opened.bundle };
  const message = `${showAsSpelt(name)} is unreadable at the base, so it is judged as a new bundle.`;
  return { remark: remarkOn(subject, "base_unreadable", message) };
}

/** A host knows a bundle by its id, so a new file could take another's place. An imported id is only a file's name. */
async function namesakesOf(context: JudgingContext, subject: Subject, { id }: Bundle): Promise<EarlierVersion[]> {
  const { tip, limits } = context.checkout;
  const versions: EarlierVersion[] = [];
  for (const path of subject.from ? [] : await context.namesakesOf(id)) {
    const { bundle } = await openBundle(await contentsIn(tip, [path]), undefined, limits);
    const message = `${showAsSpelt(subject.name)} has the id ${show(id)}, so it is compared with the base's ${showAsSpelt(path)}.`;
    versions.push({ bundle, remark: remarkOn(subject, "id_taken", message) });
  }
  return versions.length > 0 ? versions : [{}];
}
