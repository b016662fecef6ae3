import { reviewerKeysOf } from "../../receipts/approval.js";
import type { CheckedBundle } from "../../report/results.js";
import { isLive } from "../../report/settings.js";
import type { Remark } from "../../schema/report.js";
import { pointerTo } from "../../support/pointer.js";
import { show } from "../../support/words.js";
import { CONFIG_FILE } from "./patterns.js";
import type { ConfigReading } from "./read.js";

// Remarks on what a config holds to no effect.

/** The waivers that have expired, and, if every bundle was checked, those that none of them used. */
export function waiverRemarks(
  { config, linesOf }: ConfigReading,
  today: string,
  everyBundle?: CheckedBundle[],
): Remark[] {
  const { waivers = [] } = config;
  const lines = linesOf(waivers.map((_, index) => pointerTo(["waivers", index])));
  const waived = everyBundle?.flatMap(({ review }) => review?.report.capability_delta.waived ?? []);
  const used = new Set(waived?.map(({ fingerprint }) => fingerprint));
  return waivers.flatMap((waiver, index) => {
    const { fingerprint, expires } = waiver;
    const remark = (code: string, what: string) => ({
      code,
      file: CONFIG_FILE,
      line: lines[index] ?? 1,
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
