import type { Finding } from "../schema/findings.js";
import { WIDENINGS } from "../schema/kinds.js";
import { show } from "../support/words.js";
import type { Cause } from "./causes.js";
import { pathIn, REMEDY } from "./explanation.js";

const EXCESS_HINT = "The ceiling does not cover this, so no waiver can. Leave it out, or have the ceiling raised.";

/** What to do about a gain. */
export function hintOf(cause: Cause, { op_index, source }: Pick<Finding, "op_index" | "source">): string {
  const { kind, gain, explanation, excess } = cause;
  if (excess) return EXCESS_HINT;
  if (typeof explanation.hint === "string") return explanation.hint;
  // An imported file has keys of its own, so the bundle's would mislead.
  const earlier = source ? undefined : earlierSettingOf(cause);
  const like = gain.holding?.like;
  if (earlier && like !== undefined) return `Give it what ${show(like)} has in ${earlier.setting}.`;
  if (!earlier || explanation.hint === REMEDY) return WIDENINGS[kind].remedy;
  if (op_index === null) return `Put back ${earlier.setting}.`;
  return `An update replaces the whole ${earlier.policy}: put back ${earlier.setting}.`;
}

/** The field of a policy in which the gain lies, with the value that it had. */
function earlierSettingOf({
  gain,
  explanation: { path, from },
}: Cause): { policy: string; setting: string } | undefined {
  const [policy, field] = path.slice(pathIn(gain).length);
  if (from === undefined || field === undefined || !String(policy).endsWith("_policy")) return undefined;
  return { policy: String(policy), setting: `${show(field)}: ${show(from)}` };
}
