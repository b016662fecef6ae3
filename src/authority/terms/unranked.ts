import { type TextChange, unrankedChanges } from "../../model/differences.js";
import type { Terms } from "../../model/terms.js";
import type { TermGain } from "../gain.js";

/** Any other field of either policy changes, unless the change is one of the few that only narrow. */
export function unrankedGains(before: Terms, after: Terms): TermGain[] {
  return unrankedChanges(before, after)
    .filter((change) => !onlyNarrows(change.field, change))
    .map(({ field, from, to }) => ({ rule: "policy_field_changed", field, from, to }));
}

function onlyNarrows(field: string, { from, to }: TextChange): boolean {
  switch (field) {
    case "capability_policy.sandbox_profile":
      return to === '"os_hardened"' || from === '"unrestricted"';
    case "approval_policy.allow_sensitive_paths":
    case "approval_policy.allow_external_paths":
      return to === undefined;
    case "approval_policy.repeat_limit":
      return to !== undefined && (from === undefined || Number(to) < Number(from));
    default:
      return false;
  }
}
