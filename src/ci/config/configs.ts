import { type ReviewerKeys, reviewerKeysOf } from "../../receipts/approval.js";
import type { Remark } from "../../schema/report.js";
import { remember } from "../../support/collections.js";
import { showAsSpelt } from "../../support/words.js";
import { type Checkout, changedAmong } from "../checkout.js";
import type { Tree } from "../git/tree.js";
import { type LooserConfig, looserConfigOf } from "./loosening.js";
import { type BundlePattern, CONFIG_FILE, ceilingPathOf, patternsOf } from "./patterns.js";
import { type ConfigReading, lastReadableConfig, readConfig } from "./read.js";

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
  const files = new Set([CONFIG_FILE, ...[atTip, merged].flatMap(({ config }) => ceilingPathOf(config) ?? [])]);
  const edited = [...files].filter(isEdited);
  const [firstEdited] = edited;
  const patterns = patternsOf(atTip.config);
  const reviewers = reviewerKeysOf((atTip.fault ? await lastReadableConfig(checkout) : atTip).config.reviewers);
  const unedited = { atTip, merged: atTip, isEdited: false, reviewers, patterns, remarks: [] };
  if (firstEdited === undefined) return unedited;

  const configs = { ...unedited, merged, isEdited: true, remarks: edited.map(editRemark) };
  if (merged.fault) return { ...configs, remarks: [...configs.remarks, brokenRemark(merged.fault)] };
  const forked = await withEditsFrom(before);
  const looser = looserConfigOf(
    checkout,
    forked.fault ? await lastReadableConfig(checkout) : forked,
    merged,
    reviewers,
  );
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
