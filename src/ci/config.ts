// Reads the config that judges a change, which is the base's, and looks at any edit that the change makes to it.

import { posix } from "node:path";
import { naming, parseDocument } from "../formats/files.js";
import { ceilingsNamedIn } from "../formats/settings.js";
import { type ApprovedChange, type ReviewerKeys, reviewerKeysOf } from "../receipts/approval.js";
import { looseningSentence, looseningsOf } from "../report/loosening.js";
import { approvalText, approveCommand } from "../report/render/check.js";
import type { Config } from "../schema/config.js";
import type { Ceiling } from "../schema/policies.js";
import type { Remark } from "../schema/reports.js";
import { remember, sortedUnique } from "../util/collections.js";
import { type Problem, problem, problemIn } from "../util/errors.js";
import { hashOf, sha256 } from "../util/json/print.js";
import { type Limits, withBudget } from "../util/limits.js";
import { showAsSpelt } from "../util/text.js";
import { bundleIdAt, type Checkout, changedAmong, mayHoldBundle } from "./checkout.js";
import { commitsThatChanged } from "./git/history.js";
import { StoredTree } from "./git/stored-tree.js";
import type { Tree } from "./git/tree.js";
import {
  type BundlePattern,
  CONFIG_FILE,
  ceilingPathsOf,
  patternEntriesOf,
  patternFor,
  patternsOf,
} from "./patterns.js";
import type { ReceiptReader } from "./receipts.js";

/** The config and its ceilings, as far as they could be read. What is missing or unreadable counts as empty. */
export interface ConfigReading {
  config: Config;
  ceilings: Map<string, Ceiling>;
  linesOf: (pointers: readonly string[]) => number[];
  fault?: { file: string; line: number; text: string };
}

const noConfig = (): ConfigReading => ({ config: {}, ceilings: new Map(), linesOf: () => [] });

/** Each of the files may come from another tree. */
async function readConfig(treeOf: (path: string) => Tree, limits: Limits): Promise<ConfigReading> {
  const reading = noConfig();
  const bytesOf = (path: string) => naming(path, async () => treeOf(path).read(path));
  if (!treeOf(CONFIG_FILE).has(CONFIG_FILE)) return reading;
  let file = CONFIG_FILE;
  try {
    const { value, linesOf } = await parseDocument("Config", file, await bytesOf(file), limits);
    Object.assign(reading, { config: value, linesOf });
    for (const named of ceilingsNamedIn(value)) {
      file = posix.normalize(named);
      if (!treeOf(file).has(file)) throw problem("not_found", `The ceiling ${showAsSpelt(file)} does not exist.`);
      reading.ceilings.set(named, (await parseDocument("Ceiling", file, await bytesOf(file), limits)).value);
    }
    return reading;
  } catch (error) {
    return { ...reading, fault: { file, ...firstFaultOf(problemIn(error)) } };
  }
}

/** The latest config on the base's own line that can be read, whatever became of its ceiling. */
async function lastReadableConfig({ repository, base, limits }: Checkout): Promise<ConfigReading> {
  for (const commit of [base.tip, ...commitsThatChanged(repository.git, base.tip, CONFIG_FILE)]) {
    const tree = new StoredTree(repository, commit);
    const reading = await readConfig(() => tree, limits);
    if (reading.fault?.file !== CONFIG_FILE) return reading;
  }
  if (!repository.isShallow) return noConfig();
  const cause = "The base's config cannot be read, and this clone lacks the history to find the last that could.";
  throw problem("not_found", `${cause} Run \`git fetch --unshallow origin\`.`);
}

function firstFaultOf({ errors: [first] = [], detail }: Problem) {
  return { line: first?.line ?? 1, text: first ? `${first.message} ${first.hint}` : detail };
}

export interface Configs {
  /** It judges the change, so that a branch can neither edit its config nor pick an older one by where it forks. */
  atTip: ConfigReading;
  /** What a merge would leave. */
  merged: ConfigReading;
  isEdited: boolean;
  looser?: LooserConfig;
  /** The base's. If its config cannot be read, those of the last that could, or breaking it would do away with them. */
  reviewers: ReviewerKeys;
  /** The base's, and then the change's own: one that it adds only puts more under the check, so it counts at once. */
  patterns: BundlePattern[];
  /** On the change's edit of the config or the ceiling. */
  remarks: Remark[];
}

export async function configsOf(checkout: Checkout): Promise<Configs> {
  const { before, tip, after, limits } = checkout;
  const edits = new Map<string, boolean>();
  const isEdited = (path: string) => remember(edits, path, () => isEditedIn(checkout, path));
  // A branch that is only behind edits nothing: a file that it leaves alone stays as the tip has it.
  const withEditsFrom = (tree: Tree) => readConfig((path) => (isEdited(path) ? tree : tip), limits);

  const atTip = await readConfig(() => tip, limits);
  const merged = await withEditsFrom(after);
  const files = new Set([CONFIG_FILE, ...[atTip, merged].flatMap(({ config }) => ceilingPathsOf(config))]);
  const edited = [...files].filter(isEdited);
  const [firstEdited] = edited;
  const patterns = patternsOf(atTip.config);
  const reviewers = reviewerKeysOf((atTip.fault ? await lastReadableConfig(checkout) : atTip).config.reviewers);
  const unedited = { atTip, merged: atTip, isEdited: false, reviewers, patterns, remarks: [] };
  if (firstEdited === undefined) return unedited;

  const configs = { ...unedited, merged, isEdited: true, remarks: edited.map(editRemark) };
  if (merged.fault) return { ...configs, remarks: [...configs.remarks, brokenRemark(merged.fault)] };
  const forked = await withEditsFrom(before);
  const was = forked.fault ? await lastReadableConfig(checkout) : forked;
  const looser = looserConfigOf(checkout, was, merged, reviewers);
  if (looser) configs.remarks.push({ code: "config_loosened", file: firstEdited, line: 1, message: looser.sentence });
  patterns.push(...patternsOf(merged.config).map((pattern) => ({ ...pattern, isProposed: true })));
  return { ...configs, looser };
}

