// Compares one bundle of a repository with its earlier version, and looks for a receipt that approves the change.

import { idOf } from "../formats/index.js";
import { asVersionOf, pairsOf, type SavedDocument, type SavedDocuments, type SavedPair } from "../formats/saved.js";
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
import { sameJson } from "../util/json/spelling.js";
import { show, showAsSpelt } from "../util/text.js";
import { isBlank } from "../util/values.js";
import { bundleIdAt, type Checkout, contentsIn, openBundles } from "./checkout.js";
import { type BundlePatterns, isCheckedAtBase } from "./patterns.js";
import type { ReceiptReader } from "./receipts.js";
import { approvedNameOf, type Subject } from "./subjects.js";

export interface JudgingContext {
  checkout: Checkout;
  settings: Settings;
  /** Fingerprints from the command line. */
  waive: readonly string[];
  namesakesOf: NamesakeFinder;
  receipts: ReceiptReader;
}

/** What a file held at the base. Its bundles are new if it held none. */
interface EarlierVersion extends SavedDocuments {
  remark?: Remark;
}

const NONE: EarlierVersion = { documents: [], isList: false };

type Judgement = Pick<CheckedBundle, "item" | "status" | "review" | "locate" | "problem" | "approval" | "warned"> & {
  remarks: Remark[];
};

/**
 * One judgement, or for a list of workflows one for each. A file that cannot be checked gives a problem, so that it does
 * not hide the others.
 */
export const judgeSubject = (context: JudgingContext, subject: Subject): Promise<Judgement[]> =>
  judge(context, subject).catch((error) => [{ problem: problemIn(error), remarks: [] }]);

async function judge(context: JudgingContext, subject: Subject): Promise<Judgement[]> {
  const { checkout } = context;
  const { files, from, oldFiles } = subject;
  if (files.length === 0 && !isDeletionGuarded(context, subject)) return [{ remarks: [] }];
  const later =
    files.length > 0
      ? await openBundles(await contentsIn(checkout.after, files, from), from, checkout.limits)
      : undefined;
  const earlier = oldFiles.length > 0 ? await oldSelfOf(context, subject) : NONE;
  const remarks = earlier.remark && later ? [earlier.remark] : [];
  if (earlier.isList || later?.isList) {
    const pairs = pairsOf(earlier.documents, later?.documents ?? []);
    return pairs.map((pair, index) => judgeItem(context, subject, pair, index === 0 ? remarks : []));
  }

  const [[before], [opened] = []] = [earlier.documents, later?.documents];
  if (!later || !opened) return [before ? judgeDeletion(context, subject, before) : { remarks: [] }];
  const judgement = judgeEdit(context, subject, before, opened);
  const ofReading = later.warnings.map(({ code, message, location }) => ({
    ...remarkOn(subject, code, message),
    ...(from && location),
  }));
  const ofNamesakes = oldFiles.length > 0 ? [] : await namesakeRemarks(context, subject, opened.value);
  return [
    { ...judgement, warned: later.warnings, remarks: [...ofReading, ...remarks, ...ofNamesakes, ...judgement.remarks] },
  ];
}

function judgeItem(
  context: JudgingContext,
  file: Subject,
  { before, after, ...item }: SavedPair,
  remarks: Remark[],
): Judgement {
  const subject = { ...file, item };
  const isSame = before && after && !file.isMovedOut && sameJson(before.value, after.value);
  const status = !before ? "added" : !after ? "deleted" : isSame ? "unchanged" : "modified";
  const judgement = after
    ? !isSame && judgeEdit(context, subject, before, after)
    : before && isDeletionGuarded(context, file) && judgeDeletion(context, subject, before);
  return { ...judgement, item, status, remarks: [...remarks, ...(judgement ? judgement.remarks : [])] };
}

function judgeEdit(
  context: JudgingContext,
  subject: Subject,
  before: SavedDocument | undefined,
  opened: SavedDocument,
): Judgement {
  const { value: after, origin, locate } = before ? asVersionOf(before, opened) : opened;
  const settings = { ...context.settings, origin };
  const movedOutTo = subject.isMovedOut ? subject.name : undefined;
  const idWithOtherPolicy = before && newIdWithOtherPolicy(before, opened, settings);
  const judgement = withApproval(context, subject, (waive) =>
    before
      ? reviewEdit({ before: before.value, after, waive }, settings, { movedOutTo, idWithOtherPolicy })
      : reviewNewBundle({ after, waive }, settings, movedOutTo),
  );
  return { ...judgement, locate };
}

/** A file that takes its id from its path could otherwise leave its policy behind, by a move that changes nothing. */
function newIdWithOtherPolicy(before: SavedDocument, { origin }: SavedDocument, settings: Settings) {
  return origin.paths && !hasSamePolicy(settings, before.origin.id, origin.id) ? origin.id : undefined;
}

/** There is nothing to say of a deleted bundle, unless the config guards it and the base still holds it. */
const isDeletionGuarded = ({ settings, checkout }: JudgingContext, { oldFiles }: Subject) =>
  Boolean(settings.labels?.protect || settings.workflows) && oldFiles.some((file) => checkout.tip.has(file));

function judgeDeletion(context: JudgingContext, subject: Subject, { value, origin }: SavedDocument): Judgement {
  const reviewWith = (waive: string[]) => reviewDeletion({ before: value, waive }, { ...context.settings, origin });
  const { widening, waived } = reviewWith([]).report.capability_delta;
  return widening.length + waived.length > 0 ? withApproval(context, subject, reviewWith) : { remarks: [] };
}

/** The review, with all that a person can accept waived if a receipt approves the change. */
function withApproval(
  { waive, receipts }: JudgingContext,
  subject: Subject,
  reviewWith: (waive: string[]) => Review,
): Judgement {
  const review = reviewWith([...waive]);
  const change = changeIn(review);
  const approval = receipts.approvalOf(approvedNameOf(subject), change, movesIn(subject, review));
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
  const opened = contents && (await openBundles(contents, from, limits).catch(ignoreProblem));
  if (opened) return opened;
  const message = `${showAsSpelt(name)} is unreadable at the base, so it is judged as a new bundle.`;
  return { ...NONE, remark: remarkOn(subject, "base_unreadable", message) };
}

/** A host knows a bundle by its id, so a reader should know of a second one. Other documents have none. */
async function namesakeRemarks({ namesakesOf }: JudgingContext, subject: Subject, document: WorkflowDocument) {
  const id = idOf(document, { id: "" });
  const [path] = await namesakesOf(id);
  if (path === undefined) return [];
  const message = `${showAsSpelt(subject.name)} has the id ${show(id)}, as the base's ${showAsSpelt(path)} does. It is judged as a new bundle.`;
  return [remarkOn(subject, "id_taken", message)];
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
