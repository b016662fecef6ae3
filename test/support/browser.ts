import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { CHROMIUM, launchChromium } from "../../scripts/browsers.js";

export { CHROMIUM };

if (!CHROMIUM) process.stderr.write("Skipping the browser tests: Chromium is not on PATH, and CHROMIUM is not set.\n");

/** One Chromium for the file's tests. Gives what opens a page in it, with storage of its own. */
export function useChromium() {
  let browser = null;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  /** Every test also fails on a script error, a breach of the page's policy, or a request to anywhere else. */
  return async function open(url, options = {}, alsoAllowed = []) {
    const permissions = ["clipboard-read", "clipboard-write"];
    const context = await browser.newContext({ permissions, viewport: LAPTOP, locale: "en-GB", ...options });
    const allowed = [url.replace(/#.*/, ""), ...alsoAllowed];
    const trouble = [];
    context.on("weberror", (thrown) => trouble.push(thrown.error().message));
    await context.exposeFunction("reportBreach", (directive) => trouble.push(directive));
    await context.addInitScript(
      'addEventListener("securitypolicyviolation", (event) => reportBreach(event.violatedDirective))',
    );
    context.on(
      "request",
      (request) => allowed.some((home) => request.url().startsWith(home)) || trouble.push(request.url()),
    );
    // Only a guard against hangs.
    context.setDefaultTimeout(120_000);
    onTestFinished(async () => {
      await context.close();
      expect(trouble).toEqual([]);
    });
    const page = await context.newPage();
    await page.goto(url);
    return page;
  };
}

export const LAPTOP = { width: 1280, height: 800 };
export const PHONE = { width: 360, height: 740 };

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const press = (scope, name) => button(scope, name).click();
export const follow = (scope, name) => scope.getByRole("link", { name }).first().click();
export const verdict = (page) => page.locator(".verdict").first().innerText();
export const alertText = (page) => page.getByRole("alert").first().innerText();
export const seen = (scope, text) => scope.getByText(text).filter({ visible: true }).first().waitFor();
export const pretty = (value) => (typeof value === "string" ? value : `${JSON.stringify(value, null, 2)}\n`);

/** Signs in by the start-up link, then goes to this address. */
export async function signedIn(open, url, token, address = "", options = {}) {
  const page = await open(`${url}/#token=${token}`, options);
  await button(page, "Sign out").waitFor();
  await page.waitForURL(`${url}/#/`);
  if (address) await page.goto(`${url}/${address}`);
  return page;
}

export async function paste(page, box, value) {
  await page.evaluate((text) => navigator.clipboard.writeText(text), pretty(value));
  await page.press(`#${box}-text`, "ControlOrMeta+A");
  await page.press(`#${box}-text`, "ControlOrMeta+V");
}

/** The editor draws only the lines in view, so its text is copied out. */
export async function textIn(page, box) {
  await page.evaluate(() => navigator.clipboard.writeText(""));
  await page.press(`#${box}-text`, "ControlOrMeta+A");
  await page.press(`#${box}-text`, "ControlOrMeta+C");
  return page.evaluate(() => navigator.clipboard.readText());
}

export async function check(page, texts) {
  for (const [box, value] of Object.entries(texts)) await paste(page, box, value);
  await press(page, "Check");
}

export const choose = (page, scope, name, content) =>
  page.setInputFiles(`${scope} input[type=file]`, {
    name,
    mimeType: "application/octet-stream",
    buffer: Buffer.isBuffer(content) ? content : Buffer.from(pretty(content)),
  });

export async function download(page, name, scope = page) {
  const [saved] = await Promise.all([page.waitForEvent("download"), button(scope, name).first().click()]);
  const path = await saved.path();
  return { name: saved.suggestedFilename(), path, text: readFileSync(path, "utf8") };
}

/** Whether all of it can be seen, on the screen and inside whatever scrolls round it. */
export const isInView = (locator) =>
  locator.first().evaluate(
    (element) =>
      new Promise((resolve) => {
        new IntersectionObserver(([{ intersectionRatio }]) => resolve(intersectionRatio > 0.99)).observe(element);
      }),
  );

/** The text of the screen's `main`, once it has loaded. */
export async function settledText(page) {
  await page.locator("h1").first().waitFor();
  await page.locator(".waiting").first().waitFor({ state: "detached" });
  return page.innerText("main");
}

export const drawnNames = (scope) => scope.locator(".canvas:visible .node .name").allTextContents();
