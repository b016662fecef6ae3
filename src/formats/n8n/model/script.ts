// What a piece of JavaScript can reach and what it reads, found by parsing it. It is never run.

import { createRequire } from "node:module";
import type { AnyNode, Identifier } from "acorn";
import type { Node as EstreeNode, Program } from "estree";
import { lazy } from "../../../util/collections.js";
import { sha256 } from "../../../util/json/print.js";
import { COST, spend } from "../../../util/limits.js";
import { isContainer } from "../../../util/values.js";

/** One thing that code takes its data from. An empty path is the whole of each item. */
export type Read =
  | { source: "input"; path: readonly string[] }
  | { source: "node"; node: string; path: readonly string[] }
  /** The code picks a node as it runs, or looks at something other than a node's items. */
  | { source: "anywhere" }
  | { source: "workflowName" };

export interface Script {
  source: string;
  /** Why it may do more than compute, as in "uses $env". Undefined if it is pure. */
  impurity?: string;
  /** The same for scripts that differ only in comments, layout, the names of nodes and the wording for a model. */
  shape: string;
  /** The names of nodes that `shape` leaves out, in order. */
  nodeNames: string[];
  /** What it tells a model, in `$fromAI`. */
  wording: string;
  reads: Read[];
  /** Set if the script is no more than one field, or one value that a model fills in. */
  lone?: "field" | "fromAI";
  /** The literal text that its value surely starts with. */
  start: string;
}

export const WHOLE_INPUT: Read = { source: "input", path: [] };

const words = (text: string) => lazy(() => new Set(text.split(/\s+/)));

/** n8n's names for a run's data, and those of the language that only compute. */
const dataNames = words(`$ $json $binary $input $node $item $items $prevNode $itemIndex $runIndex $workflow $now $today
  $jmespath $jmesPath $fromAI $fromAi $fromai $tool $if $ifEmpty $min $max items item query
  JSON Math Date Object Array String Number Boolean BigInt RegExp Map Set WeakMap WeakSet Promise Intl Buffer console
  DateTime Duration Interval Error RangeError SyntaxError TypeError ArrayBuffer Uint8Array
  undefined NaN Infinity parseInt parseFloat isNaN isFinite atob btoa escape unescape
  encodeURI encodeURIComponent decodeURI decodeURIComponent`);

/** The ways to write into an object or a list without an assignment. */
const writingKeys = words(`assign defineProperty defineProperties setPrototypeOf __proto__ __defineGetter__
  push unshift splice fill copyWithin call apply bind`);

const FORBIDDEN: Partial<Record<AnyNode["type"], string>> = {
  ThisExpression: "uses this",
  ImportExpression: "uses import",
  MetaProperty: "uses import",
  WithStatement: "uses with",
};

/** The parser takes time that grows with the square of the names in one scope, and both libraries recurse. */
const LONGEST = 250_000;
const DEEPEST = 500;

const parsers = lazy(() => {
  const load = createRequire(import.meta.url);
  return {
    acorn: load("acorn") as typeof import("acorn"),
    scopes: load("eslint-scope") as typeof import("eslint-scope"),
  };
});

/** A node of the syntax tree, and where it stands. */
interface Place {
  node: AnyNode;
  parent: Place | undefined;
  /** The parent's field that holds it, and its index if that is a list. */
  field: string;
  index: number;
  depth: number;
}

const isSyntax = (value: unknown): value is AnyNode => isContainer(value) && "type" in value;

/** Each before those inside it. */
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

