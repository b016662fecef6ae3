import fc from "fast-check";
import jsonPatch from "fast-json-patch";
import { expect, test } from "vitest";
import { applyPatch, compareBundles, decideCall, validateBundle, validatePatch } from "../../../../src/index.js";
import { EVERY_RISK_ALLOWED, expectAccepted, kindsOf } from "../../../support/cases.js";
import { CALLS, decide, holds, isGranted, PERMISSIVENESS, TOOLS } from "../../../support/models/call.js";
import { bundles, edits, fieldEdits, patchFor, withField } from "../../../support/models/policies.js";
import { forAll, SCALE, scaled } from "../../../support/property.js";

const valid = bundles.filter((bundle) => validateBundle({ bundle }).valid);
const resultOf = (bundle, report) =>
  jsonPatch.applyPatch(structuredClone(bundle), report.graph_diff.changes, true).newDocument;
const freedom = (bundle, node_id, call) => PERMISSIVENESS[decide(bundle, { ...call, node_id })];

/** The calls on existing nodes that are easier now. `isExcepted` is the spec's one exception: taking a granted tool. */
function easierCalls(before, after, isExcepted) {
  return Object.entries(before.workflow.nodes).flatMap(([id, node]) =>
    CALLS.filter((call) => freedom(after, id, call) > freedom(before, id, call))
      .filter(({ tool, injected }) => injected || !(isGranted(before, tool) && isExcepted(node)))
      .map((call) => ({ id, ...call })),
  );
}

const heldNone = (node) => !TOOLS.some((tool) => holds(node, tool));

test("the product decides every call as the model does", () => {
  forAll(
    fc.tuple(bundles, fc.constantFrom("plan", "ship"), fc.constantFrom(...CALLS), fc.constantFrom(...CALLS)),
    2000,
    ([bundle, node_id, ...parts]) => {
      const call = { node_id, ...parts[0], ...parts[1] };
      expect(decideCall({ bundle, call }).decision).toBe(decide(bundle, call));
    },
  );
});

test("an accepted patch makes no call easier, and gives a new holder no easier terms", () => {
  let accepted = 0;
  let newHolders = 0;
  forAll(fc.tuple(valid, edits), 600, ([bundle, list]) => {
    const report = validatePatch({ bundle, patch: patchFor(bundle, list) });
    if (!report.valid) return;
    accepted++;
    const after = resultOf(bundle, report);
    expect(easierCalls(bundle, after, heldNone)).toEqual([]);
    for (const id of report.graph_diff.added_nodes) {
      for (const tool of TOOLS.filter((each) => holds(after.workflow.nodes[id], each))) {
        const calls = CALLS.filter((call) => call.tool === tool && !call.injected);
        const holders = Object.keys(bundle.workflow.nodes).filter((other) => holds(bundle.workflow.nodes[other], tool));
        const isNoEasier = (other) => calls.every((call) => freedom(after, id, call) <= freedom(bundle, other, call));
        expect(holders.length > 0 ? holders.some(isNoEasier) : isGranted(bundle, tool)).toBe(true);
        newHolders++;
      }
    }
  });
  expect(Math.min(accepted, newHolders)).toBeGreaterThan(scaled(30));
});

test("an accepted edit of the workflow's own policies makes no call easier", () => {
  let accepted = 0;
  forAll(fc.tuple(valid, fieldEdits), 400, ([before, edit]) => {
    const after = { ...before, workflow: { ...before.workflow, ...withField(before.workflow, edit) } };
    if (!compareBundles({ before, after }, { view: "brief" }).valid) return;
    accepted++;
    expect(easierCalls(before, after, heldNone)).toEqual([]);
  });
  expect(accepted).toBeGreaterThan(scaled(100));
});

test("two accepted patches in a row make no call easier", () => {
  let pairs = 0;
  forAll(fc.tuple(valid, edits, edits), 800, ([first, ...lists]) => {
    let bundle = first;
    for (const list of lists) {
      const report = validatePatch({ bundle, patch: patchFor(bundle, list) });
      if (!report.valid) return;
      bundle = resultOf(bundle, report);
    }
    pairs++;
    expect(easierCalls(first, bundle, () => true)).toEqual([]);
  });
  expect(pairs).toBeGreaterThan(scaled(50));
});

