import type * as YAML from "yaml";
import { remember } from "../collections.js";
import { malformed } from "../errors.js";
import { FIRST_LINE, type Position } from "../json/parse.js";
import { numberText, recordKeyOrder, recordNumber } from "../json/spelling.js";
import { COST, checkLimit, type Limits, spend } from "../limits.js";
import { show } from "../text.js";
import { isObject, type JsonObject, pathOf, setMember } from "../values.js";
import { YamlTree, yaml } from "./tree.js";

type ParsedPair = YAML.Pair<YAML.ParsedNode, YAML.ParsedNode | null>;

export const MERGE_KEY = "<<";
const MERGE_TAG = "tag:yaml.org,2002:merge";

/** A key is its text, so `1.0` and `no` are the keys that they look like. */
export const keyText = (key: YAML.ParsedNode): string | undefined => (yaml().isScalar(key) ? key.source : undefined);

export const isMergeKey = (key: YAML.ParsedNode): boolean =>
  yaml().isScalar(key) && key.source === MERGE_KEY && key.type === "PLAIN" && (key.tag ?? MERGE_TAG) === MERGE_TAG;

const isJsonScalar = (value: unknown) =>
  typeof value === "number" || typeof value === "bigint"
    ? Number.isFinite(Number(value))
    : value === null || typeof value === "string" || typeof value === "boolean";

/** All that the value of a `<<` key merges in, or undefined if it is neither a map nor a list of maps. */
export function mergedFrom(value: unknown): JsonObject | undefined {
  const sources = [value].flat();
  if (!sources.every(isObject)) return undefined;
  const merged = {};
  for (const source of sources) inherit(merged, source);
  return merged;
}

function inherit(object: JsonObject, source: JsonObject): void {
  for (const key of Object.keys(source)) {
    if (Object.hasOwn(object, key)) continue;
    const value = source[key];
    setMember(object, key, value);
    if (typeof value === "number") recordNumber(object, key, numberText(source, key, value));
  }
}

/** One YAML document, read as strictly as JSON is. */
export class YamlFile {
  readonly tree: YamlTree;
  readonly targets: ReadonlyMap<YAML.Alias, YAML.ParsedNode>;
  readonly #merges: boolean;
  readonly #pairsByKey = new Map<YAML.YAMLMap, Map<string | undefined, ParsedPair>>();
  /** The keys that lead to the node being read. */
  readonly #path: (string | number)[] = [];

  /** With `merges`, a plain `<<` key merges maps. Without, it is an ordinary key, as in YAML 1.2. */
  constructor(text: string, limits: Limits, { merges }: { merges: boolean }) {
    this.tree = new YamlTree(text, limits);
    this.targets = resolveAliases(this.tree, limits);
    this.#merges = merges;
  }

  toJson(): unknown {
    return this.listOf(this.tree.root)[0];
  }

  /** A list of just this node's value, since only a container can remember how a number was written. */
  listOf(node: YAML.ParsedNode | null): unknown[] {
    const list: unknown[] = [];
    this.#store(list, "0", node);
    return list;
  }

  #refusal(node: YAML.ParsedNode, cause: string, hint: string): Error {
    return malformed([this.tree.faultAt(node.range?.[0] ?? 0, this.#path, cause, hint)]);
  }

  #store(container: object, key: string, written: YAML.ParsedNode | null): void {
    const value = this.#read(yaml().isAlias(written) ? (this.targets.get(written) ?? null) : written);
    setMember(container as JsonObject, key, typeof value === "bigint" ? Number(value) : value);
    if (typeof value === "bigint") recordNumber(container, key, String(value));
    else if (Number.isSafeInteger(value)) recordNumber(container, key, `${value}.0`);
  }

  #read(node: YAML.ParsedNode | null): unknown {
    if (yaml().isSeq(node)) return this.#list(node);
    if (yaml().isMap(node)) return this.#object(node);
    if (!yaml().isScalar(node)) return null;
    if (isJsonScalar(node.value)) return node.value;
    throw this.#refusal(node, "a value that JSON cannot hold", "Put it in quotes.");
  }

