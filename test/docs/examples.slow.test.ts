import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { newKey } from "../../src/receipts/keys.js";
import { ROOT, runScript, scratch, startNode } from "../support/processes.js";
import { startProxy, TROUBLES } from "../support/proxy.js";
import { describeStores, serving, unique } from "../support/store.js";

const blog = JSON.parse(readFileSync("examples/blog/blog.bundle.json", "utf8"));

test("the host has under 45 lines", () => {
  expect(readFileSync("examples/host.ts", "utf8").trimEnd().split("\n").length).toBeLessThan(45);
});

describeStores(
  (site) => {
    /** Starts the host on a new copy of the blog, by way of a proxy. */
    async function host(publicKey = site.publicKey) {
      const id = unique("blog");
      await site.reviewer.approve(await site.agent.propose(id, { bundle: { ...blog, id } }));
      const { path } = scratch({ "key.pub": publicKey, token: `${(await site.caller("viewer", [id])).token}\n` });
      const proxy = await startProxy(() => site.replicas[0].url);
      const args = ["--import", "tsx", "examples/host.ts", id, path("key.pub"), path("token")];
      return { id, proxy, ...startNode(args, { cwd: ROOT, env: { PATCHGATE_URL: proxy.url } }) };
    }
    const patch = (name) => ({ patch: readFileSync(`examples/blog/${name}.json`, "utf8") });

    test("the host runs each revision and nothing that is held, outlives an outage, and stops once retired", async () => {
      const { id, proxy, said, ended } = await host();
      await expect.poll(() => said.stdout).toContain("revision 1");
      proxy.trouble = TROUBLES.badGateway;
      await site.agent.propose(id, patch("reword"));
      await site.agent.propose(id, patch("shortcut"));
      await expect.poll(() => said.stderr).toContain("Staying at revision 1.");
      proxy.trouble = undefined;
      await expect.poll(() => said.stdout).toContain("revision 2");
      await site.reviewer.setState(id, "retired");
      const stdout = `Running revision 1, approved by ${site.reviewer.name}.
Running revision 2, approved by no one, as it is harmless.
Stopping, since the workflow is retired.
`;
      expect(await ended).toMatchObject({ status: 0, stdout });
    });

    test("the host runs nothing that its key did not sign", async () => {
      const { said } = await host(newKey().publicLine);
      await expect.poll(() => said.stderr).toContain("None of the keys signed");
      expect(said.stdout).toBe("");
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
