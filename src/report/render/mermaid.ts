import { escapeLabel, plural, shortNames, showAlone } from "../../util/text.js";
import type { Diagram, DiagramEdge, DiagramTrigger } from "../diagram.js";

const LONGEST_ID = 72;
const LONGEST_BRANCH = 28;
const MARKS = { added: "added", changed: "changed", removed: "removed", same: "" };

/** The words in a diagram, which every drawing of it shares. */
interface DiagramWords {
  ofId: (id: string) => string;
  /** An edge's branch, and what became of it, so that colour is never the only signal. */
  ofEdge: (edge: DiagramEdge) => string;
}

export function wordsIn({ nodes, edges, triggers }: Diagram): DiagramWords {
  const ids = [...nodes, ...triggers].map(({ id }) => id);
  const branches = edges.flatMap(({ label }) => label || []);
  const ofBranch = shortNames(branches, LONGEST_BRANCH);
  return {
    ofId: shortNames(ids, LONGEST_ID, showAlone),
    ofEdge({ label, status, findings, isOnlyOnFlows, skips }) {
      if (skips) return `${plural(skips, "step")} not shown`;
      const fault = isOnlyOnFlows ? "unreviewed" : "bypass";
      const mark = status === "added" && findings.length > 0 ? fault : MARKS[status];
      return [mark && `[${mark}]`, label && ofBranch(label)].filter(Boolean).join(" ");
    },
  };
}

/** From a trigger to the node that it starts. */
export const edgeOfTrigger = ({ id, to, status, findings, isBypass }: DiagramTrigger): DiagramEdge => ({
  from: id,
  to,
  label: null,
  status: isBypass || status === "added" ? "added" : "same",
  findings: isBypass ? findings : [],
});

function arrowOf({ status, skips, findings }: DiagramEdge): string {
  if (status === "removed" || skips) return "-.->";
  return findings.length > 0 || status === "added" ? "==>" : "-->";
}

/** The changed part of a graph, in Mermaid. */
export function mermaidDiagram(diagram: Diagram): string {
  const { ofId, ofEdge } = wordsIn(diagram);
  const keys = new Map(diagram.nodes.map(({ id }, index) => [id, `n${index}`]));
  const box = (key: string | undefined, [open, close]: string[], name: string, mark: string) =>
    `  ${key}${open}"${escapeLabel(mark ? `${name} (${mark})` : name)}"${close}${mark && `:::${mark}`}`;
  const arrow = (from: string | undefined, edge: DiagramEdge) => {
    const words = ofEdge(edge);
    return `  ${from} ${arrowOf(edge)}${words && `|"${escapeLabel(words)}"|`} ${keys.get(edge.to)}`;
  };
  return [
    "flowchart TD",
    ...diagram.nodes.map(({ id, status, isGate }) =>
      box(keys.get(id), isGate ? ["{{", "}}"] : ["[", "]"], ofId(id), MARKS[status]),
    ),
    ...diagram.triggers.flatMap((trigger, index) => [
      box(`t${index}`, ["([", "])"], `trigger ${ofId(trigger.id)}`, MARKS[trigger.status]),
      arrow(`t${index}`, edgeOfTrigger(trigger)),
    ]),
    ...diagram.edges.map((edge) => arrow(keys.get(edge.from), edge)),
    "  classDef added stroke:#1a7f37,stroke-width:3px",
    "  classDef changed stroke:#bf8700,stroke-width:3px",
    "  classDef removed stroke:#cf222e,stroke-dasharray:4 4",
  ].join("\n");
}
