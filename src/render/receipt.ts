import type { ReceiptPredicate } from "../schema/receipt.js";
import { show, visible } from "../support/words.js";

/** Who approved what, and when. */
export function receiptText(predicate: ReceiptPredicate): string {
  const { workflow, revision, author, approved_by, reason, findings, issued_at } = predicate;
  const lines = [
    `Verified: ${show(workflow)}${revision === null ? "" : `, revision ${revision}`}.`,
    author !== null && `Proposed by ${show(author)}.`,
    approved_by === null
      ? `Applied at ${issued_at}. It needed no person.`
      : `Approved by ${show(approved_by)} at ${issued_at}.`,
    reason && `Reason: ${JSON.stringify(reason)}`,
    ...findings.map(({ kind, detail }) => `  - [${kind}] ${detail}`),
  ];
  return lines.flatMap((line) => (line ? `${visible(line)}\n` : [])).join("");
}
