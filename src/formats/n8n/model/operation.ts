// Looks a node up in the table. The editor leaves out a default resource and operation, and those differ by version.

import type { N8nNode } from "../../../schema/document.js";
import { type JsonObject, member } from "../../../util/values.js";
import { type Generation, type Kind, type NodeType, namesIn, typeNamed } from "../table/table.js";
import { ANY } from "./request.js";

const BASE_PACKAGE = "n8n-nodes-base.";
const AI_PACKAGE = "@n8n/n8n-nodes-langchain.";

/** `Node` says what each member means. */
export interface Listing {
  type: string;
  table?: NodeType;
  isCommunity: boolean;
  isReview: boolean;
}

/** n8n makes `slackTool` and `slackHitlTool` from `slack`. */
export function listingOf(written: string): Listing {
  const isAi = written.startsWith(AI_PACKAGE);
  if (!isAi && !written.startsWith(BASE_PACKAGE)) return { type: written, isCommunity: true, isReview: false };
  const name = written.slice((isAi ? AI_PACKAGE : BASE_PACKAGE).length);
  const named = (each: string) => typeNamed(isAi ? `ai.${each}` : each);
  const table = named(name) ?? named(name.replace(/(Hitl)?Tool$/, ""));
  return { type: name.replace(/Tool$/, ""), table, isCommunity: false, isReview: name.endsWith("HitlTool") };
}

export const isComputed = (written: unknown): boolean => typeof written !== "string" || /^=.*\{\{/s.test(written);

export const textOf = (written: unknown): string => (isComputed(written) ? ANY : String(written).replace(/^=/, ""));

export interface Operation {
  name: string;
  kind: Kind;
  generation?: Generation;
  /** The parameters that only pick the operation. */
  selectors: string[];
}

export function operationOf(spec: N8nNode, parameters: JsonObject, { type, table, isReview }: Listing): Operation {
  if (spec.forceCustomOperation != null) return { name: ANY, kind: "command", selectors: [] };
  const generation = table?.generationOf(spec.typeVersion ?? 1);
  const { operations } = generation ?? table?.versions.generations.at(-1) ?? {};
  if (table && !operations) return { name: "", kind: table.kindOf("", ""), generation, selectors: [] };

  const { selector = "operation", overrides } = table?.entry ?? {};
  const chosen = (name: string, usual = "") => (parameters[name] == null ? usual : textOf(parameters[name]));
  const resources = Object.keys(operations ?? {});
  const asking = resources.find((each) => namesIn(operations?.[each]).includes("sendAndWait"));
  const fixed = overrides && chosen(overrides.parameter) === overrides.value ? overrides.operation.split(".") : [];
  const resource = resources[0] === "" ? "" : (fixed[0] ?? chosen("resource", isReview ? asking : resources[0]));
  const listed = namesIn(member(operations, resource));
  const operation = fixed[1] ?? chosen(selector, isReview ? "sendAndWait" : listed[0]);
  const name = resource === ANY ? ANY : [resource, operation].filter(Boolean).join(".");

  if (table && listed.includes(operation)) {
    return { name, kind: table.kindOf(resource, operation), generation, selectors: ["resource", selector] };
  }
  if (operation === "sendAndWait") return { name, kind: "ask", selectors: [] };
  return { name, kind: !table && type.endsWith("Trigger") ? "trigger" : "command", selectors: [] };
}
