import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { hashOf } from "../json/canonical.js";
import { stringifyAsWritten } from "../json/spelling.js";
import { rewriteJson } from "../render/in-place.js";
import { keysOfRenamedNodes } from "../render/new-keys.js";
import type { Review } from "../report/review.js";
import type { Bundle } from "../schema/bundle.js";
import type { Limits } from "../support/limits.js";
import { problem } from "../support/problem.js";
import { STANDARD_INPUT } from "./disk.js";
import { type Document, isHarnpackName, isYamlName, parseDocument } from "./document.js";

export function refuseHarnpack(out: string): void {
  if (!isHarnpackName(out)) return;
  const why = "it holds compiled code, hashes and a signature that only Harn can make again";
  throw problem("forbidden", `A .harnpack cannot be written: ${why}. Write a .json file, and pack that with Harn.`);
}

/** In the encoding of the original, with its byte order mark if it had one. */
function encodeLike({ bytes }: Document<Bundle>, text: string): Uint8Array {
  const encoding = getBOMEncoding(bytes);
  if (encoding === null) return Buffer.from(text);
  if (encoding === "utf-8") return Buffer.from(`\uFEFF${text}`);
  const littleEndian = Buffer.from(`\uFEFF${text}`, "utf16le");
  return encoding === "utf-16le" ? littleEndian : littleEndian.swap16();
}

type Patched = Pick<Review, "result" | "newIds">;

async function textOf(
  original: Document<Bundle>,
  { result, newIds }: Patched,
  syntax: "json" | "yaml",
  limits: Limits,
) {
  const wasYaml = original.syntax === "yaml";
  const newKeyOf = keysOfRenamedNodes(result, newIds);
  if (syntax === "json")
    return wasYaml
      ? `${stringifyAsWritten(result, "  ")}\n`
      : rewriteJson(original.text, original.value, result, newKeyOf);
  return wasYaml
    ? (await import("../render/yaml/rewrite.js")).rewriteYaml(original.text, result, limits, newKeyOf)
    : (await import("../render/yaml/fresh.js")).freshYaml(result, limits);
}

/** The patched bundle as a file's content, in the syntax that its name asks for. It reads back as that very bundle. */
export async function contentOf(
  original: Document<Bundle>,
  patched: Patched,
  out: string,
  limits: Limits,
): Promise<Uint8Array> {
  const syntax = isYamlName(out) || (out === STANDARD_INPUT && original.syntax === "yaml") ? "yaml" : "json";
  const text = await textOf(original, patched, syntax, limits);
  const content = syntax === original.syntax ? encodeLike(original, text) : Buffer.from(text);
  // Indentation may take a bundle that was within the limit past it.
  const roomy = { ...limits, maxBytes: Math.max(limits.maxBytes, content.length) };
  const readBack = await parseDocument("Bundle", `patched.${syntax}`, content, roomy);
  if (hashOf(readBack.value) === hashOf(patched.result)) return content;
  throw problem("internal", `Written as ${syntax.toUpperCase()}, the bundle would not be the one that was judged.`);
}
