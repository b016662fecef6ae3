import { describe, expect, test } from "vitest";
import { bundleCeiling } from "../../src/index.js";
import { visible } from "../../src/util/text.js";
import { compareFlows, flow } from "../support/flows.js";

// A reader acts on a sentence without looking at the graph, so the graph must never contradict it.

const detailsOf = (...change) => compareFlows(...change).capability_delta.widening.map(({ detail }) => detail);

describe("a bypass", () => {
  test("names the steps and tools that it opens", () => {
    const before = "s>gate gate>pause pause>pay pay>tell tell>send";
    expect(detailsOf(before, `${before} s>pause`)).toEqual([
      "pause can now run without gate, by way of s → pause, which opens pay on pay, and send_mail on send.",
    ]);
  });

  test("does not say of a node that could already run without a gate that it now can", () => {
    const before = "s>gate gate>pay:approved gate>pay:timeout";
    expect(detailsOf(before, `${before} gate>pay:denied`)).toEqual([
      expect.stringContaining("pay can now run other than after gate on approved or gate on timeout"),
    ]);
  });

  test("does not say that a route avoids an exemption which it takes", () => {
    const [detail] = detailsOf("s>if if>pay:true if>gate:false gate>pay", "s>if if>pay:true if>gate:false gate>end");
    expect(detail).toContain("pay can now run by a way that is neither an approval nor an exemption (if on true)");
  });

  test("does not name a gate that the route passes", () => {
    const before = "s>gate gate>gate2 gate2>pay";
    expect(detailsOf(before, `${before} gate>pay`)).toEqual([expect.stringContaining("without gate2, by way of")]);
  });
});

test.each([
  ["no gate", "look>tell", "with no approval in between"],
  ["an earlier gate", "gate>tell:approved", "behind a gate that may ask about something else"],
  ["its refusal", "gate>tell:denied", "leaving gate by an edge that was not its yes"],
  ["a new gate", "look>gate2 gate2>tell", "with only a new gate in between"],
])("a data flow through %s says so", (_name, edges, words) => {
  const options = { tools: { private: ["lookup"], outward: ["post"] } };
  const before = "s>look look>gate s>tell";
  expect(detailsOf(before, `${before} ${edges}`, options)).toEqual([expect.stringContaining(words)]);
});

const mailing = (...arg_patterns) => [
  "s>send",
  { send: { capability_policy: { tool_arg_constraints: [{ tool: "send_mail", arg_key: "to", arg_patterns }] } } },
];

test("a looser constraint names every added value", () => {
  const added = Array.from({ length: 12 }, (_, at) => `*@host${at}.example`);
  const [detail] = detailsOf(mailing("*@example.com"), mailing("*@example.com", ...added));
  expect(added.filter((pattern) => !detail.includes(pattern))).toEqual([]);
});

test.each([
  [mailing("*@example.com"), 'send is now limited to calling send_mail with the to ["*@example.com"].'],
  [["s>send", { send: { capability_policy: { recursion_limit: 2 } } }], "send is now limited to a depth of 2."],
])("a first limit is worded as a limit (%#)", (after, sentence) => {
  expect(compareFlows("s>send", after).capability_delta.narrowing.map(({ detail }) => detail)).toContain(sentence);
});

test.each([
  ["one gate", "s>gate gate>pay", ["gate"], []],
  ["either of two", "s>gate s>gate2 gate>pay gate2>pay", [], ["gate", "gate2"]],
  ["one, and either of two", "s>gate3 gate3>gate gate3>gate2 gate>pay gate2>pay", [], ["gate", "gate2"]],
  ["both of two, at a join", "s>gate s>gate2 gate>join gate2>join join>pay", ["gate", "gate2"], []],
  ["a gate with an exemption", "s>if if>pay:true if>gate:false gate>pay", [], []],
  ["a gate that times out into it", "s>gate gate>pay:approved gate>pay:timeout", [], []],
])("the ceiling report names the gates of a step behind %s", (_name, text, gates, gates_any) => {
  const { nodes } = bundleCeiling({ bundle: flow(text) });
  expect(nodes.find(({ id }) => id === "pay")).toMatchObject({ gates, gates_any });
});

describe("what a screen does not show", () => {
  test("is spelt out, for every default-ignorable code point", () => {
    const all = Array.from({ length: 0xe1000 }, (_, point) => String.fromCodePoint(point));
    const ignorable = all.filter((char) => /\p{Default_Ignorable_Code_Point}/u.test(char));
    expect(ignorable.length).toBeGreaterThan(4000);
    expect(ignorable.filter((char) => !/^a\\u[{\da-f}]+b$/.test(visible(`a${char}b`)))).toEqual([]);
  });

  test.each(["❤️", "👩‍💻", "👨‍👩‍👧", "🧑🏽‍🚀", "🏳️‍🌈", "1️⃣"])("is left alone inside %s", (emoji) => {
    expect(visible(`Ship ${emoji}\u200b`)).toBe(`Ship ${emoji}\\u200b`);
  });

  test("is spelt out where it only follows an emoji", () => {
    expect(visible("❤\ufe0f\ufe0f\u200d")).toBe("❤\ufe0f\\ufe0f\\u200d");
  });

  test("leaves a stored fingerprint as it was", () => {
    const labelled = (task_label) => flow("s>a\u034f\ufe0f", { "a\u034f\ufe0f": { task_label } });
    expect(compareFlows(labelled("One"), labelled("Two")).notices).toMatchObject([
      { fingerprint: "b5945346a5db25c9d130f90fcd1eab38" },
    ]);
  });
});
