// Pairs each bundle's files with those of its earlier version, through renames and links.

import { isAbsolute, posix, relative } from "node:path";
import { sideOf } from "../formats/runtimes.js";
import { groupBy, lazy, remember, sortedUnique } from "../util/collections.js";
import { problem } from "../util/errors.js";
import { showAsSpelt } from "../util/text.js";
import { bundleIdAt, type Checkout, mayHoldBundle } from "./checkout.js";
import type { Repository } from "./git/git.js";
import { renamesSince } from "./git/history.js";
import { isGarbled } from "./git/listing.js";
import type { StoredTree } from "./git/stored-tree.js";
import { type BundlePattern, type BundlePatterns, isCheckedAtBase, isReceiptName, patternFor } from "./patterns.js";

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
  /** Which workflow of the file's list it is. */
  item?: { key: string };
}

/** What a receipt is for, and is named after. Each workflow of a list has its own. */
export const approvedNameOf = ({ name, item }: Subject): string => (item ? `${name}.${item.key}` : name);

/** The bundle that a file belongs to. */
function subjectAt({ before, tip, after }: Checkout, path: string, from: string | undefined): Subject {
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
    const oldFiles = group.flatMap((subject) => subject.oldFiles);
    const unchanged = earlier.unchangedIn(after, oldFiles);
    for (const subject of group) {
      if (![...subject.oldFiles, ...subject.files].every((file) => unchanged.has(file))) changed.add(subject);
    }
  }
  return changed;
}

/** The bundles that the patterns take in, or those under `wanted`. A file named outright is always a bundle. */
export async function subjectsOf(checkout: Checkout, patterns: BundlePatterns, wanted: string[]): Promise<Subject[]> {
  const { before, after } = checkout;
  const named = new Set(wanted.filter((path) => !isReceiptName(path) && (before.has(path) || after.has(path))));
  const subjects = new Map<string, Subject>();
  for (const path of sortedUnique([...before.listing.paths(patterns), ...after.listing.paths(patterns), ...named])) {
    const pattern = patternFor(patterns, path);
    if (!named.has(path) && (!pattern || isSecondName(checkout, patterns, path, pattern))) continue;
    if (isGarbled(path) && after.listing.paths(patterns).includes(path)) {
      throw problem("malformed", `The name of ${showAsSpelt(path)} is not UTF-8, so it cannot be checked. Rename it.`);
    }
    const subject = subjectAt(checkout, path, pattern?.from);
    if (subject.oldFiles.length + subject.files.length > 0) subjects.set(subject.name, subject);
  }
  await followRenames(checkout, patterns, subjects);
  return wanted.length === 0 ? [...subjects.values()] : onlyUnder(wanted, [...subjects.values()]);
}

export function fromRoot({ root, prefix }: Repository, path: string): string {
  const inside = posix.normalize(isAbsolute(path) ? relative(root, path) || "." : prefix + path).replace(/\/$/, "");
  if (inside.split("/")[0] !== "..") return inside;
  throw problem("not_found", `${showAsSpelt(path)} is outside the repository, so nothing would be checked.`);
}

/** A link to a folder gives a bundle a second name, which adds nothing unless the link was turned. */
function isSecondName({ before, after }: Checkout, patterns: BundlePatterns, path: string, { from }: BundlePattern) {
  const places = [before, after].flatMap((tree) => (tree.has(path) ? [tree.listing.placeOf(path)] : []));
  const [place] = places;
  if (place === undefined || place === path || places.some((other) => other !== place)) return false;
  return isCheckedAtBase(patterns, place, from);
}

/** A shell's `flows/*` names the receipts too, so they are passed over if there is more. */
function onlyUnder(named: readonly string[], subjects: Subject[]): Subject[] {
  const paths = named.every(isReceiptName) ? named : named.filter((path) => !isReceiptName(path));
  const isUnder = (path: string, { oldFiles, files }: Subject) =>
    [...oldFiles, ...files].some((file) => path === "." || file === path || file.startsWith(`${path}/`));
  const barren = paths.find((path) => !subjects.some((subject) => isUnder(path, subject)));
  if (barren === undefined) return subjects.filter((subject) => paths.some((path) => isUnder(path, subject)));
  const cause = `There is no bundle at ${showAsSpelt(barren)}, so nothing would be checked.`;
  throw problem("not_found", `${cause} Check the path.`);
}

/** The new files that may be an old one, the likeliest first. */
type SuccessorFinder = (oldFile: string) => Promise<string[]>;

/** A bundle that moved is compared with its old self, even outside the patterns, or moving it would be a way out. */
async function followRenames(checkout: Checkout, patterns: BundlePatterns, subjects: Map<string, Subject>) {
  const { before, tip, after } = checkout;
  // Neither what the base has since deleted, nor what it never checked, may come in under another name.
  const mayMove = (path: string) => tip.has(path) && !patternFor(patterns, path)?.isProposed;
  const gone = [...subjects.values()].filter(({ files, oldFiles }) => files.length === 0 && oldFiles.some(mayMove));
  if (gone.length === 0) return;
  const arrivals = sortedUnique(after.listing.paths(patterns).filter((path) => !before.has(path) && after.has(path)));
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

function renamed({ before, tip }: Checkout, patterns: BundlePatterns, old: Subject, successor: Subject): Subject {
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
function successorsByContent(checkout: Checkout, patterns: BundlePatterns, arrivals: string[]): SuccessorFinder {
  const { before, after, limits } = checkout;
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
