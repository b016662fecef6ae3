import { once } from "node:events";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { applyPatch, createApp } from "../../src/index.js";
import { CHROMIUM, launch } from "../support/browser.js";
import { edge, graph, patchOf, release, update } from "../support/cases.js";
import { HOSTILE, hostileRequest } from "../support/hostile.js";
import { fixturePath, patchgate, scratch, startService } from "../support/processes.js";
import { callerAt } from "../support/store.js";

if (!CHROMIUM) process.stderr.write("Skipping the browser tests: Chromium is not on PATH, and CHROMIUM is not set.\n");

const VERIFIER = fixturePath("patches/release/accepted-add-verifier.json");
const pretty = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));

describe.skipIf(!CHROMIUM)("in Chromium", () => {
  let browser = null;
  let service = null;
  beforeAll(async () => {
    [browser, service] = await Promise.all([launch(), startService()]);
  });
  afterAll(() => Promise.all([browser?.close(), service?.kill()]));

  /** Every test also fails on a script error, a breach of the page's policy, or a request to anywhere else. */
  async function open(url = service.url, options = {}) {
    const page = await browser.newPage({ permissions: ["clipboard-read", "clipboard-write"], ...options });
    const trouble = [];
    page.on("pageerror", (error) => trouble.push(error.message));
    await page.exposeFunction("reportBreach", (directive) => trouble.push(directive));
    await page.addInitScript(
      'addEventListener("securitypolicyviolation", (event) => reportBreach(event.violatedDirective))',
    );
    page.on("request", (request) => request.url().startsWith(url) || trouble.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(trouble).toEqual([]);
    });
    await page.goto(url);
    return page;
  }

  const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
  const verdict = (page) => page.locator("h1").innerText();

  /** Playwright's `fill` enters a line at a time, in time that grows with the square of their number. */
  async function paste(page, id, value) {
    await page.evaluate((text) => navigator.clipboard.writeText(text), pretty(value));
    await page.press(`#${id}`, "ControlOrMeta+A");
    await page.press(`#${id}`, "ControlOrMeta+V");
  }

  async function check(page, texts) {
    for (const [id, value] of Object.entries(texts)) await paste(page, id, value);
    await press(page, "Check");
  }

  test("the sign-in link leaves no token in the address, and a proposal's link shows its report", async () => {
    const stored = await startService(["--store", scratch().path("store")], { PATCHGATE_REVIEWER_TOKEN: "person" });
    onTestFinished(stored.kill);
    const { url } = await callerAt(() => stored.url, "person").propose("release", { bundle: release });
    const page = await open(stored.url);
    await page.goto(url);
    await expect.poll(() => page.innerText("#status")).toContain("Enter your token");
    await page.goto(`${stored.url}/#token=person`);
    await expect.poll(() => page.url()).toBe(`${stored.url}/`);
    await page.goto(url);
    await expect.poll(() => page.innerText("#status")).toContain("by env:reviewer to release: pending");
    expect(await page.innerText("#report")).toContain("deploy");
  });

  test("an accepted patch is drawn, and its bundle can be downloaded", async () => {
    const page = await open();
    await page.setInputFiles("#bundle-file", fixturePath("release.bundle.json"));
    await page.setInputFiles("#change-file", VERIFIER);
    await expect.poll(() => page.inputValue("#change")).toContain("insert_node");
    await press(page, "Check");
    expect(await verdict(page)).toBe("Accepted: no widening was found.");
    expect(await page.locator(".node.added .caption").first().textContent()).toContain("+ added");
    expect(await page.isVisible("#repair")).toBe(false);

    const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download the patched bundle")]);
    const { bundle } = applyPatch({ bundle: release, patch: JSON.parse(readFileSync(VERIFIER, "utf8")) });
    expect(JSON.parse(readFileSync(await download.path(), "utf8"))).toEqual(bundle);
  });

  test.each(["/gate", "/gate/"])("the page works at %s of a host's own app", async (path) => {
    const { fetch } = new Hono().route("/gate", createApp({ token: "", reviewerToken: "" }));
    const host = serve({ fetch, hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false });
    onTestFinished(() => void host.close());
    await once(host, "listening");
    const page = await open(`http://127.0.0.1:${host.address().port}${path}`);
    await check(page, { bundle: release, change: readFileSync(VERIFIER, "utf8") });
    expect(await verdict(page)).toBe("Accepted: no widening was found.");
  });

  test("a bypass leads with what is newly possible, and choosing it picks out its route", async () => {
    const page = await open();
    await press(page, "Skipped approval");
    expect(await verdict(page)).toMatch(
      /^Rejected: deploy can now run without approve, by way of .* \(operation \d+\)/,
    );
    expect(await page.isVisible("#download")).toBe(false);

    const bright = () =>
      page.$$eval(".node", (nodes) =>
        nodes
          .filter((node) => getComputedStyle(node).opacity === "1")
          .map((node) => node.querySelector(".name").textContent),
      );
    const all = await bright();
    await page.getByRole("radio").first().check();
    expect(await bright()).toEqual(expect.arrayContaining(["deploy", "approve"]));
    expect((await bright()).length).toBeLessThan(all.length);
    expect(await page.locator(".edge.bypass").count()).toBeGreaterThan(1);
  });

  test("a large graph shows its changed part in one piece, and says so", async () => {
    const steps = Array.from({ length: 300 }, (_, index) => (index === 150 ? "gate" : `s${index}`));
    const bundle = graph(
      steps
        .slice(1)
        .map((to, index) => `${steps[index]}>${to}`)
        .join(" "),
    );
    const page = await open();
    await check(page, { bundle, change: patchOf(edge("s100", "s200")) });
    expect(await page.innerText("figcaption")).toContain("Only the changed part is drawn: 4 of 300 nodes");
    expect((await page.locator(".edge text").allTextContents()).sort()).toEqual([
      "49 steps not shown",
      "49 steps not shown",
      "99 steps not shown",
      "[bypass]",
    ]);
  });

  test("a reworded prompt is shown as a diff", async () => {
    const prompt = "Read the issue and plan a quick change that fixes it.";
    const page = await open();
    await check(page, { bundle: release, change: patchOf(update("plan", { prompt })) });
    expect([await page.innerText(".diff del"), await page.innerText(".diff ins")]).toEqual(["the smallest", "a quick"]);
  });

  test("one click tries the repair", async () => {
    const page = await open();
    await press(page, "Forgotten limits");
    expect(await verdict(page)).toMatch(/^Rejected/);
    const rejected = await page.inputValue("#change");
    await press(page, "Try the repair");
    await page.locator("h1.accepted").waitFor();
    expect(await page.inputValue("#change")).not.toBe(rejected);
  });

  test("a second bundle is compared, and a ceiling allows what it names", async () => {
    const page = await open();
    await check(page, {
      bundle: release,
      change: { ...release, policy: { ...release.policy, autonomy_tier: "act_auto" } },
    });
    expect(await verdict(page)).toContain("autonomy tier act_auto");
    await press(page, "Allowed by a ceiling");
    expect(await verdict(page)).toMatch(/^Accepted: .* allowed by the ceiling/);
  });

  test.each([
    ["a trailing comma", '{\n  "id": "p",\n  "operations": [],\n}', /comma/i, /"operations"|}/],
    ["a misspelt key", pretty(patchOf({ op: "insert_node", nodeId: "a" })), /node_id/, /nodeId|{/],
  ])("%s is shown at its line", async (_name, change, message, selected) => {
    const page = await open();
    await check(page, { bundle: release, change });
    expect(await page.locator("#change-faults li").first().innerText()).toMatch(message);
    await page.locator("#change-faults button").last().click();
    expect(await page.$eval("#change", (box) => box.value.slice(box.selectionStart, box.selectionEnd))).toMatch(
      selected,
    );
    expect(await page.innerText("#status")).toMatch(/^Could not check/);
    expect(await page.inputValue("#change")).toBe(change);
    expect(await page.locator("#bundle-faults li, h1").count()).toBe(0);
  });

  test("an edit takes the old verdict away", async () => {
    const page = await open();
    await press(page, "Harmless verifier");
    await page.locator("h1.accepted").waitFor();
    await paste(page, "change", patchOf(update("plan", { capability_policy: {} })));
    expect(await page.locator("h1").count()).toBe(0);
    expect(await page.isVisible("#download")).toBe(false);
  });

  test("a dropped UTF-16 file is read", async () => {
    const page = await open();
    const bytes = [...Buffer.from(`\ufeff${pretty(release)}`, "utf16le")];
    const dataTransfer = await page.evaluateHandle((content) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(content)], "release.bundle.json"));
      return transfer;
    }, bytes);
    await page.dispatchEvent("#bundle", "drop", { dataTransfer });
    await expect.poll(() => page.inputValue("#bundle")).toBe(pretty(release));
  });

  test.each(HOSTILE)("hostile text stays text on the page and in the file: %j", async (text) => {
    const { bundle, patch } = hostileRequest(text);
    const folder = scratch({ "b.json": bundle, "p.json": patch });
    const command = ["patch", "validate", "--bundle", folder.path("b.json"), "--patch", folder.path("p.json")];
    folder.write({ "report.html": patchgate([...command, "--format", "html"]).stdout });
    const page = await open();
    const file = await open(pathToFileURL(folder.path("report.html")).href);
    await check(page, { bundle, change: patch });
    for (const each of [page, file]) {
      expect(await verdict(each)).toMatch(/^Rejected: /);
      expect(await each.locator("main :is(script, img, a, iframe)").count()).toBe(0);
      expect(await each.evaluate(() => window.attacked)).toBeUndefined();
      expect((await each.textContent("main")).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cf}]/u);
    }
  });

  test("it works with the keyboard alone", async () => {
    const page = await open();
    const tabTo = async (selector) => {
      for (let tabs = 0; !(await page.locator(`${selector}:focus`).count()); tabs++) {
        expect(tabs).toBeLessThan(30);
        await page.keyboard.press("Tab");
      }
    };
    await tabTo('button:text("Skipped approval")');
    await page.keyboard.press("Enter");
    await page.locator("h1:focus").waitFor();
    await tabTo(".pick0");
    await page.keyboard.press("Space");
    expect(await page.isChecked(".pick0")).toBe(true);
  });

  test.each(["light", "dark"])("it fits a phone, in %s", async (colorScheme) => {
    const page = await open(service.url, { colorScheme, viewport: { width: 360, height: 740 } });
    await press(page, "Forgotten limits");
    await verdict(page);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
    const [red] = await page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/));
    expect(Number(red) > 128).toBe(colorScheme === "light");
  });

  test("it asks for the token when the service has one", async () => {
    const guarded = await startService([], { PATCHGATE_TOKEN: "open-sesame" });
    onTestFinished(guarded.kill);
    const page = await open(guarded.url);
    await page.locator("#token").waitFor();
    await press(page, "Harmless verifier");
    await page.getByText("enter the token").waitFor();
    await page.keyboard.type("open-sesame\n");
    expect(await verdict(page)).toMatch(/^Accepted/);
  });
});
