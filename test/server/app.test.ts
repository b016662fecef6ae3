import { describe, expect, test } from "vitest";
import { client } from "../support/app.js";
import { edge, fixture, insert, kindsOf, patchOf, release, roomy, widenings } from "../support/cases.js";

const route = "/v1/patches/validate";
const rejected = fixture("requests/rejected.json");
const bearer = (token) => ({ authorization: `Bearer ${token}` });
const taking = (tool, parent_ceiling?) => ({
  bundle: release,
  patch: patchOf(insert("extra", { tools: [tool] }), edge("plan", "extra")),
  parent_ceiling,
});

test("errors are problems with a stable code", async () => {
  const { post, send } = client();
  const answers = [
    await post("/v1/patch/validate", {}),
    await send(route),
    await post("/healthz", {}),
    await post(`${route}?view=short`, rejected),
    await post("/v1/patches/apply", rejected),
  ];
  expect(answers.map(({ status, json }) => `${status} ${json.code}`)).toEqual([
    "404 not_found",
    "405 method_not_allowed",
    "405 method_not_allowed",
    "400 malformed",
    "422 rejected",
  ]);
  expect(answers.every(({ type }) => type === "application/problem+json")).toBe(true);
  expect([answers[0].json.detail, answers[1].headers.get("allow")]).toEqual([expect.stringContaining(route), "POST"]);
  expect(answers[4].json).not.toHaveProperty("bundle");
});

describe("with tokens", () => {
  const { post, send } = client({ token: "agent", reviewerToken: "person" });

  test("only health and the page's own files are open", async () => {
    const statusOf = async (path) => (await send(path)).status;
    expect(await Promise.all(["/healthz", "/", "/page.js", "/page.css"].map(statusOf))).toEqual([200, 200, 200, 200]);
    expect(
      await Promise.all(["/metrics", "/openapi.yaml", "/schemas/patch.json", "/mcp", "/nowhere"].map(statusOf)),
    ).toEqual(Array(5).fill(401));
    expect((await post(route, rejected, bearer("agen"))).headers.get("www-authenticate")).toBe(
      'Bearer error="invalid_token"',
    );
    expect((await post(route, rejected)).headers.get("www-authenticate")).toBe("Bearer");
  });

  test("only the reviewer can waive", async () => {
    const { json } = await post(route, rejected, bearer("agent"));
    const waiving = { ...rejected, waive: json.capability_delta.widening.map(({ fingerprint }) => fingerprint) };
    expect((await post(route, waiving, bearer("agent"))).status).toBe(403);
    expect((await client().post(route, waiving)).status).toBe(403);
    expect((await post(route, waiving, bearer("person"))).json.verdict).toBe("accepted");
  });

  test.each(["same", "same\n"])("they must differ (%j)", (token) =>
    expect(() => client({ token, reviewerToken: "same" })).toThrow("waive its own"),
  );

  test.each(["agent\n", "agent\r\n", "\uFEFFagent "])("%j, as read from a file, works", async (token) => {
    const { post } = client({ token });
    expect([(await post(route, rejected, bearer("agent"))).status, (await post(route, rejected)).status]).toEqual([
      200, 401,
    ]);
  });

  test.each(["\n", "one\ntwo", "鍵"])("%j, which no client could send, is refused", (token) => {
    expect(() => client({ token })).toThrow("no client could send");
    expect(() => client({ reviewerToken: token })).toThrow("no client could send");
  });
});

test("the pinned ceiling only bounds, and so does a request's beside it", async () => {
  const { post } = client({ ceiling: roomy });
  const found = async (...args) => (await post(route, taking(...args))).json.capability_delta.widening;
  const within = [{ kind: "tool", waivable: true, hint: expect.stringContaining("only bounds") }];
  expect([await found("lint_js"), await found("lint_js", roomy)]).toMatchObject([within, within]);
  expect(await found("curl")).toMatchObject([{ kind: "tool", waivable: false }]);
});

test("a request can allow no risk", async () => {
  expect((await client({}).post(route, { ...taking("lint_js"), allow: ["repeat"] })).status).toBe(400);
});

test("a request's ceiling may only narrow a pinned one that allows", async () => {
  const { post } = client({ ceiling: roomy, allowWithinCeiling: true });
  const judged = async (...args) => (await post(route, taking(...args))).json;
  expect(await judged("lint_js")).toMatchObject({ valid: true, checked: { ceiling_source: "operator" } });
  expect(await judged("lint_js", { tools: ["*"] })).toMatchObject({ valid: true, checked: { ceiling_source: "both" } });
  expect(widenings(await judged("curl", { tools: ["*"] }))).toEqual(["tool"]);
  expect(widenings(await judged("lint_js", { side_effect_level: "process_exec" }))).toEqual(["tool"]);
  expect(
    kindsOf((await judged("lint_js", { tools: ["*"], side_effect_level: "read_only" })).capability_delta.widening),
  ).toEqual(["side_effect_level"]);
});

test("pages are sent with a strict policy", async () => {
  const { post, send } = client();
  for (const { headers } of [
    await send("/"),
    await post(`${route}?format=html`, rejected),
    await post(route, rejected),
  ]) {
    expect(headers.get("content-security-policy")).toMatch(/^default-src 'none';(?!.*unsafe)/);
  }
});

test("only a listed origin may call from a browser, and its preflight needs no token", async () => {
  const { send, post } = client({ token: "agent", corsOrigins: ["https://ui.example.com"] });
  const preflight = (origin) =>
    send(route, {
      method: "OPTIONS",
      headers: { origin, "access-control-request-method": "POST", "access-control-request-headers": "authorization" },
    });
  const allowedBy = ({ headers }) => headers.get("access-control-allow-origin");
  expect(allowedBy(await preflight("https://ui.example.com"))).toBe("https://ui.example.com");
  expect(allowedBy(await preflight("https://other.example.com"))).toBeNull();
  expect(allowedBy(await post(route, rejected, { origin: "https://ui.example.com", ...bearer("agent") }))).toBe(
    "https://ui.example.com",
  );
});

test("metrics count verdicts and kinds, and time requests", async () => {
  const { post, send } = client();
  const atFirst = (await send("/metrics")).text;
  for (const series of ['verdict="not_applied"', 'kind="tool"', 'kind="spend"', 'status="conflict"']) {
    expect(atFirst).toContain(`{${series}} 0`);
  }
  await post(route, rejected);
  await post("/v1/patches/apply", rejected);
  await send("/no/such/path");
  const { text } = await send("/metrics");
  expect(text).toContain('patchgate_verdicts_total{verdict="widened"} 2');
  expect(text).toContain('patchgate_widenings_total{kind="approval_bypass"} 2');
  expect(text).toContain('patchgate_request_duration_seconds_count{route="unknown",status="404"} 1');
});

test.each([
  [`${route}?veiw=brief`, "Did you mean `view`?"],
  [`${route}?limit=1`, "Use one of: view, format."],
  [`${route}?view=brief&view=full`, "Send it once."],
  [`${route}?__proto__`, "Use one of: view, format."],
])("%s is refused, where it would be passed over", async (path, hint) => {
  expect((await client().post(path, rejected)).json).toMatchObject({ status: 400, errors: [{ hint }] });
});

test("outside /v1 a query is free, as for a probe's or a link's own", async () => {
  for (const path of ["/healthz?probe=1", "/?from=mail"]) expect((await client().send(path)).status).toBe(200);
});
