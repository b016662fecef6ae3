import { readFileSync, statSync } from "node:fs";
import { Hono } from "hono";
import { expect, onTestFinished, test } from "vitest";
import { createApp } from "../../src/index.js";
import { edge, insert, onNode, policy, release } from "../support/cases.js";
import { CLI, patchgate, scratch, startService } from "../support/processes.js";
import {
  at,
  change,
  describeStores,
  limits,
  reasonKinds,
  relabel,
  serving,
  tightening,
  widening,
} from "../support/store.js";

const ADD_TOKEN = ["token", "add", "bot", "--role", "agent", "--store"];

test("without a store the routes name the flag, and the service is ready", async () => {
  const service = await startService([]);
  onTestFinished(() => service.stop());
  const refusal = await (await fetch(`${service.url}/v1/proposals`)).json();
  expect(refusal).toMatchObject({ code: "no_store", detail: expect.stringContaining("--store") });
  expect((await fetch(`${service.url}/readyz`)).status).toBe(200);
  const misspelt = await fetch(`${service.url}/v1/proposals/1/approve?reason=x`, { method: "POST" });
  expect(await misspelt.json()).toMatchObject({ status: 400, errors: [{ hint: "This route takes none." }] });
});

test("createApp is ready, unless its host has a /readyz of its own", async () => {
  expect((await createApp({ token: "secret" }).request("/readyz")).status).toBe(200);
  expect((await new Hono().route("/gate", createApp()).request("/gate/readyz")).status).toBe(200);
});

test("createApp has none of those routes, so a host's own at their paths answer", async () => {
  const host = new Hono().route("/", createApp({ token: "secret" }));
  for (const path of ["/v1/proposals/:id", "/readyz"]) host.get(path, (context) => context.text("the host's"));
  for (const path of ["/v1/proposals/1", "/readyz"]) expect(await (await host.request(path)).text()).toBe("the host's");
  const missed = await host.request("/v1/keys", { headers: { authorization: "Bearer secret" } });
  expect(await missed.json()).toMatchObject({ code: "not_found" });
  const proxy = new Hono().route("/", createApp()).all("/v1/*", (context) => context.text("the host's"));
  expect(await (await proxy.request("/v1/me")).text()).toBe("the host's");
});

test("only --store and the token commands load database code", async () => {
  const { path, write } = scratch();
  const hook = `export const resolve = (name, context, next) => { if (/^(kysely|libsql|pg)$|\\/store-/.test(name)) throw new Error("loaded " + name); return next(name, context); }`;
  write({
    "hook.mjs": hook,
    // The library imports its packages, and the command requires them.
    "register.mjs": `import Module, { register } from "node:module";
      import { resolve } from "./hook.mjs";
      register("./hook.mjs", import.meta.url);
      const load = Module._load;
      Module._load = (name, ...rest) => resolve(name, undefined, () => load(name, ...rest));`,
  });
  const env = { NODE_OPTIONS: `--import ${path("register.mjs")} --import ${CLI.replace("cli.cjs", "index.js")}` };
  const service = await serving([], env);
  expect((await service.as().rpc("tools/list", {})).result.tools).toHaveLength(4);
  expect(patchgate([...ADD_TOKEN, path("store")], { env }).stderr).toContain("loaded");
});

test("a new folder is private, makes its tokens and key once, and logs none of them", async () => {
  const { path } = scratch();
  const first = await serving(["--store", path("a/store")]);
  const token = readFileSync(path("a/store/reviewer.token"), "utf8").trim();
  const keys = await first.as().read("/v1/keys");
  await first.as(token).propose("release", { bundle: release, note: "A private note" });
  expect((await first.as(token).get("/metrics")).text).toMatch(
    /patchgate_proposals_total\{status="pending"\} 1\n.*patchgate_proposals_pending 1\n/s,
  );
  const [{ id }] = await first.as(token).list("/v1/proposals");
  const waiting = first.as(token).read(`/v1/proposals/${id}?wait=50`);
  await first.as(token).read(`/v1/proposals/${id}?wait=1`);
  const stopping = first.stop();
  expect(await waiting).toMatchObject({ status: "pending" });
  await first.kill();
  await stopping;
  expect(first.log()).toContain('"proposal_status":"pending"');
  for (const secret of [token, "A private note", release.name]) expect(first.log()).not.toContain(secret);
  const second = await serving(["--store", path("a/store")]);
  expect(await second.as(token).read("/v1/keys")).toEqual(keys);
  expect(await second.as(token).read("/v1/me")).toEqual({ name: "reviewer", role: "reviewer", workflows: null });
  const modes = ["", "signing.pem", "agent.token", "patchgate.db"].map(
    (name) => statSync(path(`a/store/${name}`)).mode & 0o777,
  );
  expect(modes).toEqual([0o700, 0o600, 0o600, 0o600]);
});

