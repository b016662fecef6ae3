import { expect, test } from "vitest";
import { guarded, posting, stopped } from "../support/n8n-instance.js";
import { startProxy, TROUBLES } from "../support/proxy.js";
import { describeStores, range } from "../support/store.js";

describeStores(
  (site) => {
    test("publishings that queue behind a service that hangs share one time limit", async () => {
      const proxy = await startProxy(() => site.replicas[0].url);
      const { n8n, live } = await guarded(site, { url: proxy.url });
      const id = await live();
      proxy.trouble = TROUBLES.hang;
      // One after another, each with a limit of its own, these would outlast the test.
      const errors = await Promise.all(range(30).map(() => stopped(n8n.publish(id))));
      for (const { message } of errors) expect(message).toContain("it did not answer in 15 seconds");
    });

    test("a setting cannot slip in between the verdict on a publishing and n8n's record of it", async () => {
      const { n8n, approve } = await guarded(site);
      const id = n8n.create(posting("first"));
      await stopped(n8n.publish(id));
      await approve(id);
      let saving: Promise<Error>;
      n8n.beforeRecording = async () => {
        saving = stopped(n8n.save(id, { name: "Saved", settings: { callerPolicy: "any" } }));
        await expect.poll(() => n8n.rows.get(id).name).toBe("Saved");
      };
      await n8n.publish(id);
      expect((await saving).message).toContain("was published meanwhile");
      expect(n8n.rows.get(id).settings).toEqual({ callerPolicy: "none" });
    });

    test("but it is saved if the workflow has been unpublished again", async () => {
      const { n8n, live } = await guarded(site);
      const id = await live();
      n8n.rows.get(id).activeVersionId = null;
      expect((await n8n.save(id, { settings: { callerPolicy: "any" } })).settings).toEqual({ callerPolicy: "any" });
    });
  },
  { engines: ["SQLite"] },
);
