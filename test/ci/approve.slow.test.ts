import { spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { afterEach, describe, expect, test, vi } from "vitest";
import { hashBundle } from "../../src/index.js";
import { newKey, signingKeyOf } from "../../src/receipts/keys.js";
import { signReceipt } from "../../src/receipts/receipt.js";
import { fixtureText, merge, onNode, release } from "../support/cases.js";
import { sample } from "../support/documents.js";
import { HOSTILE } from "../support/hostile.js";
import { CLI, cleanEnv, scratch } from "../support/processes.js";
import {
  CONFIG,
  FILE,
  failsWith,
  HARMLESS,
  linkTo,
  NARROW,
  notes,
  RECEIPT,
  repoWith,
  UNRELATED,
  WIDE,
} from "../support/repositories.js";

const DAY = 86_400_000;
const owner = newKey();
const outsider = newKey();
const reviewers = { "release-owner": owner.publicLine };

const reviewed = (change = WIDE, config = {}, files = {}) =>
  repoWith({ [CONFIG]: { reviewers, ...config }, ...files }).branch("work", change);
const signing = (key = owner, reason = "For the migration") => [
  "approve",
  "--key",
  scratch({ key: key.pem }).path("key"),
  "--reason",
  reason,
];
const approve = (repo, ...args) => repo.call([...signing(), "--yes", ...args]);
const receiptIn = (repo, name = RECEIPT) => JSON.parse(readFileSync(repo.path(name), "utf8"));
const statementIn = (repo, name = RECEIPT) => JSON.parse(Buffer.from(receiptIn(repo, name).payload, "base64"));

async function approved(repo = reviewed(), ...args) {
  expect(await approve(repo, ...args)).toMatchObject({ status: 0, stderr: "" });
  return repo.commit();
}

const waivesNothing = (cause) => ({
  status: 1,
  messages: expect.stringMatching(new RegExp(`receipt\\.json.? waives nothing.*${cause}`)),
});

afterEach(() => vi.useRealTimers());

describe("approve", () => {
  test("shows what is rejected, and signs a receipt that check and verify accept", async () => {
    vi.useFakeTimers({ toFake: ["Date"], now: Date.parse("2027-01-01T09:00:00Z") });
    const repo = reviewed();
    expect((await approve(repo)).stdout).toMatch(
      /can now use the tool shell.*Approved as release-owner.*notes\.bundle\.json\.receipt\.json/s,
    );
    expect(statementIn(repo)).toMatchObject({
      subject: [{ name: "notes", digest: { sha256: hash("sha256", readFileSync(repo.path(FILE))) } }],
      predicate: {
        workflow: "notes",
        revision: null,
        author: null,
        previous_receipt: null,
        before: hashBundle(NARROW[FILE]),
        result: hashBundle(WIDE[FILE]),
        findings: [{ kind: "tool" }],
        file: FILE,
        repository: repo.sha("main"),
        expires_at: "2027-01-15T09:00:00.000Z",
      },
    });
    const approval = {
      receipt: RECEIPT,
      by: "release-owner",
      reason: "For the migration",
      issued_at: "2027-01-01T09:00:00.000Z",
    };
    expect(await repo.check()).toMatchObject({
      status: 0,
      remarks: [],
      report: { files: [{ approval, report: { capability_delta: { waived: [{ kind: "tool" }] } } }] },
    });
    expect(await repo.status(["--staged"])).toBe(1);
    for (const format of ["text", "markdown", "html", "github", "sarif"]) {
      expect((await repo.text(["--format", format])).stdout).toMatch(
        /release-owner approved this change at 2027-01-01.*For the migration/,
      );
    }
    const key = scratch({ key: owner.publicLine }).path("key");
    expect((await repo.call(["verify", "--bundle", FILE, "--receipt", RECEIPT, "--key", key])).status).toBe(0);
    expect((await approve(repo)).stdout).toContain("nothing to approve");
  });

  test("takes one command for several bundles, or those that it is given", async () => {
    const repo = reviewed({
      ...HARMLESS,
      "a/one.bundle.json": release,
      "b/two.bundle.json": { ...release, id: "two" },
    });
    expect((await (await approved(repo, "a")).check()).files).toEqual([
      "a/one.bundle.json added accepted",
      "b/two.bundle.json added widened",
      `${FILE} modified accepted`,
    ]);
    expect(await (await approved(repo)).status()).toBe(0);
    expect([
      statementIn(repo, "b/two.bundle.json.receipt.json").predicate.before,
      existsSync(repo.path(RECEIPT)),
    ]).toEqual([null, false]);
  });

  test("covers a notice that --fail-on makes reject", async () => {
    const repo = reviewed({ [FILE]: merge(notes(), onNode("plan", { prompt: "Other" })) });
    expect(await repo.status(["--fail-on", "text"])).toBe(1);
    expect(await (await approved(repo, "--fail-on", "text")).status(["--fail-on", "text"])).toBe(0);
  });

  test("binds the exact text of another runtime's file, as git stores it", async () => {
    const { file, text, raised } = sample("salvor");
    const config = { bundles: [{ pattern: file, from: "salvor" }] };
    const repo = reviewed({ [file]: raised.files[file] }, config, { [file]: text });
    const onWindows = repo
      .do("config", "core.autocrlf", "true")
      .write({ [file]: null })
      .do("checkout", "--", file);
    expect(readFileSync(repo.path(file), "utf8")).toContain("\r\n");
    expect(await (await approved(onWindows)).status()).toBe(0);
    const { predicate } = statementIn(repo, `${file}.receipt.json`);
    expect(predicate).toMatchObject({ runtime: "salvor", result: hashBundle(raised) });

    const inJob = repo.inJob("work");
    expect(await inJob.status(["--base", "origin/main"])).toBe(0);
    expect(await repo.commit({ [file]: `# Later\n${raised.files[file]}` }).status()).toBe(1);
  });

  test("binds all the files of another runtime's folder", async () => {
    const [providers, workflow] = ["providers", "workflow"].map((name) => fixtureText(`runtimes/litany/${name}.yaml`));
    const files = { "agent/providers.yaml": providers, "agent/workflow.yaml": workflow };
    const repo = await approved(
      reviewed({ "agent/workflow.yaml": null }, { bundles: [{ pattern: "agent", from: "litany" }] }, files),
    );
    const document = { runtime: "litany", files: { "providers.yaml": providers } };
    expect(statementIn(repo, "agent.receipt.json").predicate.result).toBe(hashBundle(document));
    expect(await repo.status()).toBe(0);
    expect(await repo.commit({ "agent/providers.yaml": `# A comment\n${providers}` }).status()).toBe(1);
  });

  test.each([
    ["an invalid bundle", { "a.bundle.json": merge(release, { workflow: { entry: "absent" } }) }, "is invalid"],
    ["an unreadable one", { "a.bundle.json": "{" }, "could not be checked"],
    ["an excess over the ceiling's bound", { "a.bundle.json": notes(["curl"], { id: "a" }) }, "ceiling's bound"],
    ["a broken config", { [CONFIG]: "{" }, "stop every later check"],
  ])("writes nothing beside %s", async (_name, files, cause) => {
    const held = merge(notes(), { policy: { autonomy_tier: "act_auto" } });
    const repo = reviewed(
      { [FILE]: held, ...files },
      { ceiling: "ceiling.json" },
      { "ceiling.json": { tools: ["read_file"] } },
    );
    expect(await approve(repo)).toMatchObject(failsWith(`^Not approved: .*${cause}`));
    expect(repo.git("status", "--porcelain")).toBe("");
  });

  test("refuses a key that the base lacks, a public key, a blank reason, and silence", async () => {
    const repo = reviewed({ ...WIDE, [CONFIG]: { reviewers: { ...reviewers, "branch-author": outsider.publicLine } } });
    expect(await repo.call([...signing(outsider), "--yes"])).toMatchObject(
      failsWith('not under "reviewers" in the patchgate.config.json of main'),
    );
    expect(await repo.call([...signing({ pem: owner.publicLine }), "--yes"])).toMatchObject(
      failsWith("not an Ed25519 private key"),
    );
    expect(repo.run([...signing(owner, " "), "--yes"])).toMatchObject(failsWith("Say it in words"));
    expect(repo.run(signing(), { input: "y\n" })).toMatchObject(failsWith("no terminal.*--yes"));
    expect(repo.git("status", "--porcelain")).toBe("");
  });

  const hasScript = process.platform === "linux" && spawnSync("script", ["--version"]).status === 0;

  test.skipIf(!hasScript).each([
    ["y\n", 0],
    ["Yes\n", 0],
    ["\n", 1],
    ["yesterday\n", 1],
    ["\u0004", 1],
  ])("asks on a terminal, where %j exits %i", (input, status) => {
    const repo = reviewed();
    const command = [process.execPath, CLI, ...signing()].map((word) => `'${word}'`).join(" ");
    const asked = spawnSync("script", ["-qec", command, "/dev/null"], {
      cwd: repo.folder,
      env: cleanEnv(),
      input,
      encoding: "utf8",
    });
    expect(asked.stdout).toContain("Approve the change to 1 file as release-owner? [y/N]");
    expect([asked.status, existsSync(repo.path(RECEIPT))]).toEqual([status, status === 0]);
  });

  test("does not write through a link that the change put there", async () => {
    const mine = scratch({ file: "mine" }).path("file");
    const repo = await approved(reviewed({ ...WIDE, [RECEIPT]: linkTo(mine) }));
    expect([readFileSync(mine, "utf8"), await repo.status()]).toEqual(["mine", 0]);
  });

  test("warns when the base has changed the bundle, since their merge is another change", async () => {
    const repo = reviewed().commitOn("main", HARMLESS);
    expect((await approve(repo)).stderr).toMatch(/main has changed notes\.bundle\.json since/);
    expect(await repo.commit().do("merge", "-qm", "merge", "main").check()).toMatchObject(
      waivesNothing("another version"),
    );
    expect(await (await approved(repo)).status()).toBe(0);
  });
});

describe("a receipt", () => {
  test("holds while the bundle means the same and the base moves on, and until it expires", async () => {
    const repo = await approved();
    repo.commitOn("main", UNRELATED).do("merge", "-qm", "merge", "main");
    repo.commit({ [FILE]: JSON.stringify(WIDE[FILE]) });
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 13 * DAY });
    expect(await repo.status()).toBe(0);
    vi.setSystemTime(Date.now() + DAY);
    expect(await repo.check()).toMatchObject(waivesNothing("expired"));
  });

  test.each([
    [
      "the bundle is edited again",
      (repo) => repo.commit({ [FILE]: notes(["shell"], { name: "Other" }) }),
      "another version of the file",
    ],
    [
      "the base withdraws the key",
      (repo) => repo.commitOn("main", { [CONFIG]: {} }),
      "No key among the base's reviewers",
    ],
    [
      "it is edited",
      (repo) => repo.commit({ [RECEIPT]: { ...receiptIn(repo), payload: btoa(` ${atob(receiptIn(repo).payload)}`) } }),
      "changed after",
    ],
    ["it is damaged", (repo) => repo.commit({ [RECEIPT]: "{ broken" }), "no receipt"],
    [
      "it is a link",
      (repo) => repo.commit({ "data.txt": receiptIn(repo), [RECEIPT]: linkTo("data.txt") }),
      "under a receipt's name",
    ],
    [
      "git ignores it",
      (repo) => repo.do("rm", "-q", "--cached", RECEIPT).commit({ ".gitignore": "*.receipt.json" }),
      "ignored",
    ],
    ["it goes through a filter", (repo) => repo.commit({ ".gitattributes": "*.receipt.json filter=other" }), "-filter"],
    [
      "it lies beside no change",
      (repo) => repo.commit({ "a.receipt.json": receiptIn(repo), [RECEIPT]: null }),
      "No changed bundle",
    ],
    [
      "the bundle then leaves the patterns",
      (repo) =>
        repo.commit({ [FILE]: null, "a.json": WIDE[FILE], "a.json.receipt.json": receiptIn(repo), [RECEIPT]: null }),
      "moving",
    ],
  ])("waives nothing once %s", async (_name, spoil, cause) => {
    expect(await spoil(await approved()).check()).toMatchObject(waivesNothing(cause));
  });

  test("holds for no other file, not even by way of a link", async () => {
    const inBoth = (files) => ({ ...moved("staging", files), ...moved("prod", files) });
    const moved = (folder, files) =>
      Object.fromEntries(Object.entries(files).map(([name, it]) => [`${folder}/${name}`, it]));
    const repo = await approved(reviewed(moved("staging", WIDE), {}, inBoth(NARROW)));
    expect(await repo.status()).toBe(0);
    const copied = moved("prod", { ...WIDE, [RECEIPT]: receiptIn(repo, `staging/${RECEIPT}`) });
    for (const files of [copied, { prod: linkTo("staging") }]) {
      expect(await repo.commit(files).check()).toMatchObject(waivesNothing(`another file: staging/${FILE}`));
    }
  });

  test("holds under either name of a file that the base reaches through a link", async () => {
    const repo = reviewed({ [`real/${FILE}`]: WIDE[FILE] }, {}, { [`real/${FILE}`]: notes(), live: linkTo("real") });
    expect(await (await approved(repo, `live/${FILE}`)).status()).toBe(0);
  });

  test("holds in a clone, and in no other repository, whatever history its branch brings", async () => {
    const repo = await approved();
    expect(await repo.inJob("work").status()).toBe(0);
    const other = reviewed({ ...WIDE, [RECEIPT]: receiptIn(repo) }, {}, UNRELATED);
    expect(await other.check()).toMatchObject(waivesNothing("another repository"));
    other.do("fetch", "-q", repo.folder, "main");
    other.do("reset", "-q", other.git("commit-tree", "-m", "graft", "-p", "FETCH_HEAD", "-p", "HEAD", "HEAD^{tree}"));
    expect(await other.check()).toMatchObject(waivesNothing("another repository"));
  });

  test.each([
    [{ file: undefined }, "names no file"],
    [{ repository: undefined }, "names no file"],
    [{ issued_at: new Date(Date.now() + DAY).toISOString() }, "still to come"],
    [{ issued_at: "soon" }, "still to come"],
  ])("holds for nothing with %j", async (fields, cause) => {
    const repo = await approved();
    const signedWith = (more) =>
      repo.commit({ [RECEIPT]: signReceipt("", { ...predicate, ...more }, signingKeyOf(owner.pem)) });
    const { predicate } = statementIn(repo);
    expect(await signedWith({ issued_at: new Date(Date.now() + 4 * 60_000).toISOString() }).status()).toBe(0);
    expect(await signedWith(fields).check()).toMatchObject(waivesNothing(cause));
  });

  test("is not written in a shallow clone, which cannot tell which repository it is", async () => {
    const shallow = repoWith({ [CONFIG]: { reviewers } })
      .commit()
      .commit()
      .branch("work", WIDE)
      .clone("--depth=2");
    expect(await approve(shallow, "--base", "HEAD~1")).toMatchObject(failsWith("--unshallow"));
    expect(existsSync(shallow.path(RECEIPT))).toBe(false);
  });

  test("can approve leaving the patterns", async () => {
    expect(await (await approved(reviewed({ [FILE]: null, "a.json": notes() }))).status()).toBe(0);
  });

  test("waives no excess over a bound that the base has set since", async () => {
    const repo = (await approved()).commitOn("main", {
      [CONFIG]: { reviewers, ceiling: "c.json" },
      "c.json": { tools: ["read_file"] },
    });
    expect(await repo.check()).toMatchObject({ status: 1, remarks: [`approval_not_enough ${FILE}`] });
  });

  test("is credited to the key's name at the base, whatever name it claims", async () => {
    const repo = (await approved()).commitOn("main", { [CONFIG]: { reviewers: { "night-shift": owner.publicLine } } });
    expect(await repo.headline()).toContain("night-shift approved");
  });

  test.each(HOSTILE)("keeps the reason %j as text", async (reason) => {
    const repo = reviewed();
    await repo.call([...signing(owner, reason), "--yes"]);
    for (const format of ["text", "markdown", "html", "github"]) {
      const { status, stdout } = await repo.text(["--format", format]);
      expect(status).toBe(0);
      expect(stdout).not.toMatch(/^::error|##\[|\p{Cf}|[^\P{Cc}\n]/mu);
      if (["markdown", "html"].includes(format)) expect(stdout).not.toMatch(/<script|<img/);
    }
  });
});

