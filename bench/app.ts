import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { CHROMIUM, launchChromium } from "../scripts/browsers.js";
import { CLI } from "./commands.js";
import { printTable } from "./measure.js";
import { start } from "./servers.js";
import { step, workload } from "./workload.js";

const NODES = 1000;

/** The browser reports each task of over 50 ms, during which the page answers no input. */
const WATCH_FREEZES = `globalThis.freezes = [];
new PerformanceObserver((list) => freezes.push(...list.getEntries().map(({ duration }) => duration)))
  .observe({ type: "longtask" });`;

function actionsOn(page: Page, url: string): Record<string, () => Promise<unknown>> {
  const { bundle, patch } = workload(NODES);
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  const see = (selector: string) => page.locator(selector).first().waitFor();
  const choose = (scope: string, content: object) =>
    page.setInputFiles(`${scope} input[type=file]`, {
      name: "file.json",
      mimeType: "application/json",
      buffer: Buffer.from(JSON.stringify(content, null, 2)),
    });
  return {
    async "Open the bundle and the patch"() {
      await page.goto(`${url}/#/try`);
      await choose("#bundle-box", bundle);
      await choose("#change-box", patch);
      await see("#change-box .tok-string");
    },
    "Check them": () => press("Check").then(() => see(".verdict")),
    "Download the result": () => Promise.all([page.waitForEvent("download"), press("Download the patched workflow")]),
    async "Add it as a workflow, and show the proposal"() {
      await page.goto(`${url}/#/add`);
      await choose("main", bundle);
      await page.click("form .primary");
      await see("#decision");
    },
    "Approve it": () => page.click("#decision .primary").then(() => see(".verdict.good")),
    "Show its steps": () => page.click(".toolbar .button").then(() => see(".node.chosen")),
    "Choose another step": () =>
      page.click(`.steps a:text-is("${step(40)}")`).then(() => see(`.chosen :text-is("${step(40)}")`)),
  };
}

export async function app(): Promise<void> {
  if (!CHROMIUM) return console.log("\nThe review app: skipped, because it needs Chromium.");
  const folder = mkdtempSync(join(tmpdir(), "patchgate-bench-"));
  const store = join(folder, "store");
  const { url, stop } = await start((port) => [process.execPath, CLI, "serve", "--port", `${port}`, "--store", store]);
  const browser = await launchChromium();
  const page = await browser.newPage();
  await page.addInitScript(WATCH_FREEZES);
  await page.goto(`${url}/#token=${readFileSync(join(store, "reviewer.token"), "utf8").trim()}`);
  await page.waitForURL(`${url}/#/`);
  const rows: [string, number, number | string][] = [];
  for (const [name, act] of Object.entries(actionsOn(page, url))) {
    const started = performance.now();
    await act();
    const took = performance.now() - started;
    await page.waitForTimeout(1000);
    rows.push([name, took, (await page.evaluate<number>("Math.max(0, ...freezes.splice(0))")) || "under 50"]);
  }
  await Promise.all([browser.close(), stop()]);
  rmSync(folder, { recursive: true });
  printTable(`The review app, at ${NODES} nodes`, ["Action", "ms", "Longest freeze, ms"], rows);
}
