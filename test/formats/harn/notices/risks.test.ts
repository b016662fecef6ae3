import { describe, expect, test } from "vitest";
import { compareBundles, validatePatch } from "../../../../src/index.js";
import {
  capsule,
  edge,
  expectAccepted,
  graph,
  insert,
  judge,
  merge,
  onNode,
  patchOf,
  problemOf,
  release,
  remove,
  renamed,
  risksIn,
  roomy,
  unlink,
  update,
} from "../../../support/cases.js";
import { all } from "../rules/clauses.js";

// Each row is a name, a bundle, a patch or a second bundle, and exactly the risks, as "kind node". Twins stand side by side.

function risksAre(_name, before, change, expected) {
  const report = Array.isArray(change) ? judge(before, change) : compareBundles({ before, after: change });
  expect(report.capability_delta.widening.map(({ kind, node_id }) => `${kind} ${node_id ?? "-"}`)).toEqual(expected);
  expect([report.valid, risksIn(report).length]).toEqual([expected.length === 0, expected.length]);
}

const shipping = (side_effect_level?) => ({ kind: "agent", capability_policy: { tools: ["ship"], side_effect_level } });
const shipper = onNode("ship", shipping());
const listing = (...approval_required) => ({ policy: { approval_required } });
const after = (from, node) => [insert("extra", node), edge(from, "extra")];

describe("a check", () => {
  const checked = (branch, ...edits) => graph(`s>test test>tell${branch} tell>ship`, all(shipper, ...edits));
  const round = [edge("s", "tell")];
  const skipped = ["skipped_check tell"];
  const passed = checked(":passed");
  test.each([
    ["with a passing edge", passed, round, skipped],
    ["of kind verify", checked("", onNode("test", { kind: "verify" })), round, skipped],
    ["that sets verify", checked("", onNode("test", { verify: { command: "make" } })), round, skipped],
    ["that is listed", checked("", listing("test")), round, skipped],
    ["is no plain step", checked(""), round, []],
    ["goes on from its failure", passed, [edge("test", "tell", "verify_fail")], skipped],
    ["goes back from its failure", passed, [edge("test", "s", "verify_fail")], []],
    ["is removed", passed, [remove("test"), ...round], skipped],
    [
      "lets its failure fall through",
      graph("s>test test>ship test>s:failed", all(shipper, listing("test"))),
      [unlink("test", "s", "failed")],
      ["skipped_check ship"],
    ],
    ["guards no tool", graph("s>test test>tell:passed"), round, []],
    ["guards only what could run anyway", graph("s>test test>tell:passed tell>ship s>ship", shipper), round, []],
    ["guards a gate", graph("s>test test>gate:passed gate>end"), [edge("s", "gate")], ["skipped_check gate"]],
    ["is ahead of a new holder", passed, after("tell", shipping()), []],
    ["is skipped by a new holder", passed, after("s", shipping()), ["skipped_check extra"]],
    [
      "was skipped by another holder",
      merge(graph("s>test test>ship:passed s>ship2", shipper), onNode("ship2", shipping())),
      after("s", shipping()),
      [],
    ],
  ])("%s", risksAre);

  test("that is skipped with a gate is only a bypass", () => {
    const report = judge(graph("s>test test>gate:passed gate>ship", shipper), edge("s", "ship"));
    expect([report.verdict, report.notices]).toEqual(["widened", []]);
  });
});

describe("a loop", () => {
  const gated = (level?) => graph("s>gate gate>ship ship>tell", onNode("ship", shipping(level)));
  const looping = graph("s>gate gate>ship ship>ship:failed", shipper);
  test.each([
    ["behind the gate", gated(), [edge("tell", "ship")], ["repeat ship"]],
    ["through the gate", gated(), [edge("tell", "gate")], []],
    [
      "through a new gate, which gives no pass",
      gated(),
      [...after("tell", { kind: "approval" }), edge("extra", "ship")],
      ["repeat ship"],
    ],
    ["of a reader", gated("read_only"), [edge("tell", "ship")], []],
    [
      "of a holder that newly claims to read",
      gated(),
      [edge("tell", "ship"), update("ship", { capability_policy: shipping("read_only").capability_policy })],
      ["approved_step ship", "repeat ship"],
    ],
    ["ahead of the gate", graph("ship>gate gate>tell", shipper), [edge("ship", "ship")], []],
    ["that was there", looping, [...after("ship", {}), edge("extra", "ship")], []],
    [
      "that a new holder joins, with an attempt of its own",
      looping,
      [...after("ship", shipping()), edge("extra", "ship")],
      ["repeat extra", "repeat extra"],
    ],
  ])("%s", risksAre);
});

describe("a gate", () => {
  const gated = graph("s>gate gate>end");
  const changed = ["gate_changed gate"];
  test.each([
    ...["task_label", "prompt", "system"].map((field) => [
      `has another ${field}`,
      gated,
      [update("gate", { [field]: "A dry run?" })],
      changed,
    ]),
    ["has a capsule", gated, [capsule("ask", "gate", "A dry run?")], changed],
    [
      "has another approval_prompt",
      gated,
      merge(gated, onNode("gate", { metadata: { approval_prompt: "A dry run?" } })),
      changed,
    ],
    ["has another id", gated, renamed(gated, { gate: "sign" }), ["gate_changed sign"]],
    ...[{ task_label: "Go?" }, { prompt: "Go?" }, { system: "Go?" }, { metadata: { approval_prompt: "Go?" } }].map(
      (words) => {
        const worded = merge(gated, onNode("gate", words));
        return [`has another id, and a ${Object.keys(words)}`, worded, renamed(worded, { gate: "sign" }), []];
      },
    ),
    ["is gone", gated, [remove("gate"), remove("end")], changed],
    ["has another model", gated, [update("gate", { model_policy: { model: "large" } })], []],
    ["is new", gated, [insert("ok", { kind: "approval", task_label: "Go?" }), edge("s", "ok")], []],
  ])("%s", risksAre);
});

