import { html as template } from "hono/html";
import type { HtmlEscapedString } from "hono/utils/html";

export type Markup = HtmlEscapedString;

/** Hono's template, which escapes every value that is not itself markup. We give it no promise, so it returns none. */
export const html = template as (strings: TemplateStringsArray, ...values: unknown[]) => Markup;
