import { sha256 } from "../json/canonical.js";
import type { ExportNode, FullEdge } from "../schema/bundle-reports.js";
import { remember } from "../support/collections.js";
import { visible } from "../support/words.js";

/** Tried first, since each of the patterns below takes milliseconds to compile. */
const ASCII_WORDS = /^[A-Za-z0-9][\w .,:/-]*$/;

const isPlainInNode = (text: string) =>
  ASCII_WORDS.test(text) || /^[\p{L}\p{M}\p{N}\p{So}\p{Sm} _.,:/()'?!+@*-]*$/u.test(text);
const isPlainOnEdge = (text: string) => ASCII_WORDS.test(text) || /^[\p{L}\p{N}][\p{L}\p{M}\p{N} _.,:/-]*$/u.test(text);

/** Mermaid finds these anywhere in a line, even inside quotes. */
const SYNTAX = /direction\s|fa[a-z]?:fa-|[<>|~=]|[\u115f\u1160\u3164\uffa0]/;

/** Any text as a label that parses and stays text: all but letters, digits and a few marks become entity codes. */
export function escapeLabel(text: string): string {
  const escaped = visible(text).replace(/[^\p{L}\p{M}\p{N} .,/-]|[\ufb02]/gu, (char) => `#${char.codePointAt(0)};`);
  return escaped.replace(/(direction) /g, "$1#32;").trim() || "#32;";
}

const nodeLabel = (text: string): string =>
  isPlainInNode(text) && !SYNTAX.test(text) && text.trim() !== "" ? text : escapeLabel(text);

const edgeLabel = (text: string): string =>
  isPlainOnEdge(text) && !SYNTAX.test(text) ? text : `"${escapeLabel(text)}"`;

const mermaidId = (id: string): string => `n_${sha256(id).slice(0, 8)}_${id.replace(/[^A-Za-z0-9]/gu, "_")}`;

export function mermaidOf(nodes: readonly ExportNode[], edges: readonly FullEdge[]): string {
  const ids = new Map<string, string>();
  const idOf = (id: string) => remember(ids, id, () => mermaidId(id));
  const lines = ["flowchart TD"];
  for (const { id, node_type, label } of nodes) lines.push(`  ${idOf(id)}["${nodeLabel(`${node_type}: ${label}`)}"]`);
  for (const { from, to, label, branch } of edges) {
    const text = label ?? branch;
    lines.push(`  ${idOf(from)} -->${text ? `|${edgeLabel(text)}|` : ""} ${idOf(to)}`);
  }
  return lines.join("\n");
}