  #list(node: YAML.YAMLSeq.Parsed): unknown[] {
    const list: unknown[] = [];
    for (const [index, item] of node.items.entries()) {
      this.#path.push(index);
      this.#store(list, String(index), item);
      this.#path.pop();
    }
    return list;
  }

  #object(node: YAML.YAMLMap.Parsed): JsonObject {
    const object: JsonObject = {};
    const keys = node.items.map((pair) => this.#storePair(object, pair));
    if (keys.some((key) => /^\d+$/.test(key))) recordKeyOrder(object, keys);
    const merged = this.#merges && node.items.some(({ key }) => isMergeKey(key)) && mergedFrom(object[MERGE_KEY]);
    if (!merged) return object;
    delete object[MERGE_KEY];
    inherit(object, merged);
    return object;
  }

  #storePair(object: JsonObject, pair: ParsedPair): string {
    const key = keyText(pair.key);
    if (key === undefined) throw this.#refusal(pair.key, "a key is not text", "Use plain keys.");
    // The library reads a stray colon, as in `a: [1]: 2`, as a key of its own.
    if (key === "" && yaml().isScalar(pair.key) && pair.key.type === "PLAIN")
      throw this.#refusal(pair.key, "a colon has no key before it", "Remove the colon, or name the key.");
    // Other readers would merge it.
    if (pair.key.tag === MERGE_TAG && !isMergeKey(pair.key))
      throw this.#refusal(pair.key, "only a plain << merges", "Remove the tag.");
    this.#path.push(key);
    if (Object.hasOwn(object, key)) throw this.#refusal(pair.key, `the key ${show(key)} appears twice`, "Keep one.");
    this.#store(object, key, pair.value);
    this.#path.pop();
    return key;
  }

  #pairAt(node: YAML.YAMLMap.Parsed, key: string): ParsedPair | undefined {
    const index = () => new Map(node.items.map((pair) => [keyText(pair.key), pair]));
    return remember(this.#pairsByKey, node, index).get(key);
  }

  /** Where a pointer, or the nearest thing above it, is written. */
  positionOf(pointer: string): Position {
    let node = this.tree.root;
    let nearest: YAML.ParsedNode | undefined;
    for (const key of pathOf(pointer)) {
      const pair = yaml().isMap(node) ? this.#pairAt(node, key) : undefined;
      const marked = yaml().isSeq(node) ? node.items[Number(key)] : pair?.key;
      if (!marked) break;
      nearest = marked;
      node = pair ? pair.value : marked;
    }
    return nearest ? this.tree.positionAt(nearest.range[0]) : FIRST_LINE;
  }
}

/** What a node comes to as JSON, with its aliases written out. */
interface Size {
  bytes: number;
  depth: number;
}

/** An alias inside its own anchor unfolds for ever. */
const ENDLESS: Size = { bytes: 0, depth: Infinity };

/** The keys and values of a collection, in the order of the text. */
export function childrenOf(node: YAML.ParsedNode): YAML.ParsedNode[] {
  if (yaml().isScalar(node) || yaml().isAlias(node)) return [];
  return node.items.flatMap(
    (item) => (yaml().isPair(item) ? [item.key, item.value ?? []].flat() : item) as YAML.ParsedNode[],
  );
}

/** The node that each alias stands for. It visits each node once, and refuses a tree that would unfold past a limit. */
function resolveAliases(tree: YamlTree, limits: Limits): Map<YAML.Alias, YAML.ParsedNode> {
  const targets = new Map<YAML.Alias, YAML.ParsedNode>();
  // An anchor may be defined again, so an alias takes the last one before it.
  const anchors = new Map<string, { node: YAML.ParsedNode; size: Size }>();

  function follow(alias: YAML.Alias.Parsed): Size {
    const anchor = anchors.get(alias.source);
    if (!anchor) {
      throw malformed([
        tree.faultAt(alias.range[0], [], "an alias has no anchor before it", "Define the anchor first."),
      ]);
    }
    targets.set(alias, anchor.node);
    return anchor.size;
  }

  function measure(node: YAML.ParsedNode): Size {
    if (yaml().isAlias(node)) return follow(node);
    const anchor = { node, size: ENDLESS };
    if (node.anchor) anchors.set(node.anchor, anchor);
    const size = { bytes: yaml().isScalar(node) ? Buffer.byteLength(JSON.stringify(node.source ?? "")) : 2, depth: 0 };
    for (const { bytes, depth } of childrenOf(node).map(measure)) {
      size.bytes += bytes + 1;
      size.depth = Math.max(size.depth, depth);
    }
    if (!yaml().isScalar(node)) size.depth++;
    checkLimit("maxDepth", size.depth, limits);
    if (targets.size > 0) checkLimit("maxBytes", size.bytes, limits, "With its aliases written out, the input");
    anchor.size = size;
    return size;
  }

  if (tree.root) spend(measure(tree.root).bytes * COST.unfoldedByte);
  return targets;
}
