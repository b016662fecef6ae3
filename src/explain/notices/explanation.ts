import type { Comparison } from "../../authority/comparison.js";
import type { Notice } from "../../authority/notices/notice.js";
import type { Path } from "../../support/pointer.js";

/** All that a report says of one notice. It needs no witness. */
export interface NoticeExplanation {
  sentence: string;
  /** If not its kind's remedy. */
  hint?: string;
  /** What changed. It makes the fingerprint, so it must never change once released. */
  identity: unknown;
  node?: string;
  path: Path;
  from?: unknown;
  to?: unknown;
  suspects?: Path[];
}

/** An explanation for every case of a union of notices. */
export type NoticeExplainers<Cases extends Notice> = {
  [Rule in Cases["rule"]]: (notice: Extract<Notice, { rule: Rule }>, comparison: Comparison) => NoticeExplanation;
};
