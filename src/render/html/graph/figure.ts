import type { Extent } from "../../../report/diagram/change.js";
import type { Diagram } from "../../../report/diagram/diagram.js";
import type { Review } from "../../../report/review.js";
import type { Finding } from "../../../schema/findings.js";
import { html, type Markup } from "../markup.js";
import { type Drawing, drawGraph } from "./draw.js";

const PARTS: Record<Extent, string> = {
  whole: "the changed part",
  changed: "the changed part",
  findings: "what the findings are about",
};

interface DrawnDiagram extends Drawing {
  diagram: Diagram;
  part: string;
}

function legendOf({ nodes, edges, triggers }: Diagram): string {
  const hasRoute = edges.some(({ findings }) => findings.length > 0) || triggers.some(({ isBypass }) => isBypass);
  return [nodes.some(({ isGate }) => isGate) && "Hexagons are gates.", hasRoute && "A thick red line is the new route."]
    .filter(Boolean)
    .join(" ");
}

function figureOf({ diagram, part, svg }: DrawnDiagram): Markup {
  const { nodes, total } = diagram;
  const extent =
    nodes.length < total && html`<p class="soft">Only ${part} is drawn: ${nodes.length} of ${total} nodes.</p>`;
  return html`<figure>${extent}<div class="canvas" tabindex="0" role="group" aria-label="Graph">${svg}</div><figcaption class="soft">${legendOf(diagram)}</figcaption></figure>`;
}

/** It leads with the most that fits on a screen, and folds a fuller drawing under that. */
export function changeFigure({ diagram }: Review, findings: readonly Finding[]): Markup | "" {
  const drawings: DrawnDiagram[] = [];
  for (const extent of ["whole", "changed", "findings"] as const) {
    const next = diagram(extent, findings);
    const last = drawings.at(-1);
    if (last?.isInView || next.nodes.length === 0) break;
    if (next.nodes.length === last?.diagram.nodes.length) continue;
    drawings.push({ ...drawGraph(next, "The workflow, with what changed marked"), diagram: next, part: PARTS[extent] });
  }
  const [fullest] = drawings;
  const first = drawings.at(-1);
  if (!fullest || !first) return "";
  const title = fullest.diagram.nodes.length < fullest.diagram.total ? "More of the graph" : "The whole graph";
  const more = fullest !== first && html`<details><summary>${title}</summary>${figureOf(fullest)}</details>`;
  return html`<section class="drawing"><h2>Graph</h2>${figureOf(first)}${more}</section>`;
}

export const workflowFigure = (diagram: Diagram): Markup =>
  figureOf({ ...drawGraph(diagram, "The workflow"), diagram, part: "the part round one step" });
