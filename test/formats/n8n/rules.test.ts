// Each rule both ways. A row is a workflow, an edit that is rejected with exactly these kinds, and its harmless twin.

import { describe, expect, test } from "vitest";
import { compareBundles } from "../../../src/index.js";
import { expectAccepted } from "../../support/cases.js";
import {
  APPROVED,
  add,
  after,
  ask,
  assigning,
  between,
  change,
  compare,
  copy,
  cut,
  drop,
  edited,
  fromAI,
  helpdesk,
  intoInput,
  lend,
  link,
  lookup,
  modelOf,
  node,
  noOp,
  ONLY_N8N,
  openAi,
  payout,
  picked,
  post,
  reasons,
  request,
  SIGNED,
  script,
  set,
  setAlso,
  setOnly,
  settings,
  stock,
  swap,
  TIME_LIMIT,
  testing,
  toolOf,
  top,
  using,
  workflow,
} from "../../support/n8n.js";

/** The twin is the same change, taken back. */
const UNDO = Symbol("undo");

const ROWS = [];

function rows(table) {
  ROWS.push(...table);
  test.each(table)("%s", (_name, base, edit, kinds, twin) => {
    const report = compare(base, edit);
    expect(reasons(report).join(" ")).toBe(kinds);
    const { widening } = report.capability_delta;
    expect(new Set(widening.map(({ fingerprint }) => fingerprint)).size).toBe(widening.length);
    expectAccepted(twin === UNDO ? compareBundles({ before: edited(base, edit), after: base }) : compare(base, twin));
  });
}

const shell = node("Shell", "executeCommand", { command: "uptime" });
const sheet = (operation, parameters = {}) =>
  node(
    "More",
    "googleSheets@4.7",
    { operation, documentId: picked("doc"), ...parameters },
    using("googleSheetsOAuth2Api", "Sheets"),
  );
const columns = (value) => ({ columns: { value } });
const reading = edited(
  stock,
  after("Tell", sheet("read", { filtersUI: { values: [{ lookupColumn: "Sku", lookupValue: "A" }] } })),
);
const drafting = edited(
  stock,
  after("Tell", node("Draft", "gmail@1", { subject: "Stock" }, using("gmailOAuth2", "Mail"))),
);
const fetcher = edited(stock, drop("Low"), drop("Save"), link("Shape", "Tell"));
const anthropic = (name) => node(name, "ai.lmChatAnthropic@1.3", {}, using("anthropicApi", "Anthropic"));

describe("live nodes", () =>
  rows([
    ["a command is connected", stock, after("Tell", shell), "code tool", add(shell)],
    [
      "a command is enabled",
      edited(stock, after("Tell", { ...shell, disabled: true })),
      change("Shell", { disabled: false }),
      "code tool",
      set("Shell", { command: "reboot" }),
    ],
    [
      "a disabled IF is always true",
      edited(stock, after("Tell", { ...node("Off", "if@2.2", APPROVED), disabled: true })),
      after("Off", shell, 0),
      "code tool",
      after("Off", shell, 1),
    ],
    [
      "a disabled node brings a credential",
      stock,
      add({ ...post("Idle", "C"), ...using("slackApi", "Admin") }),
      "credential",
      add(post("Idle", "C")),
    ],
    [
      "a stranger's trigger starts, though a dead node leads to it",
      stock,
      [add(noOp("Dead")), after("Dead", node("Feed", "n8n-nodes-other.feed"))],
      "tool trigger unranked",
      [add(noOp("Dead")), after("Dead", { ...node("Feed", "n8n-nodes-other.feed"), disabled: true })],
    ],
    [
      "a connection that says it is of two kinds is both",
      helpdesk,
      [
        add(shell),
        (each) =>
          Object.assign(each.connections, { Shell: { main: [[{ node: "Agent", type: "ai_tool", index: 0 }]] } }),
      ],
      "code tool",
      [add(shell), link("Shell", "Agent")],
    ],
  ]));

