import { expect, test } from "vitest";
import { capsule, edge, insert, merge, onNode, policy, release, remove, rename, update } from "../support/cases.js";
import {
  at,
  change,
  describeStores,
  limits,
  reasonKinds,
  relabel,
  tightening,
  unique,
  verifiedHistory,
  widening,
} from "../support/store.js";

describeStores((site) => {
  const standing = ({ id }) => site.agent.read(`/v1/proposals/${id}`);

  test("a workflow is absent until a person approves it, and a second start conflicts", async () => {
    const id = unique("release");
    const first = await site.agent.propose(id, { bundle: { ...release, id } });
    const second = await site.agent.propose(id, { bundle: { ...release, id, name: "Late" } });
    expect(first).toMatchObject({ status: "pending", base_revision: null, approved_revision: null });
    expect((await site.agent.get(at(id))).status).toBe(404);
    await site.reviewer.approve(first);
    expect((await site.reviewer.approve(second)).json).toMatchObject({
      code: "already_decided",
      proposal: { status: "conflict" },
    });
  });

  test("a tightening is applied, and undoing it waits for a person", async () => {
    const id = await site.workflow();
    expect(await site.agent.propose(id, tightening)).toMatchObject({ status: "applied", revision: 2, decision: null });
    const held = await site.agent.propose(id, { revision: 1, base_revision: 2, note: "Only tidies" });
    expect(held).toMatchObject({ status: "pending", reasons: [{ kind: "tool", since_revision: 2 }] });
    expect(held.headline).toContain("search_code");
    await site.reviewer.approve(held, "Needed");
    const [first, , third] = await verifiedHistory(site.agent, id);
    expect(third).toMatchObject({ text: first.text, approved_by: site.reviewer.name, reason: "Needed" });
    expect(third.predicate.findings).toMatchObject([{ fingerprint: held.reasons[0].fingerprint }]);
  });

  test("a reviewer's harmless change waits, and becomes the approved bundle", async () => {
    const id = await site.workflow();
    const own = await site.reviewer.propose(id, tightening);
    expect(own).toMatchObject({ status: "pending", reasons: [] });
    await site.reviewer.approve(own);
    expect(await site.agent.read(at(id))).toMatchObject({ revision: 2, approved_revision: 2 });
  });

  test("an approval holds only for what was shown", async () => {
    const id = await site.workflow();
    const held = await site.agent.propose(id, widening);
    await site.agent.propose(id, tightening);
    const { status, json } = await site.reviewer.approve(held);
    expect([status, json.code]).toEqual([409, "stale_review"]);
    expect((await site.agent.list(`/v1/proposals?workflow=${id}&status=pending`))[0].review_hash).toBe(
      json.proposal.review_hash,
    );
    expect((await site.reviewer.approve(json.proposal)).json).toMatchObject({ status: "applied", revision: 3 });
  });

  test("a held change whose reasons are gone still needs a person", async () => {
    const id = await site.workflow();
    const finder = { kind: "agent", capability_policy: { tools: ["find_docs"], side_effect_level: "read_only" } };
    const finding = (node) => change(insert(node, finder), edge("plan", node));
    const held = await site.agent.propose(id, finding("one"));
    await site.reviewer.approve(await site.agent.propose(id, finding("two")));
    expect(await standing(held)).toMatchObject({ status: "pending", reasons: [], approved_revision: 2 });
  });

  test("an approved unheld grant is a reason for the tool's next reachable holder, and only for that", async () => {
    const id = await site.workflow({ policy: { tool_policy: { search_code: true } } });
    const givingUp = await site.agent.propose(id, tightening);
    expect(reasonKinds(givingUp)).toEqual(["unheld_grant"]);
    await site.reviewer.approve(givingUp);
    const holder = merge(
      { kind: "agent" },
      {
        ...release.workflow.nodes.plan,
        capability_policy: { ...release.workflow.nodes.plan.capability_policy, tools: ["search_code"] },
      },
    );
    expect(await site.agent.propose(id, relabel("Between"))).toMatchObject({ status: "applied" });
    await site.reviewer.approve(await site.agent.propose(id, widening));
    const taking = await site.agent.propose(id, change(insert("search", holder), edge("plan", "search")));
    expect(taking).toMatchObject({ status: "pending", report: { verdict: "accepted" } });
    expect(reasonKinds(taking)).toContain("unheld_grant");
    await site.reviewer.approve(taking);
    const second = await site.agent.propose(id, change(insert("again", holder), edge("plan", "again")));
    expect(second).toMatchObject({ status: "applied" });
  });

  const retry = (max_attempts) => policy({ retry: { max_attempts } });
  test.each([
    [
      "a field",
      update("plan", { task_label: "A" }),
      update("plan", { task_label: "B" }),
      update("plan", { prompt: "B" }),
    ],
    ["a capsule", capsule("c", "plan", "A"), capsule("c", "plan", "B"), capsule("d", "edit", "B")],
    ["a bundle's policy", retry(1), retry(2), update("plan", { prompt: "B" })],
    ["a removal", update("decline", { task_label: "A" }), remove("decline"), rename("plan", "think")],
    ["a rename", update("plan", { task_label: "A" }), rename("plan", "think"), rename("decline", "tell")],
  ])("an old base conflicts on %s that changed, and on nothing else", async (_name, first, clash, beside) => {
    const id = await site.workflow();
    expect((await site.agent.propose(id, change(first))).status).toBe("applied");
    expect((await site.agent.propose(id, { ...change(clash), base_revision: 1 })).status).toBe("conflict");
    expect((await site.agent.propose(id, { ...change(beside), base_revision: 1 })).status).toBe("applied");
  });

  test("what does not apply is refused, and no change is unchanged", async () => {
    const id = await site.workflow();
    expect(await site.agent.propose(id, relabel("x", "absent"))).toMatchObject({
      status: "refused",
      review_hash: null,
    });
    expect((await site.reviewer.propose(id, { bundle: { ...release, id }, base_revision: 1 })).status).toBe(
      "unchanged",
    );
  });

  test("a patch to a signed bundle is harmless against the approved one too", async () => {
    const id = await site.workflow({ signature: { algorithm: "ed25519", signature: "00" } });
    for (const label of ["One", "Two"]) expect((await site.agent.propose(id, relabel(label))).status).toBe("applied");
  });

  test("only a reviewer decides, only the author withdraws, and each only once", async () => {
    const { agent, reviewer } = site;
    const held = await agent.propose(await site.workflow(), widening);
    for (const answer of [agent.approve(held), agent.reject(held), reviewer.withdraw(held)])
      expect((await answer).status).toBe(403);
    expect((await reviewer.reject(held, " ")).status).toBe(400);
    const waiting = agent.read(`/v1/proposals/${held.id}?wait=50`);
    await reviewer.reject(held, "Use\0the pager");
    expect(await waiting).toMatchObject({
      status: "rejected",
      decision: { by: reviewer.name, reason: "Use\0the pager" },
    });
    expect((await agent.withdraw(held)).json.code).toBe("already_decided");
  });

  test("the history says who gave a tool, by name or by pattern", async () => {
    const id = await site.workflow();
    await site.reviewer.approve(await site.agent.propose(id, limits("deploy", { tools: ["deploy", "kb_*"] })));
    await site.agent.propose(id, relabel("Between"));
    await site.agent.propose(id, limits("deploy", {}));
    const revisionsOf = async (tool) =>
      (await site.agent.list(at(id, `/revisions?tool=${tool}`), 1)).map(({ revision }) => revision);
    expect([await revisionsOf("kb_search"), await revisionsOf("deploy"), await revisionsOf("kb%25")]).toEqual([
      [4, 2],
      [1],
      [],
    ]);
  });

  test("a confined token finds nothing of another workflow", async () => {
    const mine = await site.workflow();
    const theirs = await site.workflow({}, unique("a/b%2F é"));
    const held = await site.agent.propose(theirs, widening);
    const person = await site.caller("reviewer", [mine]);
    const answers = await Promise.all([
      ...["", "/bundle", "/receipt", "/revisions"].map((rest) => person.get(at(theirs, rest))),
      ...["", "/report"].map((rest) => person.get(`/v1/proposals/${held.id}${rest}`)),
      person.post(at(theirs, "/validate"), tightening),
      person.post("/v1/proposals", { workflow: theirs, ...tightening }),
      person.approve(held),
      person.reject(held),
    ]);
    expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([404]));
    expect((await person.list("/v1/workflows")).map(({ id }) => id)).toEqual([mine]);
    expect((await person.list("/v1/proposals")).map(({ workflow }) => workflow)).toEqual([mine]);
    expect(await person.list(`/v1/proposals?workflow=${encodeURIComponent(theirs)}`)).toEqual([]);
  });

  test("a large bundle is judged on a worker, with its numbers and keys as sent", async () => {
    const id = unique("large");
    const exact = '{"z":9007199254740993,"10":1.0,"__proto__":1e2}';
    const bundle = merge(release, { id, metadata: "EXACT", ...onNode("plan", { prompt: "é".repeat(100_000) }) });
    const first = await site.agent.post(
      "/v1/proposals",
      JSON.stringify({ workflow: id, bundle }).replace('"EXACT"', exact),
    );
    await site.reviewer.approve(first.json);
    const { structuredContent } = await site.agent.tool("workflow_patch_propose", { workflow: id, ...tightening });
    expect(structuredContent).toMatchObject({ status: "applied", revision: 2 });
    expect((await site.agent.tool("workflow_bundle_validate", { workflow: id })).structuredContent.valid).toBe(true);
    expect(first.text).toContain(exact);
    expect((await verifiedHistory(site.agent, id))[1].text).toContain(exact);
  });
});
