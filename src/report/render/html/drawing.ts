// The graph as inline SVG.

import type { Finding } from "../../../schema/reports.js";
import { plural, shorten, visible } from "../../../util/text.js";
import type { Diagram, DiagramEdge, DiagramNode, DiagramStatus, DiagramTrigger, Extent } from "../../diagram.js";
import type { Review } from "../../review.js";
import { edgeOfTrigger, wordsIn } from "../mermaid.js";
import { type Line, layOut, type Point } from "./layout.js";
import { html, type Markup } from "./markup.js";

const CHARACTER_WIDTH = 7.6;

const round = (value: number): number => Math.round(value * 10) / 10;

/** Wide scripts take about two columns. */
const widthOf = (text: string): number =>
  [...text].reduce((sum, char) => sum + (char >= "\u2e80" ? 2 : 1), 0) * CHARACTER_WIDTH;

/** The classes by which the style sheet picks out the parts of a chosen finding. */
const picks = (findings: number[]): string => findings.map((index) => ` f${index}`).join("");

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
  return [
    nodes.some(({ isGate }) => isGate) && "Hexagons are approvals.",
    hasRoute && "A thick red line is the new route.",
  ]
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

/** A wider drawing would be too small to read if it were shrunk to fit, on a phone and on a laptop. */
const WIDEST_TO_SHRINK = { narrow: 460, fits: 760 };
/** With a headline above it, a taller one runs off a laptop's screen. */
const TALLEST_IN_VIEW = 520;

interface Drawing {
  svg: Markup;
  /** All of it can be seen without scrolling. */
  isInView: boolean;
}

/** Inline SVG. The layout never sees an id, so no id can upset it. */
function drawGraph(diagram: Diagram, description: string): Drawing {
  const { nodes, edges, triggers } = diagram;
  const { ofId, ofEdge } = wordsIn(diagram);
  const boxes = [
    ...nodes.map((node) => boxOfNode(node, ofId(node.id))),
    ...triggers.map((trigger) => boxOfTrigger(trigger, ofId(trigger.id))),
  ];
  const places = new Map(nodes.map(({ id }, index) => [id, index]));
  const arrows = [
    ...edges.map((edge) => ({ edge, from: places.get(edge.from) ?? 0 })),
    ...triggers.map((trigger, index) => ({ edge: edgeOfTrigger(trigger), from: nodes.length + index })),
  ].map(({ edge, from }) => {
    const words = ofEdge(edge);
    return { edge, words, from, to: places.get(edge.to) ?? 0, width: labelWidth(words), height: words ? 16 : 0 };
  });
  const { width, height, centres, lines } = layOut(boxes.map(sizeOf), arrows);
  const drawnArrows = arrows.map(({ edge, words }, index) => drawEdge(edge, words, lines[index] as Line));
  const [fit = "scrolls"] = Object.entries(WIDEST_TO_SHRINK).find(([, widest]) => width < widest) ?? [];
  return {
    isInView: fit !== "scrolls" && height <= TALLEST_IN_VIEW,
    svg: html`<svg class="${fit}" role="img" aria-label="${description}" viewBox="0 0 ${width} ${height}" width="${width}" height="${height}">
<g>${drawnArrows}${boxes.map((box, index) => drawBox(box, centres[index] as Point, index))}</g></svg>`,
  };
}

const LINE_HEIGHT = 16;
const PADDING = 14;
const GATE_POINT = 14;
const LONGEST_KIND = 14;
/** A longer name goes on in the next line, after one of its words if it can. */
const LINE = /.{1,26}$|.{12,25}[_ ./-]|.{26}/gsu;
const STATUS_MARKS = { added: "+ added", changed: "~ changed", removed: "− removed", same: "" };

/** A node or a trigger, ready to be placed. */
interface GraphBox {
  shape: "step" | "gate" | "trigger";
  status: DiagramStatus;
  findings: number[];
  name: string[];
  caption: string;
  title: string;
}

const captionOf = (...parts: (string | false)[]) => parts.filter(Boolean).join(" · ");
const kindText = (kind: string) => shorten(visible(shorten(kind, 2 * LONGEST_KIND)), LONGEST_KIND);