/** The tree, and the names in it that it does not declare. Undefined if it cannot be read. */
function parse(code: string): { places: Place[]; freeNames: Set<unknown> } | undefined {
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

function textOf(node: AnyNode | undefined): string | undefined {
  if (node?.type === "Literal") return typeof node.value === "string" ? node.value : undefined;
  const isPlainTemplate = node?.type === "TemplateLiteral" && node.expressions.length === 0;
  return isPlainTemplate ? (node.quasis[0]?.value.cooked ?? undefined) : undefined;
}

/** The key that stands at this place, as in `a.key`, `a["key"]` and `{key: 1}`. */
function keyAt({ node, parent, field }: Place): string | undefined {
  if ((field !== "property" && field !== "key") || !parent || !("computed" in parent.node)) return undefined;
  if (node.type === "Identifier") return parent.node.computed ? undefined : node.name;
  return node.type === "Literal" && typeof node.value === "number" ? String(node.value) : textOf(node);
}

/** What is done with a value: a key is taken from it, or it is called. A computed key has no `key`. */
type Step = { key: string | undefined; node: AnyNode; call?: undefined } | { call: AnyNode[]; key?: undefined };

function stepsFrom(start: Place): { steps: Step[]; end: Place } {
  const steps: Step[] = [];
  let end = start;
  for (let outer = end.parent; outer; end = outer, outer = end.parent) {
    const { node } = outer;
    if (node.type === "MemberExpression" && end.field === "object") {
      steps.push({ key: keyAt({ ...end, node: node.property, field: "property" }), node: node.property });
    } else if (node.type === "CallExpression" && end.field === "callee") steps.push({ call: node.arguments });
    else if (node.type !== "ChainExpression") break;
  }
  return { steps, end };
}

/** The keys up to the first that is computed, or is a method. */
function pathOf(steps: readonly Step[]): string[] {
  const end = steps.findIndex((step, index) => step.key === undefined || steps[index + 1]?.call);
  return (end < 0 ? steps : steps.slice(0, end)).map(({ key }) => key as string);
}

const PICKS_AN_ITEM = /^(item|first|last|all|itemMatching|pairedItem|\d+)$/;
const LOOKS_AT_THE_NODE = /^(params|parameter|context|isExecuted|runIndex)$/;

/** What is read of a node's items, or of the input's: `a` in `.first().json.a`. */
function readOfItems(node: string | undefined, steps: readonly Step[]): Read {
  const at = steps.findIndex(({ key, call }) => !call && !PICKS_AN_ITEM.test(key ?? ""));
  const key = steps[at]?.key ?? "";
  if (LOOKS_AT_THE_NODE.test(key)) return { source: "anywhere" };
  const path = key === "json" ? pathOf(steps.slice(at + 1)) : [];
  return node === undefined ? { source: "input", path } : { source: "node", node, path };
}

/** What one use of a free name comes to. */
interface Use {
  impurity?: string;
  read?: Read;
  /** The parts of the tree that are only a node's name, or only wording. */
  skipped?: AnyNode[];
}

function useOf(name: string, steps: readonly Step[]): Use {
  const [first, ...rest] = steps;
  const named = (node: string | undefined, naming: AnyNode | undefined): Use =>
    node === undefined || !naming
      ? { read: { source: "anywhere" } }
      : { read: readOfItems(node, rest), skipped: [naming] };
  switch (name) {
    case "$json":
      return { read: { source: "input", path: pathOf(steps) } };
    case "$input":
    case "$binary":
    case "items":
    case "item":
      return { read: readOfItems(undefined, name === "$binary" ? [] : steps) };
    case "$":
    case "$items":
      if (name === "$items" && first?.call?.length === 0) return { read: readOfItems(undefined, rest) };
      return named(textOf(first?.call?.[0]), first?.call?.[0]);
    case "$node":
      return named(first?.key, first && !first.call ? first.node : undefined);
    case "$item":
      // It gives all of n8n's names again, `$env` among them.
      return first?.call && rest[0]?.key ? useOf(rest[0].key, rest.slice(1)) : { impurity: "uses $item" };
    case "$prevNode":
      return { read: { source: "anywhere" } };
    case "$workflow":
      return first?.key === "id" || first?.key === "active" ? {} : { read: { source: "workflowName" } };
    case "$execution":
      return first?.key === "id" || first?.key === "mode" ? {} : { impurity: "uses $execution" };
    case "$fromAI":
    case "$fromAi":
    case "$fromai":
      return { skipped: first?.call?.filter((each) => each.type === "Literal" || textOf(each) !== undefined) };
    default:
      return dataNames().has(name) ? {} : { impurity: `uses ${name}` };
  }
}

/**
 * An expression gets the run's own items, and no copy. So `{{ $json.to = "x" }}` in any parameter would change what a
 * later node is aimed at.
 */
function mayWrite(place: Place): boolean {
  const { node, parent, field } = place;
  if (node.type === "Identifier" && node.name === "Object" && field !== "property") {
    return stepsFrom(place).steps[0]?.key === undefined;
  }
  if (node.type !== "MemberExpression" || !parent) return writingKeys().has(keyAt(place) ?? "");
  const outer = parent.node;
  if (field === "callee" || field === "tag") return node.computed && textOf(node.property) === undefined;
  if (field === "left") return !["BinaryExpression", "LogicalExpression"].includes(outer.type);
  if (outer.type === "Property") return field === "value" && parent.parent?.node.type === "ObjectPattern";
  if (outer.type === "UnaryExpression") return outer.operator === "delete";
  return ["UpdateExpression", "ArrayPattern", "RestElement"].includes(outer.type);
}

function impurityAt(place: Place, isExpression: boolean): string | undefined {
  if (keyAt(place) === "constructor") return "uses constructor";
  return (
    FORBIDDEN[place.node.type] ?? (isExpression && mayWrite(place) ? "may alter the items that it reads" : undefined)
  );
}

const LAYOUT = new Set(["start", "end", "range", "raw", "computed", "shorthand", "directive"]);

/** All that the tree says at one place. Its depth and field tell where it hangs. */
function tokenAt(place: Place): string {
  const { node, field, index, depth } = place;
  const key = keyAt(place);
  let token = `${depth} ${field} ${index} `;
  if (key !== undefined) return `${token}key ${JSON.stringify(key)}`;
  if (node.type === "TemplateElement") return token + JSON.stringify(node.value.raw);
  if (node.type === "Literal" && node.regex) return token + JSON.stringify(node.regex);
  if (node.type === "ArrayExpression") token += node.elements.length;
  for (const name in node) {
    const value: unknown = Reflect.get(node, name);
    if (LAYOUT.has(name) || isContainer(value)) continue;
    token += typeof value === "string" ? JSON.stringify(value) : ` ${typeof value} ${value}`;
  }
  return token;
}

function startOf(expression: AnyNode | undefined): string {
  let node = expression;
  while (node?.type === "BinaryExpression" && node.operator === "+") node = node.left;
  return (node?.type === "TemplateLiteral" ? node.quasis[0]?.value.cooked : textOf(node)) ?? "";
}

/** Code that is not parsed: it reads its input, and any node that it seems to name. */
export function unparsed(source: string, impurity: string): Script {
  spend(source.length);
  const names = [...source.matchAll(/[$_](?:node|items)?[([]\s{0,20}(["'`])(.{1,200}?)\1/g)].map(
    (match) => match[2] as string,
  );
  const reads = names.map((node): Read => ({ source: "node", node, path: [] }));
  return {
    source,
    impurity,
    shape: sha256(source.trim()),
    nodeNames: [],
    wording: "",
    reads: [WHOLE_INPUT, ...reads],
    start: "",
  };
}

/** The body of a Code node, or with `isExpression` what stands between `{{` and `}}`. */
export function readScript(source: string, isExpression: boolean): Script {
  if (source.length > LONGEST) return unparsed(source, "is too long to read");
  spend(COST.scriptCharacter * source.length + (source.length >> 6) ** 2);
  const tree = parse(isExpression && source.trimStart().startsWith("{") ? `(${source})` : source);
  if (!tree) return unparsed(source, "cannot be parsed");

  const [program] = tree.places;
  const [statement, ...others] = program?.node.type === "Program" ? program.node.body : [];
  const whole = statement?.type === "ExpressionStatement" && others.length === 0 ? statement.expression : undefined;
  const script: Script = { source, shape: "", nodeNames: [], wording: "", reads: [], start: startOf(whole) };
  const skipped = new Set<AnyNode | undefined>();
  for (const place of tree.places.toReversed()) {
    script.impurity ??= impurityAt(place, isExpression);
    if (!tree.freeNames.has(place.node)) continue;
    const { name } = place.node as Identifier;
    const { steps, end } = stepsFrom(place);
    const { impurity, read, skipped: parts = [] } = useOf(name, steps);
    script.impurity ??= impurity;
    for (const part of parts) skipped.add(part);
    if (read) script.reads.push(read);
    else script.wording += parts.map(textOf).join();
    if (read?.source === "node") script.nodeNames.push(read.node);
    if (end.node !== whole) continue;
    if (/^\$fromai$/i.test(name) && steps.length === 1) script.lone = "fromAI";
    else if (read && "path" in read && read.path.length > 0 && read.path.at(-1) === steps.at(-1)?.key)
      script.lone = "field";
  }

  const isSkipped = ({ node, parent }: Place) =>
    skipped.has(node) || (parent !== undefined && skipped.has(parent.node));
  script.shape = sha256(tree.places.flatMap((place) => (isSkipped(place) ? [] : tokenAt(place))).join("\n"));
  return script;
}