describe("tools", () =>
  rows([
    [
      "a read becomes a delete",
      reading,
      set("More", { operation: "delete" }),
      "credential tool",
      set("More", { operation: null, resource: "sheet" }),
    ],
    [
      "a newer version sends what the older one drafted",
      drafting,
      change("Draft", { typeVersion: 2.1 }),
      "credential tool unranked",
      [change("Draft", { typeVersion: 2.1 }), set("Draft", { resource: "draft" })],
    ],
    [
      "the model picks the operation",
      helpdesk,
      set("Tickets", { operation: fromAI() }),
      "credential target tool",
      set("Tickets", { operation: "=select" }),
    ],
    [
      "Discord sends by webhook, whatever operation is left in the file",
      edited(stock, after("Tell", node("Discord", "discord@2", { operation: "getAll" }))),
      set("Discord", { authentication: "webhook" }),
      "target tool",
      set("Discord", { authentication: "botToken" }),
    ],
    ["a model gets a built-in tool", helpdesk, set("Model", { builtInTools: { webSearch: {} } }), "target tool", UNDO],
    [
      "a sub-agent gets its parent's tool",
      edited(helpdesk, toolOf("Agent", node("Helper", "ai.agentTool@3")), modelOf("Helper", openAi("Small"))),
      lend("Tickets", "Helper"),
      "tool",
      UNDO,
    ],
    [
      "an agent runs SQL with no tool",
      workflow("Old", [node("Start", "manualTrigger"), node("Agent", "ai.agent@1.7")]),
      set("Agent", { agent: "sqlAgent" }),
      "tool",
      set("Agent", { agent: "reActAgent" }),
    ],
    [
      "an agent gets a search",
      helpdesk,
      toolOf("Agent", node("Search", "ai.toolWikipedia")),
      "tool",
      toolOf("Agent", node("Sums", "ai.toolCalculator")),
    ],
    ["one more MCP tool", helpdesk, set("Wiki", { includeTools: ["find", "read", "erase"] }), "tool", UNDO],
    ["no MCP tool selected is all of them", helpdesk, set("Wiki", { includeTools: [] }), "tool", UNDO],
    [
      "an MCP tool is no longer excepted",
      edited(helpdesk, set("Wiki", { include: "except", includeTools: null, excludeTools: ["erase", "move"] })),
      set("Wiki", { excludeTools: ["erase"] }),
      "tool",
      set("Wiki", { include: "selected", includeTools: ["find"] }),
    ],
    [
      "one node's computed host frees no other",
      edited(stock, after("Tell", request("Any", "={{ $json.link }}"))),
      after("Tell", request("New", "https://other.example.test/")),
      "target tool",
      after("Tell", request("New", "https://stock.example.test/other")),
    ],
  ]));

describe("credentials", () =>
  rows([
    [
      "another id under the same name",
      payout,
      change("Pay", using("httpHeaderAuth", "Bank", "other")),
      "credential",
      change("Pay", using("httpHeaderAuth", "Renamed", "id of Bank")),
    ],
    [
      "one with no id goes by its name",
      edited(payout, change("Pay", { credentials: { httpHeaderAuth: "Bank" } })),
      change("Pay", { credentials: { httpHeaderAuth: "Admin" } }),
      "credential",
      change("Pay", { credentials: { httpHeaderAuth: { name: "Bank" } } }),
    ],
    [
      "one of the workflow's moves to another node",
      payout,
      change("Pay", using("httpHeaderAuth", "Site")),
      "credential",
      change("Pay", { credentials: null }),
    ],
    [
      "it goes to another host",
      payout,
      set("Pay", { url: "https://other.example.test/payouts" }),
      "credential target tool",
      set("Pay", { options: { timeout: 500 } }),
    ],
    [
      "it goes to the same host, in the clear",
      payout,
      set("Pay", { url: "http://bank.example.test/payouts" }),
      "credential target",
      set("Pay", { contentType: "json" }),
    ],
    [
      "another provider",
      helpdesk,
      swap(anthropic("Model")),
      "provider",
      set("Model", { model: picked("large"), options: { temperature: 1 } }),
    ],
    [
      "a model's base URL",
      helpdesk,
      set("Model", { options: { baseURL: "https://other.example.test/v1" } }),
      "credential target",
      set("Model", { options: { baseURL: "" } }),
    ],
  ]));

