// Checks input against its schema, and words every fault for whoever sent it.

import { decode } from "../util/decode.js";
import { type Fault, fault, faultsOf, malformed } from "../util/errors.js";
import { type Position, parseJson, positionsInJson } from "../util/json/parse.js";
import { checkLimit, type Limits, MAX_FAULTS } from "../util/limits.js";
import { chooseFrom, didYouMean, nearestName, plural, show } from "../util/text.js";
import { isObject, type JsonObject, type Path, pathOf, pointerTo, valueAt } from "../util/values.js";
import type { Config } from "./config.js";
import type { WorkflowDocument } from "./document.js";
import type { JsonSchema } from "./json-schema.js";
import type { PatchOrList } from "./patch.js";
import type { Ceiling } from "./policies.js";
import type { Receipt, ReceiptStatement } from "./receipt.js";
import type * as requests from "./requests.js";
import type { TrialRequest } from "./requests.js";
import { isRuntimeFiles, listIn, unwrap } from "./runtime-of.js";
import { type SchemaError, VALIDATORS, type Validator } from "./validators.js";

export interface Inputs {
  WorkflowDocument: WorkflowDocument;
  PatchOrList: PatchOrList;
  Ceiling: Ceiling;
  Config: Config;
  Receipt: Receipt;
  ReceiptStatement: ReceiptStatement;
  PatchRequest: requests.PatchRequest;
  BundleRequest: requests.BundleRequest;
  CeilingRequest: requests.CeilingRequest;
  CompareRequest: requests.CompareRequest;
  DecideRequest: requests.DecideRequest;
  ImportRequest: requests.ImportRequest;
  ProposalRequest: requests.ProposalRequest;
  DryRunRequest: requests.DryRunRequest;
  ApproveRequest: requests.ApproveRequest;
  RejectRequest: requests.RejectRequest;
  RejectAllRequest: requests.RejectAllRequest;
  StateRequest: requests.StateRequest;
  TrialRequest: TrialRequest;
}

export type InputFormat = keyof Inputs;

const BUNDLE: DocumentSlot = [["bundle"], "bundle"];
const PATCH: DocumentSlot = [["patch"], "patch"];
const CEILING: DocumentSlot = [["parent_ceiling"], "ceiling"];

/** Where each format holds a bundle, a patch or a ceiling. */
const SLOTS: Partial<Record<InputFormat, DocumentSlot[]>> = {
  WorkflowDocument: [[[], "bundle"]],
  PatchOrList: [[[], "patch"]],
  Ceiling: [[[], "ceiling"]],
  PatchRequest: [BUNDLE, PATCH, CEILING],
  BundleRequest: [BUNDLE],
  CeilingRequest: [BUNDLE, CEILING],
  CompareRequest: [[["before"], "bundle"], [["after"], "bundle"], CEILING],
  DecideRequest: [BUNDLE],
  ProposalRequest: [BUNDLE, PATCH],
  DryRunRequest: [BUNDLE, PATCH],
};

/** The parts that may arrive as a string of JSON, outermost first. */
function wrappableIn(slots: DocumentSlot[]): Path[] {
  const paths: Path[] = [];
  for (const [path, kind] of slots) {
    if (path.length > 0) paths.push(path);
    if (kind === "patch") paths.push([...path, "operations"]);
  }
  return paths;
}

export type Locate = (pointers: readonly string[]) => Position[];

/** A piece of text, and where its value sits in the input. */
interface SourceText {
  pointer: string;
  locate: Locate;
}

const isWithin = (pointer: string, outer: string) => pointer === outer || pointer.startsWith(`${outer}/`);

/** Blanks a Markdown code fence and a byte order mark. Line numbers stay as they were. */
export function unfenced(text: string): string {
  const body = text.replace(/^\uFEFF/, "").trimEnd();
  const opening = /^(\s*)```[a-z]*/i.exec(body);
  if (!opening || !body.endsWith("```")) return body;
  return opening[1] + body.slice(opening[0].length, -3);
}

function withPositions(faults: Fault[], sources: SourceText[]): Fault[] {
  const sourceOf = ({ pointer }: Fault) => sources.findLast((source) => isWithin(pointer, source.pointer));
  for (const source of sources) {
    const own = faults.filter((each) => sourceOf(each) === source);
    if (own.length === 0) continue;
    const pointers = own.map(({ pointer }) => pointer.slice(source.pointer.length));
    const positions = source.locate(pointers);
    for (const [index, each] of own.entries()) Object.assign(each, positions[index]);
  }
  return faults;
}