describe("a merged receipt", () => {
  /** The gain was approved, merged in this way, and taken back with its receipt. */
  async function reverted(...how) {
    const repo = await approved();
    const receipt = receiptIn(repo);
    repo
      .do("checkout", "-q", "main")
      .do("merge", "-q", "--no-commit", ...how, "work")
      .commit();
    return { repo: repo.commit({ ...NARROW, [RECEIPT]: null }), receipt };
  }

  test.each(["--no-ff", "--squash", "--ff-only"])(
    "is spent after a merge with %s, and a new one is not",
    async (how) => {
      const { repo, receipt } = await reverted(how);
      expect(await repo.branch("again", { ...WIDE, [RECEIPT]: receipt }).check()).toMatchObject(waivesNothing("spent"));
      expect(await (await approved(repo)).status()).toBe(0);
    },
  );

  test("is spent in another envelope, and for a branch from before it", async () => {
    const { repo, receipt } = await reverted("--no-ff");
    const rewritten = JSON.stringify({ extra: 1, ...receipt, payload: `${receipt.payload}\n` });
    repo.do("checkout", "-qb", "again", "work~2").commit({ ...WIDE, [RECEIPT]: rewritten });
    expect(await repo.check()).toMatchObject(waivesNothing("spent"));
  });

  test("is spent when it was left in place, and is otherwise not mentioned", async () => {
    const repo = (await approved()).do("checkout", "-q", "main").do("merge", "-q", "work").commit(NARROW);
    expect(await repo.branch("again", { [FILE]: notes(["curl"]) }).check()).toMatchObject({ status: 1, remarks: [] });
    expect(await repo.commit(WIDE).check()).toMatchObject(waivesNothing("spent"));
  });

  test("cannot be hidden by a shallow clone", async () => {
    const { repo, receipt } = await reverted("--ff-only");
    const clone = repo.branch("again", { ...WIDE, [RECEIPT]: receipt }).clone("--depth=2", "--no-single-branch");
    expect(await clone.check(["--base", "HEAD~1"])).toMatchObject(waivesNothing("(spent|--unshallow)"));
    expect(
      await repo.commitOn("main", UNRELATED).do("rebase", "-q", "main").clone("--depth=2").check(["--base", "HEAD~1"]),
    ).toMatchObject(waivesNothing("--unshallow"));
  });
});

