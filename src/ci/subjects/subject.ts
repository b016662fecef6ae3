import { sideOf } from "../../importers/registry.js";
import { groupBy } from "../../support/collections.js";
import type { Checkout } from "../checkout.js";
import type { StoredTree } from "../git/stored-tree.js";

/** One bundle to check: its files before and after the change. */
export interface Subject {
  name: string;
  /** The runtime to import it from. */
  from?: string;
  /** The tree that has its old files. */
  earlier: StoredTree;
  oldFiles: string[];
  files: string[];
  oldName?: string;
  /** The config covered it, and will not where it is now. */
  isMovedOut?: boolean;
}

/** The bundle that a file belongs to. */
export function subjectAt({ before, tip, after }: Checkout, path: string, from: string | undefined): Subject {
  const { name, paths } = sideOf(from).around(path);
  const files = paths.filter((each) => after.has(each));
  const isTurned = (file: string) =>
    before.has(file) && before.listing.realPathOf(file) !== after.listing.realPathOf(file);
  // A merge brings the base's later edits into the same file, but not across a link that now leads elsewhere.
  const earlier = files.some(isTurned) ? tip : before;
  return { name, from, earlier, oldFiles: paths.filter((each) => earlier.has(each)), files };
}

/** Those that the change adds, edits, moves or deletes. */
export function changedSubjects({ after }: Checkout, subjects: readonly Subject[]): Set<Subject> {
  const changed = new Set<Subject>();
  for (const [earlier, group] of groupBy(subjects, (subject) => subject.earlier)) {
    const unchanged = earlier.unchangedIn(
      after,
      group.flatMap(({ oldFiles }) => oldFiles),
    );
    for (const subject of group) {
      if (![...subject.oldFiles, ...subject.files].every((file) => unchanged.has(file))) changed.add(subject);
    }
  }
  return changed;
}
