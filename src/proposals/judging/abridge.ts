import { jsonText } from "../../render/json.js";
import type { Reason } from "../../schema/proposals.js";
import type { Report } from "../../schema/report.js";
import { isObject, type JsonObject } from "../../support/values.js";
import { shorten } from "../../support/words.js";

/** Bytes for the items of all lists together, and of any one. With the longest note, it all fits in `MOST_KEPT`. */
const ROOM = 16 * 1024;
const ROOM_PER_LIST = 4 * 1024;
const LONGEST_TEXT = 200;

/** The objects in a report whose keys are names from a bundle, and not fields. */
const MAPS = ["added_capabilities", "added_connector_scopes"];

/** Reasons and a report with all their fields, as JSON. Each list keeps its first items, and a repair is whole or null. */
export function abridge(reasons: Reason[], report: Report): { reasons: string; report: string } {
  let left = ROOM;

  function firstOf<Item>(items: Item[]): Item[] {
    const kept: Item[] = [];
    const floor = Math.max(0, left - ROOM_PER_LIST);
    for (const item of items) {
      const bytes = Buffer.byteLength(jsonText(item)) + ",".length;
      if (left - bytes < floor) break;
      left -= bytes;
      kept.push(item);
    }
    return kept;
  }

  function cut(value: unknown, key = ""): unknown {
    if (key === "repair") return firstOf([value])[0] ?? null;
    if (typeof value === "string") return shorten(value, LONGEST_TEXT);
    if (Array.isArray(value)) return firstOf(value);
    if (!isObject(value)) return value;
    const members = Object.entries(value as JsonObject);
    return Object.fromEntries(
      MAPS.includes(key) ? firstOf(members) : members.map(([name, it]) => [name, cut(it, name)]),
    );
  }

  return { reasons: jsonText(firstOf(reasons)), report: jsonText(cut(report)) };
}
