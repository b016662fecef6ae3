import { parse, TomlError } from "smol-toml";
import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";
import { fault, hintForPasted, malformed } from "./errors.js";
import { recordNumber } from "./json/spelling.js";
import { checkLimit, type Limits, pastLimit } from "./limits.js";
import { shorten, visible } from "./text.js";
import { dotted, isContainer, type JsonObject, type Path, setMember } from "./values.js";

const TOO_DEEP = "Invalid TOML document: document contains excessively nested";

function numberOf(integer: bigint): number {
  if (Number.isFinite(Number(integer))) return Number(integer);
  throw malformed([fault([], `The integer ${shorten(String(integer), 20)} is too large.`, "Put it in quotes.")]);
}

/** TOML as JSON. Dates, `inf` and `nan` become strings, and numbers keep their digits and whether they are floats. */
export function parseToml(text: string, limits: Limits): unknown {
  const convert = (value: unknown, depth: number): unknown => {
    if (value instanceof Date) return value.toISOString();
    if (typeof value === "number" && !Number.isFinite(value)) return String(value);
    if (typeof value === "bigint") return numberOf(value);
    if (!isContainer(value)) return value;
    checkLimit("maxDepth", depth, limits);
    const copy = Array.isArray(value) ? [] : {};
    for (const [key, inner] of Object.entries(value)) {
      setMember(copy as JsonObject, key, convert(inner, depth + 1));
      if (typeof inner === "bigint") recordNumber(copy, key, String(inner));
      else if (Number.isSafeInteger(inner)) recordNumber(copy, key, `${inner}.0`);
    }
    return copy;
  };
  try {
    return convert(parse(text, { integersAsBigInt: true, maxDepth: limits.maxDepth }), 1);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const { line, column, message } = error;
    if (message.startsWith(TOO_DEEP)) throw pastLimit("maxDepth", limits);
    const cause = visible(shorten(message.split("\n")[0]?.replace("Invalid TOML document: ", "") ?? "", 200));
    const told = `Not valid TOML at line ${line}, column ${column}: ${cause}.`;
    const hint = hintForPasted(text.split("\n", line).at(-1) ?? "", "TOML") ?? "Fix the TOML there.";
    throw malformed([{ ...fault([], told, hint), line, column }]);
  }
}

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
