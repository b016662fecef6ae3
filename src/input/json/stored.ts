import { DEEPEST, DEFAULT_LIMITS } from "../../support/limits.js";
import { parseJson } from "./parse.js";

/** What the store holds was checked on its way in, and stays readable when the operator lowers a limit. */
export const parseStored = <T>(text: string): T => parseJson(text, { ...DEFAULT_LIMITS, maxDepth: 2 * DEEPEST }) as T;
