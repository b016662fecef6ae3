import { beforeAll, describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { verifyReceipt } from "../../src/index.js";
import {
  alertText,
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
import { release } from "../support/cases.js";
import { sample } from "../support/documents.js";
import { startProxy } from "../support/proxy.js";
import { at, describeStores, relabel, tightening, unique, widening } from "../support/store.js";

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
        const bundle = await download(page, "Download the bundle");
        const receipt = await download(page, "Download the receipt");
        expect([bundle.name, receipt.name]).toEqual([`${id}-1.bundle.json`, `${id}-1.receipt.json`]);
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
        expect(await alertText(page)).toContain("In patch.json: This is a patch, where a bundle belongs.");
        await choose(page, "main", "again.json", { ...release, id, name: "Renamed" });
        await seen(page, "this would replace its revision 1");
        expect(await page.getByRole("alert").count()).toBe(0);
        await press(page, "Propose the replacement");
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
          (await page.locator(`pre ${tag}:visible`).allInnerTexts()).map((text) => text.trim());
        await expect.poll(() => lines("ins")).toEqual([expect.stringMatching(/max_depth: 20$/)]);
        expect(await lines("del")).toEqual([expect.stringMatching(/max_depth: 2$/)]);
      });

      test("its graph is drawn, and each step says what it may do", async () => {
        const page = await visit(`#/workflows/${await site.workflow()}`);
        await seen(page, "Hexagons are gates");
        expect((await drawnNames(page)).sort()).toEqual(["approve", "decline", "deploy", "edit", "on-label", "plan"]);
        await page.locator(".node", { hasText: "deploy" }).click();
        await seen(page, "What deploy may do");
        expect(await page.innerText(".facts")).toMatch(/Holds the tools\s+deploy\s+Is behind\s+approve/);
        await page.getByLabel("Find a step or tool").fill("write_");
        await expect.poll(() => page.locator(".steps a").allInnerTexts()).toEqual(["edit"]);
        await page.locator(".steps a").click();
        await seen(page, "What edit may do");
        expect(await page.innerText(".facts")).toMatch(/Writes to\s+src\/\*.*Asks a person for\s+write_file/s);
      });

      test("a tool called none does not read as no tool", async () => {
        const capability_policy = { tools: ["none"], capabilities: { mail: [] } };
        const id = await site.workflow({ workflow: { nodes: { plan: { capability_policy } } } });
        const page = await visit(`#/workflows/${id}?step=plan`);
        await seen(page, "What plan may do");
        expect(await page.innerText(".facts")).toMatch(/Holds the tools\s+none\n.*Capabilities.*mail\.\*/s);
        await page.locator(".node", { hasText: "decline" }).click();
        await seen(page, "What decline may do");
        expect(await page.innerText(".facts")).toMatch(/Holds the tools\s+no tool\n/);
      });

      test("its history answers who gained a tool, and what that revision changed", async () => {
        const page = await visit(`#/workflows/${await withHistory()}/history`);
        const revisions = () => page.locator(".list .title").allInnerTexts();
        await expect.poll(revisions).toHaveLength(4);
        await page.getByLabel("Who gained or lost the tool").fill("page_oncall");
        await press(page, "Find");
        await expect.poll(revisions).toEqual(["Revision 3"]);
        expect(await page.innerText(".list")).toMatch(/approved by .*For the pager.*deploy gains page_oncall/s);
        await follow(page, "What it changed");
        expect(await verdict(page)).toBe("From revision 2 to 3: deploy can now use the tool page_oncall.");
        await page.getByLabel("From revision").fill("3");
        await press(page, "Compare");
        await seen(page, "the bundle is the same");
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
          [id, "What plan may do"],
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
