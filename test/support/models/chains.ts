import fc from "fast-check";
import { compareBundles } from "../../../src/index.js";
import { edited, editsFor, flows, wishes } from "./edits.js";
import { closure, exemptionsOf, isGate, reached } from "./route.js";
import { isCheck, isOnLoop, needsPass, withChecksAsGates } from "./step.js";

// A chain is a workflow, and up to four changes in a row that are each accepted. It leaks if their sum is rejected.

const CONFIGS = [
  {},
  {},
  { tools: { private: ["read", "scan"], outward: ["ship", "tell"] } },
  { tools: { routine: ["tell", "edit"] } },
];
const MOST_CHANGES = 4;

const judge = (before, after, config) => compareBundles({ before, after }, { ...config, view: "verdict" });

/** The bundle at the start, and after each change. */
export function bundlesOf({ start, changes }) {
  const bundles = [start];
  for (const edits of changes) bundles.push(edited(bundles.at(-1), edits));
  return bundles;
}

function chainOf({ start, attempts, config }) {
  const changes = [];
  let bundle = start;
  for (const [at, list] of attempts.entries()) {
    if (changes.length === MOST_CHANGES || bundle.workflow.edges.length === 0) break;
    const edits = editsFor(bundle, list, `m${at}_`);
    const next = edited(bundle, edits);
    if (JSON.stringify(next) === JSON.stringify(bundle) || !judge(bundle, next, config).valid) continue;
    changes.push(edits);
    bundle = next;
  }
  return { start, changes, config };
}

export const chains = fc.noShrink(
  fc
    .record({
      start: flows,
      attempts: fc.array(fc.array(wishes, { minLength: 1, maxLength: 2 }), { minLength: 12, maxLength: 12 }),
      config: fc.constantFrom(...CONFIGS),
    })
    .map(chainOf),
);

/** No edit renames a node. A sum that takes one new node for a removed one compares two that have nothing in common. */
export function reasonsOfSum(chain) {
  const sum = { before: chain.start, after: bundlesOf(chain).at(-1) };
  const { capability_delta, graph_diff } = compareBundles(sum, { ...chain.config, view: "brief" });
  return graph_diff.renamed_nodes.length > 0 ? [] : capability_delta.widening;
}

export function leaks(chain) {
  if (reasonsOfSum(chain).length === 0) return false;
  const bundles = bundlesOf(chain);
  return bundles.slice(1).every((bundle, at) => judge(bundles[at], bundle, chain.config).valid);
}

/** The chain without what its leak does not need, so that nothing explains it by chance. */
export function shortest(chain) {
  const { start, changes } = chain;
  const withEdit = (edit, instead) => ({
    ...chain,
    changes: changes
      .map((edits) => edits.flatMap((each) => (each === edit ? instead : each)))
      .filter(({ length }) => length > 0),
  });
  const simpler = [
    { ...chain, start: edited(start, changes[0]), changes: changes.slice(1) },
    { ...chain, changes: changes.slice(0, -1) },
    ...(chain.config.tools ? [{ ...chain, config: {} }] : []),
    ...changes.flat().map((edit) => withEdit(edit, [])),
    ...changes
      .flat()
      .flatMap((edit) =>
        isGate(edit.node) || edit.node?.kind === "verify" ? withEdit(edit, { ...edit, node: { kind: "wait" } }) : [],
      ),
  ].find(leaks);
  return simpler ? shortest(simpler) : chain;
}

const nodesOf = (bundle) => bundle.workflow.nodes;
const toolOf = (bundle, id) => nodesOf(bundle)[id]?.tools?.[0];
const levelOf = (bundle, id) => nodesOf(bundle)[id]?.capability_policy?.side_effect_level;

const judges = (bundle, id) => isGate(nodesOf(bundle)[id]) || isCheck(bundle, id);

/** Each kind of leak that docs/security.md leaves to the store, by what an early change of the chain does. */
const KINDS = {
  "a new gate or check": ({ before, after }) =>
    Object.keys(nodesOf(after)).some(
      (id) => judges(after, id) && (!judges(before, id) || (reached(after).has(id) && !reached(before).has(id))),
    ),

  "a lower level": ({ before, after }) =>
    [...reached(after)].some((id) => {
      const holders = [...reached(before)].filter(
        (old) => toolOf(after, id) && toolOf(before, old) === toolOf(after, id),
      );
      const isOpenToIt = (old) => !needsPass(before, old) || nodesOf(before)[old].kind === "notification";
      return (
        levelOf(before, id) !== levelOf(after, id) &&
        holders.some((old) => isOpenToIt(old) && levelOf(before, old) !== levelOf(after, id))
      );
    }),

  "a step cut off, removed or stripped": ({ before, after }) =>
    [...reached(before)].some((id) => !reached(after).has(id) || toolOf(before, id) !== toolOf(after, id)),

  "a loop first": ({ before, after, last }) =>
    [...reached(after)].some(
      (id) => toolOf(after, id) && isOnLoop(after, id, () => true) && !needsPass(before, id) && needsPass(last, id),
    ),

  // Work that is unhooked and then put ahead of an approved step is not of this kind: `unreviewed_work` stops it.
  "a step unhooked": ({ before, after, blamed }) =>
    [...reached(before)].some((id) => {
      const vouches = ({ from, branch }) => (from === id ? branch !== "failed" : !isGate(nodesOf(before)[from]));
      const followers = (bundle) => closure(bundle, [id], (edge) => !isCheck(before, id) || vouches(edge));
      const isUnhooked = [...followers(before)].some((each) => !followers(after).has(each));
      const isLeftOpen =
        nodesOf(before)[id].kind === "notification" || isCheck(before, id) || !needsPass(after, blamed);
      return isUnhooked && isLeftOpen;
    }),

  "a routine step moved, then stripped": ({ before, last, config }) =>
    [...reached(before)].some((id) => config.tools?.routine?.includes(toolOf(before, id)) && !toolOf(last, id)),

  "an exemption closed or made": ({ before, after, last }) =>
    [(bundle) => bundle, (bundle) => withChecksAsGates(before, bundle)].some((view) => {
      const exemptionsIn = (bundle) => [...new Set(exemptionsOf(view(bundle)))].sort().join();
      return new Set([before, after, last].map(exemptionsIn)).size > 1;
    }),
};

export function kindOfLeak(chain) {
  const bundles = bundlesOf(chain);
  const common = { last: bundles.at(-1), config: chain.config, blamed: reasonsOfSum(chain)[0].node_id };
  const early = bundles.slice(1, -1).map((after, at) => ({ before: bundles[at], after, ...common }));
  return Object.keys(KINDS).find((kind) => early.some(KINDS[kind]));
}
