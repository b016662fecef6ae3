import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import {
  CHROMIUM,
  check,
  choose,
  LAPTOP,
  PHONE,
  press,
  seen,
  signedIn,
  useChromium,
  verdict,
} from "../support/browser.js";
import { fixture, policy, release } from "../support/cases.js";
import { read } from "../support/docs.js";
import * as n8n from "../support/n8n.js";
import { scratch } from "../support/processes.js";
import { change, limits, relabel, Site, tightening, widening } from "../support/store.js";

// Every screen, at each width and in each theme. With SCREENSHOTS set to a folder, it also saves their pictures.

const { SCREENSHOTS } = process.env;
const BYPASS = fixture("patches/release/widened-skip-approval.json");
const NOTE = "Retry the deploy when planning fails, so that a flaky run does not block the release.";

/** Links inside a sentence are as tall as its line, which WCAG allows. */
const tooSmallToTouch = (page) =>
  page.$$eval(
    "a, button, input:not([type=radio], [type=checkbox]), select, summary, .finding label, .tick",
    (elements) =>
      elements
        .filter((element) => element.checkVisibility() && getComputedStyle(element).display !== "inline")
        .filter((element) => Math.min(element.offsetWidth, element.offsetHeight) < 44)
        .map(({ outerHTML }) => outerHTML),
  );

describe.skipIf(!CHROMIUM).each([
  ["laptop", "light", LAPTOP],

  ["phone", "dark", PHONE],
])("on a %s, in %s", (device, colorScheme, viewport) => {
  const open = useChromium();
  const site = new Site();
  const options = { viewport, colorScheme, hasTouch: device === "phone" };
  beforeAll(() => site.open("SQLite", 1).then(site.allowSelfApproval));
  afterAll(() => site.close());

  async function inspect(page, name, text) {
    await seen(page, text);
    await page.locator(".waiting").first().waitFor({ state: "detached" });
    await page.evaluate(`window.axe || ${axe.source.replace(/^\/\*.*?\*\/\s*/s, "")}`);
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
    expect
      .soft(
        violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
        name,
      )
      .toEqual([]);
    expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(viewport.width);
    if (device === "phone") expect.soft(await tooSmallToTouch(page), name).toEqual([]);
    const [red] = await page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/));
    expect(Number(red) > 128).toBe(colorScheme === "light");
    if (SCREENSHOTS)
      await page.screenshot({ path: join(SCREENSHOTS, `${name}-${device}-${colorScheme}.png`), fullPage: true });
  }

  test("every screen passes axe, fits its width and can be touched", async () => {
    const { url } = site.replicas[0];
    const agent = await site.caller("agent", null, "release-bot");
    const reviewer = await site.caller("reviewer", null, "release-owner");
    await inspect(await open(url, options), "sign-in", "Paste your token");

    const page = await signedIn(open, url, reviewer.token, "", options);
    async function visit(name, address, text) {
      await page.goto(`${url}/#/${address}`);
      await inspect(page, name, text);
    }
    await inspect(page, "inbox-empty", "Nothing waits");
    await visit("workflows-empty", "workflows", "no workflow yet");
    await page.goto(`${url}/#/add`);
    await choose(page, "main", "release.bundle.json", release);
    await inspect(page, "add", "holds the workflow");
    await press(page, "Propose the workflow");
    await inspect(page, "proposal-new", "it starts a workflow");
    await page.fill("#reason", "The first version, as it runs today.");
    await press(page, "Approve");
    await seen(page, "Approved by");

    await agent.propose("release", tightening);
    const held = await agent.propose("release", { patch: BYPASS, note: NOTE });
    const other = await agent.propose("release", widening);
    await visit("inbox", "", "2 waiting");
    await page.getByRole("checkbox").first().check();
    await inspect(page, "inbox-selected", "Reject 1 proposal");
    await visit("proposal", `proposals/${held.id}`, "All that differs from revision 1");
    await reviewer.approve(other, "The on-call engineer asked for it.");
    await inspect(page, "proposal-moved", "1 revision came in between");
    await page.fill("#reason", "Planning must not be able to deploy.");
    await site.reviewer.reject(held, "No way round the owner.");
    await inspect(page, "proposal-too-late", "was not sent");
    const again = await agent.propose("release", { patch: BYPASS });
    await visit("proposal-seen-before", `proposals/${again.id}`, "the same change");
    await page.fill("#reason", "As before.");
    await press(page, "Reject");
    await inspect(page, "proposal-decided", "No other is waiting");
    await agent.propose("release", relabel("Tell the reporter why"));
    const many = limits("edit", {
      tools: ["write_file", "lint", "curl", "sudo"],
      workspace_roots: ["/srv"],
      sandbox_profile: "unrestricted",
    });
    const several = change(...many.patch.operations, policy({ autonomy_tier: "act_auto" }));
    await visit(
      "proposal-many",
      `proposals/${(await agent.propose("release", several)).id}`,
      "Approving also takes in",
    );
    await visit("proposal-applied", `proposals/${other.id}`, "Approved by");
    await visit("proposals", "proposals", "Applied");
    await visit("workflows", "workflows", "Revision 4");
    await visit("workflow", "workflows/release", "Hexagons are approvals");
    await press(page, "Freeze");
    await inspect(page, "freeze", "Every change waits");
    await page.goto(`${url}/#/workflows/release/propose`);
    await choose(page, "main", "release-2.json", release);
    await inspect(page, "propose", "came after your file");
    await visit("activity", "activity", "No way round the owner");
    await visit("history", "workflows/release/history", "Revision 1");
    await visit("compare", "workflows/release/compare?from=1&to=4", "From revision 1 to 4");
    await visit("rollback", "workflows/release/rollback?to=1", "From revision 4 to 1");
    await visit("not-found", "proposals/absent", "Could not load");

    await reviewer.approve(await agent.propose("blog", { bundle: read("examples/blog/blog.bundle.json") }));
    const shortcut = await agent.propose("blog", { patch: read("examples/blog/shortcut.json") });
    await visit("readme", `proposals/${shortcut.id}`, "publish can now run without review");
    if (SCREENSHOTS && device === "laptop") {
      await page.screenshot({
        path: join(SCREENSHOTS, "review-app.png"),
        clip: { x: 0, y: 0, ...LAPTOP, height: 580 },
      });
    }

    await reviewer.approve(await agent.propose("n8n-Xk29", { bundle: n8n.helpdesk }));
    const wider = n8n.edited(
      n8n.helpdesk,
      n8n.set("Mail", { sendTo: n8n.fromAI() }),
      n8n.set("Chat", { authentication: "none" }),
    );
    const { id } = await agent.propose("n8n-Xk29", { bundle: wider, base_revision: 1 });
    await visit("n8n-proposal", `proposals/${id}`, "Approving does not publish");
    await visit("n8n-workflow", "workflows/n8n-Xk29?step=Mail", "Hexagons are approvals");

    await visit("try-empty", "try", "Examples");
    await check(page, { bundle: release, change: '{\n  "id": "p",\n  "operations": [],\n}' });
    await inspect(page, "try-fault", "Could not check");
    await press(page, "Skipped approval");
    await inspect(page, "try-rejected", "1 widening");
    await press(page, "Try the repair");
    await inspect(page, "try-repair", "is accepted:");

    const file = scratch().path("report.html");
    writeFileSync(file, (await agent.get(`/v1/proposals/${held.id}/report?format=html`)).text);
    const saved = await open(pathToFileURL(file).href, options);
    expect(await verdict(saved)).toMatch(/^Rejected: /);
    await inspect(saved, "report-file", "The diff");
  });
});
