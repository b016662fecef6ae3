// The rules for approvals, against a slow model that runs small workflows as n8n does, on every answer.

import fc from "fast-check";
import { expect, test } from "vitest";
import { bundleCeiling, compareBundles } from "../../../src/index.js";
import { EVERY_RISK_ALLOWED } from "../../support/cases.js";
import {
  APPROVED,
  add,
  ask,
  between,
  change,
  cut,
  drop,
  edited,
  link,
  node,
  noOp,
  post,
  reasons,
  set,
  setAlso,
  setOnly,
  TIME_LIMIT,
  testing,
  workflow,
} from "../../support/n8n.js";
import { forAll, scaled } from "../../support/property.js";

/** A name's first word says what the node is. */
const MAKERS = {
  ask: (name) => ask(name),
  test: (name) => node(name, "if@2.2", APPROVED),
  choice: (name) => node(name, "if@2.2", testing("={{ $json.other }}")),
  act: (name) => post(name, `channel of ${name}`),
  pass: noOp,
  keep: (name) => setAlso(name, { seen: true }),
  plant: (name) => setAlso(name, { "data.approved": true }),
  wipe: (name) => setOnly(name, { seen: true }),
};
const sortOf = (name) => name.split(" ")[0];

/** What may leave a node for one item: its output, its `approved`, and whether a person said yes just now. */
function outcomesOf({ name, disabled, alwaysOutputData, onError, parameters }, approved) {
  if (disabled) return [[0, approved]];
  const empty = alwaysOutputData ? [[0, undefined]] : [];
  switch (sortOf(name)) {
    case "ask": {
      const mayGoOn = parameters.options?.limitWaitTime || onError === "continueRegularOutput";
      return [[0, true, "yes"], [0, false], ...(mayGoOn ? [[0, approved]] : [])];
    }
    case "test":
      return approved === true ? [[0, true]] : [[1, approved], ...empty];
    case "choice":
      return [[0, approved], [1, approved], ...empty];
    case "plant":
      return [[0, true]];
    case "act":
    case "wipe":
      return [[0, undefined], ...(onError ? [[0, approved]] : [])];
    default:
      return [[0, approved]];
  }
}

/** For each node that sends something, the sets of yeses with which some run gets to it. */
function yesesAt({ nodes, connections }) {
  const byName = new Map(nodes.map((each) => [each.name, each]));
  const states = new Set([JSON.stringify(["Start", null, []])]);
  const found = new Map();
  for (const state of states) {
    const [name, approved, yeses] = JSON.parse(state);
    const own = byName.get(name);
    if (["act", "ask"].includes(sortOf(name)) && !own.disabled) found.set(name, [...(found.get(name) ?? []), yeses]);
    for (const [output, value, yes] of outcomesOf(own, approved ?? undefined)) {
      const more = yes ? [...new Set([...yeses, name])].sort() : yeses;
      for (const end of connections[name]?.main[output] ?? [])
        states.add(JSON.stringify([end.node, value ?? null, more]));
    }
  }
  return found;
}

/** The nodes that can now run on fewer yeses than any earlier run had. */
function freedIn(before, after) {
  const [was, is] = [yesesAt(before), yesesAt(after)];
  const hasEnough = (name) => (yeses) => was.get(name).some((old) => old.every((each) => yeses.includes(each)));
  return [...is].filter(([name, runs]) => was.has(name) && !runs.every(hasEnough(name))).map(([name]) => name);
}

const pick = (list, seed) => list[seed % list.length];
const namesIn = ({ nodes }) => nodes.map(({ name }) => name);
const branches = (name) => (["test", "choice"].includes(sortOf(name)) ? 2 : 1);

/** `approval` is an ask with its test straight after it. Each part hangs on an output of an earlier one. */
function build(parts, extraLinks) {
  let result = workflow("Model", [node("Start", "manualTrigger")]);
  const sources = () => namesIn(result).filter((name) => !name.endsWith("own"));
  for (const [index, [sort, seed, isTimed]] of parts.entries()) {
    const from = pick(sources().slice(-3), seed);
    const output = seed % 4 === 3 ? branches(from) - 1 : 0;
    const names = sort === "approval" ? [`ask ${index} own`, `test ${index}`] : [`${sort} ${index}`];
    const [first, second] = names;
    const nodes = names.map((name) => add(MAKERS[sortOf(name)](name)));
    result = edited(
      result,
      nodes,
      link(from, first, output),
      second ? link(first, second) : [],
      isTimed && sortOf(first) === "ask" ? set(first, TIME_LIMIT) : [],
    );
  }
  return extraLinks.reduce((each, seeds) => edited(each, extraLink(each, seeds)), result);
}

/** It leaves each approval whole: nothing gets between an ask and its test. */
function extraLink(current, [one, other, output]) {
  const from = pick(
    namesIn(current).filter((name) => !name.endsWith("own")),
    one,
  );
  const isOwnTest = (name) =>
    namesIn(current).includes(name.replace(/^test (.*)/, "ask $1 own")) && sortOf(name) === "test";
  const ends = namesIn(current).filter((name) => name !== "Start" && !isOwnTest(name));
  return ends.length > 0 ? link(from, pick(ends, other), output % branches(from)) : [];
}

