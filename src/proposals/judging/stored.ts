import { parseJson } from "../../input/json/parse.js";
import { DEEPEST, DEFAULT_LIMITS } from "../../support/limits.js";

/** What the store holds was checked on its way in, and stays readable when the operator lowers a limit. */
export const parseStored = <T>(text: string): T => parseJson(text, { ...DEFAULT_LIMITS, maxDepth: 2 * DEEPEST }) as T;
