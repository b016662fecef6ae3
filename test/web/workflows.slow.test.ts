import { beforeAll, describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { verifyReceipt } from "../../src/index.js";
import {
  alertText,
  button,
  CHROMIUM,
  choose,
  download,
  drawnNames,
  follow,
  press,
  seen,
  signedIn,
  useChromium,
  verdict,
} from "../support/browser.js";
import { edge, release, rename, update } from "../support/cases.js";
import { sample } from "../support/documents.js";
import { flow } from "../support/flows.js";
import { startProxy } from "../support/proxy.js";
import { at, change, describeStores, relabel, tightening, unique, widening, wideningWith } from "../support/store.js";

describe.skipIf(!CHROMIUM)("workflows", () => {
  const open = useChromium();

  describeStores(
    (site) => {
      const visit = (address) => signedIn(open, site.replicas[0].url, site.reviewer.token, address);

      beforeAll(site.allowSelfApproval);

      /** Four revisions, of which the third gives deploy a tool. */
      async function withHistory(name?) {
        const id = await site.workflow({}, name);
        await site.agent.propose(id, tightening);
        await site.reviewer.approve(await site.agent.propose(id, widening), "For the pager");
        await site.agent.propose(id, relabel("Say no"));
        return id;
      }

      test("one is added from a YAML file and approved, and its download verifies against its receipt", async () => {
        const id = unique("from-yaml");
        const page = await visit("#/workflows");
        await follow(page, "Add a workflow");
        await choose(page, "main", "flow.yaml", `${stringify({ ...release, id })}metadata:\n  big: 9007199254740993\n`);
        await press(page, "Propose the workflow");
        await press(page, "Approve");
        await follow(page, "See revision 1");
        await seen(page, "5 steps");
        const bundle = await download(page, "Download the workflow");
        const receipt = await download(page, "Download the receipt");
        expect([bundle.name, receipt.name]).toEqual([`${id}-1.json`, `${id}-1.receipt.json`]);
        expect(bundle.text).toContain('"big":9007199254740993');
        expect(
          verifyReceipt({ bundle: bundle.text, receipt: JSON.parse(receipt.text), keys: [site.publicKey] }),
        ).toMatchObject({
          approved_by: site.reviewer.name,
        });
      });

      test("a file that is no bundle is named, and one whose workflow exists replaces it", async () => {
        const id = await site.workflow();
        const page = await visit("#/add");
        await choose(page, "main", "patch.json", widening.patch);
        expect(await alertText(page)).toContain("In patch.json: This is a patch, where a workflow belongs.");
        await choose(page, "main", "again.json", { ...release, id, name: "Renamed" });
        await seen(page, "It would be held");
        expect(await page.getByRole("alert").count()).toBe(0);
        await press(page, "Propose the change");
        await seen(page, "Nothing is newly possible");
      });

      test("one is added from another runtime's files, and a change to it shows the changed lines", async () => {
        const { document, raised, withText, file } = sample("litany");
        const asSaved = withText(`\uFEFF${document.files[file].replaceAll("\n", "\r\n")}`);
        const id = unique("from-files");
        const page = await visit("#/add");
        const files = Object.entries(asSaved.files).map(([name, text]) => {
          return { name, mimeType: "text/plain", buffer: Buffer.from(text) };
        });
        await page.getByLabel("Its runtime").selectOption("litany");
        await page.setInputFiles("main input[type=file]", [...files, { ...files[0], name: "hook.sh" }]);
        expect(await alertText(page)).toContain("hook.sh would not be read");
        await page.setInputFiles("main input[type=file]", files);
        await page.getByLabel("The workflow's name").fill(id);
        await press(page, "Use this name");
        await seen(page, "hold the workflow");
        await press(page, "Propose the workflow");
        await press(page, "Approve");
        await follow(page, "See revision 1");
        await seen(page, "providers.yaml");
        expect(await site.agent.read(at(id, "/bundle"))).toEqual(asSaved);

        await site.agent.propose(id, { bundle: document, base_revision: 1 });
        const held = await site.agent.propose(id, { bundle: raised, base_revision: 2 });
        await page.goto(`${site.replicas[0].url}/#/proposals/${held.id}`);
        await seen(page, "workflow.yaml, line 11");
        const lines = async (tag) =>
          (await page.locator(`main > .report pre ${tag}:visible`).allInnerTexts()).map((text) => text.trim());
        await expect.poll(() => lines("ins")).toEqual([expect.stringMatching(/max_depth: 20$/)]);
        expect(await lines("del")).toEqual([expect.stringMatching(/max_depth: 2$/)]);
      });

      test("its graph is drawn, and each step says what it may do", async () => {
        const page = await visit(`#/workflows/${await site.workflow()}`);
        await seen(page, "Hexagons are approvals");
        expect((await drawnNames(page)).sort()).toEqual(["approve", "decline", "deploy", "edit", "on-label", "plan"]);
        await page.locator(".node", { hasText: "deploy" }).click();
        await seen(page, "What deploy may do");
        expect(await page.innerText(".facts")).toMatch(/Tools\s+deploy: allowed\s+Waits for\s+a yes at approve/);
        await page.getByLabel("Find a step or tool").fill("write_");
        await expect.poll(() => page.locator(".steps a").allInnerTexts()).toEqual(["edit"]);
        await page.locator(".steps a").click();
        await seen(page, "What edit may do");
        expect(await page.innerText(".facts")).toMatch(/Writes to\s+src\/\*.*Holds for a person\s+write_file/s);
      });

      test("a step with no sandbox, or a tool that is denied or asks, does not read like a confined one", async () => {
        const capability_policy = { tools: ["deploy", "shell", "github.merge"], sandbox_profile: "unrestricted" };
        const approval_policy = { allow_external_paths: true, external_roots: ["/etc"] };
        const id = await site.workflow({ workflow: { nodes: { deploy: { capability_policy, approval_policy } } } });
        const page = await visit(`#/workflows/${id}?step=deploy`);
        await seen(page, "What deploy may do");
        const facts = await page.innerText(".step-facts");
        expect(facts).toMatch(
          /github.merge: needs approval\. github.merge is in approval_required.*shell: denied\. tool_policy denies shell/s,
        );
        expect((await page.locator(".step-facts .warning").allInnerTexts()).join()).toMatch(/unrestricted.*\/etc/s);
        expect(await page.innerText(".steps")).toContain("deploy, github.merge (needs approval) and shell (denied)");
        expect(await page.innerText(".workflow-facts")).toMatch(/act_with_approval.*issues:read.*make test/s);
      });

      test("a step behind either of two gates, or behind an edge with no branch, says so", async () => {
        const id = unique("gates");
        const bundle = {
          ...flow("s>gate s>gate2 gate>pay:approved gate2>pay:approved gate>gate3:denied gate3>send"),
          id,
        };
        await site.reviewer.approve(await site.agent.propose(id, { bundle }));
        const page = await visit(`#/workflows/${id}?step=send`);
        const row = (name) => page.getByRole("row", { name: new RegExp(`^${name} `) }).innerText();
        expect(await row("pay")).toContain("either a yes at gate, or a yes at gate2");
        expect(await row("send")).toContain("any answer at gate3, even a refusal");
        expect(await page.innerText(".step-facts .warning")).toContain("even a refusal");
      });

      test.each([
        ["its own name", (name) => name.replace(".json", " (1).json"), "add"],
        ["another name", () => "edited.json", "propose"],
      ])(
        "a download that comes back under %s after another change shows what it would undo",
        async (_name, nameFrom, screen) => {
          const id = await site.workflow();
          await site.agent.propose(id, relabel("Second"));
          const page = await signedIn(open, site.replicas[0].url, site.agent.token, `#/workflows/${id}`);
          const { name, text } = await download(page, "Download the workflow");
          await site.agent.propose(id, change(update("plan", { prompt: "Newer work." })));
          await page.goto(`${site.replicas[0].url}/#/${screen === "add" ? screen : `workflows/${id}/propose`}`);
          await choose(page, "main", nameFrom(name), text.replace("Second", "Edited"));
          await seen(page, "It would be applied");
          expect(await button(page, "Propose the change").isDisabled()).toBe(true);
          if (screen === "propose") await page.getByLabel("Which revision did this file start from?").fill("2");
          await seen(page.locator(".moved ins"), "Newer work.");
          expect(await button(page, "Propose the change").isDisabled()).toBe(true);

          await page.getByLabel("Replace revision 3 all the same").check();
          await site.agent.propose(id, tightening);
          await press(page, "Propose the change");
          await seen(page, "In conflict:");
          expect((await site.agent.read(at(id))).revision).toBe(4);
        },
      );

      test("a download of the current revision is proposed with no question, and so is a pasted patch", async () => {
        const id = await withHistory();
        const page = await signedIn(open, site.replicas[0].url, site.agent.token, `#/workflows/${id}`);
        const { name, text } = await download(page, "Download the workflow");
        await follow(page, "Propose a change");
        await choose(page, "main", name, text.replace("Say no", "Edited"));
        await press(page, "Propose the change");
        await follow(page, "See revision 5");
        await follow(page, "Propose a change");
        await page.fill("#change", '{"operations": [');
        await press(page, "See what it would change");
        expect(await alertText(page)).toContain("Could not read it");
        await page.fill("#change", stringify(wideningWith(1).patch));
        await press(page, "See what it would change");
        await seen(page, "It would be held");
        await page.getByLabel("A note for the record").fill("For the night shift");
        await press(page, "Propose the change");
        await seen(page, "Held: deploy can now use the tool page_team_1");
        await seen(page, "For the night shift");
      });

      test("it is frozen, retired and made active again, each with a reason", async () => {
        const id = await site.workflow();
        await site.agent.propose(id, widening);
        const page = await visit(`#/workflows/${id}`);
        for (const [verb, warning, confirmation, state] of [
          ["Freeze", "Every change waits", "Freeze it", "frozen"],
          ["Retire", "That refuses 1 waiting proposal", "Retire it", "retired"],
          ["Make active", "applied at once", "Make it active", "active"],
        ]) {
          await press(page, verb);
          await seen(page.locator("form"), warning);
          await page.keyboard.type(`To make it ${state}`);
          await press(page, confirmation);
          await page.locator("form").waitFor({ state: "detached" });
          expect((await site.agent.events(`workflow=${id}`)).at(-1)).toMatchObject({
            type: `workflow.${state}`,
            reason: `To make it ${state}`,
          });
          expect(await page.getByRole("link", { name: "Propose a change" }).count()).toBe(Number(state !== "retired"));
          if (state !== "retired") continue;
          await follow(page, "Workflows");
          await page.getByLabel("State").selectOption("retired");
          await follow(page.locator(".list"), id);
        }
      });

      test("a reason to freeze and a rollback's note, side by side, each have their own label", async () => {
        const page = await visit(`#/workflows/${await withHistory()}/rollback?to=1`);
        await press(page, "Freeze");
        await page.getByLabel("A note for the record").fill("A note");
        expect(await page.getByLabel("Reason, which the audit keeps").inputValue()).toBe("");
      });

      test("its history says what a rename, an approved bypass and a rollback were, and why", async () => {
        const id = await site.workflow();
        await site.agent.propose(id, { ...change(rename("decline", "refuse")), note: "A clearer name" });
        await site.reviewer.approve(await site.agent.propose(id, change(edge("plan", "deploy"))), "For hotfixes");
        await site.reviewer.approve(await site.reviewer.propose(id, { revision: 2, base_revision: 3 }), "Too risky");
        const page = await visit(`#/workflows/${id}/history`);
        await seen(page, "Revision 1");
        expect(await page.locator(".list > li").allInnerTexts()).toEqual([
          expect.stringMatching(/rollback.*Back to revision 2: Edges removed: plan → deploy.*Too risky/s),
          expect.stringMatching(/deploy can now run without approve, by way of plan → deploy[^(]*For hotfixes/s),
          expect.stringMatching(/Nodes renamed: decline to refuse.*A clearer name/s),
          expect.stringContaining("asks for the tools"),
        ]);
      });

      test("a tool called none does not read as no tool", async () => {
        const capability_policy = { tools: ["none"], capabilities: { mail: [] } };
        const id = await site.workflow({ workflow: { nodes: { plan: { capability_policy } } } });
        const page = await visit(`#/workflows/${id}?step=plan`);
        await seen(page, "What plan may do");
        expect(await page.innerText(".facts")).toMatch(/Tools\s+none: allowed\n.*Capabilities.*mail\.\*/s);
        await page.locator(".node", { hasText: "decline" }).click();
        await seen(page, "What decline may do");
        expect(await page.innerText(".facts")).toMatch(/Tools\s+no tool\n/);
      });

      test("its history answers who gained a tool, and what that revision changed", async () => {
        const page = await visit(`#/workflows/${await withHistory()}/history`);
        const revisions = () => page.locator(".list .title").allInnerTexts();
        await expect.poll(revisions).toHaveLength(4);
        await page.getByLabel("Who gained or lost the tool").fill("page_oncall");
        await press(page, "Find");
        await expect.poll(revisions).toEqual(["Revision 3"]);
        expect(await page.innerText(".list")).toMatch(/approved by .*deploy gains page_oncall.*For the pager/s);
        await follow(page, "What it changed");
        expect(await verdict(page)).toBe("From revision 2 to 3: deploy can now use the tool page_oncall.");
        await page.getByLabel("From revision").fill("3");
        await press(page, "Compare");
        await seen(page, "nothing differs");
      });

      test("a rollback shows what it would change, and lands as a new revision", async () => {
        const id = await withHistory();
        const page = await visit(`#/workflows/${id}/history`);
        await follow(page.locator(".list > li", { hasText: "Revision 2" }), "Roll back to it");
        await seen(page, "deploy loses page_oncall");
        await press(page, "Propose the rollback");
        await seen(page, "proposed a rollback to revision 2");
        await press(page, "Approve");
        await seen(page, "See revision 5");
        expect(await site.agent.read(at(id, "/bundle"))).toEqual(await site.agent.read(at(id, "/bundle?revision=2")));
      });

      test("under a prefix, every screen survives a reload and Back, whatever the workflow's id", async () => {
        const id = await withHistory("team/a b?c#d%2F é");
        const proxy = await startProxy(() => site.replicas[0].url);
        const page = await signedIn(open, proxy.url, site.reviewer.token);
        const steps = [
          ["Workflows", "Add a workflow"],
          [id.slice(0, 6), "What plan may do"],
          ["decline", "What decline may do"],
          ["History", "Who gained or lost the tool"],
          ["Revision 2", "This is revision 2"],
          ["See what changed since", "From revision 2 to 4"],
          ["History", "Who gained or lost the tool"],
          ["Roll back to it", "Roll back to revision 3"],
          ["Proposals", "Status"],
          ["page_oncall", "For the pager"],
          ["Try a change", "Examples"],
        ];
        for (const [link, text] of steps) {
          await follow(page, link);
          await seen(page, text);
          await page.reload();
          await seen(page, text);
        }
        for (const [, text] of steps.reverse().slice(1)) {
          await page.goBack();
          await seen(page, text);
        }
        expect(await page.getByRole("alert").count()).toBe(0);
      });

      test("an address that leads nowhere says so", async () => {
        const id = await site.workflow();
        const page = await visit("");
        for (const [address, text] of [
          ["elsewhere", "There is no such screen"],
          ["workflows/absent", "Could not load the workflow"],
          [`workflows/${id}?revision=9`, "Could not load this revision"],
          [`workflows/${id}/compare`, "There is only one revision"],
          [`workflows/${id}/rollback?to=1`, "is not an earlier one"],
          ["proposals/..", "Could not load the proposal"],
          ["workflows/%E0%A4%A", "Could not load the workflow"],
        ]) {
          await page.goto(`${site.replicas[0].url}/#/${address}`);
          await seen(page, text);
        }
        expect(await page.locator(".waiting").count()).toBe(0);
      });

      test("a reviewer is told why their own widening was not approved, and a retired workflow still opens", async () => {
        await site.restart();
        const id = await site.workflow();
        const page = await visit(`#/proposals/${(await site.reviewer.propose(id, widening)).id}`);
        await press(page, "Approve");
        expect(await alertText(page)).toContain("Ask another reviewer");
        await site.reviewer.setState(id, "retired");
        await page.reload();
        await seen(page, "was retired");
        await page.goto(`${site.replicas[0].url}/#/workflows/${id}`);
        await seen(page, "5 steps");
      });
    },
    { engines: ["SQLite"] },
  );
});
