import { parse, TomlError } from "smol-toml";
import { checkLimit, type Limits, pastLimit } from "./limits.js";
import { dotted } from "./pointer.js";
import { fault, malformed } from "./problem.js";
import { recordNumber } from "./spelling.js";
import { isContainer, type JsonObject, setMember } from "./values.js";
import { shorten, visible } from "./words.js";

const TOO_DEEP = "Invalid TOML document: document contains excessively nested";

/** TOML as JSON. Dates, `inf` and `nan` become strings, and numbers keep their digits and whether they are floats. */
export function parseToml(text: string, limits: Limits): unknown {
  const convert = (value: unknown, depth: number): unknown => {
    if (value instanceof Date) return value.toISOString();
    if (typeof value === "number" && !Number.isFinite(value)) return String(value);
    if (!isContainer(value)) return typeof value === "bigint" ? Number(value) : value;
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
    throw malformed([
      {
        ...fault([], `Not valid TOML at line ${line}, column ${column}: ${cause}.`, "Fix the TOML there."),
        line,
        column,
      },
    ]);
  }
}

const HEADER = /^\s*(\[\[?)([^[\]]+)\]/;
const ASSIGNMENT = /^\s*([\w"'-][\w."' -]*)=/;
const keysIn = (text: string) => text.split(".").map((key) => key.trim().replace(/^["']|["']$/g, ""));

/** The line of a key such as `mcp[1].confirm`, or of the nearest table above it. The parser keeps no positions. */
export function lineInToml(text: string, key: string): number {
  const items = new Map<string, number>();
  let [table, best, bestLength] = ["", 1, 0];
  for (const [index, line] of text.split("\n").entries()) {
    const [, brackets, header] = HEADER.exec(line) ?? [];
    const [, assigned] = ASSIGNMENT.exec(line) ?? [];
    if (header !== undefined) {
      table = keysIn(header).reduce((outer, name, depth, names) => {
        const inner = outer ? `${outer}.${name}` : name;
        if (brackets === "[[" && depth === names.length - 1) items.set(inner, (items.get(inner) ?? -1) + 1);
        return items.has(inner) ? `${inner}[${items.get(inner)}]` : inner;
      }, "");
    } else if (assigned === undefined) continue;
    const here = assigned === undefined ? table : dotted([...(table ? [table] : []), ...keysIn(assigned)]);
    if (here === key || (here.startsWith(key) && /[.[]/.test(here.charAt(key.length)))) return index + 1;
    if (here.length > bestLength && key.startsWith(here) && /[.[]/.test(key.charAt(here.length)))
      [best, bestLength] = [index + 1, here.length];
  }
  return best;
}
