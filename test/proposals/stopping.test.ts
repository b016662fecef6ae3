import { expect, test } from "vitest";
import { merge, onNode, release, replace } from "../support/cases.js";
import { at, describeStores, range, relabel, tightening, widening, wideningWith } from "../support/store.js";

describeStores((site) => {
  const statusOf = async ({ id }) => (await site.agent.read(`/v1/proposals/${id}`)).status;
  const wouldBe = async (id, change) => (await site.agent.post(at(id, "/validate"), change)).json.would_be;
  const asBundle = (id, task_label, base_revision) => ({
    bundle: merge(release, { id, ...onNode("decline", { task_label }) }),
    base_revision,
  });

  /** Has a reviewer reject a harmless change, which only a frozen workflow holds. */
  async function rejected(id, change) {
    await site.reviewer.setState(id, "frozen");
    const { json } = await site.reviewer.reject(await site.agent.propose(id, change), "Not that");
    await site.reviewer.setState(id, "active");
    return { proposal: json.id, ...json.decision };
  }

  test("a frozen workflow holds every change, so an open review stays good, and thawing applies none", async () => {
    const id = await site.workflow();
    const open = await site.agent.propose(id, widening);
    for (const _ of range(2))
      expect((await site.reviewer.setState(id, "frozen")).json).toMatchObject({ id, state: "frozen", pending: 1 });
    expect(await wouldBe(id, tightening)).toBe("pending");
    const waiting = await site.agent.propose(id, tightening);
    expect(waiting).toMatchObject({ status: "pending", reasons: [], headline: expect.stringContaining("frozen") });
    expect((await site.agent.propose(id, { revision: 1, base_revision: 1 })).status).toBe("unchanged");
    expect((await site.reviewer.approve(open)).json.revision).toBe(2);
    expect((await site.agent.read(at(id))).state).toBe("frozen");

    await site.reviewer.setState(id, "active", "It is over");
    expect(await site.agent.read(`/v1/proposals/${waiting.id}`)).toMatchObject({
      status: "pending",
      headline: waiting.headline,
    });
    expect((await site.agent.propose(id, relabel("Say no"))).status).toBe("applied");
    expect(
      (await site.agent.events(`workflow=${id}&actor=${site.reviewer.name}`)).map(({ type, reason }) => [type, reason]),
    ).toEqual([
      ["workflow.frozen", "An incident"],
      ["workflow.active", "It is over"],
    ]);
  });

  test("a retired workflow takes nothing and serves no current revision, and keeps its history", async () => {
    const id = await site.workflow();
    await site.agent.propose(id, relabel("Say no"));
    const open = await site.agent.propose(id, widening);
    const waiting = site.agent.read(`/v1/proposals/${open.id}?wait=50`);
    await site.reviewer.setState(id, "retired");
    expect(await waiting).toMatchObject({
      status: "refused",
      review_hash: null,
      headline: expect.stringContaining("retired"),
    });
    // The change that made its last revision is no longer in force, so it is no repeat.
    for (const change of [relabel("Say no"), tightening, widening]) {
      expect([await wouldBe(id, change), (await site.agent.propose(id, change)).status]).toEqual([
        "refused",
        "refused",
      ]);
    }
    for (const part of ["/bundle", "/receipt"]) {
      expect((await site.agent.get(at(id, part))).json).toMatchObject({ status: 410, code: "retired" });
      expect((await site.agent.get(at(id, `${part}?revision=2`))).status).toBe(200);
    }
    expect((await site.agent.tool("workflow_get", { workflow: id })).structuredContent.code).toBe("retired");
    const isListed = async (query) => (await site.agent.list(`/v1/workflows${query}`)).some((each) => each.id === id);
    expect(await Promise.all(["", "?state=active", "?state=retired"].map(isListed))).toEqual([false, false, true]);

    await site.reviewer.setState(id, "active");
    expect([(await site.agent.propose(id, tightening)).status, await statusOf(open)]).toEqual(["applied", "refused"]);
  });

  test("what a retired workflow refuses is kept small", async () => {
    const id = await site.workflow();
    await site.reviewer.setState(id, "retired");
    const refused = await site.agent.propose(id, relabel("x".repeat(100_000)));
    expect((await site.agent.read(`/v1/proposals/${refused.id}`)).change).toBe(null);
  });

  test("only a reviewer who can see a workflow sets its state, with a reason", async () => {
    const id = await site.workflow();
    const stranger = await site.caller("reviewer", ["another"]);
    const answers = [
      site.agent.setState(id, "frozen"),
      stranger.setState(id, "frozen"),
      site.reviewer.setState("absent", "frozen"),
      site.reviewer.setState(id, "paused"),
      site.reviewer.setState(id, "frozen", " "),
    ];
    expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([403, 404, 404, 400, 400]);
    expect((await site.agent.read(at(id))).state).toBe("active");
  });

  test("all that one author has pending is rejected at once, as far as the reviewer can see", async () => {
    const ids = [await site.workflow(), await site.workflow(), await site.workflow()];
    const [bot, owner] = [await site.caller("agent"), await site.caller("reviewer", [ids[1]])];
    const spared = await site.agent.propose(ids[0], wideningWith(0));
    const held = [];
    for (const index of range(6)) held.push(await bot.propose(ids[index % 3], wideningWith(index)));
    const start = await bot.propose("not-yet", { bundle: { ...release, id: "not-yet" } });
    const rejectAll = async (caller, more) =>
      (await caller.post("/v1/proposals/reject", { author: bot.name, reason: "It ran away", ...more })).json;
    expect((await rejectAll(bot)).status).toBe(403);
    for (const bad of [{ reason: "" }, { author: "" }]) expect((await rejectAll(owner, bad)).status).toBe(400);
    expect(await rejectAll(owner, { workflow: ids[0] })).toEqual({ rejected: 0 });
    expect([
      await rejectAll(owner),
      await rejectAll(site.reviewer, { workflow: ids[2] }),
      await rejectAll(site.reviewer),
    ]).toEqual([2, 2, 3].map((count) => ({ rejected: count })));
    expect([await statusOf(spared), await statusOf(start)]).toEqual(["pending", "rejected"]);
    const events = await site.agent.events(`type=proposal.rejected&workflow=${ids[1]}`);
    expect(events).toMatchObject(
      [held[1], held[4]].map(({ id }) => ({ proposal: id, actor: owner.name, reason: "It ran away" })),
    );
    expect((await bot.propose(ids[1], wideningWith(1))).seen_before).toMatchObject({
      proposal: held[1].id,
      by: owner.name,
    });
  });

  test("a rejected change is held from anyone, by its result or its operations, until a person approves it", async () => {
    const [id, other] = [await site.workflow(), await site.workflow()];
    const seen_before = await rejected(id, relabel("Spam"));
    const held = {
      status: "pending",
      reasons: [],
      seen_before,
      headline: expect.stringContaining("rejected or undone"),
    };
    const sameResult = { patch: [replace("/workflow/nodes/decline/task_label", "Spam")] };
    for (const change of [relabel("Spam"), sameResult]) expect(await wouldBe(id, change)).toBe("pending");
    const bot = await site.caller("agent");
    expect(await bot.propose(id, asBundle(id, "Spam", 1))).toMatchObject(held);
    expect(await site.agent.propose(other, relabel("Spam"))).toMatchObject({ status: "applied", seen_before: null });

    expect((await site.agent.propose(id, tightening)).status).toBe("applied");
    const again = await site.agent.propose(id, { patch: relabel("Spam").patch.operations });
    expect(again).toMatchObject(held);
    expect((await bot.tool("workflow_proposal_status", { id: again.id })).content[0].text).toContain("Not that");
    await site.reviewer.approve(again);
    await site.agent.propose(id, relabel("Other"));
    expect(await site.agent.propose(id, relabel("Spam"))).toMatchObject({ status: "applied", seen_before: null });
  });

  test("a withdrawn change is not remembered", async () => {
    const id = await site.workflow();
    await site.agent.withdraw(await site.agent.propose(id, widening));
    expect((await site.agent.propose(id, widening)).seen_before).toBe(null);
  });

  test("each change that a reviewer's rollback undid is held, and none that it kept or that an agent undid", async () => {
    const id = await site.workflow();
    const changes = [relabel("Kept", "plan"), relabel("First"), relabel("Second", "edit")];
    const applied = [];
    for (const change of changes) applied.push(await site.agent.propose(id, change));
    const { decision } = (
      await site.reviewer.approve(await site.reviewer.propose(id, { revision: 2, base_revision: 4 }), "Undo that")
    ).json;
    for (const index of [1, 2]) {
      expect(await site.agent.propose(id, changes[index])).toMatchObject({
        status: "pending",
        seen_before: { proposal: applied[index].id, ...decision },
      });
    }
    expect((await site.agent.propose(id, { revision: 4, base_revision: 5 })).status).toBe("pending");

    await site.agent.propose(id, relabel("Tried", "plan"));
    await site.agent.propose(id, { revision: 5, base_revision: 6 });
    for (const change of [relabel("Tried", "plan"), changes[0]])
      expect((await site.agent.propose(id, change)).status).toBe("applied");
  });
});
