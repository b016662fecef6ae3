import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { CHROMIUM, follow, isInView, LAPTOP, PHONE, press, seen, signedIn, useChromium } from "../support/browser.js";
import { graph } from "../support/cases.js";
import { range, Site, unique } from "../support/store.js";

/** Each step leads to the next two, or to a gate. With `failing`, each can also fail into one last step. */
function branching(length, failing) {
  const name = (index) => (index % 20 === 19 ? `gate${index}` : `s${index}`);
  const links = range(length - 1).flatMap((index) => [
    ...(index > 0 ? [`${name(Math.max(0, index - 1 - (index % 3)))}>${name(index)}`] : []),
    ...(failing || index === 5 ? [`${name(index)}>end:failed`] : []),
  ]);
  return graph(links.join(" "), { id: unique("branching") });
}

describe.skipIf(!CHROMIUM)("a workflow's whole graph", () => {
  const open = useChromium();
  const site = new Site();
  beforeAll(() => site.open("SQLite", 1));
  afterAll(() => site.close());

  async function pageOf(bundle, options?) {
    await site.reviewer.approve(await site.agent.propose(bundle.id, { bundle }));
    const page = await signedIn(open, site.replicas[0].url, site.reviewer.token, `#/workflows/${bundle.id}`, options);
    await page.locator(".node.chosen").waitFor();
    await page.locator(".canvas").scrollIntoViewIfNeeded();
    return page;
  }

  const placeOf = (page) => page.locator(".node.chosen").boundingBox();

  test.each([
    [60, false],
    [300, false],
    [300, true],
  ])("of %i nodes is drawn, and can be moved and zoomed (all lead to one: %s)", async (length, failing) => {
    const bundle = branching(length, failing);
    const page = await pageOf(bundle, { viewport: LAPTOP });
    const picture = (name) =>
      process.env.SCREENSHOTS &&
      page.screenshot({ path: join(process.env.SCREENSHOTS, `graph-${length}-${failing}-${name}.png`) });
    expect([await page.locator(".node").count(), await page.locator(".edge").count()]).toEqual([
      length,
      bundle.workflow.edges.length,
    ]);
    const start = await placeOf(page);
    expect([await isInView(page.locator(".node.chosen")), start.height > 30]).toEqual([true, true]);
    await picture("start");

    await page.locator(".canvas").hover();
    await page.mouse.down();
    const { x, y, width } = await page.locator(".canvas").boundingBox();
    await page.mouse.move(x + width / 2, y + 20, { steps: 3 });
    await page.mouse.up();
    const dragged = await placeOf(page);
    expect([dragged.y < start.y - 100, page.url()]).toEqual([true, expect.not.stringContaining("step=")]);
    await page.locator(".canvas").press("ArrowUp");
    expect((await placeOf(page)).y).toBeGreaterThan(dragged.y);

    await press(page, "Zoom in");
    const closer = await placeOf(page);
    expect(closer.height).toBeCloseTo(start.height * 1.5, 0);
    await page.locator(".canvas").hover();
    await page.keyboard.down("Control");
    await page.mouse.wheel(0, 100);
    await page.keyboard.up("Control");
    await expect.poll(async () => (await placeOf(page)).height).toBeLessThan(closer.height);

    await press(page, "Show all");
    for (const node of [page.locator(".node").first(), page.locator(".node").last()])
      expect(await isInView(node)).toBe(true);
    await picture("all");

    await page.getByLabel("Find a step or tool").fill("s55");
    await follow(page, "s55");
    await seen(page, "What s55 may do");
    await page.locator(".canvas").scrollIntoViewIfNeeded();
    expect([await isInView(page.locator(".node.chosen")), (await placeOf(page)).height > 30]).toEqual([true, true]);
  });

  test("on a phone it is pinched, and a tap chooses a step", async () => {
    const page = await pageOf(branching(60, false), { viewport: PHONE, hasTouch: true });
    await page.locator(".node", { has: page.getByText("s1", { exact: true }) }).tap();
    await seen(page, "What s1 may do");
    await page.locator(".canvas").scrollIntoViewIfNeeded();
    const [{ x, y }, { height }] = [await page.locator(".canvas").boundingBox(), await placeOf(page)];
    const session = await page.context().newCDPSession(page);
    for (const [type, apart] of [
      ["touchStart", 20],
      ["touchMove", 40],
    ]) {
      const touchPoints = [-apart, apart].map((offset, id) => ({ id, x: x + 160 + offset, y: y + 200 }));
      await session.send("Input.dispatchTouchEvent", { type, touchPoints });
    }
    await expect.poll(async () => (await placeOf(page)).height).toBeGreaterThan(height * 1.5);
  });
});
