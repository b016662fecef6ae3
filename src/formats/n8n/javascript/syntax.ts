// JavaScript as a flat list of the places in its syntax tree. Nothing here recurses, and nothing is ever run.

import { createRequire } from "node:module";
import type { AnyNode } from "acorn";
import type { Node as EstreeNode, Program } from "estree";
import { lazy } from "../../../util/collections.js";
import { isContainer } from "../../../util/values.js";

/** A node of the syntax tree, and where it stands. */
export interface Place {
  node: AnyNode;
  parent: Place | undefined;
  /** The parent's field that holds it, and its index if that is a list. */
  field: string;
  index: number;
  depth: number;
}

export interface Tree {
  /** Each before those inside it. */
  places: Place[];
  /** The identifiers that the code does not declare. */
  freeNames: ReadonlySet<unknown>;
}

/** The scope analyser recurses. */
const DEEPEST = 500;

const parsers = lazy(() => {
  const load = createRequire(import.meta.url);
  const acorn: typeof import("acorn") = load("acorn");
  const scopes: typeof import("eslint-scope") = load("eslint-scope");
  return { acorn, scopes };
});

const isSyntax = (value: unknown): value is AnyNode => isContainer(value) && "type" in value;

function placesIn(program: AnyNode): Place[] {
  const places: Place[] = [];
  const stack: Place[] = [{ node: program, parent: undefined, field: "", index: 0, depth: 0 }];
  for (let parent = stack.pop(); parent; parent = stack.pop()) {
    if (parent.depth > DEEPEST) throw new RangeError("It is nested too deeply.");
    places.push(parent);
    const depth = parent.depth + 1;
    for (const field in parent.node) {
      const value: unknown = Reflect.get(parent.node, field);
      if (isSyntax(value)) stack.push({ node: value, parent, field, index: 0, depth });
      else if (Array.isArray(value) && field !== "range") {
        for (const [index, node] of value.entries()) if (node) stack.push({ node, parent, field, index, depth });
      }
    }
  }
  return places;
}

/** Undefined if it does not parse, or is nested too deeply to analyse. */
export function parse(code: string): Tree | undefined {
  const { acorn, scopes } = parsers();
  const asInANode = { allowReturnOutsideFunction: true, allowAwaitOutsideFunction: true };
  try {
    const program = acorn.parse(code, { ecmaVersion: "latest", ranges: true, ...asInANode });
    const places = placesIn(program);
    // A module's scopes are the narrowest, so that a name in doubt counts as free.
    const { globalScope } = scopes.analyze(program as EstreeNode as Program, {
      ecmaVersion: 2026,
      sourceType: "module",
    });
    return { places, freeNames: new Set(globalScope?.through.map(({ identifier }) => identifier)) };
  } catch {
    return undefined;
  }
}

export function statementsOf({ places: [program] }: Tree): AnyNode[] {
  return program?.node.type === "Program" ? program.node.body : [];
}

export function textOf(node: AnyNode | undefined): string | undefined {
  if (node?.type === "Literal") return typeof node.value === "string" ? node.value : undefined;
  const isPlainTemplate = node?.type === "TemplateLiteral" && node.expressions.length === 0;
  return isPlainTemplate ? (node.quasis[0]?.value.cooked ?? undefined) : undefined;
}

/** The `key` of `a.key`, `a["key"]` and `{key: 1}`. Undefined if it is computed as the code runs. */
export function keyOf(owner: AnyNode): string | undefined {
  if (!("computed" in owner)) return undefined;
  const node = owner.type === "MemberExpression" ? owner.property : owner.key;
  if (node.type === "Identifier") return owner.computed ? undefined : node.name;
  return node.type === "Literal" && typeof node.value === "number" ? String(node.value) : textOf(node);
}

export const isKey = ({ field }: Place): boolean => field === "property" || field === "key";

/** The key that stands at this place, if one does. */
export const keyAt = (place: Place): string | undefined =>
  isKey(place) && place.parent ? keyOf(place.parent.node) : undefined;

/** Whether what stands here is given a value, or is deleted. */
export function isWrittenTo({ parent, field }: Place): boolean {
  const outer = parent?.node;
  if (!outer) return false;
  if (field === "left") return outer.type !== "BinaryExpression" && outer.type !== "LogicalExpression";
  if (outer.type === "Property") return field === "value" && parent.parent?.node.type === "ObjectPattern";
  if (outer.type === "UnaryExpression") return outer.operator === "delete";
  return outer.type === "UpdateExpression" || outer.type === "ArrayPattern" || outer.type === "RestElement";
}

const LAYOUT = new Set(["start", "end", "range", "raw", "computed", "shorthand", "directive"]);

/** All that the tree says at one place. In the order of the places, its depth and field tell where it hangs. */
export function tokenAt(place: Place): string {
  const { node, field, index, depth } = place;
  const key = keyAt(place);
  // Only a list's elements can have gaps between them.
  let token = `${depth} ${field} ${field === "elements" ? index : ""} `;
  if (key !== undefined) return `${token}key ${JSON.stringify(key)}`;
  if (node.type === "TemplateElement") return token + JSON.stringify(node.value.raw);
  if (node.type === "Literal" && node.regex) return token + JSON.stringify(node.regex);
  if (node.type === "ArrayExpression" || node.type === "ArrayPattern") token += node.elements.length;
  for (const name in node) {
    const value: unknown = Reflect.get(node, name);
    if (LAYOUT.has(name) || isContainer(value)) continue;
    token += typeof value === "string" ? JSON.stringify(value) : ` ${typeof value} ${value}`;
  }
  return token;
}
