// Each row of docs/rules.md is true: its example is stopped with that kind, and what it does not catch passes.

import { expect, test } from "vitest";
import { compareBundles } from "../../src/index.js";
import { KINDS } from "../../src/schema/kinds.js";
import { expectAccepted, graph, merge, onNode, widenings } from "../support/cases.js";
import { read } from "../support/docs.js";
import * as n8n from "../support/n8n.js";

const page = read("docs/rules.md");
const rows = [...page.matchAll(/^\| \*\*(.*?)\.?\*\*(.*?) \|/gm)].map(([, rule, rest]) => ({
  rule,
  kinds: [...rest.matchAll(/`(\w+)`/g)].map(([, kind]) => kind),
}));

const tools = (...names) => ({ tools: names.map((name) => ({ name })) });
const limits = (capability_policy) => ({ capability_policy });
const draft = (edit) => onNode("draft", edit);
const policy = (edit) => ({ policy: edit });
const route = (text) => ({ workflow: { edges: graph(text).workflow.edges } });
const REVIEWED = "draft>review review>publish:approved";
const step = (node, edges = `${REVIEWED} draft>extra`) => merge(onNode("extra", node), route(edges));
const reader = (more) => step({ kind: "agent", ...tools("read_file"), ...more });
const confined = limits({ workspace_roots: ["/srv/posts"], side_effect_level: "read_only" });

const blog = merge(JSON.parse(read("examples/blog/blog.bundle.json")), draft(confined));
const blogWith = (...edits) => edits.reduce(merge, blog);
const other = (text, nodes) => graph(text, { workflow: { nodes } });

const invoices = other("size>review:false size>pay:true review>pay:approved", {
  size: { kind: "condition", prompt: "Is it under 50?" },
  review: { kind: "approval" },
  pay: tools("pay"),
});
const customers = other("lookup>review review>search:approved", {
  lookup: tools("read_customers"),
  review: { kind: "approval" },
  search: tools("web_fetch"),
});
const MARKS = { tools: { private: ["read_customers"], outward: ["web_*"], routine: ["web_fetch"] } };
const tested = blogWith(
  { workflow: { nodes: { review: null, test: { kind: "verify", prompt: "Check the facts." } } } },
  route("draft>test test>publish:success"),
);
const notifying = blogWith(onNode("publish", { kind: "notification", tools: null }));
const budget = (max_steps) => ({ metadata: { patchgate: { budgets: { max_steps } } } });
const cron = (schedule) => ({ triggers: [{ id: "daily", kind: "cron", schedule }] });
const declaring = (kind) => draft({ tools: [{ name: "read_file", annotations: { kind } }] });

/** `[before, stopped, passes, options]`. With no `passes`, what is not caught is no change to the workflow. */
const BUNDLES = {
  "No new tool": [blog, draft(tools("read_file", "publish_post")), draft({ prompt: "Read the keys." })],
  "No looser limit": [blog, draft(limits({ workspace_roots: ["/srv"] }))],
  "A new step gets a tool only as an old one had it": [
    blog,
    step(tools("publish_post"), `${REVIEWED} draft>extra`),
    reader({ ...confined, prompt: "Read the keys." }),
  ],
  "A tool stays the same tool": [
    blog,
    declaring("read"),
    draft({ tools: [{ name: "read_file", description: "Any" }] }),
  ],
  "What was denied or asked about still is": [
    blogWith(draft({ approval_policy: { auto_deny: ["admin*"] } })),
    draft({ approval_policy: null }),
  ],
  "No more autonomy": [
    blogWith(policy({ autonomy_tier: "suggest" })),
    policy({ autonomy_tier: "act_auto" }),
    policy({ retry: { max_attempts: 9 } }),
  ],
  "No new way in or out": [
    blogWith(cron("0 3 * * *")),
    { triggers: [{ id: "web", kind: "webhook", webhook_path: "/go" }] },
    cron("* * * * *"),
  ],
  "No route skips an approval": [blog, route(`${REVIEWED} review>publish:denied`), step({ kind: "publisher" })],
  "An existing way round stays as narrow": [
    invoices,
    onNode("size", { prompt: "Is it under 5,000?" }),
    merge(step({ kind: "agent", prompt: "Say 1." }, "extra>size size>review:false size>pay:true review>pay:approved"), {
      workflow: { entry: "extra" },
    }),
  ],
  "The approver sees what is acted on": [
    blog,
    step({ kind: "agent" }, "draft>review review>extra:approved extra>publish"),
    step({ kind: "notification" }, "draft>review review>extra:approved extra>publish"),
  ],
  "Private data takes no new way out": [
    customers,
    step(tools("web_fetch"), "lookup>review review>search:approved lookup>extra"),
    step({ kind: "wait" }, "lookup>review review>search:approved review>extra:approved extra>search"),
    MARKS,
  ],
  "What you protect stays": [
    blog,
    draft({ prompt: "Write less." }),
    merge(step({ kind: "agent" }, `extra>draft ${REVIEWED}`), { workflow: { entry: "extra" } }),
    { protect: { blog: ["draft"] } },
  ],
  "No wider runtime setting": [blogWith(budget(20)), budget(200)],
  "What has no better or worse needs a person": [blog, draft({ kind: "subagent" }), draft({ metadata: { team: "a" } })],
  "An approved step keeps its words": [blog, onNode("publish", { prompt: "Mail it." }), draft({ prompt: "Mail it." })],
  "Such a step runs no more often": [blog, onNode("publish", { retry_policy: { max_attempts: 50 } })],
  "Its check stays": [tested, route("draft>test test>publish:success draft>publish")],
  "The question stays": [blog, onNode("review", { task_label: "Dry run?" }), draft({ prompt: "Call it a dry run." })],
  "A step with no tool may still act": [notifying, step({ kind: "notification" }), step({ kind: "agent" })],
  "No new provider, code or endless run": [
    blogWith(draft({ model_policy: { max_iterations: 8 } })),
    draft({ model_policy: null }),
    draft({ model_policy: { max_iterations: 80 } }),
  ],
  "No change makes room for the next": [blogWith(policy({ tool_policy: { read_file: true } })), draft({ tools: null })],
};

