import puppeteer from "puppeteer-core";
import { describe, expect, onTestFinished, test } from "vitest";
import { FIREFOX } from "../../scripts/browsers.js";
import { release } from "../support/cases.js";
import { scratch } from "../support/processes.js";
import { describeStores, oneMore, tightening, verifiedHistory } from "../support/store.js";

// Playwright drives only its own build of Firefox. Puppeteer drives the one that people have.

if (!FIREFOX) process.stderr.write("Skipping the test in Firefox: it is not on PATH, and FIREFOX is not set.\n");

describe.skipIf(!FIREFOX)("in Firefox", () => {
  describeStores((site) => {
    test("a workflow is added, its backlog is decided, and its graph and activity are read", async () => {
      const browser = await puppeteer.launch({ browser: "firefox", executablePath: FIREFOX, timeout: 120_000 });
      onTestFinished(() => browser.close());
      const page = await browser.newPage();
      page.setDefaultTimeout(120_000);
      const trouble = [];
      page.on("pageerror", ({ message }) => trouble.push(message));
      await page.setViewport({ width: 1280, height: 800 });
      const seen = (text) => page.waitForFunction((words) => document.body.textContent.includes(words), {}, text);
      const click = (text) => page.locator(`::-p-xpath((//button | //a)[normalize-space() = "${text}"])`).click();
      const id = "release";

      await page.goto(`${site.replicas[0].url}/#token=${site.reviewer.token}`);
      await site.agent.propose(id, { bundle: release });
      await page.locator(".list .title").click();
      await click("Approve");
      await seen("No other is waiting");

      await site.agent.propose(id, tightening);
      for (const tool of ["sudo", "page_oncall"]) {
        await site.agent.propose(id, oneMore(tool));
      }
      await click("Back to the inbox");
      await seen("2 waiting for a person");
      for (const key of ["j", "Enter"]) await page.keyboard.press(key);
      await seen("plan loses search_code");
      await page.type("#reason", "For the pager");
      await page.reload();
      await click("Approve");
      await click("Next proposal");
      await seen("Held: deploy can now use the tool sudo.");
      await page.type("#reason", "Never");
      await click("Reject");
      await seen("No other is waiting");

      await click("Workflows");
      await seen("Revision 3");
      await page.locator(".list .title").click();
      await page.locator('::-p-xpath(//*[@class = "name" and . = "deploy"])').click();
      await seen("page_oncall: allowed");
      const heightOfStep = () => page.$eval(".node.chosen", (node) => node.getBoundingClientRect().height);
      const height = await heightOfStep();
      await click("+");
      expect(await heightOfStep()).toBeGreaterThan(height * 1.4);

      await click("Propose a change");
      const file = scratch({ "release-1.json": release }).path("release-1.json");
      await (await page.waitForSelector("input[type=file]")).uploadFile(file);
      await seen("2 revisions came after your file");
      await click("Activity");
      await seen("Never");
      await click("Try a change");
      await click("Skipped approval");
      await seen("Rejected: deploy can now run without approve");

      expect((await verifiedHistory(site.agent, id)).at(-1)).toMatchObject({ revision: 3, reason: "For the pager" });
      expect(trouble).toEqual([]);
    });
  });
});
