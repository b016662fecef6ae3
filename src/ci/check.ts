import { parseDocument } from "../files/document.js";
import { locateIn } from "../files/locate.js";
import type { CheckedBundle, Results } from "../report/results.js";
import { resultsOf } from "../report/results.js";
import { reviewEdit, reviewNewBundle } from "../report/review.js";
import type { Settings } from "../report/settings.js";
import type { Bundle } from "../schema/bundle.js";
import { PatchgateError, problem } from "../support/problem.js";
import { show } from "../support/words.js";
import type { Checkout, Subject } from "./checkout.js";
import { type BaseConfig, CONFIG_FILE, loadBaseConfig, type Remark } from "./config.js";
import { hasId, Repository } from "./git.js";
import { subjectsOf } from "./subjects.js";

export interface CheckOptions {
  base?: string;
  paths: readonly string[];
  waive: readonly string[];
  folder: string;
  env: NodeJS.ProcessEnv;
  /** As YYYY-MM-DD, in UTC. */
  today: string;
}

type Contents = Map<string, Uint8Array>;

/** Compares each bundle in the working tree with its version at the merge base. */
export async function check(options: CheckOptions, given: Settings): Promise<Results> {
  const { limits } = given;
  const repository = new Repository(options.folder);
  const base = repository.mergeBase(options.base, options.env);
  const config = await loadBaseConfig(repository, base, limits);
  const baseFiles = repository.filesAt(base);
  const checkout = { repository, base, baseFiles, workingFiles: repository.workingFiles(), config, limits };
  const settings = { ...given, pinnedCeiling: config.ceiling, failOn: [...config.failOn, ...given.failOn] };
  const live = config.waivers.filter(({ expires }) => expires === undefined || expires >= options.today);
  const waive = [...live.map(({ fingerprint }) => fingerprint), ...options.waive];

  const subjects = await subjectsOf(checkout, options.paths);
  const changed = new Set(subjects.filter((subject) => subject.now.length > 0 && !isUnchanged(subject, checkout)));
  const oldContents = repository.readAt(
    base,
    [...changed].flatMap(({ old }) => old),
  );
  const entries: CheckedBundle[] = [];
  const remarks: Remark[] = [...config.remarks];
  for (const subject of subjects) {
    const entry: CheckedBundle = {
      file: subject.name,
      oldFile: subject.oldName,
      status: statusOf(subject, changed.has(subject)),
    };
    try {
      if (changed.has(subject))
        Object.assign(entry, await compare(subject, checkout, oldContents, { waive, settings, remarks }));
    } catch (error) {
      if (!(error instanceof PatchgateError)) throw error;
      entry.problem = error.problem;
    }
    entries.push(entry);
  }
  remarks.push(...waiverRemarks(config, new Set(live), entries, options.paths.length === 0));
  return resultsOf(entries, { base, remarks });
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

async function open({ from }: Subject, contents: Contents, { limits }: Checkout) {
  if (from) return (await import("../files/imported.js")).importFiles(from, contents, limits);
  const [[name, bytes]] = [...contents] as [[string, Uint8Array]];
  const document = await parseDocument("Bundle", name, bytes, limits);
  return { bundle: document.value, locate: locateIn(document), warnings: [] };
}

async function compare(
  subject: Subject,
  checkout: Checkout,
  oldContents: Contents,
  { waive, settings, remarks }: { waive: string[]; settings: Settings; remarks: Remark[] },
): Promise<Pick<CheckedBundle, "review" | "locate">> {
  const { repository, limits } = checkout;
  const [file = subject.name] = subject.now;
  const {
    bundle: after,
    locate,
    warnings,
  } = await open(subject, new Map(subject.now.map((path) => [path, repository.read(path, limits)])), checkout);
  remarks.push(...warnings.map(({ code, message }) => ({ code, file, line: 1, message })));
  const contents: Contents = new Map();
  for (const path of subject.old) {
    const bytes = oldContents.get(path);
    if (!bytes) throw problem("not_found", `Cannot read ${show(path)} at the base.`);
    contents.set(path, bytes);
  }
  let before: Bundle | undefined;
  try {
    before = contents.size > 0 ? (await open(subject, contents, checkout)).bundle : undefined;
  } catch (error) {
    // Refusing to check would block the very change that mends the file.
    if (!(error instanceof PatchgateError)) throw error;
    remarks.push({
      code: "base_unreadable",
      file,
      line: 1,
      message: `${show(file)} is unreadable at the base, so it is judged as a new bundle.`,
    });
  }
  return {
    locate,
    review: before ? reviewEdit({ before, after, waive }, settings) : reviewNewBundle({ after, waive }, settings),
  };
}

function waiverRemarks(
  { waivers }: BaseConfig,
  live: ReadonlySet<object>,
  entries: CheckedBundle[],
  sawEverything: boolean,
): Remark[] {
  const used = new Set(
    entries.flatMap(({ review }) => review?.report.capability_delta.waived ?? []).map(({ fingerprint }) => fingerprint),
  );
  return waivers.flatMap((waiver): Remark[] => {
    const { fingerprint, expires, line } = waiver;
    const remark = (code: string, what: string) => [
      { code, file: CONFIG_FILE, line, message: `The waiver ${show(fingerprint)} ${what}.` },
    ];
    if (!live.has(waiver)) return remark("waiver_expired", `expired on ${expires}, and waives nothing`);
    return sawEverything && !used.has(fingerprint)
      ? remark("waiver_unused", "is unused. Remove it once its change is merged")
      : [];
  });
}
