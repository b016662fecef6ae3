// Where one field of a node's output comes from.

import { groupBy } from "../../../util/collections.js";
import { COST, memoized, spend } from "../../../util/limits.js";
import { type Read, WHOLE_INPUT } from "../javascript/script.js";
import { NOT_KNOWN, type Node } from "./node.js";
import { keyOfAll, type Parameter, readsOf } from "./parameters.js";

export type FieldPath = readonly string[];

export interface Field {
  /** How the node makes it, if it does. It is the same for two nodes that make it alike. */
  made?: string;
  /** What it is made from. */
  reads: readonly Read[];
  /** It may be the input's field of that name, as it came. */
  passes: boolean;
  /** It is this one field, under another name. */
  aliasOf?: Read;
}

const PASSED: Field = { reads: [], passes: true };

const startsWith = (path: FieldPath, start: FieldPath) => start.every((key, index) => key === path[index]);
const overlap = (one: FieldPath, other: FieldPath) => startsWith(one, other) || startsWith(other, one);

/** `output` is the index of the output by which the items leave. */
export function fieldOf(node: Node, output: number, path: FieldPath): Field {
  spend(COST.traceField);
  if (node.isDisabled) return PASSED;
  const field = node.kind === "set" ? fieldOfSet(node, path) : (fieldOfCode(node, path) ?? everyFieldOf(node));
  const mayFailTo = output === 0 ? node.continuesOnError : node.spec.onError === "continueErrorOutput";
  return mayFailTo ? { ...field, passes: true } : field;
}

const everyFieldOf = memoized((node: Node): Field => {
  const { kind, type, entry } = node;
  switch (node.generation ? kind : "command") {
    case "passes":
    case "guard":
    case "note":
      return PASSED;
    // What a caller sends, a model writes or a person answers is not ours to trace.
    case "trigger":
      return { made: `${kind} ${type}`, reads: [], passes: false };
    case "model":
      return { made: kind, reads: [], passes: entry?.passesInput === true };
    case "ask":
    case "wait":
      return { made: `${kind} ${String(node.value("responseType"))}`, reads: [], passes: node.hasTimeLimit };
    default: {
      const reads = readsOf(node.parameters.filter(({ role }) => role !== "cosmetic" && role !== "prompt"));
      const implied = node.effect ? Object.values(node.impliedReads()).flat() : [WHOLE_INPUT];
      // In a version that the table lacks, a guard or an ask may still hand its input on.
      const passes = !node.generation && ["guard", "wait", "ask"].includes(kind);
      return { made: node.definition(), reads: [...reads, ...implied], passes };
    }
  }
});

/** A Code node that continues on error is left whole, since any line of it that fails lets its input through. */
function fieldOfCode(node: Node, [field]: FieldPath): Field | undefined {
  const part = field !== undefined && node.kind === "computes" && !node.continuesOnError && node.codeFor(field);
  if (!part) return undefined;
  const others = node.parameters.filter(({ role }) => role === "setting");
  const made = JSON.stringify([node.type, node.version, keyOfAll(others), part.key]);
  return { made, reads: [...part.reads, ...readsOf(others)], passes: false };
}

interface Assignment {
  /** Empty if the name is computed, and so may be any. */
  path: FieldPath;
  made: string;
  parameters: Parameter[];
}

/** The Set node has kept its list under three names. */
const listNameOf = ({ version }: Node) => (version < 3 ? "values" : version < 3.3 ? "fields" : "assignments");

const KEEPING = ["keepOnlySet", "includeOtherFields", "include", "includeFields", "excludeFields"];
const LISTS = ["values", "fields", "assignments", "jsonOutput"];

const setOf = memoized((node: Node) => {
  const parameters = node.meaningful();
  const isRaw = node.version >= 3 && node.value("mode") !== "manual";
  const listed = parameters.filter(({ keys: [name] }) =>
    isRaw ? LISTS.includes(name ?? "") : name === listNameOf(node),
  );
  const groups = groupBy(listed, ({ path }) => (isRaw ? "" : JSON.stringify(path.slice(0, 3))));
  const assignments = [...groups.values()].map((own): Assignment => {
    const name = isRaw ? undefined : own.find(({ keys }) => keys[2] === "name")?.literal;
    const path = typeof name === "string" ? pathOfName(name, node.value("options", "dotNotation")) : [];
    const made = own.map((each) => JSON.stringify([each.keys, each.path.slice(3), each.key])).sort();
    return { path, made: made.join(), parameters: own };
  });
  const keeping = parameters.filter(({ keys: [name = ""] }) => KEEPING.includes(name));
  const others = parameters.filter(({ keys: [name = ""] }) => !KEEPING.includes(name) && !LISTS.includes(name));
  return { assignments, keeping, others, isRaw };
});

/** With brackets, or with no telling whether dots count, only the start of a name is sure. */
function pathOfName(name: string, dotNotation: unknown): FieldPath {
  if (dotNotation === false) return [name];
  return dotNotation === NOT_KNOWN || /[[\]\\]/.test(name) ? [] : name.split(".");
}

/** Whether a Set node keeps a field of its input: surely, surely not, or in a way that its settings decide. */
function keeps(node: Node, path: FieldPath): boolean | undefined {
  const switched =
    node.version < 3 ? node.value("keepOnlySet") : node.version < 3.3 || node.value("includeOtherFields");
  if (switched === NOT_KNOWN) return undefined;
  if (node.version < 3) return !switched;
  const include = switched ? node.value("include") : "none";
  if (include === "all" || include === "none") return include === "all";
  const list = node.value(include === "selected" ? "includeFields" : "excludeFields") ?? "";
  if (typeof list !== "string" || path.length === 0 || /[.[]/.test(list)) return undefined;
  const isListed = list.split(",").some((name) => name.trim() === path[0]);
  return include === "selected" ? isListed : include === "except" ? !isListed : undefined;
}

function fieldOfSet(node: Node, path: FieldPath): Field {
  const { assignments, keeping, others, isRaw } = setOf(node);
  spend(assignments.length);
  const own = assignments.filter((each) => overlap(each.path, path));
  const isKept = keeps(node, path);
  if (own.length === 0 && isKept && !isRaw) return PASSED;
  const isReplaced = own.some((each) => each.path.length > 0 && startsWith(path, each.path));
  const parameters = [...own.flatMap((each) => each.parameters), ...others, ...(isKept === undefined ? keeping : [])];
  const reads = readsOf(parameters);
  const isAlias = isReplaced && reads.length === 1 && parameters.some(({ lone }) => lone === "field");
  return {
    made: JSON.stringify([own.map(({ made }) => made), keyOfAll(others), isKept === undefined && keyOfAll(keeping)]),
    reads,
    passes: isKept !== false && !isReplaced,
    aliasOf: isAlias ? reads[0] : undefined,
  };
}
