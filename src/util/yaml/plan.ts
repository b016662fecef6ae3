// Works out which entries of a YAML collection stay, change or go.

import { type CST, isMap, isScalar, isSeq, type ParsedNode, type YAMLMap, type YAMLSeq } from "yaml";
import { matchItems } from "../collections.js";
import { canonical } from "../json/print.js";
import type { NewKeyOf } from "../json/rewrite.js";
import { keysInOrder, sameJson, sameMember } from "../json/spelling.js";
import { member } from "../values.js";
import { isMergeKey, keyText, MERGE_KEY, mergedFrom, type YamlFile } from "./parse.js";
import { LONGEST_UNMARKED_KEY, quotedString, type Slot, yamlString } from "./print.js";

export type YamlCollection = YAMLMap.Parsed | YAMLSeq.Parsed;

/** Where a pair of a map, or an item of a list, is written. Comments round it are not part of it. */
export interface YamlEntry {
  key?: ParsedNode;
  value: ParsedNode | null;
  start: number;
  /** Just past the `:` or `-`. A pair may lack its `:`, and an item in brackets has no mark. */
  afterMark?: number;
  /** The anchor and tag of the value. */
  properties: CST.SourceToken[];
  end: number;
}

const BETWEEN_ENTRIES = ["space", "newline", "comment", "comma", "byte-order-mark"];

function tokensOf({ start, key, sep = [], value }: CST.CollectionItem): CST.Token[] {
  return [...start, key ?? [], ...sep, value ?? []]
    .flat()
    .filter((token) => !BETWEEN_ENTRIES.includes(token.type) && !(token.type === "scalar" && token.source === ""));
}

const writtenItems = (items: CST.CollectionItem[]) => items.map(tokensOf).filter((tokens) => tokens.length > 0);

function endOf(token: CST.Token | undefined): number {
  switch (token?.type) {
    case "block-map":
    case "block-seq":
      return endOf(writtenItems(token.items).at(-1)?.at(-1));
    case "flow-collection":
      return endOf(token.end[0]);
    case "block-scalar":
      return endOf(token.props.at(-1)) + token.source.length;
    default:
      return token && "source" in token ? token.offset + token.source.length : 0;
  }
}

const isProperty = (token: CST.Token): token is CST.SourceToken => token.type === "anchor" || token.type === "tag";

/** A map or list whose entries can be edited one by one. The `a: 1` in `[a: 1]` has no brackets to hold more. */
export const isEditable = (node: ParsedNode | null): node is YamlCollection =>
  (isMap(node) || isSeq(node)) && node.srcToken !== undefined && node.items.length > 0 && !node.tag?.endsWith(":set");

export function entriesOf(collection: YamlCollection): YamlEntry[] {
  const markType = isMap(collection) ? "map-value-ind" : "seq-item-ind";
  return writtenItems(collection.srcToken?.items ?? []).map((tokens, index) => {
    const markAt = tokens.findIndex(({ type }) => type === markType);
    const { key, value } = isMap(collection)
      ? (collection.items[index] ?? { value: null })
      : { key: undefined, value: collection.items[index] ?? null };
    return {
      key,
      value,
      start: tokens[0]?.offset ?? 0,
      afterMark: markAt < 0 ? undefined : endOf(tokens[markAt]),
      properties: tokens.slice(markAt + 1).filter(isProperty),
      end: endOf(tokens.at(-1)),
    };
  });
}

/** Entries that go, and what comes in their place. Either list may be empty. */
export interface Hunk {
  action: "swap";
  previous?: YamlEntry;
  removed: YamlEntry[];
  added: Slot[];
  next?: YamlEntry;
}

type EntryStep = ({ action: "keep" } | { action: "edit"; was: unknown; slot: Slot }) & {
  entry: YamlEntry;
  /** What to write in place of its key. */
  newKey?: string;
};

type Plan = (EntryStep | Hunk)[];

/** What turns a collection into its new value, in the order of the text. */
export function planEdits(
  file: YamlFile,
  collection: YamlCollection,
  was: object,
  is: object,
  newKeyOf: NewKeyOf,
): Plan {
  const entries = entriesOf(collection);
  return isMap(collection)
    ? planMap(file, entries, was, is, newKeyOf)
    : planList(entries, was as unknown[], is as unknown[]);
}

