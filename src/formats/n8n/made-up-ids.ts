// An agent's tool, such as n8n-mcp, gives each node and condition that it adds a random id, and n8n adds a random
// `webhookId`. So no two tries of one change are the same document.

import type { N8nWorkflow } from "../../schema/document.js";
import { editableCopy } from "../../util/json/spelling.js";
import { isContainer, isObject, type JsonObject, omit, setMember } from "../../util/values.js";

function withoutConditionIds(value: unknown, key?: string): unknown {
  if (!isContainer(value)) return value;
  const copy = editableCopy(value) as JsonObject;
  const isListOfConditions = key === "conditions" && Array.isArray(value);
  for (const [name, each] of Object.entries(value)) {
    setMember(copy, name, isListOfConditions && isObject(each) ? omit(each, "id") : withoutConditionIds(each, name));
  }
  return copy;
}

/** A `webhookId` can be a trigger's address, so it still counts whether a node keeps the one that it had. */
export function withoutMadeUpIds(document: N8nWorkflow, before: N8nWorkflow | undefined): unknown {
  const earlier = new Map(before?.nodes.map(({ name, webhookId }) => [name, webhookId]));
  const nodes = document.nodes.map((node) => ({
    ...omit(node, "id"),
    parameters: withoutConditionIds(node.parameters),
    webhookId: node.webhookId === earlier.get(node.name) ? "as before" : "new",
  }));
  return { ...document, nodes };
}
