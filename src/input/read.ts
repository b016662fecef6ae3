import type { Bundle } from "../schema/bundle.js";
import type { Config } from "../schema/config.js";
import type { TrialRequest } from "../schema/page.js";
import type { Patch } from "../schema/patch.js";
import type { Ceiling } from "../schema/policies.js";
import type { Receipt, ReceiptStatement } from "../schema/receipt.js";
import type { Fault } from "../schema/report.js";
import type * as requests from "../schema/requests.js";
import { VALIDATORS } from "../schema/validators.js";
import { checkLimit, type Limits, MAX_FAULTS } from "../support/limits.js";
import { type Path, pointerTo, valueAt } from "../support/pointer.js";
import { faultsOf, malformed } from "../support/problem.js";
import { isObject } from "../support/values.js";
import { decode } from "./decode.js";
import { schemaFaults } from "./faults.js";
import { parseJson } from "./json/parse.js";
import { type Position, positionsInJson } from "./json/positions.js";
import { type DocumentSlot, misplacedIn } from "./misplaced.js";

export interface Inputs {
  Bundle: Bundle;
  Patch: Patch;
  Ceiling: Ceiling;
  Config: Config;
  Receipt: Receipt;
  ReceiptStatement: ReceiptStatement;
  PatchRequest: requests.PatchRequest;
  BundleRequest: requests.BundleRequest;
  CeilingRequest: requests.CeilingRequest;
  CompareRequest: requests.CompareRequest;
  DecideRequest: requests.DecideRequest;
  ImportRequest: requests.RuntimeFiles;
  ProposalRequest: requests.ProposalRequest;
  DryRunRequest: requests.DryRunRequest;
  ApproveRequest: requests.ApproveRequest;
  RejectRequest: requests.RejectRequest;
  TrialRequest: TrialRequest;
}

export type InputFormat = keyof Inputs;

const BUNDLE: DocumentSlot = [["bundle"], "bundle"];
const PATCH: DocumentSlot = [["patch"], "patch"];
const CEILING: DocumentSlot = [["parent_ceiling"], "ceiling"];

/** Where each format holds a bundle, a patch or a ceiling. */
const SLOTS: Partial<Record<InputFormat, DocumentSlot[]>> = {
  Bundle: [[[], "bundle"]],
  Patch: [[[], "patch"]],
  Ceiling: [[[], "ceiling"]],
  PatchRequest: [BUNDLE, PATCH, CEILING],
  BundleRequest: [BUNDLE],
  CeilingRequest: [BUNDLE, CEILING],
  CompareRequest: [[["before"], "bundle"], [["after"], "bundle"], CEILING],
  DecideRequest: [BUNDLE],
  ProposalRequest: [BUNDLE, PATCH],
  DryRunRequest: [PATCH],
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
    const parent = valueAt(value, path.slice(0, -1));
    const part = valueAt(value, path);
    if (typeof part !== "string" || !isObject(parent)) continue;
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
  const explained = [...unreadable, ...misplaced.map(({ pointer }) => pointer)];
  const misfits = schemaFaults(VALIDATORS[format], value).filter(
    ({ pointer }) => !explained.some((outer) => isWithin(pointer, outer)),
  );
  faults.push(...misplaced, ...withPositions(misfits, sources));
  if (faults.length > 0) throw malformed(faults.slice(0, MAX_FAULTS));
  return value as Inputs[F];
}

/** From bytes to a checked value. */
export function read<F extends InputFormat>(format: F, bytes: Uint8Array, limits: Limits): Inputs[F] {
  checkLimit("maxBytes", bytes.length, limits);
  const text = decode(bytes);
  return check(format, parseJson(text, limits), limits, (pointers) => positionsInJson(text, pointers));
}
