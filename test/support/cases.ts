import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { compareBundles, PatchgateError, validatePatch } from "../../src/index.js";
import { ALLOW_WORDS } from "../../src/schema/kinds.js";

export const fixtureText = (name) => readFileSync(new URL(`../../fixtures/${name}`, import.meta.url), "utf8");
export const fixture = (name) => JSON.parse(fixtureText(name));

export const release = fixture("release.bundle.json");
export const roomy = fixture("release.ceiling.json");

export const insert = (node_id, node = {}) => ({ op: "insert_node", node_id, node });
export const edge = (from, to, branch?) => ({ op: "add_edge", from, to, branch });
export const unlink = (from, to, branch?) => ({ op: "remove_edge", from, to, branch });
export const remove = (node_id) => ({ op: "remove_node", node_id });
export const rename = (node_id, new_id) => ({ op: "rename_node", node_id, new_id });
export const update = (node_id, policy) => ({ op: "update_node_policy", node_id, policy });
export const policy = (fields) => ({ op: "update_bundle_policy", policy: fields });
export const capsule = (capsule_id, node_id, prompt) => ({
  op: "upsert_prompt_capsule",
  capsule_id,
  capsule: { node_id, prompt },
});
export const add = (path, value) => ({ op: "add", path, value });
export const replace = (path, value) => ({ op: "replace", path, value });
export const erase = (path) => ({ op: "remove", path });
export const move = (from, path) => ({ op: "move", from, path });
export const copy = (from, path) => ({ op: "copy", from, path });
export const patchOf = (...operations) => ({ schema_version: 2, id: "test", operations: operations.flat() });

/** RFC 7386: objects merge, null deletes, all else replaces. */
export function merge(base, edit) {
  if (edit === null || typeof edit !== "object" || Array.isArray(edit)) return edit;
  const result = { ...(base && typeof base === "object" && !Array.isArray(base) ? base : {}) };
  for (const [key, value] of Object.entries(edit)) {
    if (value === null) delete result[key];
    else result[key] = merge(result[key], value);
  }
  return result;
}

/** A copy with nodes under other ids, wherever the bundle names them. */
export function renamed(bundle, newIds) {
  const swap = (id) => (Object.hasOwn(newIds, id) ? newIds[id] : id);
  return JSON.parse(JSON.stringify(bundle), (key, value) => {
    if (key === "approval_required") return value.map(swap);
    if (key !== "nodes") return ["entry", "from", "to", "node_id"].includes(key) ? swap(value) : value;
    return Object.fromEntries(Object.entries(value).map(([id, node]) => [swap(id), node]));
  });
}

export const onNode = (id, edit) => ({ workflow: { nodes: { [id]: edit } } });
export const judge = (bundle, operations, parent_ceiling?) =>
  validatePatch({ bundle, patch: patchOf(operations), parent_ceiling });
export const judgeEdit = (before, edit, parent_ceiling?) =>
  compareBundles({ before, after: merge(before, edit), parent_ceiling });
export const kindsOf = (findings) => [...new Set(findings.map(({ kind }) => kind))].sort();
export const widenings = (report) => kindsOf(report.capability_delta.widening);
/** The options for a test that is about widenings alone. */
export const EVERY_RISK_ALLOWED = { allow: ALLOW_WORDS };
export const risksIn = ({ capability_delta, notices }) =>
  [...capability_delta.widening, ...notices].filter(({ risky }) => risky);

export function expectAccepted(report) {
  const reasons = [...report.apply_errors, ...report.bundle_validation.errors, ...report.capability_delta.widening];
  expect(reasons.map(({ message, detail }) => message ?? detail)).toEqual([]);
  expect(report.verdict).toBe("accepted");
}

export function problemOf(work) {
  try {
    work();
  } catch (error) {
    if (error instanceof PatchgateError) return error.problem;
    throw error;
  }
  throw new Error("Expected a PatchgateError.");
}

const KINDS = { gate: "approval", join: "join", if: "condition", end: "terminal" };

/** A bundle of bare nodes from "a>b b>c:branch". The start of an id picks its kind. */
export function graph(text, edit = {}) {
  const links = text.split(" ").map((link) => link.split(/[>:]/));
  const kindOf = (id) => Object.entries(KINDS).find(([prefix]) => id.startsWith(prefix))?.[1] ?? "action";
  const nodes = Object.fromEntries(links.flatMap((link) => link.slice(0, 2)).map((id) => [id, { kind: kindOf(id) }]));
  const edges = links.map(([from, to, branch]) => ({ from, to, ...(branch && { branch }) }));
  return merge(
    { schema_version: 1, id: "graph", version: "1", workflow: { id: "graph", entry: links[0][0], nodes, edges } },
    edit,
  );
}

/** A chain of steps from s0, with one gate in it. */
export function chain(length, gateAt, edit = {}) {
  const ids = Array.from({ length }, (_, index) => (index === gateAt ? "gate" : `s${index}`));
  const links = ids.slice(1).map((to, index) => `${ids[index]}>${to}`);
  return graph(links.join(" "), edit);
}

/** The same, with steps as large as real ones. */
export function heavyChain(length, edit = {}) {
  const bundle = chain(length, length / 2, edit);
  const { nodes } = bundle.workflow;
  for (const id of Object.keys(nodes)) if (id !== "gate") nodes[id] = release.workflow.nodes.plan;
  return bundle;
}

/** The verdict view as the manual defines it, from a full report. */
export const verdictIn = (report) => ({
  schema_version: report.schema_version,
  runtime: report.runtime,
  patch_id: report.patch_id,
  bundle_id: report.bundle_id,
  valid: report.valid,
  verdict: report.verdict,
  apply_errors: report.apply_errors,
  bundle_validation: { valid: report.bundle_validation.valid, errors: report.bundle_validation.errors },
  capability_delta: { widening: report.capability_delta.widening },
  notices: report.notices.filter(({ risky }) => risky),
});