function anyEdit(current, [kind, one, other, output]) {
  const names = namesIn(current);
  const [from, to] = [pick(names, one), pick(names.slice(1), other)];
  const links = Object.entries(current.connections).flatMap(([source, { main }]) =>
    main.flatMap((ends, index) => ends.map((end) => [source, end.node, index])),
  );
  const [source, end, index] = pick(links, one) ?? [];
  const sort = pick(["pass", "keep", "plant", "wipe", "choice", "test"], other);
  const name = `${sort} new${names.length}`;
  return [
    () => link(from, to, output % branches(from)),
    () => (source ? cut(source, end) : []),
    () => (source && !names.includes(name) ? between(source, end, MAKERS[sort](name), index) : []),
    () => change(to, { disabled: output % 3 > 0 }),
    () => change(to, { alwaysOutputData: true }),
    () => change(to, { onError: "continueRegularOutput" }),
    () => (sortOf(to) === "ask" ? set(to, TIME_LIMIT) : []),
    () =>
      names.length > 2
        ? [
            drop(to),
            (current.connections[to]?.main[0] ?? [])
              .filter((each) => each.node !== to && from !== to)
              .map((each) => link(from, each.node)),
          ]
        : [],
  ][kind % 8]();
}

/** For the message of a failure. */
function sketchOf({ nodes, connections }) {
  const flagsOf = ({ disabled, alwaysOutputData, onError, parameters }) =>
    Object.entries({ disabled, alwaysOutputData, onError, timed: parameters.options }).flatMap(([flag, isOn]) =>
      isOn ? flag : [],
    );
  const flagged = nodes.flatMap((each) => flagsOf(each).map((flag) => `${each.name} is ${flag}`));
  const ends = Object.entries(connections).flatMap(([from, { main }]) =>
    main.flatMap((all, output) => all.map((end) => `${from}:${output} > ${end.node}`)),
  );
  return [...flagged, ...ends].join("\n");
}

const seed = fc.nat(999);
const partsOf = (...sorts) =>
  fc.array(fc.tuple(fc.constantFrom(...sorts), seed, fc.boolean()), { minLength: 2, maxLength: 7, size: "max" });
const links = (most) => fc.array(fc.tuple(seed, seed, seed), { maxLength: most });
const untimed = (parts) => parts.map(([sort, place]) => [sort, place, false]);
const WHOLE = ["approval", "approval", "act", "act", "pass", "choice"];

// An operator may allow changes to guards. A test with no ask ahead of it is only a guard, and so is one whose no keeps
// an earlier yes away from an ask that can time out.
test.each([
  ["by default", [...WHOLE, "ask", "test", "keep", "plant", "wipe"], {}],
  ["though every risk is allowed", [...WHOLE, "ask", "keep", "plant", "wipe"], EVERY_RISK_ALLOWED],
])("whatever lets a node run on fewer yeses is rejected, %s", (_name, sorts, options) => {
  let caught = 0;
  const edits = fc.array(fc.tuple(seed, seed, seed, seed), { minLength: 1, maxLength: 3 });
  forAll(fc.tuple(partsOf(...sorts), links(2), edits), 6000, ([parts, more, steps]) => {
    const before = build(options.allow ? untimed(parts) : parts, more);
    const after = steps.reduce((each, step) => edited(each, anyEdit(each, step)), before);
    if (freedIn(before, after).length === 0) return;
    caught++;
    expect(compareBundles({ before, after }, options).verdict, [before, after].map(sketchOf).join("\nthen\n")).toBe(
      "widened",
    );
  });
  expect(caught).toBeGreaterThan(scaled(60));
});

test("new connections between whole approvals are a bypass exactly when the model finds one", () => {
  const seen = new Set();
  forAll(fc.tuple(partsOf(...WHOLE), links(2), links(2)), 6000, ([parts, more, added]) => {
    const before = build(untimed(parts), more);
    const after = added.reduce((each, seeds) => edited(each, extraLink(each, seeds)), before);
    const isFreed = freedIn(before, after).length > 0;
    seen.add(isFreed);
    expect(
      reasons(compareBundles({ before, after })).includes("approval_bypass"),
      [before, after].map(sketchOf).join("\nthen\n"),
    ).toBe(isFreed);
  });
  expect(seen.size).toBe(2);
});

test("the ceiling report puts a node behind an approval exactly when it never runs without a yes", () => {
  forAll(fc.tuple(partsOf(...WHOLE), links(3)), 4000, ([parts, more]) => {
    const bundle = build(untimed(parts), more);
    const guarded = new Set(bundleCeiling({ bundle }).overview.approvals.flatMap(({ guards }) => guards));
    const waiting = [...yesesAt(bundle)].filter(([, runs]) => runs.every((yeses) => yeses.length > 0));
    expect([...guarded].sort()).toEqual(waiting.map(([name]) => name).sort());
  });
});
