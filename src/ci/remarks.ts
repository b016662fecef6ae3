// Remarks on what a config holds to no effect, and on what a check does not cover.

import { posix } from "node:path";
import type { SavedDocument } from "../formats/saved.js";
import { isLive, type Settings, withConfig } from "../formats/settings.js";
import { idleKeys } from "../formats/workflow-policy.js";
import { reviewerKeysOf } from "../receipts/approval.js";
import type { CheckedBundle } from "../report/results.js";
import { validationOf } from "../report/review.js";
import type { Remark } from "../schema/reports.js";
import { ignoreProblem, problem, unlessProblem } from "../util/errors.js";
import { show, showAll, showAsSpelt, suggester } from "../util/text.js";
import { member, pointerTo } from "../util/values.js";
import { type Checkout, contentsIn, openBundles } from "./checkout.js";
import type { ConfigReading, Configs } from "./config.js";
import { submodulesChangedSince } from "./git/history.js";
import type { Tree } from "./git/tree.js";
import { type BundlePattern, CONFIG_FILE, patternFor, patternsOf } from "./patterns.js";
import type { Subject } from "./subjects.js";

/** The waivers that have expired, and, if every bundle was checked, those that none of them used. */
export function waiverRemarks(reading: ConfigReading, today: string, everyBundle?: CheckedBundle[]): Remark[] {
  const { config, linesOf } = reading;
  const { waivers = [] } = config;
  const lines = linesOf(waivers.map((_, index) => pointerTo(["waivers", index])));
  const waived = everyBundle?.flatMap(({ review }) => review?.report.capability_delta.waived ?? []);
  const used = new Set(waived?.map(({ fingerprint }) => fingerprint));
  return waivers.flatMap((waiver, index) => {
    const { fingerprint, expires } = waiver;
    const place = { file: CONFIG_FILE, line: lines[index] ?? 1 };
    const remark = (code: string, what: string) => ({
      code,
      ...place,
      message: `The waiver ${show(fingerprint)} ${what}.`,
    });
    if (!isLive(waiver, today)) return remark("waiver_expired", `expired on ${expires}, and waives nothing`);
    const isUnused = everyBundle !== undefined && !used.has(fingerprint);
    return isUnused ? remark("waiver_unused", "is unused. Remove it once its change is merged") : [];
  });
}

export function reviewerRemarks({ config, linesOf }: ConfigReading): Remark[] {
  const keys = reviewerKeysOf(config.reviewers);
  const names = Object.keys(config.reviewers ?? {}).filter((name) => !keys.has(name));
  const lines = linesOf(names.map((name) => pointerTo(["reviewers", name])));
  return names.map((name, index) => ({
    code: "reviewer_unusable",
    file: CONFIG_FILE,
    line: lines[index] ?? 1,
    message: `The reviewer ${show(name)} can approve nothing: that is not the public key which patchgate keygen printed.`,
  }));
}

/**
 * A workflow or a step that the config misspells is left unguarded. It takes every bundle to tell, so only a change that
 * edits the config has them all read.
 */
export async function policyRemarks(checkout: Checkout, configs: Configs, subjects: Subject[], given: Settings) {
  const { config, linesOf } = configs.merged;
  if (!configs.isEdited || !(config.protect || config.workflows)) return [];
  const settings = withConfig(given, config);
  const documents = await documentsOf(checkout, subjects);
  const slips = [
    ...unknownWorkflows(documents, settings),
    ...documents.flatMap((each) => unknownSteps(each, settings)),
  ];
  const lines = linesOf(slips.map(({ path }) => pointerTo(path)));
  return slips.map(
    ({ message }, index): Remark => ({ code: "policy_unused", file: CONFIG_FILE, line: lines[index] ?? 1, message }),
  );
}

/** Those that can be read, as the change leaves them. */
async function documentsOf({ after, limits }: Checkout, subjects: Subject[]): Promise<SavedDocument[]> {
  const documents: SavedDocument[][] = [];
  after.prepare(subjects.flatMap(({ files }) => files));
  for (const { files, from } of subjects.filter(({ files }) => files.length > 0)) {
    const opening = contentsIn(after, files, from).then((contents) => openBundles(contents, from, limits));
    documents.push((await opening.catch(ignoreProblem))?.documents ?? []);
  }
  return documents.flat();
}

