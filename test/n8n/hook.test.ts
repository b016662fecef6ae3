import { readFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { add, after, change, edited, node, rename } from "../support/n8n.js";
import { FIRED, guarded, Instance, OWNER, posting, stopped } from "../support/n8n-instance.js";
import { startProxy, TROUBLES } from "../support/proxy.js";
import { at, describeStores } from "../support/store.js";

const HARMLESS = posting("first", { notes: "Posts once" });
const WIDER = posting("second");
const PUT = { publishes: true };
const graphIn = ({ nodes, connections }) => ({ nodes, connections });

test("the built hook needs nothing but Node", () => {
  const required = [...readFileSync("dist/n8n-hook.cjs", "utf8").matchAll(/\brequire\("(.*?)"\)/g)];
  expect(required.length).toBeGreaterThan(0);
  expect(required.filter(([, name]) => !name.startsWith("node:"))).toEqual([]);
});

describeStores(
  (site) => {
    const service = () => site.replicas[0].url;

    describe("publishing", () => {
      test("is held with what to do and the link last, and goes through once approved", async () => {
        const { n8n, pending, approve } = await guarded(site);
        const id = n8n.create(posting("first"));
        const error = await stopped(n8n.publish(id));
        const [{ headline, url, note }] = await pending(id);
        expect(error).toMatchObject({
          message: `patchgate held this change for a reviewer, so it is not published. ${headline} Once it is approved, publish it again. The review is at ${url}`,
          httpStatusCode: 400,
          errorCode: 400,
        });
        expect(note).toBe(`Publishing "Orders" in n8n, version ${n8n.rows.get(id).versionId}, by ${OWNER}.`);
        await approve(id);
        expect(n8n.published(id)).toBeUndefined();
        await n8n.publish(id);
        expect(n8n.published(id)).toEqual(graphIn(posting("first")));
      });

      test("a widening leaves what is published, and a harmless change is stored as n8n stores it", async () => {
        const { n8n, live } = await guarded(site);
        const id = await live();
        expect((await stopped(n8n.save(id, WIDER, PUT))).message).toContain("was published goes on running");
        expect(n8n.published(id)).toEqual(graphIn(posting("first")));
        await n8n.save(id, HARMLESS, PUT);
        expect(n8n.published(id)).toEqual(graphIn(HARMLESS));
        expect(await site.agent.read(at(`n8n-${id}`, "/bundle"))).toEqual({ ...HARMLESS, active: true });
      });

      test("an old version is judged, and not the draft", async () => {
        const { n8n, live, approve } = await guarded(site);
        const id = await live();
        const first = n8n.rows.get(id).versionId;
        await stopped(n8n.save(id, WIDER, PUT));
        await approve(id);
        await n8n.publish(id);
        expect((await stopped(n8n.publish(id, first))).message).toMatch(/from \S+second to \S+first/);
      });

      test("a rejected change comes back with the reviewer's reason, and a retired workflow takes none", async () => {
        const { n8n, live, pending } = await guarded(site);
        const id = await live();
        await stopped(n8n.save(id, WIDER, PUT));
        await site.reviewer.reject((await pending(id))[0], "Not that path");
        expect((await stopped(n8n.publish(id))).message).toContain('before. Their reason was "Not that path".');
        await site.reviewer.setState(`n8n-${id}`, "retired");
        const { message } = await stopped(n8n.save(id, HARMLESS, PUT));
        expect(message).toMatch(/^patchgate refused this change.* was retired.* More is at https:\S+$/);
      });

      test("is proposed again if another revision lands between its two requests", async () => {
        const proxy = await startProxy(service);
        const { n8n, live, proposals } = await guarded(site, { url: proxy.url });
        const id = await live();
        proxy.trouble = async ({ method }, _outgoing, passOn) => {
          if (method === "POST") {
            proxy.trouble = undefined;
            await site.agent.propose(`n8n-${id}`, { patch: [{ op: "replace", path: "/name", value: "Other" }] });
          }
          passOn();
        };
        await n8n.save(id, HARMLESS, PUT);
        expect((await proposals(id)).map(({ status }) => status)).toEqual([
          "applied",
          "conflict",
          "applied",
          "applied",
        ]);
      });

      test("a node's name cannot put markup in the editor's notice", async () => {
        const name = '<a href="https://evil.example.test">Review</a> &#x202e;&rlm; R&D <!--';
        const { n8n, live } = await guarded(site);
        const id = await live(posting("first", {}, name));
        const { message } = await stopped(n8n.save(id, posting("second", {}, name), PUT));
        expect(message).toContain("Review\\u003c/a> \\u0026#x202e;\\u0026rlm; R&D \\u003c!--");
        expect(message).not.toContain("<");
      });
    });

    describe("settings", () => {
      test.each([
        ["alone", {}, {}],
        ["with a draft", graphIn(WIDER), {}],
        ["with a version to publish", graphIn(HARMLESS), PUT],
      ])("a wider one, %s, is saved only once approved", async (_how, graph, options) => {
        const { n8n, live, approve } = await guarded(site);
        const id = await live();
        const save = () => n8n.save(id, { ...graph, settings: { callerPolicy: "any" } }, options);
        expect((await stopped(save())).message).toMatch(/are not saved\. Any workflow can now call this one\. Once/);
        expect(n8n.rows.get(id).settings).toEqual({ callerPolicy: "none" });
        await approve(id);
        const answer = await save();
        expect([answer.settings, n8n.rows.get(id).settings]).toEqual(Array(2).fill({ callerPolicy: "any" }));
      });

      test("a harmless one is saved at once, and any of an unpublished workflow with no asking", async () => {
        const { n8n, live, proposals } = await guarded(site);
        const [published, unpublished] = [await live(), n8n.create(WIDER)];
        for (const [id, settings] of [
          [published, { callerPolicy: "none", timezone: "Europe/Paris" }],
          [unpublished, { callerPolicy: "any" }],
        ]) {
          const answer = await n8n.save(id, { settings });
          expect(answer.settings).toEqual(settings);
          expect(n8n.rows.get(id)).toEqual(answer);
        }
        expect(await proposals(unpublished)).toEqual([]);
      });

      test("saves that race are each answered truly", async () => {
        const { n8n, live } = await guarded(site);
        const ids = [await live(), await live()];
        const wishes = [{ callerPolicy: "any" }, { timezone: "UTC" }, { callerPolicy: "any" }];
        const saves = wishes.flatMap((settings) => ids.map((id) => n8n.save(id, { settings })));
        const passed = (await Promise.allSettled(saves)).map(({ status }) => status === "fulfilled");
        expect(passed).toEqual([false, false, true, true, false, false]);
        for (const id of ids) expect(n8n.rows.get(id).settings).toEqual({ callerPolicy: "none", timezone: "UTC" });
      });

      test("those of one workflow are not judged with another, which the same request publishes", async () => {
        const beforeJudging = vi.fn();
        const { n8n, live } = await guarded(site, { earlierHook: { workflow: { activate: [beforeJudging] } } });
        const settings = { callerPolicy: "any" };
        const [id, open] = [await live(), await live({ ...posting("first"), settings })];
        beforeJudging.mockImplementationOnce(() => n8n.publish(open));
        await stopped(n8n.save(id, { settings }));
        expect(n8n.rows.get(id).settings).toEqual({ callerPolicy: "none" });
      });

      test("a request that publishes twice does not write its own again, over later ones", async () => {
        const { n8n, live } = await guarded(site);
        const id = await live();
        n8n.beforeRecording = vi.fn().mockImplementationOnce(async () => {
          await n8n.save(id, { settings: { timezone: "Europe/Paris" } });
          await n8n.publish(id);
        });
        await n8n.save(id, { settings: { timezone: "UTC" } });
        expect(n8n.rows.get(id).settings.timezone).toBe("Europe/Paris");
      });

      test("one that was written past the hooks holds the next publishing", async () => {
        const { n8n, live } = await guarded(site);
        const id = await live();
        n8n.rows.get(id).settings.availableInMCP = true;
        expect((await stopped(n8n.publish(id))).message).toContain("MCP clients can now");
      });
    });

    describe("a draft", () => {
      test.each([
        ["manual"],
        ["cli"],
        ["evaluation"],
        ["retry"],
        ["integrated"],
        ["unheard of"],
        ["webhook", "instance_ai"],
      ])("in the mode %s is held if it widens, and runs unproposed if it is harmless", async (mode, source) => {
        const { n8n, live, pending, proposals, approve } = await guarded(site);
        const id = await live();
        const run = () => n8n.run(id, mode, undefined, source);
        await n8n.save(id, HARMLESS);
        await run();
        expect(await proposals(id)).toHaveLength(1);
        await n8n.save(id, WIDER);
        const { message } = await stopped(run());
        const [{ headline, url }] = await pending(id);
        expect(message).toContain(
          `does not run. ${headline} Once it is approved, run it again. The review is at ${url}`,
        );
        await approve(id);
        await run();
        expect(await site.agent.read(at(`n8n-${id}`, "/bundle"))).toEqual({ ...WIDER, active: true });
      });

      test("of a new workflow needs one approval to run, and another to be switched on", async () => {
        const { n8n, approve } = await guarded(site);
        const id = n8n.create(WIDER);
        await stopped(n8n.run(id, "manual"));
        await approve(id);
        await n8n.run(id, "manual");
        expect((await stopped(n8n.publish(id))).message).toContain("The workflow is switched on");
      });

      test("is known with the key that an evaluation adds to its trigger, which on another node is a change", async () => {
        const { n8n, live } = await guarded(site);
        const tested = edited(posting("first"), add(node("Rows", "evaluationTrigger@4.7")));
        const forcing = (name) => edited(tested, change(name, { forceCustomOperation: { operation: "getRows" } }));
        const id = await live(tested);
        await n8n.run(id, "evaluation", forcing("Rows"));
        await n8n.save(id, forcing("Step"));
        expect((await stopped(n8n.run(id, "manual"))).message).toContain("from editing Step");
      });

      test("cannot pass for the published version by changing only a node named __proto__", async () => {
        const { n8n, live } = await guarded(site);
        const named = (document) => edited(document, rename("Step", "__proto__"));
        const id = await live(named(posting("first")));
        await n8n.save(id, named(WIDER));
        expect((await stopped(n8n.run(id, "manual"))).message).toContain("__proto__ changes its URL");
      });

      test("that is saved over as it starts is still judged, and one that was published is not", async () => {
        const { n8n, live, approve, pending } = await guarded(site);
        const id = await live();
        await n8n.save(id, posting("third"));
        await stopped(n8n.save(id, WIDER, PUT));
        await approve(id);
        await n8n.publish(id);
        expect((await stopped(n8n.run(id, "integrated", posting("third")))).message).toMatch(/to \S+third/);
        await n8n.run(id, "integrated", posting("first"));
        expect(await pending(id)).toEqual([]);
      });

      test("any other graph runs only if it is harmless, and is never proposed", async () => {
        const { n8n, live, proposals } = await guarded(site);
        const id = await live();
        await n8n.run(id, "retry", HARMLESS);
        expect((await stopped(n8n.run(id, "retry", WIDER))).message).toMatch(/neither the published .* to \S+second/);
        const forOneRun = n8n.create(WIDER);
        n8n.rows.get(forOneRun).isArchived = true;
        await stopped(n8n.run(forOneRun, "chat"));
        await stopped(n8n.run(undefined, "manual", WIDER));
        expect([await proposals(id), await proposals(forOneRun)]).toMatchObject([{ length: 1 }, []]);
      });

      test("does not run while n8n's database fails, and is judged again once it is back", async () => {
        const { n8n, live } = await guarded(site);
        const id = await live();
        await n8n.save(id, HARMLESS);
        const failing = vi.spyOn(n8n.repository, "findOne").mockRejectedValue(new Error("Connection lost"));
        expect((await stopped(n8n.run(id, "integrated"))).message).toBe("Connection lost");
        failing.mockRestore();
        await n8n.run(id, "integrated");
      });

      test("runs where PATCHGATE_N8N_DRAFTS=run, and is still not published", async () => {
        const { n8n, live } = await guarded(site, { env: { PATCHGATE_N8N_DRAFTS: "run" } });
        const id = await live();
        await n8n.save(id, WIDER);
        await n8n.run(id, "manual");
        await stopped(n8n.publish(id));
        expect(n8n.log).toEqual([expect.stringContaining("guards publishing, and lets drafts run")]);
      });
    });

    describe("a published workflow", () => {
      test("never asks patchgate, and a trigger's run does not even read the database", async () => {
        const proxy = await startProxy(service);
        const { n8n, live } = await guarded(site, { url: proxy.url });
        const id = await live();
        await n8n.save(id, edited(posting("first"), after("Step", node("Other", "uninstalled.node"))));
        proxy.trouble = TROUBLES.hang;
        proxy.requests.length = n8n.queries.length = 0;
        for (const mode of ["webhook", "trigger", "error"]) await n8n.run(id, mode, n8n.published(id));
        await n8n.run(id, "webhook", n8n.published(id), "user");
        expect(n8n.queries).toEqual([]);
        for (const mode of ["integrated", "chat", "retry", "manual"]) await n8n.run(id, mode, n8n.published(id));
        // Inline, with its caller's id or with one of its own.
        for (const inlineId of [id, "elsewhere"]) await n8n.run(inlineId, "integrated", WIDER);
        const likeTheDraft = edited(posting("first"), after("Step", node("Other", "noOp")));
        await n8n.run(id, "integrated", likeTheDraft);
        expect(proxy.requests).toEqual([]);
      });

      test("as a sub-workflow costs one small query, if it has no draft", async () => {
        const { n8n, live } = await guarded(site);
        const id = await live();
        n8n.rows.get(id).updatedAt = new Date(0);
        n8n.queries.length = 0;
        await n8n.run(id, "integrated");
        expect(n8n.queries).toEqual(["summary"]);
      });
    });

    test.each(Object.keys(TROUBLES).filter((name) => name !== "hang"))(
      "when the service's answer is %s, nothing changes and no draft runs, until it is back",
      async (trouble) => {
        const proxy = await startProxy(service);
        const { n8n, live } = await guarded(site, { url: proxy.url });
        const id = await live();
        proxy.trouble = TROUBLES[trouble];
        const attempts = [
          () => n8n.save(id, { settings: { timezone: "UTC" } }),
          () => n8n.save(id, graphIn(HARMLESS)).then(() => n8n.run(id, "manual")),
          () => n8n.publish(id),
        ];
        for (const attempt of attempts)
          expect((await stopped(attempt())).message).toMatch(/^patchgate could not judge/);
        expect([n8n.published(id), n8n.rows.get(id).settings]).toEqual([graphIn(posting("first")), WIDER.settings]);
        proxy.trouble = undefined;
        for (const attempt of attempts) await attempt();
      },
    );

    describe("at the start", () => {
      /** An n8n with a workflow that was published before there was a hook. */
      async function restarted(options, prepare?) {
        const n8n = new Instance();
        const id = n8n.create(posting("first"));
        await n8n.publish(id);
        await n8n.save(id, WIDER);
        prepare?.(n8n);
        await n8n.start({ url: service(), token: site.agent.token, ...options });
        for (const mode of ["webhook", "integrated", "chat"]) await n8n.run(id, mode, n8n.published(id));
        return { n8n, id };
      }

      test("the log says whom it asks, as whom", async () => {
        const { n8n } = await restarted({ version: "3.0.0" });
        expect(n8n.log).toEqual([`patchgate guards publishing and drafts, as ${site.agent.name} at ${service()}`]);
      });

      test.each([
        ["no URL", { env: { PATCHGATE_URL: undefined } }, "PATCHGATE_URL is not set"],
        ["a URL with no scheme", { url: "gate:8787" }, "PATCHGATE_URL is no URL"],
        ["a URL with a password", { url: "http://n8n:secret@127.0.0.1" }, "PATCHGATE_URL takes no password."],
        ["no token's file", { env: { PATCHGATE_TOKEN_FILE: "" } }, "PATCHGATE_TOKEN_FILE is not set"],
        ["a missing file", { env: { PATCHGATE_TOKEN_FILE: "absent.token" } }, "Cannot read absent.token"],
        ["an empty file", { token: "\n" }, "holds no token"],
        ["a wrong token", { token: "secret" }, "does not know the token"],
      ])("%s is in the log, and nothing is published", async (_what, options, cause) => {
        const { n8n, id } = await restarted(options);
        expect(n8n.log).toEqual([expect.stringContaining(cause)]);
        expect(n8n.log[0]).not.toContain("secret");
        for (const action of [() => n8n.publish(id), () => n8n.run(id, "manual")]) {
          expect((await stopped(action())).message).toContain(cause);
        }
      });

      test.each([
        ["viewer", null, "cannot propose"],
        ["reviewer", null, "whoever reads it in n8n can approve"],
        ["agent", ["blog"], "is confined to blog"],
      ])("so is a token of the role %s for the workflows %j", async (role, workflows, cause) => {
        const { n8n, id } = await restarted({ token: (await site.caller(role, workflows)).token });
        expect(n8n.log).toEqual([expect.stringContaining(cause)]);
        await stopped(n8n.publish(id));
      });

      test("a token is read anew each time, however Windows saved it", async () => {
        const { n8n, id } = await restarted({ token: "ended" });
        n8n.writeToken(Buffer.from(`\ufeff${site.agent.token}\r\n`, "utf16le"));
        expect((await stopped(n8n.publish(id))).message).toContain("held this change");
      });

      test("a mistyped PATCHGATE_N8N_DRAFTS holds drafts", async () => {
        const { n8n, id } = await restarted({ env: { PATCHGATE_N8N_DRAFTS: "true" } });
        expect(n8n.log[0]).toContain("so true is taken for hold");
        await stopped(n8n.run(id, "manual"));
      });

      test("behind another hook file, it says so, and does not lose a setting silently", async () => {
        const { n8n, id } = await restarted({ earlierHook: { workflow: { update: [async () => {}] } } });
        expect(n8n.log[0]).toContain("must come first in EXTERNAL_HOOK_FILES");
        expect((await stopped(n8n.save(id, { settings: { callerPolicy: "any" } }))).message).toContain("first in");
        expect(n8n.rows.get(id).settings).toEqual(WIDER.settings);
      });

      const withoutHistory = ({ repository }) => {
        const error = Object.assign(new Error("No metadata"), { name: "EntityMetadataNotFoundError" });
        repository.manager.find = () => Promise.reject(error);
      };

      test.each([
        ["n8n 1.123.81 is older than", { version: "1.123.81" }],
        ["n8n 2.9.0 is older than", { version: "2.9.0" }],
        ["n8n 2.40.7 is older than", { version: "2.40.7" }],
        ...FIRED.slice(1).map((name) => [`does not fire ${name}`, { fired: FIRED.filter((each) => each !== name) }]),
        ["its database has another shape", {}, withoutHistory],
      ])("an n8n that differs publishes nothing, even with no hook: %s", async (cause, options, prepare) => {
        const { n8n, id } = await restarted(options, prepare);
        expect(n8n.log).toEqual([expect.stringContaining(cause)]);
        for (const action of [() => n8n.publish(id), () => n8n.save(id, HARMLESS, PUT)]) {
          expect((await stopped(action())).message).toBe(n8n.log[0]);
        }
        expect(n8n.published(id)).toEqual(graphIn(posting("first")));
      });

      test("a worker that learns of another database in its first run lets production go on, and no draft", async () => {
        const error = Object.assign(new Error("No such column"), { name: "EntityPropertyNotFoundError" });
        const { n8n, id } = await restarted({ saysReady: false }, ({ repository }) => {
          repository.findOne = () => Promise.reject(error);
        });
        expect(n8n.log).toEqual([expect.stringContaining("its database has another shape")]);
        expect((await stopped(n8n.run(id, "manual"))).message).toBe(n8n.log[0]);
      });
    });
  },
  { engines: ["SQLite"] },
);
