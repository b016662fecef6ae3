import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { freePort } from "../../scripts/postgres.js";
import { retryDelay } from "../../src/proposals/delivery.js";
import { edge, insert } from "../support/cases.js";
import { scratch } from "../support/processes.js";
import { startReceiver } from "../support/receiver.js";
import {
  at,
  callerAt,
  change,
  describeStores,
  range,
  refusalOf,
  relabel,
  verifiedHistory,
  WEBHOOK_SECRET,
  wideningWith,
} from "../support/store.js";

const NEVER = () => new Promise(() => {});
const hooks = (...receivers) => receivers.flatMap(({ url }) => ["--webhook", url]);

test("a retry waits from one second up to five minutes", () => {
  expect([0, 1, 2, 8, 9, 2000].map(retryDelay)).toEqual([1000, 2000, 4000, 256_000, 300_000, 300_000]);
});

test.each([
  ["no secret", ["--webhook", "http://127.0.0.1:9/SECRET"], "", "PATCHGATE_WEBHOOK_SECRET"],
  ["a short one", ["--webhook", "http://127.0.0.1:9/SECRET"], "whsec_c2hvcnQ=", "24 or more bytes"],
  ["no scheme", ["--webhook", "127.0.0.1:9/SECRET"], WEBHOOK_SECRET, "no http:// or https:// URL"],
  ["an empty URL", ["--slack-webhook", ""], "", "no http:// or https:// URL"],
])("it does not start with %s, makes no store, and prints no URL", (_name, flags, PATCHGATE_WEBHOOK_SECRET, cause) => {
  const { folder, path } = scratch();
  const said = refusalOf(["--store", path("store"), ...flags], { env: { PATCHGATE_WEBHOOK_SECRET } });
  expect([said.includes(cause), said.includes("/SECRET")], said).toEqual([true, false]);
  expect(() => readFileSync(join(folder, "store/patchgate.db"))).toThrow("ENOENT");
});

test("nor with no store", () => expect(refusalOf(["--slack-webhook", "http://127.0.0.1:9/"])).toContain("--store"));

