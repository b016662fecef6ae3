import { type FailOn, type FindingKind, RISK_KINDS, type RiskKind, type WideningKind } from "../schema/kinds.js";
import { isOneOf } from "../schema/orders.js";
import type { Notice } from "./notices/notice.js";

// A risk grants nothing, yet a careful person would look. So it rejects, unless the operator allows its kind.

export const isRisk = (notice: Notice): boolean =>
  notice.rule === "node_unguarded" ? notice.isRisk : isOneOf(RISK_KINDS, notice.kind);

/** A ceiling allows these by a capability, and cannot name the scope or the command itself. */
export const isRiskWhenAllowed = (kind: WideningKind): boolean => kind === "connector_scope" || kind === "command_gate";

export function noticeRejects(
  { kind, risky }: { kind: FindingKind; risky: boolean },
  { allow = [], failOn }: { allow?: readonly RiskKind[]; failOn: readonly FailOn[] },
): boolean {
  return isOneOf(failOn, kind) || (risky && (failOn.includes("risky") || !isOneOf(allow, kind)));
}