describe("a node without tools", () => {
  const telling = onNode("tell", { kind: "notification" });
  const gated = graph("s>gate gate>tell", telling);
  const dormant = merge(gated, onNode("spare", { kind: "subagent" }));
  const unguarded = ["unguarded_node extra"];
  test.each([
    ["is like a guarded one", gated, after("s", { kind: "notify" }), unguarded],
    ["is like a listed one", graph("s>tell", all(telling, listing("tell"))), after("s", { kind: "notify" }), unguarded],
    ["is behind the gate too", gated, after("tell", { kind: "notify" }), []],
    ["is like a guarded holder only", graph("s>gate gate>ship", shipper), after("s", { kind: "agent" }), []],
    ...["agent", "stage", "subagent", "worker"].map((kind) => [
      `is an ${kind}, which acts only through tools`,
      graph("s>gate gate>think", onNode("think", { kind })),
      after("s", { kind }),
      [],
    ]),
    ["only waits", graph("s>gate gate>pause", onNode("pause", { kind: "wait" })), after("s", { kind: "wait" }), []],
    ["calls a connector", gated, after("s", { kind: "connector" }), unguarded],
    ["calls one where there is no gate", graph("s>tell"), after("s", { kind: "connector" }), []],
    ["wakes ahead of the gate", dormant, [edge("s", "spare")], ["unguarded_node spare"]],
    ["wakes behind it", dormant, [edge("tell", "spare")], []],
    ["was the last guarded one", gated, [remove("tell")], ["unguarded_node tell"]],
    ["was one of two", graph("s>gate gate>a gate>b"), [remove("a")], []],
    ["was not guarded", graph("s>gate gate>end s>a"), [remove("a")], []],
  ])("%s", risksAre);
});

describe("a provider", () => {
  const provided = (provider) => ({ model_policy: { provider } });
  const bundle = graph("a>b", onNode("a", provided("alpha")));
  test.each([
    ["is new", bundle, [update("b", provided("beta"))], ["provider b"]],
    ["is another node's", bundle, [update("b", provided("alpha"))], []],
  ])("%s", risksAre);
});

test("a new holder's caps are spend, if they are above those of each holder that covers it", () => {
  const capped = (max_iterations, level?) => ({ ...shipping(level), model_policy: { max_iterations } });
  const noticesOf = (other, caps) =>
    judge(graph("a>b", all(onNode("a", capped(5)), onNode("b", other))), after("b", capped(caps))).notices.map(
      ({ kind }) => kind,
    );
  expect([noticesOf({}, 5), noticesOf({}, 6), noticesOf({}, null)]).toEqual([[], ["spend"], ["spend"]]);
  expect([noticesOf(capped(9), 6), noticesOf(capped(9, "read_only"), 6)]).toEqual([[], ["spend"]]);
});

describe("a risk", () => {
  const request = { bundle: release, patch: patchOf(update("approve", { task_label: "Acknowledge" })) };
  const allow = ["gate_changed"];

  test("rejects, as no other notice does, and a person can waive it", () => {
    const report = validatePatch(request);
    expect(report).toMatchObject({
      verdict: "widened",
      checked: { allow: [], fail_on: [] },
      capability_delta: { widening: [{ kind: "gate_changed", risky: true, op_index: 0 }] },
      notices: [{ kind: "text", risky: false }],
    });
    const waive = report.capability_delta.widening.map(({ fingerprint }) => fingerprint);
    expectAccepted(validatePatch({ ...request, waive }));
  });

  test("stays a notice if its kind is allowed, and no other kind does", () => {
    expect(validatePatch(request, { allow })).toMatchObject({
      valid: true,
      checked: { allow },
      notices: [{ kind: "gate_changed", risky: true }, { kind: "text" }],
    });
    expect(validatePatch(request, { allow: ["repeat"] }).valid).toBe(false);
  });

  test.each(["gate_changed", "risky"])("rejects under fail_on %s, even if it is allowed", (word) => {
    expect(validatePatch(request, { allow, failOn: [word] }).valid).toBe(false);
  });

  test.each(["tool", "text", "risky"])("is all that can be allowed, and %s is not one", (word) => {
    expect(problemOf(() => validatePatch(request, { allow: [word] }))).toMatchObject({ status: 400 });
  });

  test("lies in a command that a ceiling allows, and allowing it lets no other command through", () => {
    const edit = {
      before: release,
      after: merge(release, { environment: { command_gates: ["make test", "make x"] } }),
    };
    const options = { allow: ["command_gate"] };
    expect(compareBundles({ ...edit, parent_ceiling: roomy }).capability_delta).toMatchObject({
      allowed: [{ kind: "command_gate" }],
      widening: [{ kind: "command_gate", risky: true }],
    });
    expectAccepted(compareBundles({ ...edit, parent_ceiling: roomy }, options));
    expect(compareBundles(edit, options).capability_delta.widening).toMatchObject([{ risky: false }]);
  });

  test("is left out of a repair", () => {
    const operations = [update("plan", { prompt: "Plan twice." }), edge("deploy", "deploy", "failed")];
    expect(judge(release, operations).repair.patch.operations).toEqual(operations.slice(0, 1));
  });
});
