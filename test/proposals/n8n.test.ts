import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { replace } from "../support/cases.js";
import { edited, exported, helpdesk, link, payout, set } from "../support/n8n.js";
import { at, describeStores, reasonKinds, unique, verifiedHistory } from "../support/store.js";

describeStores((site) => {
  async function stored(document, id = unique("flow")) {
    const first = await site.agent.propose(id, { bundle: { data: exported(document) } });
    expect((await site.reviewer.approve(first)).json.revision).toBe(1);
    return { id, first };
  }

  test("an n8n workflow is proposed, changed and approved, and no pinned data is stored", async () => {
    const { id, first } = await stored(payout);
    expect(first.headline).toMatchInlineSnapshot(
      `"A new workflow is started by callers who authenticate. It uses gmail.message.send, http.POST.bank.example.test and slack.message.sendAndWait, with 4 credentials. An approval comes before Pay and Receipt."`,
    );
    const reworded = await site.agent.propose(id, { patch: [replace("/name", "Payouts")] });
    expect(reworded.status).toBe("applied");
    const bundle = exported(edited(payout, link("Declined", "Receipt")));
    const shortcut = await site.agent.propose(id, { bundle, base_revision: 2 });
    expect(shortcut).toMatchObject({
      status: "pending",
      headline: expect.stringContaining("Receipt can now run without a yes to Ask"),
    });
    expect(reasonKinds(shortcut)).toContain("approval_bypass");
    await site.reviewer.approve(shortcut);

    const history = await verifiedHistory(site.agent, id);
    expect(JSON.parse(history[2].text)).toEqual(edited(payout, link("Declined", "Receipt")));
    expect((await site.agent.read(at(id))).runtime).toBe("n8n");
    const everything = site.cluster
      ? await site.cluster.run("pg_dump", site.location)
      : readdirSync(site.location)
          .map((file) => readFileSync(join(site.location, file)))
          .join();
    expect([everything.includes("bank.example.test"), everything.includes("customer@")]).toEqual([true, false]);
  });

  test("an export that differs only outside the document is no change", async () => {
    const { id } = await stored(payout);
    const bundle = { ...exported(payout), versionId: "v2", pinData: {} };
    expect((await site.reviewer.propose(id, { bundle, base_revision: 1 })).status).toBe("unchanged");
  });

  test("over MCP an agent reads what a workflow may do, and why its change would wait", async () => {
    const ceiling = await site.agent.tool("workflow_bundle_capability_ceiling", { bundle: exported(helpdesk) });
    expect(ceiling.content[0].text).toContain("Mail waits for a yes to Review");
    const patch = [replace("/nodes/6/parameters/sendTo", "={{ $fromAI('to') }}")];
    const verdict = await site.agent.tool("workflow_patch_validate", { bundle: exported(helpdesk), patch });
    expect(verdict.content[0].text).toContain("Mail now lets the model pick its recipient");
  });

  test("the routes that only judge take one too", async () => {
    const after = edited(helpdesk, set("Tickets", { limit: 40 }));
    const { json } = await site.agent.post("/v1/bundles/compare", { before: exported(helpdesk), after });
    expect(json.capability_delta.widening).toMatchObject([{ kind: "target", node_id: "Tickets", from: 20, to: 40 }]);
    expect((await site.agent.post("/v1/bundles/validate", { bundle: [helpdesk, payout] })).status).toBe(400);
  });
});
