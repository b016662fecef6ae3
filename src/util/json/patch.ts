// JSON Patch (RFC 6902). fast-json-patch makes each write, in `JsonDraft`. It is never handed a pointer to follow, a
// value to copy or two to compare: it reaches inherited keys, takes `01` for an index, and rounds large integers.

import { lazy, remember } from "../collections.js";
import { COST, checkLimit, type Limits, spend } from "../limits.js";
import { didYouMean, showAll, showAsSpelt } from "../text.js";
import { isContainer, isObject, member, type Path, pathOf, pointerStep, pointerTo, valueAt } from "../values.js";
import type { JsonDraft, Write } from "./draft.js";
import { parseStored } from "./parse.js";
import { sameJson, sameMember, stringifyAsWritten, type Written, writtenAt } from "./spelling.js";

export type JsonPatchOperation =
  | { op: "add" | "replace" | "test"; path: string; value: unknown }
  | { op: "remove"; path: string }
  | { op: "move" | "copy"; path: string; from: string };

type Op = JsonPatchOperation["op"];

const OPS = ["add", "remove", "replace", "move", "copy", "test"];

export const isJsonPatch = <Any extends { op: string }>(
  operation: Any,
): operation is Extract<Any, JsonPatchOperation> => OPS.includes(operation.op);

export const pointersIn = (operation: JsonPatchOperation): string[] =>
  "from" in operation && (operation.op === "move" || operation.op === "copy")
    ? [operation.from, operation.path]
    : [operation.path];

/** Why an operation cannot be applied. `field` is the operation's own, and `path` is the pointer that it holds. */
interface JsonPatchFailure {
  code: "unknown_path" | "bad_pointer" | "test_failed";
  field: ["path" | "from" | "value"];
  path: string;
  message: string;
  hint: string;
}

/** Where an operation's pointer leads, or why it leads nowhere. */
type Target = Path | JsonPatchFailure;

const isFailure = (target: Target): target is JsonPatchFailure => !Array.isArray(target);

const INDEX = /^(0|[1-9]\d*)$/;
/** Each search for a near miss reads every key. */
const MOST_SUGGESTIONS = 20;
/** The comma, the colon and the quotes round a key. */
const BYTES_PER_MEMBER = 4;

function depthOf(value: unknown): number {
  if (!isContainer(value)) return 0;
  return 1 + Object.values(value).reduce((deepest: number, inner) => Math.max(deepest, depthOf(inner)), 0);
}

function bytesOf(value: unknown): number {
  const bytes = Buffer.byteLength(stringifyAsWritten(value) ?? "");
  spend(bytes);
  return bytes;
}

/** What is copied and removed again still takes memory, so a copy costs more than its bytes. */
function deepCopy(value: unknown): unknown {
  const text = stringifyAsWritten(value);
  spend(text.length * COST.copiedCharacter);
  return parseStored(text);
}

/** Applies operations to a draft, one at a time. One that fails leaves the draft as it was. */
export class JsonPatcher {
  readonly #draft: JsonDraft;
  readonly #limits: Limits;
  readonly #firstBytes: () => number;
  #addedBytes = 0;
  #suggestions = 0;

  constructor(draft: JsonDraft, limits: Limits) {
    const original = draft.current;
    this.#draft = draft;
    this.#limits = limits;
    this.#firstBytes = lazy(() => bytesOf(original));
  }

  /** The subject of the error, if the operation in hand takes the document past a limit. */
  get subject(): string {
    return `After operation ${this.#draft.author}, the document`;
  }

  apply(operation: JsonPatchOperation): JsonPatchFailure | undefined {
    if (operation.op === "move" || operation.op === "copy") return this.#moveOrCopy(operation);
    const path = this.#follow("path", operation.path, operation.op);
    if (isFailure(path)) return path;
    if (operation.op === "test") return this.#test(path, operation);
    if (operation.op === "remove") this.#write("remove", path);
    else this.#write(operation.op, path, writtenAt(operation, "value"));
    return undefined;
  }

  #valueAt(path: Path): Written {
    return writtenIn(this.#draft.current, path);
  }

  #follow(field: "path" | "from", pointer: string, op: Op): Target {
    return follow(this.#draft.current, pointer, { field, op, suggests: () => this.#suggestions++ < MOST_SUGGESTIONS });
  }

