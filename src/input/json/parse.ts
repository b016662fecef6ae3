import { recordKeyOrder, recordNumber } from "../../json/spelling.js";
import type { Fault } from "../../schema/report.js";
import { checkLimit, type Limits, MAX_FAULTS } from "../../support/limits.js";
import type { Path } from "../../support/pointer.js";
import { fault, malformed } from "../../support/problem.js";
import { isContainer, type JsonObject, member } from "../../support/values.js";
import { show } from "../../support/words.js";
import { jsonc } from "./jsonc.js";
import { scan } from "./scan.js";
import { syntaxFaults } from "./syntax.js";

/** Strict JSON that loses nothing. `base` is where the text sits in the request, for the faults. */
export function parseJson(text: string, limits: Limits, base: Path = []): unknown {
  const { depth, keys, lossy } = scan(text);
  checkLimit("maxDepth", depth + base.length, limits);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw malformed(syntaxFaults(text, base));
  }
  const faults = lossy || keys !== countKeys(value) ? readClosely(text, value, base) : [];
  if (faults.length > 0) throw malformed(faults);
  return value;
}

function countKeys(value: unknown): number {
  if (!isContainer(value)) return 0;
  let count = 0;
  if (Array.isArray(value)) for (const item of value) count += countKeys(item);
  else for (const key in value) count += 1 + countKeys((value as JsonObject)[key]);
  return count;
}

interface Open {
  container: object;
  key: string | number;
  keys: Set<string> | undefined;
}

/** The slow reading: records spellings on `root`, and finds repeated keys and numbers that are out of range. */
function readClosely(text: string, root: unknown, base: Path): Fault[] {
  const faults: Fault[] = [];
  const outer: Open[] = [];
  let open: Open = { container: [root], key: -1, keys: undefined };

  const report = (message: string, hint: string, line: number, column: number) => {
    if (faults.length >= MAX_FAULTS) return;
    const path = [...outer, open].slice(1).map(({ key }) => key);
    faults.push({ ...fault([...base, ...path], message, hint), line: line + 1, column: column + 1 });
  };
  const nextValue = () => {
    if (typeof open.key === "number") open.key++;
    return member(open.container, open.key);
  };
  const begin = (keys?: Set<string>) => {
    const value = nextValue();
    outer.push(open);
    open = { container: isContainer(value) ? value : {}, key: keys ? "" : -1, keys };
  };
  const end = () => {
    const keys = [...(open.keys ?? [])];
    if (keys.some((key) => /^\d+$/.test(key))) recordKeyOrder(open.container, keys);
    open = outer.pop() ?? open;
  };

  jsonc().visit(text, {
    onObjectBegin: () => begin(new Set()),
    onArrayBegin: () => begin(),
    onObjectEnd: end,
    onArrayEnd: end,
    onObjectProperty(key, _offset, _length, line, column) {
      open.key = key;
      if (open.keys?.has(key)) {
        report(`The key ${show(key)} appears twice.`, "Keep one: two parsers could read two values.", line, column);
      }
      open.keys?.add(key);
    },
    onLiteralValue(value, offset, length, line, column) {
      nextValue();
      if (typeof value !== "number") return;
      if (Number.isFinite(value)) recordNumber(open.container, open.key, text.slice(offset, offset + length));
      else report("The number is out of range.", "Keep it under 1e308, or write it as a string.", line, column);
    },
  });
  return faults;
}
