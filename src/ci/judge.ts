// Compares one bundle of a repository with its earlier version, and looks for a receipt that approves the change.

import { idOf } from "../formats/index.js";
import { asVersionOf, type SavedDocument } from "../formats/saved.js";
import type { Settings } from "../formats/settings.js";
import { hasSamePolicy } from "../formats/workflow-policy.js";
import { changeIn } from "../receipts/approval.js";
import { approvalText } from "../report/render/check.js";
import type { CheckedBundle } from "../report/results.js";
import { type Review, reviewDeletion, reviewEdit, reviewNewBundle } from "../report/review.js";
import type { WorkflowDocument } from "../schema/document.js";
import type { Remark } from "../schema/reports.js";
import { groupBy, lazy, sortedUnique } from "../util/collections.js";
import { ignoreProblem, problemIn } from "../util/errors.js";
import { show, showAsSpelt } from "../util/text.js";
import { isBlank } from "../util/values.js";
import { bundleIdAt, type Checkout, contentsIn, openBundle } from "./checkout.js";
import { type BundlePatterns, isCheckedAtBase } from "./patterns.js";
import type { ReceiptReader } from "./receipts.js";
import type { Subject } from "./subjects.js";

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
  saved?: SavedDocument;
  remark?: Remark;
}

type SubjectJudgement = Pick<CheckedBundle, "review" | "locate" | "problem" | "approval" | "warned"> & {
  remarks: Remark[];
};

/** A file that cannot be checked gives a problem, so that it does not hide the others. */
export function judgeSubject(context: JudgingContext, subject: Subject): Promise<SubjectJudgement> {
  return judge(context, subject).catch((error) => ({ problem: problemIn(error), remarks: [] }));
}

async function judge(context: JudgingContext, subject: Subject): Promise<SubjectJudgement> {
  if (subject.files.length === 0) return judgeDeletion(context, subject);
  const { checkout } = context;
  const { name, files, from, oldFiles, isMovedOut } = subject;
  const opened = await openBundle(await contentsIn(checkout.after, files, from), from, checkout.limits);
  const { saved: before, remark }: EarlierVersion =
    oldFiles.length > 0
      ? await oldSelfOf(context, subject)
      : { remark: await namesakeRemark(context, subject, opened.value) };
  const { value: after, origin, locate } = before ? asVersionOf(before, opened) : opened;
  const settings = { ...context.settings, origin };
  const movedOutTo = isMovedOut ? name : undefined;
  const idWithOtherPolicy = before && newIdWithOtherPolicy(before, opened, settings);
  const { remarks, ...reviewed } = withApproval(context, subject, (waive) =>
    before
      ? reviewEdit({ before: before.value, after, waive }, settings, { movedOutTo, idWithOtherPolicy })
      : reviewNewBundle({ after, waive }, settings, movedOutTo),
  );
  const ofReading = opened.warnings.map(({ code, message, location }) => ({
    ...remarkOn(subject, code, message),
    ...(from && location),
  }));
  return {
    ...reviewed,
    locate,
    warned: opened.warnings,
    remarks: [...ofReading, ...(remark ? [remark] : []), ...remarks],
  };
}

/** A file that takes its id from its path could otherwise leave its policy behind, by a move that changes nothing. */
function newIdWithOtherPolicy(before: SavedDocument, { origin }: SavedDocument, settings: Settings) {
  return origin.paths && !hasSamePolicy(settings, before.origin.id, origin.id) ? origin.id : undefined;
}

/** There is nothing to say of a deleted bundle, unless the config guards it and the base still holds it. */
async function judgeDeletion(context: JudgingContext, subject: Subject): Promise<SubjectJudgement> {
  const { settings, checkout } = context;
  const mayMatter =
    (settings.labels?.protect || settings.workflows) && subject.oldFiles.some((file) => checkout.tip.has(file));
  const before = mayMatter && (await oldSelfOf(context, subject)).saved;
  if (!before) return { remarks: [] };
  const { value, origin } = before;
  const reviewWith = (waive: string[]) => reviewDeletion({ before: value, waive }, { ...settings, origin });
  const { widening, waived } = reviewWith([]).report.capability_delta;
  return widening.length + waived.length > 0 ? withApproval(context, subject, reviewWith) : { remarks: [] };
}

/** The review, with all that a person can accept waived if a receipt approves the change. */
function withApproval(
  { waive, receipts }: JudgingContext,
  subject: Subject,
  reviewWith: (waive: string[]) => Review,
): SubjectJudgement {
  const review = reviewWith([...waive]);
  const change = changeIn(review);
  const approval = receipts.approvalOf(subject.name, change, movesIn(subject, review));
  if (!approval) return { review, remarks: [] };
  const approved = reviewWith([...waive, ...change.findings.map(({ fingerprint }) => fingerprint)]);
  const message = `In ${showAsSpelt(subject.name)}, ${approvalText(approval)} No person can accept what is left.`;
  const remarks = approved.outcome === "accepted" ? [] : [remarkOn(subject, "approval_not_enough", message)];
  return { review: approved, approval, remarks };
}

/** A receipt's hashes do not say whether the patterns took the file in. */
function movesIn({ isMovedOut, name }: Subject, { report }: Review): string[] {
  const moves = report.capability_delta.widening.filter(
    ({ kind, to }) => isMovedOut && kind === "unranked" && to === name,
  );
  return moves.map(({ fingerprint }) => fingerprint);
}

function remarkOn({ name, files }: Subject, code: string, message: string): Remark {
  return { code, file: files[0] ?? name, line: 1, message };
}

/** An unreadable one counts as new, or the change that mends it would be blocked. One that was not fetched fails. */
async function oldSelfOf({ checkout: { limits } }: JudgingContext, subject: Subject): Promise<EarlierVersion> {
  const { name, earlier, oldFiles, from } = subject;
  const contents = oldFiles.every((file) => earlier.idOf(file)) && (await contentsIn(earlier, oldFiles, from));
  const opened = contents && (await openBundle(contents, from, limits).catch(ignoreProblem));
  if (opened) return { saved: opened };
  const message = `${showAsSpelt(name)} is unreadable at the base, so it is judged as a new bundle.`;
  return { remark: remarkOn(subject, "base_unreadable", message) };
}

/** A host knows a bundle by its id, so a reader should know of a second one. Other documents have none. */
async function namesakeRemark({ namesakesOf }: JudgingContext, subject: Subject, document: WorkflowDocument) {
  const id = idOf(document, { id: "" });
  const [path] = await namesakesOf(id);
  if (path === undefined) return undefined;
  const message = `${showAsSpelt(subject.name)} has the id ${show(id)}, as the base's ${showAsSpelt(path)} does. It is judged as a new bundle.`;
  return remarkOn(subject, "id_taken", message);
}

type NamesakeFinder = (id: string | undefined) => Promise<string[]>;

/** Finds the bundles with an id at the base's tip. */
export function namesakesIn({ tip, limits }: Checkout, patterns: BundlePatterns): NamesakeFinder {
  const byId = lazy(async () => {
    const paths = sortedUnique(tip.listing.paths(patterns)).filter(
      (path) => isCheckedAtBase(patterns, path) && tip.idOf(path),
    );
    tip.prepare(paths);
    const ids = new Map<string, string | undefined>();
    for (const path of paths) ids.set(path, await bundleIdAt(tip, path, limits));
    return groupBy(paths, (path) => ids.get(path));
  });
  return async (id) => (isBlank(id) ? [] : ((await byId()).get(id) ?? []));
}