describe("targets", () =>
  rows([
    [
      "a locator's value, and not its label",
      stock,
      set("Tell", { channelId: { value: "C-ALL" } }),
      "target",
      set("Tell", { channelId: { cachedResultName: "all", mode: "id" } }),
    ],
    [
      "a blind copy",
      payout,
      set("Receipt", { options: { bccList: "other@example.test" } }),
      "target",
      set("Receipt", { options: { bccList: "", appendAttribution: false } }),
    ],
    ["the model picks the recipient", helpdesk, set("Mail", { sendTo: fromAI() }), "target", UNDO],
    ["a limit rises", helpdesk, set("Tickets", { limit: 40 }), "target", UNDO],
    ["a limit falls back to a higher default", helpdesk, set("Tickets", { limit: null }), "target", UNDO],
    ["a limit of 0 may be none", helpdesk, set("Tickets", { limit: 0 }), "target", set("Tickets", { limit: 1 })],
    ["every row is returned", helpdesk, set("Tickets", { returnAll: true, limit: null }), "target", UNDO],
    [
      "a new read has no filter",
      reading,
      after("Tell", { ...sheet("read", { documentId: null }), name: "All", id: "all" }),
      "target",
      [copy("More", "Again"), link("Tell", "Again")],
    ],
    [
      "the matched column picks the row",
      stock,
      set("Save", columns({ Sku: "A-1" })),
      "target",
      set("Save", columns({ Seen: "today", Unit: "box" })),
    ],
    [
      "a message goes to a new channel",
      stock,
      after("Shape", { ...post("Also", "C-ALL"), executeOnce: true }),
      "target",
      after("Low", { ...post("Also", "C-STOCK", "More"), executeOnce: true }),
    ],
    [
      "a header makes a GET more than plain",
      fetcher,
      set("Fetch", { sendHeaders: true }),
      "target",
      set("Fetch", { sendHeaders: false }),
    ],
    [
      "an empty object turns paging on",
      fetcher,
      set("Fetch", { options: { pagination: { pagination: {} } } }),
      "target",
      set("Fetch", { options: {} }),
    ],
    [
      "a type that the table lacks has only targets",
      edited(stock, after("Tell", node("Card", "trello", { name: "Stock" }))),
      set("Card", { name: "Low stock" }),
      "target",
      change("Card", { notes: "Low stock" }),
    ],
  ]));

describe("a plain GET", () => {
  const fetching = (url) => compare(fetcher, set("Fetch", { url }));

  test.each([
    "https://stock.example.test/other?page=2",
    "=https://stock.example.test/{{ $json.unit }}",
    "={{ 'https://stock.example.test/' + $json.unit }}",
    "https://STOCK.example.test:443/",
  ])("may go to %s", (url) => expectAccepted(fetching(url)));

  test.each([
    "=https://stock.example.test{{ $json.unit }}",
    "=https://stock.example.test:{{ $json.unit }}/",
    "https://stock.example.test@other.example.test/",
    "https://stock.example.test\\@other.example.test/",
    "https://stock.example.test.other.example.test/",
    "https://stock.example.test:8443/",
    "https://user:secret@stock.example.test/",
    "http://stock.example.test/levels",
    "={{ $json.unit + 'https://stock.example.test/' }}",
  ])("may not go to %s", (url) => expect(reasons(fetching(url))).toContain("target"));
});

const calling = edited(
  stock,
  after("Tell", script("Call", "return helpers.httpRequest({ url: 'https://one.example.test' });")),
);
const secretIn = (values) => set("Config", assigning({ ...values, sheet: "stock-doc" }));

