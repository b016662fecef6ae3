import { expect, test } from "vitest";
import { compareBundles } from "../../src/index.js";
import { graph, merge } from "../support/cases.js";

const byId = (ids, value) => Object.fromEntries(ids.map((id) => [id, value]));
const base = graph("a>b");
const withTools = (ids, entry) => merge(base, { policy: { tool_policy: byId(ids, entry) } });
const withCapsules = (ids, more) =>
  merge(base, { prompt_capsules: byId(ids, { node_id: "a", prompt: "Go", ...more }) });

/** Each makes a bundle in which the things with these ids have one value. */
const PLACES = {
  "a connector's provider": (ids, value) => ({ ...base, connectors: ids.map((id) => ({ id, provider_id: value })) }),
  "a capsule's unknown key": (ids, value) => withCapsules(ids, { shell: value }),
  "a capsule's prompt": (ids, value) => withCapsules(ids, { prompt: value }),
  "a tool_policy entry": (ids, value) => withTools(ids, { sandbox: value }),
  "an auth level": (ids, value) => withTools(ids, { auth_level: value === "one" ? "custom" : "admin" }),
  "a backend": (ids, value) =>
    merge(base, { metadata: { patchgate: { backends: ids.map((name) => ({ name, enforces: [value] })) } } }),
  "a tool's description": (ids, value) =>
    merge(base, { workflow: { nodes: { a: { tools: ids.map((name) => ({ name, description: value })) } } } }),
  "an edge's label": (ids, value) =>
    merge(graph(ids.map((id) => `a>${id}`).join(" ")), {
      workflow: { edges: ids.map((to) => ({ from: "a", to, label: value })) },
    }),
  "a node's prompt": (ids, value) =>
    merge(graph(ids.map((id) => `a>${id}`).join(" ")), { workflow: { nodes: byId(ids, { prompt: value }) } }),
};

test.each(Object.entries(PLACES))("%s has its own fingerprint, however long the ids", (_place, bundleWith) => {
  const fingerprintsFor = (prefix) => {
    const ids = [`${prefix}_staging`, `${prefix}_production`];
    const report = compareBundles({ before: bundleWith(ids, "one"), after: bundleWith(ids, "two") });
    return new Set([...report.capability_delta.widening, ...report.notices].map(({ fingerprint }) => fingerprint));
  };
  expect(fingerprintsFor("x").size).toBe(2);
  expect(fingerprintsFor("x".repeat(100)).size).toBe(2);
});
