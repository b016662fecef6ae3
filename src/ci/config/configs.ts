import { looseningsOf } from "../../authority/loosenings.js";
import { looseningSentence } from "../../explain/loosenings.js";
import type { Remark } from "../../schema/report.js";
import { withBudget } from "../../support/budget.js";
import { remember } from "../../support/collections.js";
import { showAsSpelt } from "../../support/words.js";
import { type Checkout, changedAmong } from "../checkout.js";
import type { Tree } from "../git/tree.js";
import { type BundlePattern, CONFIG_FILE, ceilingPathOf, patternEntriesOf, patternsOf } from "./patterns.js";
import { type ConfigReading, lastReadableConfig, readConfig } from "./read.js";

export interface Configs {
  /** It judges the change, so that a branch can neither edit its config nor pick an older one by where it forks. */
  atTip: ConfigReading;
  /** What a merge would leave. */
  merged: ConfigReading;
  isEdited: boolean;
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
  if (firstEdited === undefined) return { atTip, merged: atTip, isEdited: false, patterns, remarks: [] };

  const remarks = edited.map(editRemark);
  if (merged.fault) {
    remarks.push(brokenRemark(merged.fault));
  } else {
    const forked = await withEditsFrom(before);
    const earlier = forked.fault ? await lastReadableConfig(checkout) : forked;
    remarks.push(...looseningRemarks(checkout, firstEdited, earlier, merged));
    patterns.push(...patternsOf(merged.config).map((pattern) => ({ ...pattern, isProposed: true })));
  }
  return { atTip, merged, isEdited: true, patterns, remarks };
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

function looseningRemarks({ before, limits }: Checkout, file: string, was: ConfigReading, is: ConfigReading): Remark[] {
  // The default pattern is no loss to a repository that never had such a file.
  const hadPatterns =
    was.config.bundles ||
    patternsOf(was.config).some((pattern) => before.listing.paths([pattern]).some(pattern.matches));
  const earlier = { ...was, patterns: hadPatterns ? patternEntriesOf(was.config) : [] };
  const later = { ...is, patterns: patternEntriesOf(is.config) };
  const loosenings = withBudget(limits, () => looseningsOf(earlier, later));
  if (loosenings.length === 0) return [];
  return [{ code: "config_loosened", file, line: 1, message: looseningSentence(loosenings) }];
}
