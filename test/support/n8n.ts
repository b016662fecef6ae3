// Small n8n workflows, and shorthand for editing them.

import { compareBundles } from "../../src/index.js";
import { kindsOf, merge } from "./cases.js";

/** The kinds that no Harn rule finds. Each format's tests check that they cover their share of the registry. */
export const ONLY_N8N = {
  widenings: ["credential", "target", "code", "setting"],
  notices: ["guard", "steering", "removal"],
};

const fullType = (type) =>
  type.startsWith("ai.")
    ? `@n8n/n8n-nodes-langchain.${type.slice(3)}`
    : type.includes(".")
      ? type
      : `n8n-nodes-base.${type}`;

/** `kind` is a type and its version, as in `slack@2.3` or `ai.agent@3`. */
export function node(name, kind, parameters = {}, more = {}) {
  const [type, version = "1"] = kind.split("@");
  return {
    id: `id of ${name}`,
    name,
    type: fullType(type),
    typeVersion: Number(version),
    position: [0, 0],
    parameters,
    ...more,
  };
}

export const using = (type, name, id = `id of ${name}`) => ({ credentials: { [type]: { id, name } } });
export const picked = (value, cachedResultName = "A label") => ({ __rl: true, mode: "list", value, cachedResultName });
export const fromAI = (wording = "") => `={{ $fromAI('value', '${wording}', 'string') }}`;

export const assigning = (values) => ({
  assignments: {
    assignments: Object.entries(values).map(([name, value]) => ({ id: name, name, type: typeof value, value })),
  },
});
export const setOnly = (name, values) => node(name, "set@3.4", assigning(values));
export const setAlso = (name, values) => node(name, "set@3.4", { ...assigning(values), includeOtherFields: true });
export const script = (name, jsCode) => node(name, "code@2", { jsCode });
export const noOp = (name) => node(name, "noOp");

/** One condition. With no right side, it tests for true. */
export function testing(leftValue, rightValue?, operation = rightValue === undefined ? "true" : "equals") {
  const operator = { type: rightValue === undefined ? "boolean" : typeof rightValue, operation };
  return {
    conditions: { combinator: "and", conditions: [{ id: "one", leftValue, rightValue: rightValue ?? "", operator }] },
  };
}

export const APPROVED = testing("={{ $json.data.approved }}");
export const TIME_LIMIT = { options: { limitWaitTime: { values: {} } } };

const SLACK = using("slackApi", "Chat");
export const post = (name, channel, text = "Hello") =>
  node(name, "slack@2.3", { select: "channel", channelId: picked(channel), text }, SLACK);
export const ask = (name, message = "Go on?") =>
  node(
    name,
    "slack@2.3",
    { operation: "sendAndWait", select: "channel", channelId: picked("C-LEADS"), message },
    SLACK,
  );
export const request = (name, url, parameters = {}, more = {}) =>
  node(name, "httpRequest@4.4", { url, ...parameters }, more);
export const SIGNED = { authentication: "genericCredentialType", genericAuthType: "httpHeaderAuth" };
export const openAi = (name) =>
  node(name, "ai.lmChatOpenAi@1.3", { model: picked("small") }, using("openAiApi", "OpenAI"));

// Each edit changes a workflow in place, and `edited` applies some to a copy.

export function edited(workflow, ...edits) {
  const result = structuredClone(workflow);
  for (const edit of edits.flat(Infinity)) edit(result);
  return result;
}

export function indexOf({ nodes }, name) {
  const index = nodes.findIndex((each) => each.name === name);
  if (index < 0) throw new Error(`No node is named ${name}.`);
  return index;
}

