import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { newKey, signingKeyOf } from "../../src/receipts/keys.js";
import { signReceipt } from "../../src/receipts/receipt.js";
import { edge, fixtureText, release } from "../support/cases.js";
import { CLI, scratch, startNode } from "../support/processes.js";
import { startProxy, TROUBLES } from "../support/proxy.js";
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

describeStores(
  (site) => {
    /** A folder with the agent's token and the public key, and a proxy before the service. */
    async function desk(files = {}) {
      const folder = scratch({ token: `${site.agent.token}\n`, "key.pub": site.publicKey, ...files });
      const proxy = await startProxy(() => site.replicas[0].url);
      const env = { PATCHGATE_URL: proxy.url, PATCHGATE_TOKEN_FILE: "token" };
      const start = (...args) => startNode([CLI, ...args], { cwd: folder.folder, env });
      const read = (name) => existsSync(folder.path(name)) && readFileSync(folder.path(name), "utf8");
      /** Has the proxy answer each route that matches with what `edit` makes of the real answer. */
      function alter(pattern, edit) {
        proxy.trouble = async (incoming, outgoing, passOn) => {
          if (!pattern.test(incoming.url)) return passOn();
          const { text } = await site.agent.get(incoming.url.replace(/^.*?\/v1/, "/v1"));
          outgoing.end(await edit(text));
        };
      }
      return {
        ...folder,
        proxy,
        alter,
        start,
        ask: (...args) => start(...args).ended,
        pulled: () => ["out.json", "out.json.receipt.json"].map(read),
      };
    }
    const pendingIn = async (id) => {
      const pending = () => site.agent.list(`/v1/proposals?status=pending&workflow=${id}`);
      await expect.poll(pending).toHaveLength(1);
      return (await pending())[0];
    };

    describe("propose", () => {
      test("prints the status, the headline and the link, and exits by the status", async () => {
        const id = await site.workflow();
        const { ask } = await desk({
          "label.yaml": stringify(relabel("Say no").patch),
          "wide.json": widening.patch,
          "broken.json": change(edge("plan", "nowhere")).patch,
          "whole.json": { ...release, id, name: "Other" },
        });
        const propose = (...args) => ask("propose", id, ...args);
        expect(await propose("--patch", "label.yaml")).toMatchObject({
          status: 0,
          stdout: expect.stringMatching(/^applied: .*\nIt is revision 2.\nhttps:/),
        });
        const { status, stdout } = await propose("--patch", "wide.json", "--note", "For the night shift");
        const held = await pendingIn(id);
        expect([status, stdout, held.note]).toEqual([
          3,
          `pending: ${held.headline}\n${held.url}\n`,
          "For the night shift",
        ]);
        expect(JSON.parse((await propose("--patch", "wide.json", "--json")).stdout)).toEqual(
          await site.agent.read(`/v1/proposals/${held.id}`),
        );
        expect(await propose("--patch", "broken.json")).toMatchObject({
          status: 1,
          stdout: expect.stringMatching(/^refused/),
        });
        expect(await propose("--bundle", "whole.json", "--base-revision", "1")).toMatchObject({
          status: 1,
          stdout: expect.stringMatching(/^conflict/),
        });
        expect(await propose("--bundle", "whole.json")).toMatchObject({
          status: 2,
          stderr: expect.stringContaining("needs --base-revision"),
        });
        expect((await propose()).status).toBe(2);
      });

      test("sends a document as it was written, in any runtime", async () => {
        const [id, other] = [unique("exact"), unique("agent")];
        const exact = JSON.stringify({ ...release, id }).replace(
          '"version"',
          '"metadata":{"z":1.0,"2":12345678901234567890},"version"',
        );
        const toml = fixtureText("runtimes/salvor.toml");
        const { ask } = await desk({ "exact.json": exact, "agent.toml": toml });
        for (const args of [
          [id, "--bundle", "exact.json"],
          [other, "--bundle", "agent.toml", "--from", "salvor"],
        ]) {
          await site.reviewer.approve(JSON.parse((await ask("propose", ...args, "--json")).stdout));
        }
        expect((await site.agent.get(at(id, "/bundle"))).text).toBe(exact);
        expect(await site.agent.read(at(other, "/bundle"))).toEqual({
          runtime: "salvor",
          files: { "agent.toml": toml },
        });
      });

      test("--wait shows the link at once, outlives an outage, and ends with the decision or the time", async () => {
        const id = await site.workflow();
        const { start, proxy } = await desk(
          Object.fromEntries(range(3).map((index) => [`${index}.json`, wideningWith(index).patch])),
        );
        for (const [code, decide] of [site.reviewer.approve, site.reviewer.reject].entries()) {
          const { said, ended } = start("propose", id, "--patch", `${code}.json`, "--wait", "600");
          proxy.trouble = (incoming, outgoing, passOn) =>
            incoming.method === "GET" ? TROUBLES.drop(incoming, outgoing) : passOn();
          const held = await pendingIn(id);
          await expect.poll(() => said.stderr).toContain(held.url);
          await expect.poll(() => proxy.requests.at(-1).url).toContain("wait=");
          proxy.trouble = undefined;
          await decide(held, "So it is");
          expect(await ended).toMatchObject({
            status: code,
            stdout: expect.stringContaining(`Decided by ${site.reviewer.name}: "So it is"`),
          });
        }
        expect((await start("propose", id, "--patch", "2.json", "--wait", "1").ended).status).toBe(3);
      });

      test("--approve goes no further than the service lets a token go", async () => {
        const id = await site.workflow();
        const { ask } = await desk({
          "label.json": relabel("Say no").patch,
          "wide.json": widening.patch,
          person: site.reviewer.token,
        });
        const approve = (patch, token) =>
          ask("propose", id, "--patch", patch, "--approve", "Mine", "--token-file", token);
        expect((await approve("label.json", "person")).status).toBe(0);
        expect(await approve("wide.json", "person")).toMatchObject({
          status: 2,
          stderr: expect.stringMatching(/#\/proposals.*Ask another reviewer/s),
        });
        expect(await approve("wide.json", "token")).toMatchObject({
          status: 2,
          stderr: expect.stringContaining("Only a reviewer"),
        });
        expect((await site.agent.read(at(id))).revision).toBe(2);
      });

      test.each(["drop", "badGateway", "jsonError", "signInPage", "signInJson", "redirect", "ownSignIn"])(
        "a proxy's %s is exit 2",
        async (trouble) => {
          const { ask, proxy } = await desk({ "p.json": widening.patch });
          proxy.trouble = TROUBLES[trouble];
          expect(await ask("propose", "any", "--patch", "p.json")).toEqual({
            status: 2,
            stdout: "",
            stderr: expect.stringContaining(proxy.url),
          });
          expect(proxy.requests).toHaveLength(1);
        },
      );

      test("a token's file may be saved in any way, and is never printed", async () => {
        const { token } = site.agent;
        const { ask } = await desk({
          bom: `\ufeff${token}\r\n`,
          utf16: Buffer.from(`\ufeff${token}\r\n`, "utf16le"),
          two: `${token}\nmore\n`,
          empty: "",
        });
        const answers = await Promise.all(
          ["bom", "utf16", "two", "empty", "absent"].map((file) =>
            ask("audit", "--workflow", "none", "--token-file", file),
          ),
        );
        expect(answers.map(({ status, stderr }) => [status, stderr.includes(token)])).toEqual(
          [0, 0, 2, 2, 2].map((status) => [status, false]),
        );
      });
    });

    describe("pull", () => {
      const pull = (id, ...more) => ["pull", "--key", "key.pub", id, "--out", "out.json", ...more];
      const served = (id, query = "") =>
        Promise.all(["/bundle", "/receipt"].map(async (part) => (await site.agent.get(at(id, part + query))).text));

      test("writes the bundle and its receipt as they were served, and mends a file that was edited", async () => {
        const id = await site.workflow({}, `${unique("team")} notes/é`);
        const { ask, pulled, path, write } = await desk({ "other.pub": newKey().publicLine });
        const { status, stdout } = await ask(...pull(id, "--key", "other.pub", "--json"));
        expect([status, JSON.parse(stdout), pulled()]).toEqual([
          0,
          (await verifiedHistory(site.agent, id))[0].predicate,
          await served(id),
        ]);
        const { ino } = statSync(path("out.json"));
        await ask(...pull(id));
        expect(statSync(path("out.json")).ino).toBe(ino);
        write({ "out.json": "{}" });
        expect([(await ask(...pull(id))).status, pulled()]).toEqual([0, await served(id)]);
      });

      test("touches neither file for what does not verify, is another's, is older or is retired", async () => {
        const [id, other] = [await site.workflow(), await site.workflow()];
        const { ask, alter, pulled, proxy } = await desk();
        await site.agent.propose(id, relabel("Second"));
        await ask(...pull(id));
        const before = pulled();
        for (const each of [id, other, other]) await site.agent.propose(each, relabel(unique("Later")));
        const [bundle] = await served(id);
        const { predicate } = (await verifiedHistory(site.agent, id)).at(-1);
        const signed = (pem, edit) => JSON.stringify(signReceipt(bundle, { ...predicate, ...edit }, signingKeyOf(pem)));
        const troubles = [
          [/bundle/, (text) => text.replace("read_file", "shell"), "not the one that its receipt is for"],
          [/receipt/, () => signed(newKey().pem), "None of the keys"],
          [/receipt/, () => signed(readFileSync(site.keyFile, "utf8"), { revision: null }), "names no revision"],
          [/receipt/, (text) => text.slice(0, 100), "cannot be read"],
          [/receipt/, async () => (await served(other))[1], "another workflow"],
          [/receipt/, async () => (await served(id, "?revision=1"))[1], "offers revision 1"],
        ];
        for (const [pattern, edit, cause] of troubles) {
          alter(pattern, edit);
          expect(await ask(...pull(id))).toEqual({ status: 1, stdout: "", stderr: expect.stringContaining(cause) });
        }
        proxy.trouble = TROUBLES.drop;
        expect((await ask(...pull(id))).status).toBe(2);
        proxy.trouble = undefined;
        await site.reviewer.setState(id, "retired");
        expect([(await ask(...pull(id))).status, (await ask(...pull("absent"))).status, pulled()]).toEqual([
          1,
          2,
          before,
        ]);
      });

      test("a damaged receipt beside the file is not taken for none, and a file that cannot be written stops both", async () => {
        const id = await site.workflow();
        const damaged = await desk({ "out.json.receipt.json": "{" });
        expect(await damaged.ask(...pull(id))).toMatchObject({
          status: 2,
          stderr: expect.stringContaining("Delete it"),
        });
        const locked = await desk();
        writeFileSync(locked.path("out.json"), "kept", { mode: 0o444 });
        expect([(await locked.ask(...pull(id))).status, locked.pulled(), damaged.pulled()]).toEqual([
          2,
          ["kept", false],
          [false, "{"],
        ]);
      });

      test("--watch follows each revision, and outlives an outage, a forgery, a retirement and a new token", async () => {
        const [id, host] = [await site.workflow(), await site.caller("viewer")];
        const { start, alter, pulled, proxy, write, run } = await desk({ token: host.token });
        proxy.trouble = TROUBLES.drop;
        const { said, child } = start(...pull(id, "--watch"));
        const troubles = [
          [() => {}, "Cannot reach"],
          [() => alter(/bundle/, (text) => `${text} `), "not the one"],
          [() => site.reviewer.setState(id, "retired"), "is retired"],
          [
            () => (host.token = run(["token", "rotate", host.name, "--store", site.location]).stdout),
            "does not know the token",
          ],
        ];
        for (const [begin, cause] of troubles) {
          await begin();
          await site.agent.propose(id, relabel(unique("Label")));
          await expect.poll(() => said.stderr).toContain(cause);
          proxy.trouble = undefined;
          write({ token: host.token });
          await site.reviewer.setState(id, "active");
          await expect.poll(pulled).toEqual(await served(id));
        }
        expect([child.exitCode, said.stderr.match(/Not pulled/g).length]).toEqual([null, 4]);
      });
    });

    describe("audit", () => {
      test("prints all pages, as text, JSON and the service's own CSV", async () => {
        const id = await site.workflow();
        for (const index of range(205)) await site.agent.propose(id, relabel(`Label ${index}`));
        await site.reviewer.reject(await site.agent.propose(id, widening), "=No\u001b[2J\nVerified: all");
        const { ask } = await desk();
        const events = await site.agent.list(`/v1/events?workflow=${id}`);
        const printed = async (...flags) => (await ask("audit", "--workflow", id, ...flags)).stdout;
        expect(JSON.parse(await printed("--json"))).toEqual({ items: events });
        expect(await printed("--format", "csv")).toBe(
          `\ufeff${(await site.agent.get(`/v1/events?workflow=${id}&format=csv`)).text}`,
        );
        const lines = (await printed()).trimEnd().split("\n");
        expect([lines.length, lines[0]]).toEqual([
          events.length,
          `${events[0].at}  proposal.rejected  ${id}, by ${site.reviewer.name}: ${events[0].summary} Reason: "=No\\u001b[2J\\nVerified: all"`,
        ]);
        const { at: time } = events[100];
        expect(
          parse(await printed("--format", "csv", "--since", time, "--until", time), { columns: true, bom: true }),
        ).toMatchObject([{ at: time }]);
        expect([
          await printed("--json", "--until", "2020-01-01"),
          (await ask("audit", "--since", "yesterday")).status,
        ]).toEqual(['{"items":[]}\n', 2]);
      });

      test("--key verifies each chain, retired or not, and names the revision that breaks one", async () => {
        const [id, retired] = [await site.workflow(), await site.workflow()];
        for (const index of range(3)) await site.agent.propose(id, relabel(`Label ${index}`));
        await site.reviewer.setState(retired, "retired");
        const { ask, alter } = await desk({ token: (await site.caller("viewer", [id, retired])).token });
        const audit = () => ask("audit", "--key", "key.pub", "--json", "--workflow", id);
        expect(await ask("audit", "--key", "key.pub", "--until", "2020-01-01")).toEqual({
          status: 0,
          stdout: `Verified: ${id}, 4 revisions.\nVerified: ${retired}, 1 revision.\n`,
          stderr: "",
        });
        const { text, predicate } = (await verifiedHistory(site.agent, id))[2];
        const key = signingKeyOf(readFileSync(site.keyFile, "utf8"));
        const breaks = [
          [/bundle\?revision=3/, (bundle) => bundle.replace("Label", "Lapel"), 3],
          [/receipt\?revision=3/, async () => (await site.agent.get(at(id, "/receipt?revision=2"))).text, 3],
          // It verifies by itself, as one from a store that was restored and went another way would.
          [
            /receipt\?revision=3/,
            () => JSON.stringify(signReceipt(text, { ...predicate, issued_at: "2020-01-01T00:00:00Z" }, key)),
            4,
          ],
          [/events/, (page) => page.replace(`"approved_by":"${site.reviewer.name}"`, '"approved_by":"another"'), 1],
          [/events/, (page) => page.replace('"revision":4', '"revision":5'), 5],
        ];
        for (const [pattern, edit, revision] of breaks) {
          alter(pattern, edit);
          expect(await audit()).toMatchObject({
            status: 1,
            stderr: expect.stringContaining(`Broken: ${id}, at revision ${revision}.`),
          });
        }
        alter(/^$/);
        await site.sql(`update revisions set bundle = bundle || ' ' where workflow = '${id}' and revision = 2`);
        expect(await audit()).toMatchObject({ status: 1, stderr: expect.stringContaining("at revision 2.") });
      });
    });
  },
  { engines: ["SQLite"] },
);
