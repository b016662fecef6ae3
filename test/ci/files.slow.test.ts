import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { fixtureText, merge, onNode, release } from "../support/cases.js";
import { CLI, repository, scratch } from "../support/processes.js";
import {
  CONFIG,
  FILE,
  failsWith,
  HARMLESS,
  linkTo,
  NARROW,
  notes,
  repoWith,
  UNRELATED,
  WIDE,
} from "../support/repositories.js";

const UNCHANGED = { status: 0, files: [`${FILE} unchanged -`] };
const ACCEPTED = { status: 0, files: [`${FILE} modified accepted`] };
const WIDENED = { status: 1, files: [`${FILE} modified widened`] };

/** Under this ceiling the narrow bundle passes as a new one, though it drops the approval that `HELD` has. */
const CEILING = {
  [CONFIG]: { ceiling: "ceiling.json", allow_within_ceiling: true },
  "ceiling.json": { tools: ["*"], side_effect_level: "desktop_control" },
};
const HELD = { [FILE]: merge(notes(), onNode("plan", { approval_policy: { require_approval: ["read_file"] } })) };

describe("--staged", () => {
  test("judges the index alone", async () => {
    const repo = repoWith().branch("work").write(WIDE).do("add", FILE).write(NARROW);
    expect([await repo.status(), await repo.status(["--staged"])]).toEqual([0, 1]);
    repo
      .write(HARMLESS)
      .do("add", FILE)
      .write({ ...WIDE, [CONFIG]: "{", "draft.bundle.json": notes(["shell"]) });
    expect(await repo.do("add", "-N", "draft.bundle.json").check(["--staged"])).toMatchObject({
      ...ACCEPTED,
      remarks: [],
    });
  });

  test("names a conflict", async () => {
    const repo = repoWith()
      .branch("work", WIDE)
      .commitOn("main", { [FILE]: notes(["curl"]) });
    expect(() => repo.git("merge", "main")).toThrow();
    expect(await repo.check(["--staged"])).toMatchObject(failsWith("Resolve any conflict"));
  });

  test("stops a commit from a real hook, however the file is added", () => {
    const repo = repoWith().branch("work");
    writeFileSync(
      repo.path(".git/hooks/pre-commit"),
      `#!/bin/sh\nexec "${process.execPath}" "${CLI}" check --staged\n`,
      { mode: 0o755 },
    );
    repo.write(WIDE);
    for (const how of [["-a"], ["--", FILE]])
      expect(() => repo.git("commit", "-m", "wide", ...how)).toThrow("can now use the tool shell");
    repo.write(UNRELATED).do("add", "README.md").do("commit", "-qm", "harmless");
    expect(repo.git("status", "--porcelain")).toBe(`M ${FILE}`);
  });

  test.each(["--staged", ""])("a hook with %j finds a linked worktree's root from a folder below it", (flag) => {
    const repo = repoWith({ [CONFIG]: { bundles: [FILE] }, "tools/README.md": "Tools" });
    const linked = scratch();
    repo.do("worktree", "add", "-qb", "work", linked.folder);
    const hook = `#!/bin/sh\ncd tools && exec "${process.execPath}" "${CLI}" check ${flag}\n`;
    writeFileSync(repo.path(".git/hooks/pre-commit"), hook, { mode: 0o755 });
    linked.write(HARMLESS);
    linked.git("commit", "-qam", "harmless");
    linked.write(WIDE);
    expect(() => linked.git("commit", "-qam", "wide")).toThrow("can now use the tool shell");
  });

  test("with nothing staged it needs no base, and still judges the branch where it has one", async () => {
    const repo = repoWith().branch("work", WIDE);
    const inCi = { CI: "true" };
    for (const job of [repo.clone("--depth=1"), repo.inJob("work", "work"), repo.inJob("main")]) {
      expect(await job.headline(["--staged"], inCi)).toMatch(/^Nothing was compared/);
      expect([await job.status(["--staged"], inCi), await job.status([], inCi)]).toEqual([0, 2]);
    }
    expect(await repo.inJob("work").status(["--staged"], inCi)).toBe(1);
    expect(await repo.inJob("work", "work").write(HARMLESS).do("add", FILE).status(["--staged"], inCi)).toBe(2);
  });
});

