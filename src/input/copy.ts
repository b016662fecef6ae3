import { checkLimit, type Limits } from "../support/limits.js";
import { fault, malformed } from "../support/problem.js";
import { isContainer, type JsonObject, setMember } from "../support/values.js";

/**
 * A caller's value as plain JSON of our own, so that nothing is shared with it and no getter can answer twice.
 * A key whose value is undefined is left out, as JSON.stringify would.
 */
export function copyJson(root: unknown, limits: Limits): unknown {
  const path: (string | number)[] = [];
  let leastBytes = 0;

  function copyAt(key: string | number, value: unknown): unknown {
    // A host's YAML reader gives aliases as shared objects, which unfold here. As JSON, each value takes two bytes.
    leastBytes += 2;
    checkLimit("maxBytes", leastBytes, limits);
    path.push(key);
    const copied = copy(value);
    path.pop();
    return copied;
  }

  function copy(value: unknown): unknown {
    if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value))
      return value;
    if (isContainer(value)) checkLimit("maxDepth", path.length + 1, limits);
    if (Array.isArray(value)) return Array.from(value, (item, index) => copyAt(index, item));
    if (Object.prototype.toString.call(value) !== "[object Object]") {
      throw malformed([
        fault(path, "The value is not JSON.", "Use objects, lists, strings, numbers, booleans and null."),
      ]);
    }
    const object: JsonObject = {};
    for (const [key, inner] of Object.entries(value as JsonObject)) {
      if (inner !== undefined) setMember(object, key, copyAt(key, inner));
    }
    return object;
  }

  return copy(root);
}
