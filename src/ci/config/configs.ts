import { looseningsOf } from "../../authority/loosenings.js";
import { looseningSentence } from "../../explain/loosenings.js";
import type { Remark } from "../../schema/report.js";
import { withBudget } from "../../support/budget.js";
import { remember } from "../../support/collections.js";
import { showAsSpelt } from "../../support/words.js";
import { type Checkout, changedAmong } from "../checkout.js";
import type { Tree } from "../git/tree.js";
import { CONFIG_FILE, ceilingPathOf, patternEntriesOf } from "./patterns.js";
import { type ConfigReading, readConfig } from "./read.js";

export interface Configs {
  /** It judges the change, so that a branch can neither edit its config nor pick an older one by where it forks. */
  atTip: ConfigReading;
  /** What a merge would leave. */
  merged: ConfigReading;
  isEdited: boolean;
  /** On the change's edit of the config or the ceiling. */
  remarks: Remark[];
}

export async function configsOf(checkout: Checkout): Promise<Configs> {
  const { before, tip, after, limits } = checkout;
  const edits = new Map<string, boolean>();
  const isEdited = (path: string) => remember(edits, path, () => changedAmong(checkout, [path]).length > 0);
  // A branch that is only behind edits nothing: a file that it leaves alone stays as the tip has it.
  const withEditsFrom = (tree: Tree) => readConfig((path) => (isEdited(path) ? tree : tip), limits);

  const atTip = await readConfig(() => tip, limits);
  const merged = await withEditsFrom(after);
  const files = new Set([CONFIG_FILE, ...[atTip, merged].flatMap(({ config }) => ceilingPathOf(config) ?? [])]);
  const edited = [...files].filter(isEdited);
  const [firstEdited] = edited;
  if (firstEdited === undefined) return { atTip, merged: atTip, isEdited: false, remarks: [] };
  const effect = merged.fault
    ? [brokenRemark(merged.fault)]
    : looseningRemarks(checkout, firstEdited, await withEditsFrom(before), merged);
  return { atTip, merged, isEdited: true, remarks: [...edited.map(editRemark), ...effect] };
}

function editRemark(file: string): Remark {
  const message = `This change edits ${showAsSpelt(file)}. The base's version was used: the edit takes effect once it is merged.`;
  return { code: "gate_edited", file, line: 1, message };
}

function brokenRemark({ file, line, text }: NonNullable<ConfigReading["fault"]>): Remark {
  return { code: "gate_broken", file, line, message: `Merging this would stop every later check. ${text}` };
}

function looseningRemarks({ limits }: Checkout, file: string, was: ConfigReading, is: ConfigReading): Remark[] {
  const rulesOf = ({ config, ceiling }: ConfigReading) => ({ config, ceiling, patterns: patternEntriesOf(config) });
  const loosenings = withBudget(limits, () => looseningsOf(rulesOf(was), rulesOf(is)));
  return loosenings.length > 0
    ? [{ code: "config_loosened", file, line: 1, message: looseningSentence(loosenings) }]
    : [];
}
