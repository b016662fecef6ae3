// From a format's facts to the verdict, and from any answer to its outcome. Nothing else decides what rejects, so exit
// codes, colours and headlines all agree.

import type { Fact, Facts, Format } from "../formats/format.js";
import { type Ceilings, noticeRejects, type Settings } from "../formats/settings.js";
import type { WorkflowDocument } from "../schema/document.js";
import type {
  CeilingReport,
  Decision,
  Finding,
  Remark,
  Report,
  ValidationReport,
  VerdictReport,
} from "../schema/reports.js";
import type { Problem } from "../util/errors.js";
import { canonical, sha256 } from "../util/json/print.js";

/** All that a verdict depends on, beside the change itself. */
export interface EvaluationInput {
  format: Format<WorkflowDocument>;
  before: WorkflowDocument;
  ceilings: Ceilings;
  /** By fingerprint. One that the request names comes with no words. */
  waivers: ReadonlyMap<string, Finding["waiver"]>;
  settings: Settings;
}

/** A finding, and the fact that it was made from. */
export interface TracedFinding<Own extends Fact = Fact> {
  finding: Finding;
  fact: Own;
}

/** A verdict, and the lists of a report. Only `widening` rejects. */
export interface Evaluation<Own extends Fact = Fact>
  extends Record<"widening" | "allowed" | "waived" | "notices", TracedFinding<Own>[]> {
  verdict: Report["verdict"];
}

/** A gain or a risk rejects unless it is allowed, and another notice only on request. A waiver excuses any. */
export function evaluate<Own extends Fact>(input: EvaluationInput, facts: Facts<Own>): Evaluation<Own> {
  const { format, before, waivers, settings } = input;
  const id = format.idOf(before, settings.origin);
  const lists: Omit<Evaluation<Own>, "verdict"> = { widening: [], allowed: [], waived: [], notices: [] };

  function rejectUnlessWaived(finding: Finding, fact: Own): void {
    const waiver = waivers.get(finding.fingerprint);
    if (!finding.waivable || !waivers.has(finding.fingerprint)) lists.widening.push({ finding, fact });
    else lists.waived.push({ finding: waiver ? { ...finding, waiver } : finding, fact });
  }

  for (const fact of facts.gains) {
    const finding = findingOf(id, fact);
    if (fact.allowed_by) lists.allowed.push({ finding: { ...finding, hint: null, allowed_by: fact.allowed_by }, fact });
    else rejectUnlessWaived(finding, fact);
  }
  for (const fact of facts.notices) {
    const finding = findingOf(id, fact);
    if (noticeRejects(finding, settings)) rejectUnlessWaived(finding, fact);
    else lists.notices.push({ finding, fact });
  }
  return { verdict: verdictOf(facts, lists.widening.length), ...lists };
}

function verdictOf({ applyErrors, validation }: Facts, widenings: number): Report["verdict"] {
  if (applyErrors.length > 0) return "not_applied";
  if (!validation.valid) return "invalid";
  return widenings > 0 ? "widened" : "accepted";
}

/** A fact as a report lists it, as yet without its witness. `documentId` is that of the earlier version. */
export function findingOf(documentId: string | undefined, fact: Fact): Finding {
  const { kind, detail, from, to, node_id, pointer, op_index, preexisting, risky, waivable, hint } = fact;
  const { caused_by, source, location } = fact;
  const fingerprint = fingerprintOf(documentId, fact);
  const finding: Finding = {
    kind,
    detail,
    from,
    to,
    node_id,
    pointer,
    op_index,
    preexisting,
    risky,
    waivable,
    hint,
    fingerprint,
    witness: null,
  };
  if (caused_by) finding.caused_by = caused_by;
  if (source) finding.source = source;
  if (location) finding.location = location;
  return finding;
}

/**
 * The name that a waiver gives a finding. The document's id is in it so that a waiver for one opens no other. It is
 * 128 bits because an agent chooses both the finding that a person waives and the one that it would like to slip in.
 */
function fingerprintOf(documentId: string | undefined, { kind, node_id, identity, qualifier }: Fact): string {
  return sha256(canonical([documentId ?? "", kind, node_id, identity, qualifier ?? null])).slice(0, 32);
}

/** `unchecked` is neither a yes nor a no: patchgate could not judge. */
export type Outcome = "accepted" | "rejected" | "unchecked";

/** An answer, and what it comes to. */
export interface Judged<Answer> {
  outcome: Outcome;
  answer: Answer;
}

const acceptedIf = (isGood: boolean): Outcome => (isGood ? "accepted" : "rejected");

export const outcomeOfReport = ({ verdict }: VerdictReport): Outcome => acceptedIf(verdict === "accepted");

export const outcomeOfValidation = ({ valid }: ValidationReport): Outcome => acceptedIf(valid);

export const outcomeOfCeiling = ({ violations }: CeilingReport): Outcome => acceptedIf(violations.length === 0);

/** A call that is held has not been allowed. */
export const outcomeOfDecision = ({ decision }: Decision): Outcome => acceptedIf(decision === "allow");

/** A bundle with neither a report nor a problem is unchanged or deleted, and gains nothing. */
export function outcomeOfBundle(report: Report | undefined, problem: Problem | undefined): Outcome {
  if (problem) return "unchecked";
  return report ? outcomeOfReport(report) : "accepted";
}

/** An unreadable config would stop every later check, and a looser one would weaken it. No other remark rejects. */
export const outcomeOfRemark = ({ code }: Remark): Outcome =>
  acceptedIf(code !== "gate_broken" && code !== "config_unapproved");

/** One bundle that could not be checked leaves the whole unchecked, whatever became of the others. */
export function outcomeOfAll(outcomes: readonly Outcome[]): Outcome {
  return outcomes.includes("unchecked") ? "unchecked" : acceptedIf(!outcomes.includes("rejected"));
}
