import { request } from "node:http";
import { expect, test } from "vitest";
import { client } from "../support/app.js";
import { edge, patchOf, release } from "../support/cases.js";
import { scratch } from "../support/processes.js";
import { serving } from "../support/store.js";

const VALIDATE = "/v1/bundles/validate";
const bearing = (token) => ({ authorization: `Bearer ${token}` });

const CLOSED = "401 401 401 401 200 200";
const TRIAL = "200 200 200 401 200 200";

/** With no token: a verdict, MCP, the review app's session, the metrics, the keys and the contract. */
async function openingsOf({ get, post, rpc }) {
  const posts = [post(VALIDATE, { bundle: release }), rpc("tools/list", {})];
  const gets = ["/page/session", "/metrics", "/v1/keys", "/openapi.yaml"].map((route) => get(route));
  return (await Promise.all([...posts, ...gets])).map(({ status }) => status).join(" ");
}

test.each([
  ["a first run", [], TRIAL],
  ["--no-config", ["--no-config"], TRIAL],
  ["a config", ["--config", "empty.json"], CLOSED],
  ["a ceiling", ["--ceiling", "empty.json"], CLOSED],
  ["a public URL", ["--public-url", "https://gate.example.com"], CLOSED],
])("what a store's service gives a caller with no token, under %s", async (_name, flags, expected) => {
  const { path } = scratch({ "empty.json": {} });
  const service = await serving(["--store", path("store"), ...flags.map((flag) => flag.replace(/^empty.json/, path))]);
  expect(await openingsOf(service.as())).toBe(expected);
});

test("beyond loopback it is closed too", async () => {
  // It is told that it listens on every address, and stays on loopback.
  const { path } = scratch({
    "elsewhere.cjs": `const { prototype } = require("node:net").Server;
      const { address } = prototype;
      prototype.address = function () { return { ...address.call(this), address: "0.0.0.0" }; };`,
  });
  const service = await serving(["--store", path("store")], {}, ["--require", path("elsewhere.cjs")]);
  expect(await openingsOf(service.as())).toBe(CLOSED);
});

test("a first run answers a foreign Host only with a token", async () => {
  const { port } = await serving([], { PATCHGATE_REVIEWER_TOKEN: "person" });
  const statusWith = (headers) =>
    new Promise((resolve) => {
      request({ host: "127.0.0.1", port, path: "/page/session", headers }, (answer) =>
        resolve(answer.resume().statusCode),
      ).end();
    });
  const hosts = [
    "localhost:1",
    "127.0.0.1",
    "[::1]:1",
    "gate.example.com",
    "localhost.example.com",
    "127.0.0.1.example.com",
  ];
  expect(await Promise.all(hosts.map((host) => statusWith({ host })))).toEqual([200, 200, 200, 401, 401, 401]);
  expect(await statusWith({ host: "gate.example.com", ...bearing("person") })).toBe(200);
});

test.each([
  ["Bearer mistyped", 401],
  ["Bearer ", 401],
  ["person", 401],
  ["Basic Zm9yOmEtcHJveHk=", 200],
  ["bearer person", 200],
])("where no token is needed, %j gets %i", async (authorization, status) => {
  const answer = await client({ reviewerToken: "person" }).post(VALIDATE, { bundle: release }, { authorization });
  const challenge = status === 401 ? 'Bearer error="invalid_token"' : null;
  expect([answer.status, answer.headers.get("www-authenticate")]).toEqual([status, challenge]);
});

test("createApp keeps its config from a caller with no token, unless it has no tokens", async () => {
  const statusUnder = async (options) => (await client(options).post(VALIDATE, { bundle: release })).status;
  for (const config of [{ protect: { release: ["plan"] } }, { ceiling: {} }]) {
    expect([await statusUnder({ ...config, reviewerToken: "person" }), await statusUnder(config)]).toEqual([401, 200]);
  }
  expect((await client().post(VALIDATE, { bundle: release }, bearing("any"))).status).toBe(200);
});

test("a confined token can have no bundle judged under another workflow's id", async () => {
  const { path, call } = scratch({ "config.json": { protect: { payroll: ["edit"] } } });
  const added = await call(["token", "add", "bot", "--role", "agent", "--workflow", "release", "--store", "store"]);
  const bot = (await serving(["--store", path("store"), "--config", path("config.json")])).as(added.stdout.trim());
  const patch = patchOf(edge("plan", "decline"));
  const typed = (value) => ({ name: "", text: value ? JSON.stringify(value) : "" });
  const trial = (bundle, change) => ({ bundle: typed(bundle), change: typed(change), ceiling: typed(), waive: [] });
  const requestsAbout = (bundle) => [
    ["/v1/patches/validate", { bundle, patch }],
    ["/v1/patches/validate", { bundle: JSON.stringify(bundle), patch }],
    ["/v1/bundles/compare", { before: bundle, after: release }],
    ["/v1/bundles/compare", { before: release, after: bundle }],
    ["/v1/bundles/ceiling", { bundle }],
    [VALIDATE, { bundle: { ...bundle, metadata: { padding: "x".repeat(100_000) } } }],
    ["/page/graph", { bundle }],
    ["/page/difference", { before: bundle, after: bundle }],
    ["/page/trial", trial(bundle, patch)],
    ["/page/trial", trial(release, bundle)],
  ];
  for (const [id, status] of [
    ["release", 200],
    ["payroll", 404],
    ["absent", 404],
  ]) {
    const bundle = { ...release, id };
    for (const [route, body] of requestsAbout(bundle)) expect((await bot.post(route, body)).status, route).toBe(status);
    expect((await bot.tool("workflow_bundle_capability_ceiling", { bundle })).isError).toBe(status === 404);
  }
});
