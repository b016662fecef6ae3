import type { CheckedBundle } from "../report/results.js";
import { isLive } from "../report/settings.js";
import { show } from "../support/words.js";
import { type BaseConfig, CONFIG_FILE, type Remark } from "./config.js";

/** The waivers that have expired, and, if every bundle was checked, those that none of them used. */
export function waiverRemarks({ waivers }: BaseConfig, today: string, everyBundle?: CheckedBundle[]): Remark[] {
  const waived = everyBundle?.flatMap(({ review }) => review?.report.capability_delta.waived ?? []);
  const used = new Set(waived?.map(({ fingerprint }) => fingerprint));
  return waivers.flatMap((waiver) => {
    const { fingerprint, expires, line } = waiver;
    const remark = (code: string, what: string) => ({
      code,
      file: CONFIG_FILE,
      line,
      message: `The waiver ${show(fingerprint)} ${what}.`,
    });
    if (!isLive(waiver, today)) return remark("waiver_expired", `expired on ${expires}, and waives nothing`);
    const isUnused = everyBundle !== undefined && !used.has(fingerprint);
    return isUnused ? remark("waiver_unused", "is unused. Remove it once its change is merged") : [];
  });
}
