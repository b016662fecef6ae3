import type { Fault } from "../schema/report.js";
import { type Path, valueAt } from "../support/pointer.js";
import { fault } from "../support/problem.js";
import { isObject } from "../support/values.js";

export type DocumentKind = "bundle" | "patch" | "ceiling";

/** A place in an input, and what belongs there. */
export type DocumentSlot = [path: Path, wanted: DocumentKind];

const HINTS: Record<DocumentKind, string> = {
  bundle: "Were two inputs swapped? A bundle has a workflow, and a patch has operations.",
  patch: "Were two inputs swapped? To judge one bundle against another, compare them.",
  ceiling: "Were two inputs swapped? A ceiling lists tools, capabilities and roots.",
};

/** What a value plainly is. No valid bundle lacks a workflow, and no patch has one. */
export function kindOf(value: unknown): "bundle" | "patch" | undefined {
  if (!isObject(value)) return undefined;
  if (isObject(value.workflow)) return "bundle";
  return value.workflow === undefined && value.operations !== undefined ? "patch" : undefined;
}

/** The fault, if a bundle or patch was sent as the whole request. */
function sentAlone(input: unknown, slots: readonly DocumentSlot[]): Fault | undefined {
  const kind = kindOf(input);
  const [[key] = []] = slots.find(([, wanted]) => wanted === kind) ?? [];
  if (key === undefined || slots.some(([path]) => valueAt(input, path) !== undefined)) return undefined;
  const hint = `Send {"${key}": …} with the ${kind} inside, beside the request's other keys.`;
  return fault([], `This is a ${kind} alone, where a request belongs.`, hint);
}

/** A bundle keeps unknown keys, so a patch in its place would otherwise be judged as an empty bundle. */
export function misplacedIn(input: unknown, slots: readonly DocumentSlot[]): Fault[] {
  const unwrapped = sentAlone(input, slots);
  if (unwrapped) return [unwrapped];
  return slots.flatMap(([path, wanted]) => {
    const kind = kindOf(valueAt(input, path));
    return kind && kind !== wanted ? fault(path, `This is a ${kind}, where a ${wanted} belongs.`, HINTS[wanted]) : [];
  });
}
