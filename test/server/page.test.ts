import { expect, test } from "vitest";
import { stringify } from "yaml";
import { validatePatch } from "../../src/index.js";
import { client } from "../support/app.js";
import { edge, patchOf, release, update } from "../support/cases.js";

// The routes that only the review app uses.

const typed = (content, name = "") => ({ name, text: typeof content === "string" ? content : JSON.stringify(content) });
const trial = (bundle, change, more = {}) => ({ bundle, change, ceiling: typed(""), waive: [], ...more });
const bearing = (token) => ({ authorization: `Bearer ${token}` });
const BYPASS = patchOf(edge("plan", "deploy"));

test("each page has a nonce of its own, which its policy names", async () => {
  const pages = await Promise.all([client().send("/"), client().send("/")]);
  const nonces = pages.map(({ text }) => /nonce="(.{24})"/.exec(text)[1]);
  expect(nonces[0]).not.toBe(nonces[1]);
  expect(pages[0].headers.get("content-security-policy")).toContain(`style-src 'self' 'nonce-${nonces[0]}';`);
});

test("they need the service's token", async () => {
  const { send, post } = client({ token: "agent" });
  const answers = await Promise.all([
    send("/page/session"),
    ...["trial", "bundle", "graph", "steps", "difference"].map((question) => post(`/page/${question}`, {})),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([401, 401, 401, 401, 401, 401]);
  expect((await send("/page/session", { headers: bearing("agent") })).json).toEqual({
    caller: { name: "env:agent", role: "agent", workflows: null },
    hasStore: false,
    takesTokens: true,
    runtimes: ["smooth-operator", "salvor", "okbot", "litany"],
  });
});

test("only a reviewer can waive in a trial", async () => {
  const { post } = client({ token: "agent", reviewerToken: "person" });
  const waive = validatePatch({ bundle: release, patch: BYPASS }).capability_delta.widening.map(
    (each) => each.fingerprint,
  );
  const request = trial(typed(release), typed(BYPASS), { waive });
  expect((await post("/page/trial", request, bearing("agent"))).status).toBe(403);
  expect((await post("/page/trial", request, bearing("person"))).json.result.text).toContain('"to":"deploy"}');
});

test("a rejected patch has no result, and a ceiling in the box cannot lift the operator's", async () => {
  const patch = patchOf(
    update("deploy", { capability_policy: { tools: ["deploy", "shell2"], side_effect_level: "process_exec" } }),
  );
  const request = trial(typed(release), typed(patch), { ceiling: typed({ tools: ["*"] }) });
  expect((await client().post("/page/trial", request)).json.result).toMatchObject({ name: "patched.json" });
  const { json } = await client({ ceiling: { tools: ["deploy"] } }).post("/page/trial", request);
  expect([json.result, json.page]).toEqual([null, expect.stringContaining("Rejected:")]);
});

test("JSON, YAML and a fenced paste get one verdict", async () => {
  const texts = [
    typed(release),
    typed(stringify(release)),
    typed(stringify(release), "a.yml"),
    typed(`\`\`\`json\n${JSON.stringify(release)}\n\`\`\`\n`),
  ];
  const answers = await Promise.all(texts.map((bundle) => client().post("/page/trial", trial(bundle, typed(BYPASS)))));
  expect(new Set(answers.map(({ json }) => json.page)).size).toBe(1);
  expect(answers[0].json.page).toContain("Rejected:");
});

test("the faults of every box come at once, and a limit names its box", async () => {
  const request = trial(typed(""), typed("{"), { ceiling: typed({ tool: [] }) });
  const { faults } = (await client().post("/page/trial", request)).json;
  expect(faults).toMatchObject({ bundle: [{}], change: [{ line: 1 }], ceiling: [{ hint: "Did you mean `tools`?" }] });
  const small = client({ limits: { maxYamlBytes: 100 } });
  const { status, json } = await small.post("/page/trial", trial(typed(stringify(release)), typed(BYPASS)));
  expect([status, json.detail]).toEqual([413, expect.stringMatching(/^In bundle: /)]);
});

test.each(["trial", "bundle", "graph", "difference"])("/page/%s answers nonsense with a 400", async (question) => {
  for (const body of ["", "[]", '{"bundle": 5}', new Uint8Array([255, 0])]) {
    expect((await client().post(`/page/${question}?around=x&from=y`, body)).status).toBe(400);
  }
});

test("a bundle with no node has an empty drawing", async () => {
  expect((await client().post("/page/graph", { bundle: { schema_version: 1 } })).json.ids).toEqual([]);
});
