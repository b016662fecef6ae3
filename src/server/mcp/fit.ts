// Cuts an answer to a size that clients take, and says what was left out.

import type { CallToolResult } from "@modelcontextprotocol/server";
import type { Repair } from "../../schema/reports.js";
import { plural, shorten, showAsSpelt } from "../../util/text.js";
import { isContainer, type JsonObject, pointerStep } from "../../util/values.js";

/** What a tool has to say, before it is cut to fit. */
export interface ToolAnswer {
  outline: TextOutline;
  content: JsonObject;
  /** It holds only what is about `node_ids`. */
  isPart?: boolean;
  isError?: boolean;
}

// Some clients refuse an answer of over 25,000 tokens. Text and structured content stay under 40,000 characters.
export const ROOM = 36_000;
const ROOM_FOR_CUTS = 2000;

const ONLY_PART = "All that is about other nodes than node_ids.";
const HOW_TO_SEE_MORE = "Some of this answer is left out, to keep it short. Pass node_ids to ask about a few nodes.";

/** Text and structured content each get half of the room, and whatever the other does not need. */
export function resultOf({ outline, content, isPart, isError = false }: ToolAnswer): CallToolResult {
  const text = fitText(outline, ROOM - sizeOf(fitJson(content, ROOM / 2).value, ROOM));
  const structured = fitJson(content, ROOM - text.value.length);
  const isCut = text.cuts.length + structured.cuts.length > 0;
  const notes = [isPart && `Left out: ${ONLY_PART}`, isCut && !isError && HOW_TO_SEE_MORE].filter(Boolean);
  const leftOut = [...(isPart ? [ONLY_PART] : []), ...structured.cuts];
  return {
    content: [{ type: "text", text: [text.value, ...notes].join("\n\n") }],
    structuredContent: {
      ...(structured.value as JsonObject),
      ...(leftOut.length > 0 && { left_out: fitJson(leftOut, ROOM_FOR_CUTS).value }),
    },
    isError,
  };
}

/** A value that has been cut to fit, and a sentence for each cut. */
interface Fitted<T = unknown> {
  value: T;
  cuts: string[];
}

/** Half a diagram does not draw. */
const DIAGRAMS = ["/mermaid", "/graph/mermaid"];

/** An object with more keys is a map from names, and not a record with fields. */
const MOST_FIELDS = 24;
/** An item with less room would lose its fields, so it is left out instead. */
const LEAST_ITEM_ROOM = 1000;
/** No long item may crowd out the first few of its list. */
const FIRST_FEW = 4;

const roomForEach = (count: number, room: number): number => Math.floor(room / Math.min(count, FIRST_FEW));

const keySize = (key: string) => JSON.stringify(key).length + ":,".length;

/** The length of a value's JSON, or a little more. It stops counting once past `most`. */
export function sizeOf(value: unknown, most: number): number {
  if (!isContainer(value)) return JSON.stringify(value ?? null).length;
  let size = "[]".length;
  for (const key in value) {
    size += Array.isArray(value) ? ",".length : keySize(key);
    size += sizeOf((value as JsonObject)[key], most - size);
    if (size > most) break;
  }
  return size;
}

/** A value of the same shape whose JSON has about `room` characters at most. Lists keep their first items. */
export function fitJson(value: unknown, room: number, pointer = ""): Fitted {
  if (sizeOf(value, room) <= room) return { value, cuts: [] };
  if (DIAGRAMS.includes(pointer)) return { value: "", cuts: [`All of ${pointer}.`] };
  if (pointer === "/repair") return fitRepair(value as Repair, room);
  if (typeof value === "string")
    return { value: fitString(value, room), cuts: [`The end of ${showAsSpelt(pointer)}.`] };
  if (!isContainer(value)) return { value, cuts: [] };
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  const isList = Array.isArray(value);
  const isRecord = !isList && members.length <= MOST_FIELDS && keysSize(members) <= room / 2;
  const { value: kept, cuts } = isRecord ? shareRoom(members, room, pointer) : firstMembers(members, room, pointer);
  return { value: isList ? kept.map(([, item]) => item) : Object.fromEntries(kept), cuts };
}

type Members = [key: string, value: unknown][];

const keysSize = (members: Members) => members.reduce((sum, [key]) => sum + keySize(key), "{}".length);

/** Half a patch would pass for a whole one. */
function fitRepair({ patch, changes }: Repair, room: number): Fitted {
  if (sizeOf({ patch, changes: [] }, room) + LEAST_ITEM_ROOM > room) return { value: null, cuts: ["All of /repair."] };
  const { value, cuts } = fitJson(changes, LEAST_ITEM_ROOM, "/repair/changes");
  return { value: { patch, changes: value }, cuts };
}

