import { diffWordsWithSpace } from "diff";
import type { Finding } from "../../schema/findings.js";
import { shorten } from "../../support/words.js";
import { html, lines, type Markup } from "./markup.js";

const LONGEST_TEXT = 20_000;
/** Past this many edits, the two texts are shown whole. A diff takes time that grows with their square. */
const MOST_EDITS = 400;

interface Stretch {
  was: string;
  is: string;
}

/** Changed words with only a space between them are one stretch, which reads better than word by word. */
function stretchesOf(before: string, after: string): Stretch[] {
  const parts = diffWordsWithSpace(before, after, { maxEditLength: MOST_EDITS });
  if (!parts) return [{ was: before, is: after }];
  const stretches: Stretch[] = [];
  let open: Stretch | undefined;
  for (const [index, { value, added, removed }] of parts.entries()) {
    const isChange = added || removed || (open !== undefined && value === " " && index < parts.length - 1);
    const stretch = (isChange && open) || { was: "", is: "" };
    if (stretch !== open) stretches.push(stretch);
    if (!added) stretch.was += value;
    if (!removed) stretch.is += value;
    open = isChange ? stretch : undefined;
  }
  return stretches;
}

const textOf = (value: unknown) =>
  value === null ? "" : shorten(typeof value === "string" ? value : JSON.stringify(value), LONGEST_TEXT);

export function textDiff({ from, to }: Finding): Markup {
  const marked = stretchesOf(textOf(from), textOf(to)).map(({ was, is }) =>
    was === is ? lines(is) : [was && html`<del>${lines(was)}</del>`, is && html`<ins>${lines(is)}</ins>`],
  );
  return html`<pre class="diff">${marked}</pre>`;
}
