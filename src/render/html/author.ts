import { stringifyAsWritten } from "../../json/spelling.js";
import type { Occasion } from "../../report/results.js";
import type { Patch } from "../../schema/patch.js";
import { plural, shorten, show } from "../../support/words.js";
import { foldedList } from "./lists.js";
import { html, lines, type Markup } from "./markup.js";

// What the author sent, set apart from what patchgate found.

const LONGEST_SUMMARY = 4000;
const LONGEST_OPERATION = 4000;

const quotation = (source: string, text: string | null | undefined) =>
  text?.trim() && html`<p class="soft">${source}</p><blockquote tabindex="0">${lines(text.trim())}</blockquote>`;

export function authorsWords(patch: Patch | undefined, occasion: Occasion | undefined): Markup | "" {
  const proposal = occasion?.kind === "proposal" ? occasion : undefined;
  const quotations = [
    quotation(`A note from ${show(proposal?.author)}`, proposal?.note),
    quotation("The patch's summary", patch?.summary && shorten(patch.summary, LONGEST_SUMMARY)),
  ].filter(Boolean);
  if (quotations.length === 0) return "";
  return html`<section class="claim"><h2>The author's words <span class="soft">Nobody has checked them.</span></h2>${quotations}</section>`;
}

/** Numbered as the findings number them. */
export function operationList({ operations = [] }: Patch): Markup {
  const list = foldedList(operations, {
    draw: (operation, index) =>
      html`<span class="soft">Operation ${index}</span><pre>${lines(shorten(stringifyAsWritten(operation), LONGEST_OPERATION))}</pre>`,
    className: "operations",
  });
  return html`<details><summary>The patch: ${plural(operations.length, "operation")}</summary>${list}</details>`;
}
