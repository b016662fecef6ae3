// The JSON Patch that turns one document into another. fast-json-patch compares the members that changed. It is not
// handed more than that, because it pairs list items by position (removing the first edge would rewrite all the others)
// and rounds the large integers that it copies.

import jsonPatch from "fast-json-patch";
import { matchItems } from "../collections.js";
import type { Limits } from "../limits.js";
import { isObject, type JsonObject, member, pointerStep } from "../values.js";
import { canonical } from "./print.js";
import { isSpeltWithin, recordNumber, sameMember, writtenAt } from "./spelling.js";

interface Step {
  op: "add" | "remove" | "replace";
  path: string;
  value?: unknown;
}

/** Below a document, its graph and the graph's map of nodes, members are small enough to compare whole. */
const OUTER_LEVELS = 3;

function write(op: "add" | "replace", path: string, container: object, key: string | number): Step {
  const { value, digits } = writtenAt(container, key);
  const step = { op, path, value };
  if (digits) recordNumber(step, "value", digits);
  return step;
}

function diffLists(before: unknown[], after: unknown[], path: string, steps: Step[]): void {
  let lastKept = -1;
  const kept = new Set<number>();
  const added: number[] = [];
  for (const [index, match] of matchItems(before, after, (item) => canonical(item)).entries()) {
    if (match <= lastKept) added.push(index);
    else kept.add(match);
    lastKept = Math.max(lastKept, match);
  }
  for (let index = before.length - 1; index >= 0; index--) {
    if (!kept.has(index)) steps.push({ op: "remove", path: `${path}/${index}` });
  }
  for (const index of added) steps.push(write("add", `${path}/${index}`, after, index));
}

/** It has no more operations than a patch may. In the lists at the pointers `longLists`, items are paired by value. */
export function changesBetween(
  before: JsonObject,
  after: JsonObject,
  limits: Limits,
  longLists: string[] = [],
): Step[] {
  const steps: Step[] = [];

  function diffObjects(earlier: JsonObject, later: JsonObject, path: string, level: number): void {
    for (const key of Object.keys(earlier)) {
      if (!Object.hasOwn(later, key)) steps.push({ op: "remove", path: path + pointerStep(key) });
    }
    for (const key of Object.keys(later)) {
      if (sameMember(earlier, later, key)) continue;
      const was = member(earlier, key);
      const is = later[key];
      const inner = path + pointerStep(key);
      if (was === undefined) steps.push(write("add", inner, later, key));
      else if (isObject(was) && isObject(is) && level < OUTER_LEVELS) diffObjects(was, is, inner, level + 1);
      else if (longLists.includes(inner) && Array.isArray(was) && Array.isArray(is)) diffLists(was, is, inner, steps);
      else if (isSpeltWithin(was) || isSpeltWithin(is) || typeof is === "number") {
        steps.push(write("replace", inner, later, key));
      } else {
        for (const step of jsonPatch.compare([was], [is])) {
          steps.push({ ...step, path: inner + step.path.slice("/0".length) } as Step);
        }
      }
    }
  }

  diffObjects(before, after, "", 1);
  return steps.length > limits.maxOperations ? [{ op: "replace", path: "", value: after }] : steps;
}