describe("a bundle is unchanged when git would store the same content", () => {
  test.each([
    ["line ends", "*.json eol=crlf", "\r\n"],
    ["an encoding", "*.json text working-tree-encoding=UTF-16", "\0"],
    ["an id", "*.json ident", "$Id: "],
  ])("after %s", async (_name, attributes, mark) => {
    const versioned = (tools) => notes(tools, { name: "$Id$" });
    const clone = repoWith({ [FILE]: versioned([]) })
      .write({ ".gitattributes": `${attributes}\n` })
      .do("add", ".gitattributes")
      .do("commit", "-qm", "attributes")
      .clone();
    expect(readFileSync(clone.path(FILE), "latin1")).toContain(mark);
    expect(await clone.branch("work", UNRELATED).check()).toMatchObject(UNCHANGED);
    const wide = `\uFEFF${JSON.stringify(versioned(["shell"]))}`;
    expect(await clone.commit({ [FILE]: Buffer.from(wide, mark === "\0" ? "utf16le" : "utf8") }).check()).toMatchObject(
      WIDENED,
    );
  });

  test("after core.autocrlf", async () => {
    const clone = repoWith().clone("-c", "core.autocrlf=true").branch("work", UNRELATED);
    expect(readFileSync(clone.path(FILE), "utf8")).toContain("\r\n");
    expect(await clone.check()).toMatchObject(UNCHANGED);
  });

  test.each(["--assume-unchanged", "--skip-worktree"])("whatever %s says", async (flag) => {
    expect(await repoWith().branch("work").do("update-index", flag, FILE).write(WIDE).check()).toMatchObject(WIDENED);
  });

  test("even where a sparse checkout leaves it out", async () => {
    const sparse = (files) =>
      repoWith()
        .branch("work", { ...UNRELATED, ...files })
        .do("sparse-checkout", "set", "--no-cone", "README.md");
    expect(await sparse({}).check()).toMatchObject(UNCHANGED);
    expect(await sparse(WIDE).check()).toMatchObject(WIDENED);
  });
});

describe("through a filter", () => {
  const FILTERED = { ".gitattributes": "*.bundle.json filter=turned\n" };

  function turning(files) {
    const repo = repoWith({ [FILE]: null, "turn.sh": "tr a-z n-za-m\n" });
    for (const way of ["clean", "smudge"]) repo.git("config", `filter.turned.${way}`, files.command ?? "tr a-z n-za-m");
    return repo.commit({ ...CEILING, ...HELD, ...files }).branch("work", UNRELATED);
  }

  test("both versions are read as a checkout has them, even by a script in the repository", async () => {
    const repo = turning({ ...FILTERED, command: "sh turn.sh" });
    expect(repo.git("show", `main:${FILE}`)).not.toContain("read_file");
    expect(await repo.check()).toMatchObject(UNCHANGED);
    repo.commit(NARROW);
    for (const args of [[], ["--staged"]])
      expect(await repo.check(args)).toMatchObject({ ...WIDENED, kinds: ["approval_policy"] });
  });

  test.each([
    ["on", {}, FILTERED],
    ["off", FILTERED, { ".gitattributes": null }],
  ])("a change that turns it %s does not make the base unreadable", async (_name, atBase, change) => {
    const repo = turning(atBase).write(change).do("add", "-A").do("add", "--renormalize", ".").commit();
    expect(await repo.check()).toMatchObject({ status: 0, remarks: [] });
    expect(await repo.commit(NARROW).check()).toMatchObject({ ...WIDENED, kinds: ["approval_policy"] });
  });
});

