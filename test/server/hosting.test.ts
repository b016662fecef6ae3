import { Hono } from "hono";
import { describe, expect, test } from "vitest";
import { createApp } from "../../src/index.js";
import { fixtureText } from "../support/cases.js";

const app = (options = {}) => createApp({ token: "agent", reviewerToken: "", ...options });
const headers = { authorization: "Bearer agent" };
const post = { method: "POST", headers, body: fixtureText("requests/rejected.json") };

describe.each([
  [".route", () => new Hono().route("/gate", app())],
  [".route with a parameter", () => new Hono().route("/:tenant", app())],
  [".basePath and .route", () => new Hono().basePath("/gate").route("/", app())],
  [".mount", () => new Hono().mount("/gate", app().fetch)],
])("under %s", (_name, makeHost) => {
  const host = makeHost();
  const statusOf = async (path, init?) => (await host.request(`/gate${path}`, init)).status;

  test("every kind of route answers as it does alone", async () => {
    const mcp = {
      method: "POST",
      headers: { ...headers, "content-type": "application/json", accept: "application/json, text/event-stream" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" }),
    };
    expect([
      await statusOf("/healthz"),
      await statusOf("/v1/patches/validate", post),
      await statusOf("/mcp", mcp),
      await statusOf("/schemas/patch.json", { headers, method: "HEAD" }),
      await statusOf("/v1/patches/validate", { ...post, headers: {} }),
      await statusOf("/v1/patches/validate", { headers }),
      await statusOf("/nowhere"),
    ]).toEqual([200, 200, 200, 200, 401, 405, 401]);
    const missed = await host.request("/gate/v1/patch/validate", post);
    expect(await missed.json()).toMatchObject({ status: 404, detail: expect.stringContaining("/v1/patches/validate") });
  });

  test("the page finds its files", async () => {
    const page = await (await host.request("/gate/")).text();
    expect([page, await statusOf("/page.js")]).toEqual([expect.stringContaining('src="page.js"'), 200]);
  });
});

test("the page finds its files from a prefix with no last slash, which stays text", async () => {
  const host = new Hono().route("/:tenant", app());
  expect(await (await host.request("/gate")).text()).toContain('src="./gate/page.js"');
  expect(await (await host.request("/a&lt:%22b")).text()).toContain('src="./a%26lt%3A%22b/page.js"');
});

test("a host's own routes are neither hidden nor opened to other origins", async () => {
  const host = new Hono().route("/", app({ corsOrigins: ["*"] })).get("/own", (context) => context.text("own"));
  const [own, ours] = await Promise.all(
    ["/own", "/healthz"].map((path) => host.request(path, { headers: { origin: "https://ui.example.com" } })),
  );
  expect(await own.text()).toBe("own");
  expect([own, ours].map((answer) => answer.headers.get("access-control-allow-origin"))).toEqual([null, "*"]);
});