  #test(path: Path, operation: JsonPatchOperation): JsonPatchFailure | undefined {
    const key = path.at(-1);
    const parent = key === undefined ? { value: this.#draft.current } : valueAt(this.#draft.current, path.slice(0, -1));
    if (sameMember(parent as object, operation, String(key ?? "value"), "value")) return undefined;
    // Two objects differ only after the keys of both have been counted.
    spend(Object.keys(this.#valueAt(path).value ?? {}).length);
    const message = `The test failed: ${placeOf(path)} has another value.`;
    return { code: "test_failed", field: ["value"], path: operation.path, message, hint: "Read it again." };
  }

  #moveOrCopy({ op, from: source, path: target }: JsonPatchOperation & { from: string }): JsonPatchFailure | undefined {
    const from = this.#follow("from", source, op);
    if (isFailure(from)) return from;
    if (op === "move" && source === target) return undefined;
    if (op === "move" && target.startsWith(`${source}/`)) {
      const message = `There is no moving ${placeOf(from)} into itself.`;
      return { code: "bad_pointer", field: ["path"], path: target, message, hint: "Copy it, or move it elsewhere." };
    }
    const { value, digits } = this.#valueAt(from);
    // A move's path is read after the removal, which may have shifted a list.
    if (op === "move") this.#write("remove", from, {}, from);
    const path = this.#follow("path", target, "add");
    if (op === "move") this.#write("add", isFailure(path) ? from : path, { value, digits }, from);
    else if (!isFailure(path)) this.#write("add", path, { value: deepCopy(value), digits });
    return isFailure(path) ? path : undefined;
  }

  /** A value that only moves is not measured, so moving a large one is as quick as a small one. */
  #write(op: Write["op"], path: Path, written: Written = {}, movedFrom?: Path): void {
    const { value } = written;
    const isInsertion = op === "add" && typeof path.at(-1) === "number";
    const was = isInsertion ? undefined : this.#valueAt(path).value;
    const bytesAt = (held: unknown, isMoving: boolean) =>
      held === undefined
        ? 0
        : Buffer.byteLength(String(path.at(-1))) + BYTES_PER_MEMBER + (isMoving ? 0 : bytesOf(held));
    const isMove = movedFrom !== undefined;
    const growth = bytesAt(value, isMove) - bytesAt(was, isMove && op === "remove");
    this.#addedBytes += growth;
    if (growth > 0) checkLimit("maxBytes", this.#firstBytes() + this.#addedBytes, this.#limits, this.subject);
    if (!isMove || path.length > movedFrom.length) {
      if (isMove) bytesOf(value);
      // A request holds the document one level down, and must be able to carry the result.
      checkLimit("maxDepth", 1 + path.length + depthOf(value), this.#limits, this.subject);
    }
    this.#draft.write(op, path, written, { author: this.#draft.author, value: op === "remove" ? was : value });
  }
}

function writtenIn(document: unknown, path: Path): Written {
  const key = path.at(-1);
  return key === undefined ? { value: document } : writtenAt(valueAt(document, path.slice(0, -1)) as object, key);
}

/** The value that a pointer names, or why it names none. */
export function valueIn(document: unknown, pointer: string): Written | JsonPatchFailure {
  const path = follow(document, pointer, { field: "path", op: "test", suggests: () => true });
  return isFailure(path) ? path : writtenIn(document, path);
}

interface Purpose {
  field: "path" | "from";
  op: Op;
  /** Whether to look for a near miss. */
  suggests: () => boolean;
}

/** Only `add` may name a place that is not there yet, and then only with its last key. */
function follow(document: unknown, pointer: string, { field, op, suggests }: Purpose): Target {
  const failure = (code: JsonPatchFailure["code"], message: string, hint: string): JsonPatchFailure => {
    return { code, field: [field], path: pointer, message, hint };
  };
  if (/^[^/]|~(?![01])/.test(pointer)) {
    const hint = "Put / before each key. In a key, write ~0 for ~, and ~1 for /.";
    return failure("bad_pointer", `${showAsSpelt(pointer)} is no JSON Pointer.`, hint);
  }
  const keys = pathOf(pointer);
  const path: (string | number)[] = [];
  let value = document;
  for (const written of keys) {
    const isLast = path.length === keys.length - 1;
    const mayBeNew = isLast && op === "add";
    if (!isContainer(value)) {
      const hint = `It is read and set whole, so end the pointer at ${placeOf(path)}.`;
      return failure("unknown_path", `Nothing is inside ${placeOf(path)}: it is no object or list.`, hint);
    }
    const key = Array.isArray(value) ? indexIn(value, written) : written;
    if (Array.isArray(value) && !(Number(key) < value.length + Number(mayBeNew))) {
      const message = `There is no item ${showAsSpelt(written)} among the ${value.length} of ${placeOf(path)}.`;
      return failure("unknown_path", message, "Count from 0. To append an item, add it at the index -.");
    }
    path.push(key);
    if (!mayBeNew && !Object.hasOwn(value, key)) {
      const known = suggests() ? Object.keys(value) : [];
      const hint = didYouMean(written, known) ?? hintForMissing(op, isLast, known);
      return failure("unknown_path", `There is no ${placeOf(path)}.`, hint);
    }
    value = member(value, key);
  }
  return path;
}

function hintForMissing(op: Op, isLast: boolean, known: string[]): string {
  if (op === "replace" && isLast) return "Use add to set a key that is not there yet.";
  const choices = known.length > 0 ? `The keys there are ${showAll(known, 12)}.` : "Name a place that exists.";
  return op === "add" ? `${choices} A new one must be added first, as an object.` : choices;
}

const placeOf = (path: Path) => (path.length === 0 ? "the document" : showAsSpelt(pointerTo(path)));

/** NaN for what is no index. */
const indexIn = (list: unknown[], key: string) => (key === "-" ? list.length : INDEX.test(key) ? Number(key) : NaN);

/**
 * Whether operations that were written for `base` would mean something else in `current`: a value that one names has
 * changed, or an index on the way to it names another item.
 *
 * With the list [a, b] in `base` and [c, a, b] in `current`, `/1/open` meant b and would now reach a.
 */
export function isOutdated(
  operations: readonly JsonPatchOperation[],
  base: unknown,
  current: unknown,
  shiftedLists: readonly string[] = [],
): boolean {
  /** After an item is added or removed, the list's later indexes are not those of `base`. So all of it must match. */
  const shifted = new Set(shiftedLists);
  const checked = new Map<string, boolean>();
  const once = (question: string, ask: () => boolean) => remember(checked, question, ask);
  const itemsIn = new Map<unknown, ItemNames>();
  const namesIn = (list: unknown[]) => remember(itemsIn, list, () => new ItemNames(list));

  function hasChanged(pointer: string, shifts: boolean): boolean {
    const keys = pathOf(pointer);
    let [was, is, place] = [base, current, ""];
    for (const [depth, key] of keys.entries()) {
      const isLast = depth === keys.length - 1;
      const isInList = Array.isArray(was);
      if (!isContainer(was) || !isContainer(is) || isInList !== Array.isArray(is)) break;
      if (isInList && key === "-") return false;
      if (shifted.has(place)) break;
      const [list, laterList] = [was, is];
      if (isInList && isLast && shifts) shifted.add(place);
      place += pointerStep(key);
      if (isLast) return once(place, () => !sameMember(list, laterList, key));
      if (Array.isArray(list) && Array.isArray(laterList)) {
        const isSameItem = () => sameMember(list, laterList, key) || namesIn(list).agreesWith(namesIn(laterList), key);
        if (!once(`item ${place}`, isSameItem)) return true;
      }
      [was, is] = [member(was, key), member(is, key)];
    }
    return once(place, () => !sameJson(was, is));
  }

  return operations.some((operation) =>
    pointersIn(operation).some((pointer) => hasChanged(pointer, operation.op !== "replace" && operation.op !== "test")),
  );
}

/** An item that was edited is still the same one if it has kept an `id`, or else a `name`, that no other has. */
class ItemNames {
  readonly #names: (string | undefined)[];
  readonly #counts = new Map<string | undefined, number>();

  constructor(list: unknown[]) {
    const nameOf = (item: unknown) => (isObject(item) ? (item.id ?? item.name) : undefined);
    this.#names = list.map((item) => stringifyAsWritten(nameOf(item) ?? undefined));
    for (const name of this.#names) this.#counts.set(name, (this.#counts.get(name) ?? 0) + 1);
  }

  agreesWith(other: ItemNames, index: string): boolean {
    const name = this.#names[Number(index)];
    const isUnique = this.#counts.get(name) === 1 && other.#counts.get(name) === 1;
    return name !== undefined && isUnique && name === other.#names[Number(index)];
  }
}
