import { afterAll, beforeAll, describe, expect, test } from "vitest";
import {
  alertText,
  button,
  CHROMIUM,
  paste,
  press,
  seen,
  settledText,
  signedIn,
  useChromium,
} from "../support/browser.js";
import { patchgate } from "../support/processes.js";
import { onlyFor, startProxy } from "../support/proxy.js";
import { Site, tightening, widening } from "../support/store.js";

describe.skipIf(!CHROMIUM)("signing in", () => {
  const open = useChromium();
  const site = new Site();
  beforeAll(() => site.open("SQLite", 1));
  afterAll(() => site.close());
  const url = () => site.replicas[0].url;

  test("the link signs in, and leaves its token in no address, cookie or other header", async () => {
    const { token, name } = site.reviewer;
    const proxy = await startProxy(url);
    const page = await signedIn(open, proxy.url, token);
    expect(await page.innerText(".who")).toBe(`${name} reviewer`);
    const { entries } = await (await page.context().newCDPSession(page)).send("Page.getNavigationHistory");
    const sent = proxy.requests.map(({ url: path, headers: { authorization: _own, ...others } }) => [path, others]);
    expect(JSON.stringify([entries.map((entry) => entry.url), sent])).not.toContain(token);
    expect(await page.context().cookies()).toEqual([]);
  });

  test("a proposal's link asks for a token, and then shows that proposal", async () => {
    const proposal = await site.agent.propose(await site.workflow(), widening);
    const page = await open(proposal.url.replace("https://gate.example.com", url()));
    await page.getByLabel("Token").fill(`${url()}/#token=${site.reviewer.token}\n`);
    await page.keyboard.press("Enter");
    await seen(page, "Held: deploy can now use the tool page_oncall.");
  });

  test("a second tab is signed in, and signing out empties both", async () => {
    const id = await site.workflow();
    const page = await signedIn(open, url(), site.reviewer.token, "#/workflows");
    const second = await page.context().newPage();
    await second.goto(`${url()}/#/workflows`);
    await seen(second.locator(".list"), id);
    await press(second, "Sign out");
    for (const each of [page, second]) {
      await seen(each, "Paste your token");
      expect(await each.innerText("body")).not.toContain(id);
    }
    expect(await page.evaluate(() => localStorage.length)).toBe(0);
  });

  test("a link with a bad token signs nobody out", async () => {
    const page = await signedIn(open, url(), site.reviewer.token);
    await page.goto(`${url()}/#token=forged`);
    await seen(page, "does not accept this token");
    expect([page.url(), await page.innerText(".who")]).toEqual([
      `${url()}/#/sign-in`,
      expect.stringContaining(site.reviewer.name),
    ]);
  });

  async function enter(page, token) {
    await page.getByLabel("Token").fill(token);
    await press(page, "Sign in");
    await page.locator(".who").waitFor();
  }

  const storedIn = (page) => page.evaluate(() => JSON.stringify([{ ...sessionStorage }, { ...localStorage }]));

  test.each(["this tab", "another tab", "another tab, while this one is elsewhere"])(
    "nothing of one person survives signing out in %s",
    async (where) => {
      const held = await site.agent.propose(await site.workflow(), widening);
      const [first, second] = [await site.caller("reviewer"), await site.caller("reviewer")];
      const page = await signedIn(open, url(), first.token, "#/try");
      await paste(page, "change", "a private patch");
      await page.goto(`${url()}/#/workflows/${held.workflow}/propose`);
      await page.fill("#change", "a private change");
      await page.goto(`${url()}/#/proposals/${held.id}`);
      await page.fill("#reason", "a private thought");
      await expect.poll(() => storedIn(page)).toContain("a private thought");

      const other = where === "this tab" ? page : await page.context().newPage();
      if (where.endsWith("elsewhere")) await page.goto(`${url()}/healthz`);
      if (other !== page) await other.goto(url());
      await press(other, "Sign out");
      if (where.endsWith("elsewhere")) await page.goto(`${url()}/#/proposals/${held.id}`);
      await seen(page, "Paste your token");
      expect(`${await storedIn(page)} ${await page.innerText("body")}`).not.toMatch(
        new RegExp(`private|${first.name}`),
      );

      await enter(page, second.token);
      await press(page, "Approve");
      await seen(page, "Applied:");
      const { decision } = await site.agent.read(`/v1/proposals/${held.id}`);
      expect(decision).toMatchObject({ by: second.name, reason: null });
      await page.reload();
      expect(await storedIn(page)).not.toContain("private");
    },
  );

  test("nor does it when someone else's link signs them in over it", async () => {
    const { id } = await site.agent.propose(await site.workflow(), widening);
    const page = await signedIn(open, url(), site.reviewer.token, `#/proposals/${id}`);
    await page.fill("#reason", "a private thought");
    const second = await site.caller("reviewer");
    await page.goto(`${url()}/#token=${second.token}`);
    await seen(page, second.name);
    await page.goto(`${url()}/#/proposals/${id}`);
    expect(await page.inputValue("#reason")).toBe("");
  });

  test.each([
    ["its owner", "rotate", "Half a thought"],
    ["anyone else", "revoke", ""],
  ])(
    "a decision with a token that has ended did not count, and %s finds the reason: %s",
    async (_who, ending, reason) => {
      const { token, name } = await site.caller("reviewer");
      const { id } = await site.agent.propose(await site.workflow(), widening);
      const proxy = await startProxy(url);
      const page = await signedIn(open, proxy.url, token, `#/proposals/${id}`);
      await page.fill("#reason", "Half a thought");
      let printed = "";
      proxy.trouble = onlyFor(/\/reject$/, (_incoming, _outgoing, passOn) => {
        printed = patchgate(["token", ending, name, "--store", site.location]).stdout.trim();
        passOn();
      });
      await press(page, "Reject");
      await seen(page, "no longer accepts the token");
      expect(await alertText(page)).toMatch(/^Your rejection did not count.*Half a thought/s);
      await enter(page, ending === "rotate" ? printed : site.reviewer.token);
      expect(await page.inputValue("#reason")).toBe(reason);
      expect((await site.agent.read(`/v1/proposals/${id}`)).status).toBe("pending");
    },
  );

  test("a viewer is offered nothing that it may not do", async () => {
    const id = await site.workflow();
    await site.agent.propose(id, tightening);
    const held = await site.agent.propose(id, widening);
    const actions = /add|propose|roll back|approve$|reject|withdraw|decide|freeze|retire|select|waive/i;
    async function offeredTo({ token }) {
      const page = await signedIn(open, url(), token);
      const offered = new Set();
      for (const [address, cue] of [
        ["", "waiting for a person"],
        ["workflows", "Revision 2"],
        [`workflows/${id}?revision=1`, "Hexagons"],
        [`workflows/${id}/history`, "Revision 1"],
        [`proposals/${held.id}`, "Revision 2"],
        [`workflows/${id}/rollback?to=1`, "History"],
        [`workflows/${id}/propose`, "History"],
        ["add", "Add a workflow"],
      ]) {
        await page.goto(`${url()}/#/${address}`);
        await seen(page, cue);
        await settledText(page);
        const controls = await page.locator("main :is(button, .button, .notice a, .empty a)").allInnerTexts();
        for (const name of controls) if (actions.test(name)) offered.add(name);
        if ((await page.locator("main :is(textarea, [type=file], [type=checkbox])").count()) > 0)
          offered.add("a field");
      }
      return [...offered];
    }
    expect(await offeredTo(await site.caller("viewer"))).toEqual([]);
    expect(await offeredTo(site.reviewer)).toEqual(
      expect.arrayContaining(["Add a workflow", "Propose a change", "Roll back to it", "Approve", "Freeze", "a field"]),
    );
  });

  test("an agent is offered no decision, and may withdraw only its own proposal", async () => {
    const id = await site.workflow();
    const confined = await site.caller("agent", [id]);
    const own = await confined.propose(id, widening);
    const others = await site.agent.propose(id, widening);
    const page = await signedIn(open, url(), confined.token, `#/proposals/${others.id}`);
    await seen(page, "cannot approve or reject");
    expect(await page.innerText(".who")).toBe(`${confined.name} agent of ${id}`);
    for (const name of ["Approve", "Reject", "Withdraw"]) expect(await button(page, name).count()).toBe(0);
    await page.goto(`${url()}/#/proposals/${own.id}`);
    await press(page, "Withdraw");
    await seen(page, `Withdrawn by ${confined.name}`);
  });

  test("another site can neither frame the app nor decide with its token", async () => {
    const { id, review_hash } = await site.agent.propose(await site.workflow(), widening);
    const other = await startProxy(url, "");
    other.trouble = (_incoming, outgoing) =>
      outgoing
        .writeHead(200, { "content-type": "text/html" })
        .end(`<iframe src="${url()}/#/proposals/${id}"></iframe>`);
    const page = await signedIn((address) => open(address, {}, [other.url]), url(), site.reviewer.token);
    await page.goto(other.url);
    expect(await page.frames()[1].locator("#app").count()).toBe(0);
    const body = JSON.stringify({ review_hash });
    const init = { method: "POST", mode: "no-cors", credentials: "include", body };
    await page.evaluate(([route, sent]) => fetch(route, sent), [`${url()}/v1/proposals/${id}/approve`, init]);
    expect(await site.agent.read(`/v1/proposals/${id}`)).toMatchObject({ status: "pending" });
  });
});
