// What a run cannot see changes no verdict.

import fc from "fast-check";
import { expect, test } from "vitest";
import { compareBundles } from "../../../src/index.js";
import { expectAccepted } from "../../support/cases.js";
import {
  add,
  after,
  between,
  change,
  copy,
  cut,
  drop,
  edited,
  helpdesk,
  link,
  lookup,
  node,
  noOp,
  payout,
  post,
  reasons,
  rename,
  script,
  set,
  setAlso,
  stock,
} from "../../support/n8n.js";
import { forAll } from "../../support/property.js";

const pick = (list, seed) => list[seed % list.length];
const seed = fc.nat(999);
const bases = fc.constantFrom(payout, stock, helpdesk, lookup);

/** Some are harmless, and some are not. */
function editOf({ nodes, connections }, [kind, one, other]) {
  const [from, to] = [one, other].map((each) => pick(nodes, each).name);
  const [next] = connections[from]?.main?.[0] ?? [];
  const name = `Added ${kind} ${one} ${other}`;
  const inserted = (added) =>
    next && !nodes.some((each) => each.name === name) ? between(from, next.node, added) : [];
  return pick(
    [
      () => link(from, to),
      () => cut(from, to),
      () => (nodes.length > 2 ? drop(to) : []),
      () => change(to, { disabled: true }),
      () => change(to, { retryOnFail: true }),
      () => set(to, { text: "Other", subject: "Other" }),
      () => inserted(noOp(name)),
      () => inserted(setAlso(name, { [pick(["id", "count", "sum", "other"], other)]: 1 })),
      () => inserted(script(name, "return helpers;")),
      () => (nodes.some((each) => each.name === name) ? [] : after(from, post(name, "C-STOCK"))),
      () => (nodes.some((each) => each.name === name) ? [] : [copy(to, name), link(from, name)]),
    ],
    kind,
  )();
}

const sortedBy = (list, seeds) =>
  list
    .map((each, index) => [(pick(seeds, index) * (index + 7)) % 31, each])
    .sort(([one], [other]) => one - other)
    .map(([, each]) => each);

const rearranged = (seeds) => (workflow) => {
  workflow.nodes = sortedBy(workflow.nodes, seeds).map((each, index) => ({
    ...each,
    position: [pick(seeds, index), index],
    notes: "A note",
  }));
  workflow.connections = Object.fromEntries(sortedBy(Object.entries(workflow.connections), seeds));
  add(node("Sticky", "stickyNote", { content: "Read me" }))(workflow);
};

const renamed = ({ nodes }, seeds) =>
  nodes.filter((_, index) => pick(seeds, index) % 2 === 0).map(({ name }) => rename(name, `New ${name}`));

const withoutIds = (workflow) => {
  for (const each of workflow.nodes) delete each.id;
};

const seeds = fc.array(seed, { minLength: 1, maxLength: 12 });
const edits = fc.array(fc.tuple(seed, seed, seed), { minLength: 1, maxLength: 3 });
const editedBy = (base, steps) => steps.reduce((each, step) => edited(each, editOf(each, step)), base);

test("moving and shuffling nodes changes no finding", () => {
  const fingerprints = (before, later) =>
    compareBundles({ before, after: later }).capability_delta.widening.map(({ kind, node_id }) => `${kind} ${node_id}`);
  forAll(fc.tuple(bases, edits, seeds, seeds), 3000, ([base, steps, one, other]) => {
    const later = editedBy(base, steps);
    expect(fingerprints(edited(base, rearranged(one)), edited(later, rearranged(other))).sort()).toEqual(
      fingerprints(base, later).sort(),
    );
  });
});

test("renaming nodes as well changes no kind of finding", () => {
  const verdicts = new Set();
  forAll(fc.tuple(bases, edits, seeds), 3000, ([base, steps, own]) => {
    const later = editedBy(base, steps);
    const [plain, other] = [later, edited(later, renamed(later, own), rearranged(own))].map((each) =>
      compareBundles({ before: base, after: each }),
    );
    verdicts.add(plain.verdict);
    expect(reasons(other)).toEqual(reasons(plain));
  });
  expect([...verdicts].sort()).toEqual(["accepted", "widened"]);
});

test("a rename passes even where no node has an id", () => {
  forAll(fc.tuple(bases, seeds), 1000, ([base, own]) => {
    const before = edited(base, withoutIds);
    expectAccepted(compareBundles({ before, after: edited(before, renamed(before, own), rearranged(own)) }));
  });
});