describe("an attribute cannot disguise what is stored", () => {
  test("not ident, which blanks a part of it", async () => {
    const text = JSON.stringify(notes(["$Id:", "shell", "$"]));
    const repo = repoWith()
      .branch("work", { [FILE]: text })
      .write({ ".gitattributes": "*.json ident\n" });
    const job = repo.do("add", ".gitattributes").do("commit", "-qm", "hide").inJob("work");
    expect(readFileSync(job.path(FILE), "utf8")).not.toContain("shell");
    expect(await job.check()).toMatchObject({ status: 2, messages: expect.stringContaining("attribute ident") });
  });

  test("nor an encoding in which other characters are syntax", async () => {
    const repo = repoWith().branch("work", {
      ...HARMLESS,
      ".gitattributes": "*.json working-tree-encoding=SHIFT-JIS\n",
    });
    expect(await repo.check()).toMatchObject({
      status: 2,
      messages: expect.stringContaining("working-tree-encoding=SHIFT-JIS"),
    });
  });
});

describe.skipIf(spawnSync("git", ["lfs", "version"]).status !== 0)("in Git LFS", () => {
  const inLfs = (change) =>
    repoWith({ [FILE]: null })
      .do("lfs", "install", "--local")
      .do("lfs", "track", "*.bundle.json")
      .commit({ ...CEILING, ...HELD })
      .branch("work", change);

  test("fetched content is judged", async () => {
    expect(await inLfs(UNRELATED).check()).toMatchObject(UNCHANGED);
    const repo = inLfs(NARROW);
    expect(repo.git("show", `work:${FILE}`)).toMatch(/^version https/);
    expect(await repo.check()).toMatchObject({ ...WIDENED, kinds: ["approval_policy"] });
  });

  test("a pointer that changed is named as the cause, and the remedy works", async () => {
    expect(await inLfs(UNRELATED).inJob("work").check()).toMatchObject(UNCHANGED);
    const job = inLfs(NARROW).inJob("work");
    expect(await job.check()).toMatchObject({
      status: 2,
      messages: expect.stringMatching(/LFS pointer.*git lfs pull/),
    });
    expect(await job.do("lfs", "install", "--local").do("lfs", "pull").check()).toMatchObject(WIDENED);
  });

  test("a pointer at the base does not make the bundle new", async () => {
    const job = inLfs({ ...NARROW, ".gitattributes": null }).inJob("work");
    expect(await job.check()).toMatchObject({ status: 2, messages: expect.stringContaining("LFS pointer") });
  });
});

