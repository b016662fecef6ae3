import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newKey } from "../../src/receipts/keys.js";
import { runScript } from "../support/processes.js";
import { at, describeStores, serving, unique } from "../support/store.js";

const blog = JSON.parse(readFileSync("examples/blog/blog.bundle.json", "utf8"));

test("the host has under 40 lines", () => {
  expect(readFileSync("examples/host.ts", "utf8").trimEnd().split("\n").length).toBeLessThan(40);
});

describeStores(
  (site) => {
    /** Starts the host with a patch to a new copy of the blog. */
    async function host(patch, publicKey = site.publicKey) {
      const id = unique("blog");
      await site.reviewer.approve(await site.agent.propose(id, { bundle: { ...blog, id } }));
      const keyFile = join(site.folder, `${id}.pub`);
      writeFileSync(keyFile, publicKey);
      const env = { PATCHGATE_URL: site.replicas[0].url, AGENT_TOKEN: site.agent.token };
      const ended = runScript("examples/host.ts", [id, `examples/blog/${patch}.json`, keyFile], env);
      async function held() {
        const pending = () => site.reviewer.list(`/v1/proposals?status=pending&workflow=${id}`);
        await expect.poll(pending).toHaveLength(1);
        return (await pending())[0];
      }
      return { id, ended, held };
    }

    test("the host waits for an approval, and prints the bundle that it verified", async () => {
      const { id, ended, held } = await host("shortcut");
      const proposal = await held();
      await site.reviewer.approve(proposal);
      expect(await ended).toEqual({
        status: 0,
        stdout: `${(await site.agent.get(at(id, "/bundle?revision=2"))).text}\n`,
        stderr: `Held: ${proposal.headline}\nA person decides at ${proposal.url}\nVerified: revision 2, approved by ${site.reviewer.name}.\n`,
      });
    });

    test("the host needs no person for a harmless patch", async () => {
      const { status, stdout } = await (await host("reword")).ended;
      expect([status, JSON.parse(stdout).workflow.nodes.draft.prompt]).toEqual([0, "Write a short post."]);
    });

    test("the host prints no bundle once a person rejects, and gives their reason", async () => {
      const { ended, held } = await host("shortcut");
      await site.reviewer.reject(await held(), "Every post is read first");
      const stderr = expect.stringContaining("Not applied (rejected): Every post is read first");
      expect(await ended).toEqual({ status: 1, stdout: "", stderr });
    });

    test("the host prints no bundle that its key did not sign", async () => {
      const { ended } = await host("reword", newKey().publicLine);
      expect(await ended).toEqual({
        status: 1,
        stdout: "",
        stderr: expect.stringContaining("None of the keys signed"),
      });
    });

    test("the agent takes a rejection to an accepted patch", async () => {
      const { url } = await serving(["--store", await site.newLocation()]);
      const { status, stdout } = await runScript("examples/agent.ts", [], { PATCHGATE_URL: url });
      expect(status).toBe(0);
      expect(stdout).toMatch(/^check-spelling: widened\n {2}publish can now run without review.*: accepted\n$/s);
    });
  },
  { engines: ["SQLite"] },
);
