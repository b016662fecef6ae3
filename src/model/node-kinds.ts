import { isBlank, member } from "../support/values.js";

/** The kinds of node that Harn knows, each with the `node_type` that its export gives it. */
const NODE_TYPES: Record<string, string> = {
  stage: "agent",
  agent: "agent",
  subagent: "subagent",
  worker: "subagent",
  wait: "wait",
  waitpoint: "wait",
  delay: "wait",
  approval: "approval",
  hitl: "approval",
  connector: "connector_call",
  connector_call: "connector_call",
  notification: "notification",
  notify: "notification",
  terminal: "terminal",
  success: "terminal",
  failure: "terminal",
  condition: "condition",
  fork: "fork",
  join: "join",
  map: "map",
  reduce: "reduce",
  action: "action",
  verify: "verify",
};

export const KNOWN_KINDS = Object.keys(NODE_TYPES);

/** Two spellings of one kind. Others that share a `node_type`, such as `success` and `failure`, run differently. */
const RESPELT_KINDS = ["hitl", "notify", "connector"];

export const nodeTypeOf = (kind: string): string => (isBlank(kind) ? "agent" : (member(NODE_TYPES, kind) ?? kind));

export const mainSpellingOf = (kind: string): string => (RESPELT_KINDS.includes(kind) ? nodeTypeOf(kind) : kind);