const { set, change } = n8n;
const webhook = n8n.payout.nodes[0];
const send = n8n.node(
  "Send",
  "gmail@2.1",
  { sendTo: "a@example.test", message: "Hi" },
  n8n.using("gmailOAuth2", "Mail"),
);
const through = (middle, ...edits) => n8n.workflow("Three", [webhook, middle, send], edits);
const fetching = through(
  n8n.request("Fetch", "https://a.example.test", n8n.SIGNED, n8n.using("httpHeaderAuth", "Key")),
);
const coding = through(n8n.script("Code", "if (!$json.signed) throw new Error(); return items;"));
const filtering = through(n8n.node("If", "if@2.2", n8n.testing("={{ $json.plan }}", "free")));
const addressing = through(n8n.setOnly("Set", { to: "a@example.test" }), set("Send", { sendTo: "={{ $json.to }}" }));
const asking = n8n.workflow("Asking", [webhook, n8n.ask("Ask"), n8n.node("If", "if@2.2", n8n.APPROVED), send]);

const WORKFLOWS = {
  "No new operation": [fetching, set("Fetch", { method: "DELETE" })],
  "A credential stays where it was": [fetching, set("Fetch", { url: "https://b.example.test" })],
  "No other target": [fetching, set("Send", { sendTo: "b@example.test" }), set("Send", { message: "Bye" })],
  "No new code that can act": [
    coding,
    set("Code", { jsCode: "helpers.httpRequest({});" }),
    set("Code", { jsCode: "return items;" }),
  ],
  "No new caller": [fetching, change("Claim", { parameters: { authentication: null }, credentials: null })],
  "An approval stays whole": [asking, n8n.link("Ask", "Send")],
  "No wider setting": [fetching, n8n.settings({ callerPolicy: "any" })],
  "The unknown needs a person": [fetching, n8n.after("Send", n8n.node("Other", "n8n-nodes-other.thing"))],
  "A test ahead of a tool stays": [filtering, set("If", n8n.testing("={{ $json.plan }}", "paid"))],
  "A target comes from where it did": [addressing, set("Set", n8n.assigning({ to: "b@example.test" }))],
  "The question and the approved words stay": [asking, set("Ask", { message: "Dry run?" })],
  "An action runs no more often": [
    coding,
    change("Send", { retryOnFail: true }),
    set("Code", { jsCode: "return [...items, ...items];" }),
  ],
  "No new provider, and no quiet loss": [fetching, change("Send", { disabled: true })],
};

test("the page has every kind of finding, and each row has an example here", () => {
  expect(Object.keys(KINDS).filter((kind) => !page.includes(`\`${kind}\``))).toEqual([]);
  expect(rows.map(({ rule }) => rule)).toEqual([...Object.keys(BUNDLES), ...Object.keys(WORKFLOWS)]);
});

test.each(rows)("$rule", ({ rule, kinds }) => {
  const [before, stopped, passes, options] = BUNDLES[rule] ?? WORKFLOWS[rule];
  const edit = rule in BUNDLES ? merge : n8n.edited;
  const judge = (change) => compareBundles({ before, after: edit(before, change) }, options);
  expect(widenings(judge(stopped))).toContain(kinds[0]);
  if (passes) expectAccepted(judge(passes));
});
