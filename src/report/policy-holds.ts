// What the operator's policy holds for a person, whatever a format found in the change.

import type { Change, Fact, Facts, FileHistory } from "../formats/format.js";
import type { WorkflowDocument } from "../schema/document.js";
import { KINDS } from "../schema/kinds.js";
import { hashOf } from "../util/json/print.js";
import { show } from "../util/text.js";
import type { EvaluationInput } from "./verdict.js";

/** The change's facts, with one more gain for each hold. */
export function withPolicyHolds(
  { format, before, settings }: EvaluationInput,
  change: Change<WorkflowDocument>,
  { isNewBundle, isDeleted, idWithOtherPolicy }: FileHistory = {},
): Facts {
  if (!settings.holdsAll && idWithOtherPolicy === undefined) return change;
  const { applyErrors, validation, notices } = change;
  const gains = [...change.gains];
  const id = show(format.idOf(before, settings.origin));
  // A waiver must be for this very result, or one would lift the hold for good.
  const result = hashOf(change.result);
  if (settings.holdsAll && change.hasResult && (isNewBundle || isDeleted || result !== hashOf(before))) {
    gains.push(held(`The config holds every change to ${id} for a person.`, result));
  }
  if (idWithOtherPolicy !== undefined) {
    const detail = `The ${change.newId === idWithOtherPolicy ? "new name" : "move"} makes ${id} into ${show(idWithOtherPolicy)}, for which the config has another policy.`;
    gains.push(held(detail, [idWithOtherPolicy]));
  }
  return { applyErrors, validation, gains, notices };
}

const held = (detail: string, identity: unknown): Fact => ({
  kind: "held_by_policy",
  detail,
  from: null,
  to: null,
  node_id: null,
  pointer: "",
  op_index: null,
  preexisting: false,
  risky: false,
  waivable: true,
  hint: KINDS.held_by_policy.remedy,
  identity,
});