function fitString(text: string, room: number): string {
  let short = shorten(text, Math.max(1, room - '""'.length));
  // Escapes take more room than the characters that they stand for.
  while (short.length > 1 && sizeOf(short, room) > room) short = shorten(short, Math.ceil(short.length / 2));
  return short;
}

function firstMembers(members: Members, room: number, pointer: string): Fitted<Members> {
  const eachRoom = Math.max(roomForEach(members.length, room), LEAST_ITEM_ROOM);
  const fitted: Fitted<Members> = { value: [], cuts: [] };
  let left = room - "[]".length;
  for (const [key, member] of members) {
    const itemRoom = Math.min(eachRoom, room - keySize(key) - "[]".length);
    const { value, cuts } = fitJson(member, Math.max(itemRoom, LEAST_ITEM_ROOM), pointer + pointerStep(key));
    left -= keySize(key) + sizeOf(value, left);
    if (left < 0) break;
    fitted.value.push([key, value]);
    fitted.cuts.push(...cuts);
  }
  const missing = members.length - fitted.value.length;
  if (missing > 0)
    fitted.cuts.unshift(`The last ${missing} of ${plural(members.length, "item")} in ${showAsSpelt(pointer)}.`);
  return fitted;
}

/** Every field stays. Small ones are whole, and the large ones share the room that is left. */
function shareRoom(members: Members, room: number, pointer: string): Fitted<Members> {
  const smallestFirst = members
    .map(([key, value]) => ({ key, value, size: sizeOf(value, room) }))
    .sort((one, other) => Number(other.key === "repair") - Number(one.key === "repair") || one.size - other.size);
  const fitted = new Map<string, Fitted>();
  let left = room - keysSize(members);
  for (const { key, value } of smallestFirst) {
    // The repair is what an agent needs most, so it goes first and may take more than its share.
    const share = key === "repair" ? left * 0.7 : left / (members.length - fitted.size);
    const part = fitJson(value, Math.floor(share), pointer + pointerStep(key));
    fitted.set(key, part);
    left -= sizeOf(part.value, room);
  }
  return {
    value: members.map(([key]) => [key, fitted.get(key)?.value]),
    cuts: members.flatMap(([key]) => fitted.get(key)?.cuts ?? []),
  };
}

/** A titled list in an answer's text. */
export interface TextSection {
  title: string;
  items: string[];
  /** It is given room before the others, and is shown whole or not at all. */
  isWhole?: boolean;
}

export interface TextOutline {
  /** The first lines, which are always shown. */
  lead: string[];
  sections: TextSection[];
}

const LONGEST_LEAD_LINE = 1000;
/** Room for the line that says how many items are missing. */
const TAIL_ROOM = 60;
const LEAST_SECTION_ROOM = 600;
const CUT_MARK = " (the rest is left out)";

const lengthOf = (lines: string[]) => lines.reduce((sum, line) => sum + line.length + 1, 0);

function firstItems({ items, isWhole }: TextSection, room: number): string[] {
  if (lengthOf(items) <= room) return items;
  if (isWhole) return [];
  const longest = Math.max(roomForEach(items.length, room) - CUT_MARK.length - 1, LONGEST_LEAD_LINE);
  const shown: string[] = [];
  let left = room;
  for (const item of items) {
    const line = item.length > longest ? shorten(item, longest) + CUT_MARK : item;
    left -= line.length + 1;
    if (left < 0) break;
    shown.push(line);
  }
  return shown;
}

/** A text of `room` characters at most. Earlier sections come first, and each says how much of it is missing. */
function fitText(outline: TextOutline, room: number): Fitted<string> {
  const lead = outline.lead.map((line) => shorten(line, LONGEST_LEAD_LINE));
  const sections = outline.sections.filter(({ items }) => items.length > 0);
  const shown = new Map<TextSection, string[]>();
  let left = room - lengthOf(lead) - lengthOf(sections.map(({ title }) => title)) - sections.length * TAIL_ROOM;
  const inTurn = sections.toSorted((one, other) => Number(!one.isWhole) - Number(!other.isWhole));
  for (const [turn, section] of inTurn.entries()) {
    const items = firstItems(section, left - (inTurn.length - turn - 1) * LEAST_SECTION_ROOM);
    shown.set(section, items);
    left -= lengthOf(items);
  }
  const body = sections.flatMap((section) => {
    const items = shown.get(section) ?? [];
    const missing = section.items.length - items.length;
    const tail = section.isWhole ? "  (left out: too long)" : `  (${missing} more left out)`;
    return ["", section.title, ...items, ...(missing > 0 ? [tail] : [])];
  });
  const cuts = sections.filter((section) => shown.get(section) !== section.items).map(({ title }) => title);
  return { value: [...lead, ...body].join("\n"), cuts };
}
