import type { DiagramEdge } from "../../../report/diagram/diagram.js";
import { html, type Markup } from "../markup.js";
import { type Point, picks, round, widthOf } from "./measures.js";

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

export const labelWidth = (words: string): number => round(widthOf(words) * 0.9);

function drawLabel(words: string, { x, y }: Point): Markup {
  const width = labelWidth(words);
  return html`<rect x="${round(x - width / 2)}" y="${round(y - 7)}" width="${width}" height="15"/><text x="${round(x)}" y="${round(y + 4)}">${words}</text>`;
}

type EdgePlace = Partial<Point> & { points?: Point[] };

export function drawEdge(edge: DiagramEdge, words: string, { points = [], x = 0, y = 0 }: EdgePlace): Markup {
  const classes = `edge ${edge.status}${edge.findings.length > 0 ? " bypass" : ""}${edge.skips ? " gap" : ""}${picks(edge.findings)}`;
  return html`<g class="${classes}"><path d="${curveThrough(points)}"/>${arrowhead(points)}${words && drawLabel(words, { x, y })}</g>`;
}

/** The layout leaves room for an edge from a node to itself, and places its label, but its points miss the node. */
export function loopBeside({ x, y, width, height }: Point & { width: number; height: number }, label: Point): Point[] {
  const side = x + width / 2;
  const reach = height / 2;
  return [
    { x: side, y: y - reach / 2 },
    { x: label.x, y: y - reach },
    { x: label.x, y: y + reach },
    { x: side, y: y + reach / 2 },
  ];
}