/** Checks a JSON value of our own against a format, unwrapping its string parts in place. */
export function check<F extends InputFormat>(format: F, value: unknown, limits: Limits, locate?: Locate): Inputs[F] {
  const sources: SourceText[] = locate ? [{ pointer: "", locate }] : [];
  const unreadable: string[] = [];
  const faults: Fault[] = [];
  const slots = SLOTS[format] ?? [];
  for (const path of wrappableIn(slots)) {
    const part = valueAt(value, path);
    if (typeof part !== "string") continue;
    const parent = valueAt(value, path.slice(0, -1));
    if (!isObject(parent)) continue;
    const text = unfenced(part);
    const source: SourceText = { pointer: pointerTo(path), locate: (pointers) => positionsInJson(text, pointers) };
    const found = faultsOf(() => {
      parent[String(path.at(-1))] = parseJson(text, limits, path);
    });
    faults.push(...found);
    if (found.length > 0) unreadable.push(source.pointer);
    else sources.push(source);
  }
  const misplaced = misplacedIn(value, slots);
  const input = withDocumentsUnwrapped(value, slots, sources);
  const misfits = schemaFaults(VALIDATORS[format], input);
  if (faults.length + misplaced.length + misfits.length === 0) return input as Inputs[F];
  const explained = [...unreadable, ...misplaced.map(({ pointer }) => pointer)];
  const others = misfits.filter(({ pointer }) => !explained.some((outer) => isWithin(pointer, outer)));
  throw malformed([...faults, ...misplaced, ...withPositions(others, sources)].slice(0, MAX_FAULTS));
}

/** Puts each document in the place of the export that holds it, and has the faults in it placed in that export. */
function withDocumentsUnwrapped(value: unknown, slots: readonly DocumentSlot[], sources: SourceText[]): unknown {
  for (const [path, kind] of slots) {
    const wrapped = kind === "bundle" && unwrap(valueAt(value, path));
    if (!wrapped) continue;
    const pointer = pointerTo(path);
    const outer = sources.findLast((source) => isWithin(pointer, source.pointer));
    const prefix = pointer.slice(outer?.pointer.length) + pointerTo(wrapped.path);
    if (outer) sources.push({ pointer, locate: (pointers) => outer.locate(pointers.map((each) => prefix + each)) });
    const [key] = path;
    if (key === undefined) return wrapped.document;
    (value as JsonObject)[key] = wrapped.document;
  }
  return value;
}

/** From bytes to a checked value. */
export function read<F extends InputFormat>(format: F, bytes: Uint8Array, limits: Limits): Inputs[F] {
  checkLimit("maxBytes", bytes.length, limits);
  const text = decode(bytes);
  return check(format, parseJson(text, limits), limits, (pointers) => positionsInJson(text, pointers));
}

export type DocumentKind = "bundle" | "patch" | "ceiling";

/** A place in an input, and what belongs there. */
export type DocumentSlot = [path: Path, wanted: DocumentKind];

const HINTS: Record<DocumentKind, string> = {
  bundle: "Were two inputs swapped? A workflow has nodes, and a patch has operations.",
  patch: "Were two inputs swapped? To judge one version against another, compare them.",
  ceiling: "Were two inputs swapped? A ceiling lists tools, capabilities and roots.",
};

/** What a value plainly is. No valid bundle lacks a workflow, and no patch has one. */
export function documentKindOf(value: unknown): "bundle" | "patch" | undefined {
  if (Array.isArray(value)) return isObject(value[0]) && "op" in value[0] ? "patch" : undefined;
  if (!isObject(value)) return undefined;
  const { workflow, operations, files } = value;
  if (isObject(workflow) || (isRuntimeFiles(value) && isObject(files))) return "bundle";
  if (Array.isArray(unwrap(value)?.document.nodes)) return "bundle";
  return workflow === undefined && operations !== undefined ? "patch" : undefined;
}

/** The fault, if a bundle or patch was sent as the whole request. */
function sentAlone(input: unknown, slots: readonly DocumentSlot[]): Fault | undefined {
  const kind = documentKindOf(input);
  const [[key] = []] = slots.find(([, wanted]) => wanted === kind) ?? [];
  if (key === undefined || slots.some(([path]) => valueAt(input, path) !== undefined)) return undefined;
  const hint = `Send {"${key}": …} with the ${kind} inside, beside the request's other keys.`;
  return fault([], `This is a ${kind} alone, where a request belongs.`, hint);
}

