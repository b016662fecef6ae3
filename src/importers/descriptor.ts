import type { Imported } from "../schema/bundle-reports.js";
import type { Side } from "./sides.js";
import type { Translation } from "./translation.js";

export type Syntax = "json" | "toml" | "yaml";

/** All that patchgate knows of another runtime. */
export interface RuntimeDescriptor<Files = unknown> {
  name: string;
  syntax: Syntax;
  /** Its files, and how they are found. */
  side: Side<Files>;
  /** Reads those files into `out`, and finishes it. */
  importer(out: Translation, files: Files): Imported;
}
