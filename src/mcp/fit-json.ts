import type { Repair } from "../schema/report.js";
import { pointerStep } from "../support/pointer.js";
import { isContainer, type JsonObject } from "../support/values.js";
import { plural, shorten, showAsSpelt } from "../support/words.js";

/** A value that has been cut to fit, and a sentence for each cut. */
export interface Fitted<T = unknown> {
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

export const roomForEach = (count: number, room: number): number => Math.floor(room / Math.min(count, FIRST_FEW));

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