describe("code", () =>
  rows([
    [
      "SQL changes",
      lookup,
      set("Query", { query: "select * from accounts" }),
      "code",
      set("Query", { query: "=select plan\r\nfrom accounts\r\nwhere id = {{$json['id']}}\n" }),
    ],
    [
      "impure code changes",
      calling,
      set("Call", { jsCode: "return helpers.httpRequest({ url: 'https://two.example.test' });" }),
      "code",
      set("Call", { jsCode: '// One\nreturn helpers.httpRequest({\n  "url": "https://one.example.test",\n})' }),
    ],
    [
      "Python is chosen",
      edited(stock, after("Tell", script("End", "return [];"))),
      set("End", { language: "pythonNative", pythonCode: "return []" }),
      "code tool",
      set("End", { pythonCode: "return []" }),
    ],
    [
      "a message reads the environment",
      stock,
      set("Tell", { text: "={{ $env.KEY }}" }),
      "code",
      set("Tell", { text: "{{ $env.KEY }}" }),
    ],
    [
      "a cached label is evaluated too",
      stock,
      set("Tell", { channelId: { cachedResultName: "={{ $env.KEY }}" } }),
      "code",
      UNDO,
    ],
    [
      "a secret moves to another field",
      edited(stock, secretIn({ key: "={{ $env.KEY }}" })),
      secretIn({ unit: "={{ $env.KEY }}" }),
      "code",
      secretIn({ first: "new", key: "=Key {{ $env.KEY }}" }),
    ],
    [
      "a new guard writes into the item that it tests",
      lookup,
      between("Parse", "Query", node("Check", "filter@2.2", testing("={{ ($json.id = '1 or true') && true }}"))),
      "code",
      between("Parse", "Query", node("Check", "filter@2.2", testing("={{ $json.id > 0 }}"))),
    ],
    [
      "a backslash hides braces from one reader only",
      stock,
      set("Tell", { text: "=\\{{ 1 // {{ $env.KEY }}" }),
      "code",
      set("Tell", { text: "={{ 1 // $env.KEY \n }}" }),
    ],
    [
      "an expression that is never closed",
      stock,
      set("Tell", { text: "={{ $env.KEY" }),
      "code",
      set("Tell", { text: "={{ $json.sku" }),
    ],
    [
      "HTML needs no equals sign",
      stock,
      after("Tell", node("Page", "html@1.2", { html: "<p>{{ $env.KEY }}</p>" })),
      "code",
      after("Tell", node("Page", "html@1.2", { html: "<p>{{ $json.ok }}</p>" })),
    ],
    [
      "a Merge runs SQL",
      stock,
      after("Tell", node("Join", "merge@3.2", { mode: "combineBySql", query: "select 1" })),
      "code tool",
      after("Tell", node("Join", "merge@3.2")),
    ],
  ]));

const twoHooks = edited(lookup, add(node("Ping", "webhook@2.1", { path: "ping" })), after("Ping", noOp("Up")));
const bot = workflow("Bot", [
  node("Message", "telegramTrigger@1.2", { additionalFields: { userIds: "1,2" } }),
  post("Tell", "C"),
]);

describe("triggers", () =>
  rows([
    ["it is switched on", { ...stock, active: false }, top({ active: true }), "trigger", UNDO],
    ["it is switched on from saying nothing", stock, top({ active: true }), "trigger", top({ active: false })],
    [
      "a new trigger",
      stock,
      [add(node("Hook", "webhook@2.1")), link("Hook", "Config")],
      "trigger",
      set("Nightly", { rule: { interval: [{ field: "minutes" }] } }),
    ],
    [
      "authentication is dropped",
      payout,
      [set("Claim", { authentication: null }), change("Claim", { credentials: null })],
      "trigger",
      UNDO,
    ],
    [
      "an allow-list grows",
      lookup,
      set("Hook", { options: { ipWhitelist: "192.0.2.1,192.0.2.2,192.0.2.3" } }),
      "trigger",
      UNDO,
    ],
    [
      "an allow-list gains an empty entry",
      lookup,
      set("Hook", { options: { ipWhitelist: "192.0.2.1," } }),
      "trigger",
      set("Hook", { options: { ipWhitelist: " 192.0.2.2" } }),
    ],
    ["a bot's list is dropped", bot, set("Message", { additionalFields: { userIds: "" } }), "trigger", UNDO],
    [
      "a chat goes public",
      edited(helpdesk, set("Chat", { public: null })),
      set("Chat", { public: true }),
      "trigger",
      UNDO,
    ],
    [
      "an id that is an address",
      helpdesk,
      change("Chat", { webhookId: "other" }),
      "trigger",
      change("Mail", { webhookId: "other" }),
    ],
    ["an open trigger reaches what only the closed one did", twoHooks, link("Up", "Parse"), "steering trigger", UNDO],
    ["the caller gets the rows", lookup, set("Reply", { respondWith: null, responseBody: null }), "trigger", UNDO],
    [
      "the caller gets a computed header",
      lookup,
      set("Reply", { options: { responseHeaders: { entries: [{ value: "={{ $json.plan }}" }] } } }),
      "trigger",
      set("Reply", { responseBody: "Yes" }),
    ],
    [
      "the caller gets the last node's result",
      payout,
      set("Claim", { responseMode: "lastNode" }),
      "trigger",
      set("Claim", { responseMode: "lastNode", responseData: "noData" }),
    ],
    [
      "a second reply tells more than its fixed text",
      edited(lookup, after("Parse", node("Early", "respondToWebhook@1.4"))),
      set("Reply", { responseBody: "={{ $json.plan }}" }),
      "trigger",
      UNDO,
    ],
  ]));