test("on a first run, MCP tells an agent with no token why it cannot reach a workflow", async () => {
  const nobody = (await serving(["--store", scratch().path("store")])).as();
  const cause = "a token in the client's Authorization header";
  expect((await nobody.rpc("tools/list", {})).result.tools).toHaveLength(4);
  expect((await nobody.rpc("tools/call", { name: "workflow_list" })).error.message).toContain(cause);
  expect((await nobody.tool("workflow_bundle_preview", { workflow: "any" })).content[0].text).toContain(cause);
  expect((await nobody.rpc("tools/call", { name: "workflow_lost" })).error.message).not.toContain(cause);
});

describeStores(
  (site) => {
    test("a token is printed once, revoked at once, and its name is never reused", async () => {
      const { call } = scratch();
      const token = (...args) => call(["token", ...args, "--store", site.location]);
      const bot = site.withToken((await token("add", "bot", "--role", "agent", "--workflow", "a")).stdout.trim());
      expect(await bot.read("/v1/me")).toEqual({ name: "bot", role: "agent", workflows: ["a"] });
      await token("revoke", "bot");
      expect([(await bot.get("/v1/me")).status, (await bot.rpc("tools/list", {})).status]).toEqual([401, 401]);
      expect((await bot.get("/v1/me")).json.detail).toMatch(/does not know the token.*revoked/);
      expect((await site.withToken().get("/v1/me")).json.detail).toMatch(/^Send a token/);
      for (const name of ["bot", "env:agent"]) expect((await token("add", name, "--role", "agent")).status).toBe(2);
      expect((await token("revoke", "absent")).status).toBe(2);
      expect((await token("list")).stdout).not.toContain(bot.token);
    });

    test("one who waits hears nothing once their token is revoked", async () => {
      const bot = await site.caller("agent");
      const held = await bot.propose(await site.workflow(), widening);
      const waiting = bot.get(`/v1/proposals/${held.id}?wait=50`);
      await bot.read("/v1/me");
      await scratch().call(["token", "revoke", bot.name, "--store", site.location]);
      await site.reviewer.reject(held);
      expect((await waiting).status).toBe(401);
    });

    test("a bad proposal is refused with its cause, and not stored", async () => {
      const id = await site.workflow();
      const bad = [
        {},
        { ...tightening, revision: 1 },
        { revision: 1 },
        { revision: 0, base_revision: 1 },
        { bundle: release, base_revision: 1 },
        { ...widening, waive: [] },
        { ...widening, note: "n".repeat(4001) },
        { ...widening, workflow: ".." },
      ];
      for (const body of bad)
        expect((await site.agent.post("/v1/proposals", { workflow: id, ...body })).status).toBe(400);
      expect((await site.agent.post("/v1/proposals", { workflow: id, ...widening, base_revision: 2 })).status).toBe(
        404,
      );
      expect(await site.agent.list(`/v1/proposals?workflow=${id}`)).toHaveLength(1);
      expect((await site.agent.propose(id, { ...widening, note: "🚀".repeat(4000) })).status).toBe("pending");
    });

    test("MCP offers the store's tools only with a token, and takes no more than they name", async () => {
      const id = await site.workflow();
      const namesFor = async (who) => (await who.rpc("tools/list", {})).result.tools.map(({ name }) => name).slice(4);
      expect((await site.withToken().rpc("tools/list", {})).status).toBe(401);
      const { tools } = (await site.agent.rpc("tools/list", {})).result;
      expect(tools.filter(({ annotations }) => annotations.destructiveHint)).toMatchObject([
        { name: "workflow_patch_propose" },
      ]);
      expect(await namesFor(site.reviewer)).toEqual([
        "workflow_list",
        "workflow_get",
        "workflow_patch_propose",
        "workflow_proposal_status",
      ]);
      const whole = await site.agent.tool("workflow_patch_propose", { workflow: id, revision: 1, base_revision: 1 });
      expect(whole).toMatchObject({ isError: true, structuredContent: { code: "malformed" } });
      const held = (await site.agent.tool("workflow_patch_propose", { workflow: id, ...widening, note: "" }))
        .structuredContent;
      await site.reviewer.reject(held, "Use the pager");
      expect((await site.agent.tool("workflow_proposal_status", { id: held.id, wait: 5 })).content[0].text).toContain(
        "Use the pager",
      );
    });

    test("tighter rules hold what the old ones let through, and a decided report stays as it stood", async () => {
      const id = await site.workflow();
      const applied = await site.agent.propose(id, relabel("Under the old rules"));
      const held = await site.agent.propose(id, change(policy({ autonomy_tier: "act_auto" })));
      const report = await site.agent.read(`/v1/proposals/${applied.id}/report`);
      const waivers = held.reasons.map(({ fingerprint }) => ({ fingerprint, reason: "Once" }));
      await site.restart(["--config", site.save({ fail_on: ["text"], waivers })]);
      expect(await site.agent.read(`/v1/proposals/${applied.id}/report`)).toEqual(report);
      const { json } = await site.reviewer.approve(held);
      expect([json.code, reasonKinds(json.proposal)]).toEqual(["stale_review", [...reasonKinds(held), "text"]]);
      const keeping = await site.agent.propose(id, tightening);
      expect(keeping).toMatchObject({ status: "pending", reasons: [{ kind: "text", since_revision: 1 }] });
      await site.reviewer.approve(keeping);
      expect((await site.agent.propose(id, limits("plan", { tools: ["read_file"], recursion_limit: 1 }))).status).toBe(
        "applied",
      );
    });

    test("a risk waits, unless the config or a flag allows its kind and fail_on does not name it", async () => {
      const outcomes = [];
      const config = site.save({ allow: ["gate_changed"] });
      const flags = ["--allow", "gate_changed"];
      for (const args of [[], ["--allow", "repeat"], ["--config", config], flags, [...flags, "--fail-on", "risky"]]) {
        await site.restart(args);
        const proposal = await site.agent.propose(await site.workflow(), relabel("Acknowledge", "approve"));
        outcomes.push([proposal.status, ...reasonKinds(proposal)].join(" "));
      }
      const held = "pending gate_changed";
      expect(outcomes).toEqual([held, held, "applied", "applied", held]);
    });

    test("an allowed risk does not hold the next change, nor the next holder of a grant", async () => {
      await site.restart();
      const id = await site.workflow({ policy: { tool_policy: { search_code: true } } });
      await site.reviewer.approve(await site.agent.propose(id, tightening));
      await site.restart(["--allow", "gate_changed,unheld_grant"]);
      expect(await site.agent.propose(id, relabel("Acknowledge", "approve"))).toMatchObject({ status: "applied" });
      const taking = change(insert("search", { tools: ["search_code"] }), edge("plan", "search"));
      expect(await site.agent.propose(id, taking)).toMatchObject({ status: "applied" });
    });

    test("over a new ceiling, only a change that removes the whole excess gets through", async () => {
      await site.restart();
      const id = await site.workflow(onNode("deploy", { capability_policy: { tools: ["deploy", "one", "two"] } }));
      const tools = ["read_file", "search_code", "write_file", "run_tests", "deploy", "list_issues"];
      await site.restart(["--ceiling", site.save({ tools })]);
      expect((await site.agent.get(at(id, "/bundle"))).status).toBe(200);
      expect((await site.agent.propose(id, limits("deploy", { tools: ["deploy", "one"] }))).status).toBe("refused");
      expect((await site.agent.propose(id, limits("deploy", {}))).status).toBe("applied");
    });

    test("a pending proposal that can no longer be judged is refused, until it can", async () => {
      await site.restart();
      const held = await site.agent.propose(await site.workflow(), widening);
      await site.restart(["--max-nodes", "2", "--fail-on", "text"]);
      expect(await site.agent.read(`/v1/proposals/${held.id}`)).toMatchObject({
        status: "refused",
        headline: expect.stringContaining("--max-nodes"),
      });
      await site.restart(["--fail-on", "text"]);
      expect(await site.agent.read(`/v1/proposals/${held.id}`)).toMatchObject({ status: "pending" });
    });
  },
  { engines: ["SQLite"] },
);
