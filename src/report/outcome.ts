import type { ValidationReport } from "../schema/bundle-reports.js";
import type { CeilingReport, Decision } from "../schema/findings.js";
import type { Problem, Remark, Report, VerdictReport } from "../schema/report.js";

// The one place that says what an answer comes to. Exit codes, colours and headlines are told it.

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

/** A config that cannot be read would stop every later check, and a looser one would weaken it. No other remark rejects. */
export const outcomeOfRemark = ({ code }: Remark): Outcome =>
  acceptedIf(code !== "gate_broken" && code !== "config_unapproved");

/** One bundle that could not be checked leaves the whole unchecked, whatever became of the others. */
export function outcomeOfAll(outcomes: readonly Outcome[]): Outcome {
  return outcomes.includes("unchecked") ? "unchecked" : acceptedIf(!outcomes.includes("rejected"));
}
