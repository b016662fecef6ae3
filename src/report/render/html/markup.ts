import { html as template } from "hono/html";
import type { HtmlEscapedString } from "hono/utils/html";
import { visible } from "../../../util/text.js";

export type Markup = HtmlEscapedString;

/** Hono's template, which escapes every value that is not itself markup. We give it no promise, so it returns none. */
export const html = template as (strings: TemplateStringsArray, ...values: unknown[]) => Markup;

/** Indenting deep JSON can make it a hundred times longer, so JSON that is over this many characters is not shown. */
export const LONGEST_JSON = 200_000;

/** Line breaks are written as references, so that no text starts a line of a log that the file is printed to. */
export const lines = (text: string): Markup[] =>
  text.split(/\r?\n/).map((line, index) => html`${index > 0 && html`&#10;`}${visible(line)}`);

const SHOWN_AT_FIRST = 12;
/** Past this many, an item gets one line. */
const MOST_IN_FULL = 200;
/** Far more than anyone reads, so that a few hundred decoys cannot push a finding off the page. */
const MOST_ITEMS = 20_000;

type DrawItem<T> = (item: T, index: number) => Markup;

export interface ListStyle<T> {
  draw: DrawItem<T>;
  /** For the items of a long list that are not drawn in full. */
  drawBriefly?: DrawItem<T>;
  shownAtFirst?: number;
  className?: string;
}

/** The first few items, with the others behind a fold. */
export function foldedList<T>(items: readonly T[], style: ListStyle<T>): Markup {
  const { draw, drawBriefly = draw, shownAtFirst = SHOWN_AT_FIRST, className = "" } = style;
  const drawn = items
    .slice(0, MOST_ITEMS)
    .map((item, index) => html`<li>${(index < MOST_IN_FULL ? draw : drawBriefly)(item, index)}</li>`);
  const list = (some: Markup[]) => html`<ul class="${className}">${some}</ul>`;
  if (items.length <= shownAtFirst) return list(drawn);
  const leftOut =
    items.length > MOST_ITEMS && html`<p>And ${items.length - MOST_ITEMS} more, which the JSON report lists.</p>`;
  return html`${list(drawn.slice(0, shownAtFirst))}<details><summary>${items.length - shownAtFirst} more</summary>${list(drawn.slice(shownAtFirst))}${leftOut}</details>`;
}

export function section<T>(title: string, items: readonly T[], style: ListStyle<T>): Markup | "" {
  return items.length === 0 ? "" : html`<section><h2>${title}</h2>${foldedList(items, style)}</section>`;
}

export const AS_TEXT: ListStyle<string> = { draw: (text) => html`${text}` };