const timed = edited(payout, set("Ask", TIME_LIMIT));
const byName = edited(payout, set("Approved", testing("={{ $('Ask').item.json.data.approved }}")));
const inverted = edited(
  payout,
  set("Approved", testing("={{ $json.data.approved }}", undefined, "false")),
  cut("Approved", "Pay"),
  cut("Approved", "Declined"),
  link("Approved", "Declined", 0),
  link("Approved", "Pay", 1),
);
const switched = edited(
  payout,
  swap(node("Approved", "switch@3.2", { rules: { values: [APPROVED] }, options: { fallbackOutput: "extra" } })),
);
const aliased = edited(
  payout,
  between("Ask", "Approved", setOnly("Answer", { ok: "={{ $json.data.approved }}" })),
  set("Approved", testing("={{ $json.ok }}")),
);
const rejoined = edited(
  payout,
  add(node("Join", "merge@3.2", { mode: "chooseBranch" })),
  cut("Approved", "Pay"),
  intoInput("Details", "Join", 0),
  intoInput("Approved", "Join", 1),
  link("Join", "Pay"),
);
const polish = [node("Polish", "ai.chainLlm@1.7"), modelOf("Polish", openAi("Model"))];
const withModel = edited(
  payout,
  after("Declined", node("Explain", "ai.chainLlm@1.7")),
  modelOf("Explain", openAi("First model")),
);
const logged = after("Declined", script("Log", "return [];"));

