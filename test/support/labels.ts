import { compareBundles, validatePatch } from "../../src/index.js";
import { edge, fixture, insert, kindsOf, merge, patchOf, risksIn } from "./cases.js";

// The support workflow: triage → lookup or search → draft → redact → review → reply.

export const support = fixture("../examples/support/support.bundle.json");

export const holding = (...tools) => ({ capability_policy: { tools, side_effect_level: "network_read" } });

/** The operations that add the node `extra` after another. */
export const following = (from, node, branch?) => [insert("extra", node), edge(from, "extra", branch)];

/** The bundle with more edges, from "a>b b>c:branch", and then these edits. */
export function supportWith(links, ...edits) {
  const more = links
    .split(" ")
    .filter(Boolean)
    .map((link) => link.split(/[>:]/))
    .map(([from, to, branch]) => ({ from, to, branch }));
  return edits.reduce(merge, merge(support, { workflow: { edges: [...support.workflow.edges, ...more] } }));
}

/** A change is a patch's operations, or else an edit to merge. */
export function judgeUnder(options, bundle, change, parent_ceiling?) {
  const isPatch = Array.isArray(change) || "op" in change;
  return isPatch
    ? validatePatch({ bundle, patch: patchOf([change].flat(2)), parent_ceiling }, options)
    : compareBundles({ before: bundle, after: merge(bundle, change), parent_ceiling }, options);
}

/** The widenings, then each risk with a "!". Anything but a verdict on widening is named too. */
export function outcomeOf(report) {
  const { verdict, capability_delta } = report;
  const risks = kindsOf(risksIn(report)).map((kind) => `${kind}!`);
  const fault = ["accepted", "widened"].includes(verdict) ? [] : [verdict];
  return [...fault, ...kindsOf(capability_delta.widening.filter(({ risky }) => !risky)), ...risks].join(" ");
}
