import { type CheckedBundle, type Results, resultsOf } from "../report/results.js";
import { type Settings, withConfig } from "../report/settings.js";
import type { Limits } from "../support/limits.js";
import type { Checkout, Subject } from "./checkout.js";
import { loadBaseConfig } from "./config.js";
import { hasId, Repository } from "./git.js";
import { SubjectReviewer } from "./subject-reviewer.js";
import { subjectsOf } from "./subjects.js";
import { waiverRemarks } from "./waivers.js";

export interface CheckOptions {
  base?: string;
  paths: readonly string[];
  waive: readonly string[];
  folder: string;
  env: NodeJS.ProcessEnv;
  /** As YYYY-MM-DD, in UTC. */
  today: string;
}

/** Compares each bundle in the working tree with its version at the merge base. */
export async function check(options: CheckOptions, given: Settings): Promise<Results> {
  const checkout = await openCheckout(options, given.limits);
  const { repository, base, config } = checkout;
  const settings = { ...withConfig(given, config.value, config.ceiling), today: options.today };
  const subjects = await subjectsOf(checkout, options.paths);
  const changed = new Set(subjects.filter((subject) => subject.now.length > 0 && !isUnchanged(subject, checkout)));
  const oldPaths = [...changed].flatMap(({ old }) => old);
  const reviewer = new SubjectReviewer(checkout, repository.readAt(base, oldPaths), [...options.waive], settings);

  const bundles: CheckedBundle[] = [];
  for (const subject of subjects) {
    const isChanged = changed.has(subject);
    const bundle = { file: subject.name, oldFile: subject.oldName, status: statusOf(subject, isChanged) };
    bundles.push(isChanged ? { ...bundle, ...(await reviewer.review(subject)) } : bundle);
  }
  const ofWaivers = waiverRemarks(config, options.today, options.paths.length === 0 ? bundles : undefined);
  return resultsOf(bundles, { base, remarks: [...config.remarks, ...reviewer.remarks, ...ofWaivers] });
}

async function openCheckout({ folder, base: ref, env }: CheckOptions, limits: Limits): Promise<Checkout> {
  const repository = new Repository(folder);
  const base = repository.mergeBase(ref, env);
  const config = await loadBaseConfig(repository, base, limits);
  const baseFiles = repository.filesAt(base);
  return { repository, base, baseFiles, workingFiles: repository.workingFiles(), config, limits };
}

function statusOf({ old, now, oldName }: Subject, isChanged: boolean): CheckedBundle["status"] {
  if (now.length === 0) return "deleted";
  if (old.length === 0) return "added";
  return oldName === undefined ? (isChanged ? "modified" : "unchanged") : "renamed";
}

function isUnchanged({ old, now }: Subject, { repository, baseFiles, limits }: Checkout): boolean {
  try {
    return old.join() === now.join() && now.every((path) => hasId(repository.read(path, limits), baseFiles.get(path)));
  } catch {
    // Comparing it will meet the same fault, and report it.
    return false;
  }
}
