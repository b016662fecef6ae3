import { isIntegerText, numberText } from "../json/spelling.js";
import { Writer, type WriteValue } from "../json/writer.js";
import { sortTexts } from "../support/order.js";
import { isContainer } from "../support/values.js";

// JSON as Rust's serde_json writes it, which is what Harn's and salvor's hashes are taken over.

/** Shortest digits, `.0` when whole, and exponent form outside 1e-5 to 1e16. */
export function floatText(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e16 || (size > 0 && size < 1e-5)) return value.toExponential();
  if (Object.is(value, -0)) return "-0.0";
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

function isInteger64(written: string): boolean {
  if (!isIntegerText(written) || written === "-0") return false;
  return written.length < 19 || (written.length < 22 && BigInt(written) >= -(2n ** 63n) && BigInt(written) < 2n ** 64n);
}

/** Free JSON: keys in sort order, and a number that was spelt as a float stays one. */
export const writeSerde: WriteValue = (out, value, container, key) => {
  if (typeof value === "string") out.quoted(value);
  else if (typeof value === "number") {
    const written = numberText(container, key, value);
    out.ascii(isInteger64(written) ? written : floatText(value));
  } else if (!isContainer(value)) out.ascii(String(value ?? null));
  else if (Array.isArray(value)) out.list(value, writeSerde);
  else out.object(value, sortTexts(Object.keys(value)), writeSerde);
};

export const serdeHash = (value: unknown): string => Writer.hash((out) => writeSerde(out, value, undefined, ""));
