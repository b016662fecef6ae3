import { graphlib, layout } from "@dagrejs/dagre";
import type { Diagram, DiagramEdge, DiagramNode } from "../../report/diagram.js";
import { shorten, visible } from "../../support/words.js";
import { edgeWords } from "../diagram.js";
import { html, type Markup } from "./markup.js";

const NODE_HEIGHT = 46;
const CHARACTER_WIDTH = 7.6;
const LONGEST_TEXT = 26;
const GATE_POINT = 14;
/** A wider drawing would be too small to read if it were shrunk to fit. */
const WIDEST_TO_SHRINK = 900;
const STATUS_MARKS = { added: "+ added", changed: "~ changed", removed: "− removed", same: "" };

interface Point {
  x: number;
  y: number;
}
type Box = Point & { width: number; height: number };

const round = (value: number) => Math.round(value * 10) / 10;
const clip = (text: string) => shorten(visible(shorten(text, 2 * LONGEST_TEXT)), LONGEST_TEXT);
/** Wide scripts take about two columns. */
const widthOf = (text: string) =>
  [...text].reduce((sum, char) => sum + (char >= "\u2e80" ? 2 : 1), 0) * CHARACTER_WIDTH;
const picks = (findings: number[]) => findings.map((index) => ` f${index}`).join("");

function captionOf({ kind, isGate, isProtected, isStart, status }: DiagramNode): string {
  return [
    STATUS_MARKS[status],
    isStart && "start",
    isProtected && "protected",
    isGate ? "gate" : shorten(clip(kind), 14),
  ]
    .filter(Boolean)
    .join(" · ");
}

function drawNode(node: DiagramNode, { x, y, width, height }: Box): Markup {
  const halfWidth = round(width / 2);
  const halfHeight = height / 2;
  const inner = round(halfWidth - GATE_POINT);
  const shape = node.isGate
    ? html`<polygon points="${-halfWidth},0 ${-inner},${-halfHeight} ${inner},${-halfHeight} ${halfWidth},0 ${inner},${halfHeight} ${-inner},${halfHeight}"/>`
    : html`<rect x="${-halfWidth}" y="${-halfHeight}" width="${2 * halfWidth}" height="${height}" rx="7"/>`;
  return html`<g class="node ${node.status}${node.isGate ? " gate" : ""}${picks(node.findings)}" transform="translate(${round(x)} ${round(y)})">
<title>${visible(shorten(node.label, 300))}</title>${shape}<text class="name" y="-3">${clip(node.id)}</text><text class="caption" y="14">${captionOf(node)}</text></g>`;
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

const labelWidth = (words: string) => round(widthOf(words) * 0.9);

function drawLabel(words: string, { x, y }: Point): Markup {
  const width = labelWidth(words);
  return html`<rect x="${round(x - width / 2)}" y="${round(y - 7)}" width="${width}" height="15"/><text x="${round(x)}" y="${round(y + 4)}">${words}</text>`;
}

function drawEdge(edge: DiagramEdge, { points = [], x = 0, y = 0 }: Partial<Point> & { points?: Point[] }): Markup {
  const words = visible(edgeWords(edge));
  const classes = `edge ${edge.status}${edge.findings.length > 0 ? " bypass" : ""}${edge.skips ? " gap" : ""}${picks(edge.findings)}`;
  return html`<g class="${classes}"><path d="${curveThrough(points)}"/>${arrowhead(points)}${words && drawLabel(words, { x, y })}</g>`;
}

/** The layout leaves room for an edge from a node to itself, and places its label, but its points miss the node. */
function loopBeside({ x, y, width }: Box, label: Point): Point[] {
  const side = x + width / 2;
  const reach = NODE_HEIGHT / 2;
  return [
    { x: side, y: y - reach / 2 },
    { x: label.x, y: y - reach },
    { x: label.x, y: y + reach },
    { x: side, y: y + reach / 2 },
  ];
}

/** Inline SVG. The layout never sees an id, so no id can upset it. */
export function drawGraph({ nodes, edges }: Diagram): Markup {
  const graph = new graphlib.Graph({ multigraph: true });
  graph.setGraph({ nodesep: 26, ranksep: 30, edgesep: 16, marginx: 12, marginy: 12 });
  const keys = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  for (const [index, node] of nodes.entries()) {
    const width = Math.max(widthOf(clip(node.id)) * 1.08, widthOf(captionOf(node)) * 0.9) + (node.isGate ? 44 : 24);
    graph.setNode(`n${index}`, { width, height: NODE_HEIGHT });
  }
  const ends = ({ from, to }: DiagramEdge, index: number) => ({
    v: keys.get(from) ?? "",
    w: keys.get(to) ?? "",
    name: `e${index}`,
  });
  for (const [index, edge] of edges.entries()) {
    const width = labelWidth(visible(edgeWords(edge)));
    graph.setEdge(ends(edge, index), { width, height: width > 0 ? 16 : 0, labelpos: "c" });
  }
  layout(graph);
  const placeOf = (edge: DiagramEdge, index: number) => {
    const { v, w, name } = ends(edge, index);
    const place = graph.edge({ v, w, name });
    return v === w ? { ...place, points: loopBeside(graph.node(v), place) } : place;
  };
  const width = Math.ceil(graph.graph().width ?? 0);
  const height = Math.ceil(graph.graph().height ?? 0);
  return html`<svg class="${width < WIDEST_TO_SHRINK ? "fits" : "scrolls"}" role="img" aria-label="The workflow, with what changed marked" viewBox="0 0 ${width} ${height}" width="${width}" height="${height}">
${edges.map((edge, index) => drawEdge(edge, placeOf(edge, index)))}${nodes.map((node, index) => drawNode(node, graph.node(`n${index}`)))}</svg>`;
}
