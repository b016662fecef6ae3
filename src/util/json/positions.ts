import { createRequire } from "node:module";
import { lazy } from "../collections.js";
import { pathOf, pointerStep } from "../values.js";

/** jsonc-parser, loaded on first use: clean input never needs it, and the command starts sooner without it. */
export const jsonc = lazy<typeof import("jsonc-parser")>(() => createRequire(import.meta.url)("jsonc-parser"));

export interface Position {
  line: number;
  column: number;
}

export const FIRST_LINE: Position = { line: 1, column: 1 };

function withAncestors(pointer: string): string[] {
  const chain = [""];
  for (const key of pathOf(pointer)) chain.push(chain.at(-1) + pointerStep(key));
  return chain;
}

/** Where each pointer, or the nearest thing above it, is written in JSON text. One pass, and no tree in memory. */
export function positionsInJson(text: string, pointers: readonly string[]): Position[] {
  const chains = pointers.map(withAncestors);
  const wanted = new Set(chains.flat());
  const found = new Map<string, Position>();
  const open: { pointer: string | undefined; key: string | number }[] = [];

  const mark = (line: number, column: number): string | undefined => {
    const parent = open.at(-1);
    if (parent && parent.pointer === undefined) return undefined;
    const pointer = parent ? parent.pointer + pointerStep(parent.key) : "";
    if (!wanted.has(pointer)) return undefined;
    if (!found.has(pointer)) found.set(pointer, { line: line + 1, column: column + 1 });
    return pointer;
  };
  const markValue = (line: number, column: number) => {
    const parent = open.at(-1);
    if (typeof parent?.key === "number") parent.key++;
    return mark(line, column);
  };

  jsonc().visit(text, {
    onObjectBegin: (_offset, _length, line, column) => void open.push({ pointer: markValue(line, column), key: "" }),
    onArrayBegin: (_offset, _length, line, column) => void open.push({ pointer: markValue(line, column), key: -1 }),
    onObjectEnd: () => open.pop(),
    onArrayEnd: () => open.pop(),
    onLiteralValue: (_value, _offset, _length, line, column) => markValue(line, column),
    onObjectProperty(key, _offset, _length, line, column) {
      const parent = open.at(-1);
      if (parent) parent.key = key;
      mark(line, column);
    },
  });
  return chains.map((chain) => found.get(chain.findLast((pointer) => found.has(pointer)) ?? "") ?? FIRST_LINE);
}