function boxOfNode(node: DiagramNode, name: string): GraphBox {
  const { status, findings, isGate, isStart, isProtected, hiddenEdges = 0 } = node;
  return {
    shape: isGate ? "gate" : "step",
    status,
    findings,
    name: name.match(LINE) ?? [],
    caption: captionOf(
      STATUS_MARKS[status],
      isStart && "start",
      isProtected && "protected",
      isGate ? "approval" : kindText(node.kind),
      hiddenEdges > 0 && plural(hiddenEdges, "more edge"),
    ),
    title: visible(shorten(node.label, 300)),
  };
}

const boxOfTrigger = ({ status, findings, kind }: DiagramTrigger, name: string): GraphBox => ({
  shape: "trigger",
  status,
  findings,
  name: name.match(LINE) ?? [],
  caption: captionOf(STATUS_MARKS[status], "trigger", kindText(kind)),
  title: name,
});

function sizeOf({ shape, name, caption }: GraphBox): { width: number; height: number } {
  const textWidth = Math.max(...name.map((line) => widthOf(line) * 1.08), widthOf(caption) * 0.9);
  return { width: textWidth + (shape === "step" ? 24 : 44), height: (name.length + 1) * LINE_HEIGHT + PADDING };
}

function outlineOf(box: GraphBox): Markup {
  const { width, height } = sizeOf(box);
  const right = round(width / 2);
  const bottom = height / 2;
  const inner = round(right - GATE_POINT);
  return box.shape === "gate"
    ? html`<polygon points="${-right},0 ${-inner},${-bottom} ${inner},${-bottom} ${right},0 ${inner},${bottom} ${-inner},${bottom}"/>`
    : html`<rect x="${-right}" y="${-bottom}" width="${2 * right}" height="${height}" rx="${box.shape === "trigger" ? bottom : 7}"/>`;
}

function drawBox(box: GraphBox, { x, y }: Point, index: number): Markup {
  const baseline = (line: number) => (line - box.name.length / 2) * LINE_HEIGHT + 5;
  const name = box.name.map((text, line) => html`<tspan x="0" y="${baseline(line)}">${text}</tspan>`);
  return html`<g class="node ${box.shape} ${box.status}${picks(box.findings)}" data-box="${index}" transform="translate(${round(x)} ${round(y)})">
<title>${box.title}</title>${outlineOf(box)}<text class="name">${name}</text><text class="caption" y="${baseline(box.name.length)}">${box.caption}</text></g>`;
}

/** A line through the layout's points, rounded at each bend. */
function curveThrough(points: Point[]): string {
  const at = ({ x, y }: Point) => `${round(x)} ${round(y)}`;
  const middle = (left: Point, right: Point) => ({ x: (left.x + right.x) / 2, y: (left.y + right.y) / 2 });
  return points
    .map((point, index) => {
      const next = points[index + 1];
      if (index === 0 || !next) return `${index === 0 ? "M" : "L"}${at(point)}`;
      return `Q${at(point)} ${at(index === points.length - 2 ? middle(next, middle(point, next)) : middle(point, next))}`;
    })
    .join("");
}

function arrowhead(points: Point[]): Markup | "" {
  const [from, tip] = points.slice(-2);
  if (!from || !tip) return "";
  const angle = (Math.atan2(tip.y - from.y, tip.x - from.x) * 180) / Math.PI;
  return html`<polygon points="1,0 -9,-5 -9,5" transform="translate(${round(tip.x)} ${round(tip.y)}) rotate(${round(angle)})"/>`;
}

const labelWidth = (words: string): number => round(widthOf(words) * 0.9);

function drawLabel(words: string, { x, y }: Point): Markup {
  const width = labelWidth(words);
  return html`<rect x="${round(x - width / 2)}" y="${round(y - 7)}" width="${width}" height="15"/><text x="${round(x)}" y="${round(y + 4)}">${words}</text>`;
}

function drawEdge(edge: DiagramEdge, words: string, { points, label, isDirect }: Line): Markup {
  const classes = `edge ${edge.status}${edge.findings.length > 0 ? " bypass" : ""}${edge.skips ? " gap" : ""}${isDirect ? " direct" : ""}${picks(edge.findings)}`;
  return html`<g class="${classes}"><path d="${curveThrough(points)}"/>${arrowhead(points)}${words && drawLabel(words, label)}</g>`;
}
