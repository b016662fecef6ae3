import { describe, expect, test } from "vitest";
import { kindOf, RULES } from "../../../../src/formats/harn/rules/index.js";
import { compareBundles } from "../../../../src/index.js";
import { WIDENINGS } from "../../../../src/schema/kinds.js";
import { EVERY_RISK_ALLOWED, expectAccepted, kindsOf, merge, release, widenings } from "../../../support/cases.js";
import { gainsBetween } from "../../../support/facts.js";
import { ONLY_N8N } from "../../../support/n8n.js";
import { BOTH_WAYS, LABELS, PAIRS, TRIPLES, UNKNOWN_VALUES } from "./rules.js";

const compare = (from, to) =>
  compareBundles({ before: merge(release, from), after: merge(release, to) }, { ...LABELS, ...EVERY_RISK_ALLOWED });
const factsOf = (from, to) => gainsBetween(merge(release, from), merge(release, to), LABELS);

const ROWS = [
  ...PAIRS,
  ...BOTH_WAYS.map(([rule, kind, name, edit]) => [rule, kind, name, {}, edit]),
  ...TRIPLES,
  ...UNKNOWN_VALUES,
];

test.each(ROWS)("%s rejects as %s: %s", (rule, kind, _name, narrow, wide) => {
  expect(factsOf(narrow, wide).map((gain) => [gain.rule, kindOf(gain)])).toContainEqual([rule, kind]);
  const report = compare(narrow, wide);
  expect([report.valid, widenings(report)]).toEqual([false, expect.arrayContaining([kind])]);
});

describe("its twin", () => {
  test.each(PAIRS)("%s, %s: %s, the other way, is accepted", (_rule, kind, _name, narrow, wide) => {
    const report = compare(wide, narrow);
    expectAccepted(report);
    if (kind !== "unranked") expect(kindsOf(report.capability_delta.narrowing)).toContain(kind);
  });

  test.each(BOTH_WAYS)("%s, %s: %s is rejected both ways", (_rule, kind, _name, edit) => {
    expect(widenings(compare({}, edit))).toEqual([kind]);
    expect(widenings(compare(edit, {}))).toEqual([kind]);
  });

  test.each(TRIPLES)("%s, %s: %s, done harmlessly, is accepted", (_rule, _kind, _name, narrow, _wide, twin) => {
    expectAccepted(compare(narrow, twin));
  });

  test.each(UNKNOWN_VALUES)("%s, %s: %s, left alone, is no gain", (_rule, _kind, _name, edit, fix) => {
    expect(widenings(compare(edit, fix))).toEqual(["unranked"]);
    const beside = { policy: { tool_policy: { rm: false } }, metadata: { patchgate: { budgets: { max_depth: 1 } } } };
    expect(factsOf(edit, merge(merge(edit, beside), { workflow: { approval_policy: { auto_deny: ["rm"] } } }))).toEqual(
      [],
    );
  });
});

test("the rows cover every rule, and every kind in the registry", () => {
  // One needs a ceiling and one a repository, and each is tested with the others that do.
  const rules = new Set([...ROWS.map(([rule]) => rule), "still_beyond_ceiling", "moved_out_of_patterns"]);
  expect([...rules].sort()).toEqual(Object.keys(RULES).sort());
  // No format's rule finds held_by_policy.
  expect([...new Set(ROWS.map(([, kind]) => kind)), "held_by_policy", ...ONLY_N8N.widenings].sort()).toEqual(
    Object.keys(WIDENINGS).sort(),
  );
});

// Users keep fingerprints in their configs. The stored file may gain lines, and may never change one.
test("a widening's fingerprint is the same in every release", async () => {
  const lines = ROWS.flatMap(([, , name, narrow, wide]) =>
    compare(narrow, wide).capability_delta.widening.map(({ kind, fingerprint }) => `${fingerprint} ${kind}: ${name}\n`),
  );
  await expect(lines.join("")).toMatchFileSnapshot("stored/widenings.txt");
});

function textOf({ kind, detail, pointer, from, to, hint, witness }) {
  const values = `${pointer}: ${JSON.stringify(from)} → ${JSON.stringify(to)}`;
  return [`[${kind}] ${detail}`, values, hint, witness && JSON.stringify(witness)].filter(Boolean).join("\n    ");
}

// This one may change, and shows a reviewer each sentence that does.
test("each row's findings read as they are stored", async () => {
  const blocks = ROWS.map(([rule, , name, narrow, wide]) => {
    const gains = compare(narrow, wide).capability_delta.widening.map(textOf);
    const losses = compare(wide, narrow).capability_delta.narrowing.map(({ detail }) => `Undone: ${detail}`);
    return `${[`${rule}: ${name}`, ...gains, ...losses].join("\n  ")}\n`;
  });
  await expect(blocks.join("\n")).toMatchFileSnapshot("stored/findings.txt");
});
