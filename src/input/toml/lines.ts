import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";
import { dotted, type Path } from "../../support/pointer.js";

/** The line on which each key of a file is first named, by its dotted path. */
function keyLines(text: string): Map<string, number> {
  const lines = new Map<string, number>();
  const mark = (path: Path, { loc }: AST.TOMLNode) => {
    for (let length = path.length; length > 0; length--) {
      const key = dotted(path.slice(0, length));
      if (lines.has(key)) return;
      lines.set(key, loc.start.line);
    }
  };
  const visit = (node: AST.TOMLNode, path: Path): void => {
    if (node.type === "TOMLKeyValue") {
      visit(node.value, [...path, ...getStaticTOMLValue(node.key)]);
      return;
    }
    const own = node.type === "TOMLTable" ? node.resolvedKey : path;
    mark(own, node);
    if (node.type === "TOMLArray") for (const [index, item] of node.elements.entries()) visit(item, [...own, index]);
    else if ("body" in node) for (const inner of node.body) visit(inner, own);
  };
  try {
    visit(parseTOML(text, { tomlVersion: "1.1" }), []);
  } catch (error) {
    // The values were read by another parser. If only this one objects, a finding loses its line and no more.
    if (!(error instanceof ParseError)) throw error;
  }
  return lines;
}

/** The line of each key, such as `mcp[1].confirm`, or of the nearest thing above it. */
export function linesInToml(text: string, keys: readonly string[]): number[] {
  const lines = keyLines(text);
  return keys.map((key) => {
    for (let end = key.length; end > 0; end = Math.max(key.lastIndexOf(".", end - 1), key.lastIndexOf("[", end - 1))) {
      const line = lines.get(key.slice(0, end));
      if (line !== undefined) return line;
    }
    return 1;
  });
}
