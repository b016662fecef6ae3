import { expect, onTestFinished, test } from "vitest";
import { Waiters } from "../../src/proposals/waiters.js";
import { buildApp } from "../../src/server/app.js";
import { Metrics } from "../../src/server/metrics.js";
import { StoreApi } from "../../src/server/store-api.js";
import { storeHandlers } from "../../src/server/store-handlers.js";
import { replyTo } from "../../src/server/tasks.js";
import { problem } from "../../src/util/errors.js";
import { DEFAULT_LIMITS } from "../../src/util/limits.js";
import { inThisThread } from "../../src/util/runner.js";
import { release } from "../support/cases.js";
import { scratch } from "../support/processes.js";
import { range, tightening, widening } from "../support/store.js";

const settings = { limits: DEFAULT_LIMITS, failOn: [], view: "brief" };
const STILL_HERE = new AbortController().signal;

/** A store in this process, and for each judgement the signal that says how long its bytes count. */
async function watchedStore(isWorkerLost = (_task) => false) {
  const judgements = [];
  const runner = inThisThread(replyTo);
  const watched = {
    ...runner,
    run(task, client) {
      if (task.step === "judge") judgements.push(client.ended());
      return isWorkerLost(task) ? Promise.reject(problem("busy", "The worker stopped.")) : runner.run(task, client);
    },
  };
  const store = await StoreApi.open({
    location: scratch().path("store"),
    hasToken: true,
    webhooks: { urls: [], slackUrls: [] },
    reviewersOutsideStore: [],
    settings,
    publicUrl: "",
    flags: { config: false, ceiling: false, failOn: [], noConfig: false, dropFlags: false },
    dailyQuota: 2 ** 28,
    onError() {},
    onStatus() {},
    onFault() {},
    runner: watched,
  });
  onTestFinished(() => store.close());
  const service = { settings, token: "agent", reviewerToken: "reviewer", corsOrigins: [], metrics: new Metrics() };
  const handlers = storeHandlers(store);
  const app = buildApp(
    { ...service, store: store, runner: watched, watchClient: () => STILL_HERE },
    (name) => handlers[name],
  );
  async function ask(token, path, body?) {
    const headers = { authorization: `Bearer ${token}` };
    return (
      await app.request(path, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers })
    ).json();
  }
  const propose = (change) => ask("agent", "/v1/proposals", { workflow: "release", ...change });
  const { id, review_hash } = await propose({ bundle: release });
  await ask("reviewer", `/v1/proposals/${id}/approve`, { review_hash });
  return { judgements, ask, propose, app };
}

test("many who read a stale proposal at once have it judged once, which then takes up no room", async () => {
  const { judgements, ask, propose } = await watchedStore();
  const held = await propose(widening);
  judgements.length = 0;
  await propose(tightening);
  const answers = await Promise.all(range(20).map(() => ask("agent", `/v1/proposals/${held.id}`)));
  // The first is the tightening's.
  expect(judgements.map(({ aborted }) => aborted)).toEqual([true, true]);
  expect(new Set(answers.map(({ review_hash }) => review_hash === held.review_hash))).toEqual(new Set([false]));
});

test("an MCP call whose worker is lost after its commit is answered all the same, and one that stored nothing is not", async () => {
  const { app } = await watchedStore(({ tool }) => tool !== undefined);
  const call = (name, args) =>
    app.request("/mcp", {
      method: "POST",
      headers: { authorization: "Bearer agent", "content-type": "application/json" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } }),
    });
  const { result } = await (await call("workflow_patch_propose", { workflow: "release", ...tightening })).json();
  expect(result.structuredContent).toMatchObject({ status: "applied", revision: 2 });
  expect((await call("workflow_list", {})).status).toBe(503);
});

test("waiters wake in rounds, and only those whose proposal has moved", async () => {
  const woken = [];
  const wokenByRound = [];
  const waiters = new Waiters(async () => {
    wokenByRound.push(woken.length);
    return ["decided"];
  });
  onTestFinished(() => waiters.stop());
  const wait = (id) => waiters.wait(id, 60_000, new AbortController().signal).then(() => woken.push(id));
  wait("pending");
  await Promise.all(range(120).map(() => wait("decided")));
  expect(wokenByRound).toEqual([0, 50, 100]);
  expect(woken).not.toContain("pending");
});

test("all wake when the store is away", async () => {
  const waiters = new Waiters(() => Promise.reject(new Error("away")));
  const waiting = range(120).map((index) => waiters.wait(`${index}`, 600_000, new AbortController().signal));
  expect(await Promise.all(waiting)).toHaveLength(120);
});
