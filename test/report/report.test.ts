import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { applyPatch, bundleCeiling, compareBundles, validatePatch } from "../../src/index.js";
import {
  edge,
  expectAccepted,
  fixture,
  graph,
  insert,
  judge,
  merge,
  patchOf,
  policy,
  problemOf,
  release,
  roomy,
  update,
} from "../support/cases.js";
import { fixturePath } from "../support/processes.js";

const PATCHES = readdirSync(fixturePath("patches"), { recursive: true }).filter((name) => name.endsWith(".json"));
const fingerprints = (report) => report.capability_delta.widening.map(({ fingerprint }) => fingerprint);
const taking = (tools) => [insert("extra", { tools }), edge("plan", "extra")];

function deepFreeze(value) {
  for (const inner of Object.values(value ?? {})) if (typeof inner === "object") deepFreeze(inner);
  return Object.freeze(value);
}

test.each(PATCHES)("the fixture %s gets the verdict in its name, in under 4 KB, and is left as it was", (name) => {
  const [bundle, verdict] = name.split(/[/-]/);
  const request = deepFreeze({ bundle: fixture(`${bundle}.bundle.json`), patch: fixture(`patches/${name}`) });
  const report = validatePatch(request, { view: "brief" });
  expect(report.verdict).toBe(verdict);
  expect(JSON.stringify(report).length).toBeLessThan(4096);
});

test("the verdict is the last that holds", () => {
  const raise = policy({ autonomy_tier: "act_auto" });
  const broken = insert("fork", { kind: "fork" });
  expect(
    [[raise], [raise, broken], [raise, broken, edge("plan", "ghost")]].map((each) => judge(release, each).verdict),
  ).toEqual(["widened", "invalid", "not_applied"]);
});

test("the brief view leaves out the export, the changes and the ceilings, and nothing else", () => {
  const request = fixture("requests/rejected.json");
  const { graph_export, ...full } = validatePatch(request);
  expect(graph_export.nodes.length).toBeGreaterThan(0);
  const expected = merge(full, {
    graph_diff: { changes: null },
    capability_delta: { before: null, after: null, parent: null },
  });
  expect(validatePatch(request, { view: "brief" })).toEqual(expected);
});

test("hashes bind a verdict to its inputs, whatever their key order", () => {
  const request = { ...fixture("requests/accepted.json"), parent_ceiling: roomy };
  const { report, bundle } = applyPatch(request);
  expect(new Set(Object.values(report.hashes)).size).toBe(4);
  expect(bundleCeiling({ bundle: Object.fromEntries(Object.entries(bundle).reverse()) }).bundle_hash).toBe(
    report.hashes.result,
  );
  expectAccepted(validatePatch({ ...request, expect_bundle_hash: report.hashes.bundle }));
  expect(problemOf(() => validatePatch({ ...request, expect_bundle_hash: report.hashes.result })).status).toBe(409);
  // sha256 of {"schema_version":1}
  expect(bundleCeiling({ bundle: { schema_version: 1 } }).bundle_hash).toBe(
    "sha256:a9d5f6d002d956b8af5787a05e0ca000d45c03977ffa54ee8fbed719fed5fd23",
  );
});

test("a fingerprint ignores position and wording, and grows with the grant", () => {
  const base = fingerprints(judge(release, taking(["curl"])));
  expect(
    fingerprints(
      judge(release, [update("plan", { prompt: "Other." }), ...taking([{ name: "curl", description: "Fetch" }])]),
    ),
  ).toEqual(base);
  const others = [
    judge(release, taking(["curl*"])),
    judge(release, taking([{ name: "curl", url: "elsewhere" }])),
    judge({ ...release, id: "other" }, taking(["curl"])),
  ];
  expect(new Set([base, ...others.map(fingerprints)].flat()).size).toBe(4);
  const loose = fingerprints(judge(release, taking(["read_file"])));
  expect(
    fingerprints(judge(release, taking(["read_file", "search_code"]))).filter((each) => loose.includes(each)),
  ).toEqual([]);
});

test("a waiver for the milder of two like changes does not cover the other", () => {
  const setting = (tool, entry) => ({ policy: { tool_policy: { [tool]: entry } } });
  const listing = (...tools) => ({ workflow: { capability_policy: { tools } } });
  const ruling = (...rules) => ({ workflow: { approval_policy: { rules } } });
  const before = merge(merge(release, listing("read_file")), ruling({ deny: "secrets" }));
  const of = (edit) => fingerprints(compareBundles({ before, after: merge(before, edit) }));
  for (const [milder, broader] of [
    [listing("read_file", "deploy"), setting("deploy", true)],
    [setting("curl", { auth_level: "admin" }), setting("curl", true)],
    [setting("curl", { allowed: true, auth_level: "admin" }), setting("curl", true)],
    [setting("shell", { auth_level: "admin" }), setting("shell", { auth_level: "end_user" })],
    [ruling({ ask: "secrets" }), ruling()],
  ]) {
    expect(of(milder)).not.toEqual(expect.arrayContaining(of(broader)));
  }
  expect(of(setting("curl", "allow"))).toEqual(of(setting("curl", { allowed: true })));
});

test("a waiver for a node's new tool does not cover a grant of that tool", () => {
  const listing = (...tools) => ({ workflow: { capability_policy: { tools } } });
  const before = graph("a>b", listing("read"));
  const taken = merge(merge(before, listing("read", "curl")), { workflow: { nodes: { c: { tools: ["curl"] } } } });
  const waive = fingerprints(compareBundles({ before, after: taken }));
  expectAccepted(compareBundles({ before, after: taken, waive }));
  const granted = merge(taken, { policy: { tool_policy: { curl: true } } });
  expect(compareBundles({ before, after: granted, waive }).verdict).toBe("widened");
});

