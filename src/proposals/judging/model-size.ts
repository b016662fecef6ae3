import { hasSpelling } from "../../json/spelling.js";
import type { BundleModel } from "../../model/bundle.js";
import { Patterns } from "../../model/patterns.js";
import { orElse } from "../../model/scope.js";
import { isContainer } from "../../support/values.js";

/** The most bytes that each part takes in memory. `test/slow/models.test.ts` measures the costliest shapes. */
const BYTES = {
  character: 5,
  scalar: 100,
  container: 240,
  spelling: 400,
  node: 400,
  link: 150,
  /** An entry in a node's `tools`. */
  tool: 500,
  /** A tool that the bundle asks for, however often. */
  name: 250,
};

function bytesOfJson(value: unknown): number {
  if (!isContainer(value)) return BYTES.scalar;
  const own = BYTES.container + (hasSpelling(value) ? BYTES.spelling : 0);
  return Object.values(value).reduce((sum: number, inner) => sum + bytesOfJson(inner), own);
}

/** No less than a model and its text hold, with every index that it may come to have. */
export function bytesOfModel({ spec, nodes, graph, asked }: BundleModel, text: string): number {
  const ofNodes = nodes.reduce((sum, { tools }) => sum + BYTES.node + BYTES.tool * tools.list.length, 0);
  const ofNames = BYTES.name * orElse(asked.tools, Patterns.NONE).all.length;
  return BYTES.character * text.length + bytesOfJson(spec) + ofNodes + ofNames + BYTES.link * graph.links.length;
}