describe("deleting a bundle", () => {
  const KEPT = { "kept.bundle.json": notes([], { id: "kept" }) };
  const NESTED = `flows/${FILE}`;
  const deleting = (protect, bundle = notes(), config = {}, files = {}) =>
    reviewed({ [NESTED]: null }, { protect, ...config }, { [FILE]: null, [NESTED]: bundle, ...KEPT, ...files });

  test.each([{}, { kept: ["plan"] }, { notes: ["absent"] }])("passes under protect: %j", async (protect) => {
    expect(await deleting(protect).check()).toMatchObject({
      status: 0,
      files: expect.arrayContaining([`${NESTED} deleted -`]),
    });
  });

  test("that has a protected step is rejected in every format, even as the change drops the protection", async () => {
    const repo = deleting({ notes: ["plan"] }).commit({ [CONFIG]: { reviewers } });
    expect(await repo.check()).toMatchObject({ status: 1, kinds: ["protected"] });
    for (const format of ["text", "markdown", "html", "github", "sarif"]) {
      expect(await repo.text(["--format", format])).toMatchObject({
        status: 1,
        stdout: expect.stringContaining("plan is a protected step"),
      });
    }
    expect(
      await repo
        .commit({ [CONFIG]: { reviewers, protect: { notes: ["plan"] } } })
        .commitOn("main", { [NESTED]: null })
        .status(),
    ).toBe(0);
  });

  test("can be approved, though the bundle was invalid and over the ceiling, and that vouches for no bundle", async () => {
    const bundle = merge(notes(["shell"]), { workflow: { entry: "absent" } });
    const config = { ceiling: "ceiling.json", fail_on: ["no_effect"] };
    const ceiling = { "ceiling.json": { tools: ["read_file"], side_effect_level: "read_only" } };
    const repo = deleting({ notes: ["plan"] }, bundle, config, ceiling);
    await approved(repo.write({ flows: null }));
    expect(await repo.headline()).toMatch(/^Accepted: .*release-owner approved/);
    expect(statementIn(repo, `${NESTED}.receipt.json`).predicate.result).not.toBe(hashBundle(bundle));
  });
});