describe("behind a link to a folder", () => {
  const versions = (bundles, more = {}) =>
    repoWith({
      [FILE]: null,
      [CONFIG]: { bundles },
      "v1/a.json": notes(),
      "v2/a.json": notes(["shell"]),
      live: linkTo("v1"),
      ...more,
    }).branch("work", UNRELATED);

  test.each([[[]], [["--staged"]], [["live"]], [["live/a.json"]]])(
    "a bundle is judged by what the link led to: %j",
    async (args) => {
      const repo = versions(["live/*.json"]);
      expect(await repo.check(args)).toMatchObject({ status: 0, files: ["live/a.json unchanged -"] });
      expect(await repo.commit({ live: linkTo("v2") }).check(args)).toMatchObject({
        status: 1,
        files: ["live/a.json modified widened"],
      });
    },
  );

  test.each([
    ["turned", { live: linkTo("v2") }],
    ["replaced by a file of another name", { live: null, "live/b.json": notes(["shell"]) }],
  ])("a link that is %s brings back nothing that the base has dropped since", async (_name, change) => {
    const repo = versions(["live/*.json"], { "v1/a.json": notes(["shell"]) }).commit(change);
    expect(await repo.status()).toBe(0);
    expect(await repo.commitOn("main", { "v1/a.json": notes() }).status()).toBe(1);
  });

  test("also where the disk has no links", async () => {
    const clone = versions(["live/*.json"])
      .commit({ live: linkTo("v2") })
      .clone("-c", "core.symlinks=false");
    expect(await clone.check(["--base", "origin/main"])).toMatchObject({
      status: 1,
      files: ["live/a.json modified widened"],
    });
  });

  test("a bundle is listed once, unless the link is turned", async () => {
    const repo = versions(["**/a.json"], { "v1/up": linkTo(".."), "v2/self": linkTo("self") });
    expect((await repo.check()).files).toEqual(["v1/a.json unchanged -", "v2/a.json unchanged -"]);
    expect((await repo.commit({ live: linkTo("v2") }).check()).files).toContain("live/a.json modified widened");
  });

  test("a folder that becomes a link hides no new file", async () => {
    const repo = versions(["v1/*.json"]).commit({
      v1: linkTo("v3"),
      "v3/a.json": notes(),
      "v3/b.json": notes(["shell"], { id: "b" }),
    });
    expect((await repo.check()).files).toEqual(["v1/a.json unchanged -", "v1/b.json added widened"]);
  });

  test.each([
    ["a second way into its folder", "flows/prod/*.json", "real/prod", { "real/decoy": linkTo("prod") }],
    ["a way in that is excluded", ["flows/**/*.json", "!**/decoy/**"], "real/prod", { "real/decoy": linkTo("prod") }],
    ["a second way deep down", "flows/**/prod/*.json", "real/a/b/prod", { "real/a/b/decoy": linkTo("prod") }],
    ["a second way within braces", "{flows/prod/eu,other}/*.json", "real/prod/eu", { "real/decoy": linkTo("prod") }],
    ["a wildcard beside it in braces", "flows/{*,prod/eu}/*.json", "real/prod/eu", { "real/decoy": linkTo("prod") }],
    ["an extglob in its name", "flows/*/*/*.@(json|yaml)", "real", { "real/again": linkTo(".") }],
    ["a link that is passed twice", "flows/*/*/*.json", "real", { "real/again": linkTo(".") }],
  ])("a new file is not hidden by %s", async (_name, pattern, folder, links) => {
    const repo = repoWith({ [CONFIG]: { bundles: [FILE, pattern].flat() } });
    const added = (tools) => ({ [`${folder}/new.json`]: notes(tools) });
    repo.branch("work", { flows: linkTo("real"), ...links, ...added([]) });
    expect((await repo.check()).files.filter((file) => file.includes("new.json added"))).not.toEqual([]);
    expect(await repo.commit(added(["shell"])).check()).toMatchObject({
      status: 1,
      kinds: expect.arrayContaining(["tool"]),
    });
  });

  test("an extglob over folders is followed through a link, and refused where links give two ways to one", async () => {
    const repo = repoWith({
      [CONFIG]: { bundles: [FILE, "+(flows/|again/)*.json"] },
      flows: linkTo("real"),
      "real/a.json": notes(),
    });
    expect((await repo.branch("work", { "real/a.json": notes(["shell"]) }).check()).kinds).toEqual(["tool"]);
    expect(await repo.commit({ "real/again": linkTo(".") }).check()).toMatchObject(failsWith("several ways.*braces"));
  });

  test.each(["/", "../elsewhere", "live"])("a bundle is not deleted by turning the link to %s", async (target) => {
    expect(
      await versions(["live/*.json"])
        .commit({ live: linkTo(target) })
        .check(),
    ).toMatchObject({ status: 2, files: ["live/a.json modified forbidden"] });
  });
});

test("a link is not followed into git's own folder, and one to nothing can be mended", async () => {
  expect(
    (
      await repoWith()
        .branch("work", { [FILE]: linkTo(".git/config") })
        .check()
    ).files,
  ).toEqual([`${FILE} modified forbidden`]);
  const mended = repoWith({ ...CEILING, [FILE]: linkTo("absent.json") }).branch("work", NARROW);
  expect(await mended.check()).toMatchObject({ ...ACCEPTED, remarks: [`base_unreadable ${FILE}`] });
});

