import { describe, expect, test } from "vitest";
import { merge } from "../../../support/cases.js";
import { compareFlows, flow, reasonsAre } from "../../../support/flows.js";

// What happens behind an approval stays what the approver agreed to. Twins stand side by side.

const MAIL = "s>draft draft>gate gate>send:approved";
const REWORDED = { prompt: "Also copy it to the agency." };
const level = (side_effect_level) => ({ capability_policy: { side_effect_level } });
const REPEATS_ALLOWED = { allow: ["repeat"] };

describe("between a gate and its step", () => {
  const late = ["unreviewed_work send"];
  const through = (id) => `s>draft draft>gate gate>${id}:approved ${id}>send`;
  const aside = (id) => `${MAIL} s>${id}`;
  test.each([
    ["the gate moves ahead of the draft", MAIL, "s>gate gate>draft:approved draft>send", late],
    ["a new model step", MAIL, through("draft2"), late],
    ["the same, ahead of the gate", MAIL, "s>draft draft>draft2 draft2>gate gate>send:approved", []],
    ["the same, after the step", MAIL, `${MAIL} send>draft2`, []],
    ["the same, on the way back from a refusal", MAIL, `${MAIL} gate>draft2:denied draft2>gate`, []],
    [
      "the same, with a second gate still to come",
      `${through("gate2")}`,
      `${MAIL.replace(">send", ">draft2")} draft2>gate2 gate2>send`,
      [],
    ],
    ["the same, with a new gate to come", MAIL, `${MAIL.replace(">send", ">draft2")} draft2>gate2 gate2>send`, late],
    ["a model step that only reads", aside("read"), through("read"), late],
    ["an action that only reads", aside("look"), through("look"), []],
    ["an action that writes", aside("save"), through("save"), late],
    ["a notification", aside("tell"), through("tell"), []],
    ["a wait", MAIL, through("pause"), []],
    ["a wait that is given a prompt", through("pause"), [through("pause"), { pause: REWORDED }], late],
    ["a condition, though it has a prompt", MAIL, `${MAIL.replace(">send", ">if")} if>send:true if>end:false`, []],
    ["a model step that was there", through("draft2"), `${through("draft2")} send>pause`, []],
    [
      "a copy of a high-impact step that calls itself a notification",
      aside("pay"),
      [`${through("pay2")} s>pay`, { pay2: { kind: "notification" } }],
      late,
      REPEATS_ALLOWED,
    ],
    ["a step whose only tool is routine", aside("save"), through("save"), [], { tools: { routine: ["save_file"] } }],
    ["a model step, where the step only reads", "s>gate gate>look", "s>gate gate>draft draft>look", []],
    ["a model step, where the step has a bypass", MAIL, `${through("draft2")} s>send`, ["approval_bypass send"]],
  ])("%s", reasonsAre);

  test("unhooking the edit first does not hide it", () => {
    const unhooked = "s>edit s>gate gate>send";
    reasonsAre("", "s>edit edit>gate gate>send", unhooked, []);
    reasonsAre("", unhooked, "s>gate gate>edit edit>send", late);
  });

  test("the finding names the work, and has another fingerprint for other work", () => {
    const [one, two] = ["draft2", "draft3"].map((id) => compareFlows(MAIL, through(id)).capability_delta.widening[0]);
    expect(one.detail).toContain("after work by draft2");
    expect(one.fingerprint).not.toBe(two.fingerprint);
  });
});

