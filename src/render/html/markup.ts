import { html as template } from "hono/html";
import type { HtmlEscapedString } from "hono/utils/html";
import { visible } from "../../support/words.js";

export type Markup = HtmlEscapedString;

/** Hono's template, which escapes every value that is not itself markup. We give it no promise, so it returns none. */
export const html = template as (strings: TemplateStringsArray, ...values: unknown[]) => Markup;

/** Indenting deep JSON can make it a hundred times longer, so JSON that is over this many characters is not shown. */
export const LONGEST_JSON = 200_000;

/** Line breaks are written as references, so that no text starts a line of a log that the file is printed to. */
export const lines = (text: string): Markup[] =>
  text.split(/\r?\n/).map((line, index) => html`${index > 0 && html`&#10;`}${visible(line)}`);
