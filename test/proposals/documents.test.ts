import { describe, expect, test } from "vitest";
import { hashBundle } from "../../src/index.js";
import { add, edge, erase, merge, release, replace } from "../support/cases.js";
import { sample } from "../support/documents.js";
import {
  at,
  change,
  describeStores,
  relabel,
  tightening,
  unique,
  verifiedHistory,
  widening,
} from "../support/store.js";

const LABEL = "/workflow/nodes/decline/task_label";

describeStores((site) => {
  async function stored(bundle) {
    const id = unique(bundle.runtime);
    const first = await site.agent.propose(id, { bundle });
    expect(first.status).toBe("pending");
    await site.reviewer.approve(first);
    return id;
  }

  test.each(["salvor", "litany"])(
    "%s's files are proposed, held, approved, rolled back and verified",
    async (runtime) => {
      const { document, commented, raised, patchTo, file, line } = sample(runtime);
      const id = await stored(document);
      expect(await site.agent.read(at(id))).toMatchObject({ runtime, hash: hashBundle(document) });
      expect(await site.agent.propose(id, { patch: patchTo(commented) })).toMatchObject({ status: "applied" });

      const held = await site.agent.propose(id, { bundle: raised, base_revision: 2 });
      expect(held).toMatchObject({ status: "pending", reasons: [{ kind: "budget", location: { file, line } }] });
      await site.reviewer.approve(held);
      expect(await site.agent.propose(id, { revision: 1, base_revision: 3 })).toMatchObject({ status: "applied" });

      const history = await verifiedHistory(site.agent, id);
      expect(history.map(({ text }) => JSON.parse(text))).toEqual([document, commented, raised, document]);
      expect(history.map(({ predicate }) => predicate.runtime)).toEqual(Array(4).fill(runtime));
    },
  );

  test("two workflows with the same files share no fingerprint", async () => {
    const { document, raised, patchTo } = sample("salvor");
    const fingerprintIn = async (id) =>
      (await site.agent.propose(id, { patch: patchTo(raised) })).reasons[0].fingerprint;
    expect(await fingerprintIn(await stored(document))).not.toBe(await fingerprintIn(await stored(document)));
  });

  test("a workflow keeps its runtime", async () => {
    const [salvor, okbot] = [sample("salvor").document, sample("okbot").document];
    const id = unique("rivals");
    const [first, rival] = [
      await site.agent.propose(id, { bundle: salvor }),
      await site.agent.propose(id, { bundle: okbot }),
    ];
    await site.reviewer.approve(first);
    expect((await site.reviewer.approve(rival)).json.proposal).toMatchObject({ status: "conflict" });
    for (const bundle of [okbot, { ...release, id }]) {
      const { status, json } = await site.agent.post("/v1/proposals", { workflow: id, bundle, base_revision: 1 });
      expect([status, json.detail]).toEqual([400, expect.stringContaining("is salvor's")]);
    }
    expect(await site.agent.propose(id, { patch: [replace("", okbot)] })).toMatchObject({ status: "refused" });
    expect((await site.agent.post("/v1/proposals", { workflow: id, ...relabel("Hello") })).status).toBe(400);
    expect(await verifiedHistory(site.agent, id)).toHaveLength(1);
  });

  test("files that do not parse are never stored as a revision", async () => {
    const { document, withText, patchTo } = sample("okbot");
    const id = await stored(document);
    const broken = withText("[[[");
    expect(await site.agent.propose(id, { patch: patchTo(broken) })).toMatchObject({ status: "refused" });
    const { status, json } = await site.agent.post("/v1/proposals", { workflow: id, bundle: broken, base_revision: 1 });
    expect([status, json.errors]).toMatchObject([400, [{ pointer: "/bundle/files/okbot.toml", line: 1 }]]);
  });

  test("JSON Patch cannot give a stored bundle another id", async () => {
    const id = await site.workflow();
    for (const operation of [replace("/id", "other"), erase("/id")]) {
      expect(await site.agent.propose(id, { patch: [operation] })).toMatchObject({ status: "refused" });
    }
  });

  test("JSON Patch on an old base conflicts only where a value has changed, also while it waits", async () => {
    const id = await site.workflow();
    const propose = (...patch) => site.agent.propose(id, { patch, base_revision: 1 });
    const held = await propose(replace("/workflow/nodes/plan/capability_policy/tools/1", "curl"));
    expect([held.status, (await propose(replace(LABEL, "Say no"))).status]).toEqual(["pending", "applied"]);
    expect((await propose(replace(LABEL, "Refuse"))).status).toBe("conflict");
    expect((await propose(add("/workflow/nodes/deploy/prompt", "Ship it."))).status).not.toBe("conflict");
    await site.agent.propose(id, tightening);
    expect((await site.reviewer.approve(held)).json.proposal).toMatchObject({ status: "conflict" });
  });

  describe("a dry run", () => {
    const rows = (id) => [
      ["applied", relabel("Say no")],
      ["pending", widening],
      ["pending", { bundle: merge(release, { id, policy: { autonomy_tier: "act_auto" } }) }],
      ["refused", change(edge("plan", "nowhere"))],
      ["refused", { patch: [replace("/workflow/nodes", 5)] }],
      ["unchanged", { patch: [] }],
    ];

    test.each(["agent", "reviewer"])("tells the %s what its proposal then gets, and stores nothing", async (role) => {
      for (const index of rows("").keys()) {
        const id = await site.workflow();
        const [forAnAgent, body] = rows(id)[index];
        const { would_be } = (await site[role].post(at(id, "/validate"), body)).json;
        expect(await site.agent.list(`/v1/proposals?workflow=${id}`)).toHaveLength(1);
        expect(would_be).toBe((await site[role].propose(id, { ...body, base_revision: 1 })).status);
        if (role === "agent") expect(would_be).toBe(forAnAgent);
      }
    });

    test("of a workflow that does not exist is held for a document, and not found for a patch", async () => {
      const route = at(unique("absent"), "/validate");
      expect((await site.agent.post(route, { bundle: sample("okbot").document })).json.would_be).toBe("pending");
      expect((await site.agent.post(route, relabel("Say no"))).status).toBe(404);
    });

    test("reads a patch that an MCP client sent as text", async () => {
      const workflow = await site.workflow();
      const { patch } = relabel("Say no");
      for (const sent of [JSON.stringify(patch), { ...patch, operations: JSON.stringify(patch.operations) }]) {
        const { structuredContent } = await site.agent.tool("workflow_patch_validate", { workflow, patch: sent });
        expect(structuredContent.would_be).toBe("applied");
      }
    });

    test("says that a widening would be held, over HTTP and MCP", async () => {
      const id = await site.workflow();
      const { content, structuredContent } = await site.agent.tool("workflow_patch_validate", {
        workflow: id,
        ...widening,
      });
      expect(structuredContent.would_be).toBe("pending");
      for (const { text } of [content[0], await site.agent.post(at(id, "/validate?format=text"), widening)]) {
        expect(text).toMatch(/^It would be held/);
        expect(text).not.toContain("Rejected");
      }
    });
  });

  describe("workflow_get", () => {
    const get = (workflow, args = {}, caller = site.agent) => caller.tool("workflow_get", { workflow, ...args });

    test("reads the prompt that a patch then edits, of any revision", async () => {
      const id = await site.workflow();
      const pointer = "/workflow/nodes/plan/prompt";
      const { structuredContent: read, content } = await get(id, { pointer });
      const { prompt } = release.workflow.nodes.plan;
      expect(read).toEqual({ workflow: id, runtime: "harn", revision: 1, pointer, value: prompt });
      expect(content[0].text).toContain(prompt);

      const patch = [replace(pointer, `${read.value} Be brief.`)];
      await site.agent.tool("workflow_patch_propose", { workflow: id, patch, base_revision: read.revision });
      expect((await get(id, { pointer })).structuredContent).toMatchObject({ revision: 2, value: patch[0].value });
      expect((await get(id, { revision: 1 })).structuredContent.value).toEqual({ ...release, id });
    });

    test("refuses what is not there, and what the token may not see", async () => {
      const id = await site.workflow();
      const answers = await Promise.all([
        ...["/absent", "/workflow/constructor", "workflow", 5].map((pointer) => get(id, { pointer })),
        get(id, { revision: 2 }),
        get(id, { offset: -1 }),
        get(id, {}, await site.caller("agent", ["other"])),
      ]);
      expect(answers.map(({ isError }) => isError)).toEqual(answers.map(() => true));
      expect((await get(id, {}, await site.caller("agent", [id]))).isError).toBeFalsy();
    });

    test("gives a large document in parts that add up to it, even when all are asked for at once", async () => {
      const metadata = {
        text: 'a "quoted" 😀 line\n'.repeat(9000),
        "pages/~": ["x".repeat(15_000), "y".repeat(30_000)],
        many: Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`${index}`.padEnd(1200, "k"), index])),
      };
      const id = await site.workflow({ metadata });

      async function whole(pointer) {
        const pages = [];
        while (pages.length === 0 || "next_offset" in pages.at(-1)) {
          const offset = pages.at(-1)?.next_offset;
          const { content, structuredContent } = await get(id, { pointer, offset });
          expect(content[0].text.length + JSON.stringify(structuredContent).length).toBeLessThan(40_000);
          pages.push(structuredContent);
        }
        if ("value" in pages[0]) return pages[0].value;
        if ("excerpt" in pages[0]) return pages.map(({ excerpt }) => excerpt).join("");
        const keyOf = (part) => part.split("/").at(-1).replaceAll("~1", "/").replaceAll("~0", "~");
        const entries = pages.flatMap(({ parts }) => parts).map(async (part) => [keyOf(part), await whole(part)]);
        return Object.fromEntries(await Promise.all(entries));
      }
      expect(await whole("/metadata")).toEqual({ ...metadata, "pages/~": { ...metadata["pages/~"] } });
    });
  });
});
