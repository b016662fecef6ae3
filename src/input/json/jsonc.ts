import { createRequire } from "node:module";
import { lazy } from "../../support/collections.js";

/** jsonc-parser, loaded on first use: clean input never needs it, and the command starts sooner without it. */
export const jsonc = lazy<typeof import("jsonc-parser")>(() => createRequire(import.meta.url)("jsonc-parser"));
