import type { Comparison } from "../authority/comparison.js";
import { canonical, sha256 } from "../json/canonical.js";
import type { FindingKind, NoticeKind } from "../schema/kinds.js";
import type { Cause } from "./causes.js";
import type { NoticeExplanation } from "./notices/explanation.js";

/**
 * The name that a waiver gives a finding. The bundle's id is in it so that a waiver for one bundle opens no other. It
 * is 128 bits because an agent chooses both the finding that a person waives and the one that it would like to slip in.
 */
function fingerprint(
  { before }: Comparison,
  kind: FindingKind,
  node: string | undefined,
  identity: unknown,
  more: unknown,
) {
  return sha256(canonical([before.spec.id ?? "", kind, node ?? null, identity, more ?? null])).slice(0, 32);
}

/** A grant is more than a mention of the tool, so its entry counts. */
export const gainFingerprint = (comparison: Comparison, { kind, gain, explanation, grant, tools }: Cause): string =>
  fingerprint(comparison, kind, gain.node, explanation.identity, grant ?? tools);

export const lossFingerprint = (comparison: Comparison, { kind, gain, explanation, tools }: Cause): string =>
  fingerprint(comparison, kind, gain.node, explanation.identity, ["lost", tools]);

export const noticeFingerprint = (
  comparison: Comparison,
  kind: NoticeKind,
  { node, identity }: NoticeExplanation,
): string => fingerprint(comparison, kind, node, identity, null);
