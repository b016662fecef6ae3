import { type RawBuilder, sql } from "kysely";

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

export interface RowSize {
  number: number;
  bytes: number;
}

const PAGE_BYTES = 16 * 2 ** 20;

/** The numbers of one page's rows, with room reserved for them. Large rows end a page early, but it always has one. */
export function numbersOfPage(sizes: RowSize[], range: PageRange, reserve: Reserve): PageOf<number> {
  const { rows, next } = pageOf(sizes, range, ({ number }) => number);
  const numbers: number[] = [];
  let total = 0;
  for (const { number, bytes } of rows) {
    if (numbers.length > 0 && total + bytes > PAGE_BYTES) break;
    numbers.push(number);
    total += bytes;
  }
  reserve(total);
  return { rows: numbers, next: numbers.length < rows.length ? String(numbers.at(-1)) : next };
}

// An agent chooses how large some columns are, so they are measured before they are read.

/** Is told how many bytes are about to be read, and throws if there is no room for them. */
export type Reserve = (bytes: number) => void;

/** Both databases know the length of a text without reading it. */
export function bytesIn(columns: readonly string[]): RawBuilder<number> {
  const lengths = columns.map((column) => sql`coalesce(octet_length(${sql.ref(column)}), 0)`);
  return sql<number>`${sql.join(lengths, sql` + `)}`;
}
