import { once } from "node:events";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { merge, release } from "../support/cases.js";
import { at, describeStores, range, unique, widening } from "../support/store.js";

const MIB = 2 ** 20;
const padding = (mebibytes) => ({ metadata: { padding: "x".repeat(mebibytes * MIB) } });

/** Each node is a reason, and each reason names it. */
function withLongNames(id, length) {
  const name = (index) => `${index}-${"n".repeat(length)}`;
  const nodes = range(100).map((index) => [name(index), { ...release.workflow.nodes.plan, id: name(index) }]);
  return merge(release, { id, workflow: { nodes: Object.fromEntries(nodes) } });
}

describeStores((site, engine) => {
  /** Asks, and stops reading once it has the status. */
  async function stall(route) {
    const socket = connect(site.replicas[0].port, "127.0.0.1");
    onTestFinished(() => socket.destroy());
    socket.write(`GET ${route} HTTP/1.1\r\nhost: test\r\nauthorization: Bearer ${site.agent.token}\r\n\r\n`);
    await once(socket, "readable");
    return { socket, status: Number(String(socket.read(12)).slice(-3)) };
  }

  test.each([
    ["bundle", async () => at(await site.workflow(padding(15)), "/bundle")],
    [
      "proposal",
      async () => {
        const id = unique("release");
        return `/v1/proposals/${(await site.agent.propose(id, { bundle: merge(release, { id, ...padding(15) }) })).id}`;
      },
    ],
  ])("a large %s that is not being read takes up room, and gives it back", async (_name, makeRoute) => {
    const route = await makeRoute();
    const stalled = [];
    for (const _ of range(20)) stalled.push(await stall(route));
    // One caller's 200 MiB has room for 13, less any that the set-up has not given back yet.
    expect(stalled.map(({ status }) => status).join()).toMatch(/^(200,){10}.*(,503){7}$/);
    expect((await site.reviewer.get(route)).status).toBe(200);
    expect((await site.agent.propose(await site.workflow(), widening)).status).toBe("pending");
    for (const { socket } of stalled) socket.destroy();
    await expect.poll(async () => (await site.agent.get(route)).status).toBe(200);
  });

  test("those who wait on a large proposal hold none of it, and the service outlives their waking", async () => {
    await site.restart([], 1, ["--max-old-space-size=1024"]);
    const id = unique("release");
    const held = await site.agent.propose(id, { bundle: merge(release, { id, ...padding(15) }) });
    const waiting = range(150).map(() => stall(`/v1/proposals/${held.id}?wait=50`));
    await site.agent.read(`/v1/proposals/${held.id}?wait=1`);
    expect((await site.reviewer.reject(held)).status).toBe(200);
    expect(new Set((await Promise.all(waiting)).map(({ status }) => status))).toEqual(new Set([200, 503]));
    expect((await site.agent.get("/readyz")).status).toBe(200);
  });

  test("large items end a page early, and the pages still hold every one", async () => {
    const id = unique("release");
    const made = [];
    for (const length of [3500, 3501, 3502])
      made.unshift((await site.agent.propose(id, { bundle: withLongNames(id, length) })).id);
    expect((await site.agent.read(`/v1/proposals?workflow=${id}`)).items).toHaveLength(2);
    expect((await site.agent.list(`/v1/proposals?workflow=${id}`)).map((each) => each.id)).toEqual(made);
  });

  test.runIf(engine === "SQLite")("a change whose reports would be huge is refused, and not stored", async () => {
    const id = unique("release");
    const { status, json } = await site.agent.post("/v1/proposals", {
      workflow: id,
      bundle: withLongNames(id, 16_000),
    });
    expect([status, json.detail]).toEqual([413, expect.stringContaining("in parts")]);
    expect(await site.agent.list(`/v1/proposals?workflow=${id}`)).toEqual([]);
  });
});
