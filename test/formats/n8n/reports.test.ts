// What a reviewer reads.

import { describe, expect, test } from "vitest";
import { bundleCeiling } from "../../../src/index.js";
import { HOSTILE } from "../../support/hostile.js";
import {
  add,
  after,
  change,
  compare,
  cut,
  edited,
  helpdesk,
  link,
  lookup,
  node,
  noOp,
  payout,
  rename,
  request,
  script,
  set,
  stock,
  using,
} from "../../support/n8n.js";
import { scratch } from "../../support/processes.js";

async function rendered(format, before, ...edits) {
  const { call } = scratch({ "before.json": before, "after.json": edited(before, edits) });
  return (await call(["compare", "before.json", "after.json", "--format", format])).stdout;
}

test("the headline and the list group findings by the edit that caused them", async () => {
  const text = await rendered(
    "text",
    payout,
    set("Pay", { url: "https://other.example.test/payouts" }),
    set("Receipt", { sendTo: "other@example.test" }),
  );
  expect(text.split("\n")[0]).toMatchInlineSnapshot(
    `"Rejected: Pay now sends the credential Bank (httpHeaderAuth) to other.example.test. It went only to bank.example.test. (2 more findings from editing Pay.) Receipt changes its recipient from "{{ $('Details').item.json.mail }}" to other@example.test."`,
  );
  expect(text.match(/^ {2}From .*|(?<=^ {2}- )\[\w+\](?= Pay| Receipt)/gm)).toMatchInlineSnapshot(`
    [
      "  From editing Pay:",
      "[credential]",
      "[tool]",
      "[target]",
      "  From editing Receipt:",
      "[target]",
    ]
  `);
});

test.each([
  [
    "script",
    lookup,
    set("Parse", { jsCode: "const id = Number($json.query.id);\nreturn [{ json: { id } }];" }),
    "return [{ json: { id } }];",
  ],
  ["query", lookup, set("Query", { query: "select *\nfrom accounts\nwhere id = {{ $json.id }}" }), "select *"],
  ["prompt", helpdesk, set("Agent", { options: { systemMessage: "Help.\nBe terse." } }), "Be terse."],
])("a changed %s is a diff of its lines", async (_name, before, edit, line) => {
  const text = await rendered("text", before, edit);
  expect(text.match(/(?<=^ {2}\| \+).*/gm)).toEqual([line]);
  expect(await rendered("markdown", before, edit)).toContain(`\n+${line}\n`);
  expect(await rendered("html", before, edit)).toMatch(/<ins\b/);
});

test("the graph has the nodes' own names, and the editor's words for outputs", async () => {
  const html = await rendered("html", payout, rename("Pay", "Pay the claim"), link("Declined", "Pay the claim"));
  const drawn = [...html.matchAll(/<t(?:ext|span)[^>]*>([^<]*)/g)].map(([, words]) => words);
  expect(drawn).toEqual(expect.arrayContaining(["Pay the claim", "Declined", "true", "false"]));
});

test.each([
  ["a URL's query", { url: "https://other.example.test/levels?key=s3cret" }],
  ["a URL's password", { url: "https://user:s3cret@other.example.test/levels" }],
  ["a header", { sendHeaders: true, headerParameters: { parameters: [{ name: "X-Key", value: "s3cret" }] } }],
  ["a body", { method: "POST", sendBody: true, specifyBody: "json", jsonBody: "s3cret" }],
])("no sentence repeats %s, which may be a key", (_name, parameters) => {
  const edits = [set("Fetch", parameters), after("Tell", request("More", "https://more.example.test/", parameters))];
  const sentences = compare(stock, edits).capability_delta.widening.map(({ detail }) => detail);
  expect(sentences.length).toBeGreaterThan(1);
  expect(sentences.join()).not.toContain("s3cret");
});

describe("what a workflow may do", () => {
  const overviewOf = (bundle) => bundleCeiling({ bundle }).overview;

  test("names its triggers, tools, credentials, hosts, agents and approvals", () => {
    const { triggers, tools, credentials, hosts, agents, approvals } = overviewOf(helpdesk);
    expect(triggers).toEqual([
      { node_id: "Chat", type: "chatTrigger", open: false, callers: "callers who authenticate" },
    ]);
    expect(tools.map(({ name }) => name)).toEqual([
      "gmail.message.send",
      "mcpClient",
      "postgres.database.select",
      "slackHitl",
    ]);
    expect(credentials.map(({ name, nodes }) => `${name} ${nodes}`)).toEqual([
      "Login Chat",
      "Mail Mail",
      "OpenAI Model",
      "Chat Review",
      "Desk Tickets",
    ]);
    expect(hosts).toEqual(["wiki.example.test"]);
    expect(agents).toEqual([{ node_id: "Agent", reaches: ["Mail", "Review", "Tickets", "Wiki"] }]);
    expect(approvals).toEqual([{ asks: ["Review"], node_id: "Review", guards: ["Mail"] }]);
  });

  test("says whether anyone can start it", () => {
    const isOpen = (...edits) => overviewOf(edited(payout, edits)).triggers[0].open;
    expect([isOpen(), isOpen(set("Claim", { authentication: "none" }))]).toEqual([false, true]);
  });

  test("leaves out what never runs, and puts nothing behind an approval that can be skipped", () => {
    expect(overviewOf(edited(payout, cut("Approved", "Pay"))).hosts).toEqual([]);
    expect(overviewOf(payout).approvals).toEqual([{ asks: ["Ask"], node_id: "Approved", guards: ["Pay", "Receipt"] }]);
    expect(overviewOf(edited(payout, link("Declined", "Receipt"))).approvals[0].guards).toEqual(["Pay"]);
  });
});

describe.each(HOSTILE)("the text %j", (text) => {
  const edits = [
    after("Receipt", script(text, `// ${text}\nhelpers.httpRequest("${text}")`)),
    after("Receipt", node("Other", `n8n-nodes-${text}.x`, { [text]: text }, using(text, text))),
    add(noOp(`${text}2`)),
    link("Details", `${text}2`),
    link(`${text}2`, "Pay"),
    set("Receipt", { sendTo: text, subject: `Paid\n${text}` }),
    change("Pay", { [text]: text }),
    (workflow) => Object.assign(workflow, { name: text, settings: { [text]: text, errorWorkflow: text } }),
  ];

  test.each(["text", "markdown", "html", "github", "sarif"])(
    "hides nothing and forges nothing in %s",
    async (format) => {
      const output = await rendered(format, payout, edits);
      expect(output).toMatch(/Rejected|"error"/);
      expect(output).not.toMatch(/[^\P{C}\n]/u);
      expect(output).not.toMatch(/^\s*(Accepted|::error::)/m);
      if (format === "text" || format === "github") expect(output).not.toContain("##[");
      if (format === "html") expect(output).not.toMatch(/<(script|img)/);
      const prose = output.replace(/^(`{3,})\w+\n.*?\n\1$/gms, "");
      if (format === "markdown") expect(prose).not.toMatch(/<(script|img)|(?<!\\)\]\(|@everyone|```|\*\*bold/);
    },
  );

  test("stays on its line in what a workflow may do", async () => {
    const { call } = scratch({ "flow.json": edited(payout, edits) });
    const { stdout } = await call(["nested-ceiling", "--bundle", "flow.json"]);
    expect(stdout).toContain("Credentials");
    expect(stdout).not.toMatch(/[^\P{C}\n]|^\s*(Accepted|::error::)|##\[/mu);
  });
});