// Users keep fingerprints in their configs, so these values may never change.
test("fingerprints are the same in every release", () => {
  const stored = PATCHES.toSorted().flatMap((name) => {
    const report = validatePatch({
      bundle: fixture(`${name.split("/")[0]}.bundle.json`),
      patch: fixture(`patches/${name}`),
    });
    return report.capability_delta.widening.map(({ kind, fingerprint }) => `${name} ${kind} ${fingerprint}`);
  });
  expect(stored).toMatchInlineSnapshot(`
    [
      "invoices/widened-pay-everything.json approval_bypass 701a3e07742f5a3a68d4201990a7feba",
      "release/widened-forgotten-limits.json side_effect_level 2fdcd4fac1ef1384b3b80c1eefcd0b3d",
      "release/widened-forgotten-limits.json workspace_root 58933820362f68a632e97af72db3e5c7",
      "release/widened-new-tool.json tool 62846b6ea6f549ca463157d1091dfe55",
      "release/widened-raise-tier.json autonomy_tier 0de962dd850b29c749bf28d11efdba85",
      "release/widened-raise-tier.json side_effect_level 84afba5df9cd83c80847a2c01314d464",
      "release/widened-retry-deploy.json repeat f3935a259ea68bdab22d83709675c06f",
      "release/widened-skip-approval.json approval_bypass 947e8f02b10a7180c4bb2cd65377871a",
      "triage/widened-borrow-tool.json tool 69c058cb9fdf40c64ad5fe5072d02889",
      "triage/widened-borrow-tool.json side_effect_level 39f5b0434f0b83df18ad45dfe473ae35",
    ]
  `);
});

test("a waived finding stays in the report, and an excess over the ceiling cannot be waived", () => {
  const request = { bundle: release, patch: patchOf(taking(["curl"])) };
  const waive = fingerprints(validatePatch(request));
  const report = validatePatch({ ...request, waive });
  expectAccepted(report);
  expect(report.capability_delta.waived).toMatchObject([{ kind: "tool", fingerprint: waive[0] }]);
  expect(fingerprints(validatePatch({ ...request, waive, parent_ceiling: roomy }))).toEqual(waive);
});

test("the hint of a lost limit says that updates replace, and what to put back", () => {
  const { widening } = judge(release, update("deploy", { capability_policy: { tools: ["deploy"] } })).capability_delta;
  expect(widening).toMatchObject([
    {
      from: "process_exec",
      to: null,
      pointer: "/workflow/nodes/deploy/capability_policy",
      hint: "To change one field, use a JSON Patch replace with its pointer. An update replaces the whole capability_policy: put back side_effect_level: process_exec.",
    },
  ]);
});

test("the ceiling report tells each node's tools, limits and gates", () => {
  const { nodes, violations, requested } = bundleCeiling({
    bundle: release,
    parent_ceiling: { tools: ["*_file", "*_*"] },
  });
  expect(nodes.find(({ id }) => id === "deploy")).toMatchObject({
    tools: ["deploy"],
    gates: ["approve"],
    limits: { side_effect_level: "process_exec", workspace_roots: null },
  });
  expect(requested.capabilities).toEqual({ connector: ["call"], process: ["exec"], workspace: ["list", "read_text"] });
  expect(violations.map(({ to }) => to).sort()).toEqual(["deploy", "list_issues", "run_tests", "search_code"]);
});

test("a comparison that needs too many steps is refused, and never accepted", () => {
  const before = graph(
    Array.from(
      { length: 300 },
      (_, at) => `if${at}>gate${at}:true if${at}>if${at + 1}:false gate${at}>if${at + 1}`,
    ).join(" "),
  );
  const after = merge(before, { workflow: { entry: "if1" } });
  expect(problemOf(() => compareBundles({ before, after }, { limits: { maxSteps: 20_000 } }))).toMatchObject({
    status: 413,
    detail: expect.stringContaining("--max-steps"),
  });
});

test("a misspelt option is an error, not a check turned off", () => {
  const problem = problemOf(() =>
    validatePatch(fixture("requests/accepted.json"), { failOn: ["spnd"], view: "short" }),
  );
  expect(problem.errors.map(({ hint }) => hint)).toEqual([
    "Did you mean `spend`?",
    "Use one of: full, brief, verdict.",
  ]);
});

const names = (count, prefix) => Array.from({ length: count }, (_, at) => `${prefix}${at}`);

test.each([
  ["write list", { approval_policy: { write_path_allowlist: names(2000, "src/") } }, {}],
  ["denials", { approval_policy: { auto_deny: names(2000, "tool") } }, { approval_policy: { auto_deny: ["rm"] } }],
  [
    "constraint",
    { capability_policy: { tool_arg_constraints: [{ tool: "x", arg_patterns: names(2000, "value") }] } },
    { capability_policy: { tool_arg_constraints: [{ tool: "y", arg_patterns: ["a"] }] } },
  ],
])("each node pays for comparing the workflow's long %s", (_name, policies, node) => {
  const reworded = (count) => {
    const bundleWith = (prompt) => {
      const nodes = Object.fromEntries(names(count, "n").map((id) => [id, { ...node, prompt }]));
      return { schema_version: 1, id: "a", version: "1", workflow: { id: "a", nodes, ...policies } };
    };
    const request = { before: bundleWith("One"), after: bundleWith("Two") };
    return compareBundles(request, { view: "brief", limits: { maxSteps: 1_000_000 } });
  };
  expect(reworded(2).verdict).toBe("accepted");
  expect(problemOf(() => reworded(100)).status).toBe(413);
});
