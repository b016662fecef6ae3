import { describe, expect, test } from "vitest";
import { newKey } from "../../src/receipts/keys.js";
import { fixtureText, merge, onNode, release } from "../support/cases.js";
import { read } from "../support/docs.js";
import { HOSTILE } from "../support/hostile.js";
import {
  CONFIG,
  FILE,
  failsWith,
  HARMLESS,
  linkTo,
  notes,
  repoWith,
  UNRELATED,
  WIDE,
  waiversFor,
} from "../support/repositories.js";
import storedConfig from "./stored/waivers.json" with { type: "json" };

const waived = { [CONFIG]: { waivers: waiversFor(["shell"], { by: "release-owner" }) } };
const withCeiling = (ceiling, allow_within_ceiling = true) => ({
  [CONFIG]: { ceiling: "ceiling.json", allow_within_ceiling },
  "ceiling.json": ceiling,
});

describe("the base's tip has the config that counts", () => {
  test("so a waiver holds as soon as it is there, and no longer than that", async () => {
    const repo = repoWith().branch("work", WIDE).commitOn("main", waived);
    const { stdout, status } = await repo.text();
    expect([status, stdout]).toEqual([0, expect.stringContaining('The waiver by release-owner says "Agreed".')]);
    expect(
      await repoWith(waived)
        .branch("work", WIDE)
        .commitOn("main", { [CONFIG]: {} })
        .check(),
    ).toMatchObject({ status: 1, remarks: [] });
  });

  test("and the ceiling", async () => {
    const roomy = withCeiling({ tools: ["*"] });
    expect(await repoWith(roomy).branch("work", WIDE).commitOn("main", withCeiling({})).check()).toMatchObject({
      status: 1,
      remarks: [],
    });
    expect(await repoWith().branch("work", WIDE).commitOn("main", roomy).check()).toMatchObject({
      status: 0,
      remarks: [],
    });
  });

  test("which only bounds, unless that config says more", async () => {
    const repo = repoWith(withCeiling({ tools: ["*"] }, false)).branch("work", WIDE);
    expect(await repo.status()).toBe(1);
    expect(await repo.commit(withCeiling({ tools: ["*"] })).headline()).toMatch(/^Rejected.*lets the ceiling allow \*/);
  });

  test("and the risks that it allows", async () => {
    const risky = { [FILE]: merge(notes(), onNode("plan", { model_policy: { provider: "other" } })) };
    const allowing = { [CONFIG]: { allow: ["provider"] } };
    const repo = repoWith().branch("work", risky);
    expect([await repo.status(), await repo.status(["--allow", "provider"])]).toEqual([1, 0]);
    expect(await repo.commit(allowing).headline()).toMatch(/^Rejected.*it allows the risk provider/);
    expect(await repoWith(allowing).branch("work", risky).status()).toBe(0);
  });

  test("also behind a link, and in other line ends", async () => {
    const repo = repoWith({
      "policy/real.json": waived[CONFIG],
      [CONFIG]: linkTo("policy/real.json"),
      ".gitattributes": "*.json eol=crlf\n",
    });
    const clone = repo.clone().branch("work", WIDE);
    expect(await clone.check()).toMatchObject({ status: 0, remarks: [] });
    expect((await clone.write({ "policy/real.json": {} }).check()).remarks).toEqual([`gate_edited ${CONFIG}`]);
  });
});

describe("the headline", () => {
  const reviewers = { "release-owner": newKey().publicLine };

  test("tells of a looser config or ceiling, beside any rejection", async () => {
    const repo = repoWith(withCeiling({})).branch("work", {
      [CONFIG]: { ceiling: "ceiling.json", reviewers, ...waived[CONFIG] },
    });
    expect(await repo.headline()).toBe(
      "Accepted: this change loosens the config: it adds 1 waiver; it adds the reviewer release-owner.",
    );
    expect(await repo.commit({ ...WIDE, ...withCeiling({ tools: ["shell"] }) }).headline()).toBe(
      `Rejected: in ${FILE}, plan can now use the tool shell. This change loosens the config: it lets the ceiling allow shell.`,
    );
  });

  test("tells of a deleted config, and not of a tighter one", async () => {
    const repo = repoWith({ [CONFIG]: { fail_on: ["spend"] } }).branch("work", {
      [CONFIG]: { fail_on: ["spend", "model"] },
    });
    expect(await repo.headline()).toBe("Accepted: no widening was found.");
    expect(await repo.commit({ [CONFIG]: null }).headline()).toMatch(
      /loosens the config: it drops spend from fail_on\.$/,
    );
  });

  test("does not blame a branch for what the base has tightened since", async () => {
    const repo = repoWith(waived).branch("work", { [CONFIG]: { ...waived[CONFIG], fail_on: ["spend"] } });
    expect(await repo.commitOn("main", { [CONFIG]: {} }).headline()).toBe("Accepted: no widening was found.");
  });
});

