// Any other field of either policy stays as it is, unless the change is one of the few that only narrow.

import { rank, SANDBOX_PROFILES } from "../../../../schema/orders.js";
import type { Capability } from "../../../../schema/policies.js";
import { show } from "../../../../util/text.js";
import { releasedTextOf } from "../../fingerprints.js";
import { type EffectivePolicy, unrankedChanges } from "../../model/effective-policy.js";
import { changedKeys, SHAPES, type TextChange } from "../../model/shapes.js";
import { nodeIn, PUT_BACK, type Rules, unrankedChange } from "../rule.js";

export type OtherFieldGain = { rule: "policy_field_changed"; field: string } & TextChange;

/** Any other field of either policy changes, unless the change is one of the few that only narrow. */
export function unrankedGains(before: EffectivePolicy, after: EffectivePolicy): OtherFieldGain[] {
  return unrankedChanges(before, after)
    .filter((change) => !onlyNarrows(change.field, change))
    .map(({ field, from, to }) => ({ rule: "policy_field_changed", field, from, to }));
}

function onlyNarrows(field: string, { from, to }: TextChange): boolean {
  switch (field) {
    case "capability_policy.sandbox_profile":
      return rankOfSandbox(from) >= 0 && rankOfSandbox(to) > rankOfSandbox(from);
    case "capability_policy.process_sandbox":
      return onlyShieldsMore(JSON.parse(from ?? "{}"), JSON.parse(to ?? "{}"));
    case "approval_policy.allow_sensitive_paths":
    case "approval_policy.allow_external_paths":
      return to === undefined;
    case "approval_policy.repeat_limit":
      return to !== undefined && (from === undefined || Number(to) < Number(from));
    default:
      return false;
  }
}

const rankOfSandbox = (text: string | undefined) => rank(SANDBOX_PROFILES, text ? JSON.parse(text) : "worktree");

type ProcessSandbox = NonNullable<Capability["process_sandbox"]>;

/** It only adds roots that may not be read, or turns the loopback off. */
function onlyShieldsMore(before: ProcessSandbox, after: ProcessSandbox): boolean {
  const denied = new Set(after.read_deny_roots);
  return changedKeys(before, after, SHAPES.processSandbox).every((key) => {
    if (key === "read_deny_roots") return (before.read_deny_roots ?? []).every((root) => denied.has(root));
    return key === "allow_tcp_loopback" && !after.allow_tcp_loopback;
  });
}

/** An unknown key may hold a dot of its own, so only the first one separates. */
function keysOfField(field: string): string[] {
  const dot = field.indexOf(".");
  return [field.slice(0, dot), field.slice(dot + 1)];
}

export const OTHER_FIELD_RULES: Rules<OtherFieldGain> = {
  policy_field_changed: {
    kind: "unranked",
    field: ({ field }) => keysOfField(field),
    isOmission: ({ to }) => to === undefined,
    explain: (gain, { after }) => ({
      ...unrankedChange(show(keysOfField(gain.field)[1]), gain),
      hint: gain.to === undefined ? PUT_BACK : undefined,
      identity: [gain.field, releasedTextOf(gain, [nodeIn(after, gain)?.spec, after.workflow])],
    }),
  },
};
