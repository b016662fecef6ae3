// From a file's bytes to a checked value, and back. Nothing here touches the disk.

import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import type { WorkflowDocument } from "../schema/document.js";
import type { PatchOrList } from "../schema/patch.js";
import { check, type InputFormat, type Inputs, type Locate } from "../schema/read.js";
import type { Finding, Location } from "../schema/reports.js";
import { unwrap } from "../schema/runtime-of.js";
import { decode } from "../util/decode.js";
import { fault, malformed, PatchgateError, problem } from "../util/errors.js";
import { parseJson, positionsInJson } from "../util/json/parse.js";
import { hashOf } from "../util/json/print.js";
import { rewriteJson } from "../util/json/rewrite.js";
import { stringifyAsWritten } from "../util/json/spelling.js";
import { checkLimit, type Limits } from "../util/limits.js";
import { showAsSpelt } from "../util/text.js";
import { type JsonObject, type Path, pick, pointerTo, valueAt } from "../util/values.js";
import { YamlFile } from "../util/yaml/parse.js";
import type { Change } from "./format.js";
import { pathOfOperation } from "./patching.js";

export const STANDARD_INPUT = "-";

/** Something in a report that has a place in a file. */
export interface Locatable extends Pick<Finding, "location"> {
  pointer: string | null;
  op_index?: number | null;
  /** The pointer is into the patch. */
  inPatch?: boolean;
}

export type Locator = (items: readonly Locatable[]) => (Location | undefined)[];

/** A file as read and checked. */
export interface ParsedFile<T> {
  name: string;
  syntax: "json" | "yaml" | "harnpack";
  bytes: Uint8Array;
  text: string;
  value: T;
  linesOf: (pointers: readonly string[]) => number[];
  /** All that the file holds, if the value is only a part of that, and the path to that part. */
  whole?: { value: unknown; path: Path };
}

const isYamlName = (name: string): boolean => /\.ya?ml$/i.test(name);
const isHarnpackName = (name: string): boolean => /\.harnpack$/i.test(name);
const startsAsZstd = (bytes: Uint8Array) => Buffer.from(bytes.subarray(0, 4)).toString("hex") === "28b52ffd";

/** Standard input has no name to go by: it is YAML if it opens with a comment, a marker or a `key:`. */
const looksLikeYaml = (text: string) => /^\s*(#|---|%YAML|[\w$"'][^\n:{}]*:\s)/.test(text);

/** Names the file in an error, which otherwise speaks only of a place inside it. */
export async function naming<T>(name: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof PatchgateError) || error.problem.code === "not_found") throw error;
    const { problem } = error;
    const inFile = (text: string) => `In ${name === STANDARD_INPUT ? "stdin" : showAsSpelt(name)}: ${text}`;
    const errors = problem.errors?.map((each) => ({ ...each, message: inFile(each.message) }));
    throw new PatchgateError({ ...problem, detail: inFile(problem.detail), ...(errors && { errors }) });
  }
}

/** A file's value, before it is checked against a format. A `.harnpack` has no lines to point at. */
export interface OpenedFile extends Omit<ParsedFile<unknown>, "linesOf"> {
  locate?: Locate;
}

/** JSON, YAML or a `.harnpack`. */
export async function openFile(name: string, bytes: Uint8Array, limits: Limits): Promise<OpenedFile> {
  checkLimit("maxBytes", bytes.length, limits);
  if (isHarnpackName(name) || startsAsZstd(bytes)) {
    const manifest = await (await import("./harn/harnpack.js")).manifestOf(bytes, limits);
    checkLimit("maxBytes", manifest.length, limits);
    const text = decode(manifest);
    return { name, syntax: "harnpack", bytes, text, value: parseJson(text, limits) };
  }
  const text = decode(bytes);
  if (isYamlName(name) || (name === STANDARD_INPUT && looksLikeYaml(text))) {
    const file = new YamlFile(text, limits, { merges: true });
    const locate: Locate = (pointers) => pointers.map((pointer) => file.positionOf(pointer));
    return { name, syntax: "yaml", bytes, text, value: file.toJson(), locate };
  }
  if (/\.toml$/i.test(name)) {
    const hint = "If it is another runtime's own file, name that runtime, as with --from.";
    throw malformed([fault([], "A workflow, a patch or a config is JSON or YAML, and this is TOML.", hint)]);
  }
  const locate: Locate = (pointers) => (pointers.length > 0 ? positionsInJson(text, pointers) : []);
  return { name, syntax: "json", bytes, text, value: parseJson(text, limits), locate };
}

type Checked<F extends InputFormat> = ParsedFile<Inputs[F]>;

