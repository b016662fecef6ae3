import type { Locator } from "../report/results.js";
import { STANDARD_INPUT } from "./disk.js";
import type { Document } from "./document.js";

type Lines = Pick<Document<unknown>, "name" | "linesOf">;

export const displayName = (name: string): string => (name === STANDARD_INPUT ? "stdin" : name.replace(/^\.\//, ""));

/** Points at the operation that caused a finding, or else at its place in the bundle. */
export function locateIn(bundle: Lines, patch?: Lines): Locator {
  return (items) => {
    const inPatch = items.map(({ inPatch, op_index, pointer }) =>
      inPatch ? pointer : op_index == null ? null : `/operations/${op_index}`,
    );
    const patchLines = patch?.linesOf(inPatch.map((pointer) => pointer ?? "")) ?? [];
    const needsBundle = !patch || inPatch.includes(null);
    const bundleLines = needsBundle ? bundle.linesOf(items.map(({ pointer }) => pointer ?? "")) : [];
    return inPatch.map((pointer, index) =>
      patch && pointer !== null
        ? { file: displayName(patch.name), line: patchLines[index] ?? 1 }
        : { file: displayName(bundle.name), line: bundleLines[index] ?? 1 },
    );
  };
}
