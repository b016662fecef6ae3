import { expect, test } from "vitest";
import { patternEntriesOf } from "../../src/ci/patterns.js";
import { looseningSentence, looseningsOf } from "../../src/report/loosening.js";

const rulesOf = ({ ceiling, ...config }) => ({ config, ceiling, patterns: patternEntriesOf(config) });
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
