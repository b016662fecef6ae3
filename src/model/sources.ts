import type { Bundle } from "../schema/bundle.js";
import { type Path, pointerTo, valueAt } from "../support/pointer.js";
import { isObject, member } from "../support/values.js";

/** A setting in another runtime's own file. */
export interface Source {
  file: string;
  key: string;
}

/** Under `metadata.imported_from`. It grants nothing: it only tells a finding which of the user's keys to name. */
export interface ImportedFrom {
  runtime: string;
  /** By JSON Pointer into the bundle. */
  sources: Record<string, Source>;
}

/** The setting behind a place, or behind the nearest place above it, in the first bundle that knows that place. */
export function sourceOf(bundles: readonly Bundle[], path: Path): Source | undefined {
  const tables = bundles.map(({ metadata }) => valueAt(metadata, ["imported_from", "sources"])).filter(isObject);
  for (let length = tables.length > 0 ? path.length : -1; length >= 0; length--) {
    for (const table of tables) {
      const source = member(table, pointerTo(path.slice(0, length)));
      if (isObject(source) && typeof source.file === "string" && typeof source.key === "string") {
        return { file: source.file, key: source.key };
      }
    }
  }
  return undefined;
}