describe("a config that cannot be read", () => {
  test.each([
    ["not JSON", { [CONFIG]: "{ broken" }],
    ["a misspelt key", { [CONFIG]: { fail_om: [] } }],
    ["a ceiling that is not there", { [CONFIG]: { ceiling: "other.json" } }],
    ["a ceiling outside the repository", { [CONFIG]: { ceiling: "../ceiling.json" } }],
    ["a deleted ceiling", { "ceiling.json": null }],
    ["a bad ceiling", { "ceiling.json": { side_effect_level: "all" } }],
    ["a link to nothing", { [CONFIG]: linkTo("absent.json") }],
  ])("rejects the change that brings it: %s", async (_name, files) => {
    const repo = repoWith(withCeiling({})).branch("work", files);
    expect(await repo.text()).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/^Rejected: merging this would stop every later check/),
    });
    expect((await repo.text(["--format", "github"])).stdout).toMatch(/^::error file=.*title=patchgate gate::Merging/m);
  });

  test.each([
    ["the config", { [CONFIG]: "{ broken" }, { [CONFIG]: {} }],
    ["the ceiling", withCeiling("{ broken"), withCeiling({})],
    ["a path outside", { [CONFIG]: { ceiling: "../ceiling.json" } }, { [CONFIG]: {} }],
  ])("at the base stops all but a change that mends it and touches no bundle: %s", async (_name, broken, mended) => {
    const repo = repoWith(broken).branch("work", { "package.json": {} });
    expect(await repo.check()).toMatchObject(failsWith("The config of main cannot be used.*Mend it"));
    expect(await repo.write({ [CONFIG]: "{ still broken" }).status()).toBe(1);
    expect(await repo.write(mended).headline()).toMatch(/^Accepted: this change mends /);
    expect(await repo.write(HARMLESS).check()).toMatchObject(failsWith(`leaves ${FILE} alone`));
  });

  test("is not mended by a branch that is only older than the fault", async () => {
    expect(
      await repoWith({ [CONFIG]: {} })
        .branch("work", UNRELATED)
        .commitOn("main", { [CONFIG]: "{" })
        .status(),
    ).toBe(2);
  });

  test("cannot be mended so as to hide a changed bundle", async () => {
    const salvor = fixtureText("runtimes/salvor.toml");
    const bundles = [FILE, { pattern: "agent.toml", from: "salvor" }];
    const base = () =>
      repoWith({ [CONFIG]: { bundles }, "agent.toml": salvor, "flows/a.json": notes() }).commit({ [CONFIG]: "{" });
    const hiding = (files) => base().branch("work", { [CONFIG]: { bundles: [FILE] }, ...files });
    expect(await hiding({}).headline()).toMatch(/mends .* it drops the pattern agent\.toml\.$/);
    expect(await hiding({ "agent.toml": salvor.replace("steps = 20", "steps = 50") }).status()).toBe(2);
    expect(await hiding({ "flows/a.json": notes(["shell"]) }).status()).toBe(2);
  });
});

describe("patterns", () => {
  const flows = { [CONFIG]: { bundles: ["flows/*.json"] } };

  test("that a change adds count at once, so one change adopts the check", async () => {
    const repo = repoWith({ [FILE]: null, "flows/a.json": notes() }).branch("work", flows);
    expect(await repo.check()).toMatchObject({
      status: 0,
      files: ["flows/a.json unchanged -"],
      messages: expect.stringContaining("adopts flows/a.json"),
    });
    expect(await repo.commit({ "flows/a.json": notes(["shell"]) }).status()).toBe(1);
  });

  test.each([
    ["a copy", { "flows/b.json": notes(["shell"], { id: "draft" }) }],
    ["a move", { "flows/b.json": notes(["shell"], { id: "draft" }), "drafts/b.json": null }],
    ["a link to its folder", { "flows/more": linkTo("../drafts") }],
  ])("that a change adds do not let an unchecked file vouch for %s", async (_name, files) => {
    const repo = repoWith({
      [CONFIG]: { bundles: ["flows/**"] },
      "flows/a.json": notes(),
      "drafts/b.json": notes(["shell"], { id: "draft" }),
    });
    expect(await repo.branch("work", { [CONFIG]: { bundles: ["flows/**", "drafts/*"] }, ...files }).status()).toBe(1);
  });

  test("that match nothing stop every change but the one that removes them, and are foretold", async () => {
    const both = { [CONFIG]: { bundles: [FILE, "flows/*.json"] } };
    const repo = repoWith({ ...both, "flows/a.json": release }).branch("work", { "flows/a.json": null });
    expect(await repo.check()).toMatchObject({ status: 0, remarks: [`pattern_unused ${CONFIG}`] });
    const later = repoWith(both).branch("work", UNRELATED);
    expect(await later.check()).toMatchObject(failsWith("flows/\\*.json matches no file"));
    expect(await later.commit({ [CONFIG]: { bundles: [FILE] } }).status()).toBe(0);
  });

  test("that only the tip matches do not stop an older branch", async () => {
    const repo = repoWith({ [FILE]: null })
      .branch("work", UNRELATED)
      .commitOn("main", { ...flows, "flows/a.json": notes() });
    expect(await repo.check()).toMatchObject({ status: 0, files: [], remarks: [] });
  });
});