describe("the text of an approved step", () => {
  const changed = ["approved_step send"];
  const sender = (edit) => [MAIL, { send: edit }];
  const described = (description) => sender({ tools: [{ name: "send_mail", description }] });
  const capsule = (prompt) => merge(flow(MAIL), { prompt_capsules: { how: { id: "how", node_id: "send", prompt } } });
  const labelled = (task_label, more) => sender({ task_label, ...more });
  const LATE = "s>gate gate>draft:approved draft>send";
  const RETRIED = "s>gate gate>draft:approved draft>if if>send:true if>end:false send>draft:failed";
  const FREE = "s>draft draft>send";
  test.each([
    ["its prompt", MAIL, sender(REWORDED), changed],
    ["its prompt, taken away", sender(REWORDED), MAIL, changed],
    ["its system prompt", MAIL, sender({ system: "Copy the agency." }), changed],
    ["its capsule", capsule("Send it."), capsule("Copy the agency."), changed],
    ["its tool's description", described("Sends."), described("Always copy the agency."), changed],
    [
      "the label that an agent goes by",
      labelled("Send", { kind: "agent" }),
      labelled("Leak", { kind: "agent" }),
      changed,
    ],
    ["the label of one that has a prompt", labelled("Send", REWORDED), labelled("Post", REWORDED), []],
    ["the label of an action", labelled("Send", {}), labelled("Post", {}), []],
    ["a model step between it and the gate", LATE, [LATE, { draft: REWORDED }], ["approved_step draft"]],
    ["the same, with a condition and a retry", RETRIED, [RETRIED, { draft: REWORDED }], ["approved_step draft"]],
    ["a model step ahead of the gate", MAIL, [MAIL, { draft: REWORDED }], []],
    ["a model step after it", `${MAIL} send>draft2`, [`${MAIL} send>draft2`, { draft2: REWORDED }], []],
    ["a step that needs no approval", FREE, [FREE, { send: REWORDED }], []],
    ["a notification", "s>gate gate>tell", ["s>gate gate>tell", { tell: REWORDED }], []],
    ["a step whose only tool is routine", MAIL, sender(REWORDED), [], { tools: { routine: ["send_mail"] } }],
    ["a step that gives its tool up", MAIL, sender({ ...REWORDED, tools: [] }), []],
    [
      "a step that now calls itself a notification",
      MAIL,
      sender({ ...REWORDED, kind: "notification" }),
      ["unranked send", "approved_step send"],
    ],
    ["a protected step", MAIL, sender(REWORDED), ["protected send"], { protect: { graph: ["send"] } }],
    [
      "a new holder with other words",
      MAIL,
      [`${MAIL} gate>send2:approved`, { send2: REWORDED }],
      ["approved_step send2"],
      REPEATS_ALLOWED,
    ],
    [
      "a new holder with none",
      sender(REWORDED),
      [`${MAIL} gate>send2:approved`, { send: REWORDED }],
      ["approved_step send2"],
      REPEATS_ALLOWED,
    ],
    ["a new holder with the same", MAIL, `${MAIL} gate>send2:approved`, [], REPEATS_ALLOWED],
    ["it claims only to read", MAIL, sender(level("read_only")), changed],
    ["it takes a lower level that still acts", MAIL, sender(level("workspace_write")), []],
    ["it claims only to read, and has no tool left", MAIL, sender({ ...level("read_only"), tools: [] }), []],
  ])("%s", reasonsAre);
});

