// The tool `workflow_get`. An agent sends back what it has read, so a value that was cut short would do harm. Each is
// given whole or not at all, and one that is too large is given in parts.

import { fault, malformed } from "../../util/errors.js";
import { parseStored } from "../../util/json/parse.js";
import { valueIn } from "../../util/json/patch.js";
import { jsonText } from "../../util/json/print.js";
import { keysInOrder } from "../../util/json/spelling.js";
import { plural } from "../../util/text.js";
import { isContainer, type JsonObject, pointerStep } from "../../util/values.js";
import { ROOM, sizeOf, type ToolAnswer } from "./fit.js";

/** A revision, as the store gives it. */
interface StoredRevision {
  workflow: string;
  runtime: string;
  revision: number;
  document: unknown;
}

/** What else an answer holds. A workflow's id may have 200 characters that need escapes. */
const OVERHEAD = 2000;
const LONGEST_POINTER = 2000;

export function getAnswer(json: string, { pointer = "", offset = null }: JsonObject): ToolAnswer {
  const refuse = (name: string, message: string, hint: string) => malformed([fault([name], message, hint)]);
  if (typeof pointer !== "string" && pointer !== null) {
    throw refuse("pointer", "pointer is not a string.", 'Send one such as "/workflow/nodes/plan".');
  }
  if (offset !== null && !(Number.isSafeInteger(offset) && Number(offset) >= 0)) {
    throw refuse("offset", "offset is no whole number of 0 or more.", "Send the next_offset that you were given.");
  }
  const { document, ...revision } = parseStored<StoredRevision>(json);
  const found = valueIn(document, pointer ?? "");
  if ("message" in found) throw refuse("pointer", found.message, found.hint);
  if (sizeOf(pointer, LONGEST_POINTER) > LONGEST_POINTER) {
    throw refuse("pointer", "pointer is too long to answer.", "Read the document over HTTP.");
  }

  const place = { ...revision, pointer: pointer ?? "" };
  const lead = `${jsonText(place.workflow)} (${place.runtime}), revision ${place.revision}, at ${jsonText(place.pointer)}.`;
  const advice = `To change a value, propose a JSON Patch replace at its pointer, with base_revision ${place.revision}.`;
  const answer = (more: JsonObject, title: string, items: string[], note = advice): ToolAnswer => ({
    outline: { lead: [lead, note], sections: [{ title, items, isWhole: true }] },
    content: { ...place, ...more },
  });

  const { value, digits } = found;
  const once = ROOM - OVERHEAD - LONGEST_POINTER;
  const twice = once / 2;
  const size = sizeOf(value, once);
  const text = size <= twice ? (digits ?? jsonText(value)) : undefined;
  if (text !== undefined && text.length <= twice) return answer({ value }, "Its value, as JSON", [text]);

  const start = Number(offset);
  if (isContainer(value)) {
    const pointers = keysInOrder(value).map((key) => place.pointer + pointerStep(key));
    const parts = firstThatFit(pointers.slice(start), twice, ",".length);
    const note = `It is too large for one answer. Ask for each of its ${plural(pointers.length, "part")} by its pointer.`;
    const next = nextOffset(start + parts.length, pointers.length);
    return answer(
      { parts, ...next },
      `Its parts${goOn(next)}`,
      parts.map((part) => jsonText(part)),
      note,
    );
  }

  // A text has no parts. It is given whole where that fits once, and a client that shows only text reads it in stretches.
  const whole = String(value);
  if (offset === null && size <= once) {
    return answer({ value }, "", [], "The value is in the structured content. To read it as text, pass offset 0.");
  }
  const excerpt = firstThatFit([...whole.slice(start, start + twice + 2)], twice, -'""'.length).join("");
  const next = nextOffset(start + excerpt.length, whole.length);
  const note = `It is a text of ${whole.length} characters, too long for one answer. Join the excerpts to get it.`;
  return answer(
    { parts: [], excerpt, ...next },
    `The excerpt from ${start}, as JSON${goOn(next)}`,
    [jsonText(excerpt)],
    note,
  );
}

const nextOffset = (end: number, length: number) => (end < length ? { next_offset: end } : {});

const goOn = ({ next_offset }: { next_offset?: number }) =>
  next_offset === undefined ? "" : ` (for more, pass offset ${next_offset})`;

/** At least one, so that reading always gets on. `extra` is what each item takes beside its own JSON. */
function firstThatFit(items: string[], room: number, extra: number): string[] {
  let left = room;
  const end = items.findIndex((item) => {
    left -= jsonText(item).length + extra;
    return left < 0;
  });
  return end < 0 ? items : items.slice(0, Math.max(end, 1));
}
