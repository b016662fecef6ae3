import { isAbsolute, posix, relative } from "node:path";
import { sorted } from "../support/order.js";
import { problem } from "../support/problem.js";
import { show, showAsSpelt } from "../support/words.js";
import { type Checkout, isPresent, type Subject, subjectAt } from "./checkout.js";
import { type BundlePattern, CONFIG_FILE } from "./config.js";
import type { Repository } from "./git.js";
import { followRenames } from "./renames.js";

/** The bundles that the config lists, or those of them under `paths`. A file named outright is a bundle regardless. */
export async function subjectsOf(checkout: Checkout, paths: readonly string[]): Promise<Subject[]> {
  const { repository, baseFiles } = checkout;
  const wanted = paths.map((path) => fromRoot(repository, path));
  const named = wanted.filter((path) => baseFiles.has(path) || repository.exists(path));
  const all = sorted([...baseFiles.keys(), ...checkout.workingFiles.listed, ...named]);
  const { subjects, unusedPatterns } = matchPatterns(checkout, all, named);
  if (paths.length === 0) refuseToCheckNothing(subjects.size, unusedPatterns);
  const arrivals = all.filter((path) => !baseFiles.has(path) && isPresent(checkout, path));
  await followRenames(checkout, subjects, arrivals);
  return wanted.length === 0 ? [...subjects.values()] : onlyUnder(wanted, [...subjects.values()]);
}

function fromRoot({ root, prefix }: Repository, path: string): string {
  return posix.normalize(isAbsolute(path) ? relative(root, path) || "." : prefix + path).replace(/\/$/, "");
}

function matchPatterns(checkout: Checkout, paths: readonly string[], named: readonly string[]) {
  const subjects = new Map<string, Subject>();
  const unusedPatterns = new Set(checkout.config.patterns);
  for (const path of paths) {
    const patterns = checkout.config.patterns.filter(({ matches }) => matches(path));
    if (patterns.length === 0 && !named.includes(path)) continue;
    const subject = subjectAt(checkout, path, patterns[0]?.from);
    if (subject.old.length + subject.now.length === 0) continue;
    subjects.set(subject.name, subject);
    for (const pattern of patterns) unusedPatterns.delete(pattern);
  }
  return { subjects, unusedPatterns };
}

function refuseToCheckNothing(subjectCount: number, [unused]: Set<BundlePattern>): void {
  if (subjectCount > 0 && !unused) return;
  const what = unused ? `The pattern ${showAsSpelt(unused.pattern)} matches no file` : "The config lists no bundles";
  const advice = `Set "bundles" in ${CONFIG_FILE} on the base branch, or name the files.`;
  throw problem("not_found", `${what}, so nothing would be checked. ${advice}`);
}

function onlyUnder(paths: readonly string[], subjects: Subject[]): Subject[] {
  const isUnder = (path: string, { old, now }: Subject) =>
    [...old, ...now].some((file) => path === "." || file === path || file.startsWith(`${path}/`));
  const barren = paths.find((path) => !subjects.some((subject) => isUnder(path, subject)));
  if (barren === undefined) return subjects.filter((subject) => paths.some((path) => isUnder(path, subject)));
  throw problem("not_found", `There is no bundle at ${show(barren)}, so nothing would be checked. Check the path.`);
}
