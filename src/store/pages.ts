/** Which rows of a list are wanted. Every list is ordered by a number that counts up, newest first. */
export interface PageRange {
  limit: number;
  /** Only rows whose number is below this. */
  below?: number;
}

export interface PageOf<Row> {
  rows: Row[];
  next: string | null;
}

/** One page, from rows in any order. Each query gives one row more than the limit, to show whether there is more. */
export function pageOf<Row>(found: Row[], { limit }: PageRange, numberOf: (row: Row) => number): PageOf<Row> {
  const rows = found.toSorted((one, other) => numberOf(other) - numberOf(one)).slice(0, limit);
  const last = rows.at(-1);
  return { rows, next: last && found.length > limit ? String(numberOf(last)) : null };
}
