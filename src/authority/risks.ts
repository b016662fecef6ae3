import { RISK_KINDS, type WideningKind } from "../schema/kinds.js";
import { isOneOf } from "../schema/orders.js";
import type { Notice } from "./notices/notice.js";

// A risk breaks no rule, yet a careful person would look.

export const isRisk = (notice: Notice): boolean =>
  notice.rule === "node_unguarded" ? notice.isRisk : isOneOf(RISK_KINDS, notice.kind);

/** A ceiling allows these by a capability, and cannot name the scope or the command itself. */
export const isRiskWhenAllowed = (kind: WideningKind): boolean => kind === "connector_scope" || kind === "command_gate";