describe("policy that guards nothing", () => {
  const billing = JSON.parse(read("examples/n8n/billing.json"));
  const bundles = [FILE, "n8n/*.json"];
  const adding = (policy, files = {}) =>
    repoWith({ [CONFIG]: { bundles }, "n8n/all.json": [billing] }).branch("work", {
      [CONFIG]: JSON.stringify({ bundles, ...policy }, null, 2),
      ...files,
    });

  test("is pointed out at its line, to the change that edits the config", async () => {
    const { status, report } = await adding({
      workflows: { "prod-*": { hold_all: true } },
      protect: { note: ["plan"], notes: ["pla"], Billing: ["Lookups"] },
    }).check();
    const remarks = report.remarks.filter(({ code }) => code === "policy_unused");
    expect([status, ...remarks.map(({ line, message }) => `${line} ${message}`)]).toEqual([
      0,
      "7 prod-*, in the config's workflows, matches no workflow.",
      "12 note, in the config's protect, matches no workflow. Did you mean `notes`?",
      expect.stringMatching(/^18 Billing: The config protects Lookups, /),
      "15 notes: The config protects pla, which is no node of this bundle. Did you mean `plan`?",
    ]);
  });

  test("is not what names a workflow that is there, in a list, or new", async () => {
    const policy = {
      workflows: { "no*": { hold_all: true } },
      protect: { notes: ["plan"], Billing: ["Lookup"], fresh: ["tell"] },
    };
    const { remarks } = await adding(policy, { "n8n/fresh.json": notes([], { id: "fresh" }) }).check();
    expect(remarks).toEqual([`gate_edited ${CONFIG}`]);
  });

  test("is not hidden by a file that cannot be read", async () => {
    const repo = repoWith({ "broken.bundle.json": "{" }).branch("work", { [CONFIG]: { protect: { note: ["plan"] } } });
    expect(await repo.check()).toMatchObject({
      status: 0,
      remarks: [`gate_edited ${CONFIG}`, `policy_unused ${CONFIG}`],
    });
  });
});

test("a reviewer whose key is no public key is pointed out", async () => {
  const reviewers = { cut: "MCowBQ", secret: newKey().pem, good: newKey().publicLine };
  const { status, messages } = await repoWith()
    .branch("work", { [CONFIG]: { reviewers } })
    .check();
  expect([status, messages.match(/reviewer \w+ can approve nothing/g)]).toEqual([
    0,
    ["cut", "secret"].map((name) => `reviewer ${name} can approve nothing`),
  ]);
});

test.each([
  ["text", /on the base branch\n(.*)$/s],
  ["markdown", /```json\n(.*?)\n```/s],
])("the waivers printed in %s, for several bundles, paste and work unedited", async (format, block) => {
  const many = Array.from({ length: 30 }, (_, at) => `tool_${at}`);
  const repo = repoWith().branch("work", { [FILE]: notes([...many, ...HOSTILE]), "release.bundle.json": release });
  const waivers = JSON.parse(`[${block.exec((await repo.text(["--format", format])).stdout)[1]}]`);
  expect(block.exec((await repo.text(["--format", format])).stdout)[1]).not.toMatch(/[<`@[]/);
  const findings = (await repo.check()).report.files.flatMap(({ report }) => report.capability_delta.widening);
  expect(waivers).toEqual(findings.map(({ fingerprint, detail }) => ({ fingerprint, reason: detail })));
  expect(await repo.commitOn("main", { [CONFIG]: { waivers } }).check()).toMatchObject({ status: 0, remarks: [] });
});

test("a new bundle's rejection leads with what it asks for", async () => {
  const repo = repoWith().branch("work", { "release.bundle.json": release });
  expect(await repo.headline()).toMatch(
    /^Rejected: in release.bundle.json, a new bundle asks for the tools deploy, .*write_file;.* the tier act_with_approval\.$/,
  );
  for (const format of ["text", "markdown", "html"]) {
    expect((await repo.text(["--format", format])).stdout).toMatch(
      /The new bundle asks for.*search_code.*patchgate approve --base main /s,
    );
  }
});

// The stored file has what the first release printed for this change, and never changes.
test("waivers from the first release hold for changed, renamed, new and imported bundles", async () => {
  const salvor = fixtureText("runtimes/salvor.toml");
  const repo = repoWith({
    [CONFIG]: storedConfig,
    [FILE]: null,
    "release.bundle.json": release,
    "agents/a.toml": salvor,
  }).branch("work", {
    "release.bundle.json": null,
    "moved.bundle.json": fixtureText("release.bundle.json").replace('"search_code"', '"search_code", "curl"'),
    "support.bundle.json": fixtureText("../examples/support/support.bundle.json"),
    "agents/a.toml": salvor.replace("steps = 20", "steps = 50"),
    "agents/b.toml": salvor,
  });
  expect(await repo.check()).toMatchObject({ status: 0, remarks: [] });
});
