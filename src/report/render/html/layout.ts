// Places the boxes and arrows of a drawing. It knows them by their numbers, so no id can upset it.

import { graphlib, layout } from "@dagrejs/dagre";
import { groupBy } from "../../../util/collections.js";

export interface Point {
  x: number;
  y: number;
}

interface Size {
  width: number;
  height: number;
}

/** Between the boxes of these numbers. Its size is its label's. */
interface Arrow extends Size {
  from: number;
  to: number;
}

export interface Line {
  points: Point[];
  label: Point;
  /** It was given no room of its own, and may pass behind boxes. */
  isDirect?: boolean;
}

type PlacedBox = Point & Size;

export function layOut(boxes: Size[], arrows: Arrow[]): Size & { centres: Point[]; lines: Line[] } {
  const routed = worthRouting(boxes.length, arrows);
  const endsOf = ({ from, to }: Arrow, index: number) => ({ v: `n${from}`, w: `n${to}`, name: `e${index}` });
  const graph = new graphlib.Graph({ multigraph: true });
  graph.setGraph({ nodesep: 26, ranksep: 30, edgesep: 16, marginx: 12, marginy: 12 });
  for (const [index, size] of boxes.entries()) graph.setNode(`n${index}`, size);
  for (const [index, arrow] of arrows.entries()) {
    const { width, height } = arrow;
    if (routed.has(arrow)) graph.setEdge(endsOf(arrow, index), { width, height, labelpos: "c" });
  }
  layout(graph);

  const boxAt = (index: number): PlacedBox => graph.node(`n${index}`);
  const lines = arrows.map((arrow, index): Line => {
    if (!routed.has(arrow)) return directLine(boxAt(arrow.from), boxAt(arrow.to));
    const { points = [], x = 0, y = 0 } = graph.edge(endsOf(arrow, index));
    return { points: arrow.from === arrow.to ? loopBeside(boxAt(arrow.from), x) : points, label: { x, y } };
  });
  const { width = 0, height = 0 } = graph.graph();
  return { width: Math.ceil(width), height: Math.ceil(height), centres: boxes.map((_, index) => boxAt(index)), lines };
}

/**
 * The layout makes room for an arrow in each row that it passes, and its time grows with that. A chain of 300 steps
 * that each lead to one last step would take a quarter of a minute.
 */
const MOST_ROWS_PASSED = 2500;

/** The shortest arrows, for as long as there is time. */
function worthRouting(boxes: number, arrows: Arrow[]): Set<Arrow> {
  const rows = rowsOf(boxes, arrows);
  const passes = ({ from, to }: Arrow) => Math.max(0, Math.abs((rows[from] ?? 0) - (rows[to] ?? 0)) - 1);
  let left = MOST_ROWS_PASSED;
  const fits = (arrow: Arrow) => {
    left -= passes(arrow);
    return left >= 0;
  };
  return new Set(arrows.toSorted((one, other) => passes(one) - passes(other)).filter(fits));
}

/** About the row in which each box will stand: one below the lowest that leads to it, with loops left out. */
function rowsOf(boxes: number, arrows: Arrow[]): number[] {
  const graph = new graphlib.Graph();
  for (let box = 0; box < boxes; box++) graph.setNode(String(box));
  for (const { from, to } of arrows) graph.setEdge(String(from), String(to));
  const order = graphlib.alg
    .postorder(graph, [...graph.sources(), ...graph.nodes()])
    .map(Number)
    .reverse();
  const incoming = groupBy(arrows, ({ to }) => to);
  const rows: number[] = [];
  for (const box of order) {
    rows[box] = 1 + Math.max(0, ...(incoming.get(box) ?? []).map(({ from }) => rows[from] ?? 0));
  }
  return rows;
}

/** Out of the side of one box and into the side of the other, with its label beside the first. */
function directLine(from: PlacedBox, to: PlacedBox): Line {
  const [start, end] = [from, to].map(({ x, y, width }) => ({ x: x + width / 2, y })) as [Point, Point];
  const x = Math.max(start.x, end.x) + 90;
  const points = [start, { x, y: start.y }, { x, y: end.y }, end];
  return { points, label: { x: start.x + 40, y: start.y }, isDirect: true };
}

/** The layout leaves room for an arrow from a box to itself, and places its label, but its points miss the box. */
function loopBeside({ x, y, width, height }: PlacedBox, labelX: number): Point[] {
  const side = x + width / 2;
  const reach = height / 2;
  return [
    { x: side, y: y - reach / 2 },
    { x: labelX, y: y - reach },
    { x: labelX, y: y + reach },
    { x: side, y: y + reach / 2 },
  ];
}
