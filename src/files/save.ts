import { encodingOf } from "../input/decode.js";
import type { Limits } from "../input/limits.js";
import { problem } from "../input/problem.js";
import { stringifyAsWritten } from "../input/spelling.js";
import { rewriteJson } from "../render/in-place.js";
import type { Bundle } from "../schema/bundle.js";
import { STANDARD_INPUT } from "./disk.js";
import { type Document, isHarnpackName, isYamlName } from "./document.js";

export function refuseHarnpack(out: string): void {
  if (!isHarnpackName(out)) return;
  const why = "it holds compiled code, hashes and a signature that only Harn can make again";
  throw problem("forbidden", `A .harnpack cannot be written: ${why}. Write a .json file, and pack that with Harn.`);
}

/** In the encoding of the original, with its byte order mark if it had one. */
function encodeLike({ bytes }: Document<Bundle>, text: string): Uint8Array {
  const encoding = encodingOf(bytes);
  if (encoding === "utf-8") return Buffer.from(bytes[0] === 0xef ? `\uFEFF${text}` : text);
  const littleEndian = Buffer.from(`\uFEFF${text}`, "utf16le");
  return encoding === "utf-16le" ? littleEndian : littleEndian.swap16();
}

/** The patched bundle as a file's content, in the syntax that its name asks for. */
export async function contentOf(
  original: Document<Bundle>,
  result: Bundle,
  out: string,
  limits: Limits,
): Promise<Uint8Array> {
  const syntax = isYamlName(out) || (out === STANDARD_INPUT && original.syntax === "yaml") ? "yaml" : "json";
  const encode = (text: string) => (syntax === original.syntax ? encodeLike(original, text) : Buffer.from(text));
  if (syntax === "yaml") {
    const { freshYaml } = await import("../render/yaml/fresh.js");
    const { rewriteYaml } = await import("../render/yaml/rewrite.js");
    return encode(original.syntax === "yaml" ? rewriteYaml(original.text, result, limits) : freshYaml(result, limits));
  }
  return encode(
    original.syntax === "yaml"
      ? `${stringifyAsWritten(result, "  ")}\n`
      : rewriteJson(original.text, original.value, result),
  );
}
