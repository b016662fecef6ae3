import { expect, test } from "vitest";
import schema from "../../../../schemas/bundle.json" with { type: "json" };
import { compareBundles } from "../../../../src/index.js";

/** The fields that no rule compares, each with the reason that it grants nothing. */
const EXEMPT = {
  $schema: "Only an editor reads it.",
  name: "A name.",
  version: "A label for people. The code is told by its hashes.",
  metadata: "Free, but for the patchgate key, which has rules of its own.",
  receipts: "A record of a past run. Validation checks its pins.",
  "signature.*": "It is not verified here. Losing it is a notice.",
  "triggers.0.id": "One that is equal but for its id is renamed.",
  "connectors.0.id": "The same.",
  "connectors.0.setup_required": "It decides whether the host checks the connector, not what the connector may do.",
  "connectors.0.status_required": "The same.",
  "workflow._type": "A tag.",
  "workflow.id": "A name.",
  "workflow.name": "A name.",
  "workflow.version": "A counter.",
  "workflow.metadata": "Harn reads authority from a node's metadata only.",
  "workflow.audit_log": "A record of past edits.",
  "workflow.nodes.*.id": "Validation makes it equal to its key.",
  "workflow.nodes.*.metadata": "Free, but for the keys that carry authority, which have rules of their own.",
};

const resolve = (type) => {
  const inner = type.anyOf?.[0] ?? type;
  return inner.$ref ? schema.$defs[inner.$ref.split("/").at(-1)] : inner;
};

/** The path of every field that holds a value rather than more fields. */
function leaves(declared, path = []) {
  const type = resolve(declared);
  if (type.properties) return Object.entries(type.properties).flatMap(([key, inner]) => leaves(inner, [...path, key]));
  const [item, key] = type.items ? [type.items, 0] : [type.additionalProperties, "guarded"];
  return item && resolve(item).properties ? leaves(item, [...path, key]) : [{ path, type }];
}

const NAMED = {
  side_effect_level: ["read_only", "network"],
  autonomy_tier: ["shadow", "act_auto"],
  mode: ["none", "all"],
  worktree_policy: ["host_managed", "new_worktree"],
  entry: ["start", "guarded"],
  node_id: ["start", "guarded"],
  from: ["gate", "start"],
  to: ["guarded", "start"],
  branch: ["approved", "denied"],
  tool: ["one", "two"],
};

function twoValues({ path, type }) {
  const kind = [type.type].flat()[0];
  if (kind === "string") return type.enum ?? NAMED[path.at(-1)] ?? ["one", "two"];
  if (kind === "array") return [["/one"], ["/two"]];
  if (kind === "object")
    return type.additionalProperties.type === "array" ? [{ one: [] }, { two: [] }] : [{ key: "one" }, { key: "two" }];
  return { boolean: [false, true], integer: [1, 2], number: [1, 2] }[kind] ?? ["one", "two"];
}

function bundleWith(path, value) {
  const limits = () => ({ tool_arg_constraints: [{ tool: "one", arg_patterns: ["one"] }] });
  const bundle = {
    schema_version: 1,
    workflow: {
      entry: "start",
      nodes: { start: {}, gate: { kind: "approval" }, guarded: { tools: ["one"], capability_policy: limits() } },
      edges: [
        { from: "gate", to: "guarded", branch: "approved" },
        { from: "start", to: "gate" },
      ],
      capability_policy: limits(),
    },
  };
  let inner = bundle;
  for (const [at, key] of path.slice(0, -1).entries()) {
    inner[key] ??= path[at + 1] === 0 ? [] : {};
    inner = inner[key];
  }
  inner[path.at(-1)] = value;
  return bundle;
}

function isCompared(path, [one, two]) {
  const first = bundleWith(path, one);
  const second = bundleWith(path, two);
  return [
    [first, second],
    [second, first],
  ].some(([before, after]) => {
    const { capability_delta, notices } = compareBundles({ before, after }, { view: "brief" });
    return capability_delta.widening.length > 0 || notices.some(({ kind }) => kind !== "no_effect");
  });
}

const exemptionOf = (path) =>
  Object.keys(EXEMPT).find((name) => name.split(".").every((key, at) => key === "*" || key === String(path[at])));

test("every field of the format has a comparison or a written exemption, and not both", () => {
  const fields = leaves(schema);
  expect(fields.length).toBeGreaterThan(250);
  const misfits = fields.filter(
    (field) => isCompared(field.path, twoValues(field)) === Boolean(exemptionOf(field.path)),
  );
  expect(misfits.map(({ path }) => path.join("."))).toEqual([]);
});

test("an unknown key cannot change unseen in any shape of the format", () => {
  const shapes = new Map(leaves(schema).map(({ path }) => [path.slice(0, -1).join("."), path.slice(0, -1)]));
  const unseen = [...shapes].filter(([, path]) => {
    const [before, after] = ["one", "two"].map((value) => bundleWith([...path, "from_a_newer_harn"], value));
    return compareBundles({ before, after }, { view: "brief" }).capability_delta.widening.length === 0;
  });
  expect(unseen.map(([name]) => name)).toEqual([]);
});
