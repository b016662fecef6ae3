import { escapeLabel } from "../bundle/mermaid.js";
import type { Diagram, DiagramEdge } from "../report/diagram.js";
import { plural, shorten } from "../support/words.js";

const LONGEST_LABEL = 40;
const MARKS = { added: "added", changed: "changed", removed: "removed", same: "" };

/** The words on an edge: its branch, and what became of it, so that colour is never the only signal. */
export function edgeWords({ label, status, findings, isOnlyOnFlows, skips }: DiagramEdge): string {
  if (skips) return `${plural(skips, "step")} not shown`;
  const fault = isOnlyOnFlows ? "unreviewed" : "bypass";
  const mark = status === "added" && findings.length > 0 ? fault : MARKS[status];
  return [mark && `[${mark}]`, label && shorten(label, LONGEST_LABEL / 2)].filter(Boolean).join(" ");
}

/** The changed part of a graph, in Mermaid. */
export function mermaidDiagram({ nodes, edges }: Diagram): string {
  const ids = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  const lines = nodes.map(({ id, status, isGate }) => {
    const label = `"${escapeLabel(`${shorten(id, LONGEST_LABEL)}${MARKS[status] && ` (${status})`}`)}"`;
    return `  ${ids.get(id)}${isGate ? `{{${label}}}` : `[${label}]`}${MARKS[status] && `:::${status}`}`;
  });
  for (const edge of edges) {
    const arrow =
      edge.status === "removed" || edge.skips
        ? "-.->"
        : edge.findings.length > 0 || edge.status === "added"
          ? "==>"
          : "-->";
    const words = edgeWords(edge);
    lines.push(`  ${ids.get(edge.from)} ${arrow}${words && `|"${escapeLabel(words)}"|`} ${ids.get(edge.to)}`);
  }
  return [
    "flowchart TD",
    ...lines,
    "  classDef added stroke:#1a7f37,stroke-width:3px",
    "  classDef changed stroke:#bf8700,stroke-width:3px",
    "  classDef removed stroke:#cf222e,stroke-dasharray:4 4",
  ].join("\n");
}
