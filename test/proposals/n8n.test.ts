import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { replace } from "../support/cases.js";
import {
  after,
  change,
  edited,
  exported,
  helpdesk,
  link,
  node,
  payout,
  request,
  set,
  testing,
} from "../support/n8n.js";
import { at, describeStores, reasonKinds, unique, verifiedHistory, widening } from "../support/store.js";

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

  describe("another try of one change", () => {
    /** As n8n-mcp and n8n make them: each id is new. */
    function oneTry(url = "https://crm.example.test/paid") {
      const check = node("Large", "if@2.2", testing("={{ $json.sum }}", 100, "gt"), { id: randomUUID() });
      check.parameters.conditions.conditions[0].id = randomUUID();
      const pause = node("Pause", "wait@1.1", {}, { id: randomUUID(), webhookId: randomUUID() });
      const tell = request("Tell", url, { method: "POST" }, { id: randomUUID() });
      return edited(payout, after("Receipt", check), after("Large", pause), after("Pause", tell));
    }
    const send = async (workflow, bundle, base_revision = 1, caller = site.agent) =>
      (await caller.post("/v1/proposals", { workflow, bundle, base_revision })).json;

    test("gets the pending proposal back, and after its approval is applied with its own ids", async () => {
      const { id } = await stored(payout);
      const first = await send(id, oneTry());
      const again = await Promise.all([send(id, oneTry()), send(id, oneTry())]);
      expect(again).toMatchObject(Array(2).fill({ id: first.id, status: "pending" }));
      const others = [await send(id, oneTry("https://other.example.test")), await send(id, oneTry(), 1, site.reviewer)];
      expect(others.map((each) => each.id)).not.toContain(first.id);
      await site.reviewer.approve(first);
      const last = oneTry();
      expect(await send(id, last, 2)).toMatchObject({ status: "applied", revision: 3 });
      expect(await site.agent.read(at(id, "/bundle"))).toEqual(last);
    });

    test("is applied, as its dry run says, if only a freeze that is over held the first", async () => {
      const { id } = await stored(payout);
      const harmless = () => edited(payout, after("Receipt", node("Done", "noOp", {}, { id: randomUUID() })));
      await site.reviewer.setState(id, "frozen");
      expect((await send(id, harmless())).status).toBe("pending");
      await site.reviewer.setState(id, "active");
      const bundle = harmless();
      expect((await site.agent.post(at(id, "/validate"), { bundle })).json.would_be).toBe("applied");
      expect((await send(id, bundle)).status).toBe("applied");
    });

    test("is not a patch under another name", async () => {
      const id = await site.workflow();
      const named = (name) => site.agent.propose(id, { patch: { ...widening.patch, id: name } });
      expect((await named("one")).id).not.toBe((await named("other")).id);
    });

    test("is known to have been rejected", async () => {
      const { id } = await stored(payout);
      const first = await send(id, oneTry());
      await site.reviewer.reject(first);
      expect(await send(id, oneTry())).toMatchObject({ status: "pending", seen_before: { proposal: first.id } });
    });

    test("is not one that also moves a trigger's address, and what is in force stands for no other address", async () => {
      const { id } = await stored(helpdesk);
      const wider = edited(helpdesk, set("Tickets", { limit: 40 }));
      const movedTo = (webhookId) => edited(wider, change("Chat", { webhookId }));
      const [kept, moved] = [await send(id, wider), await send(id, movedTo("one"))];
      expect(moved.id).not.toBe(kept.id);
      expect((await send(id, movedTo("two"))).id).toBe(moved.id);
      await site.reviewer.approve(moved);
      expect(await send(id, movedTo("two"), 2)).toMatchObject({ status: "pending", reasons: [{ kind: "trigger" }] });
    });

    test("is not one that differs in the last digit of a long number", async () => {
      const { id } = await stored(helpdesk);
      const text = JSON.stringify(edited(helpdesk, set("Tickets", { limit: 40 })));
      const withLimit = (digits) => send(id, text.replace('"limit":40', `"limit":${digits}`));
      expect((await withLimit("9007199254740993")).id).not.toBe((await withLimit("9007199254740992")).id);
    });
  });

  test("a proposal's page says that approving does not publish, unless no approval comes into it", async () => {
    const saysSo = async ({ id }) =>
      (await site.agent.get(`/v1/proposals/${id}/report?format=html`)).text.includes("Approving does not publish it");
    const { id, first } = await stored(helpdesk);
    const held = await site.agent.propose(id, { patch: [replace("/nodes/3/parameters/limit", 40)] });
    const applied = await site.agent.propose(id, { patch: [replace("/name", "Desk")] });
    const ofHarn = await site.agent.propose(await site.workflow(), widening);
    expect(await Promise.all([first, held, applied, ofHarn].map(saysSo))).toEqual([true, true, false, false]);
  });

  test("the diff shows no line as moved because the editor wrote a node's keys in another order", async () => {
    const { id } = await stored(helpdesk);
    const wider = edited(helpdesk, set("Tickets", { limit: 40 }));
    const bundle = { ...wider, nodes: wider.nodes.map((each) => Object.fromEntries(Object.entries(each).reverse())) };
    const proposal = await site.agent.propose(id, { bundle, base_revision: 1 });
    const { text } = await site.agent.get(`/v1/proposals/${proposal.id}/report?format=html`);
    const [diff] = /<pre class="lines".*?<\/pre>/s.exec(text);
    expect(diff.match(/<(ins|del)>.*?<\/\1>/gs)).toEqual(Array(2).fill(expect.stringContaining("limit")));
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
