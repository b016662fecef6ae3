import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { button, CHROMIUM, press, seen, signedIn, useChromium } from "../support/browser.js";
import { patchgate } from "../support/processes.js";
import { startProxy } from "../support/proxy.js";
import { Site, widening } from "../support/store.js";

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
    await seen(page, `Held: ${proposal.headline}`);
  });

  test("a second tab is signed in, and signing out empties both", async () => {
    const id = await site.workflow();
    const page = await signedIn(open, url(), site.reviewer.token, "#/workflows");
    const second = await page.context().newPage();
    await second.goto(`${url()}/#/workflows`);
    await seen(second, id);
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

  test("a revoked token is signed out, and the reason that was typed is kept", async () => {
    const { token, name } = await site.caller("reviewer");
    const { id } = await site.agent.propose(await site.workflow(), widening);
    const page = await signedIn(open, url(), token, `#/proposals/${id}`);
    await page.fill("#reason", "Half a thought");
    expect(patchgate(["token", "revoke", name, "--store", site.location]).status).toBe(0);
    await seen(page, "no longer accepts the token");
    await page.getByLabel("Token").fill(site.reviewer.token);
    await press(page, "Sign in");
    expect(await page.inputValue("#reason")).toBe("Half a thought");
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
