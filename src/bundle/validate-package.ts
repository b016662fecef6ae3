import type { Bundle } from "../schema/bundle.js";
import type { Path } from "../support/pointer.js";
import { show } from "../support/words.js";
import type { Diagnostics } from "./diagnostics.js";

const BLAKE3 = /^blake3:[0-9a-f]{64}$/;
const ARTIFACT_FORMAT = "harn.linked_program.v1";

/** What schemas 2 and 3 add: the packed code, its hashes and its signature. Signatures are not verified. */
export function validatePackage(bundle: Bundle, found: Diagnostics): void {
  const hash = (place: Path, text = "") => {
    if (BLAKE3.test(text)) return;
    found.error("bad_hash", place, `${show(text)} is not a hash.`, {
      hint: "Use blake3: and 64 lower-case hex digits.",
    });
  };
  const optionalHash = (place: Path, text?: string | null) => text == null || hash(place, text);
  const relativePath = (place: Path, text = "") => {
    if (text !== "" && !text.startsWith("/") && !text.split("/").includes("..")) return;
    found.error("bad_path", place, `${show(text)} is not a path inside the package.`, {
      hint: "Use a relative path without `..`.",
    });
  };

  const { transitive_modules: modules = [], tool_manifest = [], sbom = {}, signature, execution_artifact } = bundle;
  relativePath(["entrypoint"], bundle.entrypoint);
  if (modules.length === 0) found.error("missing", ["transitive_modules"], "The package lists no modules.");
  const paths = new Set<string>();
  for (const [index, { path = "", source_hash_blake3, harnbc_hash_blake3 }] of modules.entries()) {
    const at = (field: string) => ["transitive_modules", index, field];
    relativePath(at("path"), path);
    if (paths.has(path)) found.error("duplicate", at("path"), `The module ${show(path)} is listed twice.`);
    paths.add(path);
    hash(at("source_hash_blake3"), source_hash_blake3);
    // In schema 3, Harn writes it empty.
    if (bundle.schema_version === 2) hash(at("harnbc_hash_blake3"), harnbc_hash_blake3);
  }
  for (const field of ["stdlib_version", "harn_version", "parent_trust_record_id"] as const) {
    if (bundle[field] != null) found.notBlank([field], bundle[field]);
  }
  hash(["provider_catalog_hash"], bundle.provider_catalog_hash);

  const tools = new Set<string>();
  for (const [index, { name, schema_hash_blake3 }] of tool_manifest.entries()) {
    found.unique(["tool_manifest", index, "name"], name, tools);
    optionalHash(["tool_manifest", index, "schema_hash_blake3"], schema_hash_blake3);
  }

  found.notBlank(["sbom", "format"], sbom.format);
  found.notBlank(["sbom", "version"], sbom.version);
  const packages = new Set<string>();
  for (const [index, { name, package_hash_blake3 }] of (sbom.packages ?? []).entries()) {
    found.unique(["sbom", "packages", index, "name"], name, packages);
    optionalHash(["sbom", "packages", index, "package_hash_blake3"], package_hash_blake3);
  }
  for (const [index, relationship] of (sbom.relationships ?? []).entries()) {
    for (const field of ["from", "to", "relationship_type"] as const) {
      found.notBlank(["sbom", "relationships", index, field], relationship[field]);
    }
  }

  if (signature) {
    found.oneOf(["signature", "algorithm"], signature.algorithm ?? "", ["ed25519"]);
    found.notBlank(["signature", "public_key"], signature.public_key);
    found.notBlank(["signature", "signature"], signature.signature);
    hash(["signature", "manifest_hash_blake3"], signature.manifest_hash_blake3);
  }

  if (bundle.schema_version < 3) return;
  if (!execution_artifact) {
    found.error("missing", ["execution_artifact"], "Schema 3 needs an execution_artifact.");
    return;
  }
  found.oneOf(["execution_artifact", "format"], execution_artifact.format ?? "", [ARTIFACT_FORMAT]);
  relativePath(["execution_artifact", "path"], execution_artifact.path);
  hash(["execution_artifact", "hash_blake3"], execution_artifact.hash_blake3);
  hash(["execution_artifact", "graph_digest_blake3"], execution_artifact.graph_digest_blake3);
}
