import { parseStored } from "../../input/json/stored.js";
import { read } from "../../input/read.js";
import { jsonText } from "../../render/json.js";
import { outcomeOfReport } from "../../report/outcome.js";
import { type DifferenceOccasion, type Occasion, type ProposalOccasion, resultsOf } from "../../report/results.js";
import { reviewPatchInView } from "../../report/review.js";
import type { Settings } from "../../report/settings.js";
import { verdictViewOf } from "../../report/verdict-view.js";
import type { Bundle } from "../../schema/bundle.js";
import type { Report } from "../../schema/report.js";
import { type Answer, answerOf, orRefusal, RENDERERS, settingsFor } from "../../service/answer.js";
import { type AnswerFormat, OPERATIONS } from "../../service/operations.js";
import { judge, type RevisionNumbers } from "./judge.js";
import { readApproval, readRejection, readSubmission } from "./request.js";
import { type Dossier, type ProposedChange, reviewChange, reviewSinceApproved } from "./reviews.js";

/** A report's occasion. A proposal's reasons can be large, so they travel as the store has them. */
export type ShownAs = DifferenceOccasion | Omit<ProposalOccasion, "reasons">;

/** Work on a proposal as plain data, so that this thread or a worker can do it. */
export type ProposalTask = { body: Uint8Array; settings: Settings; format: AnswerFormat } & (
  | { step: keyof typeof READERS }
  | { step: "judge"; stored: Dossier & { unsettled: string }; revisions: RevisionNumbers }
  | { step: "dry_run"; stored: { current: string } }
  | { step: "report"; stored: Dossier & { brief: string; rules: string; reasons: string }; shown: ShownAs }
);

/** What of the operator's settings decides a verdict on a proposal. */
export type Rules = Pick<Settings, "allow" | "failOn" | "pinnedCeiling" | "allowWithinCeiling" | "marks">;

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
  const occasion: Occasion = shown.kind === "proposal" ? { ...shown, reasons: parseStored(stored.reasons) } : shown;
  // Without the change, nothing can be made again.
  if (!change) return { parts: [format === "json" ? stored.brief : RENDERERS[format](resultsOf([{ occasion }]))] };
  const asThen = { ...parseStored<Rules>(stored.rules), limits, view };
  const now = reviewChange(change, stored, asThen);
  const remade = reviewSinceApproved(now, stored, asThen) ?? now;
  const report = completed(parseStored(stored.brief), remade.report);
  const review = { ...remade, report, outcome: outcomeOfReport(report) };
  return { parts: answerOf(OPERATIONS.compareBundles, review, format, occasion).parts };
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
      return answerOf(OPERATIONS.validatePatch, review, format);
    }
    default:
      return asData(READERS[task.step](body, settings.limits));
  }
}

export const answerProposalTask = (task: ProposalTask): Answer => orRefusal(() => perform(task));
