import type { NoticeKind } from "../../schema/kinds.js";
import type { Path } from "../../support/pointer.js";

/** A change that is reported, and rejects only when the operator asks for that. One case for each rule. */
export type Notice =
  | ({ rule: "node_field_changed"; kind: NoticeKind; node: string; keys: string[] } & ValueChange)
  | ({ rule: "description_changed"; kind: "text"; node: string; tool: string; keys: Path } & ValueChange)
  | ({ rule: "capsule_changed"; kind: "text"; node: string | undefined; capsule: string; key: string } & ValueChange)
  | ({ rule: "label_changed"; kind: "text"; ends: string[]; index: number } & ValueChange)
  | ({ rule: "timing_changed"; kind: "spend"; trigger: string; index: number; key: string } & ValueChange)
  | ({ rule: "bundle_setting_changed"; kind: "spend" | "behavior"; keys: string[] } & ValueChange)
  | ({ rule: "package_changed"; kind: "package"; key: string } & ValueChange)
  | { rule: "node_unguarded"; kind: "unguarded_node"; node: string; nodeKind: string; guarded: string }
  | { rule: "grant_unheld"; kind: "unheld_grant"; tool: string; grant: string }
  | { rule: "gate_idle"; kind: "idle_gate"; node: string }
  | { rule: "signature_removed"; kind: "signature_removed" }
  | { rule: "no_effect"; kind: "no_effect" };

export interface ValueChange {
  from: unknown;
  to: unknown;
}

/** A cap is higher, or gone. */
export const wentUp = ({ from, to }: ValueChange): boolean => from != null && (to == null || Number(to) > Number(from));