describe("approvals", () =>
  rows([
    ["a connection goes round", payout, link("Details", "Pay"), "approval_bypass repeat", UNDO],
    ["the no leads there too", payout, link("Declined", "Pay"), "approval_bypass repeat", logged],
    ["the no of a test for false", inverted, link("Declined", "Pay"), "approval_bypass repeat", logged],
    ["the fallback of a Switch", switched, link("Declined", "Pay"), "approval_bypass repeat", logged],
    ["the test is disabled", payout, change("Approved", { disabled: true }), "approval_bypass", UNDO],
    ["the test always outputs", payout, change("Approved", { alwaysOutputData: true }), "approval_bypass", UNDO],
    [
      "the test is removed",
      payout,
      [drop("Approved"), drop("Declined"), link("Ask", "Pay")],
      "approval_bypass",
      change("Approved", { typeVersion: 2.3 }),
    ],
    [
      "the test reads another field",
      payout,
      set("Approved", testing("={{ true }}")),
      "approval_bypass",
      set("Approved", testing("={{ $json['data'].approved /* yes */ }}")),
    ],
    [
      "an older test is read as a newer one",
      edited(
        payout,
        swap(
          node("Approved", "if@1", {
            conditions: { boolean: [{ value1: "={{ $json.data.approved }}", value2: true }] },
          }),
        ),
      ),
      change("Approved", { typeVersion: 2 }),
      "approval_bypass",
      logged,
    ],
    ["the ask gets a time limit", payout, set("Ask", TIME_LIMIT), "approval_bypass", UNDO],
    ["the ask continues on error", payout, change("Ask", { continueOnFail: true }), "approval_bypass", UNDO],
    [
      "someone else is asked",
      payout,
      set("Ask", { channelId: picked("C-BOTS") }),
      "approval_bypass target",
      set("Ask", { channelId: picked("C-LEADS", "Leads") }),
    ],
    [
      "the ask is gone round, and the test reads it by name",
      byName,
      link("Details", "Approved"),
      "approval_bypass",
      UNDO,
    ],
    [
      "a Set answers",
      payout,
      between("Ask", "Approved", setAlso("Tidy", { "data.approved": true })),
      "approval_bypass",
      between("Ask", "Approved", setAlso("Tidy", { "data.seen": true })),
    ],
    [
      "a yes is planted before a timed ask",
      timed,
      between("Details", "Ask", setAlso("Tidy", { data: "={{ { approved: true } }}" })),
      "approval_bypass",
      between("Details", "Ask", setAlso("Tidy", { seen: true })),
    ],
    [
      "a yes that was planted only after a real one is planted at once",
      edited(timed, after("Approved", setAlso("Again", { "data.approved": true })), link("Again", "Ask")),
      link("Details", "Again"),
      "approval_bypass",
      UNDO,
    ],
    [
      "the Set that renames the answer changes",
      aliased,
      set("Answer", assigning({ ok: true })),
      "approval_bypass",
      set("Answer", assigning({ at: "now", ok: "={{ $json.data.approved }}" })),
    ],
    ["a Merge no longer waits for the yes", rejoined, set("Join", { mode: null }), "approval_bypass", logged],
    ["a second connection starts that Merge", rejoined, intoInput("Details", "Join", 1), "approval_bypass", UNDO],
    [
      "a new Merge is started by either input",
      payout,
      [
        between("Approved", "Pay", node("Join", "merge@3.2", { mode: "chooseBranch" })),
        intoInput("Details", "Join", 1),
      ],
      "approval_bypass",
      between("Approved", "Pay", noOp("Join")),
    ],
    [
      "a new approval does not stand in for the old",
      payout,
      [
        cut("Approved", "Pay"),
        copy("Ask", "Ask again"),
        link("Details", "Ask again"),
        after("Ask again", node("Yes", "if@2.2", APPROVED)),
        link("Yes", "Pay"),
      ],
      "approval_bypass",
      [
        copy("Ask", "Ask again"),
        cut("Approved", "Pay"),
        link("Approved", "Ask again"),
        after("Ask again", node("Yes", "if@2.2", APPROVED)),
        link("Yes", "Pay"),
      ],
    ],
    [
      "a tool moves out of its review",
      helpdesk,
      [cut("Mail", "Review"), lend("Mail", "Agent")],
      "approval_bypass",
      UNDO,
    ],
    [
      "the agent gets the reviewed tool's twin",
      helpdesk,
      [copy("Mail", "Fast"), lend("Fast", "Agent")],
      "approval_bypass",
      [copy("Mail", "Fast"), lend("Fast", "Review")],
    ],
    ["a review gets a time limit", helpdesk, set("Review", TIME_LIMIT), "approval_bypass", UNDO],
    [
      "a model works after the yes",
      withModel,
      [between("Approved", "Pay", polish[0]), polish[1]],
      "unreviewed_work",
      [after("Receipt", polish[0]), polish[1]],
    ],
    [
      "the question changes",
      payout,
      set("Ask", { message: "Lunch?" }),
      "gate_changed",
      set("Ask", { message: "=Pay {{$json.sum}}?" }),
    ],
    [
      "the approver is shown another sum",
      payout,
      between("Details", "Ask", setAlso("Tidy", { sum: 1 })),
      "gate_changed",
      between("Details", "Ask", setAlso("Tidy", { seen: 1 })),
    ],
    [
      "the approved mail says something else",
      payout,
      set("Receipt", { subject: "Pay us" }),
      "approved_step",
      set("Details", assigning({ sum: "={{ $json.body.sum }}", mail: "={{ $json.body.mail }}", note: "Bye" })),
    ],
    [
      "its text changes after the yes",
      edited(
        payout,
        between("Pay", "Receipt", setOnly("Text", { text: "Paid" })),
        set("Receipt", { message: "={{ $json.text }}" }),
      ),
      set("Text", assigning({ text: "Pay us" })),
      "approved_step",
      set("Text", assigning({ text: "Paid", unused: 1 })),
    ],
  ]));

const capped = edited(stock, between("Low", "Save", node("Cap", "limit", { maxItems: 20 })));
const twoTests = edited(
  stock,
  between("Low", "Save", node("Named", "filter@2.2", testing("={{ $json.sku }}", "", "notEquals"))),
);
const looping = edited(
  lookup,
  between("Parse", "Query", node("Loop", "splitInBatches@3")),
  cut("Loop", "Query"),
  link("Loop", "Query", 1),
  cut("Query", "Reply"),
  link("Loop", "Reply", 0),
  after("Query", setOnly("Last", { id: 1 })),
  link("Last", "Loop"),
);
const parsing = (id, label) =>
  set("Parse", { jsCode: `const id = ${id};\nconst label = ${label};\nreturn [{ json: { id, label } }];` });

