import fc from "fast-check";
import jsonPatch from "fast-json-patch";
import { expect, test } from "vitest";
import { applyPatch, compareBundles, validateBundle, validatePatch } from "../../../src/index.js";
import { kindsOf, patchOf, rename, renamed } from "../../support/cases.js";
import { change, steps, workflows } from "../../support/models/graphs.js";
import { bundles, edits, patchFor } from "../../support/models/policies.js";
import { forAll, scaled } from "../../support/property.js";

const brief = { view: "brief", allow: ["gate_changed"] };
const options = { joins: true, tools: true };

/** For each node in turn, whether it is renamed, and a prefix that shuffles the sort order. */
const prefixes = fc.array(fc.constantFrom(undefined, "a", "b", "x", "y", "z"), { minLength: 12, maxLength: 12 });
const newIdsFor = ({ workflow }, list) =>
  Object.fromEntries(Object.keys(workflow.nodes).flatMap((id, at) => (list[at] ? [[id, `${list[at]}_${id}`]] : [])));

test("renaming any nodes, however alike, finds nothing but a changed gate", () => {
  let renames = 0;
  const listed = fc.subarray(["n1", "n2", "n3"]);
  forAll(fc.tuple(workflows(options), listed, prefixes), 3000, ([graph, approval_required, list]) => {
    const before = { ...graph, policy: { approval_required } };
    const newIds = newIdsFor(before, list);
    const { capability_delta, graph_diff, notices } = compareBundles({ before, after: renamed(before, newIds) }, brief);
    const { widening, narrowing, holders } = capability_delta;
    expect([widening, narrowing, holders]).toEqual([[], [], []]);
    expect(kindsOf(notices).filter((kind) => kind !== "gate_changed" && kind !== "no_effect")).toEqual([]);
    expect(graph_diff.renamed_nodes).toHaveLength(Object.keys(newIds).length);
    renames += graph_diff.renamed_nodes.length;
  });
  expect(renames).toBeGreaterThan(scaled(3000));
});

/** With a label each, no two nodes are alike, so which is which is known. */
function labelled(bundle) {
  const nodes = Object.entries(bundle.workflow.nodes).map(([id, node]) => [id, { ...node, task_label: id }]);
  return { ...bundle, workflow: { ...bundle.workflow, nodes: Object.fromEntries(nodes) } };
}

/** Of two earlier holders as close to a new one, the first in sort order is reported, so there only the verdict counts. */
function essenceOf({ verdict, capability_delta: { widening, holders }, notices }, newIds) {
  const isNewHolder = (id) => holders.some(({ node_id, change }) => node_id === id && change === "gained");
  if (widening.some(({ node_id }) => isNewHolder(node_id))) return [verdict];
  const found = [...widening, ...notices].filter(({ kind }) => kind !== "gate_changed" && kind !== "no_effect");
  return [verdict, found.map(({ kind, node_id }) => `${kind} ${newIds[node_id] ?? node_id}`).sort()];
}

test("renaming the nodes that a change leaves alone changes none of its findings", () => {
  let rejected = 0;
  const ofRoutes = fc
    .tuple(workflows(options), steps(options))
    .map(([before, list]) => [before, change(before, list).after]);
  const ofPolicies = fc
    .tuple(bundles, edits)
    .map(([before, list]) => [before, resultOf(before, patchFor(before, list))]);
  forAll(fc.tuple(fc.oneof(ofRoutes, ofPolicies), prefixes), 2000, ([sides, list]) => {
    const [before, after] = sides.map(labelled);
    const isUntouched = ([id]) =>
      JSON.stringify(before.workflow.nodes[id]) === JSON.stringify(after.workflow.nodes[id]);
    // An entry that may also name a tool must stay, and a `*` names every tool.
    const isUnlisted = ([id]) => !sides.some(({ policy }) => policy?.approval_required.includes(id));
    const newIds = Object.fromEntries(Object.entries(newIdsFor(after, list)).filter(isUntouched).filter(isUnlisted));
    const plain = compareBundles({ before, after }, brief);
    const withRenames = compareBundles({ before, after: renamed(after, newIds) }, brief);
    expect(essenceOf(withRenames, {})).toEqual(essenceOf(plain, newIds));
    if (!plain.valid) rejected++;
  });
  expect(rejected).toBeGreaterThan(scaled(300));
});

function resultOf(bundle, patch) {
  return jsonPatch.applyPatch(structuredClone(bundle), validatePatch({ bundle, patch }).graph_diff.changes).newDocument;
}

test("rename_node gives what renaming by hand does", () => {
  const valid = workflows(options).filter((bundle) => validateBundle({ bundle }).valid);
  forAll(fc.tuple(valid, prefixes), 500, ([bundle, list]) => {
    const newIds = { ...newIdsFor(bundle, list), n1: "renamed" };
    const patch = patchOf(Object.entries(newIds).map(([id, newId]) => rename(id, newId)));
    expect(JSON.stringify(applyPatch({ bundle, patch }, brief).bundle)).toBe(JSON.stringify(renamed(bundle, newIds)));
  });
});
