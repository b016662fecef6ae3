import { once } from "node:events";
import { pathToFileURL } from "node:url";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { applyPatch, createApp, validatePatch } from "../../src/index.js";
import {
  alertText,
  button,
  CHROMIUM,
  check,
  choose,
  download,
  drawnNames,
  follow,
  isInView,
  paste,
  press,
  pretty,
  seen,
  textIn,
  useChromium,
  verdict,
} from "../support/browser.js";
import { chain, edge, fixture, insert, patchOf, release, roomy, update } from "../support/cases.js";
import { fixturePath, scratch, startService } from "../support/processes.js";

// Trying a change, on a service with no store.

const VERIFIER = fixture("patches/release/accepted-add-verifier.json");
const BYPASS = fixture("patches/release/widened-skip-approval.json");
const ACCEPTED = "Accepted: no widening was found.";

const REPAIRED = "A repair of the patch is accepted: no widening was found.";

const selection = (page) => page.evaluate(() => getSelection().toString().trim());
const verdicts = (page) => page.locator(".verdict").count();

describe.skipIf(!CHROMIUM)("trying a change", () => {
  const openAt = useChromium();
  let service = null;
  beforeAll(async () => {
    service = await startService([], { PATCHGATE_REVIEWER_TOKEN: "person" });
  });
  afterAll(() => service?.kill());
  const open = (options?) => openAt(service.url, options);

  test("an accepted patch is drawn, and its bundle is downloaded as the command line writes it", async () => {
    const page = await open();
    await page.setInputFiles("#bundle-box input", fixturePath("release.bundle.json"));
    await choose(page, "#change-box", "patch.json", VERIFIER);
    await seen(page, "patch.json");
    await press(page, "Check");
    expect(await verdict(page)).toBe(ACCEPTED);
    expect(await page.locator(".node.added .caption").first().textContent()).toContain("+ added");
    expect(await page.locator("#bundle-box .cm-lineNumbers").innerText()).toContain("1\n2\n3");

    const { call } = scratch({ "patch.json": VERIFIER });
    const files = ["--bundle", fixturePath("release.bundle.json"), "--patch", "patch.json", "--out", "-"];
    const { stdout } = await call(["patch", "apply", ...files]);
    expect(await download(page, "Download the patched workflow")).toMatchObject({
      name: "release.bundle.json",
      text: stdout,
    });
  });

  test.each(["/gate", "/gate/"])("it works at %s of a host's own app", async (path) => {
    const { fetch } = new Hono().route("/gate", createApp({ token: "", reviewerToken: "" }));
    const host = serve({ fetch, hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false });
    onTestFinished(() => void host.close());
    await once(host, "listening");
    const page = await openAt(`http://127.0.0.1:${host.address().port}${path}`);
    await press(page, "Harmless verifier");
    expect(await verdict(page)).toBe(ACCEPTED);
    expect(await page.getByRole("link", { name: "Sign in" }).count()).toBe(0);
    await page.evaluate(() => location.assign("#/workflows"));
    await seen(page, "--store FOLDER");
  });

  test("choosing a finding picks out its route", async () => {
    const page = await open();
    await press(page, "Skipped approval");
    expect(await verdict(page)).toMatch(/^Rejected: deploy can now run without approve/);
    expect(await button(page, "Download the patched workflow").count()).toBe(0);
    const bright = () =>
      page.$$eval(".node", (nodes) =>
        nodes
          .filter((node) => getComputedStyle(node).opacity === "1")
          .map((node) => node.querySelector(".name").textContent),
      );
    expect(await bright()).toHaveLength(6);
    await page.getByRole("radio").first().check();
    expect((await bright()).sort()).toEqual(["approve", "deploy", "plan", "retry"]);
  });

  test("the repair is tried beside the patch, with what it gave up and a way back", async () => {
    const page = await open();
    await check(page, { bundle: release, change: BYPASS });
    await press(page, "Try the repair");
    await seen(page, REPAIRED);
    await seen(page, "Drops operation 3");
    expect(await textIn(page, "change")).toBe(pretty(BYPASS));
    expect(JSON.parse(await textIn(page, "repair")).operations).toEqual(BYPASS.operations.slice(0, 3));
    await press(page, "Back to your patch");
    await seen(page, "Rejected:");

    await press(page, "Try the repair");
    await press(page, "Make it your patch");
    await expect.poll(() => verdict(page)).toBe(ACCEPTED);
    expect(JSON.parse(await textIn(page, "change")).operations).toHaveLength(3);
    await press(page, "Undo");
    expect([await textIn(page, "change"), await verdicts(page)]).toEqual([pretty(BYPASS), 0]);
  });

  test("the report that is saved of a repair says that it is one, and what it gave up", async () => {
    const page = await open();
    await check(page, { bundle: release, change: BYPASS });
    await press(page, "Try the repair");
    await seen(page, REPAIRED);
    const { name, text } = await download(page, "Save the report");
    const file = await openAt(pathToFileURL(scratch({ [name]: text }).path(name)).href);
    expect([name, await file.title(), await verdict(file)]).toEqual([
      "report-on-repair.html",
      "A repair of the patch is accepted · patchgate",
      REPAIRED,
    ]);
    expect(await file.innerText("main")).toMatch(/The patch itself does not pass.*Drops operation 3/s);
  });

  test("YAML is read from a file or a paste, and keeps its comments", async () => {
    const page = await open();
    await choose(page, "#bundle-box", "release.yaml", `# Ask the owner first\n${stringify(release)}`);
    await seen(page, "release.yaml");
    await check(page, { change: stringify(VERIFIER) });
    expect(await verdict(page)).toBe(ACCEPTED);
    const { name, text } = await download(page, "Download the patched workflow");
    expect([name, text]).toEqual(["release.yaml", expect.stringMatching(/^# Ask the owner first\n.*\n {4}verify:/s)]);
  });

  test("a dropped UTF-16 file is read", async () => {
    const page = await open();
    const bytes = [...Buffer.from(`\ufeff${pretty(release)}`, "utf16le")];
    const dataTransfer = await page.evaluateHandle((content) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(content)], "release.bundle.json"));
      return transfer;
    }, bytes);
    await page.dispatchEvent("#bundle-text", "drop", { dataTransfer });
    await expect.poll(() => textIn(page, "bundle")).toBe(pretty(release));
  });

  test("a file that is not text takes the verdict away, and a new check takes the message away", async () => {
    const page = await open();
    await press(page, "Harmless verifier");
    await seen(page, ACCEPTED);
    await choose(page, "#change-box", "picture.png", Buffer.from("89504e470d0a1a0a", "hex"));
    expect(await alertText(page)).toMatch(/^picture.png was not opened.*not valid UTF-8/);
    expect(await verdicts(page)).toBe(0);
    await press(page, "Check");
    await seen(page, ACCEPTED);
    expect(await page.getByRole("alert").count()).toBe(0);
  });

  test("swapped boxes are named, and one click swaps them back", async () => {
    const page = await open();
    await check(page, { bundle: VERIFIER, change: release });
    expect(await alertText(page)).toContain("A patch is where the workflow belongs");
    expect(await verdicts(page)).toBe(0);
    await press(page, "Swap them and check");
    expect(await verdict(page)).toBe(ACCEPTED);
  });

  test("typed work comes back after any number of examples, and a reload", async () => {
    const page = await open();
    await paste(page, "change", "my own work");
    await press(page, "Harmless verifier");
    await press(page, "Allowed by a ceiling");
    await seen(page, "allowed by the ceiling");
    await page.reload();
    await press(page, "Undo");
    expect([await textIn(page, "change"), await verdicts(page)]).toEqual(["my own work", 0]);
  });

  test("work that two files replace comes back a step at a time, and so does what replaced it", async () => {
    const page = await open();
    const boxes = async () => [await textIn(page, "bundle"), await textIn(page, "change")];
    await paste(page, "bundle", "my workflow");
    await paste(page, "change", "my patch");
    for (const box of ["bundle", "change"]) {
      await choose(page, `#${box}-box`, `${box}.json`, `another ${box}`);
      await seen(page, `${box}.json replaced`);
    }
    await page.reload();
    for (const [name, texts] of [
      ["Undo", ["another bundle", "my patch"]],
      ["Undo", ["my workflow", "my patch"]],
      ["Redo", ["another bundle", "my patch"]],
      ["Redo", ["another bundle", "another change"]],
    ]) {
      await press(page, name);
      expect(await boxes()).toEqual(texts);
    }
  });

  test("an example's ceiling goes when one's own text comes, and one's own ceiling stays", async () => {
    const page = await open();
    const lint = fixture("patches/release/widened-new-tool.json");
    for (const bring of [() => paste(page, "change", lint), () => choose(page, "#bundle-box", "own.json", release)]) {
      await press(page, "Allowed by a ceiling");
      await seen(page, "allowed by the ceiling");
      await bring();
      await seen(page, "A ceiling (optional)");
      await press(page, "Check");
      expect(await verdict(page)).toMatch(/^Rejected/);
    }
    await paste(page, "ceiling", roomy);
    await check(page, { change: lint });
    await seen(page, "allowed by the ceiling");
    await seen(page, "under the ceiling above");
  });

  test("where nobody can sign in, a finding says how it can be waived, and that way works", async () => {
    const bare = await startService([]);
    onTestFinished(bare.kill);
    const page = await openAt(bare.url);
    await press(page, "Skipped approval");
    await page.getByText("How to waive it").click();
    await seen(page, "PATCHGATE_REVIEWER_TOKEN");
    const { path } = scratch({ "config.json": { waivers: [JSON.parse(await page.innerText(".slot pre"))] } });
    const waiving = await startService(["--config", path("config.json")]);
    onTestFinished(waiving.kill);
    const again = await openAt(waiving.url);
    await press(again, "Skipped approval");
    await seen(again, "beyond 1 waived");
  });

  test("the inputs and their report survive a reload, and an edit takes the report away", async () => {
    const page = await open();
    const second = { ...release, policy: { ...release.policy, autonomy_tier: "act_auto" } };
    await check(page, { bundle: release, change: second });
    await seen(page, "Rejected:");
    await page.reload();
    expect(await verdict(page)).toContain("autonomy tier act_auto");
    expect(await textIn(page, "change")).toBe(pretty(second));
    await page.keyboard.type(" ");
    await expect.poll(() => verdicts(page)).toBe(0);
  });

  test("inputs that the browser cannot keep are said to be at risk", async () => {
    const page = await open();
    await choose(page, "#bundle-box", "huge.json", `${"[1234567890],\n".repeat(500_000)}`);
    await seen(page, "a reload would empty the boxes");
  });

  test("the saved report is one file that shows the same", async () => {
    const page = await open();
    await press(page, "Skipped approval");
    const shown = await verdict(page);
    const folder = scratch({ "report.html": (await download(page, "Save the report")).text });
    const file = await openAt(pathToFileURL(folder.path("report.html")).href);
    expect([await verdict(file), await drawnNames(file)]).toEqual([shown, await drawnNames(page)]);
  });

  test("a reviewer waives a finding and downloads the result, and nobody else is offered that", async () => {
    const page = await open();
    await check(page, { bundle: release, change: BYPASS });
    await seen(page, "Rejected:");
    expect(await button(page, "Waive").count()).toBe(0);
    await follow(page, "Sign in to waive it");
    await page.getByLabel("Token").fill("person");
    await press(page, "Sign in");
    await press(page, "Waive");
    await seen(page, "beyond 1 waived");
    const [{ fingerprint }] = validatePatch({ bundle: release, patch: BYPASS }).capability_delta.widening;
    const { bundle } = applyPatch({ bundle: release, patch: BYPASS, waive: [fingerprint] });
    expect(JSON.parse((await download(page, "Download the patched workflow")).text)).toEqual(bundle);
    await press(page, "Take back 1 waiver");
    await seen(page, "Rejected:");
  });

  test.each([
    ["a trailing comma", '{\n  "id": "p",\n  "operations": [],\n}', /comma/i, "}"],
    ["a misspelt key", pretty(patchOf({ op: "insert_node", nodeId: "a" })), /node_id/, '"nodeId": "a"'],
    ["a misspelt key in YAML", "id: p\noperations:\n  - op: insert_node\n    nodeId: a\n", /node_id/, "nodeId: a"],
  ])("%s is shown at its line", async (_name, change, message, line) => {
    const page = await open();
    await check(page, { bundle: release, change });
    const fault = page.locator("#change-box .fault", { hasText: message });
    await fault.getByRole("button").click();
    expect(await selection(page)).toBe(line);
    expect(await page.locator("#bundle-box .fault, .verdict").count()).toBe(0);
  });

  test.each([
    ["does not apply", edge("plan", "nowhere"), /^Not applied/],
    ["widens", edge("plan", "deploy"), /^Rejected/],
  ])("an operation that %s leads to its line", async (_name, operation, headline) => {
    const harmless = Array.from({ length: 60 }, (_, index) => update("decline", { task_label: `Try ${index}` }));
    const lines = [...harmless, operation].map((each) => JSON.stringify(each));
    const page = await open();
    await check(page, {
      bundle: release,
      change: `{"schema_version": 2, "id": "p", "operations": [\n${lines.join(",\n")}\n]}`,
    });
    expect(await verdict(page)).toMatch(headline);
    await press(page, "Go to line 62");
    await expect.poll(() => selection(page)).toBe(lines.at(-1));
    expect(await isInView(page.locator("#change-box .editor"))).toBe(true);
  });

  test.each([
    ["alone", []],
    ["among twenty other changes", Array.from({ length: 20 }, (_, at) => update(`s${at}`, { task_label: "New" }))],
  ])("a bypass at the end of a chain, %s, is in view and its whole route opens", async (_name, others) => {
    const page = await open();
    await check(page, { bundle: chain(22, 20), change: patchOf(others, edge("s19", "s21")) });
    await seen(page, "Rejected:");
    expect(await isInView(page.locator(".edge.bypass.added"))).toBe(true);
    await page.getByText("The whole route: 21 steps").click();
    expect((await page.innerText(".route")).split(" → ")).toHaveLength(21);
    await page.getByText("The whole graph").click();
    expect(await page.locator("details .node").count()).toBe(22);
  });

  test("two long ids that differ at their ends are drawn apart", async () => {
    const ids = ["eu", "us"].map((region) => `deploy_to_the_production_cluster_in_${region}`);
    const page = await open();
    await check(page, { bundle: release, change: patchOf(ids.flatMap((id) => [insert(id), edge("deploy", id)])) });
    await verdict(page);
    expect(await drawnNames(page)).toEqual(expect.arrayContaining(ids));
  });

  test("a new trigger past the gate is drawn as the start of the route", async () => {
    const page = await open();
    const triggers = [...release.triggers, { id: "hotfix", kind: "manual", node_id: "deploy" }];
    await check(page, { bundle: release, change: { ...release, triggers } });
    await verdict(page);
    expect(await page.locator(".node.trigger.added .name").textContent()).toBe("hotfix");
    expect(await page.locator(".edge.bypass text").allTextContents()).toEqual(["[bypass]"]);
  });

  test("it works with the keyboard alone, which no editor traps", async () => {
    const page = await open();
    await page.locator("#bundle-text").focus();
    await paste(page, "bundle", release);
    await page.keyboard.press("Tab");
    await page.keyboard.press("Tab");
    expect(await page.locator("#change-text:focus").count()).toBe(1);
    await paste(page, "change", BYPASS);
    await page.keyboard.press("ControlOrMeta+Enter");
    await page.locator(".verdict:focus").waitFor();
    await page.keyboard.press("Tab");
    await page.keyboard.press("Space");
    expect(await page.isChecked(".pick0")).toBe(true);
  });
});
