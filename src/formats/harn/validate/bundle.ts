// Whether Harn would load a bundle. Errors have Harn's own paths, so that tools written for it can read them.

import type { Bundle } from "../../../schema/bundle.js";
import { CATCHUP_MODES, TIERS, TRIGGER_KINDS, WORKTREE_POLICIES } from "../../../schema/orders.js";
import { lazy } from "../../../util/collections.js";
import { show } from "../../../util/text.js";
import { member, type Path } from "../../../util/values.js";
import type { Validation } from "../../format.js";
import { graphDigest } from "../digest.js";
import type { BundleModel } from "../model/bundle.js";
import { tierOf } from "../model/permissions.js";
import { Diagnostics } from "./diagnostics.js";
import { validateGraph } from "./graph.js";
import { warnOfStrayKeys } from "./keys.js";
import { validatePolicies, validateRuntimeSettings } from "./policies.js";

const SCHEMA_VERSIONS = [1, 2, 3];
const TRIGGER_NEEDS = { cron: "schedule", delay: "delay", webhook: "webhook_path", mcp: "mcp_tool" } as const;

interface ValidationOptions {
  /** The ids that the operator protects, and that name no node. */
  unknownSteps?: readonly string[];
  wantsWarnings?: boolean;
}

export function validate(model: BundleModel, options: ValidationOptions = {}): Validation {
  const { unknownSteps, wantsWarnings = true } = options;
  const { spec, workflow } = model;
  const found = new Diagnostics(model, wantsWarnings);
  const digest = lazy(() => graphDigest(model));
  if (!SCHEMA_VERSIONS.includes(spec.schema_version)) {
    const message = `Schema version ${spec.schema_version} is not known.`;
    found.error("unknown_version", ["schema_version"], message, { hint: "Use 1, 2 or 3." });
  }
  found.notBlank(["id"], spec.id);
  found.notBlank(["version"], spec.version);
  found.notBlank(["workflow", "id"], workflow.id);
  if (spec.schema_version === 2 || spec.schema_version === 3) validatePackage(spec, found);
  validateTriggers(spec, found);
  validateCapsules(model, found);
  validateSettings(spec, found);
  validateGraph(model, found);
  if (wantsWarnings) warnOfStrayKeys(model, found);
  validatePolicies(model, found);
  validateRuntimeSettings(model, found);
  validateReceipts(model, digest, found);
  for (const id of new Set(unknownSteps)) found.unknownStep(id);
  const { errors, warnings } = found;
  const valid = errors.length === 0;
  const ids = { runtime: "harn", bundle_id: spec.id ?? "", workflow_id: workflow.id ?? "" };
  return {
    valid,
    errors,
    id: ids.bundle_id,
    report: () => ({ valid, ...ids, graph_digest: digest(), errors, warnings }),
  };
}

function validateTriggers({ triggers = [], connectors = [] }: Bundle, found: Diagnostics): void {
  if (triggers.length === 0) {
    const hint = 'For runs that are started by hand, add "triggers": [{"id": "start", "kind": "manual"}].';
    found.warn("no_triggers", ["triggers"], "The bundle has no triggers.", { hint });
  }
  const providers = new Set(connectors.map(({ provider_id = "" }) => provider_id));
  const ids = new Set<string>();
  for (const [index, trigger] of triggers.entries()) {
    const at = (field: string) => ["triggers", index, field];
    const { kind = "", provider, node_id } = trigger;
    const lacks = (field: string, what: string) =>
      found.error("missing", at(field), `A ${kind} trigger needs ${what}.`);
    found.unique(at("id"), trigger.id, ids);
    found.oneOf(at("kind"), kind, TRIGGER_KINDS);
    if (kind === "github" && provider !== "github") lacks("provider", 'the provider "github"');
    if (kind === "github" && !trigger.events?.length) lacks("events", "at least one event");
    const needed = member(TRIGGER_NEEDS, kind);
    if (needed && trigger[needed] == null) lacks(needed, needed);
    if (node_id != null) found.knownNode(at("node_id"), node_id);
    if (provider != null && !providers.has(provider)) {
      const message = `No connector has the provider ${show(provider)}.`;
      found.warn("no_connector", at("provider"), message, { path: "connectors", node: node_id });
    }
  }
}

function validateCapsules(model: BundleModel, found: Diagnostics): void {
  const triggers = new Set(model.spec.triggers?.map(({ id = "" }) => id));
  const taken = new Set<string>();
  for (const [key, { id, node_id: node = "", trigger_id, prompt }] of model.capsules) {
    const at = (field: string) => ["prompt_capsules", key, field];
    if (found.notBlank(at("id"), id) && id !== key) {
      found.error("id_mismatch", at("id"), `The capsule under ${show(key)} has the id ${show(id)}.`);
    }
    found.notBlank(at("prompt"), prompt, { node });
    found.knownNode(at("node_id"), node);
    if (taken.has(node)) found.error("duplicate", at("node_id"), `${show(node)} has two capsules.`, { node });
    taken.add(node);
    if (trigger_id != null && !triggers.has(trigger_id)) {
      found.error("unknown_trigger", at("trigger_id"), `There is no trigger ${show(trigger_id)}.`, { node });
    }
  }
}

function validateSettings(bundle: Bundle, found: Diagnostics): void {
  const { policy, connectors = [], environment } = bundle;
  found.oneOf(["policy", "autonomy_tier"], tierOf(bundle), TIERS);
  if (policy?.retry?.max_attempts === 0) {
    const hint = "Use 1 for no retries.";
    found.error("out_of_range", ["policy", "retry", "max_attempts"], "max_attempts cannot be 0.", { hint });
  }
  found.oneOf(["policy", "catchup", "mode"], policy?.catchup?.mode ?? "latest", CATCHUP_MODES);
  const ids = new Set<string>();
  for (const [index, { id, provider_id }] of connectors.entries()) {
    found.unique(["connectors", index, "id"], id, ids);
    found.notBlank(["connectors", index, "provider_id"], provider_id);
  }
  found.oneOf(["environment", "worktree_policy"], environment?.worktree_policy ?? "host_managed", WORKTREE_POLICIES);
}

function validateReceipts({ spec, workflow }: BundleModel, digest: () => string, found: Diagnostics): void {
  const { graph_digest, workflow_version } = spec.receipts ?? {};
  if (graph_digest != null && graph_digest !== digest()) {
    const message = "The pinned digest does not match: the graph changed, or an unknown Harn release wrote the pin.";
    found.error("stale_receipt", ["receipts", "graph_digest"], message, { hint: `Remove it, or pin ${digest()}.` });
  }
  const version = workflow.version || 1;
  if (workflow_version != null && workflow_version !== version) {
    const message = `The receipt is for version ${workflow_version} of the workflow, which is at ${version}.`;
    found.error("stale_receipt", ["receipts", "workflow_version"], message);
  }
}

const BLAKE3 = /^blake3:[0-9a-f]{64}$/;
const ARTIFACT_FORMAT = "harn.linked_program.v1";

/** What schemas 2 and 3 add: the packed code, its hashes and its signature. Signatures are not verified. */
function validatePackage(bundle: Bundle, found: Diagnostics): void {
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
