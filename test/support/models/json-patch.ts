import { anyValue } from "./yaml-texts.js";

// RFC 6902 in its plainest form, and a careless author of its operations.

const isContainer = (value) => typeof value === "object" && value !== null;
const keysIn = (pointer) =>
  pointer
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
const stepTo = (key) => `/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;
const cloned = (value) => JSON.parse(JSON.stringify(value));
const sorted = (value) =>
  !isContainer(value)
    ? value
    : Array.isArray(value)
      ? ["list", value.map(sorted)]
      : Object.keys(value)
          .sort()
          .map((key) => [key, sorted(value[key])]);

function must(holds) {
  if (!holds) throw new RangeError("The operation fails.");
}

function memberOf(container, key) {
  must(isContainer(container) && Object.keys(container).includes(key));
  return container[key];
}

const read = (holder, keys) => keys.reduce(memberOf, holder);

function remove(holder, keys) {
  const [parent, key] = [read(holder, keys.slice(0, -1)), keys.at(-1)];
  const value = memberOf(parent, key);
  if (Array.isArray(parent)) parent.splice(Number(key), 1);
  else delete parent[key];
  return value;
}

function add(holder, keys, value) {
  const [parent, key] = [read(holder, keys.slice(0, -1)), keys.at(-1)];
  must(isContainer(parent));
  if (!Array.isArray(parent)) {
    Object.defineProperty(parent, key, { value, enumerable: true, configurable: true, writable: true });
    return;
  }
  const index = key === "-" ? parent.length : [...parent, value].findIndex((_item, at) => String(at) === key);
  must(index >= 0);
  parent.splice(index, 0, value);
}

/** The document after one operation, or undefined if that fails. */
export function afterOperation(document, { op, path, from = "", value }) {
  const holder = cloned({ top: document });
  const [target, source] = [path, from].map((pointer) => ["top", ...keysIn(pointer)]);
  try {
    if (op === "test") must(JSON.stringify(sorted(read(holder, target))) === JSON.stringify(sorted(value)));
    if (op === "remove" || op === "replace") remove(holder, target);
    if (op === "add" || op === "replace") add(holder, target, cloned(value));
    if (op === "copy") add(holder, target, cloned(read(holder, source)));
    if (op === "move") {
      must(!path.startsWith(`${from}/`));
      add(holder, target, remove(holder, source));
    }
    return holder.top;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

const pointersIn = (value, above) =>
  Object.entries(isContainer(value) ? value : {}).flatMap(([key, inner]) => [
    above + stepTo(key),
    ...pointersIn(inner, above + stepTo(key)),
  ]);

const LAST_KEYS = ["-", "0", "1", "2", "01", "a", "new", "__proto__", "length", "toString", "", "x/~"];

/** An operation somewhere below the pointer `area`. Most of them apply. */
export function anyOperation(dice, document, area) {
  const inside = pointersIn(read(document, keysIn(area)), area);
  const fresh = () => dice.pick([area, ...inside]) + stepTo(dice.pick(LAST_KEYS));
  const known = () => (inside.length === 0 || dice.oneIn(12) ? fresh() : dice.pick(inside));
  const op = dice.pick(["add", "add", "remove", "replace", "move", "copy", "test"]);
  const path = ["add", "move", "copy"].includes(op) && dice.oneIn(3) ? fresh() : known();
  if (op === "move" || op === "copy") return { op, from: known(), path };
  if (op === "remove") return { op, path };
  const isTrue = op === "test" && inside.includes(path) && !dice.oneIn(4);
  return { op, path, value: isTrue ? read(document, keysIn(path)) : anyValue(dice) };
}
