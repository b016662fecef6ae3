// Gives a proposal its status. The change is compared with the current revision, and its result with the last one that
// a person approved, so that harmless steps cannot add up to a widening.

import { formatFor, idOf } from "../formats/index.js";
import { asPatch } from "../formats/patching.js";
import { noticeRejects, type Settings } from "../formats/settings.js";
import { settingsOfWorkflow } from "../formats/workflow-policy.js";
import { Patterns } from "../graph/patterns.js";
import { type ReportSummary, summaryOf } from "../report/answer.js";
import { revisionSummary } from "../report/render/changes.js";
import { lostIdHeadline, proposalHeadline, retiredHeadline } from "../report/render/headline.js";
import { type Review, reviewEdit, reviewNewBundle, reviewPatch } from "../report/review.js";
import type { WorkflowDocument } from "../schema/document.js";
import type { TokenRole, WorkflowState } from "../schema/orders.js";
import type { Proposal, Reason } from "../schema/proposals.js";
import type { Report } from "../schema/reports.js";
import { runtimeOf } from "../schema/runtime-of.js";
import { parseStored } from "../util/json/parse.js";
import { hashOf, jsonText } from "../util/json/print.js";
import { checkLimit } from "../util/limits.js";
import { shorten } from "../util/text.js";
import { isObject, type JsonObject } from "../util/values.js";
import { checkReportSizes } from "./limits.js";

/** Each is null for a new workflow. */
export interface RevisionNumbers {
  current: number | null;
  approved: number | null;
  base: number | null;
}

/** What a judgement needs of the workflow's own row. */
export type HeadFacts = {
  unsettled: string;
  state: WorkflowState;
};

/** What is found of a change, whoever proposed it. All that is large is JSON, ready for the store. */
export interface Judgement {
  /** `harmless` is a change that the rules alone would apply. */
  status: "conflict" | "refused" | "unchanged" | "pending" | "harmless";
  /** The change is sound, and only the operator's ceiling refuses it. */
  isBeyondCeiling: boolean;
  headline: string;
  /** What its result calls the workflow. */
  name: string | null;
  reviewHash: string;
  /** What every try of this change has in common, if that is more than its result. */
  operationsHash: string | null;
  summary: ReportSummary;
  reasons: string;
  report: string;
  approvedReport: string | null;
  /** What to keep in their place if they are too large. Only for a status that ends a proposal. */
  abridged: { reasons: string; report: string } | null;
  /** What a revision would be made of. */
  result: { bundle: string; runtime: string; hash: string; holders: string; unsettled: string; summary: string } | null;
}

function isConflict({ patch }: ProposedChange, { base, current }: Revisions, revisions: RevisionNumbers): boolean {
  if (revisions.base === revisions.current) return false;
  if (!patch || !base || !current) return true;
  const document = parseStored<WorkflowDocument>(current);
  return formatFor(document).overwrites(patch, parseStored(base), document);
}

const isBroken = ({ verdict }: Report) => verdict === "invalid" || verdict === "not_applied";

function statusOf(reports: [now: Report, ...Report[]], reasons: Reason[], isNew: boolean): Judgement["status"] {
  if (reports.some(isBroken) || reasons.some(({ waivable }) => !waivable)) return "refused";
  const [{ hashes }] = reports;
  if (!isNew && hashes.result === hashes.bundle) return "unchanged";
  return isNew || reasons.length > 0 ? "pending" : "harmless";
}

/** Why a change waits even if it is harmless, in words that stay true once it is decided. Null if it does not. */
export function holdOn(change: { role: TokenRole; state: WorkflowState; isSeenBefore: boolean }): string | null {
  if (change.isSeenBefore) return "A reviewer has rejected or undone the same change before.";
  if (change.state === "frozen") return "A frozen workflow holds every change.";
  // What a person tightens must become the approved bundle.
  return change.role === "reviewer" ? "A reviewer's proposal always waits for approval." : null;
}

/** A patch's name and version are no part of what it does, and nor are the ids that a document's editor made up. */
export function operationsHashOf({ patch, bundle }: ProposedChange, current?: string): string | null {
  if (patch) return hashOf(asPatch(patch).operations ?? []);
  const format = bundle && formatFor(bundle);
  if (!bundle || !format?.withoutMadeUpIds) return null;
  const before = current === undefined ? undefined : parseStored<WorkflowDocument>(current);
  return hashOf(format.withoutMadeUpIds(bundle, before && formatFor(before) === format ? before : undefined));
}

