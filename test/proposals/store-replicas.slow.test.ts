import { expect, test } from "vitest";
import { validatePatch } from "../../src/index.js";
import { Store } from "../../src/proposals/store/store.js";
import { verdictIn } from "../support/cases.js";
import { at, callerAt, describeStores, limits, relabel, tightening, widening } from "../support/store.js";

// A replica judges against what the store holds now, whoever put it there.

const untightening = limits("plan", {});
const SIZES = [
  ["small", {}],
  ["large enough for a worker", { metadata: { padding: "x".repeat(100_000) } }],
] as const;

describeStores(
  (site) => {
    const agentAt = (replica) => callerAt(() => site.replicas[replica].url, site.agent.token);
    const dryRun = async (replica, id, body, view = "verdict") =>
      (await agentAt(replica).post(at(id, `/validate?view=${view}`), body)).json;

    async function inStore(work) {
      const store = await Store.open(site.location);
      return store.write({}, work).finally(() => store.close());
    }

    test.each(SIZES)("a replica judges against what another has just applied: %s", async (_size, edit) => {
      const id = await site.workflow(edit);
      expect((await dryRun(0, id, untightening)).verdict).toBe("accepted");
      expect((await agentAt(0).propose(id, untightening)).status).toBe("unchanged");
      expect((await agentAt(1).propose(id, tightening)).status).toBe("applied");
      expect((await dryRun(0, id, untightening)).verdict).toBe("widened");
      expect((await agentAt(0).propose(id, untightening)).status).toBe("pending");
    });

    test.each(SIZES)("a revision's number may come to mean another bundle: %s", async (_size, edit) => {
      const id = await site.workflow(edit);
      const backup = await inStore((db) =>
        db.selectFrom("workflows").selectAll().where("id", "=", id).executeTakeFirstOrThrow(),
      );
      await agentAt(0).propose(id, relabel("Lost"));
      expect((await dryRun(0, id, untightening)).verdict).toBe("accepted");
      await inStore(async (db) => {
        const { seq: _seq, ...head } = backup;
        await db.updateTable("workflows").set(head).where("id", "=", id).execute();
        await db.deleteFrom("revisions").where("workflow", "=", id).where("revision", "=", 2).execute();
      });
      expect(await agentAt(1).propose(id, tightening)).toMatchObject({ status: "applied", revision: 2 });
      expect((await dryRun(0, id, untightening)).verdict).toBe("widened");
      expect((await agentAt(0).propose(id, untightening)).status).toBe("pending");
    });

    test.each(SIZES)("a dry run answers as the patch does with its bundle, every time: %s", async (_size, edit) => {
      const id = await site.workflow(edit);
      const bundle = (await site.agent.get(at(id, "/bundle"))).text;
      for (const view of ["verdict", "full", "brief", "verdict"] as const) {
        for (const body of [widening, tightening, widening]) {
          expect(await dryRun(0, id, body, view)).toEqual({
            ...validatePatch({ bundle, ...body }, { view }),
            would_be: body === widening ? "pending" : "applied",
            earlier_reasons: [],
          });
        }
      }
    });

    test("a bundle is hidden from a token for other workflows", async () => {
      const id = await site.workflow();
      const stranger = await site.caller("agent", ["another"]);
      for (const replica of [0, 1]) await dryRun(replica, id, widening);
      expect((await stranger.post(at(id, "/validate"), widening)).status).toBe(404);
    });

    test("a proposal's report has the verdict view too", async () => {
      const { id } = await site.agent.propose(await site.workflow(), widening);
      const inView = (view) => site.agent.read(`/v1/proposals/${id}/report?view=${view}`);
      expect(await inView("verdict")).toEqual(verdictIn(await inView("full")));
    });
  },
  { replicas: 2 },
);
