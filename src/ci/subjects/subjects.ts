import { isAbsolute, posix, relative } from "node:path";
import { sorted } from "../../support/order.js";
import { problem } from "../../support/problem.js";
import { showAsSpelt } from "../../support/words.js";
import type { Checkout } from "../checkout.js";
import { type BundlePattern, isCheckedAtBase, isReceiptName, patternFor } from "../config/patterns.js";
import type { Repository } from "../git/git.js";
import { isGarbled } from "../git/listing.js";
import { followRenames } from "./renames.js";
import { type Subject, subjectAt } from "./subject.js";

/** The bundles that the patterns take in, or those of them under `wanted`. A file named outright is a bundle regardless. */
export async function subjectsOf(
  checkout: Checkout,
  patterns: readonly BundlePattern[],
  wanted: readonly string[],
): Promise<Subject[]> {
  const { before, after } = checkout;
  const named = new Set(wanted.filter((path) => !isReceiptName(path) && (before.has(path) || after.has(path))));
  const subjects = new Map<string, Subject>();
  for (const path of sorted([...before.listing.paths(patterns), ...after.listing.paths(patterns), ...named])) {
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
function isSecondName(
  { before, after }: Checkout,
  patterns: readonly BundlePattern[],
  path: string,
  { from }: BundlePattern,
) {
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
  throw problem(
    "not_found",
    `There is no bundle at ${showAsSpelt(barren)}, so nothing would be checked. Check the path.`,
  );
}
