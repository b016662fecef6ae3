// Events for an auditor: as a spreadsheet, and as lines for a terminal.

import { stringify } from "csv-stringify/sync";
import type { AuditEvent } from "../../schema/proposals.js";
import { show, showWords, visible } from "../../util/text.js";

type ShownEvent = Omit<AuditEvent, "findings">;

const COLUMNS: (keyof ShownEvent)[] = [
  "id",
  "at",
  "type",
  "actor",
  "workflow",
  "proposal",
  "revision",
  "summary",
  "url",
  "approved_by",
  "reason",
];

const CSV = {
  columns: COLUMNS,
  record_delimiter: "\r\n",
  escape_formulas: true,
  // Some spreadsheets trim a cell before they look for a formula.
  cast: { string: (cell: string) => cell.replace(/^\s+[=+@-]/, "'$&") },
};

/** RFC 4180, a part for each page. Without its byte order mark, Excel would not read it as UTF-8. */
export async function* eventsCsv(pages: AsyncIterable<ShownEvent[]>): AsyncGenerator<string> {
  let isFirst = true;
  for await (const page of pages) {
    yield stringify(page, { ...CSV, header: isFirst, bom: isFirst });
    isFirst = false;
  }
}

export function eventLine({ at, type, actor, workflow, revision, summary, approved_by, reason }: ShownEvent): string {
  const what = [workflow !== null && show(workflow), revision !== null && `revision ${revision}`];
  const who = [actor && `by ${actor}`, approved_by && `approved by ${approved_by}`];
  const about = [...what, ...who].filter(Boolean).join(", ");
  const words = [about && `${about}:`, summary, reason && `Reason: ${showWords(reason)}`].filter(Boolean).join(" ");
  return `${visible(`${at}  ${type}  ${words}`)}\n`;
}
