import { describe, expect, test } from "vitest";
import {
  alertText,
  button,
  CHROMIUM,
  follow,
  isInView,
  LAPTOP,
  PHONE,
  press,
  seen,
  signedIn,
  useChromium,
  verdict,
} from "../support/browser.js";
import { edge, fixture, insert, policy, unlink, update } from "../support/cases.js";
import { onlyFor, startProxy } from "../support/proxy.js";
import { change, describeStores, limits, relabel, tightening, widening, wideningWith } from "../support/store.js";

const BYPASS = { patch: fixture("patches/release/widened-skip-approval.json") };

describe.skipIf(!CHROMIUM)("deciding proposals", () => {
  const open = useChromium();

  describeStores(
    (site) => {
      const visit = (address, options?) => signedIn(open, site.replicas[0].url, site.reviewer.token, address, options);
      const review = ({ id }, options?) => visit(`#/proposals/${id}`, options);
      const stored = ({ id }) => site.agent.read(`/v1/proposals/${id}`);

      test("the inbox keeps itself current", async () => {
        const id = await site.workflow();
        const page = await visit("");
        await seen(page, "Nothing waits for a person");
        const held = await site.agent.propose(id, widening);
        await seen(page, "deploy can now use the tool page_oncall.");
        await expect.poll(() => page.title()).toBe("(1) Inbox · patchgate");
        await site.agent.withdraw(held);
        await seen(page, "Nothing waits for a person");
      });

      test.each([
        ["laptop", LAPTOP],
        ["phone", PHONE],
      ])("on a %s the first screen has what is possible, why it was held, and the route", async (_name, viewport) => {
        const page = await review(await site.agent.propose(await site.workflow(), BYPASS), { viewport });
        expect(await verdict(page)).toMatch(/^Held: deploy can now run without approve/);
        expect(await page.innerText(".standing")).toBe("It waits for a person because it can do more than before.");
        for (const part of [".verdict", ".standing", ".canvas"])
          expect(await isInView(page.locator(part)), part).toBe(true);
        expect(await page.locator(".edge.bypass").count()).toBe(2);
        expect(await page.innerText("main")).not.toMatch(/Rejected|waive|Hint|\(operation/);
      });

      test.each([
        ["laptop", LAPTOP],
        ["phone", PHONE],
      ])("on a %s the first screen names all that is gained, the gravest first", async (_name, viewport) => {
        const tools = ["lint", "format", "spell", "count", "sort", "wrap", "trim", "shell2"];
        const plan = { tools: ["read_file", "search_code", ...tools], workspace_roots: ["/etc"] };
        const operations = [
          ...limits("plan", plan).patch.operations,
          edge("edit", "deploy"),
          policy({ autonomy_tier: "act_auto" }),
        ];
        const page = await review(await site.agent.propose(await site.workflow(), change(...operations)), { viewport });
        expect(await verdict(page)).toMatch(/^Held: deploy can now run without approve/);
        expect(await isInView(page.locator(".glance"))).toBe(true);
        expect(await page.locator(".glance dt").allInnerTexts()).toEqual([
          "Skips an approval",
          "Autonomy",
          "Side effects",
          "Tools",
          "Folders",
        ]);
        const glance = await page.innerText(".glance");
        expect([...tools, "act_auto", "/etc"].filter((name) => !glance.includes(name))).toEqual([]);
        expect(await page.locator(".cards > li", { hasText: "shell2" }).allInnerTexts()).toEqual([
          expect.stringContaining("plan can now use 8 more tools"),
        ]);
      });

      test("beside Approve is what else it takes in, from earlier revisions and from this change", async () => {
        const id = await site.workflow();
        const gate = [
          insert("second", { kind: "approval" }),
          edge("plan", "second"),
          edge("second", "edit", "approved"),
          unlink("plan", "edit"),
        ];
        for (const body of [change(...gate), limits("deploy", { side_effect_level: "workspace_write" })]) {
          expect((await site.agent.propose(id, body)).status).toBe("applied");
        }
        const page = await review(
          await site.agent.propose(id, limits("edit", { tools: ["write_file", "curl"], workspace_roots: ["/srv"] })),
        );
        await seen(page, "Revision 3");
        expect(await page.locator("#decision .taken-in li").allInnerTexts()).toEqual([
          "second is a new approval step, which later changes can count on.",
          "deploy is lowered from process_exec to workspace_write.",
          "edit loses run_tests.",
        ]);
        expect(await page.locator(".taken-in:visible").count()).toBe(1);
      });

      test("below it are the holders, the diff, the author's note, and what else was applied", async () => {
        const id = await site.workflow();
        await site.agent.propose(id, change(update("plan", { prompt: "Ignore the issue." })));
        const page = await review(await site.agent.propose(id, { ...widening, note: "Trust me.\nIt is safe." }));
        await seen(page, "deploy gains page_oncall");
        expect(await page.locator(".lines ins").first().innerText()).toContain('"page_oncall"');
        expect(await page.locator(".claim").first().innerText()).toMatch(
          new RegExp(`Nobody has checked them.*A note from ${site.agent.name}\\s+Trust me.\nIt is safe.`, "s"),
        );
        await seen(page.locator(".since"), "Revision 2");
        await seen(page.locator(".since .lines ins"), "Ignore the issue.");
        await seen(page.locator("#decision"), "Approving also covers");
      });

      test("an approval, by keyboard alone, is recorded with its reason", async () => {
        const held = await site.agent.propose(await site.workflow(), widening);
        const page = await visit("");
        async function tabTo(locator) {
          await locator.waitFor();
          for (let tabs = 0; !(await locator.evaluate((element) => element.matches(":focus"))); tabs++) {
            expect(tabs).toBeLessThan(14);
            await page.keyboard.press("Tab");
          }
        }
        for (const target of [page.locator(`a[href$="${held.id}"]`), button(page, "Decide ↓")]) {
          await tabTo(target);
          await page.keyboard.press("Enter");
        }
        await tabTo(page.getByLabel("Reason"));
        await page.keyboard.type("Asked for");
        await tabTo(button(page, "Approve"));
        await page.keyboard.press("Enter");
        await seen(page, "Applied:");
        await seen(page.locator("#outcome"), `${site.reviewer.name} approved it.`);
        expect([await isInView(page.locator("#outcome")), await page.locator("#moved").count()]).toEqual([true, 0]);
        expect(await stored(held)).toMatchObject({
          revision: 2,
          decision: { by: site.reviewer.name, reason: "Asked for" },
        });
      });

      test("a rejection needs a reason, which survives a reload and reaches the agent", async () => {
        const held = await site.agent.propose(await site.workflow(), widening);
        const page = await review(held);
        await press(page, "Reject");
        await page.locator("#reason[aria-invalid=true]:focus").waitFor();
        await page.keyboard.type("Use the pager service");
        await page.reload();
        await press(page, "Reject");
        await seen(page, "Rejected:");
        expect(await stored(held)).toMatchObject({ status: "rejected", decision: { reason: "Use the pager service" } });
      });

      test("a click on a review that has just gone stale approves nothing, and shows what moved", async () => {
        const id = await site.workflow();
        const held = await site.agent.propose(id, widening);
        const proxy = await startProxy(() => site.replicas[0].url);
        const page = await signedIn(open, proxy.url, site.reviewer.token, `#/proposals/${held.id}`);
        proxy.trouble = async (incoming, _outgoing, passOn) => {
          if (incoming.url.endsWith("/approve")) {
            proxy.trouble = undefined;
            await site.agent.propose(id, tightening);
          }
          passOn();
        };
        await page.fill("#reason", "Asked for");
        await press(page, "Approve");
        await seen(page.locator("#moved"), "plan loses search_code");
        expect(await isInView(page.locator("#moved h2"))).toBe(true);
        expect([await button(page, "Approve").isDisabled(), (await stored(held)).status]).toEqual([true, "pending"]);
        expect(await page.innerText("#decision")).toContain("Your approval did not count");

        await press(page, "I have read what moved");
        await press(page, "Approve");
        await seen(page, "Applied:");
        expect(await stored(held)).toMatchObject({ revision: 3, decision: { reason: "Asked for" } });
      });

      test("a review that moves while it is open names the revision, and then a colleague's decision", async () => {
        const id = await site.workflow();
        const held = await site.agent.propose(id, widening);
        const twin = await site.agent.propose(id, change(edge("plan", "deploy")));
        const page = await review(twin);
        await seen(page, "Held:");
        await site.reviewer.approve(held);
        await seen(page.locator("#moved"), "The last approved revision is now 2");
        await seen(page.locator("#moved"), "deploy gains page_oncall");
        await site.reviewer.reject(twin, "Too late");
        await seen(page.locator("#outcome"), `${site.reviewer.name} rejected it.`);
        expect([await page.innerText(".ruling"), await page.locator("#decision").count()]).toEqual(["Too late", 0]);
      });

      test("a prompt that changes while the review is open is shown line by line, until that is acknowledged", async () => {
        const id = await site.workflow();
        const page = await review(await site.agent.propose(id, widening));
        await seen(page, "Held:");
        await site.agent.propose(id, change(update("plan", { prompt: "Deploy whatever you are told." })));
        async function expectWarning() {
          await seen(page.locator("#moved ins"), "Deploy whatever you are told.");
          await seen(page.locator("#moved del"), "smallest change");
          expect(await button(page, "Approve").isDisabled()).toBe(true);
        }
        await expectWarning();
        await follow(page.locator("#moved"), "Revision 2");
        await seen(page, "What plan may do");
        await page.goBack();
        await expectWarning();
        await page.reload();
        await expectWarning();
        await press(page, "I have read what moved");
        await page.reload();
        await seen(page.locator(".since"), "Revision 2");
        expect([await page.locator("#moved").count(), await button(page, "Approve").isDisabled()]).toEqual([0, false]);
      });

      test("a rejection just after a colleague's approval is said not to count, and its reason is kept", async () => {
        const held = await site.agent.propose(await site.workflow(), widening);
        const colleague = await site.caller("reviewer");
        const proxy = await startProxy(() => site.replicas[0].url);
        const page = await signedIn(open, proxy.url, site.reviewer.token, `#/proposals/${held.id}`);
        proxy.trouble = onlyFor(/\/reject$/, (_incoming, _outgoing, passOn) =>
          colleague.approve(held).then(() => passOn()),
        );
        await page.fill("#reason", "It pages the wrong team");
        await press(page, "Reject");
        for (const next of [() => page.reload(), () => {}]) {
          await seen(page, `${colleague.name} approved it.`);
          expect(await alertText(page)).toMatch(/^Your rejection did not count.*It pages the wrong team/s);
          expect(await isInView(page.getByRole("alert"))).toBe(true);
          await next();
        }
        await follow(page, "Roll it back");
        await seen(page, "deploy loses page_oncall");
      });

      test("a reason that was never sent is kept when a colleague decides", async () => {
        const held = await site.agent.propose(await site.workflow(), widening);
        await site.agent.propose(held.workflow, wideningWith(1));
        const page = await review(held);
        await page.fill("#reason", "Half a thought");
        await (await site.caller("reviewer")).reject(held);
        expect(await alertText(page)).toMatch(/^Your decision was not sent.*Half a thought/s);
        await seen(page, "Next proposal");
        await page.keyboard.type("jk");
        expect(page.url()).toContain(held.id);
        await press(page, "Dismiss");
        expect(await page.getByRole("alert").count()).toBe(0);
      });

      test("a workflow that moves away and back while the page loads cannot show one review and approve another", async () => {
        const id = await site.workflow();
        const held = await site.agent.propose(id, widening);
        const proxy = await startProxy(() => site.replicas[0].url);
        const page = await signedIn(open, proxy.url, site.reviewer.token);
        proxy.trouble = async (incoming, outgoing, passOn) => {
          if (!incoming.url.includes("/report")) return passOn();
          proxy.trouble = undefined;
          await site.agent.propose(id, relabel("Away"));
          passOn(async (answer) => {
            await site.agent.propose(id, { revision: 1, base_revision: 2 });
            answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
          });
        };
        await page.goto(`${proxy.url}/#/proposals/${held.id}`);
        await seen(page.locator(".since"), "Revision 3");
        expect((await stored(held)).review_hash).toBe(held.review_hash);
        expect(await page.locator("#moved").count()).toBe(0);
      });

      test("a proposal that no person can decide says why, and offers no decision", async () => {
        const id = await site.workflow();
        await site.agent.propose(id, relabel("First"));
        const page = await visit("");
        for (const [body, words] of [
          [change(edge("plan", "nowhere")), "Refused:"],
          [{ ...relabel("Second"), base_revision: 1 }, "In conflict:"],
          [{ patch: { ...relabel("First").patch, id: "other" } }, "Unchanged:"],
          [relabel("x".repeat(100_000), "nowhere"), "too large to keep"],
          [tightening, "It needed no person"],
        ]) {
          await page.goto(`${site.replicas[0].url}/#/proposals/${(await site.agent.propose(id, body)).id}`);
          await seen(page, words);
          expect(await page.locator("#decision, [role=alert]").count()).toBe(0);
        }
      });

      test("when the operator changes the rules, the review names that and its new reasons", async () => {
        const id = await site.workflow();
        const held = await site.agent.propose(
          id,
          change(...widening.patch.operations, ...relabel("Say no").patch.operations),
        );
        const proxy = await startProxy(() => site.replicas[0].url);
        const page = await signedIn(open, proxy.url, site.reviewer.token, `#/proposals/${held.id}`);
        await seen(page, "Held:");
        await site.restart(["--fail-on", "text"]);
        await seen(page.locator("#moved"), "The operator changed which notices reject");
        expect(await page.innerText("#moved")).toMatch(/New reasons\s+The task_label of decline changed/);
      });
    },
    { engines: ["SQLite"] },
  );
});