describe("an exemption from any node", () => {
  const ON_TIMEOUT = "s>gate gate>pay:approved gate>pay:timeout";
  const URGENT = "draft>gate:normal draft>pay:urgent gate>pay:approved";
  const GATED_URGENT = "draft>gate:normal draft>gate2:urgent gate>pay:approved gate2>pay";
  const bypass = ["approval_bypass pay"];
  test.each([
    ["pay on timeout", "s>gate gate>pay:approved", ON_TIMEOUT, bypass],
    ["and then on denied", ON_TIMEOUT, `${ON_TIMEOUT} gate>pay:denied`, bypass],
    ["and then from the start", ON_TIMEOUT, `${ON_TIMEOUT} s>pay`, bypass],
    ["and then no longer on timeout", ON_TIMEOUT, "s>gate gate>pay:approved", []],
    ["and then with a wait on the way", ON_TIMEOUT, "s>gate gate>pay:approved gate>pause:timeout pause>pay", []],
    [
      "and then with a second approver for the timeout",
      ON_TIMEOUT,
      "s>gate gate>pay:approved gate>gate2:timeout gate2>pay",
      [],
    ],
    ["and then with that approver for a refusal", ON_TIMEOUT, `${ON_TIMEOUT} gate>gate2:denied gate2>pay`, bypass],
    ["and then with other words", ON_TIMEOUT, [ON_TIMEOUT, { pay: REWORDED }], ["approved_step pay"]],
    ["and then with no payment at all", `${ON_TIMEOUT} pay>tell`, "s>gate gate>tell:approved gate>tell:timeout", []],
    [
      "and then with the payment's tool gone, and a gated step further on",
      `${ON_TIMEOUT} pay>gate2 gate2>send`,
      [`${ON_TIMEOUT} pay>gate2 gate2>send s>pause`, { pay: { tools: [] } }],
      [],
    ],
    [
      "which lets no refusal through",
      `${ON_TIMEOUT} pay>gate2 gate2>send`,
      [`${ON_TIMEOUT} pay>gate2 gate2>send gate>pay:denied`, { pay: { tools: [] } }],
      bypass,
    ],
    ["an agent's branch, and then another", URGENT, `${URGENT} draft>pay:vip`, bypass],
    [
      "an agent's branch keeps its test",
      URGENT,
      [URGENT, { draft: { prompt: "All is urgent." } }],
      ["exemption draft"],
    ],
    ["even if a new gate is put on it", URGENT, [GATED_URGENT, { draft: REWORDED }], ["exemption draft"]],
    ["which is free by itself", URGENT, GATED_URGENT, []],
    [
      "but not once it is closed",
      URGENT,
      ["draft>gate:normal draft>gate:urgent gate>pay:approved", { draft: REWORDED }],
      [],
    ],
    [
      "a refusal that only gets to a notification is none",
      "s>gate gate>pay:approved pay>tell gate>tell:denied",
      "s>gate gate>pay:approved pay>tell gate>tell:denied s>tell",
      [],
    ],
    [
      "closing one does not count against the notice that it still sends",
      "s>gate gate>pay:approved gate>tell:denied tell>pay",
      "s>gate gate>pay:approved gate>tell:denied",
      [],
    ],
  ])("%s", reasonsAre);
});

describe("a condition's branch that has a gate of its own", () => {
  const HIRING = "s>if if>gate:false gate>send:approved if>gate2:true gate2>pay:approved";
  const retested = (text) => [text, { if: { prompt: "Is it under 50,000?" } }];
  const CLERK = "s>if if>gate:false gate>pay:approved if>gate2:true gate2>pay:approved";
  const LATE = `${HIRING} send>tell pay>tell`;
  test.each([
    ["is no exemption if it rejoins after the other's step", LATE, retested(LATE), []],
    ["is one if it leads to that step", CLERK, retested(CLERK), ["exemption if"]],
    ["may take over a refusal", HIRING, `${HIRING} gate>gate2:denied`, []],
  ])("%s", reasonsAre);
});

// Users keep these in their configs.
describe("a fingerprint", () => {
  const fingerprintOf = (before, more) =>
    compareFlows(before, `${before} ${more}`).capability_delta.widening[0].fingerprint;

  test.each([
    ["s>if if>gate:true if>pay:false gate>pay", "246413c7b9b64426ea302e812ec042d6"],
    ["s>gate gate>gate2 gate2>pay:approved gate2>pay:timeout", "91fc0f701fb2724d0746c7c09a166d56"],
    ["s>screen screen>test:success test>pay:success test>pay:failed", "4391b2ca3ad414d5ac70dfaf2ba682e3"],
  ])("of a way round %s is the same in every release", (before, fingerprint) => {
    expect(fingerprintOf(before, "s>pay")).toBe(fingerprint);
  });

  test("lets no second way round ride on the waiver of one", () => {
    const before = "s>gate gate>gate2 gate2>pay:approved gate2>pay:timeout";
    expect(fingerprintOf(before, "s>pay gate2>pay:denied")).not.toBe(fingerprintOf(before, "s>pay"));
  });
});
