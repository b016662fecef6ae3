import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { addEvents } from "../../src/proposals/store/events.js";
import { Store } from "../../src/proposals/store/store.js";
import { edge } from "../support/cases.js";
import {
  at,
  change,
  describeStores,
  range,
  relabel,
  unique,
  verifiedHistory,
  widening,
  wideningWith,
} from "../support/store.js";

const idsOf = (items) => items.map(({ id }) => id);

describeStores((site) => {
  const csvOf = async (caller, filter) =>
    parse((await caller.get(`/v1/events?format=csv&${filter}`)).text, { columns: true, bom: true });

  /** Writes events as a replica with this clock would. */
  async function writeAt(times, event) {
    const store = await Store.open(site.location);
    await store.write({}, async (db) => {
      for (const time of times) await addEvents(db, [{ type: "workflow.active", summary: "", ...event, at: time }]);
    });
    await store.close();
  }

  test("each turn of a proposal is one event, and what changes nothing is none", async () => {
    const { agent, reviewer } = site;
    const id = await site.workflow();
    const note = "Claimed by the agent";
    const harmless = await agent.propose(id, { ...relabel("Say no"), note });
    await agent.post("/v1/proposals", { workflow: id, ...relabel("Say no") });
    const approved = await agent.propose(id, { ...widening, note });
    await agent.post("/v1/proposals", { workflow: id, ...widening });
    await reviewer.approve({ ...approved, review_hash: "old" });
    await reviewer.approve(approved, "For the night shift");
    const [rejected, withdrawn] = [await agent.propose(id, wideningWith(1)), await agent.propose(id, wideningWith(2))];
    for (const _ of range(2)) await Promise.all([reviewer.reject(rejected, "Too much"), agent.get(at(id))]);
    await agent.withdraw(withdrawn);
    await agent.propose(id, change(edge("plan", "nowhere")));

    const [, , ...events] = await agent.events(`workflow=${id}`);
    const of = ({ id: proposal, url }, more) => ({
      workflow: id,
      proposal,
      url,
      actor: agent.name,
      revision: null,
      approved_by: null,
      reason: null,
      findings: null,
      ...more,
    });
    const { findings, issued_at } = (await verifiedHistory(agent, id))[2].predicate;
    expect(events).toMatchObject([
      of(harmless, { type: "revision.applied", revision: 2, findings: [], summary: "Nodes changed: decline." }),
      of(approved, { type: "proposal.held", summary: approved.headline }),
      of(approved, {
        type: "revision.applied",
        revision: 3,
        approved_by: reviewer.name,
        reason: "For the night shift",
        findings,
        at: issued_at,
      }),
      of(rejected, { type: "proposal.held" }),
      of(withdrawn, { type: "proposal.held" }),
      of(rejected, { type: "proposal.rejected", actor: reviewer.name, reason: "Too much" }),
      of(withdrawn, { type: "proposal.withdrawn" }),
    ]);
    expect(JSON.stringify(events)).not.toContain(note);
  });

  test("a revision in the history has its event's summary, its note, and what it went back to", async () => {
    const id = await site.workflow();
    await site.reviewer.approve(await site.agent.propose(id, { ...widening, note: "For the night shift" }));
    await site.agent.propose(id, { revision: 1, base_revision: 2 });
    const revisions = await site.agent.list(at(id, "/revisions"));
    expect(revisions).toMatchObject([
      { summary: "Back to revision 1: Nodes changed: deploy; deploy loses page_oncall.", note: null, rollback_to: 1 },
      {
        summary: expect.stringContaining("can now use the tool page_oncall"),
        note: "For the night shift",
        rollback_to: null,
      },
      { summary: expect.stringMatching(/^A new bundle asks for/) },
    ]);
    const events = await site.agent.events(`workflow=${id}&type=revision.applied`);
    expect(events.map(({ summary }) => summary).reverse()).toEqual(revisions.map(({ summary }) => summary));
  });

  test("proposals are counted over all pages, under each filter", async () => {
    const [id, other] = [await site.workflow(), await site.workflow()];
    const [bot, confined] = [await site.caller("agent"), await site.caller("viewer", [id])];
    for (const index of range(3)) await bot.propose(id, wideningWith(index));
    await bot.propose(other, relabel("Say no"));
    const totalOf = async (query, caller = site.agent) => (await caller.read(`/v1/proposals?limit=1&${query}`)).total;
    const author = `author=${bot.name}`;
    const queries = [
      author,
      `${author}&status=pending`,
      `${author}&workflow=${other}`,
      `workflow=${id}`,
      `workflow=${id}&cursor=1`,
      "author=nobody",
    ];
    expect(await Promise.all(queries.map((query) => totalOf(query)))).toEqual([4, 3, 1, 4, 4, 0]);
    expect([await totalOf(author, confined), await totalOf(`workflow=${other}`, confined)]).toEqual([3, 0]);
  });

  test("the CSV has every event that matches, as a spreadsheet reads it, and no formula", async () => {
    const id = await site.workflow({}, `=${unique("sum")}`);
    const reasons = ['=1+1,"so"', "+1", "-2", "@owner, née", "\t=3", "  =4", "two\nlines", "a\rb"];
    for (const [index, reason] of reasons.entries())
      await site.reviewer.reject(await site.agent.propose(id, wideningWith(index)), reason);
    const { headers } = await site.agent.get("/v1/events?format=csv&type=key.changed");
    expect(headers.get("content-type")).toBe("text/csv; charset=utf-8");
    const rows = await csvOf(site.agent, `workflow=${encodeURIComponent(id)}&type=proposal.rejected`);
    expect(rows.map(({ reason }) => reason).reverse()).toEqual(
      reasons.map((reason, index) => (index < 6 ? `'${reason}` : reason)),
    );
    expect(rows[0]).toMatchObject({ workflow: `'${id}`, actor: site.reviewer.name, revision: "" });
    expect((await site.agent.get("/v1/events?format=csv&actor=nobody")).text).toMatch(
      /^id,at,type,.*,approved_by,reason\r\n$/,
    );
  });

  test("a long CSV is sent in parts, with each event once", async () => {
    const workflow = unique("long");
    await writeAt(
      range(1201).map(() => undefined),
      { workflow },
    );
    const { headers } = await site.agent.get(`/v1/events?format=csv&workflow=${workflow}`);
    expect(headers.get("transfer-encoding")).toBe("chunked");
    const listed = await site.agent.list(`/v1/events?workflow=${workflow}`);
    expect([listed.length, idsOf(await csvOf(site.agent, `workflow=${workflow}`))]).toEqual([
      1201,
      idsOf(listed).map(String),
    ]);
  });

  test("a confined token sees only its workflows' events, in pages and in the CSV", async () => {
    const ids = [await site.workflow(), await site.workflow(), await site.workflow()];
    await site.agent.propose(ids[0], relabel("Say no"));
    const confined = await site.caller("viewer", ids.slice(0, 2));
    const wanted = (await site.agent.events()).filter(({ workflow }) => ids.slice(0, 2).includes(workflow));
    expect([wanted.length, await confined.events("", 2)]).toEqual([5, wanted]);
    expect(await csvOf(confined, "")).toHaveLength(5);
    expect([await confined.events(`workflow=${ids[2]}`), await confined.events("type=token.added")]).toEqual([[], []]);
  });

  test.each([
    "since=yesterday",
    "until=2027-02-30",
    "type=proposal",
    "actor=%00",
    "format=xlsx",
    "format=csv&since=x",
    "workflow=",
  ])("?%s is 400", async (query) =>
    expect((await site.agent.get(`/v1/events?${query}`)).json).toMatchObject({ code: "malformed" }),
  );

  test("a line of the log says who asked, and about which workflow", async () => {
    const id = await site.workflow();
    await site.agent.tool("workflow_get", { workflow: id });
    const logged = () =>
      site.replicas[0]
        .log()
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line))
        .filter(({ workflow }) => workflow === id);
    await expect
      .poll(() => logged().map(({ route, actor }) => [route, actor]))
      .toEqual([
        ["/v1/proposals", site.agent.name],
        ["/v1/proposals/:id/approve", site.reviewer.name],
        ["/mcp", site.agent.name],
      ]);
  });

  // Last, since it leaves the store's latest time in the future.
  test("times filter truly, even after a clock has run far ahead", async () => {
    const workflow = unique("clock");
    const times = ["2091-01-01", "2091-01-02", "2099-01-01", "2091-01-03", "2091-01-02", "2099-01-02"].map(
      (day) => `${day}T12:00:00.000Z`,
    );
    await writeAt(times, { workflow });
    const all = await site.agent.events(`workflow=${workflow}`);
    expect(all.map((event) => event.at)).toEqual(times);
    for (const since of ["2000-01-01", ...times]) {
      for (const until of ["2000-01-01", ...times]) {
        const found = await site.agent.events(`workflow=${workflow}&since=${since}&until=${until.slice(0, 10)}`, 2);
        expect(found, `${since} to ${until}`).toEqual(all.filter((event) => event.at >= since && event.at <= until));
      }
    }
  });
});
