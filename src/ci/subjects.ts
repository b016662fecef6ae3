import { isAbsolute, posix, relative } from "node:path";
import { LITANY_FILES, type Runtime } from "../schema/orders.js";
import type { Limits } from "../support/limits.js";
import { sorted } from "../support/order.js";
import { problem } from "../support/problem.js";
import { show } from "../support/words.js";
import { CONFIG_FILE, type Gate } from "./config.js";
import type { Repository } from "./git.js";
import { followRenames } from "./renames.js";

/** One bundle to check: its files at the base and now. Only a litany folder has two on a side. */
export interface Subject {
  name: string;
  from?: Runtime;
  old: string[];
  now: string[];
  oldName?: string;
}

export interface Checkout {
  repository: Repository;
  base: string;
  baseFiles: Map<string, string>;
  gate: Gate;
  limits: Limits;
}

/** The gated bundles, or those of them under `paths`. A file named outright is a bundle whatever the patterns say. */
export async function subjectsOf(checkout: Checkout, paths: readonly string[]): Promise<Subject[]> {
  const { repository, baseFiles, gate } = checkout;
  const { listed, skipped } = repository.workingFiles();
  const wanted = paths.map((path) =>
    posix
      .normalize(isAbsolute(path) ? relative(repository.root, path) || "." : repository.prefix + path)
      .replace(/\/$/, ""),
  );
  const named = wanted.filter((path) => baseFiles.has(path) || repository.exists(path));
  const all = sorted([...baseFiles.keys(), ...listed, ...named]);
  // A file that a sparse checkout leaves out is not deleted, so it is kept here and fails when it is read.
  const isPresent = (path: string) => skipped.has(path) || repository.exists(path);
  const subjectAt = (path: string, from?: Runtime): Subject => {
    const files = from === "litany" ? LITANY_FILES.map((name) => posix.join(posix.dirname(path), name)) : [path];
    return {
      name: from === "litany" ? posix.dirname(path) : path,
      from,
      old: files.filter((each) => baseFiles.has(each)),
      now: files.filter(isPresent),
    };
  };

  const subjects = new Map<string, Subject>();
  const unused = new Set(gate.rules);
  for (const path of all) {
    const rules = gate.rules.filter(({ matches }) => matches(path));
    const subject = rules.length > 0 || named.includes(path) ? subjectAt(path, rules[0]?.from) : undefined;
    if (!subject || subject.old.length + subject.now.length === 0) continue;
    subjects.set(subject.name, subject);
    for (const rule of rules) unused.delete(rule);
  }
  const [idle] = unused;
  if (paths.length === 0 && (idle || subjects.size === 0)) {
    const what = idle ? `The pattern ${show(idle.pattern)} matches no file` : "The config lists no bundles";
    throw problem(
      "not_found",
      `${what}, so nothing would be checked. Set "bundles" in ${CONFIG_FILE} on the base branch, or name the files.`,
    );
  }
  const arrivals = all.filter((path) => !baseFiles.has(path) && isPresent(path));
  await followRenames(checkout, subjects, arrivals, subjectAt);

  const isUnder = (path: string) => (subject: Subject) =>
    [...subject.old, ...subject.now].some((file) => path === "." || file === path || file.startsWith(`${path}/`));
  const found = [...subjects.values()];
  const barren = wanted.find((path) => !found.some(isUnder(path)));
  if (barren !== undefined)
    throw problem("not_found", `There is no bundle at ${show(barren)}, so nothing would be checked. Check the path.`);
  return wanted.length === 0 ? found : found.filter((subject) => wanted.some((path) => isUnder(path)(subject)));
}
