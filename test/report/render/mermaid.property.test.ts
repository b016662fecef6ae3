import fc from "fast-check";
import mermaid from "mermaid";
import { expect, test } from "vitest";
import { previewBundle } from "../../../src/index.js";
import { mermaidDiagram } from "../../../src/report/render/mermaid.js";
import { forAllAsync } from "../../support/property.js";

const SYNTAX = [
  '"',
  "|",
  "]",
  "[",
  "(",
  ")",
  "{",
  "}",
  "-->",
  "---",
  "\n",
  ";",
  "#",
  "#35;",
  "%%",
  "%%{init: {}}%%",
  "`",
  "<b>",
  "&amp;",
  "\\",
  "end",
  "style a fill:#f;",
  "classDef x:#1;",
  "direction TB",
  "direction\tLR",
  "click a",
  "fa:fa-user",
  "$$x$$",
  ":::",
  "@{",
  "o",
  "x",
  " ",
  "é",
  "😀",
  "\u202e",
  "\ud800",
  "ﬂ°",
  "¶ß",
];
const labels = fc.oneof(
  fc.array(fc.constantFrom(...SYNTAX), { maxLength: 4 }).map((parts) => parts.join("")),
  fc.string(),
  fc.string({ unit: "binary" }),
);

const DRAWING = ["svg", "g", "style", "defs", "path", "rect", "polygon", "text", "tspan"];

/** What Mermaid draws. Any other element would mean that a label became markup. */
async function shapeOf(diagram) {
  await mermaid.parse(diagram);
  const { svg } = await mermaid.render("diagram", diagram);
  const count = (kind) => svg.split(`<g class="${kind} `).length - 1;
  const markup = [...svg.matchAll(/<(\w+)/g)].map(([, tag]) => tag).filter((tag) => !DRAWING.includes(tag));
  return { nodes: count("node"), edges: count("edge"), markup };
}

test("real Mermaid parses the export of any labels, into the same graph", () =>
  forAllAsync(fc.tuple(labels, labels, labels, labels), 300, async ([id, kind, task_label, label]) => {
    const workflow = {
      nodes: { first: {}, [`${id}.`]: { kind, task_label } },
      edges: [{ from: "first", to: `${id}.`, label }],
    };
    const { graph } = previewBundle({ bundle: { schema_version: 1, workflow } });
    expect(await shapeOf(graph.mermaid)).toEqual({ nodes: graph.nodes.length, edges: graph.edges.length, markup: [] });
  }));

test("and the diagram of a change", () =>
  forAllAsync(
    fc.tuple(labels, labels, fc.boolean(), fc.constantFrom("added", "removed", "same")),
    200,
    async ([id, label, isGate, status]) => {
      const picture = {
        nodes: [{ id, status, isGate }],
        edges: [{ from: id, to: id, label, status, findings: [] }],
        triggers: [{ id: label, to: id, status, findings: [] }],
      };
      expect(await shapeOf(mermaidDiagram(picture))).toEqual({ nodes: 2, edges: 2, markup: [] });
    },
  ));
