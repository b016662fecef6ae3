// Tells whose a document is. The build reads this too, so that the validators choose a schema by the same keys.

import { isObject, type JsonObject, type Path, pick } from "../util/values.js";
import type { N8nWorkflow, RuntimeFiles, WorkflowDocument } from "./document.js";

/** Either makes a document a Harn bundle, whatever else it has. So a bundle cannot pass for another runtime's. */
export const BUNDLE_KEYS = ["schema_version", "workflow"];
export const RUNTIME_FILES_KEYS = ["runtime", "files"];
export const N8N_KEYS = ["nodes", "connections"];

/** The rest of an export can hold people's data, such as the items that were pinned to a node. */
export const N8N_DOCUMENT_KEYS = ["name", ...N8N_KEYS, "settings", "active"];

const DOCUMENT_KEYS = [...BUNDLE_KEYS, ...RUNTIME_FILES_KEYS, ...N8N_KEYS];

const hasOneOf = (document: object, keys: string[]) => keys.some((key) => key in document);

export const isRuntimeFiles = (document: object): document is RuntimeFiles =>
  !hasOneOf(document, BUNDLE_KEYS) && hasOneOf(document, RUNTIME_FILES_KEYS);

const isN8n = (value: unknown): value is N8nWorkflow =>
  isObject(value) && !hasOneOf(value, BUNDLE_KEYS) && !hasOneOf(value, RUNTIME_FILES_KEYS) && hasOneOf(value, N8N_KEYS);

export function runtimeOf(document: WorkflowDocument): string {
  if (isRuntimeFiles(document)) return document.runtime;
  return isN8n(document) ? "n8n" : "harn";
}

/** A document that lies among other data, and the path to it. */
export interface Wrapped {
  document: JsonObject;
  path: Path;
}

/** The document in what n8n exports or answers. Undefined for anything else, which is a document as it stands. */
export function unwrap(value: unknown): Wrapped | undefined {
  const kept = (workflow: JsonObject) => pick(workflow, (key) => N8N_DOCUMENT_KEYS.includes(key));
  if (isN8n(value)) return { document: kept(value), path: [] };
  if (!isObject(value) || hasOneOf(value, BUNDLE_KEYS) || hasOneOf(value, RUNTIME_FILES_KEYS)) return undefined;
  return isN8n(value.data) ? { document: kept(value.data), path: ["data"] } : undefined;
}

/** The workflows of a dump, or of a page of n8n's API, and the path to their list. */
export function listIn(value: unknown): { items: JsonObject[]; path: Path } | undefined {
  const isPage = isObject(value) && !hasOneOf(value, DOCUMENT_KEYS);
  const list = isPage ? value.data : value;
  if (!Array.isArray(list) || list.length === 0 || !list.every(isN8n)) return undefined;
  return { items: list, path: isPage ? ["data"] : [] };
}
