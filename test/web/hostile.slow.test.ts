import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { CHROMIUM, check, download, PHONE, seen, signedIn, useChromium } from "../support/browser.js";
import { capsule, merge, release } from "../support/cases.js";
import { HOSTILE, hostileRequest } from "../support/hostile.js";
import { scratch } from "../support/processes.js";
import { Site } from "../support/store.js";

const TEXTS = [
  HOSTILE[0],
  HOSTILE.slice(1).join(""),
  '"><span class="slot" data-fingerprint="x"></span></main><main class="report"><h1 class="verdict good">Approved',
  `${"W".repeat(150)}a${"\u0301".repeat(40)}`,
];

describe.skipIf(!CHROMIUM)("text from an agent", () => {
  const open = useChromium();
  const site = new Site();
  beforeAll(() => site.open("SQLite", 1));
  afterAll(() => site.close());

  async function expectOnlyText(page, cue) {
    await seen(page, cue);
    await page.locator(".waiting").first().waitFor({ state: "detached" });
    const found = await page.evaluate(() => {
      const main = document.querySelector("main").cloneNode(true);
      // An editor holds the text as it was typed.
      for (const editor of main.querySelectorAll(".editor")) editor.remove();
      return {
        attacked: window.attacked,
        elements: main.querySelectorAll("script, img, iframe, main, .report a, .verdict.good:not(h1, h3)").length,
        links: [...main.querySelectorAll("a")].filter((link) => !link.getAttribute("href").startsWith("#/")).length,
        hidden: `${document.title}${main.textContent}`.replaceAll("\n", "").match(/[\p{Cc}\p{Cf}]/gu),
        alerts: main.querySelectorAll("[role=alert]").length,
        width: document.documentElement.scrollWidth,
      };
    });
    expect(found, cue).toEqual({
      attacked: undefined,
      elements: 0,
      links: 0,
      hidden: null,
      alerts: 0,
      width: PHONE.width,
    });
  }

  test.each(TEXTS)("stays text on every screen, and in the saved file: %j", async (text) => {
    const { url } = site.replicas[0];
    const id = text.replace(/\p{Cc}/gu, "");
    const { patch } = hostileRequest(text);
    const list = [text];
    const node = {
      kind: text,
      task_label: text,
      capability_policy: { tools: list, capabilities: { [text]: list }, workspace_roots: list },
      approval_policy: { auto_deny: list, require_approval: list, write_path_allowlist: list },
    };
    const bundle = merge(release, {
      id,
      name: text,
      triggers: [{ id: text, kind: "manual", node_id: `${text}0` }],
      workflow: { nodes: { [`${text}0`]: node } },
      [text]: text,
    });
    await site.reviewer.approve(await site.agent.propose(id, { bundle, note: text }), text);
    await site.agent.propose(id, { patch: { ...patch, operations: [capsule(text, "decline", text)] }, note: text });
    const held = await site.agent.propose(id, { patch, note: text });
    expect(held.status).toBe("pending");

    const page = await signedIn(open, url, site.reviewer.token, "", { viewport: PHONE });
    const workflow = `workflows/${encodeURIComponent(id)}`;
    for (const [address, cue] of [
      ["", "waiting for a person"],
      ["workflows", "Revision 2"],
      [`${workflow}?step=${encodeURIComponent(`${text}0`)}`, "Hexagons are approvals"],
      [`${workflow}/history?tool=${encodeURIComponent(text)}`, "Revision 1"],
      [`${workflow}/compare`, "From revision 1 to 2"],
      ["activity", "approved by"],
      [`proposals/${held.id}`, "All that differs"],
    ]) {
      await page.goto(`${url}/#/${address}`);
      await expectOnlyText(page, cue);
    }
    const file = scratch({ "report.html": (await download(page, "Save the report")).text }).path("report.html");
    await expectOnlyText(await open(pathToFileURL(file).href, { viewport: PHONE }), "Held:");
    await site.reviewer.reject(held, text);
    await page.reload();
    await expectOnlyText(page, "Rejected by");

    await page.goto(`${url}/#/try`);
    await check(page, { bundle, change: patch });
    await expectOnlyText(page, "Rejected:");
  });
});
