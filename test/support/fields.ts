// Every field of Harn's format, from its schema, and a small bundle in which one of them has a given value.

import schema from "../../schemas/bundle.json" with { type: "json" };

const resolve = (type) => {
  const inner = type.anyOf?.[0] ?? type;
  return inner.$ref ? schema.$defs[inner.$ref.split("/").at(-1)] : inner;
};

/** The path of every field that holds a value rather than more fields. */
export function leaves(declared = schema, path = []) {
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

export function twoValues({ path, type }) {
  const kind = [type.type].flat()[0];
  if (kind === "string") return type.enum ?? NAMED[path.at(-1)] ?? ["one", "two"];
  if (kind === "array") return [["/one"], ["/two"]];
  if (kind === "object")
    return type.additionalProperties.type === "array" ? [{ one: [] }, { two: [] }] : [{ key: "one" }, { key: "two" }];
  return { boolean: [false, true], integer: [1, 2], number: [1, 2] }[kind] ?? ["one", "two"];
}

export function bundleWith(path, value) {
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
