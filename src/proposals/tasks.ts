// The work on a proposal that reads a body or a bundle, and so may run on a worker.

import type { Settings } from "../formats/settings.js";
import { type Answer, type AnswerFormat, orRefusal, RENDERERS, reviewAnswer, settingsFor } from "../report/answer.js";
import { verdictViewOf } from "../report/report.js";
import { type DifferenceContext, type ProposalContext, type ReportContext, resultsOf } from "../report/results.js";
import { outcomeOfReport } from "../report/verdict.js";
import type { LabelLists } from "../schema/config.js";
import { read } from "../schema/read.js";
import type { Report } from "../schema/reports.js";
import { parseStored } from "../util/json/parse.js";
import { jsonText } from "../util/json/print.js";
import { type DryRunInput, dryRun } from "./dry-run.js";
import {
  type Baselines,
  type HeadFacts,
  judge,
  type ProposedChange,
  type RevisionNumbers,
  reviewChange,
  reviewSinceApproved,
} from "./judge.js";
import { readApproval, readBulkRejection, readRejection, readState, readSubmission } from "./submission.js";

/** What a report is shown for. A proposal's reasons can be large, so they travel as the store has them. */
export type ShownAs = DifferenceContext | Omit<ProposalContext, "reasons">;

/** Work on a proposal as plain data, so that this thread or a worker can do it. */
export type ProposalTask = { body: Uint8Array; settings: Settings; format: AnswerFormat } & (
  | { step: ReaderStep }
  | { step: "judge"; stored: Baselines & HeadFacts; revisions: RevisionNumbers }
  | {
      step: "dry_run";
      stored: Omit<DryRunInput, "revisions" | "pending">;
      rest: Pick<DryRunInput, "revisions" | "pending">;
    }
  | { step: "report"; stored: Baselines & { brief: string; rules: string; reasons: string }; shown: ShownAs }
);

/** The settings that decide a verdict on a proposal. Stores hold these keys, and call the labels `marks`. */
export type Rules = Pick<
  Settings,
  "allow" | "failOn" | "pinnedCeiling" | "allowWithinCeiling" | "workflows" | "selfApproval"
> & {
  marks?: LabelLists;
  /** Those of `failOn` that came from the flag, which a later start could forget. */
  failOnFlag?: Settings["failOn"];
};

const READERS = {
  read_submission: readSubmission,
  read_approval: readApproval,
  read_rejection: readRejection,
  read_bulk_rejection: readBulkRejection,
  read_state: readState,
};

export type ReaderStep = keyof typeof READERS;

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

/** Such a report needs the approved revision too. */
export const showsTakenIn = ({ status }: Pick<ProposalContext, "status">, format: AnswerFormat): boolean =>
  status === "pending" && format === "html";

function storedReport({ stored, shown, format, settings }: ProposalTask & { step: "report" }): Answer {
  const { limits, view } = settingsFor(format, settings);
  if (format === "json" && view === "brief") return { parts: [stored.brief] };
  if (view === "verdict") return { parts: [jsonText(verdictViewOf(parseStored(stored.brief)))] };
  const change = parseStored<ProposedChange | null>(stored.change);
  const context: ReportContext = shown.kind === "proposal" ? { ...shown, reasons: parseStored(stored.reasons) } : shown;
  // Without the change, nothing can be made again.
  if (!change) return { parts: [format === "json" ? stored.brief : RENDERERS[format](resultsOf([{ context }]))] };
  const { marks: labels, failOnFlag: _flag, ...rules } = parseStored<Rules>(stored.rules);
  const asThen = { ...rules, labels, limits, view };
  const now = reviewChange(change, stored, asThen);
  const sinceApproved = reviewSinceApproved(now, stored, asThen) ?? now;
  const remade = context.kind === "difference" ? sinceApproved : now;
  if (context.kind === "proposal" && showsTakenIn(context, format)) context.takenIn = sinceApproved.takenIn();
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
      const request = read("DryRunRequest", body, settings.limits);
      const { review, context, fields } = dryRun(
        request,
        { ...task.stored, ...task.rest },
        settingsFor(format, settings),
      );
      const report = settings.view === "verdict" ? verdictViewOf(review.report) : review.report;
      return reviewAnswer(review, format, { context, json: { ...report, ...fields } });
    }
    default:
      return asData(READERS[task.step](body, settings.limits));
  }
}

export const answerProposalTask = (task: ProposalTask): Answer => orRefusal(() => perform(task));