function swap(entries: YamlEntry[], from: number, to: number, added: Slot[]): Hunk[] {
  if (from === to && added.length === 0) return [];
  return [{ action: "swap", previous: entries[from - 1], removed: entries.slice(from, to), added, next: entries[to] }];
}

function planList(entries: YamlEntry[], was: unknown[], is: unknown[]): Plan {
  const textsOf = (list: unknown[]) => list.map((item, index) => canonical(item, list, index));
  const steps: (EntryStep | Hunk)[][] = [];
  let from = 0;
  let added: Slot[] = [];

  /** Items that replace as many others are edits of them. */
  function fillGap(to: number): void {
    const edit = (slot: Slot, at: number): EntryStep => ({
      action: "edit",
      entry: entries[from + at] as YamlEntry,
      was: was[from + at],
      slot,
    });
    steps.push(added.length === to - from ? added.map(edit) : swap(entries, from, to, added));
    from = to + 1;
    added = [];
  }

  for (const [index, match] of matchItems(textsOf(was), textsOf(is), String).entries()) {
    if (match < from) {
      added.push({ container: is, key: String(index) });
      continue;
    }
    fillGap(match);
    steps.push([{ action: "keep", entry: entries[match] as YamlEntry }]);
  }
  fillGap(entries.length);
  return steps.flat();
}

/** What a map's `<<` brings in, and whether it can stay: a key may override a merged one, but none can take it away. */
function mergeIn(file: YamlFile, entries: YamlEntry[], is: object) {
  const entry = entries.find(({ key }) => key && isMergeKey(key));
  const merged = entry && mergedFrom(file.listOf(entry.value)[0]);
  if (!merged) return undefined;
  const stays = Object.keys(merged).every((key) => Object.hasOwn(is, key)) && sameMember(merged, is, MERGE_KEY);
  return { entry, merged, stays };
}

/** Undefined where the key is more than a word, or the new one could not stand in its place. */
function keyInPlaceOf({ key: old }: YamlEntry, key: string): string | undefined {
  if (!isScalar(old) || old.anchor || old.tag || old.type?.startsWith("BLOCK")) return undefined;
  // In brackets, only a quoted key may have no space after its colon.
  const written = old.type === "PLAIN" ? yamlString(key, { inBrackets: true }) : quotedString(key);
  return written.length > LONGEST_UNMARKED_KEY ? undefined : written;
}

function planMap(file: YamlFile, entries: YamlEntry[], was: object, is: object, newKeyOf: NewKeyOf): Plan {
  const merge = mergeIn(file, entries, is);
  const unwritten = new Set(keysInOrder(is));

  /** Undefined for an entry that goes. */
  function stepFor(entry: YamlEntry): EntryStep | undefined {
    if (entry === merge?.entry) return merge.stays ? { action: "keep", entry } : undefined;
    const oldKey = (entry.key && keyText(entry.key)) ?? "";
    const key = newKeyOf(is, oldKey);
    if (key === undefined) return undefined;
    const newKey = key === oldKey ? undefined : keyInPlaceOf(entry, key);
    if (key !== oldKey && newKey === undefined) return undefined;
    const isSame = key === oldKey ? sameMember(was, is, key) : sameJson(member(was, oldKey), member(is, key));
    // A new value under a plain << might merge, so that key is written anew, in quotes.
    const canEdit = Object.hasOwn(is, key) && entry.afterMark !== undefined && key !== MERGE_KEY;
    if (!isSame && !canEdit) return undefined;
    unwritten.delete(key);
    if (isSame) return { action: "keep", entry, newKey };
    return { action: "edit", entry, newKey, was: Reflect.get(was, oldKey), slot: { container: is, key } };
  }

  const steps: (EntryStep | Hunk)[] = [];
  let from = 0;
  for (const [index, entry] of entries.entries()) {
    const step = stepFor(entry);
    if (!step) continue;
    steps.push(...swap(entries, from, index, []), step);
    from = index + 1;
  }
  const added = [...unwritten]
    .filter((key) => !(merge?.stays && sameMember(merge.merged, is, key)))
    .map((key) => ({ container: is, key }));
  return [...steps, ...swap(entries, from, entries.length, added)];
}
