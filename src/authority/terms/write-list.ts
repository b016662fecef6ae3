import type { Patterns } from "../../model/patterns.js";
import { isRelative, normalize, Roots } from "../../model/roots.js";
import { orElse, UNLIMITED } from "../../model/scope.js";
import { coversWrite, spellingsOf, type Terms } from "../../model/terms.js";
import type { TermGain } from "../gain.js";
import { writeListLostInJoin } from "./hidden-lifts.js";

/** `write_path_allowlist` admits more, or is lifted. One cause is enough, so the first that is found is told. */
export function writeListGains(before: Terms, after: Terms): TermGain[] {
  const gains = gainsOverOwnList(before, after);
  return gains.length > 0 ? gains : writeListLostInJoin(before, after);
}

/** It also admits more when a root moves from under it. */
function gainsOverOwnList(before: Terms, after: Terms): TermGain[] {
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
function underNewRoots(before: Terms, after: Terms, patterns: Patterns): string[] {
  if (after.roots === before.roots || after.roots === UNLIMITED) return [];
  const earlier = orElse(before.roots, Roots.HERE);
  const deeper = after.roots.all.filter((root) => earlier.covers(root) && !earlier.relativePaths(root).includes(""));
  const relative = patterns.all.filter((pattern) => isRelative(pattern) && !isSuffix(pattern));
  return deeper.flatMap((root) => relative.map((pattern) => normalize(`${root}/${pattern}`)));
}
