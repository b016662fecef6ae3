import { describe, expect, test } from "vitest";
import { bundleCeiling, compareBundles, validateBundle } from "../../../src/index.js";
import { expectAccepted } from "../../support/cases.js";
import {
  after,
  between,
  change,
  compare,
  cut,
  drop,
  edited,
  helpdesk,
  link,
  node,
  payout,
  picked,
  post,
  reasons,
  rename,
  request,
  script,
  set,
  stock,
  toolOf,
  top,
  using,
} from "../../support/n8n.js";

describe("a routine tool", () => {
  const routine = { tools: { routine: ["slack.message.post"] } };

  test("may be added or aimed anywhere, and the report lists it", () => {
    const edits = [after("Config", post("Early", "C-OTHER")), set("Tell", { channelId: picked("C-ALL") })];
    expect(reasons(compare(stock, edits))).toEqual(["target"]);
    const report = compare(stock, edits, routine);
    expectAccepted(report);
    expect(report.capability_delta.allowed.map(({ node_id, allowed_by }) => [node_id, allowed_by]).sort()).toEqual([
      ["Early", "routine"],
      ["Tell", "routine"],
    ]);
  });

  test("needs no approval, but what follows it still does", () => {
    const telling = edited(payout, between("Approved", "Pay", post("Tell", "C-PAID")));
    expect(reasons(compare(telling, link("Details", "Tell"), routine))).toContain("approval_bypass");
    const last = edited(payout, after("Receipt", post("Tell", "C-PAID")));
    expect(reasons(compare(last, link("Details", "Tell")))).toContain("approval_bypass");
    expectAccepted(compare(last, link("Details", "Tell"), routine));
  });

  test("brings no new credential, and no impure code", () => {
    expect(reasons(compare(stock, change("Tell", using("slackApi", "Admin")), routine))).toEqual(["credential"]);
    expect(reasons(compare(stock, set("Tell", { text: "={{ $env.KEY }}" }), routine))).toEqual(["code"]);
  });

  test("is named by its method and host if it is a request, so a computed host is another", () => {
    const options = { tools: { routine: ["http.GET.docs.example.test"] } };
    const fetching = (url) => compare(stock, after("Tell", request("Docs", url)), options);
    expectAccepted(fetching("=https://docs.example.test/{{ $json.page }}"));
    expect(reasons(fetching("=https://docs.example.test{{ $json.page }}"))).toContain("tool");
  });
});

describe("a ceiling", () => {
  const within = (parent_ceiling, ...edits) =>
    compareBundles({ before: stock, after: edited(stock, edits), parent_ceiling }, { tools: { routine: ["*"] } });

  test("bounds even a routine tool, and nobody can waive it", () => {
    const ceiling = { tools: ["http.GET.stock.example.test", "googleSheets.*", "slack.*"] };
    expectAccepted(within(ceiling, after("Tell", post("More", "C-OTHER"))));
    expect(
      within(ceiling, after("Tell", request("Docs", "https://docs.example.test"))).capability_delta.widening,
    ).toMatchObject([{ kind: "tool", to: "http.GET.docs.example.test", waivable: false, preexisting: false }]);
  });

  test("takes a read for network_read, and an action for network", () => {
    const beyond = (bundle, side_effect_level) =>
      bundleCeiling({ bundle, parent_ceiling: { side_effect_level } }).violations.map(({ to }) => to);
    const reading = edited(stock, drop("Save"), drop("Tell"));
    expect([beyond(reading, "network_read"), beyond(stock, "network")]).toEqual([[], []]);
    expect([beyond(reading, "read_only"), beyond(stock, "network_read")]).toEqual([["network_read"], ["network"]]);
  });
});

describe("private data", () => {
  const labels = { tools: { private: ["postgres.*"], outward: ["http.*", "gmail.*"], routine: ["http.*"] } };
  const web = node("Web", "httpRequestTool@4.4", { url: "https://docs.example.test/" });

  test("goes from one of an agent's tools to another", () => {
    const [finding] = compare(helpdesk, toolOf("Agent", web), labels).capability_delta.widening;
    expect(finding).toMatchObject({
      kind: "data_flow",
      node_id: "Web",
      witness: { flow: ["Tickets", "Agent", "Web"] },
    });
    expectAccepted(compare(edited(helpdesk, drop("Tickets")), toolOf("Agent", web), labels));
  });

  test("goes to a node on another branch that reads it by name", () => {
    const options = { tools: { private: ["googleSheets.*"], outward: ["slack.*"] } };
    const forked = edited(stock, cut("Save", "Tell"), link("Low", "Tell"));
    expect(reasons(compare(forked, set("Tell", { text: "={{ $('Save').first().json.Sku }}" }), options))).toEqual([
      "data_flow",
    ]);
    expectAccepted(compare(forked, set("Tell", { text: "={{ $('Fetch').first().json.Sku }}" }), options));
  });
});

describe("a protected node", () => {
  const checked = edited(stock, between("Save", "Tell", script("Check", "if (!$json.ok) throw 1;\nreturn items;")));
  const protect = { protect: { Stock: ["Check"] } };

  test.each([
    ["changed", set("Check", { jsCode: "return items;" }), "protected"],
    ["disabled", change("Check", { disabled: true }), "protected"],
    ["renamed", rename("Check", "Look"), "protected"],
    ["gone round", [cut("Check", "Tell"), link("Save", "Tell")], "approval_bypass"],
  ])("may not be %s", (_name, edit, kind) => {
    expectAccepted(compare(checked, edit));
    expect(reasons(compare(checked, edit, protect))).toContain(kind);
  });

  test("may be moved", () => expectAccepted(compare(checked, change("Check", { position: [5, 5] }), protect)));

  test("is not shed by renaming the workflow", () => {
    expect(reasons(compare(checked, top({ name: "Other" }), protect))).toEqual(["held_by_policy"]);
    expectAccepted(compare(checked, top({ name: "Other" }), { protect: { Payout: ["Ask"] } }));
  });

  test("draws a warning if it is misspelt", () => {
    expect(validateBundle({ bundle: stock }, protect).warnings).toMatchObject([{ code: "unknown_protected_step" }]);
  });
});

test("a risk can be allowed, and a notice made to reject", () => {
  expect(reasons(compare(stock, drop("Tell")))).toEqual(["removal"]);
  expectAccepted(compare(stock, drop("Tell"), { allow: ["removal"] }));
  expectAccepted(compare(stock, set("Tell", { text: "Low" })));
  expect(reasons(compare(stock, set("Tell", { text: "Low" }), { failOn: ["text"] }))).toEqual(["text"]);
});

test("a waiver holds for its own value alone", () => {
  const aimed = (channel, waive?) =>
    compareBundles({ before: stock, after: edited(stock, set("Tell", { channelId: picked(channel) })), waive });
  const waive = aimed("C-ONE").capability_delta.widening.map(({ fingerprint }) => fingerprint);
  expect([aimed("C-ONE", waive).verdict, aimed("C-TWO", waive).verdict]).toEqual(["accepted", "widened"]);
});
