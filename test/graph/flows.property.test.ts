import { hash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compareBundles, validatePatch } from "../../src/index.js";
import {
  EMPTY_SET,
  intersection,
  leastOf,
  singleton,
  spanFor,
  summer,
  union,
  without,
} from "../../src/util/shared-set.js";
import { gainsBetween } from "../support/facts.js";
import { unreviewedIn } from "../support/models/flow.js";
import { change, steps, underNewIds, WORK_TOOLS, workflows } from "../support/models/graphs.js";
import { forAll, scaled } from "../support/property.js";

const checksumOf = (tools) => tools.reduce((sum, tool) => sum + BigInt(`0x${hash("sha256", tool)}`), 0n).toString(16);
const SUBSETS = WORK_TOOLS.reduce((sets, tool) => sets.flatMap((set) => [set, [...set, tool]]), [[]]);
const toolsWith = (checksum) => SUBSETS.find((tools) => checksumOf(tools) === checksum);

test.each([{ work: true }, { work: true, joins: true }])("unreviewed work equals the model (%o)", (options) => {
  const seen = { unreviewed: 0, accepted: 0 };
  const changes = fc.tuple(workflows(options), steps(options, { direct: true }));
  forAll(changes, 4000, ([written, list]) => {
    const { after } = change(written, list);
    const report = compareBundles({ before: written, after }, { view: "brief" });
    const ofKind = (wanted) => report.capability_delta.widening.filter(({ kind }) => kind === wanted);
    const bypassed = ofKind("approval_bypass").map(({ node_id }) => node_id);
    const expected = unreviewedIn(underNewIds(written, report), after, WORK_TOOLS, bypassed);

    const found = gainsBetween(written, after)
      .filter(({ rule }) => rule === "work_unreviewed")
      .flatMap(({ node, follows }) =>
        follows.flatMap(({ tool, checksum }) => toolsWith(checksum).map((earlier) => `${node} ${earlier} ${tool}`)),
      );
    expect(found.sort()).toEqual(expected.sort());
    for (const { node_id, witness } of ofKind("unreviewed_work").filter(({ witness }) => witness)) {
      const { flow, tools } = witness;
      expect(expected).toContain(`${node_id} ${tools.join(" ")}`);
      expect([after.workflow.nodes[flow[0]].tools.includes(tools[0]), flow.at(-1)]).toEqual([true, node_id]);
      const isEdge = (to, at) => after.workflow.edges.some((edge) => edge.from === flow[at] && edge.to === to);
      expect(flow.slice(1).every(isEdge)).toBe(true);
    }
    if (expected.length > 0) seen.unreviewed++;
    if (report.valid) seen.accepted++;
  });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(scaled(20));
});

test("every risk and flow has an operation to blame, so that a repair can drop it", () => {
  const options = { work: true, joins: true };
  const kinds = new Set();
  forAll(fc.tuple(workflows(options), steps(options)), 2000, ([bundle, list]) => {
    const { patch } = change(bundle, list);
    const { widening } = validatePatch({ bundle, patch }, { view: "brief" }).capability_delta;
    const isOurs = ({ kind, risky }) => risky || kind === "unreviewed_work";
    expect(widening.filter((finding) => finding.op_index === null && isOurs(finding))).toEqual([]);
    for (const { kind } of widening) kinds.add(kind);
  });
  expect([...kinds]).toContain("repeat");
});

test("shared sets behave as plain ones do", () => {
  const COUNT = 1100;
  const span = spanFor(COUNT);
  const OPERATIONS = [
    [union, (one, other) => one | other],
    [intersection, (one, other) => one & other],
    [without, (one, other) => one & ~other],
  ];
  const seeds = fc.array(
    fc.array(fc.oneof(fc.nat(COUNT - 1), fc.constantFrom(0, 255, 256, 1024)), { maxLength: 40, size: "max" }),
    { minLength: 2, maxLength: 4 },
  );
  const moves = fc.array(fc.tuple(fc.constantFrom(...OPERATIONS), fc.nat(), fc.nat()), { maxLength: 30, size: "max" });
  forAll(fc.tuple(seeds, moves), 500, ([lists, list]) => {
    const bitsOf = summer(span, (member) => 1n << BigInt(member));
    const sets = lists.map((members) => ({
      set: members.reduce((set, member) => union(set, singleton(member, span)), EMPTY_SET),
      bits: members.reduce((bits, member) => bits | (1n << BigInt(member)), 0n),
    }));
    for (const [[onSets, onBits], ...places] of list) {
      const [one, other] = places.map((place) => sets[place % sets.length]);
      sets.push({ set: onSets(one.set, other.set), bits: onBits(one.bits, other.bits) });
    }
    for (const { set, bits } of sets) {
      expect([bitsOf(set), set === EMPTY_SET]).toEqual([bits, bits === 0n]);
      if (bits > 0n) expect(1n << BigInt(leastOf(set, span))).toBe(bits & -bits);
    }
  });
});
