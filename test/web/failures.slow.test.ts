import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import {
  alertText,
  button,
  CHROMIUM,
  choose,
  download,
  press,
  seen,
  signedIn,
  useChromium,
  verdict,
} from "../support/browser.js";
import { release } from "../support/cases.js";
import { startService } from "../support/processes.js";
import { losingAnswers, onlyFor, startProxy, TROUBLES } from "../support/proxy.js";
import { at, relabel, Site, tightening, widening } from "../support/store.js";

// A service that stops, hangs or refuses, and the proxies in front of one.

const count = (page, selector) => page.locator(selector).count();

describe.skipIf(!CHROMIUM)("when things go wrong", () => {
  const open = useChromium();
  const site = new Site();
  beforeAll(() => site.open("SQLite", 1));
  afterAll(() => site.close());

  async function behindProxy(address, { token } = site.reviewer) {
    const proxy = await startProxy(() => site.replicas[0].url);
    // Chromium reports a redirect as a request, even one that it does not follow.
    const openHere = (url) => open(url, {}, [new URL("/login", url).href]);
    return { proxy, page: await signedIn(openHere, proxy.url, token, address) };
  }

  test("each failure of a check is named, takes the verdict away, and goes when a new try works", async () => {
    const { proxy, page } = await behindProxy("#/try");
    await press(page, "Harmless verifier");
    for (const [trouble, cause] of [
      ["drop", "The service cannot be reached"],
      ["badGateway", "A proxy in front of patchgate answered 502 Bad Gateway"],
      ["jsonError", "A proxy in front of patchgate answered 503"],
      ["signInPage", "It may be a proxy's sign-in page"],
      ["signInJson", "It may be a proxy's sign-in page"],
      ["redirect", "It may be a proxy's sign-in page"],
      ["ownSignIn", "answered 401 Unauthorized. Reload this page to sign in there"],
    ]) {
      expect(await verdict(page)).toMatch(/^Accepted/);
      expect(await count(page, "[role=alert]")).toBe(0);
      proxy.trouble = TROUBLES[trouble];
      await press(page, "Check");
      expect(await alertText(page)).toContain(cause);
      expect(await count(page, ".verdict")).toBe(0);
      proxy.trouble = undefined;
      await press(page, "Try again");
    }
    expect(proxy.requests.filter(({ url }) => url === "/login")).toEqual([]);
  });

  test("a service that hangs is given up on, and can be tried again before and after that", async () => {
    const { proxy, page } = await behindProxy("#/try");
    proxy.trouble = TROUBLES.hang;
    await press(page, "Harmless verifier");
    await seen(page, "The service has not answered yet");
    await press(page, "Try again");
    await seen(page, "did not answer in 30 seconds");
    proxy.trouble = undefined;
    await press(page, "Try again");
    expect(await verdict(page)).toMatch(/^Accepted/);
  });

  test("a slow answer to an earlier check is never shown", async () => {
    const { proxy, page } = await behindProxy("#/try");
    const held = [];
    proxy.trouble = (_incoming, _outgoing, passOn) => held.push(passOn);
    await press(page, "Harmless verifier");
    await expect.poll(() => held.length).toBe(1);
    proxy.trouble = undefined;
    await press(page, "Skipped approval");
    await seen(page, "Rejected:");
    held[0]();
    await download(page, "Save the report");
    expect(await page.locator(".verdict").allInnerTexts()).toEqual([expect.stringMatching(/^Rejected/)]);
  });

  test("no token, a wrong token and one that stops working each have their own message", async () => {
    let service = await startService([], { PATCHGATE_TOKEN: "first" });
    onTestFinished(() => service.kill());
    const proxy = await startProxy(() => service.url);
    const page = await open(`${proxy.url}/#/try`);
    async function enter(token) {
      await page.getByLabel("Token").fill(token);
      await press(page, "Sign in");
    }
    await press(page, "Harmless verifier");
    expect(await alertText(page)).toContain("The service needs a token");
    for (const wrong of ["mistyped", "пароль"]) {
      await enter(wrong);
      await seen(page, "Could not sign in. The service does not accept this token");
    }
    await enter(" first ");
    expect(await verdict(page)).toMatch(/^Accepted/);

    await service.kill();
    service = await startService([], { PATCHGATE_TOKEN: "second" });
    await press(page, "Check");
    await seen(page, "Could not check. The service does not accept this token");
    await enter("second");
    expect(await verdict(page)).toMatch(/^Accepted/);
  });

  test("the inbox says when the service has stopped, and recovers by itself", async () => {
    const id = await site.workflow();
    await site.agent.propose(id, widening);
    const { page } = await behindProxy("");
    await seen(page.locator(".list"), id);
    await site.replicas[0].kill();
    expect(await alertText(page)).toContain("may be out of date");
    await seen(page, id);
    await site.restart();
    await expect.poll(() => count(page, "[role=alert]")).toBe(0);
  });

  test("a download that failed saves nothing, and leaves no message once it works", async () => {
    const { proxy, page } = await behindProxy(`#/workflows/${await site.workflow()}`);
    await seen(page, "Hexagons are approvals");
    proxy.trouble = (incoming, outgoing, passOn) =>
      incoming.url.includes("/receipt") ? TROUBLES.signInPage(incoming, outgoing) : passOn();
    await press(page, "Download the receipt");
    expect(await alertText(page)).toContain("Could not download the receipt");
    proxy.trouble = undefined;
    expect(JSON.parse((await download(page, "Download the receipt")).text)).toHaveProperty("signatures");
    expect(await count(page, "[role=alert]")).toBe(0);
  });

  test("an approval that fails keeps its reason, and one whose answer is lost is found to have worked", async () => {
    const { id } = await site.agent.propose(await site.workflow(), widening);
    const { proxy, page } = await behindProxy(`#/proposals/${id}`);
    await page.fill("#reason", "Asked for");
    proxy.trouble = TROUBLES.drop;
    await press(page, "Approve");
    await seen(page, "Could not approve it");
    proxy.trouble = (incoming, outgoing, passOn) =>
      incoming.method === "POST" ? TROUBLES.signInJson(incoming, outgoing) : passOn();
    await press(page, "Approve");
    await seen(page, "Could not approve it. The answer did not come from patchgate");
    proxy.trouble = losingAnswers;
    await press(page, "Approve");
    await seen(page, `Approved by ${site.reviewer.name}`);
    expect(await page.innerText(".ruling")).toBe("Asked for");
    expect([await button(page, "Approve").count(), await count(page, "[role=alert]")]).toEqual([0, 0]);
  });

  test("a decision is confirmed even if the service stops just after it", async () => {
    const { id } = await site.agent.propose(await site.workflow(), widening);
    const { proxy, page } = await behindProxy(`#/proposals/${id}`);
    await seen(page, "Held:");
    proxy.trouble = (incoming, outgoing, passOn) =>
      incoming.method === "POST" ? passOn() : TROUBLES.badGateway(incoming, outgoing);
    await press(page, "Approve");
    await seen(page, "The service has recorded it");
    proxy.trouble = undefined;
    await seen(page, "Applied:");
  });

  test("proposing again after a lost answer makes one proposal", async () => {
    const { proxy, page } = await behindProxy("#/add");
    await choose(page, "main", "once.json", { ...release, id: "once" });
    await seen(page, "holds the workflow");
    proxy.trouble = losingAnswers;
    await press(page, "Propose the workflow");
    await seen(page, "Could not propose it");
    proxy.trouble = undefined;
    await press(page, "Try again");
    await seen(page, "Held:");
    expect(await site.agent.list("/v1/proposals?workflow=once")).toHaveLength(1);
  });

  test("trying a rollback again after a lost answer gives the first proposal, and erases nothing newer", async () => {
    const id = await site.workflow();
    await site.agent.propose(id, relabel("Second"));
    const { proxy, page } = await behindProxy(`#/workflows/${id}/rollback?to=1`, await site.caller("agent"));
    await seen(page, "From revision 2 to 1");
    proxy.trouble = losingAnswers;
    await press(page, "Propose the rollback");
    await seen(page, "Could not propose it");
    proxy.trouble = undefined;
    await site.agent.propose(id, relabel("Newer work"));
    await seen(page, "moved on to revision 4");
    await press(page, "Try again");
    await seen(page, "See revision 3");
    expect((await site.agent.read(at(id))).revision).toBe(4);
    expect(await site.agent.list(`/v1/proposals?workflow=${id}`)).toHaveLength(4);
  });

  test.each([
    ["its revisions", /\/revisions/],
    ["its changed lines", /since=approved/],
  ])("what came since the last approval cannot be approved while %s cannot be loaded", async (_name, route) => {
    const id = await site.workflow();
    await site.agent.propose(id, tightening);
    const held = await site.agent.propose(id, widening);
    const { proxy, page } = await behindProxy("");
    const waiting = [];
    proxy.trouble = onlyFor(route, (incoming, outgoing) => waiting.push(() => TROUBLES.badGateway(incoming, outgoing)));
    await page.goto(`${proxy.url}/#/proposals/${held.id}`);
    await expect.poll(() => waiting.length).toBe(1);
    expect(await button(page, "Approve").isDisabled()).toBe(true);
    waiting[0]();
    await seen(page.locator("#decision"), "you cannot approve yet");
    expect([await button(page, "Approve").isDisabled(), await button(page, "Reject").isDisabled()]).toEqual([
      true,
      false,
    ]);
    proxy.trouble = undefined;
    await press(page, "Load it again");
    await seen(page.locator(".since"), "plan loses search_code");
    await press(page, "Approve");
    await seen(page, "Applied:");
  });

  test("an app that cannot start says why", async () => {
    const proxy = await startProxy(() => site.replicas[0].url);
    proxy.trouble = (incoming, outgoing, passOn) =>
      incoming.url.endsWith("/session") ? TROUBLES.badGateway(incoming, outgoing) : passOn();
    const page = await open(`${proxy.url}/#token=${site.reviewer.token}`);
    expect(await alertText(page)).toContain("502");
    expect(page.url()).not.toContain(site.reviewer.token);
    proxy.trouble = undefined;
    await press(page, "Try again");
    await seen(page, site.reviewer.name);
  });
});