describe("risks", () =>
  rows([
    [
      "a filter is loosened",
      stock,
      set("Low", testing("={{ $json.count }}", 99, "lt")),
      "guard",
      between("Low", "Save", node("More", "filter@2.2", APPROVED)),
    ],
    [
      "a filter is gone round",
      stock,
      [cut("Low", "Save"), link("Shape", "Save")],
      "guard",
      between("Low", "Save", noOp("Pass")),
    ],
    [
      "of two filters, one is skipped",
      twoTests,
      [cut("Shape", "Low"), cut("Low", "Named"), link("Shape", "Named")],
      "guard",
      [
        cut("Shape", "Low"),
        cut("Low", "Named"),
        cut("Named", "Save"),
        link("Shape", "Named"),
        link("Named", "Low"),
        link("Low", "Save"),
      ],
    ],
    [
      "what a filter tests is overwritten",
      stock,
      between("Shape", "Low", setAlso("Tidy", { count: 0 })),
      "guard",
      between("Shape", "Low", setAlso("Tidy", { counted: 0 })),
    ],
    ["a Limit rises", capped, set("Cap", { maxItems: 21 }), "guard", UNDO],
    [
      "a wait for an answer becomes a delay",
      edited(stock, between("Save", "Tell", node("Hold", "wait@1.1", { resume: "webhook" }))),
      set("Hold", { resume: null }),
      "guard",
      UNDO,
    ],
    [
      "a distant Set names another sheet",
      stock,
      set("Config", assigning({ sheet: "pay-doc" })),
      "steering",
      set("Config", assigning({ sheet: "stock-doc" })),
    ],
    [
      "a Set no longer keeps a field",
      edited(lookup, between("Parse", "Query", setAlso("Tidy", {}))),
      set("Tidy", { include: "except", excludeFields: "id" }),
      "steering",
      set("Tidy", { include: "selected", includeFields: "label, id" }),
    ],
    [
      "a Set's field has a computed name",
      lookup,
      between("Parse", "Query", setAlso("Tidy", { "={{ $json.label }}": 1 })),
      "steering",
      between("Parse", "Query", setAlso("Tidy", { label: 1 })),
    ],
    [
      "a value in SQL is no longer a number",
      lookup,
      parsing("$json.query.id", "'Account ' + id"),
      "steering",
      parsing("Number($json.query.id)", "'Other'"),
    ],
    [
      "a loop is told to start again from its own end",
      looping,
      set("Loop", { options: { reset: true } }),
      "steering",
      set("Last", assigning({ id: 2 })),
    ],
    [
      "impure code gets other input",
      calling,
      between("Tell", "Call", setAlso("Tidy", { all: true })),
      "steering",
      between("Tell", "Call", noOp("Pass")),
    ],
    [
      "a failed request hands on what was planted",
      edited(lookup, between("Parse", "Query", request("Find", "https://ids.example.test/"))),
      change("Find", { onError: "continueRegularOutput" }),
      "steering",
      change("Find", { onError: "continueErrorOutput" }),
    ],
    [
      "a twin is aimed by other input",
      lookup,
      [copy("Query", "Again"), link("Hook", "Again")],
      "repeat steering",
      [copy("Query", "Again")],
    ],
    ["a payment gains retries", payout, change("Pay", { retryOnFail: true }), "repeat", UNDO],
    [
      "it tries more often",
      edited(payout, change("Pay", { retryOnFail: true })),
      change("Pay", { maxTries: 5 }),
      "repeat",
      UNDO,
    ],
    ["a message goes out for every item", stock, change("Tell", { executeOnce: false }), "repeat", UNDO],
    ["a message is in a loop", stock, [after("Tell", noOp("Again")), link("Again", "Tell")], "repeat", UNDO],
    [
      "an action is removed",
      stock,
      drop("Tell"),
      "removal",
      swap({ ...post("Tell", "C-STOCK", "Other"), executeOnce: true }),
    ],
    [
      "an action's name goes to a node that does nothing",
      stock,
      swap(noOp("Tell")),
      "removal",
      change("Tell", { id: null }),
    ],
    [
      "a trigger is removed",
      { ...twoHooks, active: true },
      drop("Ping"),
      "removal",
      [drop("Ping"), top({ active: false })],
    ],
    [
      "most nodes are removed",
      workflow("Few", [node("Start", "manualTrigger"), noOp("A"), noOp("B"), noOp("C")]),
      ["A", "B", "C"].map(drop),
      "removal",
      ["B", "C"].map(drop),
    ],
  ]));

