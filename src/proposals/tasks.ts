// The work on a proposal that reads a body or a bundle, and so may run on a worker.

import { idOf } from "../formats/index.js";
import type { Settings } from "../formats/settings.js";
import { type Answer, type AnswerFormat, orRefusal, RENDERERS, reviewAnswer, settingsFor } from "../report/answer.js";
import { verdictViewOf } from "../report/report.js";
import { type DifferenceContext, type ProposalContext, type ReportContext, resultsOf } from "../report/results.js";
import { reviewPatchInView } from "../report/review.js";
import { outcomeOfReport } from "../report/verdict.js";
import type { Bundle } from "../schema/bundle.js";
import type { LabelLists } from "../schema/config.js";
import { read } from "../schema/read.js";
import type { Report } from "../schema/reports.js";
import { fault, malformed } from "../util/errors.js";
import { parseStored } from "../util/json/parse.js";
import { hashOf, jsonText } from "../util/json/print.js";
import type { Limits } from "../util/limits.js";
import { show } from "../util/text.js";
import {
  type Baselines,
  judge,
  type ProposedChange,
  type RevisionNumbers,
  reviewChange,
  reviewSinceApproved,
} from "./judge.js";
import { checkLength, checkWorkflowId, LAST_REVISION } from "./limits.js";

/** What a report is shown for. A proposal's reasons can be large, so they travel as the store has them. */
export type ShownAs = DifferenceContext | Omit<ProposalContext, "reasons">;

/** Work on a proposal as plain data, so that this thread or a worker can do it. */
export type ProposalTask = { body: Uint8Array; settings: Settings; format: AnswerFormat } & (
  | { step: keyof typeof READERS }
  | { step: "judge"; stored: Baselines & { unsettled: string }; revisions: RevisionNumbers }
  | { step: "dry_run"; stored: { current: string } }
  | { step: "report"; stored: Baselines & { brief: string; rules: string; reasons: string }; shown: ShownAs }
);

/** The settings that decide a verdict on a proposal. Stores hold these keys, and call the labels `marks`. */
export type Rules = Pick<Settings, "allow" | "failOn" | "pinnedCeiling" | "allowWithinCeiling"> & {
  marks?: LabelLists;
};

const READERS = { read_submission: readSubmission, read_approval: readApproval, read_rejection: readRejection };

const asData = (value: unknown): Answer => ({ parts: [JSON.stringify(value)] });

/** The store keeps the brief view. What that leaves out is made again, and holds no verdict. */
function completed(brief: Report, remade: Report): Report {
  return {
    ...remade,
    ...brief,
    graph_diff: { ...remade.graph_diff, ...brief.graph_diff },
    capability_delta: { ...remade.capability_delta, ...brief.capability_delta },
  };
}

function storedReport({ stored, shown, format, settings }: ProposalTask & { step: "report" }): Answer {
  const { limits, view } = settingsFor(format, settings);
  if (format === "json" && view === "brief") return { parts: [stored.brief] };
  if (view === "verdict") return { parts: [jsonText(verdictViewOf(parseStored(stored.brief)))] };
  const change = parseStored<ProposedChange | null>(stored.change);
  const context: ReportContext = shown.kind === "proposal" ? { ...shown, reasons: parseStored(stored.reasons) } : shown;
  // Without the change, nothing can be made again.
  if (!change) return { parts: [format === "json" ? stored.brief : RENDERERS[format](resultsOf([{ context }]))] };
  const { marks: labels, ...rules } = parseStored<Rules>(stored.rules);
  const asThen = { ...rules, labels, limits, view };
  const now = reviewChange(change, stored, asThen);
  const remade = reviewSinceApproved(now, stored, asThen) ?? now;
  const report = completed(parseStored(stored.brief), remade.report);
  const review = { ...remade, report, outcome: outcomeOfReport(report) };
  return { parts: reviewAnswer(review, format, { context }).parts };
}

function perform(task: ProposalTask): Answer {
  const { body, settings, format } = task;
  switch (task.step) {
    case "judge":
      return asData(judge(task.stored, task.revisions, settings));
    case "report":
      return storedReport(task);
    case "dry_run": {
      const { patch } = read("DryRunRequest", body, settings.limits);
      const bundle = parseStored<Bundle>(task.stored.current);
      const review = reviewPatchInView({ bundle, patch }, settingsFor(format, settings));
      return reviewAnswer(review, format);
    }
    default:
      return asData(READERS[task.step](body, settings.limits));
  }
}

export const answerProposalTask = (task: ProposalTask): Answer => orRefusal(() => perform(task));

const CHANGE_KINDS = ["patch", "bundle", "revision"] as const;

/** A request to propose, once it is checked. Its change stays text, so that only whoever judges it has to read it. */
export interface Submission {
  workflow: string;
  kind: (typeof CHANGE_KINDS)[number];
  change: string;
  baseRevision: number | null;
  note: string | null;
  /** The `request_id` as the store keeps it. */
  requestKey: string | null;
  /** Of the whole request. */
  hash: string;
  changeHash: string;
}

export interface ReviewerInput {
  reason: string | null;
  /** Only an approval has one. */
  reviewHash?: string;
}

const refuse = (path: string[], message: string, hint: string) => malformed([fault(path, message, hint)]);

function readSubmission(body: Uint8Array, limits: Limits): Submission {
  const request = read("ProposalRequest", body, limits);
  const { workflow, bundle, note = null, request_id: requestId = null, base_revision: baseRevision = null } = request;
  checkWorkflowId(workflow);
  checkLength("note", note);
  checkLength("request_id", requestId);
  const [kind, ...others] = CHANGE_KINDS.filter((each) => request[each] != null);
  if (!kind || others.length > 0) {
    const message = kind ? `The proposal has both ${kind} and ${others[0]}.` : "The proposal has no change.";
    throw refuse([], message, "Send exactly one of patch, bundle and revision.");
  }
  for (const field of ["revision", "base_revision"] as const) {
    const number = request[field] ?? 1;
    if (number < 1 || number > LAST_REVISION) throw refuse([field], `${field} is out of range.`, "Count from 1.");
  }
  if (bundle && idOf(bundle) !== workflow) {
    throw refuse(["bundle", "id"], `The bundle's id is not ${show(workflow)}.`, "Make it the same as workflow.");
  }
  const change = { [kind]: request[kind] };
  const requestKey = requestId === null ? null : JSON.stringify(requestId);
  const hashes = { hash: hashOf(request), changeHash: hashOf([workflow, change]) };
  return { workflow, kind, change: jsonText(change), baseRevision, note, requestKey, ...hashes };
}

function readApproval(body: Uint8Array, limits: Limits): ReviewerInput {
  const { review_hash, reason = null } = read("ApproveRequest", body, limits);
  checkLength("reason", reason);
  return { reason, reviewHash: review_hash };
}

function readRejection(body: Uint8Array, limits: Limits): ReviewerInput {
  const { reason } = read("RejectRequest", body, limits);
  checkLength("reason", reason);
  if (reason.trim() === "") throw refuse(["reason"], "reason is empty.", "Say why, since the agent reads it.");
  return { reason };
}
