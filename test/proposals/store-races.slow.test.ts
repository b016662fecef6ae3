import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../support/processes.js";
import {
  at,
  callerAt,
  change,
  describeStores,
  newStep,
  range,
  relabel,
  tightening,
  verifiedHistory,
  widening,
  wideningWith,
} from "../support/store.js";

describeStores(
  (site) => {
    test("agents racing through two replicas each land once, judged against the revision before", async () => {
      const id = await site.workflow();
      const agents = [site.agent, await site.caller("agent"), await site.caller("agent")];
      const proposals = await Promise.all(
        range(60).map((index) => agents[index % 3].propose(id, newStep(`n${index}`))),
      );
      const history = await verifiedHistory(site.agent, id);
      expect(history).toHaveLength(61);
      for (const { id: proposal, revision, report } of proposals) {
        const { bundle: before, result } = report.hashes;
        expect(history[revision - 1]).toMatchObject({ proposal, predicate: { before, result } });
      }
      expect(Object.keys(JSON.parse(history[60].text).workflow.nodes)).toHaveLength(65);
    });

    test("an approval that races a tightening neither undoes it nor covers it unseen", async () => {
      for (const round of range(20)) {
        const id = await site.workflow();
        const held = await site.agent.propose(id, widening);
        const racers = [() => site.reviewer.approve(held), () => site.agent.propose(id, tightening)];
        const answers = await Promise.all((round % 2 ? racers : racers.toReversed()).map((start) => start()));
        const { status, json } = answers[round % 2 ? 0 : 1];
        const { plan, deploy } = (await site.agent.read(at(id, "/bundle"))).workflow.nodes;
        expect(plan.capability_policy.tools).toEqual(["read_file"]);
        expect(deploy.capability_policy.tools.includes("page_oncall")).toBe(status === 200);
        expect(json).toMatchObject(status === 200 ? { revision: 2 } : { code: "stale_review" });
      }
    });

    test("of reviewers who decide at once, exactly one does", async () => {
      const other = await site.caller("reviewer");
      for (const round of range(20)) {
        const id = await site.workflow();
        const held = await site.agent.propose(id, widening);
        const answers = await Promise.all([
          site.reviewer.approve(held),
          round % 2 ? other.approve(held) : other.reject(held),
        ]);
        const [won, lost] = answers.toSorted((one, another) => one.status - another.status);
        expect([won.status, lost.status, lost.json.proposal]).toEqual([200, 409, won.json]);
        expect(await verifiedHistory(site.agent, id)).toHaveLength(won.json.status === "applied" ? 2 : 1);
      }
    });

    test("one request_id, or the last pending places, sent to many workflows at once", async () => {
      const bot = await site.caller("agent");
      const ids = await Promise.all(range(8).map(() => site.workflow()));
      const send = async (count, bodyOf) => {
        const answers = await Promise.all(
          range(count).map((index) => bot.post("/v1/proposals", { workflow: ids[index % 8], ...bodyOf(index) })),
        );
        return answers.filter(({ status }) => status === 201).length;
      };
      expect(await send(8, () => ({ ...tightening, request_id: "one" }))).toBe(1);
      expect(await send(120, wideningWith)).toBe(100);
    });

    test("one change, sent to both replicas at once, is one proposal", async () => {
      for (const body of [widening, newStep("log")]) {
        const workflow = await site.workflow();
        const answers = await Promise.all(range(8).map(() => site.agent.post("/v1/proposals", { workflow, ...body })));
        expect(answers.map(({ status }) => status).sort()).toEqual([...Array(7).fill(200), 201]);
      }
    });

    test("of twins that are approved at once, one is applied and the other is unchanged", async () => {
      const body = change(...newStep("log").patch.operations, ...widening.patch.operations);
      const otherAgent = await site.caller("agent");
      for (const _ of range(20)) {
        const id = await site.workflow();
        const twins = [await site.agent.propose(id, body), await otherAgent.propose(id, body)];
        const answers = await Promise.all(twins.map((each) => site.reviewer.approve(each)));
        expect(answers.map(({ json }) => (json.proposal ?? json).status).sort()).toEqual(["applied", "unchanged"]);
      }
    });

    test("nothing lands once a token is revoked, however much was queued", async () => {
      const [workflow, bot] = [await site.workflow(), await site.caller("agent")];
      const queued = range(300).map((index) => bot.post("/v1/proposals", { workflow, ...newStep(`n${index}`) }));
      await queued[2];
      expect((await scratch().call(["token", "revoke", bot.name, "--store", site.location])).status).toBe(0);
      const { revision } = await site.agent.read(at(workflow));
      const statuses = (await Promise.all(queued)).map(({ status }) => status);
      expect(statuses.toSorted()).toEqual([...Array(revision - 1).fill(201), ...Array(301 - revision).fill(401)]);
      expect([revision < 300, (await site.agent.read(at(workflow))).revision]).toEqual([true, revision]);
    });

    test("a reviewer decides in the midst of an agent's flood, and does not wait for its end", async () => {
      const workflow = await site.workflow();
      const held = await site.agent.propose(workflow, widening);
      const [replica] = site.replicas;
      const head = `HTTP/1.1\r\nhost: test\r\nauthorization: Bearer ${site.agent.token}\r\n`;
      const proposing = (index) => {
        const body = JSON.stringify({ workflow, ...relabel(`Label ${index}`) });
        return `POST /v1/proposals ${head}content-length: ${body.length}\r\n\r\n${body}`;
      };
      // Down one connection each, they all arrive at once.
      const floods = [
        range(300).map(proposing),
        range(5000).map(() => `GET ${at(workflow, "/revisions?limit=1")} ${head}\r\n`),
      ];
      let answers = "";
      for (const requests of floods) {
        const socket = connect(replica.port, "127.0.0.1").on("data", (chunk) => {
          answers += chunk;
        });
        onTestFinished(() => socket.destroy());
        socket.write(requests.join(""));
      }
      const count = (status) => answers.split(`HTTP/1.1 ${status}`).length - 1;
      await expect.poll(() => count(201), { interval: 5 }).toBeGreaterThan(0);
      const reviewer = callerAt(() => replica.url, site.reviewer.token);
      expect((await reviewer.reject(held)).status).toBe(200);
      expect((await reviewer.read(at(workflow))).revision).toBeLessThan(301);
      await expect.poll(() => [count(201), count(200)], { timeout: 120_000 }).toEqual([300, 5000]);
    });

    test("after kill -9 during writes, all that was acknowledged is there, and a repeat lands once", async () => {
      const ids = await Promise.all(range(4).map(() => site.workflow()));
      const sent = [];
      const acknowledged = [];
      for (const round of range(4)) {
        const enough = acknowledged.length + 15 + 7 * round;
        const writers = range(8).map(async (writer) => {
          for (;;) {
            const name = `n${sent.length}`;
            const request = { workflow: ids[writer % 4], ...newStep(name), request_id: name };
            sent.push(request);
            const answer = await site.agent.post("/v1/proposals", request).catch(() => undefined);
            if (!answer) return;
            acknowledged.push(answer.json);
          }
        });
        await expect.poll(() => acknowledged.length, { interval: 5 }).toBeGreaterThan(enough);
        await Promise.all(site.replicas.map((replica) => replica.kill()));
        await Promise.all(writers);
        await site.restart();
      }
      for (const { id, revision } of acknowledged) {
        expect(await site.agent.read(`/v1/proposals/${id}`)).toMatchObject({ status: "applied", revision });
      }
      for (const request of sent) expect((await site.agent.post("/v1/proposals", request)).json.status).toBe("applied");
      for (const id of ids) {
        const own = sent.filter(({ workflow }) => workflow === id);
        expect(await verifiedHistory(site.agent, id)).toHaveLength(own.length + 1);
      }
    });
  },
  { replicas: 2 },
);