/** A change's reviews and status, whether it is proposed or only tried. */
export function assess(
  change: ProposedChange,
  baselines: Revisions & HeadFacts,
  revisions: RevisionNumbers,
  given: Settings,
) {
  const { workflow } = baselines;
  const settings = settingsOfWorkflow(given, workflow);
  const now = reviewChange(change, baselines, settings);
  const sinceApproved = reviewSinceApproved(now, baselines, settings);
  const earlier = sinceApproved ? [{ review: sinceApproved, revision: revisions.approved }] : [];
  const { reasons, unsettled } = reasonsOf(
    [{ review: now, revision: revisions.current }, ...earlier],
    parseStored<Unsettled[]>(baselines.unsettled),
    settings,
  );
  const reports: [Report, ...Report[]] = [now.report, ...earlier.map(({ review }) => review.report)];
  const reviewed = { now, sinceApproved, reasons, unsettled };
  if (baselines.state === "retired") {
    return { ...reviewed, status: "refused" as const, headline: retiredHeadline(workflow), isBeyondCeiling: false };
  }
  // JSON Patch can reach the id, to which the operator's protected steps are bound.
  const losesId = !isBroken(now.report) && idOf(now.result, { id: workflow }) !== workflow;
  const onItsOwn = losesId ? "refused" : statusOf(reports, reasons, revisions.current === null);
  // What changes nothing overwrites nothing.
  const status = onItsOwn !== "unchanged" && isConflict(change, baselines, revisions) ? "conflict" : onItsOwn;
  const headline =
    losesId && status === "refused"
      ? lostIdHeadline(workflow)
      : proposalHeadline(status, now.report, reasons, revisions.base);
  const isBeyondCeiling = status === "refused" && !losesId && !reports.some(isBroken);
  return { ...reviewed, status, headline, isBeyondCeiling };
}

export function judge(baselines: Baselines & HeadFacts, revisions: RevisionNumbers, settings: Settings): Judgement {
  const change = parseStored<ProposedChange>(baselines.change);
  const assessment = assess(change, baselines, revisions, settings);
  const { now, sinceApproved, reasons, unsettled, status, headline, isBeyondCeiling } = assessment;
  const { report } = now;
  const { runtime, hashes, checked, capability_delta } = report;
  const name = formatFor(now.result).nameOf(now.result);
  const isLive = status === "pending" || status === "harmless";

  function resultOf(hash: string): Judgement["result"] {
    const bundle = jsonText(now.result);
    // Otherwise small patches could grow a bundle that no request could carry.
    checkLimit("maxBytes", Buffer.byteLength(bundle), settings.limits, "The result");
    const summary = revisionSummary(report, { headline, reasons, rollbackTo: change.revision, isNew: now.isNewBundle });
    const holders = jsonText(capability_delta.holders);
    return { bundle, runtime, hash, holders, unsettled: jsonText(unsettled), summary };
  }

  const texts = {
    reasons: jsonText(reasons),
    report: jsonText(report),
    approvedReport: sinceApproved ? jsonText(sinceApproved.report) : null,
  };
  checkReportSizes([texts.reasons, texts.report, texts.approvedReport ?? ""], settings.limits);
  return {
    ...texts,
    status,
    isBeyondCeiling,
    headline,
    name: name ? shorten(name, LONGEST_TEXT) : null,
    reviewHash: hashOf([hashes.bundle, hashes.result, revisions.approved, hashes.parent_ceiling, checked]),
    operationsHash: operationsHashOf(change, baselines.current),
    summary: summaryOf(report),
    abridged: isLive ? null : abridge(reasons, report),
    result: hashes.result && isLive ? resultOf(hashes.result) : null,
  };
}

export type ProposedChange = NonNullable<Proposal["change"]>;

/** A change and the revisions that it is judged against, each as the store has it. */
export type Baselines = {
  workflow: string;
  change: string;
  /** Absent for a new workflow. */
  current?: string;
  /** Absent if it is the current one. */
  approved?: string;
  /** What the author read. Absent if it is the current one. */
  base?: string;
  /** What a rollback goes back to. */
  target?: string;
};

type Revisions = Omit<Baselines, "change">;

/** A document that has no id of its own takes the workflow's. */
const within = ({ workflow }: Revisions, settings: Settings): Settings => ({ ...settings, origin: { id: workflow } });

