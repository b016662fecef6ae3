// What a piece of JavaScript can reach and what it reads, found by parsing it. It is never run.

import type { AnyNode, Identifier } from "acorn";
import { lazy, remember } from "../../../util/collections.js";
import { sha256 } from "../../../util/json/print.js";
import { COST, spend } from "../../../util/limits.js";
import { showAsSpelt } from "../../../util/text.js";
import { sliceOf } from "./slice.js";
import {
  isKey,
  isWrittenTo,
  keyAt,
  keyOf,
  type Place,
  parse,
  statementsOf,
  type Tree,
  textOf,
  tokenAt,
} from "./syntax.js";

/** One thing that code takes its data from. An empty path is the whole of each item. */
export type Read =
  | { source: "input"; path: readonly string[] }
  /** Unless it `picksOutput`, it reads the output that leads to it. */
  | { source: "node"; node: string; path: readonly string[]; picksOutput?: boolean }
  /** The code picks a node as it runs, or looks at something other than a node's items. */
  | { source: "anywhere" }
  | { source: "workflowName" };

export interface Script {
  source: string;
  /** Why it may do more than compute, as a clause such as "loads other code". Undefined if it is pure. */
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
  /** For a pure script: as much of it as one field of its result depends on, if that can be told. */
  partFor?: (field: string) => Script | null;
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

/** The parser takes time that grows with the square of the names in one scope. */
const LONGEST = 250_000;

/** What is done with a value: a key is taken from it, or it is called. A computed key has no `key`. */
type Step = { key: string | undefined; node: AnyNode; call?: undefined } | { call: AnyNode[]; key?: undefined };

function stepsFrom(start: Place): { steps: Step[]; end: Place } {
  const steps: Step[] = [];
  let end = start;
  for (let outer = end.parent; outer; end = outer, outer = end.parent) {
    const { node } = outer;
    if (node.type === "MemberExpression" && end.field === "object") {
      steps.push({ key: keyOf(node), node: node.property });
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
  const picksOutput = steps.slice(0, at < 0 ? undefined : at).some(({ call }) => call?.length);
  return node === undefined
    ? { source: "input", path }
    : { source: "node", node, path, picksOutput: picksOutput || key !== "json" };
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
      : { read: readOfItems(node, first?.call?.[1] ? [] : rest), skipped: [naming] };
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
      return first?.call && rest[0]?.key ? useOf(rest[0].key, rest.slice(1)) : { impurity: usesText(name) };
    case "$prevNode":
      return { read: { source: "anywhere" } };
    case "$workflow":
      return first?.key === "id" || first?.key === "active" ? {} : { read: { source: "workflowName" } };
    case "$execution":
      return first?.key === "id" || first?.key === "mode" ? {} : { impurity: usesText(name) };
    case "$fromAI":
    case "$fromAi":
    case "$fromai":
      return { skipped: first?.call?.filter((each) => each.type === "Literal" || textOf(each) !== undefined) };
    default:
      return dataNames().has(name) ? {} : { impurity: usesText(name) };
  }
}

/**
 * An expression gets the run's own items, and no copy. So `{{ $json.to = "x" }}` in any parameter would change what a
 * later node is aimed at.
 */
function mayWrite(place: Place): boolean {
  const { node, field } = place;
  if (isKey(place)) return writingKeys().has(keyAt(place) ?? "");
  if (node.type === "Identifier") return node.name === "Object" && stepsFrom(place).steps[0]?.key === undefined;
  if (node.type !== "MemberExpression") return false;
  return isWrittenTo(place) || ((field === "callee" || field === "tag") && keyOf(node) === undefined);
}

function impurityAt(place: Place, isExpression: boolean): string | undefined {
  const { type } = place.node;
  if (type === "ThisExpression") return usesText(["this", stepsFrom(place).steps[0]?.key].filter(Boolean).join("."));
  if (type === "ImportExpression" || type === "MetaProperty") return usesText("import");
  if (type === "WithStatement") return usesText("with");
  if (keyAt(place) === "constructor") return usesText("constructor");
  return isExpression && mayWrite(place) ? "may alter the items that it reads" : undefined;
}

/** What a name lets code do, for someone who reads a report. */
function usesText(name: string): string {
  const shown = showAsSpelt(name);
  if (/^((this\.)?helpers|fetch)$/.test(name)) return `can make requests of its own, through ${shown}`;
  if (/^\$(env|vars|secrets|getWorkflowStaticData)$/.test(name))
    return `reads the instance's own data, through ${shown}`;
  if (/^\$(execution|resumeWebhookUrl)$/.test(name)) return `may read the URL that answers a wait, through ${shown}`;
  return /^(require|import)$/.test(name) ? "loads other code" : `uses ${shown}, which may do more than compute`;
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
  const reads = names.map((node): Read => ({ source: "node", node, path: [], picksOutput: true }));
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

/** What some places of a tree come to. */
function scriptAt(places: readonly Place[], tree: Tree, source: string, isExpression: boolean): Script {
  const [statement, ...others] = statementsOf(tree);
  const whole = statement?.type === "ExpressionStatement" && others.length === 0 ? statement.expression : undefined;
  const script: Script = { source, shape: "", nodeNames: [], wording: "", reads: [], start: startOf(whole) };
  const skipped = new Set<AnyNode | undefined>();
  for (const place of places.toReversed()) {
    script.impurity ??= impurityAt(place, isExpression);
    if (!tree.freeNames.has(place.node)) continue;
    const { name } = place.node as Identifier;
    const { steps, end } = stepsFrom(place);
    const { impurity, read, skipped: parts = [] } = useOf(name, steps);
    script.impurity ??= impurity;
    for (const part of parts) skipped.add(part);
    if (read) script.reads.push(read);
    else script.wording += parts.map(textOf).join();
    if (read && parts.length > 0) script.nodeNames.push(nameAt(parts[0], steps));
    if (end.node === whole) script.lone = loneOf(name, steps, read);
  }
  const isSkipped = ({ node, parent }: Place) =>
    skipped.has(node) || (parent !== undefined && skipped.has(parent.node));
  script.shape = sha256(places.flatMap((place) => (isSkipped(place) ? [] : tokenAt(place))).join("\n"));
  return script;
}

const nameAt = (node: AnyNode | undefined, [first]: readonly Step[]) => textOf(node) ?? first?.key ?? "";

function loneOf(name: string, steps: readonly Step[], read: Read | undefined): Script["lone"] {
  if (/^\$fromai$/i.test(name) && steps.length === 1) return "fromAI";
  const last = read && "path" in read ? read.path.at(-1) : undefined;
  return last !== undefined && last === steps.at(-1)?.key ? "field" : undefined;
}

/** The body of a Code node, or with `isExpression` what stands between `{{` and `}}`. */
export function readScript(source: string, isExpression: boolean): Script {
  if (source.length > LONGEST) return unparsed(source, "is too long to be analysed");
  spend(COST.scriptCharacter * source.length + (source.length >> 6) ** 2);
  const tree = parse(isExpression && source.trimStart().startsWith("{") ? `(${source})` : source);
  if (!tree) return unparsed(source, "cannot be parsed, so what it does is not known");
  const script = scriptAt(tree.places, tree, source, isExpression);
  if (isExpression || script.impurity) return script;
  const parts = new Map<string, Script | null>();
  const partFor = (field: string) => {
    const places = sliceOf(tree, field);
    return places ? scriptAt(places, tree, source, false) : null;
  };
  return { ...script, partFor: (field) => remember(parts, field, () => partFor(field)) };
}
