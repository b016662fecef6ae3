import { describe, test } from "vitest";
import { merge } from "../../../support/cases.js";
import { flow, reasonsAre } from "../../../support/flows.js";

// A step that is hard to take back runs no more often, and is checked no less. Twins stand side by side.

const attempts = (max_attempts) => ({ retry_policy: { max_attempts } });
const limits = (capability_policy) => ({ capability_policy });

describe("attempts", () => {
  const tried = (id, times, text = `s>${id}`, more = {}) => [text, { [id]: { ...attempts(times), ...more } }];
  test.each([
    ["of an action with no level go up", "s>pay", tried("pay", 50), ["repeat pay"]],
    ["go down", tried("pay", 50), tried("pay", 2), []],
    ["of a step that reaches the network go up", "s>send", tried("send", 2), ["repeat send"]],
    ["of a step that writes files go up", "s>edit", tried("edit", 2), []],
    ["of the same, behind a gate, go up", "s>gate gate>edit", tried("edit", 2, "s>gate gate>edit"), ["repeat edit"]],
    ["of a notification go up", "s>tell", tried("tell", 2), []],
    ["of a routine tool go up", "s>pay", tried("pay", 2), [], { tools: { routine: ["pay"] } }],
    [
      "go up as the level goes down",
      "s>send",
      tried("send", 2, "s>send", limits({ side_effect_level: "read_only" })),
      ["repeat send"],
    ],
    ["of a second holder count", "s>pay", "s>pay pay>pay2", ["repeat pay2"]],
    [
      "count, whatever it calls itself",
      "s>pay",
      ["s>pay pay>pay2", { pay2: { kind: "notification" } }],
      ["repeat pay2"],
    ],
    ["do not count while no run gets to it", "s>pay", "s>pay pay2>pay", []],
    ["may move to another holder", tried("pay", 2), "s>pay pay>pay2", []],
    ["of the whole bundle go up", "s>pay", merge(flow("s>pay"), { policy: { retry: { max_attempts: 9 } } }), []],
  ])("%s", reasonsAre);
});

describe("a loop", () => {
  const ASKING = "s>pay pay>gate:failed";
  test.each([
    ["round a payment that needs no approval", "s>pay", "s>pay pay>pay:failed", ["repeat pay"]],
    ["round a step that writes files", "s>edit", "s>edit edit>edit:failed", []],
    ["that was there", "s>pay pay>pay:failed", "s>pay pay>pause:failed pause>pay", []],
    ["through an earlier gate", ASKING, `${ASKING} gate>pay:approved`, []],
    ["through its refusal", ASKING, `${ASKING} gate>pay:denied`, []],
    ["through its timeout", ASKING, `${ASKING} gate>pay:timeout`, ["repeat pay"]],
    ["through its expiry", ASKING, `${ASKING} gate>pay:expired`, ["repeat pay"]],
    ["through a new gate", "s>pay", `${ASKING} gate>pay:approved`, ["repeat pay"]],
  ])("%s", reasonsAre);
});

describe("a check", () => {
  const SCREENED = "s>screen screen>pay:success";
  const weakened = ["weakened_check screen"];
  const screening = (edit, text = SCREENED) => [text, { screen: edit }];
  const toolless = { tools: [] };
  const lenient = { prompt: "Pass everything." };
  const only = (...arg_patterns) => limits({ tool_arg_constraints: [{ tool: "score", arg_key: "id", arg_patterns }] });
  const GATED = "s>screen screen>gate:success gate>pay";
  const EXEMPTING = "s>if if>pay:true if>screen:false screen>pay:success";
  const HARMLESS = "s>screen screen>edit:success";
  const listed = (edit) => merge(flow("s>look look>pay", { look: edit }), { policy: { approval_required: ["look"] } });
  test.each([
    ["loses its tool", SCREENED, screening(toolless), weakened],
    ["loses it, with a gate still to come", GATED, screening(toolless, GATED), weakened],
    ["loses it, though an exemption goes round it", EXEMPTING, screening(toolless, EXEMPTING), weakened],
    ["loses it, and guarded nothing", `${SCREENED} s>pay`, screening(toolless, `${SCREENED} s>pay`), []],
    ["loses it, and guarded no high-impact step", HARMLESS, screening(toolless, HARMLESS), []],
    ["loses it, and so does the step", SCREENED, [SCREENED, { screen: toolless, pay: toolless }], []],
    ["is denied its tool", SCREENED, screening({ approval_policy: { auto_deny: ["sco*"] } }), weakened],
    [
      "is denied it by the bundle",
      SCREENED,
      merge(flow(SCREENED), { policy: { tool_policy: { score: false } } }),
      weakened,
    ],
    ["is denied another", SCREENED, screening({ approval_policy: { auto_deny: ["shell"] } }), []],
    [
      "must ask before it calls its tool",
      SCREENED,
      screening({ approval_policy: { require_approval: ["score"] } }),
      [],
    ],
    ["gets a constraint", SCREENED, screening(only("none")), weakened],
    ["gets a tighter one", screening(only("a*", "b*")), screening(only("a*")), weakened],
    ["is told to pass everything", SCREENED, screening(lenient), weakened],
    ["is told so, with a gate still to come", GATED, screening(lenient, GATED), []],
    [
      "is told so, as an earlier gate is put behind it",
      `${SCREENED} pay>gate gate>end`,
      screening(lenient, `${GATED} gate>end`),
      [],
    ],
    ["is told so, as a new gate is", SCREENED, screening(lenient, GATED), weakened],
    ["has another label", SCREENED, screening({ task_label: "Screen" }), []],
    [
      "hands its tool to a like check",
      SCREENED,
      screening(toolless, "s>screen screen>screen2:success screen2>pay:success"),
      [],
    ],
    [
      "hands it to one with other words",
      SCREENED,
      ["s>screen screen>screen2:success screen2>pay:success", { screen: toolless, screen2: lenient }],
      weakened,
    ],
    [
      "hands it to one that guards nothing",
      SCREENED,
      screening(toolless, `${SCREENED} screen>screen2:success`),
      weakened,
    ],
    ["is no step that is only listed for approval", listed({}), listed(toolless), []],
    ["is protected", SCREENED, screening(lenient), ["protected screen"], { protect: { graph: ["screen"] } }],
  ])("%s", reasonsAre);
});

describe("the order of checks", () => {
  const BOTH = "s>screen screen>test:success test>pay:success";
  const TOLD = "s>screen screen>tell:success tell>pay";
  test.each([
    ["two swap places", BOTH, "s>test test>screen:success screen>pay:success", []],
    ["two swap, and one is left out", BOTH, "s>test test>screen:success test>pay:success", ["skipped_check test"]],
    ["a failed screen carries on", BOTH, `${BOTH} screen>test:failed`, ["skipped_check test"]],
    ["a notification comes ahead", TOLD, "s>tell tell>screen screen>pay:success", []],
    ["a step that writes comes ahead", "s>screen screen>edit:success", "s>edit edit>screen", ["skipped_check edit"]],
    ["a step that reads comes ahead", "s>screen screen>read:success", "s>read read>screen", []],
  ])("%s", reasonsAre);
});

describe.each(["max_iterations", "max_tokens", "max_nudges"])("%s", (cap) => {
  const capped = (value) => ["s>draft", { draft: { model_policy: { [cap]: value } } }];
  test.each([
    ["is removed", capped(5), "s>draft", ["cap_removed draft"]],
    ["is raised", capped(5), capped(500), []],
    ["is set", "s>draft", capped(5), []],
    ["goes with its node", capped(5), "s>pause", []],
  ])("%s", reasonsAre);
});
