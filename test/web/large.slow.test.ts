import { afterAll, beforeAll, describe, expect, test } from "vitest";
import {
  CHROMIUM,
  check,
  choose,
  download,
  drawnNames,
  follow,
  isInView,
  press,
  seen,
  signedIn,
  useChromium,
} from "../support/browser.js";
import { edge, heavyChain, patchOf, update } from "../support/cases.js";
import { change, Site } from "../support/store.js";

describe.skipIf(!CHROMIUM)("a workflow of 1,000 nodes", () => {
  const open = useChromium();
  const site = new Site();
  const bundle = heavyChain(1000, { id: "large" });
  beforeAll(() => site.open("SQLite", 1).then(site.allowSelfApproval));
  afterAll(() => site.close());
  const visit = (address) => signedIn(open, site.replicas[0].url, site.reviewer.token, address);

  test("is patched and downloaded", async () => {
    const page = await visit("#/try");
    await choose(page, "#bundle-box", "large.json", bundle);
    await seen(page, "large.json");
    await check(page, { change: patchOf(update("s7", { task_label: "Seventh" })) });
    const { nodes } = JSON.parse((await download(page, "Download the patched workflow")).text).workflow;
    expect([Object.keys(nodes).length, nodes.s7.task_label]).toEqual([1000, "Seventh"]);
  });

  test("is added with every reason on the page, walked a part at a time, and changed", async () => {
    const page = await visit("#/add");
    await choose(page, "main", "large.json", bundle);
    await press(page, "Propose the workflow");
    await seen(page, "it starts a workflow");
    expect(await page.innerText(".glance")).toContain("read_file and search_code (at 999 nodes)");
    expect(await page.locator(".cards > li", { hasText: "read_file and search_code" }).count()).toBe(999);
    await press(page, "Approve");
    await follow(page, "See revision 1");

    await seen(page, "100 of 1000 nodes");
    await page.getByLabel("Find a step or tool").fill("s777");
    await follow(page, "s777");
    await expect.poll(() => drawnNames(page)).toEqual(expect.arrayContaining(["s776", "s777", "s778"]));
    expect(await page.locator(".node.chosen .name").textContent()).toBe("s777");
    expect(await isInView(page.locator(".node.chosen"))).toBe(true);

    const { id } = await site.agent.propose("large", change(edge("s400", "s900")));
    await page.goto(`${site.replicas[0].url}/#/proposals/${id}`);
    await seen(page, "The whole route: 402 steps");
    expect(await isInView(page.locator(".edge.bypass.added"))).toBe(true);
  });
});
