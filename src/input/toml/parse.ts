import { parse, TomlError } from "smol-toml";
import { recordNumber } from "../../json/spelling.js";
import { checkLimit, type Limits, pastLimit } from "../../support/limits.js";
import { fault, malformed } from "../../support/problem.js";
import { isContainer, type JsonObject, setMember } from "../../support/values.js";
import { shorten, visible } from "../../support/words.js";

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
    throw malformed([
      {
        ...fault([], `Not valid TOML at line ${line}, column ${column}: ${cause}.`, "Fix the TOML there."),
        line,
        column,
      },
    ]);
  }
}
