import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { newKey } from "../../src/receipts/keys.js";
import { fixtureText } from "../support/cases.js";
import { API_KEY, Instance } from "../support/n8n-instance.js";
import { repository, scratch, startService } from "../support/processes.js";
import { serving } from "../support/store.js";

/** The example at the end of each command's help, by command. */
async function examplesUnder(call, command = []) {
  const { stdout } = await call([...command, "--help"]);
  const [, listed = ""] = /^Commands:\n(.*?)\n\n/ms.exec(stdout) ?? [];
  const names = [...listed.matchAll(/^ {2}(?!help)(\S+)/gm)].map(([, name]) => name);
  if (names.length === 0) return [[command.join(" "), /\nExample:\n {2}patchgate (.*)\n$/.exec(stdout)?.[1]]];
  expect(stdout).toMatch(/\nExamples:\n( {2}patchgate .*\n)+$/);
  const examples = [];
  for (const name of names) examples.push(...(await examplesUnder(call, [...command, name])));
  return examples;
}

/** A service with the blog in it, whose receipts `signing.pub` verifies. */
async function serveBlog({ path, write }) {
  const tokens = { PATCHGATE_TOKEN: "agent", PATCHGATE_REVIEWER_TOKEN: "person" };
  const { url, as } = await serving(["--store", path("served"), "--signing-key", path("release-owner.pem")], tokens);
  await as("person").approve(
    await as("agent").propose("blog", { bundle: readFileSync(path("old.bundle.json"), "utf8") }),
  );
  write({ ".patchgate/agent.token": "agent", "host.token": "agent", "auditor.token": "agent" });
  return url;
}

test("each command's help ends with an example that runs", async () => {
  const { pem, publicLine } = newKey();
  const blog = readFileSync("examples/blog/blog.bundle.json");
  const repo = repository({
    "blog.bundle.json": blog,
    "old.bundle.json": blog,
    "reword.json": readFileSync("examples/blog/reword.json"),
    "agent.toml": fixtureText("runtimes/salvor.toml"),
    "ceiling.json": { tools: ["*"] },
    "patchgate.config.json": { reviewers: { "release-owner": publicLine } },
    "release-owner.pem": pem,
    "signing.pub": publicLine,
    "n8n.key": API_KEY,
    "receipt.json": readFileSync("test/proposals/stored/schema-1/receipt-1.json"),
  });
  repo.git("update-ref", "refs/remotes/origin/main", "main");
  const examples = await examplesUnder(repo.call);
  expect(examples.length).toBeGreaterThan(15);
  const env = {};
  const n8nUrl = await new Instance().serveApi();
  for (const [command, example] of examples) {
    expect(example, command).toMatch(new RegExp(`^${command} (?!undefined)`));
    const typed = example.replace(/ > \S+$/, "").replace("http://localhost:5678", n8nUrl);
    const args = typed.match(/"[^"]*"|\S+/g).map((word) => word.replace(/^~\/|"/g, ""));
    if (command === "serve") {
      const service = await startService(args.slice(1).map((word) => (word.startsWith("-") ? word : repo.path(word))));
      expect(await service.stop()).toBe(0);
      continue;
    }
    if (command === "propose") env.PATCHGATE_URL = await serveBlog(repo);
    const { status, stderr } = command === "mcp" ? repo.run(args, { input: "" }) : await repo.call(args, { env });
    // The kept receipt is another key's, so that is the one verdict that is no.
    expect(status, `${example}: ${stderr}`).toBe(command === "verify" ? 1 : 0);
  }
});

test("a mistake in the flags is answered with the example", async () => {
  expect(await scratch().call(["validate", "blog.bundle.json"])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^error: .*\n\nExample:\n {2}patchgate validate --bundle blog.bundle.json\n$/),
  });
});
