import type { Comparison } from "../authority/comparison.js";
import { askOf } from "../authority/parent-ceiling.js";
import { routineToolOf } from "../authority/routine-tools.js";
import type { Finding } from "../schema/findings.js";
import { WIDENINGS } from "../schema/kinds.js";
import type { Operation } from "../schema/patch.js";
import { show } from "../support/words.js";
import type { Cause } from "./causes.js";
import { pathIn, REMEDY } from "./explanation.js";

const EXCESS_HINT =
  "The ceiling does not cover this, so no waiver can. Leave it out, or have it added to the ceiling, which must also list what the bundle already has.";

const DENIED_ROUTINE_HINT =
  "It is routine, but tool_policy denies it, or a tool that it covers. Name only tools that are not denied.";

const WITHIN_BOUND_HINT =
  "Leave it out, or ask a person to approve it. It is within the ceiling, but that only bounds.";

export const ALLOWED_RISK_HINT =
  "A ceiling cannot name one scope or command, so it allows any. Ask a person to approve this one.";

/** What to do about a gain, which `operation` caused if it is a patch's. */
export function hintOf(
  cause: Cause,
  comparison: Comparison,
  source: Finding["source"],
  operation: Operation["op"] | undefined,
): string {
  const { kind, gain, explanation, excess } = cause;
  if (excess) return EXCESS_HINT;
  if (routineToolOf(gain, comparison) !== undefined) return DENIED_ROUTINE_HINT;
  if (typeof explanation.hint === "string") return explanation.hint;
  // An imported file has keys of its own, so the bundle's would mislead.
  const earlier = source ? undefined : earlierSettingOf(cause);
  const like = gain.holding?.like;
  if (earlier && like !== undefined) return `Give it what ${show(like)} has in ${earlier.setting}.`;
  const isWithinBound = comparison.parent.onlyBounds && askOf(gain) !== undefined && kind !== "autonomy_tier";
  if (!earlier || explanation.hint === REMEDY) return isWithinBound ? WITHIN_BOUND_HINT : WIDENINGS[kind].remedy;
  if (!operation?.startsWith("update")) return `Put back ${earlier.setting}.`;
  return `An update replaces the whole ${earlier.policy}: put back ${earlier.setting}.`;
}

/** The field of a policy in which the gain lies, with the value that it had. */
function earlierSettingOf({
  gain,
  explanation: { path, from },
}: Cause): { policy: string; setting: string } | undefined {
  if (gain.rule === "approval_unlisted") return { policy: "approval_required", setting: `the entry ${show(from)}` };
  if (gain.rule === "tool_undenied") return { policy: "tool_policy", setting: `${show(gain.tool)}: ${show(from)}` };
  const [policy, field] = path.slice(pathIn(gain).length);
  if (from === undefined || field === undefined || !String(policy).endsWith("_policy")) return undefined;
  return { policy: String(policy), setting: `${show(field)}: ${show(from)}` };
}