function isEditedIn(checkout: Checkout, path: string): boolean {
  const staysOutside = [checkout.before, checkout.after].every(({ listing }) => listing.realPathOf(path) === undefined);
  return !staysOutside && changedAmong(checkout, [path]).length > 0;
}

function editRemark(file: string): Remark {
  const message = `This change edits ${showAsSpelt(file)}. The base's version was used: the edit takes effect once it is merged.`;
  return { code: "gate_edited", file, line: 1, message };
}

function brokenRemark({ file, line, text }: NonNullable<ConfigReading["fault"]>): Remark {
  return { code: "gate_broken", file, line, message: `Merging this would stop every later check. ${text}` };
}

/** With no config to judge by, only a change that edits it and touches no bundle gets a verdict. */
export async function mendingRemarks(checkout: Checkout, configs: Configs): Promise<Remark[]> {
  const { fault } = configs.atTip;
  if (!fault) return [];
  const unusable = (remedy: string) =>
    problem("malformed", `The config of ${showAsSpelt(checkout.base.name)} cannot be used. ${fault.text} ${remedy}`);
  if (!configs.isEdited) throw unusable("Mend it in a change that touches no bundle.");
  const touched = await firstTouchedBundle(checkout, configs);
  if (touched !== undefined) throw unusable(`Mend it in a change that leaves ${showAsSpelt(touched)} alone.`);
  const message = `This change mends ${showAsSpelt(fault.file)}, which cannot be used at the base, and touches no bundle.`;
  return configs.merged.fault ? [] : [{ code: "config_mended", file: fault.file, line: 1, message }];
}

/** The mended config could leave a bundle out, so any file that reads as one counts. */
async function firstTouchedBundle(checkout: Checkout, configs: Configs): Promise<string | undefined> {
  const { before, after, limits } = checkout;
  const patterns = [...configs.patterns, ...patternsOf((await lastReadableConfig(checkout)).config)];
  const paths = sortedUnique([...before.listing.paths(patterns), ...after.listing.paths(patterns)]);
  const candidates = paths.filter((path) => mayHoldBundle(path) || patternFor(patterns, path));
  for (const path of changedAmong(checkout, candidates)) {
    if (patternFor(patterns, path) || (await bundleIdAt(after, path, limits)) !== undefined) return path;
  }
  return undefined;
}

/** An edit after which the config or its ceiling lets more through. */
export interface LooserConfig {
  sentence: string;
  /** What a reviewer signs for it. */
  change: ApprovedChange;
}

export const hashOfRules = ({ config, ceilings }: ConfigReading): string =>
  hashOf([config, ...(ceilings.size > 0 ? [...ceilings.keys()].sort().map((path) => ceilings.get(path)) : [null])]);

/** Two more edits need a reviewer, if there is one: removing the last, and replacing an unreadable ceiling. */
function lossesOfOversight(was: ConfigReading, is: ConfigReading, reviewers: ReviewerKeys): string[] {
  if (reviewers.size === 0) return [];
  const [had, has] = [reviewerKeysOf(was.config.reviewers), reviewerKeysOf(is.config.reviewers)];
  // The base may have added or removed some since the branch left it, and a merge keeps that.
  const outlivesMerge = (name: string) => (had.has(name) ? has.has(name) && reviewers.has(name) : true);
  const loosenings: string[] = [];
  if (![...has.keys(), ...reviewers.keys()].some(outlivesMerge))
    loosenings.push("leaves no reviewer, so that later edits of it need no approval");
  if (was.fault) loosenings.push("replaces a ceiling that cannot be read, and may have been tighter");
  return loosenings;
}

/** Undefined unless the edit lets more through. */
function looserConfigOf({ before, limits }: Checkout, was: ConfigReading, is: ConfigReading, reviewers: ReviewerKeys) {
  // The default pattern is no loss to a repository that never had such a file.
  const hadPatterns =
    was.config.bundles ||
    patternsOf(was.config).some((pattern) => before.listing.paths([pattern]).some(pattern.matches));
  const earlier = { ...was, patterns: hadPatterns ? patternEntriesOf(was.config) : [] };
  const later = { ...is, patterns: patternEntriesOf(is.config) };
  const ofRules = withBudget(limits, () => looseningsOf(earlier, later));
  const loosenings = [...ofRules, ...lossesOfOversight(was, is, reviewers)];
  if (loosenings.length === 0) return undefined;
  const sentence = looseningSentence(loosenings);
  const findings = [{ kind: "config_loosened", detail: sentence, fingerprint: sha256(sentence).slice(0, 32) }];
  return { sentence, change: { workflow: CONFIG_FILE, before: hashOfRules(was), result: hashOfRules(is), findings } };
}

/** Whether a reviewer has approved the edit. One that has not been is rejected. */
export function approvalRemark({ base }: Checkout, { change }: LooserConfig, receipts: ReceiptReader): Remark {
  const approval = receipts.approvalOf(CONFIG_FILE, change);
  const place = { file: CONFIG_FILE, line: 1 };
  if (approval) return { ...place, code: "config_approved", message: `In the config, ${approvalText(approval)}` };
  const command = approveCommand(base.name);
  return { ...place, code: "config_unapproved", message: `One of the base's reviewers must approve that: ${command}` };
}
