import { graphlib, layout } from "@dagrejs/dagre";
import type { Diagram } from "../../../report/diagram/diagram.js";
import { edgeOfTrigger, wordsIn } from "../../diagram.js";
import { html, type Markup } from "../markup.js";
import { drawEdge, labelWidth, loopBeside } from "./arrows.js";
import { boxOfNode, boxOfTrigger, drawBox, sizeOf } from "./boxes.js";

/** A wider drawing would be too small to read if it were shrunk to fit, on a phone and on a laptop. */
const WIDEST_TO_SHRINK = { narrow: 460, fits: 760 };
/** With a headline above it, a taller one runs off a laptop's screen. */
const TALLEST_IN_VIEW = 520;

export interface Drawing {
  svg: Markup;
  /** All of it can be seen without scrolling. */
  isInView: boolean;
}

/** Inline SVG. The layout never sees an id, so no id can upset it. */
export function drawGraph(diagram: Diagram, description: string): Drawing {
  const { nodes, edges, triggers } = diagram;
  const { ofId, ofEdge } = wordsIn(diagram);
  const boxes = [
    ...nodes.map((node) => boxOfNode(node, ofId(node.id))),
    ...triggers.map((trigger) => boxOfTrigger(trigger, ofId(trigger.id))),
  ];
  const keyOf = (id: string) => `n${nodes.findIndex((node) => node.id === id)}`;
  const arrows = [
    ...edges.map((edge) => ({ edge, v: keyOf(edge.from) })),
    ...triggers.map((trigger, index) => ({ edge: edgeOfTrigger(trigger), v: `n${nodes.length + index}` })),
  ].map(({ edge, v }, index) => ({ edge, words: ofEdge(edge), ends: { v, w: keyOf(edge.to), name: `e${index}` } }));

  const graph = new graphlib.Graph({ multigraph: true });
  graph.setGraph({ nodesep: 26, ranksep: 30, edgesep: 16, marginx: 12, marginy: 12 });
  for (const [index, box] of boxes.entries()) graph.setNode(`n${index}`, sizeOf(box));
  for (const { ends, words } of arrows) {
    graph.setEdge(ends, { width: labelWidth(words), height: words ? 16 : 0, labelpos: "c" });
  }
  layout(graph);

  const drawnArrows = arrows.map(({ edge, words, ends }) => {
    const place = graph.edge(ends);
    const isLoop = ends.v === ends.w;
    return drawEdge(edge, words, isLoop ? { ...place, points: loopBeside(graph.node(ends.v), place) } : place);
  });
  const width = Math.ceil(graph.graph().width ?? 0);
  const height = Math.ceil(graph.graph().height ?? 0);
  const [fit = "scrolls"] = Object.entries(WIDEST_TO_SHRINK).find(([, widest]) => width < widest) ?? [];
  return {
    isInView: fit !== "scrolls" && height <= TALLEST_IN_VIEW,
    svg: html`<svg class="${fit}" role="img" aria-label="${description}" viewBox="0 0 ${width} ${height}" width="${width}" height="${height}">
${drawnArrows}${boxes.map((box, index) => drawBox(box, graph.node(`n${index}`), index))}</svg>`,
  };
}
