import { spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { afterEach, describe, expect, test, vi } from "vitest";
import { stringify } from "yaml";
import { hashBundle } from "../../src/index.js";
import { newKey } from "../../src/receipts/keys.js";
import { fixtureText, merge, onNode, release } from "../support/cases.js";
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

  test("binds another runtime's folder by its imported bundle", async () => {
    const [providers, workflow] = ["providers", "workflow"].map((name) => fixtureText(`runtimes/litany/${name}.yaml`));
    const files = { "agent/providers.yaml": providers, "agent/workflow.yaml": workflow };
    const repo = await approved(
      reviewed({ "agent/workflow.yaml": null }, { bundles: [{ pattern: "agent", from: "litany" }] }, files),
    );
    expect(await repo.commit({ "agent/providers.yaml": `# A comment\n${providers}` }).status()).toBe(0);
    const imported = (await repo.call(["import", "litany", "agent"])).stdout;
    expect(statementIn(repo, "agent.receipt.json").subject[0].digest.sha256).toBe(hash("sha256", imported));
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
    expect(asked.stdout).toContain("Approve 1 bundle as release-owner? [y/N]");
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
    const repo = await approved(reviewed(WIDE, { bundles: ["notes.bundle.*"] }));
    repo.commitOn("main", UNRELATED).do("merge", "-qm", "merge", "main");
    repo.commit({
      [FILE]: null,
      "notes.bundle.yaml": stringify(WIDE[FILE]),
      [RECEIPT]: null,
      "notes.bundle.yaml.receipt.json": receiptIn(repo),
    });
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 13 * DAY });
    expect(await repo.status()).toBe(0);
    vi.setSystemTime(Date.now() + DAY);
    expect(await repo.check()).toMatchObject(waivesNothing("expired"));
  });

  test.each([
    [
      "the bundle is edited again",
      (repo) => repo.commit({ [FILE]: notes(["shell"], { name: "Other" }) }),
      "another version of the bundle",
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

  test("is spent under another name, in another envelope, and for a branch from before it", async () => {
    const { repo, receipt } = await reverted("--no-ff");
    const rewritten = JSON.stringify({ extra: 1, ...receipt, payload: `${receipt.payload}\n` });
    repo
      .do("checkout", "-qb", "again", "work~2")
      .commit({ [FILE]: null, "b.bundle.json": WIDE[FILE], "b.bundle.json.receipt.json": rewritten });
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
