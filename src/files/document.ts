import { decode } from "../input/decode.js";
import { parseJson } from "../input/json/parse.js";
import { positionsInJson } from "../input/json/positions.js";
import { check, type InputFormat, type Inputs } from "../input/read.js";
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
    const inFile = (text: string) => `In ${showAsSpelt(name)}: ${text}`;
    const errors = problem.errors?.map((each) => ({ ...each, message: inFile(each.message) }));
    throw new PatchgateError({ ...problem, detail: inFile(problem.detail), ...(errors && { errors }) });
  }
}

/** JSON, YAML or a `.harnpack`. The readers of the last two are loaded only when they are needed. */
export function parseDocument<F extends InputFormat>(
  format: F,
  name: string,
  bytes: Uint8Array,
  limits: Limits,
): Promise<Document<Inputs[F]>> {
  return naming(name, async () => {
    checkLimit("maxBytes", bytes.length, limits);
    if (isHarnpackName(name) || startsAsZstd(bytes)) {
      const manifest = await (await import("./harnpack.js")).manifestOf(bytes, limits);
      checkLimit("maxBytes", manifest.length, limits);
      const text = decode(manifest);
      const value = check(format, parseJson(text, limits), limits);
      return { name, syntax: "harnpack", bytes, text, value, linesOf: (pointers) => pointers.map(() => 1) };
    }
    const text = decode(bytes);
    if (isYamlName(name) || (name === STANDARD_INPUT && looksLikeYaml(text))) {
      const file = new (await import("../input/yaml/file.js")).YamlFile(text, limits, { merges: true });
      const locate = (pointers: readonly string[]) => pointers.map((pointer) => file.positionOf(pointer));
      const value = check(format, file.toJson(), limits, locate);
      return {
        name,
        syntax: "yaml",
        bytes,
        text,
        value,
        linesOf: (pointers) => locate(pointers).map(({ line }) => line),
      };
    }
    const locate = (pointers: readonly string[]) => (pointers.length > 0 ? positionsInJson(text, pointers) : []);
    const value = check(format, parseJson(text, limits), limits, locate);
    return {
      name,
      syntax: "json",
      bytes,
      text,
      value,
      linesOf: (pointers) => locate(pointers).map(({ line }) => line),
    };
  });
}

export async function loadDocument<F extends InputFormat>(
  format: F,
  path: string,
  limits: Limits,
): Promise<Document<Inputs[F]>> {
  return parseDocument(format, path, await naming(path, () => readInput(path, limits)), limits);
}
