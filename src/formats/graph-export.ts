// What every format's export for editors shares: its Mermaid diagram, and how a diagnostic names a node in it.

import type { Diagnostic, ExportNode, FullEdge, GraphExport } from "../schema/reports.js";
import { remember } from "../util/collections.js";
import { sha256 } from "../util/json/print.js";
import { escapeLabel } from "../util/text.js";

export const diagnosticsInGraph = (diagnostics: Diagnostic[]): GraphExport["diagnostics"] =>
  diagnostics.map((each) => ({ ...each, graph_node_id: each.node_id === null ? null : `node/${each.node_id}` }));

/** Tried first, since each of the patterns below takes milliseconds to compile. */
const ASCII_WORDS = /^[A-Za-z0-9][\w .,:/-]*$/;

const isPlainInNode = (text: string) =>
  ASCII_WORDS.test(text) || /^[\p{L}\p{M}\p{N}\p{So}\p{Sm} _.,:/()'?!+@*-]*$/u.test(text);
const isPlainOnEdge = (text: string) => ASCII_WORDS.test(text) || /^[\p{L}\p{N}][\p{L}\p{M}\p{N} _.,:/-]*$/u.test(text);

/** Mermaid finds these anywhere in a line, even inside quotes. */
const SYNTAX = /direction\s|fa[a-z]?:fa-|[<>|~=]|[\u115f\u1160\u3164\uffa0]/;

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
