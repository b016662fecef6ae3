import { type RawBuilder, sql } from "kysely";

// An agent chooses how large some columns are, so they are measured before they are read.

/** Is told how many bytes are about to be read, and throws if there is no room for them. */
export type Reserve = (bytes: number) => void;

/** Both databases know the length of a text without reading it. */
export function bytesIn(columns: readonly string[]): RawBuilder<number> {
  const lengths = columns.map((column) => sql`coalesce(octet_length(${sql.ref(column)}), 0)`);
  return sql<number>`${sql.join(lengths, sql` + `)}`;
}
