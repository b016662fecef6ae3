import { diffWordsWithSpace } from "diff";
import type { EditedPart } from "../../../formats/format.js";
import type { Finding } from "../../../schema/reports.js";
import { shorten, shortNames, show } from "../../../util/text.js";
import { isObject } from "../../../util/values.js";
import { linesOf } from "../line-diff.js";
import { foldedList, html, LONGEST_JSON, lines, type Markup } from "./markup.js";

/** Characters, for all the parts together. */
const ROOM = 3_000_000;
const OPEN_AT_FIRST = 6;

const LEFT_OUT = html`<p class="soft">It is too long to show here in full. Read it in the file itself.</p>`;

const isTooLong = ({ was, is }: EditedPart) => [was, is].some((side) => side && side("").length > LONGEST_JSON);

const ONLY_CHANGE: Partial<Record<EditedPart["what"], string>> = {
  edges: "Only their order",
  file: "Only its line ends or its byte order mark",
};

/** Each run of lines with one sign is one element. */
function marked(text: string): Markup[] {
  return [...text.matchAll(/([^\n])[^\n]*(?:\n\1[^\n]*)*/g)].map(([run, sign]) => {
    if (sign === "+") return html`<ins>${lines(run)}</ins>`;
    return sign === "-" ? html`<del>${lines(run)}</del>` : html`<span>${lines(run)}</span>`;
  });
}

function fateOf({ was, is, earlierName }: EditedPart): string {
  if (earlierName !== undefined) return `renamed from ${show(earlierName)}`;
  if (!was) return "added";
  return is ? "changed" : "removed";
}

export function diffSection(parts: EditedPart[]): Markup | "" {
  if (parts.length === 0) return "";
  const names = parts.map(({ name }) => name);
  const nameOf = shortNames(names, 100);
  let room = ROOM;

  function bodyOf(part: EditedPart): Markup {
    if (room <= 0 || isTooLong(part)) return LEFT_OUT;
    const whole = linesOf(part, 4).join("\n");
    if (whole === "") return html`<p class="soft">${ONLY_CHANGE[part.what] ?? "Nothing else"} changed.</p>`;
    const text = shorten(whole, 2 * LONGEST_JSON);
    room -= text.length;
    return html`<pre class="lines">${marked(text)}</pre>${text !== whole && LEFT_OUT}`;
  }

  function draw(part: EditedPart, index: number): Markup {
    const sort = part.what === "node" || part.what === "capsule" ? part.what : part.parameter;
    const what = sort ? `${sort}, ` : "";
    return html`<details${index < OPEN_AT_FIRST && " open"}><summary><code>${nameOf(part.name)}</code> <span class="soft">${what}${fateOf(part)}</span></summary>${bodyOf(part)}</details>`;
  }

  return html`<section class="diffs"><h2>The diff</h2>${foldedList(parts, { draw, className: "parts" })}</section>`;
}

const LONGEST_TEXT = 20_000;
/** On a card. The section below has all of it. */
const LONGEST_CODE = 3000;
/** Past this many edits, the two texts are shown whole. A diff takes time that grows with their square. */
const MOST_WORD_EDITS = 400;

interface Stretch {
  was: string;
  is: string;
}

/** Changed words with only a space between them are one stretch, which reads better than word by word. */
function wordStretchesOf(before: string, after: string): Stretch[] {
  const parts = diffWordsWithSpace(before, after, { maxEditLength: MOST_WORD_EDITS });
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

/** An object is told a member on each line. */
function wholeTextOf(value: unknown): string {
  if (value === null || typeof value === "string") return value ?? "";
  const members = isObject(value) ? Object.entries(value) : [];
  return members.map(([key, inner]) => `${key}: ${JSON.stringify(inner)}`).join("\n") || JSON.stringify(value);
}

const textOf = (value: unknown) => shorten(wholeTextOf(value), LONGEST_TEXT);

/** A script or a query is compared by its lines, and anything else by its words. */
export function textDiff({ kind, from, to }: Finding): Markup {
  if (kind === "code") {
    const part = { what: "text", name: "", was: () => wholeTextOf(from), is: () => wholeTextOf(to) } as const;
    return html`<pre class="lines">${marked(shorten(linesOf(part, 2).join("\n"), LONGEST_CODE))}</pre>`;
  }
  const words = wordStretchesOf(textOf(from), textOf(to)).map(({ was, is }) =>
    was === is ? lines(is) : [was && html`<del>${lines(was)}</del>`, is && html`<ins>${lines(is)}</ins>`],
  );
  return html`<pre class="diff">${words}</pre>`;
}
