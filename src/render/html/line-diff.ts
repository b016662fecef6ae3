import { structuredPatch } from "diff";
import type { EditedPart } from "../../report/edited-parts.js";
import { shorten, show } from "../../support/words.js";
import { shortNames } from "../short-names.js";
import { foldedList } from "./lists.js";
import { html, LONGEST_JSON, lines, type Markup } from "./markup.js";

/** Past this many edits, both sides are shown whole. A diff takes time that grows with their square. */
const MOST_EDITS = 200;

/** Characters, for all the parts together. */
const ROOM = 3_000_000;
const OPEN_AT_FIRST = 6;

const LEFT_OUT = html`<p class="soft">It is too long to show here in full. Read it in the bundle or patch itself.</p>`;

const isTooLong = ({ was, is }: EditedPart) => [was, is].some((side) => side && side("").length > LONGEST_JSON);

const signed = (sign: string, text: string) => (text === "" ? [] : text.split("\n").map((line) => sign + line));

/** Lines that start with "+", "-" or a space, and "…" between stretches. */
function linesOf({ was, is }: EditedPart): string[] {
  const before = was?.("  ") ?? "";
  const after = is?.("  ") ?? "";
  const options = { context: 4, maxEditLength: MOST_EDITS };
  const patch = before && after && structuredPatch("", "", `${before}\n`, `${after}\n`, "", "", options);
  if (!patch) return [...signed("-", before), ...signed("+", after)];
  return patch.hunks.flatMap((hunk) => (hunk.oldStart > 1 ? ["…", ...hunk.lines] : hunk.lines));
}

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
    const whole = linesOf(part).join("\n");
    if (whole === "")
      return html`<p class="soft">${part.what === "edges" ? "Only their order" : "Nothing else"} changed.</p>`;
    const text = shorten(whole, 2 * LONGEST_JSON);
    room -= text.length;
    return html`<pre class="lines">${marked(text)}</pre>${text !== whole && LEFT_OUT}`;
  }

  function draw(part: EditedPart, index: number): Markup {
    const what = part.what === "node" || part.what === "capsule" ? `${part.what}, ` : "";
    return html`<details${index < OPEN_AT_FIRST && " open"}><summary><code>${nameOf(part.name)}</code> <span class="soft">${what}${fateOf(part)}</span></summary>${bodyOf(part)}</details>`;
  }

  return html`<section><h2>The diff</h2>${foldedList(parts, { draw, className: "parts" })}</section>`;
}