export function checkDocument<F extends InputFormat>(format: F, opened: OpenedFile, limits: Limits): Checked<F> {
  const { locate, ...file } = opened;
  const wrapped = format === "WorkflowDocument" ? unwrap(file.value) : undefined;
  const prefix = pointerTo(wrapped?.path ?? []);
  return {
    ...file,
    value: check(format, file.value, limits, locate),
    linesOf: (pointers) =>
      locate ? locate(pointers.map((each) => prefix + each)).map(({ line }) => line) : pointers.map(() => 1),
    ...(wrapped && { whole: { value: file.value, path: wrapped.path } }),
  };
}

export function parseDocument<F extends InputFormat>(format: F, name: string, bytes: Uint8Array, limits: Limits) {
  return naming(name, async () => checkDocument(format, await openFile(name, bytes, limits), limits));
}

type Lines = Pick<ParsedFile<unknown>, "name" | "linesOf">;

export const displayName = (name: string): string => (name === STANDARD_INPUT ? "stdin" : name.replace(/^\.\//, ""));

export function locateIn({ name, linesOf }: Lines): Locator {
  return (items) =>
    linesOf(items.map(({ pointer }) => pointer ?? "")).map((line) => ({ file: displayName(name), line }));
}

/** Points at the operation that caused a finding, or else at its place in the document. */
export function locateInPatch(patch: Lines & { value: PatchOrList }, inDocument: Locator): Locator {
  return (items) => {
    const pointers = items.map(({ inPatch, op_index, pointer }) =>
      inPatch ? pointer : op_index == null ? null : pointerTo(pathOfOperation(patch.value, op_index)),
    );
    const inPatch = locateIn(patch)(pointers.map((pointer) => ({ pointer })));
    const others = pointers.includes(null) ? inDocument(items) : [];
    return pointers.map((pointer, index) => (pointer === null ? others : inPatch)[index]);
  };
}

export function refuseHarnpack(out: string): void {
  if (!isHarnpackName(out)) return;
  const why = "it holds compiled code, hashes and a signature that only Harn can make again";
  throw problem("forbidden", `A .harnpack cannot be written: ${why}. Write a .json file, and pack that with Harn.`);
}

/** In the encoding of the original, with its byte order mark if it had one. */
export function encodeLike(original: Uint8Array, text: string): Uint8Array {
  const encoding = getBOMEncoding(original);
  if (encoding === null) return Buffer.from(text);
  if (encoding === "utf-8") return Buffer.from(`\uFEFF${text}`);
  const littleEndian = Buffer.from(`\uFEFF${text}`, "utf16le");
  return encoding === "utf-16le" ? littleEndian : littleEndian.swap16();
}

type Patched = Pick<Change<WorkflowDocument>, "result" | "newKeyOf">;

/** The file's value with the result in its document's place. An export keeps its id, its tags and its pinned data. */
function wholeWith({ whole, value }: ParsedFile<WorkflowDocument>, result: WorkflowDocument): JsonObject {
  if (!whole) return result;
  const holder = valueAt(whole.value, whole.path) as JsonObject;
  const filled = { ...pick(holder, (key) => key in result || !(key in value)), ...result };
  const [key] = whole.path;
  return key === undefined ? filled : { ...(whole.value as JsonObject), [key]: filled };
}

async function textOf(original: ParsedFile<WorkflowDocument>, patched: Patched, syntax: string, limits: Limits) {
  const { newKeyOf } = patched;
  const result = wholeWith(original, patched.result);
  const wasYaml = original.syntax === "yaml";

  if (syntax === "json")
    return wasYaml
      ? `${stringifyAsWritten(result, "  ")}\n`
      : rewriteJson(original.text, original.whole?.value ?? original.value, result, newKeyOf);
  return wasYaml
    ? (await import("../util/yaml/rewrite.js")).rewriteYaml(original.text, result, limits, newKeyOf)
    : (await import("../util/yaml/print.js")).freshYaml(result, limits);
}

/** The patched bundle as a file's content, in the syntax that its name asks for. It reads back as that very bundle. */
export async function contentOf(original: ParsedFile<WorkflowDocument>, patched: Patched, out: string, limits: Limits) {
  const syntax = isYamlName(out) || (out === STANDARD_INPUT && original.syntax === "yaml") ? "yaml" : "json";
  const text = await textOf(original, patched, syntax, limits);
  const content = syntax === original.syntax ? encodeLike(original.bytes, text) : Buffer.from(text);
  // Indentation may take a bundle that was within the limit past it.
  const roomy = { ...limits, maxBytes: Math.max(limits.maxBytes, content.length) };
  const readBack = await parseDocument("WorkflowDocument", `patched.${syntax}`, content, roomy);
  if (hashOf(readBack.value) === hashOf(patched.result)) return content;
  throw problem("internal", `Written as ${syntax.toUpperCase()}, the bundle would not be the one that was judged.`);
}
