/** The kinds of node that Harn knows, each with the `node_type` that its export gives it. */
export const NODE_TYPES: Record<string, string> = {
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
