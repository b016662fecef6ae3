// The least that a format needs for a verdict, as an example for a new one. It shares no field and no branch name with Harn's.

import { findBypasses } from "../../src/graph/bypasses.js";
import { Graph } from "../../src/graph/graph.js";
import { Patterns } from "../../src/graph/patterns.js";
import { Routes } from "../../src/graph/routes.js";
import { show, showAll } from "../../src/util/text.js";

const stepOf = ({ name, asks = false, uses = [] }) => ({
  id: name,
  label: name,
  kind: asks ? "question" : "task",
  isGate: asks,
  isCondition: false,
  marksAnEnd: false,
  holds: new Patterns(uses),
  doesWork: uses.length > 0,
  inputsNeeded: () => 1,
  answerOn: (branch) => (branch === "go" ? "yes" : "no"),
  failsOn: () => false,
});

function graphOf({ items }) {
  const edges = items.flatMap(({ name, next = [] }) => next.map(([branch, to]) => ({ from: name, to, branch })));
  return new Graph({ nodes: items.map(stepOf), edges, entry: items[0].name, triggers: [] });
}

const PLAIN = { from: null, to: null, pointer: null, op_index: null, hint: null, preexisting: false, risky: false };

const gainsOf = (before, after) =>
  findBypasses(new Routes(graphOf(before), graphOf(after))).map(({ node, skip }) => ({
    ...PLAIN,
    kind: "approval_bypass",
    node_id: node,
    detail: `${show(node)} no longer waits for ${showAll(skip.gates)}.`,
    identity: skip.gates,
    waivable: true,
  }));

/** As much of a `Format` as a verdict needs. */
export const checklist = {
  idOf: ({ title }) => title,
  compare: (before, after) => ({
    gains: gainsOf(before, after),
    notices: [],
    applyErrors: [],
    validation: { id: after.title, valid: true, errors: [] },
    result: after,
  }),
};