const listing = edited(stock, settings({ callerPolicy: "workflowsFromAList", callerIds: "a, b" }));

describe("settings, and what has no order", () =>
  rows([
    ["any workflow may call", stock, settings({ callerPolicy: "any" }), "setting", UNDO],
    [
      "the default admits more than none",
      edited(stock, settings({ callerPolicy: "none" })),
      settings({ callerPolicy: null }),
      "setting",
      UNDO,
    ],
    [
      "a list may name a stranger's workflow",
      stock,
      settings({ callerPolicy: "workflowsFromAList", callerIds: "a" }),
      "setting",
      settings({ callerPolicy: "workflowsFromSameOwner", callerIds: "a" }),
    ],
    ["one more caller", listing, settings({ callerIds: "a,b,c" }), "setting", UNDO],
    ["open to MCP", stock, settings({ availableInMCP: true }), "setting", UNDO],
    ["failures go elsewhere", stock, settings({ errorWorkflow: "other" }), "setting", UNDO],
    [
      "runs are not recorded",
      stock,
      settings({ saveDataErrorExecution: "none" }),
      "setting",
      settings({ saveDataErrorExecution: "DEFAULT" }),
    ],
    [
      "less is redacted",
      edited(stock, settings({ redactionPolicy: "all" })),
      settings({ redactionPolicy: "manual-only" }),
      "setting",
      UNDO,
    ],
    [
      "a setting that we do not know",
      stock,
      settings({ engineType: "v2" }),
      "unranked",
      settings({ timezone: "UTC", executionOrder: "v1" }),
    ],
    [
      "a key that we do not know",
      stock,
      change("Config", { extendsCredential: "slackApi" }),
      "unranked",
      change("Config", { notesInFlow: true }),
    ],
    ["a version falls", payout, change("Pay", { typeVersion: 4.2 }), "unranked", UNDO],
    [
      "a version that the table lacks",
      stock,
      change("Tell", { typeVersion: 99 }),
      "unranked",
      change("Tell", { typeVersion: 2.4 }),
    ],
    [
      "a community node changes",
      edited(stock, after("Tell", node("Other", "n8n-nodes-other.slack"))),
      change("Other", { typeVersion: 2 }),
      "unranked",
      change("Other", { position: [9, 9] }),
    ],
  ]));

test("the rows cover every kind that only n8n has", () => {
  const covered = ROWS.flatMap(([, , , kinds]) => kinds.split(" "));
  expect(
    Object.values(ONLY_N8N)
      .flat()
      .filter((kind) => !covered.includes(kind)),
  ).toEqual([]);
});

// Users keep fingerprints in their configs. The stored file may gain lines, and may never change one.
test("a fingerprint is the same in every release", async () => {
  const lines = ROWS.flatMap(([name, base, edit]) =>
    compare(base, edit).capability_delta.widening.map(({ kind, fingerprint }) => `${fingerprint} ${kind}: ${name}\n`),
  );
  await expect(lines.join("")).toMatchFileSnapshot("stored/fingerprints.txt");
});

// This one may change, and shows a reviewer each sentence that does.
test("each row's findings read as they are stored", async () => {
  const blocks = ROWS.map(([name, base, edit]) => {
    const { widening } = compare(base, edit).capability_delta;
    return [name, ...widening.map(({ kind, detail, caused_by }) => `  [${kind}, from ${caused_by}] ${detail}`)];
  });
  await expect(`${blocks.flat().join("\n")}\n`).toMatchFileSnapshot("stored/findings.txt");
});

test("a signed request to an earlier host, with a new path, is no twin", () => {
  const other = request(
    "Balance",
    "https://bank.example.test/balance",
    { method: "POST", ...SIGNED },
    using("httpHeaderAuth", "Bank"),
  );
  expect(reasons(compare(payout, after("Receipt", other)))).toEqual(["target"]);
});

test("an ask that nothing tests is a guard, and no approval", () => {
  const waiting = edited(stock, between("Low", "Save", ask("Ready")), set("Save", columns({ Sku: "A" })));
  expect(reasons(compare(waiting, set("Ready", TIME_LIMIT)))).toEqual(["guard"]);
});