describe("a bundle that leaves the patterns", () => {
  const moved = (more = {}) =>
    repoWith({ "other.bundle.json": notes([], { id: "other" }) }).branch("work", {
      [FILE]: null,
      "notes.json": notes(),
      ...more,
    });

  test("is unranked, under a fingerprint that never changes", async () => {
    for (const args of [[], ["--staged"], ["notes.json"]])
      expect(await moved().check(args)).toMatchObject({ status: 1, kinds: ["unranked"] });
    expect(await moved().status(["--waive", "6e7722aa3d370d83dde7130454f32b74"])).toBe(0);
  });

  test("passes if the changed config covers its new path, and is still compared", async () => {
    const covering = { [CONFIG]: { bundles: ["**/*.bundle.json", "notes.json"] } };
    expect(await moved(covering).check()).toMatchObject({
      status: 0,
      files: expect.arrayContaining(["notes.json renamed accepted"]),
    });
    expect((await moved({ ...covering, "notes.json": notes(["shell"]) }).check()).kinds).toEqual(["tool"]);
  });

  test("cannot hide under a receipt's name, or as another runtime's file", async () => {
    expect(
      (
        await repoWith()
          .branch("work", { [FILE]: null, "notes.receipt.json": notes() })
          .check()
      ).kinds,
    ).toEqual(["unranked"]);
    const agent = fixtureText("runtimes/salvor.toml");
    const repo = repoWith({ [CONFIG]: { bundles: [{ pattern: "agents/*", from: "salvor" }] }, "agents/a.toml": agent });
    expect((await repo.branch("work", { "agents/a.toml": null, "a.toml": agent }).check()).kinds).toEqual(["unranked"]);
  });
});

describe("a new file with the id of a bundle at the base", () => {
  const COPY = "copy.bundle.json";

  test("is a new bundle, and gets nothing from it", async () => {
    const repo = repoWith(WIDE).branch("work", { [COPY]: WIDE[FILE] });
    expect(await repo.check()).toMatchObject({
      status: 1,
      files: [`${COPY} added widened`, `${FILE} unchanged -`],
      remarks: [`id_taken ${COPY}`],
    });
    expect(await repo.commit({ [FILE]: null }).check()).toMatchObject({
      status: 0,
      files: [`${COPY} renamed accepted`],
    });
  });

  test("takes the place of one that is gone only once", async () => {
    const repo = repoWith(WIDE).branch("work", { [FILE]: null, [COPY]: WIDE[FILE], "z.bundle.json": WIDE[FILE] });
    expect((await repo.check()).files).toEqual([`${COPY} renamed accepted`, "z.bundle.json added widened"]);
  });

  test("does not bring back, from an old fork, what the base has narrowed or deleted", async () => {
    expect(
      await repoWith(WIDE)
        .branch("work", { [COPY]: WIDE[FILE] })
        .commitOn("main", NARROW)
        .status(),
    ).toBe(1);
    const renamed = repoWith(WIDE).branch("work", { [FILE]: null, [COPY]: WIDE[FILE] });
    expect(await renamed.status()).toBe(0);
    expect(await renamed.commitOn("main", { [FILE]: null }).status()).toBe(1);
  });
});

test("no name hides a bundle", async () => {
  const names = ["two\nlines/a.bundle.json", '"quoted\\.bundle.json', "-dash.bundle.json", ":(glob)é.bundle.json"];
  const all = (bundle) => Object.fromEntries(names.map((name) => [name, bundle]));
  const clone = repoWith({ [FILE]: null, ...all(notes()), ".gitattributes": "* eol=crlf\n" })
    .clone()
    .branch("work", UNRELATED);
  expect((await clone.check()).files.filter((file) => file.endsWith("unchanged -"))).toHaveLength(names.length);
  expect((await clone.write(all(notes(["shell"]))).check()).kinds).toHaveLength(names.length);
});