export const top = (edit) => (workflow) => Object.assign(workflow, merge(workflow, edit));
export const settings = (edit) => top({ settings: edit });
export const add = (added) => (workflow) => workflow.nodes.push(structuredClone(added));
export const change = (name, edit) => (workflow) => {
  const index = indexOf(workflow, name);
  workflow.nodes[index] = merge(workflow.nodes[index], edit);
};
export const set = (name, parameters) => change(name, { parameters });
export const swap = (other) => (workflow) => workflow.nodes.splice(indexOf(workflow, other.name), 1, other);
export const copy = (name, as) => (workflow) =>
  add({ ...workflow.nodes[indexOf(workflow, name)], id: as, name: as })(workflow);

export const link =
  (from, to, output = 0, kind = "main", index = 0) =>
  ({ connections }) => {
    connections[from] ??= {};
    connections[from][kind] ??= [];
    const outputs = connections[from][kind];
    while (outputs.length <= output) outputs.push([]);
    outputs[output].push({ node: to, type: kind, index });
  };
export const intoInput = (from, to, index, output = 0) => link(from, to, output, "main", index);

export const cut =
  (from, to) =>
  ({ connections }) => {
    for (const [kind, outputs] of Object.entries(connections[from] ?? {})) {
      connections[from][kind] = outputs.map((ends) => ends.filter((end) => end.node !== to));
    }
  };

export const drop = (name) => (workflow) => {
  workflow.nodes.splice(indexOf(workflow, name), 1);
  delete workflow.connections[name];
  for (const from of Object.keys(workflow.connections)) cut(from, name)(workflow);
};

/** As the editor does it: the connections and the references follow. */
export const rename = (from, to) => (workflow) => {
  const follow = (text) => text.replaceAll(`$('${from}')`, () => `$('${to}')`);
  const nodes = JSON.parse(JSON.stringify(workflow.nodes), (_key, value) =>
    typeof value === "string" ? follow(value) : value,
  );
  const ends = JSON.parse(JSON.stringify(workflow.connections), (key, value) =>
    key === "node" && value === from ? to : value,
  );
  workflow.nodes = nodes.map((each) => (each.name === from ? { ...each, name: to } : each));
  workflow.connections = Object.fromEntries(
    Object.entries(ends).map(([name, each]) => [name === from ? to : name, each]),
  );
};

export const after = (from, added, output = 0) => [add(added), link(from, added.name, output)];
export const between = (from, to, added, output = 0) => [
  cut(from, to),
  after(from, added, output),
  link(added.name, to),
];
export const lend = (tool, agent) => link(tool, agent, 0, "ai_tool");
export const toolOf = (agent, tool) => [add(tool), lend(tool.name, agent)];
export const modelOf = (agent, model) => [add(model), link(model.name, agent, 0, "ai_languageModel")];

/** A workflow whose nodes run in a line, with further edits. */
export const workflow = (name, chain, ...edits) =>
  edited(
    { name, nodes: chain, connections: {} },
    chain.slice(1).map((to, index) => link(chain[index].name, to.name)),
    edits,
  );

/** With what n8n puts round a workflow. The pinned item stands for a customer's data. */
export const exported = (document, id = `id-${document.name}`) => ({
  id,
  ...document,
  pinData: { Claim: [{ json: { mail: "customer@example.test" } }] },
  staticData: null,
  meta: { instanceId: "one" },
  tags: [],
  versionId: "v1",
});

export const compare = (before, edits, options?) => compareBundles({ before, after: edited(before, edits) }, options);
export const reasons = (report) => kindsOf(report.capability_delta.widening);

