import type { Remark } from "../../schema/report.js";
import { sorted } from "../../support/order.js";
import { problem } from "../../support/problem.js";
import { showAsSpelt } from "../../support/words.js";
import { bundleIdAt, mayHoldBundle } from "../bundle-files.js";
import { type Checkout, changedAmong } from "../checkout.js";
import type { Configs } from "./configs.js";
import { patternFor, patternsOf } from "./patterns.js";
import { lastReadableConfig } from "./read.js";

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
  const paths = sorted([...before.listing.paths(patterns), ...after.listing.paths(patterns)]);
  const candidates = paths.filter((path) => mayHoldBundle(path) || patternFor(patterns, path));
  for (const path of changedAmong(checkout, candidates)) {
    if (patternFor(patterns, path) || (await bundleIdAt(after, path, limits)) !== undefined) return path;
  }
  return undefined;
}