test("a patch and the comparison of its result agree, every witness replays, and every repair passes", () => {
  const kinds = new Set();
  const seen = { witnesses: 0, repairs: 0 };
  const ceilings = fc.constantFrom(
    undefined,
    undefined,
    { tools: ["*"] },
    { tools: ["*"], side_effect_level: "network", workspace_roots: ["/"] },
  );
  forAll(fc.tuple(valid, edits, ceilings), 2500, ([bundle, list, parent_ceiling]) => {
    const report = validatePatch({ bundle, patch: patchFor(bundle, list), parent_ceiling });
    const after = resultOf(bundle, report);
    const comparison = compareBundles({ before: bundle, after, parent_ceiling });
    const essence = ({ verdict, hashes, capability_delta: { widening, allowed } }) => [
      verdict,
      hashes.result,
      [widening, allowed].map((all) => all.map(({ fingerprint }) => fingerprint)),
    ];
    expect(essence(comparison)).toEqual(essence(report));

    for (const { kind, witness, op_index } of report.capability_delta.widening) {
      kinds.add(kind);
      expect(op_index).not.toBeNull();
      if (!witness?.call) continue;
      seen.witnesses++;
      const replayed = [bundle, after].map((each) => decideCall({ bundle: each, call: witness.call }).decision);
      expect(replayed).toEqual([witness.before, witness.after]);
      expect(PERMISSIVENESS[witness.after]).toBeGreaterThan(PERMISSIVENESS[witness.before]);
    }
    if (!report.repair) return;
    seen.repairs++;
    expect(applyPatch({ bundle, patch: report.repair.patch, parent_ceiling }).bundle).not.toEqual(bundle);
  });
  expect(Math.min(seen.witnesses, seen.repairs)).toBeGreaterThan(scaled(200));
  // A shorter run misses the rarest kinds.
  if (SCALE < 1) return;
  const common =
    "tool capability side_effect_level workspace_root read_only_root recursion_limit autonomy_tier approval_required tool_policy argument_constraint tool_definition approval_policy approval_bypass auth_level composition unranked";
  expect([...kinds]).toEqual(expect.arrayContaining(common.split(" ")));
});

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
const reordered = (value) => {
  if (Array.isArray(value)) return value.map(reordered).reverse();
  return value && typeof value === "object"
    ? Object.fromEntries(Object.entries(mapValues(value, reordered)).reverse())
    : value;
};

const DEFAULTS = {
  capability_policy: {
    tools: [],
    capabilities: {},
    workspace_roots: [],
    side_effect_level: null,
    sandbox_profile: "worktree",
    process_sandbox: { read_roots: [] },
    tools_restricted: false,
  },
  approval_policy: {
    rules: [],
    auto_deny: [],
    write_path_allowlist: [],
    allow_external_paths: false,
    repeat_limit: null,
  },
};
const spelledOut = (owner) => ({
  ...owner,
  ...Object.fromEntries(Object.entries(DEFAULTS).map(([key, defaults]) => [key, { ...defaults, ...owner[key] }])),
});

test("a bundle is accepted against itself, with its lists reordered, and with its defaults written out", () => {
  forAll(valid, 400, (before) => {
    const nodes = mapValues(before.workflow.nodes, (node) => ({
      mode: null,
      verify: null,
      model_policy: { native_tool_fallback: "reject" },
      ...spelledOut(node),
    }));
    const written = {
      ...before,
      environment: { worktree_policy: "host_managed" },
      workflow: { ...spelledOut(before.workflow), nodes },
    };
    for (const after of [before, reordered(before), written]) {
      const report = compareBundles({ before, after }, { view: "brief" });
      expectAccepted(report);
      expect(
        [report.capability_delta.narrowing, kindsOf(report.notices)].flat().filter((kind) => kind !== "no_effect"),
      ).toEqual([]);
    }
  });
});

const withoutFirst = (list) => (list?.length > 1 ? list.slice(1) : list);
const TIGHTENINGS = [
  ["capability_policy", "tools", withoutFirst],
  ["capability_policy", "workspace_roots", withoutFirst],
  ["capability_policy", "side_effect_level", () => "read_only"],
  ["capability_policy", "recursion_limit", () => 0],
  ["capability_policy", "capabilities", (all) => (all?.workspace ? { workspace: ["read"] } : all)],
  ["capability_policy", "sandbox_profile", () => "os_hardened"],
  [
    "capability_policy",
    "tool_arg_constraints",
    (list = []) => [...list, { tool: "*", arg_key: "target", arg_patterns: ["unit"] }],
  ],
  ["approval_policy", "auto_deny", (list = []) => [...list, "read_*"]],
  ["approval_policy", "require_approval", () => ["*"]],
  ["approval_policy", "rules", (list = []) => [...list, { ask: "always" }]],
  ["approval_policy", "write_path_allowlist", withoutFirst],
];

test("tightening one limit is no widening", () => {
  forAll(
    fc.tuple(valid, fc.constantFrom("plan", "edit", "ship"), fc.constantFrom(...TIGHTENINGS)),
    1500,
    ([bundle, node_id, [policy, field, tighten]]) => {
      // Harn joins these two lists by equal strings, so there a shorter one may lift the limit.
      if (["workspace_roots", "write_path_allowlist"].includes(field) && bundle.workflow[policy]?.[field]?.length)
        return;
      const node = bundle.workflow.nodes[node_id];
      const operation = {
        op: "update_node_policy",
        node_id,
        policy: withField(node, { policy, field, value: tighten(node[policy]?.[field]) }),
      };
      const report = validatePatch(
        { bundle, patch: { schema_version: 1, id: "tighter", operations: [operation] } },
        { view: "brief", ...EVERY_RISK_ALLOWED },
      );
      expect([report.apply_errors, report.capability_delta.widening]).toEqual([[], []]);
    },
  );
});
