import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { edited, helpdesk, link, payout } from "../support/n8n.js";
import { API_KEY, Instance, posting } from "../support/n8n-instance.js";
import { scratch } from "../support/processes.js";
import { startProxy, TROUBLES } from "../support/proxy.js";
import { at, describeStores, SITE_TOKEN } from "../support/store.js";

test("`n8n hook` prints the file that the package exports", () => {
  expect(scratch().run(["n8n", "hook"]).stdout).toBe(readFileSync("dist/n8n-hook.cjs", "utf8"));
});

describeStores(
  (site) => {
    async function instanceWith(documents, answerWith?) {
      const n8n = new Instance();
      const ids = documents.map((document) => n8n.create(document));
      for (const id of ids) await n8n.publish(id);
      const api = await n8n.serveApi(answerWith);
      const adopt = (token, flags = [], { key = API_KEY, url = site.replicas[0].url, n8nUrl = api } = {}) =>
        scratch({ token, key }).call([
          ...["n8n", "adopt", "--url", url, "--token-file", "token", "--n8n-url", n8nUrl, "--n8n-key-file", "key"],
          ...flags,
        ]);
      const statuses = async (id) =>
        (await site.reviewer.list(`/v1/proposals?workflow=n8n-${id}`)).map(({ status }) => status);
      return { n8n, ids, api, adopt, statuses };
    }

    test("proposes each published version once, through all pages, as the hook would", async () => {
      const { n8n, ids, api, adopt, statuses } = await instanceWith([posting("first"), payout, helpdesk]);
      const unpublished = n8n.create(posting("first"));
      await n8n.save(ids[0], posting("draft"));
      const first = await adopt(site.agent.token);
      expect(first).toMatchObject({ status: 0, stderr: "" });
      expect(first.stdout).toMatch(
        /^1\/3 Orders \(n8n-\S+\): held for a reviewer\. A new workflow .*\n {4}https:.*\n2\/3 /,
      );
      await adopt((await site.caller("agent")).token, [], { n8nUrl: `${api}/api/v1/`, key: `\ufeff${API_KEY}\r\n` });
      expect(await Promise.all([...ids, unpublished].map(statuses))).toEqual([
        ["pending"],
        ["pending"],
        ["pending"],
        [],
      ]);

      // The site has several reviewers, so this one could not approve proposals of their own.
      const approving = await adopt(site.reviewer.token, ["--approve"]);
      expect(approving).toMatchObject({
        status: 0,
        stdout: expect.stringContaining("3 published workflows: 3 approved."),
      });
      expect(await site.agent.read(at(`n8n-${ids[0]}`, "/bundle"))).toEqual({ ...posting("first"), active: true });
      await n8n.start({ url: site.replicas[0].url, token: site.agent.token });
      for (const id of ids) await n8n.publish(id, n8n.rows.get(id).activeVersionId);
      expect(await Promise.all(ids.map(statuses))).toEqual(Array(3).fill(["applied"]));
    });

    test("ends with what the instance may do", async () => {
      const { adopt } = await instanceWith([posting("first"), payout, helpdesk]);
      expect((await adopt(site.agent.token)).stdout.split("\n\n").slice(1).join("\n\n")).toMatchInlineSnapshot(`
        "3 published workflows: 3 held for a reviewer. Approve what is held before you turn the hook on.

        Open to anyone
          - Orders: Web (webhook) is started by anyone who has its URL

        Tools
          - gmail.message.send, in Payout and Helpdesk
          - http.POST.bank.example.test, in Payout
          - http.POST.shop.example.test, in Orders
          - mcpClient, in Helpdesk
          - postgres.database.select, in Helpdesk
          - slack.message.sendAndWait, in Payout
          - slackHitl, in Helpdesk

        Credentials
          - Bank (httpHeaderAuth), in Payout
          - Chat (slackApi), in Payout and Helpdesk
          - Desk (postgres), in Helpdesk
          - Login (httpBasicAuth), in Helpdesk
          - Mail (gmailOAuth2), in Payout and Helpdesk
          - OpenAI (openAiApi), in Helpdesk
          - Site (httpHeaderAuth), in Payout

        Hosts
          - bank.example.test, in Payout
          - shop.example.test, in Orders
          - wiki.example.test, in Helpdesk

        What an agent can reach
          - Helpdesk: Agent can call Mail, Review, Tickets and Wiki

        Behind an approval
          - Payout: Pay and Receipt wait for a yes to Ask
          - Helpdesk: Mail waits for a yes to Review
        "
      `);
    });

    test("goes on past a workflow that is refused, unreadable or too large, and exits 1", async () => {
      const dangling = edited({ ...posting("first"), name: "Dangling\u001b[2J" }, link("Step", "Nowhere"));
      const documents = [
        dangling,
        { ...posting("first"), connections: { Web: 1 } },
        helpdesk,
        payout,
        posting("first"),
      ];
      const { n8n, ids, adopt } = await instanceWith(documents);
      n8n.rows.get(ids[3]).activeVersion = null;
      const { status, stdout } = await adopt(site.agent.token, ["--max-nodes", "5"]);
      expect([status, stdout]).toEqual([1, expect.stringContaining("1 held for a reviewer and 4 not adopted")]);
      expect(stdout).not.toContain("\u001b");
      const failures = stdout.split("Not adopted, and still running\n")[1].trimEnd().split("\n");
      expect(failures).toEqual(
        ["Nowhere", "Web", "max-nodes", "too old"].map((cause) => expect.stringContaining(cause)),
      );
    });

    test("leaves a known workflow alone, and says whether n8n has published something else", async () => {
      const { n8n, ids, adopt, statuses } = await instanceWith([posting("first"), posting("first")]);
      await adopt(site.agent.token);
      await adopt(site.reviewer.token, ["--approve"]);
      await n8n.save(ids[1], posting("second"), { publishes: true });
      const { status, json, stderr } = await adopt(site.reviewer.token, ["--approve", "--json"]);
      expect([status, stderr.split("\n").length, await statuses(ids[1])]).toEqual([0, 3, ["applied"]]);
      expect(json().workflows).toMatchObject([
        { workflow: `n8n-${ids[0]}`, status: "known", detail: "Revision 1 is what n8n has published." },
        {
          name: "Orders",
          detail: "Revision 1 differs from what n8n has published.",
          overview: { hosts: [expect.any(String)] },
        },
      ]);
    });

    test("does not approve what a reviewer rejected, nor a reviewer's own where another could", async () => {
      const { ids, adopt, statuses } = await instanceWith([posting("first"), payout]);
      const own = await adopt(site.reviewer.token, ["--approve"]);
      expect([own.status, own.stdout]).toEqual([1, expect.stringContaining("Ask another reviewer")]);
      await site.reviewer.reject((await site.reviewer.list(`/v1/proposals?workflow=n8n-${ids[0]}`))[0]);
      expect((await adopt(SITE_TOKEN, ["--approve"])).stdout).toContain("1 approved and 1 held for a reviewer");
      expect(await Promise.all(ids.map(statuses))).toEqual([["pending", "rejected"], ["applied"]]);
    });

    test("approves what is published, and not a draft of it that waits", async () => {
      const { ids, adopt } = await instanceWith([posting("first")]);
      await adopt(site.agent.token);
      await site.agent.propose(`n8n-${ids[0]}`, { bundle: { ...posting("draft"), active: true } });
      expect((await adopt(site.reviewer.token, ["--approve"])).stdout).toContain("1 approved");
      expect(await site.agent.read(at(`n8n-${ids[0]}`, "/bundle"))).toEqual({ ...posting("first"), active: true });
    });

    test("exits 2 with the cause if it cannot begin, and proposes nothing", async () => {
      const { ids, api, adopt, statuses } = await instanceWith([payout]);
      const answering = async (answerWith) => ({ n8nUrl: (await instanceWith([], answerWith)).api });
      const sameAgain = (_incoming, outgoing, page) => outgoing.end(JSON.stringify({ ...page, nextCursor: "0" }));
      for (const [cause, ...call] of [
        ["--approve needs a reviewer's token", site.agent.token, ["--approve"]],
        ["A viewer's token cannot propose", (await site.caller("viewer")).token],
        ["n8n does not know the key", site.agent.token, [], { key: "other" }],
        ["holds no key", site.agent.token, [], { key: "" }],
        ["status 404. Check --n8n-url", site.agent.token, [], { n8nUrl: `${api}/home` }],
        ["no list of workflows", site.agent.token, [], await answering(TROUBLES.signInPage)],
        ["status 302", site.agent.token, [], await answering(TROUBLES.redirect)],
        ["Cannot reach n8n", site.agent.token, [], await answering(TROUBLES.drop)],
        ["the same page again", site.agent.token, [], await answering(sameAgain)],
      ]) {
        expect(await adopt(...call)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(cause) });
      }
      expect(await statuses(ids[0])).toEqual([]);
    });

    test("stops if the service goes away, and goes on from there the next time", async () => {
      const { ids, adopt, statuses } = await instanceWith([payout, helpdesk, posting("first")]);
      const proxy = await startProxy(() => site.replicas[0].url);
      proxy.trouble = ({ method }, _outgoing, passOn) => {
        if (method === "POST") proxy.trouble = TROUBLES.drop;
        passOn();
      };
      const cut = await adopt(site.agent.token, [], { url: proxy.url });
      expect([cut.status, cut.stdout.match(/^\d/gm)]).toEqual([2, ["1", "2"]]);
      expect((await adopt(site.agent.token)).status).toBe(0);
      expect(await Promise.all(ids.map(statuses))).toEqual(Array(3).fill(["pending"]));
    });
  },
  { engines: ["SQLite"] },
);