describe("where the base has reviewers, an edit of the config", () => {
  const CONFIG_RECEIPT = `${CONFIG}.receipt.json`;
  const base = { reviewers, ceiling: "ceiling.json", fail_on: ["spend"] };
  const edited = (files) => reviewed(files, base, { "ceiling.json": { tools: ["read_file"] } });
  const withConfig = (more) => ({ [CONFIG]: { ...base, ...more } });
  const UNAPPROVED = { status: 1, remarks: expect.arrayContaining([`config_unapproved ${CONFIG}`]) };

  test.each([
    ["a routine tool", withConfig({ tools: { routine: ["shell"] } }), withConfig({ tools: { private: ["shell"] } })],
    [
      "a higher ceiling",
      { "ceiling.json": { tools: ["read_file", "shell"] } },
      { "ceiling.json": { tools: ["read_file"], side_effect_level: "none" } },
    ],
    [
      "a new reviewer",
      withConfig({ reviewers: { ...reviewers, other: outsider.publicLine } }),
      withConfig({ $schema: "config.json" }),
    ],
    ["no reviewer", withConfig({ reviewers: {} }), withConfig({ fail_on: ["spend", "text"] })],
    ["no config", { [CONFIG]: null }, { [CONFIG]: JSON.stringify(base) }],
  ])("that leaves %s is rejected until one approves, and its tighter twin is not", async (_name, looser, tighter) => {
    expect(await edited(tighter).status()).toBe(0);
    const repo = edited(looser);
    expect(await repo.check()).toMatchObject(UNAPPROVED);
    expect(await repo.headline()).toMatch(/^Rejected: this change loosens the config.*patchgate approve --base main/);
    expect(await (await approved(repo)).headline()).toMatch(/^Accepted: this change loosens.*release-owner approved/);
    expect(await repo.check()).toMatchObject({
      status: 0,
      remarks: expect.not.arrayContaining([`receipt_void ${CONFIG_RECEIPT}`]),
    });
  });

  test("is approved exactly, once, and only by a key of the base's", async () => {
    const looser = withConfig({ fail_on: [], reviewers: { ...reviewers, other: outsider.publicLine } });
    const repo = edited(looser);
    expect(await repo.call([...signing(outsider), "--yes"])).toMatchObject(failsWith("not under"));
    const receipt = { [CONFIG_RECEIPT]: receiptIn(await approved(repo), CONFIG_RECEIPT) };
    expect(await repo.commit({ "ceiling.json": {} }).check()).toMatchObject(waivesNothing("another version"));
    repo
      .do("reset", "-q", "--hard", "HEAD~1")
      .do("checkout", "-qB", "main")
      .commit({ ...withConfig({}), [CONFIG_RECEIPT]: null });
    expect(await repo.branch("again", { ...looser, ...receipt }).check()).toMatchObject(waivesNothing("spent"));
  });

  test("is approved with the bundles, or apart from them by name", async () => {
    const both = { ...withConfig({ fail_on: [] }), [FILE]: merge(notes(), { policy: { autonomy_tier: "act_auto" } }) };
    expect(await (await approved(edited(both))).status()).toBe(0);
    expect(await (await approved(edited(both), FILE)).check()).toMatchObject({ ...UNAPPROVED, kinds: [] });
    const ofConfig = await (await approved(edited(both), CONFIG)).check();
    expect(ofConfig).toMatchObject({ status: 1, remarks: expect.arrayContaining([`config_approved ${CONFIG}`]) });
  });

  test("may drop one reviewer of two, unless the base has since dropped the other", async () => {
    const other = { other: outsider.publicLine };
    const repo = reviewed({ [CONFIG]: { reviewers: other } }, { reviewers: { ...reviewers, ...other } });
    expect(await repo.status()).toBe(0);
    expect(await repo.commitOn("main", { [CONFIG]: { reviewers } }).check()).toMatchObject(UNAPPROVED);
  });

  test.each([
    ["config", { [CONFIG]: "{" }, { [CONFIG]: {} }],
    ["ceiling", { "ceiling.json": "{" }, { "ceiling.json": {} }],
  ])("is not freed from them by a broken %s at the base", async (_name, broken, mended) => {
    const repo = edited(broken).do("checkout", "-qB", "main").branch("mend", mended);
    expect(await repo.clone("--depth=2").status(["--base", "HEAD~1"])).not.toBe(0);
    expect(await repo.check()).toMatchObject(UNAPPROVED);
    expect(await (await approved(repo)).status()).toBe(0);
  });
});