function unknownWorkflows(documents: SavedDocument[], settings: Settings) {
  const ids = documents.map(({ origin }) => origin.id);
  const suggest = suggester(() => ids);
  return Object.entries(idleKeys(settings, ids)).flatMap(([section, keys]) =>
    keys.map((key) => ({
      path: [section, key],
      message: `${show(key)}, in the config's ${section}, matches no workflow. ${suggest(key) ?? ""}`.trim(),
    })),
  );
}

function unknownSteps({ value, origin }: SavedDocument, settings: Settings) {
  if (!member(settings.labels?.protect, origin.id)) return [];
  const validation = unlessProblem(() => validationOf({ bundle: value }, { ...settings, origin }));
  return (validation?.answer.warnings ?? [])
    .filter(({ code }) => code === "unknown_protected_step")
    .map(({ message, hint }) => ({ path: ["protect", origin.id], message: `${show(origin.id)}: ${message} ${hint}` }));
}

// What a check does not cover.

const matchesIn = (tree: Tree, pattern: BundlePattern, isCounted = (_path: string) => true) =>
  tree.listing.paths([pattern]).some((path) => pattern.matches(path) && tree.has(path) && isCounted(path));

/** A pattern that matches nothing is most likely misspelt. It does not stop the change that removes it. */
export function refuseToCheckNothing({ before, tip, after }: Checkout, { atTip, merged }: Configs): void {
  const isUsed = (pattern: BundlePattern) => [after, before, tip].some((tree) => matchesIn(tree, pattern));
  const now = patternsOf(atTip.config);
  const next = patternsOf(merged.config);
  const kept = next.filter(({ pattern }) => now.some((other) => other.pattern === pattern));
  const isAnyUsed = [...now, ...next].some(isUsed);
  const unused = isAnyUsed ? kept.find((pattern) => !isUsed(pattern)) : next[0];
  if (isAnyUsed && !unused) return;
  const what = unused ? `The pattern ${showAsSpelt(unused.pattern)} matches no file` : "The config lists no bundles";
  const remedy = `Set "bundles" in ${CONFIG_FILE}, or name the files.`;
  throw problem("not_found", `${what}, so nothing would be checked. ${remedy}`);
}

export function coverageRemarks(checkout: Checkout, { merged, patterns }: Configs, subjects: Subject[]): Remark[] {
  return [
    ...adoptedBundles(patterns, subjects),
    ...emptiedPatterns(checkout, merged.fault || !merged.config.bundles ? [] : patternsOf(merged.config)),
    ...changedSubmodules(checkout),
    ...lowerConfigs(checkout),
  ];
}

function adoptedBundles(patterns: BundlePattern[], subjects: Subject[]): Remark[] {
  const adopted = subjects
    .filter(
      ({ oldFiles: [oldFile], files }) => oldFile && files.length > 0 && patternFor(patterns, oldFile)?.isProposed,
    )
    .map(({ name }) => name);
  const message = `This change adopts ${showAll(adopted)}. What the base holds there is taken as it is, and not judged.`;
  return adopted.length > 0 ? [{ code: "bundles_adopted", file: CONFIG_FILE, line: 1, message }] : [];
}

function emptiedPatterns({ before, tip, after }: Checkout, patterns: BundlePattern[]): Remark[] {
  return patterns
    .filter((pattern) => !matchesIn(after, pattern) && !matchesIn(tip, pattern, (path) => !before.has(path)))
    .map(({ pattern }) => ({
      code: "pattern_unused",
      file: CONFIG_FILE,
      line: 1,
      message: `Once this is merged the pattern ${showAsSpelt(pattern)} matches no file, which stops later checks. Remove it.`,
    }));
}

function changedSubmodules({ repository, base, before, after }: Checkout): Remark[] {
  if (before.submodules.length + after.submodules.length === 0) return [];
  return submodulesChangedSince(repository.git, base.mergeBase, after).map((file) => ({
    code: "submodule_not_checked",
    file,
    line: 1,
    message: `The submodule ${showAsSpelt(file)} changed, and is not checked. Run patchgate check in its own repository.`,
  }));
}

function lowerConfigs({ after }: Checkout): Remark[] {
  return [...after.listing.files]
    .filter((file) => file !== CONFIG_FILE && posix.basename(file) === CONFIG_FILE && after.has(file))
    .map((file) => ({
      code: "config_not_checked",
      file,
      line: 1,
      message: `${showAsSpelt(file)} is not checked, and not used. Only the config at the repository's root counts.`,
    }));
}