test("a name that is not UTF-8 is refused", async () => {
  const repo = repoWith().branch("work");
  writeFileSync(
    Buffer.concat([Buffer.from(repo.path("a")), Buffer.from("\xe9.bundle.json", "latin1")]),
    JSON.stringify(notes(["shell"])),
  );
  expect(await repo.commit().check()).toMatchObject(failsWith("is not UTF-8"));
});

test("a submodule that changed, and a config below the root, are named as not checked", async () => {
  const shared = repoWith();
  const withFiles = ["-c", "protocol.file.allow=always"];
  const repo = repoWith({ [`billing/${CONFIG}`]: {} }).do(
    ...withFiles,
    "submodule",
    "add",
    "-q",
    shared.folder,
    "shared",
  );
  repo.commit().branch("work", UNRELATED);
  const ofConfig = `config_not_checked billing/${CONFIG}`;
  expect(await repo.check()).toMatchObject({ ...UNCHANGED, remarks: [ofConfig] });
  shared.commit(WIDE);
  repo
    .do(...withFiles, "-C", "shared", "pull", "-q")
    .commit()
    .do("config", "-f", ".gitmodules", "submodule.shared.ignore", "all")
    .commit();
  for (const checked of [await repo.check(), await repo.check(["--staged"]), await repo.inJob("work").check()]) {
    expect(checked).toMatchObject({ ...UNCHANGED, remarks: ["submodule_not_checked shared", ofConfig] });
  }
});

test("a receipt is no bundle, even by name, and neither is a file outside", async () => {
  const repo = repoWith({ [CONFIG]: { bundles: ["notes.*"] }, "notes.receipt.json": {} }).branch("work", HARMLESS);
  for (const args of [[], [FILE, "notes.receipt.json"]]) expect(await repo.check(args)).toMatchObject(ACCEPTED);
  expect(await repo.check(["notes.receipt.json"])).toMatchObject(failsWith("no bundle at"));
  expect(await repo.check(["../a.bundle.json"])).toMatchObject(failsWith("outside the repository"));
});

test("a bundle in a folder that cannot be entered is not taken for deleted", () => {
  const repo = repoWith({ "flows/a.bundle.json": notes([], { id: "a" }) }).branch("work");
  // Root may enter any folder, so the system's refusal is played.
  const { path } = scratch({
    "denied.cjs": `const fs = require("node:fs");
      const { lstatSync } = fs;
      fs.lstatSync = (file, ...rest) => {
        if (String(file).includes("/flows/")) throw Object.assign(new Error(), { code: "EACCES" });
        return lstatSync(file, ...rest);
      };`,
  });
  const checked = repo.run(["check"], { env: { NODE_OPTIONS: `--require ${path("denied.cjs")}` } });
  expect(checked).toMatchObject(failsWith("permission is denied"));
});

test("Markdown fits a comment however much there is to say", async () => {
  const bare = merge(release, {
    workflow: {
      nodes: { plan: { capability_policy: null }, edit: { capability_policy: null, approval_policy: null } },
    },
  });
  const copiesOf = (bundle) =>
    Object.fromEntries(Array.from({ length: 120 }, (_, at) => [`flows/${at}.bundle.json`, bundle]));
  const repo = repository(copiesOf(release));
  repo.write(copiesOf(bare));
  const check = async (format) => (await repo.call(["check", "--format", format])).stdout;
  const markdown = await check("markdown");
  expect(markdown.length).toBeLessThan(65_536);
  expect(markdown).toMatch(/^### \*\*Rejected:\*\*.*120 rejected.*did not fit/s);
  expect(markdown.match(/^```/gm).length % 2).toBe(0);
  expect((await check("html")).match(/<article/g)).toHaveLength(120);
});
