import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, type Node, parseDocument } from "yaml";
import { checkLimit, type Limits, MAX_FAULTS } from "./limits.js";
import { type Path, pathOf } from "./pointer.js";
import { FIRST_LINE, type Position } from "./positions.js";
import { fault, malformed } from "./problem.js";
import { copySpelling, recordKeyOrder, recordNumber } from "./spelling.js";
import { isObject, type JsonObject, setMember } from "./values.js";
import { shorten, show, visible } from "./words.js";

/** Aliases may repeat this many values, which stops a small file from unfolding into a huge one. */
const MOST_ALIASED_VALUES = 1_000_000;

const keyText = (key: unknown) => (isScalar(key) ? (key.source ?? String(key.value)) : undefined);

/** One YAML document, read as strictly as JSON is. */
export class YamlFile {
  readonly document: Document;
  readonly #lines = new LineCounter();
  readonly #limits: Limits;
  readonly #merges: boolean;
  readonly #anchors = new Map<string, Node>();
  readonly #targets = new Map<Node, Node | undefined>();
  #valuesLeft: number;

  /** With `merges`, a `<<` key merges maps. Without, it is an ordinary key, as in YAML 1.2. */
  constructor(text: string, limits: Limits, { merges }: { merges: boolean }) {
    // The library's own check for repeated keys takes quadratic time.
    this.document = parseDocument(text, {
      lineCounter: this.#lines,
      uniqueKeys: false,
      intAsBigInt: true,
      prettyErrors: false,
    });
    this.#limits = limits;
    this.#merges = merges;
    this.#valuesLeft = text.length + MOST_ALIASED_VALUES;
    const faults = [...this.document.errors, ...this.document.warnings]
      .slice(0, MAX_FAULTS)
      .map(({ message, pos, code }) => {
        const hint =
          code === "TAB_AS_INDENT"
            ? "Indent with spaces."
            : "Fix the YAML there. A file holds one document, with no custom tags.";
        return this.#fault([], pos[0], visible(shorten(message, 200)), hint);
      });
    if (faults.length > 0) throw malformed(faults);
  }

  #position(offset: number): Position {
    const { line, col } = this.#lines.linePos(offset);
    return { line: Math.max(1, line), column: col };
  }

  #fault(path: Path, offset: number | undefined, cause: string, hint: string) {
    const { line, column } = this.#position(offset ?? 0);
    return { ...fault(path, `Not valid YAML at line ${line}, column ${column}: ${cause}.`, hint), line, column };
  }

  toJson(): unknown {
    const root: unknown[] = [];
    this.#store(root, 0, this.document.contents, []);
    return root[0];
  }

  #store(container: object, key: string | number, node: unknown, path: Path): void {
    const refuse = (cause: string, hint: string) =>
      malformed([this.#fault(path, isNode(node) ? node.range?.[0] : 0, cause, hint)]);
    if (--this.#valuesLeft < 0) throw refuse("its aliases unfold too far", "Write the values out.");
    // An anchor may be defined again, so an alias keeps the target that it had where it was written.
    if (isNode(node) && !this.#targets.has(node)) {
      if (node.anchor) this.#anchors.set(node.anchor, node);
      if (node.anchor || isAlias(node)) this.#targets.set(node, isAlias(node) ? this.#anchors.get(node.source) : node);
    }
    const target = isAlias(node) ? this.#targets.get(node) : node;
    if (target === undefined) throw refuse("an alias has no anchor before it", "Define the anchor first.");
    const value = isScalar(target) ? target.value : this.#collection(target, path);
    const isJson =
      !isScalar(target) ||
      value === null ||
      Number.isFinite(value) ||
      ["string", "boolean", "bigint"].includes(typeof value);
    if (!isJson) throw refuse("a value that JSON cannot hold", "Put it in quotes.");
    setMember(container as JsonObject, String(key), typeof value === "bigint" ? Number(value) : value);
    if (typeof value === "bigint") recordNumber(container, key, String(value));
    else if (Number.isSafeInteger(value)) recordNumber(container, key, `${value}.0`);
  }

  #collection(node: unknown, path: Path): unknown {
    if (!isSeq(node) && !isMap(node)) return null;
    checkLimit("maxDepth", path.length + 1, this.#limits);
    if (isSeq(node)) {
      const list: unknown[] = [];
      for (const [index, item] of node.items.entries()) this.#store(list, index, item, [...path, index]);
      return list;
    }
    const [object, keys]: [JsonObject, string[]] = [{}, []];
    for (const pair of node.items) {
      const [key, offset] = [keyText(pair.key), isNode(pair.key) ? pair.key.range?.[0] : 0];
      if (key === undefined) throw malformed([this.#fault(path, offset, "a key is not text", "Use plain keys.")]);
      if (Object.hasOwn(object, key))
        throw malformed([this.#fault([...path, key], offset, `the key ${show(key)} appears twice`, "Keep one.")]);
      keys.push(key);
      this.#store(object, key, pair.value, [...path, key]);
    }
    if (keys.some((key) => /^\d+$/.test(key))) recordKeyOrder(object, keys);
    if (this.#merges && Object.hasOwn(object, "<<")) mergeInto(object);
    return object;
  }

  /** Where a pointer, or the nearest thing above it, is written. */
  positionOf(pointer: string): Position {
    let [node, offset]: [unknown, number | undefined] = [this.document.contents, undefined];
    for (const key of pathOf(pointer)) {
      const pair = isMap(node) ? node.items.find((each) => keyText(each.key) === key) : undefined;
      const marked: unknown = isSeq(node) ? node.items[Number(key)] : pair?.key;
      if (!isNode(marked)) break;
      [node, offset] = [pair ? pair.value : marked, marked.range?.[0]];
    }
    return offset === undefined ? FIRST_LINE : this.#position(offset);
  }
}

function mergeInto(object: JsonObject): void {
  const sources = [object["<<"]].flat();
  if (!sources.every(isObject)) return;
  delete object["<<"];
  for (const source of sources) {
    for (const key of Object.keys(source).filter((each) => !Object.hasOwn(object, each))) {
      setMember(object, key, source[key]);
      copySpelling(source, key, object, key);
    }
  }
}
