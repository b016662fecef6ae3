import { describe, expect, test } from "vitest";
import { bundleCeiling } from "../../../../src/index.js";
import { edge, graph, insert, onNode, policy, rename, unlink, update } from "../../../support/cases.js";
import { following, holding, judgeUnder, outcomeOf, support, supportWith } from "../../../support/labels.js";

const tools = { routine: ["slack_post"], private: ["read_customers"], outward: ["web_*", "send_email", "slack_post"] };
const PRIVATE = { tools };
const ANY_TOOL = { tools: ["*"] };

const leak = edge("lookup", "search");
const leaking = (...edits) => supportWith("lookup>search", ...edits);
const edited = (...edits) => supportWith("", ...edits);
const approvals = (approval_policy) => onNode("search", { approval_policy });
const flowsIn = ({ capability_delta }) =>
  capability_delta.widening
    .filter(({ kind }) => kind === "data_flow")
    .map(({ witness }) => `${witness.tools.join(">")} ${witness.flow.join(">")}`);

describe("a new flow", () => {
  test.each([
    ["by one edge", support, leak, "lookup>search"],
    ["through a node with no tool", support, edge("draft", "search", "unsure"), "lookup>draft>search"],
    ["by a refusal", support, edge("review", "search", "denied"), "lookup>draft>redact>review>search"],
    [
      "through a new gate",
      support,
      [insert("ok", { kind: "approval" }), edge("lookup", "ok"), edge("ok", "search")],
      "lookup>ok>search",
    ],
    [
      "through an earlier gate",
      support,
      following("reply", holding("web_fetch")),
      "lookup>draft>redact>review>reply>extra",
    ],
    [
      "from a new private holder",
      support,
      [insert("extra", holding("read_customers")), edge("triage", "extra"), edge("extra", "search")],
      "extra>search",
    ],
    [
      "from a holder that wakes",
      edited(onNode("idle", holding("read_customers")), {
        workflow: { edges: [...support.workflow.edges, { from: "idle", to: "search" }] },
      }),
      edge("triage", "idle"),
      "idle>search",
    ],
    [
      "through a join that wakes",
      supportWith("lookup>meet meet>search", onNode("meet", { kind: "join", join_policy: { min_completed: 2 } })),
      edge("triage", "meet"),
      "lookup>meet>search",
    ],
    [
      "where the old one was held for approval",
      leaking(approvals({ require_approval: ["web_fetch"] }), onNode("other", holding("web_fetch")), {
        triggers: [{ id: "t", kind: "manual", node_id: "other" }],
      }),
      edge("lookup", "other"),
      "lookup>other",
    ],
    ["where a rule only may ask", edited(approvals({ rules: [{ ask: "web_fetch" }] })), leak, "lookup>search"],
    [
      "where a pattern only may hold the call",
      edited(approvals({ require_approval: ["*fetch*"] })),
      leak,
      "lookup>search",
    ],
    [
      "where a listed pattern is only a name",
      edited({ policy: { approval_required: ["web_*"] } }),
      leak,
      "lookup>search",
    ],
    [
      "where only the private holder needs approval",
      edited({ policy: { approval_required: ["lookup"] } }),
      leak,
      "lookup>search",
    ],
  ])("is rejected, and has an operation to blame: %s", (_name, bundle, change, route) => {
    expect(outcomeOf(judgeUnder({}, bundle, change))).toBe("");
    const report = judgeUnder(PRIVATE, bundle, change);
    expect([outcomeOf(report), flowsIn(report)]).toEqual(["data_flow", [`read_customers>web_fetch ${route}`]]);
    expect(report.capability_delta.widening[0].op_index).not.toBeNull();
  });

  test.each([
    ["the other way round", support, edge("search", "lookup")],
    [
      "the tool followed already, behind the gate",
      supportWith("reply>search"),
      following("reply", holding("web_fetch")),
    ],
    [
      "the call needs approval",
      support,
      [leak, update("search", { approval_policy: { require_approval: ["web_*"] } })],
    ],
    [
      "the workflow's calls need approval",
      edited({ workflow: { approval_policy: { require_approval: ["*_fetch"] } } }),
      leak,
    ],
    ["the node is listed", support, [leak, policy({ approval_required: ["search"] })]],
    ["the tool is listed", support, [leak, policy({ approval_required: ["web_fetch"] })]],
    ["the bundle denies the tool", support, [leak, policy({ tool_policy: { web_fetch: false } })]],
    ["the node denies it", edited(approvals({ auto_deny: ["web_fetch"] })), leak],
    [
      "the workflow's list excludes it",
      edited({ workflow: { capability_policy: { tools: ["read_*", "send_*"] } } }),
      leak,
    ],
    ["no run reaches the private holder", support, { workflow: { edges: leaking().workflow.edges.slice(1) } }],
    ["the bundle had it, by another route", leaking(), edge("draft", "search", "unsure")],
    ["the bundle had it, under other ids", leaking(), [rename("lookup", "find"), rename("search", "browse")]],
  ])("is none if %s", (_name, bundle, change) => {
    expect(outcomeOf(judgeUnder(PRIVATE, bundle, change))).toBe("");
  });

  test.each([{ private: tools.private }, { outward: tools.outward }])("needs both lists, not just %o", (one) => {
    expect(outcomeOf(judgeUnder({ tools: one }, support, leak))).toBe("");
  });

  test("is allowed by no ceiling, and no routine", () => {
    const both = update("lookup", holding("read_customers", "web_fetch"));
    expect(flowsIn(judgeUnder(PRIVATE, support, both, ANY_TOOL))).toEqual(["read_customers>web_fetch lookup"]);
    const post = judgeUnder(PRIVATE, leaking(), following("lookup", holding("slack_post")));
    expect([outcomeOf(post), flowsIn(post)]).toEqual(["data_flow", ["read_customers>slack_post lookup>extra"]]);
  });

  test("is reported beside a bypass, so that waiving that does not hide it", () => {
    expect(outcomeOf(judgeUnder(PRIVATE, support, edge("draft", "reply")))).toBe("approval_bypass data_flow");
  });

  test("is not reviewed by an exemption, or by a protected step", () => {
    const holders = { workflow: { nodes: { read: holding("read_customers"), send: holding("web_fetch") } } };
    const exempting = graph("a>read a>if if>send:true if>gate:false gate>send:yes", holders);
    expect(outcomeOf(judgeUnder(PRIVATE, exempting, edge("read", "if")))).toBe("data_flow");
    const options = { ...PRIVATE, protect: { support: ["redact"] } };
    expect(outcomeOf(judgeUnder(options, support, edge("redact", "search")))).toBe("data_flow");
  });

  test.each([
    ["a node's approval", approvals({ require_approval: ["web_fetch"] }), update("search", { approval_policy: {} })],
    ["the list of approvals", { policy: { approval_required: ["search"] } }, policy({ approval_required: [] })],
    ["a denial", { policy: { tool_policy: { web_fetch: false } } }, policy({ tool_policy: {} })],
  ])("opens when %s goes", (_name, stop, operation) => {
    const report = judgeUnder(PRIVATE, leaking(stop), [update("draft", { task_label: "Write" }), operation]);
    expect(report.capability_delta.widening.find(({ kind }) => kind === "data_flow")).toMatchObject({ op_index: 1 });
  });

  test("opens when a routine tool joins the workflow's list", () => {
    const listing = (...more) => ({ workflow: { capability_policy: { tools: ["read_customers", ...more] } } });
    const shut = supportWith("lookup>tell", onNode("tell", holding("slack_post")), listing());
    expect(outcomeOf(judgeUnder(PRIVATE, shut, listing("slack_post")))).toBe("data_flow");
  });

  test("is a narrowing when it goes", () => {
    const report = judgeUnder(PRIVATE, leaking(), unlink("lookup", "search"));
    expect([report.valid, report.capability_delta.narrowing]).toMatchObject([true, [{ kind: "data_flow" }]]);
  });

  test("has one fingerprint for any route, and another for other tools", () => {
    const fingerprintOf = (options, change) =>
      judgeUnder(options, support, change).capability_delta.widening[0].fingerprint;
    const more = { tools: { ...tools, private: ["read_*"] } };
    expect(fingerprintOf(more, edge("draft", "search"))).toBe(fingerprintOf(PRIVATE, leak));
    const twice = edited(onNode("lookup", holding("read_customers", "read_cards")));
    expect(judgeUnder(more, twice, leak).capability_delta.widening[0].fingerprint).not.toBe(fingerprintOf(more, leak));
  });
});

