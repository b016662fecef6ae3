import { lazy, remember } from "../../support/collections.js";
import { sorted } from "../../support/order.js";
import { bundleIdAt, mayHoldBundle } from "../bundle-files.js";
import type { Checkout } from "../checkout.js";
import { type BundlePattern, patternFor } from "../config/patterns.js";
import { renamesSince } from "../git/differences.js";
import { type Subject, subjectAt } from "./subject.js";

/** The new files that may be an old one, the likeliest first. */
type SuccessorFinder = (oldFile: string) => Promise<string[]>;

/** A bundle that moved is compared with its old self, even outside the patterns, or moving it would be a way out. */
export async function followRenames(
  checkout: Checkout,
  patterns: readonly BundlePattern[],
  subjects: Map<string, Subject>,
): Promise<void> {
  const { before, tip, after } = checkout;
  // Neither what the base has since deleted, nor what it never checked, may come in under another name.
  const mayMove = (path: string) => tip.has(path) && !patternFor(patterns, path)?.isProposed;
  const gone = [...subjects.values()].filter(({ files, oldFiles }) => files.length === 0 && oldFiles.some(mayMove));
  if (gone.length === 0) return;
  const arrivals = sorted(after.listing.paths(patterns).filter((path) => !before.has(path) && after.has(path)));
  if (arrivals.length === 0) return;
  // What the files themselves say counts for more than git's guess from similar lines.
  for (const successorsOf of [successorsByContent(checkout, patterns, arrivals), successorsByGit(checkout)]) {
    for (const subject of gone.filter(({ name }) => subjects.has(name))) {
      const successor = (await successorsOf(subject.oldFiles[0] ?? ""))
        .map((path) => subjectAt(checkout, path, subject.from))
        .find((candidate) => isFree(candidate, subjects.get(candidate.name)));
      if (!successor) continue;
      subjects.delete(subject.name);
      subjects.set(successor.name, renamed(checkout, patterns, subject, successor));
    }
  }
}

function renamed(
  { before, tip }: Checkout,
  patterns: readonly BundlePattern[],
  old: Subject,
  successor: Subject,
): Subject {
  const isListed = (file: string) => patternFor(patterns, file) !== undefined;
  return {
    ...successor,
    // A merge follows a renamed file, but not what a link led to.
    earlier: old.oldFiles.every((file) => before.listing.realPathOf(file) === file) ? before : tip,
    oldFiles: old.oldFiles,
    oldName: old.name,
    isMovedOut: old.oldFiles.some(isListed) && !successor.files.some(isListed),
  };
}

/** It exists, has no earlier version of its own, and is read in the same way. */
const isFree = ({ files, from }: Subject, rival: Subject | undefined) =>
  files.length > 0 && (!rival || (rival.oldFiles.length === 0 && rival.from === from));

/** Finds the new files with a bundle's id, or else its content. Git misses one that is untracked or much edited. */
function successorsByContent(
  { before, after, limits }: Checkout,
  patterns: readonly BundlePattern[],
  arrivals: string[],
): SuccessorFinder {
  const listed = arrivals.filter((path) => patternFor(patterns, path));
  const candidates = [...new Set([...listed, ...arrivals.filter(mayHoldBundle)])];
  const ids = new Map<string, Promise<string | undefined>>();
  after.prepare(candidates);
  return async (oldFile) => {
    const id = await bundleIdAt(before, oldFile, limits);
    if (!id) return [...after.storedAs(new Map(candidates.map((path) => [path, before.idOf(oldFile) ?? ""])))];
    const found: string[] = [];
    for (const path of candidates) {
      if (id === (await remember(ids, path, () => bundleIdAt(after, path, limits)))) found.push(path);
    }
    return found;
  };
}

function successorsByGit({ repository, base, after }: Checkout): SuccessorFinder {
  const renames = lazy(() => renamesSince(repository.git, base.mergeBase, after));
  return async (oldFile) => {
    const path = renames().get(oldFile);
    return path === undefined ? [] : [path];
  };
}
