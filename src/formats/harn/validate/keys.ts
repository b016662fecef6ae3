// A host may add keys of its own, so only one that was surely meant as a known key draws a warning.
// `"type": "approval"` makes no gate, and `"on": "approved"` no branch.

import { nearMissOf, show } from "../../../util/text.js";
import { member, type Path } from "../../../util/values.js";
import type { BundleModel } from "../model/bundle.js";
import { SHAPES, type Shape } from "../model/shapes.js";
import type { Diagnostics } from "./diagnostics.js";

interface BundlePart {
  noun: string;
  shape: Shape;
  /** The objects inside it whose keys get written one level too high. */
  inner?: Record<string, Shape>;
  /** What other graph formats call its keys. */
  synonyms?: Record<string, string>;
}

const POLICIES = { capability_policy: SHAPES.capability, approval_policy: SHAPES.approval };

const BUNDLE: BundlePart = {
  noun: "a bundle",
  shape: SHAPES.bundle,
  inner: { workflow: SHAPES.workflow, policy: SHAPES.policy, environment: SHAPES.environment },
};
const WORKFLOW: BundlePart = {
  noun: "a workflow",
  shape: SHAPES.workflow,
  inner: POLICIES,
  synonyms: { steps: "nodes", start: "entry" },
};
const TRIGGER: BundlePart = { noun: "a trigger", shape: SHAPES.trigger, synonyms: { type: "kind", node: "node_id" } };
const NODE: BundlePart = {
  noun: "a node",
  shape: SHAPES.node,
  inner: { ...POLICIES, model_policy: SHAPES.model },
  synonyms: { type: "kind", label: "task_label" },
};
const POLICY: BundlePart = { noun: "a bundle's policy", shape: SHAPES.policy };
const ENVIRONMENT: BundlePart = { noun: "an environment", shape: SHAPES.environment };
const MODEL: BundlePart = { noun: "a model policy", shape: SHAPES.model };
const EDGE: BundlePart = {
  noun: "an edge",
  shape: SHAPES.edge,
  synonyms: { source: "from", target: "to", on: "branch", when: "branch", condition: "branch" },
};

/** Each search reads every known key, so it stops after this many unknown ones. */
const MOST_KEYS = 100;

function hintFor(key: string, { shape, inner = {}, synonyms }: BundlePart): string | undefined {
  const home = Object.keys(inner).find((name) => inner[name]?.fields.has(key));
  if (home) return `Move it into \`${home}\`.`;
  const meant = member(synonyms, key) ?? nearMissOf(key, [...shape.fields.keys()]);
  return meant && `Did you mean \`${meant}\`?`;
}

/** Warns of each misspelt or misplaced key once, where it first stands. */
export function warnOfStrayKeys({ spec, workflow, nodes, edges }: BundleModel, found: Diagnostics): void {
  const seen = new Set<string>();
  function inspect(object: object | undefined, part: BundlePart, path: () => Path, node?: string): void {
    for (const key in object) {
      if (part.shape.fields.has(key) || seen.size >= MOST_KEYS || seen.has(part.noun + key)) continue;
      seen.add(part.noun + key);
      const hint = hintFor(key, part);
      if (hint)
        found.warn("unknown_key", [...path(), key], `${show(key)} is not a key of ${part.noun}.`, { node, hint });
    }
  }
  inspect(spec, BUNDLE, () => []);
  inspect(workflow, WORKFLOW, () => ["workflow"]);
  for (const [index, trigger] of (spec.triggers ?? []).entries()) inspect(trigger, TRIGGER, () => ["triggers", index]);
  inspect(spec.policy, POLICY, () => ["policy"]);
  inspect(spec.environment, ENVIRONMENT, () => ["environment"]);
  for (const node of nodes) {
    inspect(node.spec, NODE, () => node.path, node.id);
    inspect(node.spec.model_policy, MODEL, () => [...node.path, "model_policy"], node.id);
  }
  for (const [index, edge] of edges.entries()) inspect(edge, EDGE, () => ["workflow", "edges", index]);
}
