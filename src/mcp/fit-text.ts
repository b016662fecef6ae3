import { shorten } from "../support/words.js";
import { type Fitted, roomForEach } from "./fit-json.js";

/** A titled list in an answer's text. */
export interface TextSection {
  title: string;
  items: string[];
  /** It is given room before the others, and is shown whole or not at all. */
  isWhole?: boolean;
}

export interface Outline {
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
export function fitText(outline: Outline, room: number): Fitted<string> {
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
