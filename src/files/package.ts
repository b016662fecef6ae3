import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** A file of this package, wherever it is installed. */
export const packageFile = (...path: string[]): string =>
  join(dirname(createRequire(import.meta.url).resolve("patchgate/package.json")), ...path);
