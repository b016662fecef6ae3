import { outcomeOfRemark } from "../report/outcome.js";
import type { BundleResult, Locatable, Location, Results } from "../report/results.js";
import type { Finding } from "../schema/findings.js";
import { allowedBy, findingText, sentence } from "./phrases.js";

/** One remark at one line: what SARIF and GitHub's annotations are both made of. */
export interface Annotation extends Location {
  level: "error" | "warning" | "note";
  rule: string;
  message: string;
  fingerprint?: string;
  isWaived?: boolean;
}

type Unplaced = Omit<Annotation, keyof Location> & Locatable;

const withHint = (text: string, hint: string | null) => (hint ? `${text} ${hint}` : text);

const ofFinding = (level: Annotation["level"], prefix: string) => (finding: Finding) => ({
  ...finding,
  level,
  rule: finding.kind,
  message:
    prefix +
    withHint(findingText(finding), level === "error" ? finding.hint : null) +
    (level === "error" && finding.waivable ? ` Fingerprint: ${finding.fingerprint}` : ""),
});

function annotationsOfBundle({ file = "bundle", review, problem, locate }: BundleResult): Annotation[] {
  if (problem) {
    const faults = problem.errors ?? [{ message: problem.detail, hint: null, line: 1 }];
    return faults.map(({ message, hint, line = 1 }) => ({
      level: "error",
      rule: "unreadable",
      message: withHint(message, hint),
      file,
      line,
    }));
  }
  if (!review) return [];
  const { apply_errors, bundle_validation, capability_delta: delta, notices } = review.report;
  const unplaced: Unplaced[] = [
    ...apply_errors.map(({ message, hint, op_index, pointer }): Unplaced => {
      return {
        level: "error",
        rule: "not_applied",
        message: withHint(sentence(message, op_index), hint),
        pointer,
        inPatch: true,
      };
    }),
    ...bundle_validation.errors.map(
      ({ message, hint, pointer }): Unplaced => ({
        level: "error",
        rule: "invalid",
        message: withHint(message, hint),
        pointer,
      }),
    ),
    ...delta.widening.map(ofFinding("error", "")),
    ...delta.waived.map(ofFinding("warning", "Waived: ")).map((each) => ({ ...each, isWaived: true })),
    ...allowedBy("ceiling", review.report).map(ofFinding("note", "Allowed by the ceiling: ")),
    ...allowedBy("routine", review.report).map(ofFinding("note", "Allowed as routine: ")),
    ...notices.map((notice) => (notice.risky ? ofFinding("warning", "Risk: ") : ofFinding("note", ""))(notice)),
  ];
  const locations = locate?.(unplaced);
  return unplaced.map((each, index) => ({ ...each, ...(locations?.[index] ?? { file, line: 1 }) }));
}

/** Every annotation has a file and a line: GitHub drops a whole SARIF upload if one result has none. */
export function annotationsOf({ bundles, check }: Results): Annotation[] {
  const remarks = (check?.remarks ?? []).map((remark): Annotation => {
    const { file, line, message } = remark;
    return { level: outcomeOfRemark(remark) === "accepted" ? "warning" : "error", rule: "gate", message, file, line };
  });
  return [...bundles.flatMap(annotationsOfBundle), ...remarks];
}