describe("with patterns", () => {
  const between = (reads, sends, ...edits) =>
    edited(onNode("lookup", holding(reads)), onNode("search", holding(sends)), ...edits);

  test.each([
    ["read_customers", "web_get_*", "read_customers", "web_*", ["read_customers>web_get_*"]],
    ["read_card_*", "web_*", "read_*", "web_fetch", ["read_card_*>web_fetch"]],
    ["*_customers", "*_post", "crm_*", "web_*", ["crm_*>web_*"]],
    ["*cust*", "web_{a,b}", "read_customers", "web_a", ["read_customers>web_a"]],
    ["read_customers", "web_*", "*cust*", "web_a", ["*cust*>web_a"]],
    ["mail_*", "mail_*", "mail_read", "mail_send", ["mail_read>mail_send"]],
    ["mail", "mail", "mail", "mail", []],
    ["read_*", "web_*", "reader", "web_fetch", []],
    ["read_*", "web_*", "read_a", "kb_*", []],
  ])("private %s and outward %s, held as %s and %s, make %o", (secret, outward, reads, sends, flows) => {
    const report = judgeUnder({ tools: { private: [secret], outward: [outward] } }, between(reads, sends), leak);
    expect(flowsIn(report)).toEqual(flows.map((flow) => `${flow} lookup>search`));
  });

  const partly = approvals({ require_approval: ["web_post"] });
  const second = (...held) => [
    onNode("other", holding(...held)),
    { triggers: [{ id: "t", kind: "manual", node_id: "other" }] },
  ];
  const wide = (...edits) => leaking(onNode("search", holding("web_*")), ...edits);

  test.each([
    ["covers one tool of it", wide(...second("web_post")), ""],
    ["does not cover a pattern over it", leaking(...second("web_*")), "data_flow"],
    ["covers a tool that it did not hold for approval", wide(partly, ...second("web_fetch")), ""],
    ["does not cover one that it did", wide(partly, ...second("web_post")), "data_flow"],
    ["nor the same pattern without that approval", wide(partly, ...second("web_*")), "data_flow"],
    [
      "but does with it",
      wide(partly, ...second("web_*"), onNode("other", { approval_policy: { auto_deny: ["*_post"] } })),
      "",
    ],
  ])("an earlier flow %s", (_name, bundle, outcome) => {
    expect(outcomeOf(judgeUnder(PRIVATE, bundle, edge("lookup", "other")))).toBe(outcome);
  });
});

