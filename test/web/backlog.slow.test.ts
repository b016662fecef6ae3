import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import {
  button,
  CHROMIUM,
  download,
  follow,
  isInView,
  press,
  seen,
  signedIn,
  useChromium,
  verdict,
} from "../support/browser.js";
import { heavyChain } from "../support/cases.js";
import { onlyFor, startProxy, TROUBLES } from "../support/proxy.js";
import { describeStores, oneMore, range, relabel, unique, widening, wideningWith } from "../support/store.js";

const oneMoreTool = (index) => oneMore(`page_team_${index}`);

const rows = (page) => page.locator(".list > li");

describe.skipIf(!CHROMIUM)("a backlog", () => {
  const open = useChromium();

  describeStores((site) => {
    const visit = (address, options?) => signedIn(open, site.replicas[0].url, site.reviewer.token, address, options);
    const statusesIn = async (id) =>
      (await site.agent.list(`/v1/proposals?workflow=${id}`)).map(({ status }) => status);

    async function backlog(length, author = site.agent) {
      const id = await site.workflow();
      const held = [];
      for (const index of range(length)) held.push(await author.propose(id, oneMoreTool(index)));
      return { id, held };
    }

    test("ten proposals of one workflow are cleared by keyboard, with no Back, and another's is left", async () => {
      const { id } = await backlog(10);
      const other = await site.agent.propose(await site.workflow(), widening);
      const page = await visit("");
      await page.getByLabel("Workflow", { exact: true }).selectOption(id);
      await seen(page, "10 waiting for a person");
      await page.locator("main").focus();
      for (const key of ["j", "j", "k", "Enter"]) await page.keyboard.press(key);
      for (const index of range(10).reverse()) {
        await seen(page, `Held: deploy can now use the tool page_team_${index}.`);
        await seen(page, `1 of ${index + 1}`);
        await page.keyboard.press("d");
        await page.keyboard.press("Tab");
        await page.keyboard.type("just a word, kind of");
        for (const _ of range(index % 2 === 0 ? 1 : 2)) await page.keyboard.press("Tab");
        await page.keyboard.press("Enter");
        await page
          .locator("#outcome .primary:focus", { hasText: index > 0 ? "Next proposal" : "Back to the inbox" })
          .waitFor();
        await page.keyboard.press("Enter");
      }
      await seen(page, "No proposal matches");
      expect(await statusesIn(id)).toEqual([
        ...range(10).map((place) => (place % 2 === 0 ? "rejected" : "applied")),
        "applied",
      ]);
      expect((await site.reviewer.reject(other)).status).toBe(200);
    });

    test("one can be passed over, and is come back to; one that a decision ends is not", async () => {
      const id = await site.workflow();
      await site.agent.propose(id, wideningWith(0));
      const middle = await site.agent.propose(id, wideningWith(1));
      await site.agent.propose(id, oneMore("curl", "plan"));
      const page = await visit(`#/proposals/${middle.id}?workflow=${id}`);
      for (const [place, key] of [
        [2, "j"],
        [3, "k"],
        [2, "d"],
      ]) {
        await seen(page, `${place} of 3`);
        await page.keyboard.press(key);
      }
      await press(page, "Approve");
      await seen(page, "1 more waiting");
      await follow(page, "Next proposal");
      await expect.poll(() => verdict(page)).toBe("Held: plan can now use the tool curl.");
    });

    test("the count is of all pages, the filters narrow it, and all of one author's are rejected at once", async () => {
      const runaway = await site.caller("agent");
      const { id, held } = await backlog(60, runaway);
      await site.agent.propose(id, oneMore("sudo"));
      const page = await visit(`#/?workflow=${id}`);
      await seen(page, "61 waiting for a person");
      expect([await page.title(), await rows(page).count()]).toEqual(["(61) Inbox · patchgate", 50]);
      await page.getByLabel("Author").fill(runaway.name);
      await page.keyboard.press("Enter");
      await press(page, "Select all 60");
      await page.locator("#reason").fill("It is in a loop");
      await site.reviewer.approve(held[0]);
      const late = await runaway.propose(id, oneMoreTool(99));
      await press(page, "Reject 60 proposals");
      await seen(page, "You rejected 59 proposals. For 1 more your rejection did not count");
      await seen(page, "1 waiting for a person");
      expect(
        (await site.agent.list(`/v1/proposals?workflow=${id}&status=pending`)).map(({ author }) => author),
      ).toEqual([late.author, site.agent.name]);
      expect((await site.agent.read(`/v1/proposals/${held[1].id}`)).decision.reason).toBe("It is in a loop");
    });

    test("a bulk rejection that fails halfway keeps its reason and the rest", async () => {
      const { id, held } = await backlog(4);
      const proxy = await startProxy(() => site.replicas[0].url);
      const page = await signedIn(open, proxy.url, site.reviewer.token, `#/?workflow=${id}`);
      await seen(page, "4 waiting");
      for (const key of "jxjxjx") await page.keyboard.press(key);
      await page.locator("#reason").fill("Not these");
      proxy.trouble = onlyFor(new RegExp(`${held[2].id}/reject`), TROUBLES.signInJson);
      await press(page, "Reject 3 proposals");
      await seen(page, "Could not reject those that are still selected");
      proxy.trouble = undefined;
      await press(page, "Reject 2 proposals");
      await seen(page, "1 waiting");
      expect(await statusesIn(id)).toEqual(["rejected", "rejected", "rejected", "pending", "applied"]);
    });

    test("a bulk rejection stops when someone else signs in, and does not go on in their name", async () => {
      const { id } = await backlog(3);
      const second = await site.caller("reviewer");
      const proxy = await startProxy(() => site.replicas[0].url);
      const page = await signedIn(open, proxy.url, site.reviewer.token, `#/?workflow=${id}`);
      await press(page, "Select all 3");
      await page.locator("#reason").fill("The first one's words");
      const held = [];
      proxy.trouble = onlyFor(/\/reject$/, (_incoming, _outgoing, passOn) => held.push(passOn));
      await press(page, "Reject 3 proposals");
      await expect.poll(() => held.length).toBe(1);
      await page.goto(`${proxy.url}/#token=${second.token}`);
      await page.waitForURL(`${proxy.url}/#/`);
      proxy.trouble = undefined;
      const answered = page.waitForResponse(/\/reject$/);
      held[0]();
      await answered;
      await page.goto(`${proxy.url}/#/?workflow=${id}`);
      await seen(page, "2 waiting for a person");
      expect(await page.getByRole("checkbox", { checked: true }).count()).toBe(0);
      expect(proxy.requests.filter(({ url }) => url.endsWith("/reject"))).toHaveLength(1);
    });

    test("a change that was rejected before says so, in the inbox and on its page", async () => {
      const id = await site.workflow();
      const first = await site.agent.propose(id, widening);
      await site.reviewer.reject(first, "Use the pager service");
      await site.agent.propose(id, wideningWith(1));
      await site.agent.propose(id, widening);
      const page = await visit(`#/?workflow=${id}`);
      await seen(page, "2 waiting");
      expect((await rows(page).allInnerTexts()).map((text) => text.includes("turned down before"))).toEqual([
        true,
        false,
      ]);
      await follow(page, "page_oncall");
      await seen(page.locator(".seen-before"), "Use the pager service");
      expect(await isInView(page.locator(".seen-before"))).toBe(true);
      await follow(page, "the same change");
      await page.waitForURL(new RegExp(first.id));
    });

    test("the activity is filtered, and its CSV has the same events", async () => {
      const id = await site.workflow();
      await site.reviewer.reject(await site.agent.propose(id, widening), "=1+1, é");
      const [{ at }] = await site.agent.events(`workflow=${id}`);
      // A day that differs from UTC's.
      const timezoneId = new Date(at).getUTCHours() < 11 ? "Etc/GMT+12" : "Etc/GMT-14";
      const dayOf = (days) =>
        new Date(Date.parse(at) + days * 864e5).toLocaleDateString("sv", { timeZone: timezoneId });
      const page = await visit(`#/workflows/${id}`, { timezoneId });
      await follow(page, "See its activity");
      const count = () => expect.poll(() => rows(page).count());
      await count().toBe(4);
      await page.getByLabel("From").fill(dayOf(0));
      await page.getByLabel("To", { exact: true }).fill(dayOf(-1));
      await seen(page, "No event matches");
      await page.getByLabel("To", { exact: true }).fill(dayOf(1));
      await count().toBe(4);
      await page.getByLabel("Event").selectOption("Held");
      await count().toBe(2);
      await page.getByLabel("Event").selectOption("Any");
      await page.getByLabel("By").fill(site.reviewer.name);
      await page.keyboard.press("Enter");
      await count().toBe(1);
      await page.reload();
      await seen(rows(page), "=1+1, é");
      const { name, text } = await download(page, "Download the CSV");
      expect([name, text[0]]).toEqual(["events.csv", "\ufeff"]);
      expect(parse(text, { bom: true, columns: true })).toMatchObject([
        { type: "proposal.rejected", reason: "'=1+1, é" },
      ]);
      await follow(page, "page_oncall");
      await seen(page, "Rejected by");
    });
  });

  describeStores(
    (site) => {
      test("Back keeps the place in every list, however long one was away", async () => {
        const id = await site.workflow();
        for (const index of range(55)) await site.agent.propose(id, relabel(`Label ${index}`));
        for (const index of range(55)) await site.agent.propose(id, oneMoreTool(index));
        for (const _ of range(53)) await site.workflow();
        const long = unique("long");
        await site.reviewer.approve(await site.agent.propose(long, { bundle: heavyChain(70, { id: long }) }));
        const page = await signedIn(open, site.replicas[0].url, site.reviewer.token);
        await page.clock.install();

        async function leaveAndReturn(address, links, goBack = () => page.goBack()) {
          await page.goto(`${site.replicas[0].url}/#/${address}`);
          await page.reload();
          await page.getByRole("button", { name: /^Show more/ }).click();
          const link = page.locator(links).nth(52);
          await link.click();
          await page.waitForURL((url) => url.hash !== `#/${address}`);
          await page.locator(".waiting").first().waitFor({ state: "detached" });
          await page.clock.fastForward("20:00");
          await goBack();
          await expect.poll(() => isInView(link), { message: address }).toBe(true);
          await expect
            .poll(() => link.evaluate((element) => element.matches(":focus")), { message: address })
            .toBe(true);
        }
        for (const address of ["", "proposals", "workflows", `activity?workflow=${id}`, `workflows/${id}/history`]) {
          await leaveAndReturn(address, ".list .title");
        }
        await leaveAndReturn(`?workflow=${id}`, ".list .title", () => follow(page, "← Inbox"));
        await leaveAndReturn(`workflows/${long}`, ".steps a");
        expect(await button(page, "Try again").count()).toBe(0);
      });
    },
    { engines: ["SQLite"] },
  );
});