/** A payout is made, and its receipt is mailed, only after a lead's yes. */
export const payout = workflow(
  "Payout",
  [
    node(
      "Claim",
      "webhook@2.1",
      { httpMethod: "POST", path: "claims", authentication: "headerAuth" },
      using("httpHeaderAuth", "Site"),
    ),
    setOnly("Details", { sum: "={{ $json.body.sum }}", mail: "={{ $json.body.mail }}", note: "Thank you" }),
    ask("Ask", "=Pay {{ $json.sum }}?"),
    node("Approved", "if@2.2", APPROVED),
    request(
      "Pay",
      "https://bank.example.test/payouts",
      { method: "POST", ...SIGNED, sendBody: true, specifyBody: "json", jsonBody: "={{ $('Details').item.json.sum }}" },
      using("httpHeaderAuth", "Bank"),
    ),
    node(
      "Receipt",
      "gmail@2.1",
      { sendTo: "={{ $('Details').item.json.mail }}", subject: "Paid", message: "={{ $('Details').item.json.note }}" },
      using("gmailOAuth2", "Mail"),
    ),
  ],
  after("Approved", noOp("Declined"), 1),
);

/** Each night, stock levels are fetched, and the low ones are written to a sheet. */
export const stock = workflow("Stock", [
  node("Nightly", "scheduleTrigger@1.2", { rule: { interval: [{ triggerAtHour: 2 }] } }),
  setOnly("Config", { sheet: "stock-doc", unit: "boxes" }),
  request("Fetch", "https://stock.example.test/levels"),
  script("Shape", "return $json.levels.map((level) => ({ json: level }));"),
  node("Low", "filter@2.2", testing("={{ $json.count }}", 10, "lt")),
  node(
    "Save",
    "googleSheets@4.7",
    {
      operation: "appendOrUpdate",
      documentId: picked("={{ $('Config').first().json.sheet }}"),
      sheetName: picked("gid=0"),
      columns: {
        mappingMode: "defineBelow",
        value: { Sku: "={{ $json.sku }}", Seen: "={{ $now }}" },
        matchingColumns: ["Sku"],
      },
    },
    using("googleSheetsOAuth2Api", "Sheets"),
  ),
  { ...post("Tell", "C-STOCK"), executeOnce: true },
]);

/** An agent looks up tickets and pages freely. A lead reviews each mail. */
export const helpdesk = workflow(
  "Helpdesk",
  [
    node(
      "Chat",
      "ai.chatTrigger@1.3",
      { public: true, authentication: "basicAuth" },
      { webhookId: "desk", ...using("httpBasicAuth", "Login") },
    ),
    node("Agent", "ai.agent@3", { options: { systemMessage: "Help.\nBe kind." } }),
  ],
  modelOf("Agent", openAi("Model")),
  toolOf(
    "Agent",
    node(
      "Tickets",
      "postgresTool@2.6",
      { operation: "select", table: picked("tickets"), limit: 20 },
      using("postgres", "Desk"),
    ),
  ),
  toolOf(
    "Agent",
    node("Wiki", "ai.mcpClientTool@1.2", {
      endpointUrl: "https://wiki.example.test/mcp",
      include: "selected",
      includeTools: ["find", "read"],
    }),
  ),
  toolOf(
    "Agent",
    node(
      "Review",
      "slackHitlTool@2.3",
      { select: "channel", channelId: picked("C-LEADS"), message: "Send it?" },
      SLACK,
    ),
  ),
  toolOf(
    "Review",
    node(
      "Mail",
      "gmailTool@2.1",
      { sendTo: "desk@example.test", subject: "Ticket", message: fromAI() },
      using("gmailOAuth2", "Mail"),
    ),
  ),
);

/** A caller looks up one account. */
export const lookup = workflow("Lookup", [
  node("Hook", "webhook@2.1", {
    path: "account",
    responseMode: "responseNode",
    options: { ipWhitelist: "192.0.2.1,192.0.2.2" },
  }),
  script(
    "Parse",
    "const id = Number($json.query.id);\nconst label = 'Account ' + id;\nreturn [{ json: { id, label } }];",
  ),
  node(
    "Query",
    "postgres@2.6",
    { operation: "executeQuery", query: "select plan\nfrom accounts\nwhere id = {{ $json.id }}" },
    using("postgres", "Accounts"),
  ),
  node("Reply", "respondToWebhook@1.4", { respondWith: "text", responseBody: "Found" }),
]);
