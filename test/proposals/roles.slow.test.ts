import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { addEvents } from "../../src/proposals/store/events.js";
import { Store } from "../../src/proposals/store/store.js";
import { newKey } from "../../src/receipts/keys.js";
import { release } from "../support/cases.js";
import { patchgate } from "../support/processes.js";
import {
  at,
  describeStores,
  range,
  relabel,
  SITE_TOKEN,
  serving,
  tightening,
  unique,
  verifiedHistory,
  widening,
  wideningWith,
} from "../support/store.js";

describeStores(
  (site) => {
    const token = (...args) => patchgate(["token", ...args, "--store", site.location]);
    const statusesAt = (caller) => Promise.all(range(2).map(async () => (await caller.get("/v1/me")).status));
    const tokenEvents = async (name) =>
      (await site.agent.events()).filter(
        ({ type, summary }) => type.startsWith("token.") && summary.includes(` ${name} `),
      );
    const expire = (name) =>
      site.sql(`update tokens set expires_at = '2020-01-01T00:00:00.000Z' where name = '${name}'`);

    test("a viewer reads, is told what an agent's change would be, and changes nothing", async () => {
      const id = await site.workflow();
      const viewer = await site.caller("viewer");
      const held = await site.agent.propose(id, widening);
      await site.agent.propose(id, relabel("Makes it stale"));
      for (const route of ["/v1/events", `/v1/proposals/${held.id}`, at(id, "/bundle")]) await viewer.read(route);
      expect((await viewer.post(at(id, "/validate"), tightening)).json.would_be).toBe("applied");
      expect((await viewer.read("/page/session")).caller).toEqual({
        name: viewer.name,
        role: "viewer",
        workflows: null,
      });
      const before = await viewer.events();
      const refused = await Promise.all([
        viewer.post("/v1/proposals", { workflow: id, ...tightening }),
        viewer.post("/v1/proposals/reject", { author: site.agent.name, reason: "No" }),
        viewer.post("/v1/patches/validate", { bundle: release, ...widening, waive: ["any"] }),
        ...[viewer.approve, viewer.reject, viewer.withdraw].map((decide) => decide(held)),
        viewer.setState(id, "frozen"),
      ]);
      expect(refused.map(({ status }) => status)).toEqual(Array(7).fill(403));
      expect(
        (await viewer.tool("workflow_patch_propose", { workflow: id, ...tightening })).structuredContent.code,
      ).toBe("forbidden");
      expect(await viewer.events()).toEqual(before);
    });

    test("a token ends by itself on every replica, and cannot be rotated back to life", async () => {
      const name = unique("temp");
      const caller = site.withToken(token("add", name, "--role", "agent", "--expires", "4s").stdout.trim());
      expect(await statusesAt(caller)).toEqual([200, 200]);
      await expect.poll(() => statusesAt(caller)).toEqual([401, 401]);
      expect(token("rotate", name)).toMatchObject({
        status: 2,
        stdout: "",
        stderr: expect.stringContaining("expired at"),
      });
      expect(token("list").stdout).toContain(`${name}\tagent\texpired `);
      for (const end of ["soon", "0s", "2020-01-01"])
        expect(token("add", unique("vague"), "--role", "agent", "--expires", end).status).toBe(2);
    });

    test("rotating keeps the name, the role, the workflows and the end, and each step is one event with no secret", async () => {
      const [id, name] = [await site.workflow(), unique("bot")];
      const old = site.withToken(
        token("add", name, "--role", "agent", "--workflow", id, "--expires", "2099-01-01").stdout.trim(),
      );
      const held = await old.propose(id, widening);
      const next = site.withToken(token("rotate", name).stdout.trim());
      expect([await statusesAt(old), await next.read("/v1/me")]).toEqual([
        [401, 401],
        { name, role: "agent", workflows: [id] },
      ]);
      expect(token("list").stdout).toMatch(
        new RegExp(`${name}\tagent\tadded \\S+, until 2099-01-01T23:59:59.999Z\t${id}`),
      );
      expect((await next.withdraw(held)).status).toBe(200);
      for (const _ of range(2)) expect(token("revoke", name).status).toBe(0);
      expect([token("rotate", name).status, token("rotate", "absent").status, await statusesAt(next)]).toEqual([
        2,
        2,
        [401, 401],
      ]);
      const events = await tokenEvents(name);
      expect(events.map(({ type, actor }) => [type, actor])).toEqual(
        ["added", "rotated", "revoked"].map((what) => [`token.${what}`, null]),
      );
      expect(JSON.stringify(events)).not.toMatch(/pgt_/);
    });

    test.each([
      ["rotated", (name) => token("rotate", name)],
      ["expired", expire],
    ])("a request that began before its token was %s gets no further", async (_how, end) => {
      const [id, bot] = [await site.workflow(), await site.caller("agent")];
      const held = await bot.propose(id, widening);
      const waiting = bot.get(`/v1/proposals/${held.id}?wait=50`);
      const body = new TransformStream();
      const writer = body.writable.getWriter();
      const headers = { authorization: `Bearer ${bot.token}` };
      const proposing = fetch(`${site.replicas[0].url}/v1/proposals`, {
        method: "POST",
        headers,
        body: body.readable,
        duplex: "half",
      });
      await writer.write(Buffer.from(" "));
      await statusesAt(bot);
      await end(bot.name);
      await writer.write(Buffer.from(JSON.stringify({ workflow: id, ...tightening })));
      await writer.close();
      await site.reviewer.reject(held);
      expect([(await proposing).status, (await waiting).status]).toEqual([401, 401]);
    });

    test("a CSV whose token ends midway is cut off, and does not look whole", async () => {
      const [workflow, auditor] = [unique("long"), await site.caller("viewer")];
      const store = await Store.open(site.location);
      const event = { type: "workflow.active", workflow, summary: "", reason: "x".repeat(4000) };
      for (const _ of range(20)) await store.write({}, (db) => addEvents(db, Array(500).fill(event)));
      await store.close();
      const headers = { authorization: `Bearer ${auditor.token}` };
      const response = await fetch(`${site.replicas[0].url}/v1/events?format=csv&workflow=${workflow}`, { headers });
      await expire(auditor.name);
      await expect(response.text()).rejects.toThrow("terminated");
      await site.sql(`delete from events where workflow = '${workflow}'`);
    });

    test("a reviewer's own widening needs another reviewer, if one whose token holds can see the workflow", async () => {
      const location = await site.newLocation();
      const add = (name, role, ...more) =>
        patchgate(["token", "add", name, "--role", role, ...more, "--store", location]).stdout.trim();
      const [ownToken] = [
        add("own", "reviewer"),
        add("elsewhere", "reviewer", "--workflow", "blog"),
        add("left", "reviewer"),
        add("temp", "reviewer"),
        add("auditor", "viewer"),
      ];
      patchgate(["token", "revoke", "left", "--store", location]);
      await site.sql("update tokens set expires_at = '2020-01-01T00:00:00.000Z' where name = 'temp'", location);
      const { as } = await serving(["--store", location, "--signing-key", site.keyFile]);
      const own = as(ownToken);
      const approveOwn = async (change) => (await own.approve(await own.propose("release", change))).json;
      expect((await approveOwn({ bundle: release })).status).toBe("applied");

      const second = as(add("second", "reviewer", "--workflow", "release"));
      const held = await own.propose("release", widening);
      expect((await own.approve(held)).json).toMatchObject({
        status: 403,
        code: "own_proposal",
        detail: expect.stringContaining("Who can: second."),
      });
      expect((await second.approve(held)).json.status).toBe("applied");
      expect(await approveOwn(tightening)).toMatchObject({ status: "applied", reasons: [] });
    });

    test("the environment's reviewer is one too, and self_approval lifts the rule", async () => {
      const id = await site.workflow();
      const fromEnvironment = site.withToken(SITE_TOKEN);
      const reviewers = [site.reviewer, fromEnvironment];
      const tries = async (from) => {
        const codes = [];
        for (const [index, reviewer] of reviewers.entries())
          codes.push((await reviewer.approve(await reviewer.propose(id, wideningWith(from + index)))).status);
        return codes;
      };
      expect(await tries(0)).toEqual([403, 403]);
      await site.restart(["--config", site.save({ self_approval: true })]);
      expect(await tries(2)).toEqual([200, 200]);
    });

    test("other rules, or another key, are told once however many replicas start, and receipts name the rules", async () => {
      const id = await site.workflow();
      const told = async () => (await site.agent.events()).filter(({ type }) => type.endsWith(".changed"));
      async function startWith(config) {
        const before = (await told()).length;
        await site.restart(["--config", site.save(config)]);
        await site.agent.propose(id, relabel(unique("Label")));
        return (await told()).slice(before);
      }
      await startWith({ allow: ["repeat", "provider"], tools: { routine: ["a"] } });
      expect(await startWith({ tools: { routine: ["a"] }, allow: ["provider", "repeat"], bundles: ["*"] })).toEqual([]);
      const later = {
        allow: ["repeat", "provider"],
        tools: { routine: ["a"] },
        workflows: { other: { hold_all: true } },
      };
      const [event, ...more] = await startWith(later);
      const [, first, same, other] = (await verifiedHistory(site.agent, id)).map(({ predicate }) => predicate.rules);
      expect([first === same, same === other, more]).toEqual([true, false, []]);
      expect(event).toMatchObject({
        type: "rules.changed",
        summary: expect.stringContaining(`${other}, which differ in workflows.`),
      });
      writeFileSync(site.keyFile, newKey().pem);
      expect(await startWith(later)).toMatchObject([{ type: "key.changed" }]);
    });

    test("a workflow's own policy holds in the store, by its name, and a key that matches none is warned of", async () => {
      const [held, bounded] = [await site.workflow({}, unique("prod")), await site.workflow()];
      const suspended = await site.agent.propose(bounded, widening);
      const ceiling = site.save({
        tools: ["read_file", "search_code", "write_file", "run_tests", "deploy", "list_issues"],
      });
      const workflows = { "prod-*": { hold_all: true }, [bounded]: { ceiling }, [`${bounded}x`]: { hold_all: true } };
      await site.restart(["--config", site.save({ workflows, protect: { [held]: ["plan"], absent: ["plan"] } })]);
      const warnings = () => site.replicas[0].log().match(/Warning: [^"]*/g);
      await expect
        .poll(warnings)
        .toEqual([
          `Warning: ${bounded}x, in the config's workflows, matches no stored workflow. Did you mean \`${bounded}\`?`,
          "Warning: absent, in the config's protect, matches no stored workflow.",
        ]);
      expect((await site.agent.post(at(held, "/validate"), relabel("Say no"))).json.would_be).toBe("pending");
      const label = await site.agent.propose(held, relabel("Say no"));
      expect(label).toMatchObject({ status: "pending", reasons: [{ kind: "held_by_policy" }] });
      expect((await site.reviewer.get(`/v1/proposals/${label.id}/report?format=html`)).text).toContain(
        "holds every change",
      );
      await site.reviewer.approve(label);
      expect((await site.agent.list(at(held, "/revisions")))[0].summary).toBe("Nodes changed: decline.");
      expect((await site.agent.read(`/v1/proposals/${suspended.id}`)).status).toBe("refused");

      await site.restart();
      expect((await site.agent.read(`/v1/proposals/${suspended.id}`)).status).toBe("pending");
      const events = await site.agent.events(`workflow=${bounded}&type=proposal.held`);
      expect(events.filter(({ proposal }) => proposal === suspended.id)).toHaveLength(2);
    });

    test("retiring a workflow ends for good what a ceiling had only suspended", async () => {
      const id = await site.workflow();
      const held = await site.agent.propose(id, widening);
      await site.restart(["--ceiling", site.save({ tools: ["deploy"] })]);
      expect((await site.agent.read(`/v1/proposals/${held.id}`)).status).toBe("refused");
      for (const state of ["retired", "active"]) await site.reviewer.setState(id, state);
      await site.restart();
      expect((await site.agent.read(`/v1/proposals/${held.id}`)).status).toBe("refused");
    });
  },
  { replicas: 2 },
);
