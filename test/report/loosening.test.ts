import { expect, test } from "vitest";
import { patternEntriesOf } from "../../src/ci/patterns.js";
import { looseningSentence, looseningsOf } from "../../src/report/loosening.js";

// Here a ceiling is written in place of its path, and stands for itself.
const rulesOf = (config) => ({ config, ceilings: { get: (ceiling) => ceiling }, patterns: patternEntriesOf(config) });
const entries = (workflows, top = {}) => ({ ...top, workflows });
const between = (was, is) => looseningsOf(rulesOf(was), rulesOf(is));
const waiver = (expires?) => ({ waivers: [{ fingerprint: "f", reason: "Agreed", expires }] });
const bounding = (...tools) => ({ ceiling: { tools } });
const allowing = (...tools) => ({ ceiling: { tools }, allow_within_ceiling: true });
const imported = { pattern: "**", from: "salvor" };

test.each([
  ["adds 1 waiver", {}, waiver()],
  ["makes 1 waiver last longer", waiver("2027-01-01"), waiver("2027-01-02")],
  ["makes 1 waiver last longer", waiver("2027-01-01"), waiver()],
  ["adds the reviewer release-owner", {}, { reviewers: { "release-owner": "key" } }],
  ["adds the routine tool kb_*", { tools: { routine: ["kb_read"] } }, { tools: { routine: ["kb_*"] } }],
  ["no longer marks read_* as private", { tools: { private: ["read_*"] } }, { tools: { private: ["read_vault"] } }],
  ["no longer marks upload as outward", { tools: { outward: ["upload"] } }, {}],
  [
    "no longer protects the step audit",
    { protect: { release: ["audit", "ship"] } },
    { protect: { release: ["ship"] } },
  ],
  ["drops spend from fail_on", { fail_on: ["spend", "model"] }, { fail_on: ["model"] }],
  ["drops the pattern b/*", { bundles: ["a/*", "b/*"] }, { bundles: ["a/*"] }],
  ['adds the exclusion "!a/old/*"', { bundles: ["a/**"] }, { bundles: ["a/**", "!a/old/*"] }],
  ["allows the risk repeat", {}, { allow: ["repeat"] }],
  ["allows the risk repeat", { allow: ["repeat"], fail_on: ["risky"] }, { allow: ["repeat"] }],
  ["lets the ceiling allow read", bounding("read"), allowing("read")],
  ["lets the ceiling allow shell", allowing("read"), allowing("read", "shell")],
  ["raises the ceiling to cover shell", bounding("read"), bounding("read", "shell")],
  [
    "raises the ceiling to cover network",
    { ceiling: { side_effect_level: "none" } },
    { ceiling: { side_effect_level: "network" } },
  ],
  ["lifts the ceiling's bound on tools", bounding("read"), {}],
  ["lets reviewers approve their own proposals", {}, { self_approval: true }],
  ["drops hold_all, for prod-*", entries({ "prod-*": { hold_all: true } }), {}],
  ["drops hold_all", entries({ "*": { hold_all: true } }), entries({ "*": { hold_all: false } })],
  ["allows the risk provider, for scratch", {}, entries({ scratch: { allow: ["provider"] } })],
  ["adds the routine tool search, for *-eu", {}, entries({ "*-eu": { tools: { routine: ["search"] } } })],
  ["drops text from fail_on, for refunds", entries({ refunds: { fail_on: ["text"] } }), {}],
  ["lifts the ceiling's bound on tools, for refunds", entries({ refunds: bounding("read") }), {}],
  [
    "raises the ceiling to cover shell, for refunds",
    entries({ refunds: bounding("read") }, bounding("read", "shell")),
    bounding("read", "shell"),
  ],
  [
    "drops hold_all, for prod-*",
    entries({ "prod-*": { hold_all: true } }),
    entries({ "prod-eu*": { hold_all: true } }),
  ],
  [
    "allows the risk provider, for scratch*-eu",
    entries({ "scratch*": { allow: ["provider"] }, "*-eu": { fail_on: ["provider"] } }),
    entries({ "scratch*": { allow: ["provider"] } }),
  ],
  ["edits or drops the policy for a/*.toml", entries({ "a/*.toml": { fail_on: ["provider"] } }), {}],
  ["lifts the ceiling's bound on tools", { ceiling: { tools_restricted: true } }, {}],
])("a config that %s is looser, and the reverse is not", (phrase, tight, loose) => {
  expect(looseningSentence(between(tight, loose))).toBe(`This change loosens the config: it ${phrase}.`);
  expect([between(loose, tight), between(loose, loose)]).toEqual([[], []]);
});

test.each([
  ["a key is replaced", { reviewers: { "release-owner": "old" } }, { reviewers: { "release-owner": "new" } }],
  ["a ceiling that allows comes or goes", {}, allowing("read")],
  ["a pattern's runtime changes", { bundles: ["**"] }, { bundles: [imported] }],
  ["patterns of two runtimes change places", { bundles: ["a/*", imported] }, { bundles: [imported, "a/*"] }],
])("it is looser both ways when %s", (_name, one, other) => {
  expect([between(one, other).length, between(other, one).length]).toEqual([1, 1]);
});

test("a key that matches only the id that is tried hides nothing", () => {
  const held = { hold_all: true };
  expect(between(entries({ "prod-*": held }), entries({ "prod-?": held }))).toEqual(["drops hold_all, for prod-*"]);
});

test("a rule that moves between the top level and an entry for all, or to a wider key, loosens nothing", () => {
  const rule = { fail_on: ["text"], tools: { routine: ["search"] } };
  expect([between(rule, entries({ "*": rule })), between(entries({ "*": rule }), rule)]).toEqual([[], []]);
  expect(between(entries({ "prod-a": { hold_all: true } }), entries({ "prod-*": { hold_all: true } }))).toEqual([]);
});

test("a risk that leaves fail_on still rejects, so that loosens nothing", () => {
  expect(between({ fail_on: ["risky", "repeat"] }, {})).toEqual([]);
});

test("order, wording and a default that is written out loosen nothing", () => {
  const was = { fail_on: ["spend", "model"], ...waiver() };
  const is = {
    fail_on: ["model", "spend"],
    bundles: ["b/*", "**/*.bundle.json"],
    waivers: [{ fingerprint: "f", reason: "Other" }],
  };
  expect(between(was, is)).toEqual([]);
});