/** Only Harn calls a workflow a bundle. */
const nounOf = (kind: DocumentKind) => (kind === "bundle" ? "workflow" : kind);

/** A bundle keeps unknown keys, so a patch in its place would otherwise be judged as an empty bundle. */
export function misplacedIn(input: unknown, slots: readonly DocumentSlot[]): Fault[] {
  const unwrapped = sentAlone(input, slots);
  if (unwrapped) return [unwrapped];
  return slots.flatMap(([path, wanted]) => {
    const value = valueAt(input, path);
    if (wanted === "patch" && isObject(value) && "op" in value && !("operations" in value)) {
      return fault(path, "This is one operation, where a patch belongs.", "Put it in a list: [{…}].");
    }
    const list = listIn(value);
    if (list) {
      const message = `This is a list of ${plural(list.items.length, "workflow")}, where one ${nounOf(wanted)} belongs.`;
      return fault(path, message, "Send one workflow. The commands compare and check also take a list.");
    }
    const kind = documentKindOf(value);
    if (!kind || kind === wanted) return [];
    return fault(path, `This is a ${nounOf(kind)}, where a ${nounOf(wanted)} belongs.`, HINTS[wanted]);
  });
}

const TYPE_NAMES: Record<string, string> = {
  string: "a string",
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
  null: "null",
};

const typeOf = (value: unknown) => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
const describe = (value: unknown) =>
  typeof value === "number" || typeof value === "boolean" ? String(value) : TYPE_NAMES[typeOf(value)];
const typeName = (type: string) => TYPE_NAMES[type];
const expected = ({ type = "object" }: JsonSchema) => [type].flat().map(typeName).join(" or ");
const choices = (schema: JsonSchema) => (schema.enum ?? []).filter((choice) => typeof choice === "string");

function explain({ keyword, instancePath, params, parentSchema: schema, data }: SchemaError): Fault | undefined {
  const path = pathOf(instancePath);
  const last = path.at(-1);
  const name = last === undefined ? "The input" : /^\d+$/.test(last) ? `Item ${last}` : show(last);
  const keys = (schema.knownKeys ?? Object.keys(schema.properties ?? {})).filter((key) => key !== "$schema");
  switch (keyword) {
    case "type":
      return fault(path, `${name} is ${describe(data)}.`, `Make it ${expected(schema)}.`);
    case "enum":
      return fault(path, `${name} cannot be ${show(data)}.`, chooseFrom(data, choices(schema)));
    case "minimum":
      return fault(path, `${name} is negative.`, "Make it 0 or more.");
    case "pattern":
      return fault(path, `${name} cannot be ${show(data)}.`, schema.description ?? "See the schema.");
    case "knownKeys":
      return fault(
        path,
        `Unknown key ${show(last)}.`,
        didYouMean(last, keys) ?? `Remove it. The keys here are: ${keys.join(", ")}.`,
      );
    case "required": {
      const key = params.missingProperty ?? "";
      // A misspelt key is one fault, and the unknown key reports it.
      const strangers = isObject(data) ? Object.keys(data).filter((given) => !keys.includes(given)) : [];
      const isMisspelt = strangers.slice(0, MAX_FAULTS).some((given) => nearestName(given, keys) === key);
      if (isMisspelt && isObject(schema.additionalProperties)) return undefined;
      const wanted = schema.properties?.[key] ?? {};
      const asWhat = wanted.type || wanted.$ref ? `, as ${expected(wanted)}` : "";
      const hint = wanted.enum ? chooseFrom(null, choices(wanted)) : `Add "${key}"${asWhat}.`;
      return fault([...path, key], `${key} is missing.`, hint);
    }
    default:
      // "if" and "discriminator" only repeat a fault that is reported at its own place.
      return undefined;
  }
}

/** Every way in which `value` misses its schema, up to the most that one error lists. */
function schemaFaults(validator: Validator, value: unknown): Fault[] {
  if (validator(value)) return [];
  const faults = (validator.errors ?? []).flatMap((error) => explain(error) ?? []).slice(0, MAX_FAULTS);
  // The validator would otherwise keep the input alive.
  validator.errors = null;
  return faults.length > 0 ? faults : [fault([], "The input does not fit its schema.", "Check it against schemas/.")];
}
