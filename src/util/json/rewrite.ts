import type { Node } from "jsonc-parser";
import { matchItems } from "../collections.js";
import { isContainer, member } from "../values.js";
import { jsonc } from "./parse.js";
import { canonical } from "./print.js";
import { keysInOrder, memberAsWritten, sameMember } from "./spelling.js";

/** The key that a member of an edited object now has, so that its text can stay. Undefined if another took its key. */
export type NewKeyOf = (edited: object, key: string) => string | undefined;

export const SAME_KEYS: NewKeyOf = (_edited, key) => key;

/** One member of a container in the new text, with where it sat in the old one. */
interface Member {
  text: string;
  oldIndex?: number;
}

/** Rewrites a JSON file so that only the lines of what changed differ. New text follows the file's own layout. */
export function rewriteJson(text: string, before: unknown, after: unknown, newKeyOf = SAME_KEYS): string {
  const root = jsonc().parseTree(text);
  if (!root) return text;
  const rewritten = new Rewriter(text, newKeyOf).value(root, [before], [after], "0");
  return text.slice(0, root.offset) + rewritten + text.slice(root.offset + root.length);
}

/** New items that stand where as many others stood are edits of those, and so keep their layout. */
function withEditedItems(matches: number[], oldLength: number): number[] {
  const kept = new Set(matches);
  const paired = [...matches];
  let start = 0;
  for (const [end, match] of [...matches, oldLength].entries()) {
    if (match < 0) continue;
    const first = (matches[start - 1] ?? -1) + 1;
    const gap = Array.from({ length: end - start }, (_, at) => first + at);
    const isEdit = first + gap.length === match && !gap.some((old) => kept.has(old));
    if (isEdit) for (const [at, old] of gap.entries()) paired[start + at] = old;
    start = end + 1;
  }
  return paired;
}

const endOf = ({ offset, length }: Node) => offset + length;

class Rewriter {
  readonly #text: string;
  readonly #newline: string;
  readonly #indent: string;
  readonly #newKeyOf: NewKeyOf;

  constructor(text: string, newKeyOf: NewKeyOf) {
    this.#newKeyOf = newKeyOf;
    this.#text = text;
    this.#newline = text.includes("\r\n") ? "\r\n" : "\n";
    this.#indent = /\n([ \t]+)\S/.exec(text)?.[1] ?? "";
  }

  /** The line break and indentation of the line that holds `offset`. */
  #marginAt(offset: number): string {
    const start = this.#indent ? this.#text.lastIndexOf("\n", offset) + 1 : 0;
    return this.#newline + (/^[ \t]*/.exec(this.#text.slice(start, Math.min(offset, start + 400)))?.[0] ?? "");
  }

  value(node: Node, oldParent: object, parent: object, key: string, oldKey = key): string {
    if (sameMember(oldParent, parent, oldKey, key)) return this.#text.slice(node.offset, endOf(node));
    const was = member(oldParent, oldKey);
    const is = member(parent, key);
    const canEdit =
      isContainer(was) && isContainer(is) && Array.isArray(was) === Array.isArray(is) && node.children?.length;
    return canEdit
      ? this.#container(node, was, is)
      : memberAsWritten(parent, key, this.#indent, this.#marginAt(node.offset));
  }

  #container(node: Node, was: object, is: object): string {
    const children = node.children as [Node, ...Node[]];
    const first = children[0];
    const last = children.at(-1) as Node;
    const opening = this.#text.slice(node.offset, first.offset);
    const isMultiline = opening.includes("\n");
    const margin = this.#marginAt(last.offset);
    // New members copy the last one: an edge list with one edge a line stays that way.
    const isInline = !isMultiline || (Array.isArray(is) && !this.#text.slice(last.offset, endOf(last)).includes("\n"));
    const fresh = (key: string | number) => {
      const written = memberAsWritten(is, key, this.#indent, margin);
      return isInline ? written.replace(/(?<=\[)\r?\n\s*|\r?\n\s*(?=\])/g, "").replace(/\r?\n\s*/g, " ") : written;
    };
    const members = Array.isArray(is)
      ? this.#items(children, was as unknown[], is, fresh)
      : this.#properties(children, was, is, fresh);
    if (members.length === 0) return Array.isArray(is) ? "[]" : "{}";
    const usualGap = `,${isMultiline ? margin : this.#indent && " "}`;
    const body = members.map(({ text, oldIndex }, index) => {
      const [previous, own] = oldIndex === undefined ? [] : [children[oldIndex - 1], children[oldIndex]];
      const gap = previous && own ? this.#text.slice(endOf(previous), own.offset) : usualGap;
      return index === 0 ? text : gap + text;
    });
    return opening + body.join("") + this.#text.slice(endOf(last), endOf(node));
  }

  #items(children: Node[], was: unknown[], is: unknown[], fresh: (index: number) => string): Member[] {
    const textsOf = (list: unknown[]) => list.map((item, index) => canonical(item, list, index));
    const matches = withEditedItems(matchItems(textsOf(was), textsOf(is), String), was.length);
    return matches.map((oldIndex, index) => {
      const child = children[oldIndex];
      if (!child) return { text: fresh(index) };
      return { text: this.value(child, was, is, String(index), String(oldIndex)), oldIndex };
    });
  }

  #properties(children: Node[], was: object, is: object, fresh: (key: string) => string): Member[] {
    const unwritten = new Set(keysInOrder(is));
    const kept = children.flatMap((property, oldIndex): Member[] => {
      const [name, value] = property.children as [Node, Node];
      const key = this.#newKeyOf(is, name.value);
      if (key === undefined || !unwritten.delete(key)) return [];
      const isRenamed = key !== name.value;
      const label =
        (isRenamed ? JSON.stringify(key) : "") + this.#text.slice(isRenamed ? endOf(name) : name.offset, value.offset);
      return [{ text: label + this.value(value, was, is, key, name.value), oldIndex }];
    });
    const added = [...unwritten];
    return [...kept, ...added.map((key) => ({ text: `${JSON.stringify(key)}:${this.#indent && " "}${fresh(key)}` }))];
  }
}