export function reviewChange(change: ProposedChange, revisions: Revisions, given: Settings): Review {
  const { current, target } = revisions;
  const settings = within(revisions, given);
  const before = current === undefined ? undefined : parseStored<WorkflowDocument>(current);
  if (before && change.patch) return reviewPatch({ bundle: before, patch: change.patch }, settings);
  const after = change.bundle ?? (target && parseStored<WorkflowDocument>(target));
  if (!after) throw new Error("A patch needs a current bundle, and a rollback needs its target.");
  // Two runtimes' documents may both have asked to start one workflow. The loser is a conflict, and is shown as new.
  const isNew = !before || runtimeOf(before) !== runtimeOf(after);
  return isNew ? reviewNewBundle({ after }, settings) : reviewEdit({ before, after }, settings);
}

/** Undefined where it would say nothing new: the approved bundle is the current one, or there is no result. */
export function reviewSinceApproved(now: Review, revisions: Revisions, settings: Settings): Review | undefined {
  const { approved } = revisions;
  if (approved === undefined || now.isNewBundle || now.report.hashes.result === null) return undefined;
  return reviewEdit({ before: parseStored(approved), after: now.result }, within(revisions, settings));
}

/** A review, and the revision that it compares with. */
interface ReviewSince {
  review: Review;
  revision: number | null;
}

/**
 * An `unheld_grant` that was approved. From then on no bundle shows under which limits the tool was held, so a person
 * must see its next holder.
 */
interface Unsettled {
  tool: string;
  reason: Reason;
}

const foundIn = ({ review: { report }, revision }: ReviewSince): Reason[] =>
  report.capability_delta.widening.map((each) => ({ ...each, since_revision: revision }));

function firstOfEach<T>(items: T[], keyOf: (item: T) => string): T[] {
  const byKey = new Map<string, T>();
  for (const item of items) if (!byKey.has(keyOf(item))) byKey.set(keyOf(item), item);
  return [...byKey.values()];
}

function unheldIn(since: ReviewSince): Unsettled[] {
  return foundIn(since).flatMap((reason) => {
    const tool = since.review.unheld.get(reason.fingerprint);
    return tool === undefined ? [] : [{ tool, reason }];
  });
}

/** The reasons of all the reviews, the latest revision's first, and what is unsettled if they are approved. */
function reasonsOf(
  reviews: [now: ReviewSince, ...earlier: ReviewSince[]],
  unsettled: Unsettled[],
  settings: Settings,
): { reasons: Reason[]; unsettled: Unsettled[] } {
  const newlyHeld = Patterns.of(unsettled.length > 0 ? reviews[0].review.newlyHeld() : []);
  const revived = unsettled
    .filter(({ tool, reason }) => newlyHeld.overlaps(tool) && noticeRejects(reason, settings))
    .map(({ reason }) => reason);
  const stillUnsettled = unsettled.filter(({ tool }) => !newlyHeld.covers(tool));
  return {
    reasons: firstOfEach([...reviews.flatMap(foundIn), ...revived], ({ fingerprint }) => fingerprint),
    unsettled: firstOfEach([...reviews.flatMap(unheldIn), ...stillUnsettled], ({ tool }) => tool),
  };
}

/** Bytes for the items of all lists together, and of any one. With the longest note, it all fits in `MOST_KEPT`. */
const ROOM = 16 * 1024;
const ROOM_PER_LIST = 4 * 1024;
const LONGEST_TEXT = 200;

/** The objects in a report whose keys are names from a bundle, and not fields. */
const MAPS = ["added_capabilities", "added_connector_scopes"];

/** Reasons and a report, cut short, as JSON. Each list keeps its first items, and a repair is whole or null. */
function abridge(reasons: Reason[], report: Report): { reasons: string; report: string } {
  let left = ROOM;

  function firstOf<Item>(items: Item[]): Item[] {
    const kept: Item[] = [];
    const floor = Math.max(0, left - ROOM_PER_LIST);
    for (const item of items) {
      const bytes = Buffer.byteLength(jsonText(item)) + ",".length;
      if (left - bytes < floor) break;
      left -= bytes;
      kept.push(item);
    }
    return kept;
  }

  function cut(value: unknown, key = ""): unknown {
    if (key === "repair") return firstOf([value])[0] ?? null;
    if (typeof value === "string") return shorten(value, LONGEST_TEXT);
    if (Array.isArray(value)) return firstOf(value);
    if (!isObject(value)) return value;
    const members = Object.entries(value as JsonObject);
    return Object.fromEntries(
      MAPS.includes(key) ? firstOf(members) : members.map(([name, it]) => [name, cut(it, name)]),
    );
  }

  return { reasons: jsonText(firstOf(reasons)), report: jsonText(cut(report)) };
}
