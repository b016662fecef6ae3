import { describe, expect, test } from "vitest";
import {
  CHROMIUM,
  check,
  choose,
  drawnNames,
  follow,
  press,
  seen,
  settledText,
  signedIn,
  useChromium,
  verdict,
} from "../support/browser.js";
import { replace } from "../support/cases.js";
import {
  after,
  drop,
  edited,
  exported,
  helpdesk,
  link,
  lookup,
  payout,
  rename,
  script,
  set,
  settings,
} from "../support/n8n.js";
import { describeStores, unique } from "../support/store.js";

const OF_HARN = /bundle|capsule|\btier|\bedges?\b|\(operation \d|Hint:/i;

describe.skipIf(!CHROMIUM)("an n8n workflow", () => {
  const open = useChromium();

  describeStores(
    (site) => {
      const visit = (address) => signedIn(open, site.replicas[0].url, site.reviewer.token, address);

      test("is reviewed by what it may do, and its page says the same", async () => {
        const id = unique("helpdesk");
        const bundle = exported(edited(helpdesk, rename("Mail", "Send mail")));
        const page = await visit(`#/proposals/${(await site.agent.propose(id, { bundle })).id}`);
        await seen(page, '"Send mail" waits for a yes to Review');
        expect(await page.locator("#decision").innerText()).toContain("Approving does not publish it");
        await press(page, "Approve");
        await follow(page, "See revision 1");
        await seen(page, "Chat (chatTrigger) is started by callers who authenticate");
        await seen(page, "wiki.example.test");
        await expect.poll(() => drawnNames(page), { timeout: 30_000 }).toContain("Send mail");
      });

      test("shows a changed query line by line", async () => {
        const id = unique("lookup");
        await site.reviewer.approve(await site.agent.propose(id, { bundle: lookup }));
        const bundle = edited(lookup, set("Query", { query: "select *\nfrom accounts\nwhere id = {{ $json.id }}" }));
        const page = await visit(`#/proposals/${(await site.agent.propose(id, { bundle, base_revision: 1 })).id}`);
        expect(await verdict(page)).toContain("Query now runs other SQL on Postgres");
        expect(await page.locator("ins:visible").first().innerText()).toContain("*");
        await page.goto(`${site.replicas[0].url}/#/workflows/${id}?step=Query`);
        expect(await page.innerText(".step-facts .warning pre")).toBe(
          "select plan\nfrom accounts\nwhere id = {{ $json.id }}",
        );
      });

      test("goes by its name, and no screen speaks of Harn's things", async () => {
        const id = `n8n-${unique("Xk29")}`;
        const first = await site.agent.propose(id, { bundle: payout });
        await site.reviewer.approve(first);
        const reworded = edited(payout, settings({ timezone: "UTC" }), drop("Declined"));
        expect((await site.agent.propose(id, { bundle: reworded, base_revision: 1 })).status).toBe("applied");
        const others = [
          {
            bundle: edited(reworded, link("Details", "Pay"), after("Receipt", script("Run", "require('fs')"))),
            base_revision: 2,
          },
          { bundle: reworded, base_revision: 1 },
          { bundle: payout, base_revision: 1 },
          { patch: [replace("/nodes/99/name", "x")] },
        ];
        const proposals = [first];
        for (const body of others) proposals.push(await (await site.caller("agent")).propose(id, body));
        expect(proposals.map(({ status }) => status)).toEqual([
          "pending",
          "pending",
          "unchanged",
          "conflict",
          "refused",
        ]);

        const page = await visit(`#/?workflow=${id}`);
        await seen(page.locator(".list"), `Payout (${id})`);
        const parts = ["", "?step=Pay", "/history", "/compare", "/rollback?to=1", "/propose"];
        for (const address of [
          ...proposals.map((proposal) => `proposals/${proposal.id}`),
          ...parts.map((part) => `workflows/${id}${part}`),
          ...["", "proposals", "activity"].map((list) => `${list}?workflow=${id}`),
          ...["workflows", "add", "workflows/absent"],
        ]) {
          await page.goto(`${site.replicas[0].url}/#/${address}`);
          await page.reload();
          await settledText(page);
          expect(await page.textContent("body"), address).not.toMatch(OF_HARN);
        }
        await follow(page, "Try a change");
        await press(page, "n8n: any recipient");
        await seen(page, "Rejected:");
        expect(await page.textContent("body")).not.toMatch(/bundle|capsule|\btier/i);
      });

      test("is added from an export, and a patch is tried on it", async () => {
        const page = await visit("#/add");
        await choose(page, "main", "Helpdesk.json", exported(helpdesk));
        await page.getByLabel("The workflow's name").fill(unique("from-export"));
        await press(page, "Use this name");
        await press(page, "Propose the workflow");
        await seen(page, "An agent can call");
        await follow(page, "Try a change");
        await check(page, { bundle: exported(helpdesk), change: [replace("/nodes/3/parameters/limit", 40)] });
        await seen(page, "Tickets changes its limit from 20 to 40");
      });
    },
    { engines: ["SQLite"] },
  );
});