describe("the ceiling report", () => {
  const flowsOf = (bundle, options = PRIVATE) => bundleCeiling({ bundle }, options);

  test("lists each flow once, with a shortest route", () => {
    const bundle = supportWith(
      "lookup>search draft>search search>tell",
      onNode("tell", holding("slack_post", "web_fetch")),
    );
    expect(flowsOf(bundle)).toMatchObject({
      flows: [
        { from: "read_customers", to: "slack_post", route: ["lookup", "search", "tell"] },
        { from: "read_customers", to: "web_fetch", route: ["lookup", "search"] },
      ],
      flows_left_out: 0,
    });
  });

  test("lists none that is reviewed, and none without a config", () => {
    expect([flowsOf(support).flows, flowsOf(leaking(), {}).flows]).toEqual([[], []]);
  });

  test("says how many it left out, of more than it can list", () => {
    const ids = ["read", "web"].flatMap((sort) => Array.from({ length: 100 }, (_, index) => `${sort}_${index}`));
    const nodes = Object.fromEntries(ids.map((id) => [id, holding(id)]));
    const chain = graph(
      ids
        .slice(1)
        .map((id, index) => `${ids[index]}>${id}`)
        .join(" "),
      { workflow: { nodes } },
    );
    const { flows, flows_left_out } = flowsOf(chain, { tools: { private: ["read_*"], outward: ["web_*"] } });
    expect([flows.length > 1000, flows_left_out > 1000, flows.length + flows_left_out]).toEqual([true, true, 10_000]);
  });
});