describeStores(
  (site, engine) => {
    /** Starts the replicas with these flags, and gives what lists the events from then on. */
    async function startWith(flags) {
      const [last] = (await site.agent.read("/v1/events?limit=1")).items;
      await site.restart(flags);
      return async () => (await site.agent.events()).filter(({ id }) => id > last.id);
    }
    const logs = () => site.replicas.map(({ log }) => log()).join("");

    test("each event since a URL was named reaches it once, in order and signed, whichever replica wrote it", async () => {
      const ids = await Promise.all(range(4).map(() => site.workflow()));
      const receivers = [await startReceiver(), await startReceiver(() => sleep(5, 200))];
      const since = await startWith(hooks(...receivers, receivers[0]));
      // A reader who follows the newest page must never find an event behind one that it has seen.
      const seen = [];
      let isWriting = true;
      const reading = (async () => {
        while (isWriting) seen.push((await site.agent.read("/v1/events?limit=20")).items.map(({ id }) => id));
      })();
      await Promise.all(
        ids.map(async (id) => {
          for (const index of range(25)) await site.agent.propose(id, relabel(`Label ${index}`));
          await site.reviewer.reject(await site.agent.propose(id, wideningWith(0)), "Nicht dafür\u2028");
        }),
      );
      isWriting = false;
      await reading;
      expect(seen.filter((page) => page.some((id, index) => id !== page[0] - index))).toEqual([]);
      await site.caller("viewer");
      const events = await since();
      expect(events).toHaveLength(109);
      for (const receiver of receivers) {
        await receiver.gets(events);
        expect(receiver.calls.map(({ json }) => json)).toEqual(
          events.map((data) => ({ type: data.type, timestamp: data.at, data })),
        );
      }
    });

    test("a refusal, a cut line and a redirect are each tried again, later, and nothing overtakes them", async () => {
      const elsewhere = await startReceiver();
      const receiver = await startReceiver((nth) => (nth > 3 ? 200 : [500, null, 307][nth - 1]), {
        location: elsewhere.url,
      });
      const since = await startWith(hooks(receiver));
      await site.workflow();
      await receiver.gets(await since());
      const tries = receiver.calls.slice(0, 4);
      expect(new Set(tries.map(({ headers }) => headers["webhook-id"])).size).toBe(1);
      for (const index of range(3))
        expect(tries[index + 1].time - tries[index].time).toBeGreaterThan(0.9 * retryDelay(index));
      expect(elsewhere.calls).toEqual([]);
      expect(logs().match(/"cause":"[^"]*"/g)).toEqual(
        ["status 500", "ECONNRESET", "status 307"].map((cause) => `"cause":"${cause}"`),
      );
      const dump =
        engine === "SQLite"
          ? readFileSync(join(site.location, "patchgate.db"))
          : await site.cluster.run("pg_dump", site.location, "-t", "deliveries", "-t", "rules");
      expect([logs().includes(receiver.secret), dump.includes(receiver.secret)]).toEqual([false, false]);
    });

    test("one that hangs or is down holds up no other, and no second replica sends while the first waits", async () => {
      const hanging = await startReceiver((nth) => (nth === 1 ? NEVER() : 204));
      const [down, well] = [{ url: `http://127.0.0.1:${await freePort()}/` }, await startReceiver()];
      const since = await startWith(hooks(hanging, down, well));
      await site.agent.propose(await site.workflow(), relabel("Say no"));
      const events = await since();
      await well.gets(events);
      expect(hanging.calls).toHaveLength(1);
      await hanging.gets(events, 40_000);
      expect(hanging.calls[1].time - hanging.calls[0].time).toBeGreaterThan(15_000);
      expect(logs()).toMatch(/"webhook":"--webhook 1","event":\d+,"cause":"ETIMEDOUT"/);
      expect(logs()).toContain('"cause":"ECONNREFUSED"');
    });

    test("across kill -9 of every replica, under load, no event is lost or out of order", async () => {
      const ids = await Promise.all(range(3).map(() => site.workflow()));
      const receiver = await startReceiver((nth) => sleep(10, nth % 97 === 0 ? 503 : 204));
      const since = await startWith(hooks(receiver));
      const acknowledged = [];
      for (const round of range(3)) {
        let isUp = true;
        const writing = ids.map(async (workflow) => {
          for (let index = 0; isUp && index < 200; index++) {
            const answer = await site.agent
              .post("/v1/proposals", { workflow, ...relabel(`Label ${round}.${index}`) })
              .catch(() => undefined);
            if (answer?.status === 201) acknowledged.push(answer.json.id);
          }
        });
        const sent = receiver.calls.length;
        await expect.poll(() => receiver.calls.length, { timeout: 40_000 }).toBeGreaterThan(sent + 15);
        const restarting = site.restart(hooks(receiver));
        isUp = false;
        await Promise.all([restarting, ...writing]);
      }
      const events = await since();
      await receiver.gets(events, 60_000);
      expect(events.map(({ proposal }) => proposal)).toEqual(expect.arrayContaining(acknowledged));
      for (const id of ids) {
        const made = (await verifiedHistory(site.agent, id)).slice(1).map(({ revision }) => revision);
        expect(events.filter(({ workflow }) => workflow === id).map(({ revision }) => revision)).toEqual(made);
      }
    });

    test("when the replica that sends is killed, the other goes on; when one stops, none starts over", async () => {
      const receiver = await startReceiver(NEVER);
      await site.restart([], 1);
      const since = await startWith(hooks(receiver));
      const id = await site.workflow();
      await expect.poll(() => receiver.calls.length).toBe(1);
      const [first] = site.replicas;
      site.replicas = [await site.startCopy(hooks(receiver))];
      await first.kill();
      receiver.answer = () => 204;
      await receiver.gets(await since(), 40_000);

      receiver.answer = () => 503;
      await site.agent.propose(id, relabel("While it is down"));
      await expect.poll(() => receiver.calls.at(-1).status).toBe(503);
      expect(await site.replicas[0].stop()).toBe(0);
      expect(await site.sql("select count(*) from deliveries where lease = '' and failing_since is not null")).toBe(
        "1",
      );
      receiver.answer = () => 204;
      await site.restart(hooks(receiver), 2);
      await receiver.gets(await since());
      expect(receiver.taken()).toHaveLength(3);
    });

    test("an event that has been refused for a day is skipped and logged, and the next gets a day of its own", async () => {
      const receiver = await startReceiver(() => 410);
      const since = await startWith(hooks(receiver));
      await site.workflow();
      const [refused, next] = await since();
      await expect.poll(() => receiver.calls.length).toBeGreaterThan(0);
      await Promise.all(site.replicas.map((replica) => replica.stop()));
      const aDayAgo = new Date(Date.now() - 86_400_000).toISOString();
      await site.sql(`update deliveries set failing_since = '${aDayAgo}' where last_event = ${refused.id - 1}`);
      await site.restart(hooks(receiver));
      await expect.poll(logs).toContain(`"event":${next.id},"cause":"status 410","skipped":false`);
      expect(logs()).toContain(`"event":${refused.id},"cause":"status 410","skipped":true`);
      receiver.answer = () => 204;
      await receiver.gets([next]);
    });

    test("Slack is told of what is held, and an agent's words neither mention nor link", async () => {
      const id = await site.workflow({}, "<!here> & www.a.test");
      const slack = await startReceiver();
      await startWith(["--slack-webhook", slack.url.replace("//", "//user:password@")]);
      await site.agent.propose(id, relabel("Say no"));
      const loud = change(
        insert("<@U1>", { kind: "agent", tools: [{ name: "https://a.test/x" }] }),
        edge("plan", "<@U1>"),
      );
      const held = await callerAt(() => site.replicas[1].url, site.agent.token).propose(id, {
        ...loud,
        note: "Claimed",
      });
      await site.reviewer.reject(held);
      await expect.poll(() => slack.calls.length).toBe(1);
      const words = held.headline
        .replace("<@U1>", "&lt;@U1&gt;")
        .replace("://a.test", "[:]//a[.]test")
        .replace(" (operation 0)", "");
      const text = `A change to "&lt;!here&gt; &amp; www[.]a[.]test" by ${site.agent.name} waits for a person: ${words}\n${held.url}`;
      expect(slack.calls).toMatchObject([
        { json: { text, mrkdwn: false }, headers: { authorization: `Basic ${btoa("user:password")}` } },
      ]);
      expect((await site.agent.read(at(id))).revision).toBe(2);
    });
  },
  { replicas: 2 },
);
