// `write_path_allowlist` admits no new path.

import { exampleOf, Patterns } from "../../../../graph/patterns.js";
import { show } from "../../../../util/text.js";
import { isRelative, normalize, orElse, Roots, UNLIMITED } from "../../../permissions.js";
import { coversWrite, type EffectivePolicy, spellingsOf } from "../../model/effective-policy.js";
import { type Explanation, type Gainer, limitedTo, PUT_BACK, type Rules } from "../rule.js";
import { sharesNothing } from "./limits.js";

export type WriteListGain =
  | { rule: "write_list_lifted"; from: readonly string[] }
  | { rule: "write_list_widened"; pattern: string }
  | { rule: "write_list_moved"; pattern: string }
  | { rule: "write_lists_share_nothing"; pattern: string };

/** `write_path_allowlist` admits more, or is lifted. One cause is enough, so the first that is found is told. */
export function writeListGains(before: EffectivePolicy, after: EffectivePolicy): WriteListGain[] {
  const gains = gainsOverOwnList(before, after);
  return gains.length > 0 ? gains : writeListLostInJoin(before, after);
}

/** It also admits more when a root moves from under it. */
function gainsOverOwnList(before: EffectivePolicy, after: EffectivePolicy): WriteListGain[] {
  const earlier = before.writeList;
  if (earlier === UNLIMITED || earlier.covers("*")) return [];
  if (after.writeList === UNLIMITED) return [{ rule: "write_list_lifted", from: earlier.all }];

  const isCovered = (pattern: string) => coversWrite(earlier, pattern);
  const added = after.writeList.all.filter((pattern) => !isCovered(pattern));
  if (added.length > 0) return added.map((pattern) => ({ rule: "write_list_widened", pattern }));

  return underNewRoots(before, after, after.writeList)
    .filter((pattern) => !spellingsOf(pattern, orElse(before.roots, Roots.HERE)).some(isCovered))
    .map((pattern) => ({ rule: "write_list_moved", pattern }));
}

/** `*.md` means the same from every root. */
const isSuffix = (pattern: string) => /^\*[^*?[{]*$/.test(pattern);

/** What relative patterns come to mean when a root moves deeper: `src/*` under `vendor` is `vendor/src/*`. */
function underNewRoots(before: EffectivePolicy, after: EffectivePolicy, patterns: Patterns): string[] {
  if (after.roots === before.roots || after.roots === UNLIMITED) return [];
  const earlier = orElse(before.roots, Roots.HERE);
  const deeper = after.roots.all.filter((root) => earlier.covers(root) && !earlier.relativePaths(root).includes(""));
  const relative = patterns.all.filter((pattern) => isRelative(pattern) && !isSuffix(pattern));
  return deeper.flatMap((root) => relative.map((pattern) => normalize(`${root}/${pattern}`)));
}

/**
 * Harn keeps the patterns that the workflow and the node spell alike. With none in common, the node's list stands
 * alone.
 */
function writeListLostInJoin(before: EffectivePolicy, after: EffectivePolicy): WriteListGain[] {
  if (!sharesNothing(after, "writeList") || sharesNothing(before, "writeList")) return [];
  const ofWorkflow = (before.workflow ?? before).writeList;
  if (ofWorkflow === UNLIMITED) return [];
  const beyond = orElse(after.writeList, Patterns.NONE).all.filter((pattern) => !coversWrite(ofWorkflow, pattern));
  return beyond.map((pattern) => ({ rule: "write_lists_share_nothing", pattern }));
}

const MOVED_ROOT_HINT =
  "A relative write pattern is matched from every root. Keep the roots, or use patterns that stay inside the old ones.";
const LONE_LIST_HINT =
  "With no entry in common with the workflow's write list, Harn lets the node's stand alone. Keep one of the workflow's entries.";

function writingTo(gain: WriteListGain & Gainer & { pattern: string }): Explanation {
  const { pattern } = gain;
  const witness = { calls: [{ path: exampleOf(pattern) }] };
  return { sentence: { can: `write to ${show(pattern)}` }, identity: ["write", pattern], witness, to: pattern };
}

export const WRITE_LIST_RULES: Rules<WriteListGain> = {
  write_list_lifted: {
    kind: "approval_policy",
    field: ["approval_policy", "write_path_allowlist"],
    isOmission: true,
    explain: (gain) => ({
      sentence: { can: "write to any path", loss: limitedTo(gain, "writing to", gain.from) },
      hint: PUT_BACK,
      identity: ["write", null],
      witness: { calls: [{ path: "anything" }] },
      from: gain.from,
    }),
  },
  write_list_widened: {
    kind: "approval_policy",
    field: ["approval_policy", "write_path_allowlist"],
    explain: writingTo,
  },
  write_list_moved: {
    kind: "approval_policy",
    field: ["capability_policy", "workspace_roots"],
    explain: (gain) => ({ ...writingTo(gain), hint: MOVED_ROOT_HINT }),
  },
  write_lists_share_nothing: {
    kind: "approval_policy",
    field: ["approval_policy", "write_path_allowlist"],
    explain: (gain) => ({ ...writingTo(gain), hint: LONE_LIST_HINT, witness: undefined }),
  },
};
