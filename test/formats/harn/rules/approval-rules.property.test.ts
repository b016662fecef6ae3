import fc from "fast-check";
import { expect, test } from "vitest";
import { graph, onNode } from "../../../support/cases.js";
import { rulesBrokenBy } from "../../../support/facts.js";
import { CALLS, isEasier, winnerOf } from "../../../support/models/rule.js";
import { forAll, scaled } from "../../../support/property.js";

const maybe = (arbitrary, weight = 1) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight }, { arbitrary, weight: 1 });
const pattern = fc.constantFrom("ship_a", "ship_b", "read_a", "ship_*", "*_a", "*");

const PARTS = {
  action: fc.constantFrom("deny", "ask", "ask", "allow"),
  source: fc.constantFrom(undefined, undefined, "user", "mode", "mode"),
  match: fc.record({
    tool: fc.oneof(pattern, pattern, fc.tuple(pattern, pattern), fc.constant(undefined)),
    path: maybe(fc.constantFrom("keys/a", "keys/*"), 3),
    repeat_at_least: maybe(fc.constantFrom(2, 3), 5),
  }),
  approval: maybe(fc.constantFrom({ reviewers: ["owner"] }, { reviewers: ["bot"] }, { grant_options: ["once"] })),
};
const rule = fc.record(PARTS);
const SETTINGS = {
  auto_deny: maybe(fc.tuple(pattern), 5),
  require_approval: maybe(fc.tuple(pattern), 3),
  repeat_limit: maybe(fc.constantFrom(1, 2), 5),
};
const policy = (most) => fc.record({ rules: fc.array(rule, { maxLength: most }), ...SETTINGS });
const oneField = (fields) => fc.oneof(...Object.entries(fields).map(([key, value]) => fc.record({ [key]: value })));

const edit = fc.record({
  step: fc.constantFrom("add", "add", "drop", "move", "change", "change", "set"),
  owner: fc.constantFrom(0, 1, 1),
  at: fc.nat(3),
  rule,
  part: oneField(PARTS),
  setting: oneField(SETTINGS),
});

function edited(policies, { step, owner, at, rule: added, part, setting }) {
  const { rules } = policies[owner];
  const old = rules[at % rules.length];
  const others = rules.filter((each) => each !== old);
  const edits = {
    add: { rules: rules.toSpliced(at, 0, added) },
    drop: { rules: others },
    move: { rules: old ? [old, ...others] : rules },
    change: { rules: rules.map((each) => (each === old ? { ...old, ...part } : each)) },
    set: setting,
  };
  return policies.with(owner, { ...policies[owner], ...edits[step] });
}

function bundleOf([ofWorkflow, ofNode]) {
  const bundle = graph("a>b", onNode("a", { tools: ["*"], approval_policy: ofNode }));
  bundle.workflow.approval_policy = ofWorkflow;
  return JSON.parse(JSON.stringify(bundle));
}

const policies = fc.tuple(policy(1), policy(3));

test("an accepted change to the rules makes no call easier, and keeps each call's reviewers", () => {
  const seen = { accepted: 0, easier: 0, outranking: 0 };
  forAll(fc.tuple(policies, fc.array(edit, { minLength: 1, maxLength: 2 })), 6000, ([before, edits]) => {
    const after = edits.reduce(edited, before);
    const broken = rulesBrokenBy(bundleOf(before), bundleOf(after));
    const easier = CALLS.filter((call) => isEasier(winnerOf(before, call), winnerOf(after, call)));
    if (broken.length === 0) expect(easier).toEqual([]);
    if (broken.length === 0) seen.accepted++;
    if (easier.length > 0) seen.easier++;
    if (easier.length > 0 && broken.every((each) => each.startsWith("ask_outranks"))) seen.outranking++;
  });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(scaled(60));
});

const SHORT_FORMS = { deny: "deny", ask: "require_approval", allow: "allow" };
const respelt = ({ action, match: { tool, path, repeat_at_least }, ...rest }) => ({
  id: "respelt",
  reason: "Another reason.",
  [SHORT_FORMS[action]]: { tools: [tool ?? []].flat().reverse(), paths: path, repeat_count_gte: repeat_at_least },
  ...rest,
});

test("respelling every rule changes nothing, and a new deny of the policy's anywhere is accepted", () => {
  forAll(fc.tuple(policies, PARTS.match, fc.nat(3)), 2000, ([before, match, at]) => {
    const after = before.map((each) => ({ ...each, rules: each.rules.map(respelt).toSpliced(at, 0, { deny: match }) }));
    expect(rulesBrokenBy(bundleOf(before), bundleOf(after))).toEqual([]);
  });
});
