import type { DiagramNode, DiagramStatus, DiagramTrigger } from "../../../report/diagram/diagram.js";
import { plural, shorten, visible } from "../../../support/words.js";
import { html, type Markup } from "../markup.js";
import { type Point, picks, round, widthOf } from "./measures.js";

const LINE_HEIGHT = 16;
const PADDING = 14;
const GATE_POINT = 14;
const LONGEST_KIND = 14;
/** A longer name goes on in the next line, after one of its words if it can. */
const LINE = /.{1,26}$|.{12,25}[_ ./-]|.{26}/gsu;
const STATUS_MARKS = { added: "+ added", changed: "~ changed", removed: "− removed", same: "" };

/** A node or a trigger, ready to be placed. */
export interface GraphBox {
  shape: "step" | "gate" | "trigger";
  status: DiagramStatus;
  findings: number[];
  name: string[];
  caption: string;
  title: string;
}

const captionOf = (...parts: (string | false)[]) => parts.filter(Boolean).join(" · ");
const kindText = (kind: string) => shorten(visible(shorten(kind, 2 * LONGEST_KIND)), LONGEST_KIND);

export function boxOfNode(node: DiagramNode, name: string): GraphBox {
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
      isGate ? "gate" : kindText(node.kind),
      hiddenEdges > 0 && plural(hiddenEdges, "more edge"),
    ),
    title: visible(shorten(node.label, 300)),
  };
}

export const boxOfTrigger = ({ status, findings, kind }: DiagramTrigger, name: string): GraphBox => ({
  shape: "trigger",
  status,
  findings,
  name: name.match(LINE) ?? [],
  caption: captionOf(STATUS_MARKS[status], "trigger", kindText(kind)),
  title: name,
});

export function sizeOf({ shape, name, caption }: GraphBox): { width: number; height: number } {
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

export function drawBox(box: GraphBox, { x, y }: Point, index: number): Markup {
  const baseline = (line: number) => (line - box.name.length / 2) * LINE_HEIGHT + 5;
  const name = box.name.map((text, line) => html`<tspan x="0" y="${baseline(line)}">${text}</tspan>`);
  return html`<g class="node ${box.shape} ${box.status}${picks(box.findings)}" data-box="${index}" transform="translate(${round(x)} ${round(y)})">
<title>${box.title}</title>${outlineOf(box)}<text class="name">${name}</text><text class="caption" y="${baseline(box.name.length)}">${box.caption}</text></g>`;
}
