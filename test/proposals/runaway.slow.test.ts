import { once } from "node:events";
import { connect } from "node:net";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, onTestFinished, test } from "vitest";
import reportSchema from "../../schemas/report.json" with { type: "json" };
import { edge, merge, release, update } from "../support/cases.js";
import { scratch } from "../support/processes.js";
import {
  at,
  change,
  describeStores,
  limits,
  newStep,
  range,
  relabel,
  tightening,
  unique,
  widening,
  wideningWith,
} from "../support/store.js";

// An agent in a loop, or with a backlog.

const isReport = new Ajv2020({ strict: false }).compile(reportSchema);
const LARGE = { metadata: { padding: "x".repeat(100_000) } };
const withSummary = ({ patch }, length) => ({ patch: { ...patch, summary: "é".repeat(length / 2) } });

describeStores((site) => {
  const standing = ({ id }) => site.agent.read(`/v1/proposals/${id}`);
  const send = (workflow, body, who = site.agent) => who.post("/v1/proposals", { workflow, ...body });

  /** Sends all of a POST but its last byte, and gives what sends that and reads the status. */
  async function begin({ token }, route, body) {
    const text = JSON.stringify(body);
    const socket = connect(site.replicas[0].port, "127.0.0.1").on("error", () => {});
    onTestFinished(() => socket.destroy());
    const headers = `authorization: Bearer ${token}\r\ncontent-type: application/json\r\nexpect: 100-continue`;
    socket.write(
      `POST ${route} HTTP/1.1\r\nhost: test\r\n${headers}\r\ncontent-length: ${text.length}\r\n\r\n${text.slice(0, -1)}`,
    );
    await once(socket, "data");
    // Its token has been looked up once a later request's has.
    await site.agent.read("/v1/me");
    return async () => {
      socket.write(text.at(-1));
      return Number(String(await once(socket, "data")).slice(9, 12));
    };
  }
  const stall = (who) => begin(who, "/v1/bundles/validate", { bundle: merge(release, LARGE) });

  test("a request_id makes one proposal, and the 101st pending is not stored", async () => {
    const id = await site.workflow();
    const bot = await site.caller("agent");
    const request = { workflow: id, ...widening, request_id: "once" };
    const answers = await Promise.all(range(4).map(() => bot.post("/v1/proposals", request)));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 200, 201]);
    expect((await bot.post("/v1/proposals", { ...request, note: "Other" })).json.code).toBe("request_id_reused");
    const flood = await Promise.all(
      range(101).map((index) => bot.post("/v1/proposals", { workflow: id, ...wideningWith(index) })),
    );
    expect(flood.filter(({ status }) => status === 429)).toHaveLength(2);
    expect(await bot.read(at(id))).toMatchObject({ pending: 100 });
    expect((await bot.propose(id, tightening)).status).toBe("applied");
    expect((await bot.propose(id, limits("deploy", { recursion_limit: 1 }))).status).toBe("applied");
    expect((await bot.propose(id, wideningWith("one more"))).status).toBe("pending");
  });

  test("a repeated change is the same proposal while it is pending, and no longer", async () => {
    const id = await site.workflow();
    const held = await site.agent.propose(id, widening);
    const reordered = { patch: Object.fromEntries(Object.entries(widening.patch).reverse()) };
    await site.agent.propose(id, tightening);
    for (const again of [widening, reordered, { ...widening, note: "Again", request_id: id, base_revision: 2 }]) {
      expect(await send(id, again)).toMatchObject({ status: 200, json: { id: held.id, note: null } });
    }
    expect((await send(id, { ...widening, base_revision: 3 })).status).toBe(404);
    for (const other of [send(id, widening, site.reviewer), send(await site.workflow(), widening)]) {
      expect((await other).status).toBe(201);
    }
    await site.agent.propose(id, limits("deploy", { recursion_limit: 1 }));
    expect(await site.agent.propose(id, widening)).toMatchObject({ status: "pending", base_revision: 3 });
  });

  test("and while its revision is current, after which only its request_ids find it", async () => {
    const id = await site.workflow();
    const first = await site.agent.propose(id, relabel("One"));
    const again = { ...relabel("One"), request_id: id };
    expect(await send(id, again)).toMatchObject({ status: 200, json: { id: first.id, status: "applied" } });
    await site.agent.propose(id, relabel("Two"));
    expect(await send(id, again)).toMatchObject({ status: 200, json: { id: first.id } });
    expect((await send(id, { ...again, note: "Other" })).json.code).toBe("request_id_reused");
    expect(await site.agent.propose(id, relabel("One"))).toMatchObject({ revision: 4 });
  });

  test.each([
    ["an update", () => widening],
    ["a new step", () => change(...newStep("log").patch.operations, ...widening.patch.operations)],
    ["a bundle", (id) => ({ bundle: merge(release, { id, policy: { autonomy_tier: "act_auto" } }), base_revision: 2 })],
    ["an edge", () => change(edge("plan", "deploy"))],
    ["a rollback", () => ({ revision: 1, base_revision: 2 })],
  ])("the twin of %s that is approved is unchanged", async (_name, changeTo) => {
    const id = await site.workflow();
    await site.agent.propose(id, tightening);
    const otherAgent = await site.caller("agent");
    const [first, twin] = [await otherAgent.propose(id, changeTo(id)), await site.agent.propose(id, changeTo(id))];
    const other = await site.agent.propose(id, { bundle: merge(release, { id, name: "Other" }), base_revision: 2 });
    await site.reviewer.approve(first);
    expect([(await standing(twin)).status, (await standing(other)).status]).toEqual(["unchanged", "conflict"]);
  });

  test("so is the twin of a first bundle", async () => {
    const id = unique("release");
    const twin = await site.reviewer.propose(id, { bundle: { ...release, id } });
    await site.workflow({}, id);
    expect(await standing(twin)).toMatchObject({ status: "unchanged", review_hash: null });
  });

  test("no list or count shows as pending what a revision has overtaken", async () => {
    const id = await site.workflow();
    const gauge = async () =>
      Number(/^patchgate_proposals_pending (\d+)/m.exec((await site.agent.get("/metrics")).text)[1]);
    const others = await gauge();
    const counts = [
      async () => (await site.agent.read(at(id))).pending,
      async () => (await site.agent.read("/v1/workflows?limit=1")).items[0].pending,
      async () => (await site.agent.list(`/v1/proposals?status=pending&workflow=${id}`)).length,
      async () => (await gauge()) - others,
    ];
    for (const [index, count] of counts.entries()) {
      for (const each of range(5)) await site.agent.propose(id, wideningWith(each));
      await site.agent.propose(id, limits("deploy", { recursion_limit: 9 - index }));
      expect(await count()).toBe(0);
    }
  });

  test("they are judged again though no one asks", async () => {
    const id = await site.workflow();
    const held = await site.agent.propose(id, widening);
    await site.agent.propose(id, limits("deploy", { recursion_limit: 1 }));
    await expect.poll(() => site.sql(`select status from proposals where id = '${held.id}'`)).toBe("conflict");
  });

  test.each([
    ["a large change", withSummary(relabel("x", "absent"), 500_000), false],
    ["a change that just fits", withSummary(relabel("x", "absent"), 30_000), true],
    ["a large report", change(...range(400).map((index) => edge("plan", `absent_${index}`))), true],
    [
      "both, and huge names",
      { patch: { ...change(edge("plan", "n".repeat(200_000))).patch, id: "é".repeat(99_000) } },
      false,
    ],
  ])("a proposal that is refused as it arrives keeps 64 KiB of %s", async (_name, sent, keepsChange) => {
    const body = JSON.parse(JSON.stringify(sent));
    const arrived = await site.agent.propose(await site.workflow(), { ...body, note: "\0".repeat(4000) });
    expect(arrived).toMatchObject({ status: "refused", change: body });
    const columns = ["headline", "note", "reasons", "change", "report"].map((name) => `octet_length(${name})`);
    expect(
      Number(await site.sql(`select ${columns.join("+")} from proposals where id = '${arrived.id}'`)),
    ).toBeLessThan(65_000);
    const later = await standing(arrived);
    expect(later).toMatchObject({ headline: arrived.headline, change: keepsChange ? body : null });
    for (const query of ["", "?view=brief&since=approved"]) {
      expect(isReport(await site.agent.read(`/v1/proposals/${arrived.id}/report${query}`))).toBe(true);
    }
    for (const format of ["text", "markdown", "html"]) {
      const { text } = await site.agent.get(`/v1/proposals/${arrived.id}/report?format=${format}`);
      expect([text.includes("Refused"), text.includes("too large to keep")]).toEqual([true, !keepsChange]);
    }
  });

  test("one that was pending keeps all of its change", async () => {
    const body = withSummary(widening, 200_000);
    const held = await site.agent.propose(await site.workflow(), body);
    await site.agent.propose(held.workflow, limits("deploy", { recursion_limit: 1 }));
    expect(await standing(held)).toMatchObject({ status: "conflict", change: body });
  });

  test("what was on its way when its token was revoked is 401, and nothing of it lands", async () => {
    const [bot, person] = [await site.caller("agent"), await site.caller("reviewer")];
    const { id, workflow, review_hash } = await bot.propose(await site.workflow(), widening);
    const overMcp = { name: "workflow_patch_propose", arguments: { workflow, ...tightening } };
    const onTheirWay = [
      await begin(bot, "/v1/proposals", { workflow, ...tightening }),
      await begin(bot, "/v1/proposals", { workflow, ...widening }),
      await begin(bot, "/mcp", { jsonrpc: "2.0", id: 1, method: "tools/call", params: overMcp }),
      await begin(person, `/v1/proposals/${id}/approve`, { review_hash }),
      await begin(person, `/v1/proposals/${id}/reject`, { reason: "No" }),
    ];
    for (const { name } of [bot, person]) await scratch().call(["token", "revoke", name, "--store", site.location]);
    for (const finish of onTheirWay) expect(await finish()).toBe(401);
    expect(await site.agent.list(`/v1/proposals?workflow=${workflow}`)).toMatchObject([
      { status: "pending" },
      { revision: 1 },
    ]);
  });

  test("a token past its daily quota gets 429 until the next day, while others go on", async () => {
    await site.restart(["--daily-quota", "1"]);
    [site.agent, site.reviewer] = [await site.caller("agent"), await site.caller("reviewer")];
    const id = await site.workflow(LARGE);
    const held = await site.agent.propose(id, widening);
    // Each small patch stores the large bundle once more.
    const statuses = [];
    for (const index of range(10)) statuses.push((await send(id, relabel(`Label ${index}`))).status);
    expect(statuses).toEqual([...Array(8).fill(201), 429, 429]);
    const { json, headers } = await send(id, tightening);
    expect([json.code, Number(headers.get("retry-after")) <= 86_400]).toEqual(["quota_exceeded", true]);
    expect((await send(id, widening)).status).toBe(200);
    expect((await send(id, withSummary(widening, 2 ** 20), site.reviewer)).status).toBe(429);
    expect((await site.reviewer.approve(await standing(held))).json).toMatchObject({ status: "applied", revision: 10 });
    expect((await (await site.caller("agent")).propose(id, relabel("Another's"))).status).toBe("applied");
    await site.sql("update daily_usage set day = '2020-01-01'");
    expect((await site.agent.propose(id, tightening)).status).toBe("applied");
  });

  test("one caller leaves room for another, and a full queue refuses no decision and no answer to a commit", async () => {
    await site.restart(["--workers", "1", "--queue", "1"]);
    const [id, small, other] = [await site.workflow(LARGE), await site.workflow(), await site.caller("agent")];
    const [wanted, unwanted] = [await site.agent.propose(id, widening), await site.agent.propose(id, wideningWith(1))];
    const validate = async (who) => (await who.post("/v1/bundles/validate", { bundle: merge(release, LARGE) })).status;
    await stall(site.agent);
    expect([await validate(site.agent), await validate(other)]).toEqual([503, 200]);
    await stall(other);
    expect(await validate(site.reviewer)).toBe(503);
    expect([(await site.reviewer.reject(unwanted)).status, (await site.reviewer.approve(wanted)).status]).toEqual([
      200, 200,
    ]);
    // The request needs no worker, and its answer does.
    const request = { workflow: small, ...change(update("plan", { prompt: "p".repeat(33_000) })) };
    expect((await other.tool("workflow_patch_propose", request)).structuredContent).toMatchObject({
      status: "applied",
    });
  });

  test("what the rules refused is pending again once they allow it, and what arrived refused is not", async () => {
    await site.restart();
    const id = await site.workflow();
    const tools = ["read_file", "search_code", "write_file", "run_tests", "deploy", "list_issues"];
    const held = await site.agent.propose(id, widening);
    const listed = async () =>
      (await site.agent.list(`/v1/proposals?workflow=${id}`)).map(({ status }) => status).join();
    await site.restart(["--ceiling", site.save({ tools: [...tools, "page_oncal"] })]);
    await site.agent.propose(id, widening);
    expect([await listed(), (await site.reviewer.approve(held)).status]).toEqual(["refused,refused,applied", 409]);
    await site.restart(["--ceiling", site.save({ tools: [...tools.slice(0, 1), ...tools.slice(2), "page_oncall"] })]);
    expect(await listed()).toBe("refused,refused,applied");
    // This takes away the last excess.
    await site.agent.propose(id, tightening);
    expect((await send(id, widening)).json.id).toBe(held.id);
    expect(await listed()).toBe("applied,refused,pending,applied");
    expect((await site.reviewer.approve(await standing(held))).status).toBe(200);
  });
});
