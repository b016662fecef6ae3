import { NODE_TYPES } from "../schema/node-kinds.js";
import { isBlank, member } from "../support/values.js";

/** Two spellings of one kind. Others that share a `node_type`, such as `success` and `failure`, run differently. */
const RESPELT_KINDS = ["hitl", "notify", "connector"];

export const nodeTypeOf = (kind: string): string => (isBlank(kind) ? "agent" : (member(NODE_TYPES, kind) ?? kind));

export const mainSpellingOf = (kind: string): string => (RESPELT_KINDS.includes(kind) ? nodeTypeOf(kind) : kind);
