import { expect, test } from "vitest";
import { settingsOf } from "../../src/report/options.js";
import { reviewEdit, reviewNewBundle } from "../../src/report/review.js";
import { renamed } from "../support/cases.js";
import { flow } from "../support/flows.js";
import * as n8n from "../support/n8n.js";

const takenIn = (before, after) => reviewEdit({ before, after }, settingsOf()).takenIn();
const level = (side_effect_level) => ({ capability_policy: { side_effect_level } });

test.each([
  [
    "a new gate",
    flow("s>gate gate>send:approved send>pay"),
    ['gate is a new approval step, which later changes can count on. It asks "Go ahead?".'],
  ],
  [
    "a step that has become a gate",
    flow("s>send send>pay", { s: { metadata: { human_gate: true } } }),
    ["s is a new approval step, which later changes can count on."],
  ],
  ["a removed step", flow("s>send"), ["pay is removed. It used pay."]],
  ["one that is cut off", flow("s>send pay>pay"), ["pay is cut off, and no longer runs. It used pay."]],
  ["one that is stripped", flow("s>send send>pay", { pay: { tools: null } }), ["pay loses pay."]],
  [
    "two that are lowered",
    flow("s>send send>pay", { send: level("read_only"), pay: level("network") }),
    ["pay is lowered from no limit to network.", "send is lowered from network to read_only."],
  ],
  ["a rename", renamed(flow("s>send send>pay"), { pay: "settle" }), []],
  ["other words", flow("s>send send>pay", { pay: { task_label: "Pay up" } }), []],
  ["a raised level, which is a reason", flow("s>send send>pay", { send: level("desktop_control") }), []],
])("an approval takes in %s", (_name, after, sentences) => {
  expect(takenIn(flow("s>send send>pay"), after)).toEqual(sentences);
});

test("a step that only read, and a gate that was there, are not told", () => {
  expect(takenIn(flow("s>look look>gate gate>pay:yes"), flow("s>gate gate>pay:yes"))).toEqual([]);
  expect(reviewNewBundle({ after: flow("s>gate gate>pay:yes") }, settingsOf()).takenIn()).toEqual([]);
});

test("in n8n it is a new approval, and an action that is removed, disabled or only reads", () => {
  const { edited, payout, stock } = n8n;
  const asking = [
    n8n.between("Save", "Tell", n8n.ask("Ask")),
    n8n.between("Ask", "Tell", n8n.node("Yes", "if@2.2", n8n.APPROVED)),
  ];
  expect(takenIn(stock, edited(stock, asking))).toEqual([
    "Yes is a new approval step, which later changes can count on.",
  ]);
  expect(takenIn(payout, edited(payout, n8n.drop("Receipt")))).toEqual([
    "Receipt is removed. It used gmail.message.send.",
  ]);
  expect(takenIn(payout, edited(payout, n8n.change("Receipt", { disabled: true })))[0]).toContain("no longer runs");
  expect(takenIn(payout, edited(payout, n8n.set("Receipt", { operation: "getAll" })))).toEqual([
    "Receipt loses gmail.message.send.",
  ]);
  expect(takenIn(payout, edited(payout, n8n.rename("Receipt", "Thanks")))).toEqual([]);
});
