import jsonPatch from "fast-json-patch";
import { canonical } from "../json/canonical.js";
import { copySpelling, isSpeltWithin, sameMember } from "../json/spelling.js";
import type { Bundle } from "../schema/bundle.js";
import type { JsonPatchStep } from "../schema/report.js";
import { pointerStep } from "../support/pointer.js";
import { isObject, type JsonObject, member } from "../support/values.js";
import { matchItems } from "./align.js";

// fast-json-patch compares the members that changed. It is not handed more than that, because it pairs list items by
// position (removing the first edge would rewrite all the others) and rounds the large integers that it copies.

/** Below the bundle, the workflow and its map of nodes, members are small enough to compare whole. */
const OUTER_LEVELS = 3;

function write(op: "add" | "replace", path: string, container: object, key: string | number): JsonPatchStep {
  const change = { op, path, value: member(container, key) };
  copySpelling(container, key, change, "value");
  return change;
}

function diffLists(before: unknown[], after: unknown[], path: string, changes: JsonPatchStep[]): void {
  let lastKept = -1;
  const kept = new Set<number>();
  const added: number[] = [];
  for (const [index, match] of matchItems(before, after, (item) => canonical(item)).entries()) {
    if (match <= lastKept) added.push(index);
    else kept.add(match);
    lastKept = Math.max(lastKept, match);
  }
  for (let index = before.length - 1; index >= 0; index--) {
    if (!kept.has(index)) changes.push({ op: "remove", path: `${path}/${index}` });
  }
  for (const index of added) changes.push(write("add", `${path}/${index}`, after, index));
}

function diffObjects(
  before: JsonObject,
  after: JsonObject,
  path: string,
  level: number,
  changes: JsonPatchStep[],
): void {
  for (const key of Object.keys(before)) {
    if (!Object.hasOwn(after, key)) changes.push({ op: "remove", path: path + pointerStep(key) });
  }
  for (const key of Object.keys(after)) {
    if (sameMember(before, after, key)) continue;
    const was = member(before, key);
    const is = after[key];
    const inner = path + pointerStep(key);
    if (was === undefined) changes.push(write("add", inner, after, key));
    else if (isObject(was) && isObject(is) && level < OUTER_LEVELS) diffObjects(was, is, inner, level + 1, changes);
    else if (inner === "/workflow/edges" && Array.isArray(was) && Array.isArray(is)) diffLists(was, is, inner, changes);
    else if (isSpeltWithin(was) || isSpeltWithin(is) || typeof is === "number")
      changes.push(write("replace", inner, after, key));
    else {
      for (const change of jsonPatch.compare([was], [is])) {
        changes.push({ ...change, path: inner + change.path.slice("/0".length) } as JsonPatchStep);
      }
    }
  }
}

/** An RFC 6902 patch that turns one bundle into the other. */
export function changesBetween(before: Bundle, after: Bundle): JsonPatchStep[] {
  const changes: JsonPatchStep[] = [];
  diffObjects(before, after, "", 1, changes);
  return changes;
}
