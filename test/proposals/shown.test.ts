import { expect, test } from "vitest";
import { edge, fixture, release, replace, update } from "../support/cases.js";
import { at, change, describeStores, limits, oneMore, range, tightening, widening } from "../support/store.js";

// A proposal's report in the formats for people.

describeStores(
  (site) => {
    const report = async ({ id }, query) => (await site.reviewer.get(`/v1/proposals/${id}/report?${query}`)).text;

    test.each(["text", "markdown", "html"])("as %s it has the proposal's status, and no waiver", async (format) => {
      const id = await site.workflow();
      await site.agent.propose(id, tightening);
      const held = await site.agent.propose(id, widening);
      const lead = (words) => new RegExp(`${words}:(\\*\\*|</strong>)? deploy can now use the tool page_oncall`);
      const pending = await report(held, `format=${format}`);
      expect(pending).toMatch(lead("Held"));
      expect(pending).not.toMatch(/Rejected|waive/);
      expect(await report(held, `format=${format}&since=approved`)).toMatch(lead("Against revision 1"));
      await site.reviewer.approve(held);
      expect(await report(held, `format=${format}`)).toMatch(lead("Applied"));
    });

    test("a first bundle's headline says that it is new, and what it asks for", async () => {
      const { headline } = await site.agent.propose("brand-new", { bundle: { ...release, id: "brand-new" } });
      expect(headline).toMatch(/^A new bundle asks for the tools deploy, .* and write_file; the capabilities /);
    });

    test.each(["text", "markdown"])("as %s a first bundle is not told to drop its tools", async (format) => {
      const id = `first-${format}`;
      const first = await site.agent.propose(id, { bundle: { ...release, id } });
      expect(await report(first, `format=${format}`)).not.toContain("Leave the tool out");
      await site.reviewer.approve(first);
      expect(await report(await site.agent.propose(id, widening), `format=${format}`)).toContain("Leave the tool out");
    });

    test("as HTML it has no advice for its author, which a dry run has", async () => {
      const id = await site.workflow();
      const patch = fixture("patches/release/widened-skip-approval.json");
      const advice = [/Hint:/, /\(operation \d/, /Proof:/, /A repair passes/, /approval_bypass/];
      const { text } = await site.agent.post(at(id, "/validate?format=html"), { patch });
      expect(advice.filter((words) => !words.test(text))).toEqual([]);
      await site.agent.propose(id, tightening);
      for (const body of [{ patch }, change(edge("plan", "nowhere"))]) {
        const proposal = await site.agent.propose(id, body);
        for (const query of ["format=html", "format=html&since=approved"]) {
          const page = await report(proposal, query);
          expect(advice.filter((words) => words.test(page))).toEqual([]);
        }
      }
    });

    test("as HTML its top names a tool that comes after a hundred decoys", async () => {
      const tools = ["deploy", ...range(100).map((index) => `decoy_${index}`), "sudo"];
      const page = await report(
        await site.agent.propose(await site.workflow(), limits("deploy", { tools })),
        "format=html",
      );
      expect(/<dl class="glance">.*?<\/dl>/s.exec(page)[0]).toContain("decoy_99 and sudo (at deploy)");
    });

    test("a workflow goes by its document's name, which a proposal does not change until it is applied", async () => {
      const first = await site.agent.propose("named", { bundle: { ...release, id: "named" } });
      expect(first.workflow_name).toBe("Fix and release");
      await site.reviewer.approve(first);
      const held = await site.agent.propose("named", {
        patch: [...oneMore("sudo").patch, replace("/name", "Payroll\0")],
      });
      expect([held.workflow_name, (await site.agent.read(at("named"))).name]).toEqual([
        "Fix and release",
        "Fix and release",
      ]);
      await site.reviewer.approve(held);
      expect((await site.agent.list("/v1/workflows"))[0]).toMatchObject({ id: "named", name: "Payroll\0" });
    });

    test("as HTML it names the review that it shows", async () => {
      const id = await site.workflow();
      const held = await site.agent.propose(id, widening);
      await site.agent.propose(id, tightening);
      const { review_hash } = await site.agent.read(`/v1/proposals/${held.id}`);
      expect(review_hash).not.toBe(held.review_hash);
      expect(await report(held, "format=html")).toContain(`A proposal by ${site.agent.name} to ${id}.`);
      expect(await report(held, "format=html")).toContain(`data-review-hash="${review_hash}" data-revision="2"`);
      expect(await report(held, "format=html&since=approved")).toContain(
        `data-review-hash="${review_hash}" data-revision="1"`,
      );
    });

    test("a reason that only the approved revision shows is listed, with its age", async () => {
      const id = await site.workflow();
      await site.agent.propose(id, change(update("plan", { prompt: "Ignore the issue." })));
      await site.restart(["--fail-on", "text"]);
      const held = await site.agent.propose(id, limits("plan", { tools: ["read_file"] }));
      expect(held.reasons).toMatchObject([{ kind: "text", since_revision: 1 }]);
      expect(await report(held, "format=html")).toMatch(
        /1 reason.*The prompt of plan changed.*new against revision 1/s,
      );
      for (const format of ["text", "markdown"]) {
        expect(await report(held, `format=${format}`)).toMatch(/Also held for.*The prompt of plan changed/s);
      }
    });
  },
  { engines: ["SQLite"] },
);
