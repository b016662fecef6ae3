import { decode } from "../input/decode.js";
import { parseJson } from "../input/json/parse.js";
import { positionsInJson } from "../input/json/positions.js";
import { check, type InputFormat, type Inputs, type Locate } from "../input/read.js";
import { checkLimit, type Limits } from "../support/limits.js";
import { PatchgateError } from "../support/problem.js";
import { showAsSpelt } from "../support/words.js";
import { readInput, STANDARD_INPUT } from "./disk.js";

/** A file as read and checked. */
export interface Document<T> {
  name: string;
  syntax: "json" | "yaml" | "harnpack";
  bytes: Uint8Array;
  text: string;
  value: T;
  linesOf: (pointers: readonly string[]) => number[];
}

export const isYamlName = (name: string): boolean => /\.ya?ml$/i.test(name);
export const isHarnpackName = (name: string): boolean => /\.harnpack$/i.test(name);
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
export interface OpenedFile extends Omit<Document<unknown>, "linesOf"> {
  locate?: Locate;
}

/** JSON, YAML or a `.harnpack`. The readers of the last two are loaded only when they are needed. */
export async function openFile(name: string, bytes: Uint8Array, limits: Limits): Promise<OpenedFile> {
  checkLimit("maxBytes", bytes.length, limits);
  if (isHarnpackName(name) || startsAsZstd(bytes)) {
    const manifest = await (await import("./harnpack.js")).manifestOf(bytes, limits);
    checkLimit("maxBytes", manifest.length, limits);
    const text = decode(manifest);
    return { name, syntax: "harnpack", bytes, text, value: parseJson(text, limits) };
  }
  const text = decode(bytes);
  if (isYamlName(name) || (name === STANDARD_INPUT && looksLikeYaml(text))) {
    const file = new (await import("../input/yaml/file.js")).YamlFile(text, limits, { merges: true });
    const locate: Locate = (pointers) => pointers.map((pointer) => file.positionOf(pointer));
    return { name, syntax: "yaml", bytes, text, value: file.toJson(), locate };
  }
  const locate: Locate = (pointers) => (pointers.length > 0 ? positionsInJson(text, pointers) : []);
  return { name, syntax: "json", bytes, text, value: parseJson(text, limits), locate };
}

export function checkDocument<F extends InputFormat>(
  format: F,
  { locate, ...file }: OpenedFile,
  limits: Limits,
): Document<Inputs[F]> {
  return {
    ...file,
    value: check(format, file.value, limits, locate),
    linesOf: (pointers) => (locate ? locate(pointers).map(({ line }) => line) : pointers.map(() => 1)),
  };
}

export function parseDocument<F extends InputFormat>(
  format: F,
  name: string,
  bytes: Uint8Array,
  limits: Limits,
): Promise<Document<Inputs[F]>> {
  return naming(name, async () => checkDocument(format, await openFile(name, bytes, limits), limits));
}

export async function loadDocument<F extends InputFormat>(
  format: F,
  path: string,
  limits: Limits,
): Promise<Document<Inputs[F]>> {
  return parseDocument(format, path, await naming(path, () => readInput(path, limits)), limits);
}
