import { asVersionOf } from "../../importers/sides.js";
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

export interface Court {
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
export function judgeSubject(court: Court, subject: Subject): Promise<SubjectJudgement> {
  return judge(court, subject).catch((error) => ({ problem: problemIn(error), remarks: [] }));
}

async function judge(court: Court, subject: Subject): Promise<SubjectJudgement> {
  const { after, limits } = court.checkout;
  const { bundle, locate, warnings } = await openBundle(await contentsIn(after, subject.files), subject.from, limits);
  const versions =
    subject.oldFiles.length > 0 ? [await oldSelfOf(court, subject)] : await namesakesOf(court, subject, bundle);
  const reviews = versions.map((earlier) => ({ earlier, review: reviewOf(court, subject, earlier, bundle) }));
  // A copy of any namesake would pass, so a file passes if it narrows one of them.
  const { earlier, review } = reviews.reduce((best, next) =>
    faultsIn(next.review) < faultsIn(best.review) ? next : best,
  );
  const remarks = warnings.map(({ code, message }) => remarkOn(subject, code, message)).concat(earlier.remark ?? []);
  const approval = court.receipts.approvalOf(subject, review);
  if (!approval) return { review, locate, remarks };
  const approved = review.report.capability_delta.widening.map(({ fingerprint }) => fingerprint);
  return {
    review: reviewOf({ ...court, waive: [...court.waive, ...approved] }, subject, earlier, bundle),
    locate,
    approval,
    remarks,
  };
}

const faultsIn = ({ report }: Review) => report.capability_delta.widening.length;

const remarkOn = ({ name, files }: Subject, code: string, message: string): Remark => ({
  code,
  file: files[0] ?? name,
  line: 1,
  message,
});

function reviewOf(
  { settings, waive }: Court,
  subject: Subject,
  { bundle: before }: EarlierVersion,
  bundle: Bundle,
): Review {
  const request = { after: before && subject.from ? asVersionOf(before, bundle) : bundle, waive: [...waive] };
  const history = { movedOutTo: subject.isMovedOut ? subject.name : undefined };
  return before ? reviewEdit({ ...request, before }, settings, history) : reviewNewBundle(request, settings, history);
}

/** One that was unreadable counts as new, or the change that mends it would be blocked. One that was not fetched does not. */
async function oldSelfOf({ checkout: { before, limits } }: Court, subject: Subject): Promise<EarlierVersion> {
  const { name, oldFiles, from } = subject;
  const contents = oldFiles.every((file) => before.idOf(file)) && (await contentsIn(before, oldFiles));
  const opened = contents && (await openBundle(contents, from, limits).catch(ignoreProblem));
  if (opened) return { bundle: opened.bundle };
  const message = `${showAsSpelt(name)} is unreadable at the base, so it is judged as a new bundle.`;
  return { remark: remarkOn(subject, "base_unreadable", message) };
}

/** A host knows a bundle by its id, so a new file could take another's place. An imported id is only a file's name. */
async function namesakesOf(court: Court, subject: Subject, { id }: Bundle): Promise<EarlierVersion[]> {
  const { tip, limits } = court.checkout;
  const versions: EarlierVersion[] = [];
  for (const path of subject.from ? [] : await court.namesakesOf(id)) {
    const { bundle } = await openBundle(await contentsIn(tip, [path]), undefined, limits);
    const message = `${showAsSpelt(subject.name)} has the id ${show(id)}, so it is compared with the base's ${showAsSpelt(path)}.`;
    versions.push({ bundle, remark: remarkOn(subject, "id_taken", message) });
  }
  return versions.length > 0 ? versions : [{}];
}
