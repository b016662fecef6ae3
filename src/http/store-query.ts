import { LARGEST_PAGE, PAGE_SIZE } from "../proposals/bounds.js";
import { isOneOf } from "../schema/orders.js";
import type { PageRange } from "../store/pages.js";
import { fault, malformed } from "../support/problem.js";
import { chooseFrom, show } from "../support/words.js";
import type { QueryName, StoreRequest } from "./store-routes.js";

type QueryValues = StoreRequest["query"];

const misfit = (name: QueryName, value: string, hint: string) =>
  malformed([fault([], `${name} cannot be ${show(value)}.`, hint)]);

export function numberIn(query: QueryValues, name: QueryName, least: number, most: number): number | undefined {
  const text = query[name];
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw misfit(name, text, `Use a whole number from ${least} to ${most}.`);
}

export function choiceIn<T extends string>(query: QueryValues, name: QueryName, valid: readonly T[]): T | undefined {
  const text = query[name];
  if (text === undefined || isOneOf(valid, text)) return text;
  throw misfit(name, text, chooseFrom(text, valid));
}

export function rangeIn(query: QueryValues): PageRange {
  const { cursor } = query;
  if (cursor && !/^[1-9]\d{0,14}$/.test(cursor)) throw misfit("cursor", cursor, "Send the last page's next.");
  return { limit: numberIn(query, "limit", 1, LARGEST_PAGE) ?? PAGE_SIZE, below: cursor ? Number(cursor) : undefined };
}
