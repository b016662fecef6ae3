import { describe, expect, test } from "vitest";
import {
  CHROMIUM,
  check,
  choose,
  drawnNames,
  follow,
  press,
  seen,
  signedIn,
  useChromium,
  verdict,
} from "../support/browser.js";
import { replace } from "../support/cases.js";
import { edited, exported, helpdesk, lookup, rename, set } from "../support/n8n.js";
import { describeStores, unique } from "../support/store.js";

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
