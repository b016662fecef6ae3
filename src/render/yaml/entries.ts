import { type CST, isMap, isSeq, type ParsedNode, type YAMLMap, type YAMLSeq } from "yaml";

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

/** A map or list whose entries can be edited one by one. The `a: 1` in `[a: 1]` has no brackets of its own to hold more. */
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
