import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { afterEach, describe, expect, test, vi } from "vitest";
import { applyPatch, validatePatch } from "../../src/index.js";
import { fixture, fixtureText, patchOf, update } from "../support/cases.js";
import { outcomeOf, support, supportWith } from "../support/labels.js";
import { repository, scratch } from "../support/processes.js";

const config = fixture("../examples/support/patchgate.config.json");
const { tools, protect } = config;
const PATCHES = ["notify", "research", "shortcut"];
const patches = Object.fromEntries(PATCHES.map((name) => [name, fixture(`../examples/support/${name}.json`)]));
const has = ["read_customers", "web_fetch", "send_email"];

const desk = (files = {}) =>
  scratch({
    "support.json": support,
    "leaky.json": supportWith("lookup>search"),
    "config.json": config,
    "reword.json": patchOf(update("draft", { prompt: "Be kind." })),
    ...Object.fromEntries(PATCHES.map((name) => [`${name}.json`, patches[name]])),
    ...files,
  });
const validate = (name, ...more) => [
  "patch",
  "validate",
  "--bundle",
  "support.json",
  "--patch",
  `${name}.json`,
  "--json",
  ...more,
];
const WITH_CONFIG = ["--config", "config.json"];

afterEach(() => vi.useRealTimers());

test.each(PATCHES)("%s gets the library's report, byte for byte", async (name) => {
  const report = validatePatch({ bundle: support, patch: patches[name] }, { tools, protect });
  const { stdout, stderr } = await desk().call(validate(name, ...WITH_CONFIG));
  expect([stdout, stderr]).toEqual([`${JSON.stringify(report)}\n`, ""]);
});

test.each([
  ["patch validate --bundle support.json --patch research.json"],
  ["patch apply --bundle support.json --patch research.json --out out.json"],
  ["patch preview --bundle support.json --patch research.json"],
  ["compare support.json leaky.json"],
])("%s takes --config", async (command) => {
  const { call } = desk();
  const statuses = [
    (await call(command.split(" "))).status,
    (await call([...command.split(" "), ...WITH_CONFIG])).status,
  ];
  expect(statuses).toEqual([0, 1]);
});

test.each(["text", "markdown", "html", "sarif", "github"])("%s says that a tool passed as routine", async (format) => {
  const command = "patch validate --bundle support.json --patch notify.json --format".split(" ");
  const { stdout } = await desk().call([...command, format, ...WITH_CONFIG]);
  expect([/Allowed as routine/.test(stdout), /by the ceiling/.test(stdout)]).toEqual([true, false]);
});

test("validate warns of a protected id that is no node", async () => {
  const { call } = desk({ "config.json": { protect: { support: ["redakt"] } } });
  const { status, stdout } = await call(["validate", "--bundle", "support.json", ...WITH_CONFIG]);
  expect([status, stdout]).toEqual([0, expect.stringContaining("Did you mean `redact`?")]);
});

test("validate judges only validity, and nested-ceiling only that and the ceiling", async () => {
  const { call } = desk({
    "tight.json": { fail_on: ["no_effect"], ceiling: "none.json" },
    "loose.json": { fail_on: ["no_effect"] },
    "none.json": { tools: ["nothing"] },
  });
  const statusOf = async (command, file) =>
    (await call([command, "--bundle", "support.json", "--config", file])).status;
  expect(await statusOf("validate", "tight.json")).toBe(0);
  expect(await statusOf("nested-ceiling", "tight.json")).toBe(1);
  expect(await statusOf("nested-ceiling", "loose.json")).toBe(0);
});

test("nested-ceiling lists the flows, and needs a ceiling or a config", async () => {
  const { call } = desk();
  const command = ["nested-ceiling", "--bundle", "leaky.json"];
  expect(await call([...command, ...WITH_CONFIG])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("from read_customers to web_fetch, by way of lookup → search"),
  });
  expect(await call(command)).toMatchObject({ status: 2, stderr: expect.stringContaining("--parent") });
});

test("check takes the marks from the base, where the change cannot edit them", async () => {
  const repo = repository({ "patchgate.config.json": config, "support.bundle.json": support });
  const outcomes = [];
  for (const name of PATCHES) {
    const { bundle } = applyPatch({ bundle: support, patch: patches[name], parent_ceiling: { tools: ["*"] } });
    repo.write({ "patchgate.config.json": {}, "support.bundle.json": bundle });
    outcomes.push(outcomeOf((await repo.call(["check", "--base", "main", "--json"])).json().files[0].report));
  }
  expect(outcomes).toEqual(["", "data_flow", "approval_bypass"]);
});

describe("checked.config", () => {
  const hashUnder = (options) => validatePatch({ bundle: support, patch: patches.notify }, options).checked.config;

  test("is null without tools and protect, and does not depend on the order of keys", () => {
    expect([hashUnder({}), hashUnder({ failOn: ["risky"], tools: null })]).toEqual([null, null]);
    const reordered = Object.fromEntries(Object.entries(tools).reverse());
    expect(hashUnder({ protect, tools: reordered })).toBe(hashUnder({ tools, protect }));
  });

  test("differs with either", () => {
    const hashes = [{ tools }, { protect }, { tools, protect }, { tools: { routine: ["*"] }, protect }].map(hashUnder);
    expect(new Set(hashes).size).toBe(4);
    for (const hash of hashes) expect(hash).toMatch(/^sha256:[0-9a-f]{64}$/);
  });
});

describe("its other keys", () => {
  test("the ceiling is the operator's, and is found from the config's folder", async () => {
    const { call } = desk({
      "policy/config.json": { ceiling: "ceilings/support.json", allow_within_ceiling: true },
      "policy/ceilings/support.json": { tools: [...has, "slack_post"] },
      "narrow.json": { tools: has },
    });
    const flags = ["--config", "policy/config.json"];
    const alone = await call(validate("notify", ...flags));
    const narrowed = await call(validate("notify", ...flags, "--parent-ceiling", "narrow.json"));
    expect([alone.json(), narrowed.json()]).toMatchObject([
      { valid: true, checked: { ceiling_source: "operator", config: null } },
      { valid: false, checked: { ceiling_source: "both" } },
    ]);
  });

  test("--fail-on adds to fail_on", async () => {
    const { call } = desk({ "config.json": { fail_on: ["model"] } });
    const report = (await call(validate("reword", ...WITH_CONFIG, "--fail-on", "text"))).json();
    expect([report.valid, report.checked.fail_on]).toEqual([false, ["model", "text"]]);
  });

  test("a waiver holds through its last day, and is then pointed out", async () => {
    const [{ fingerprint }] = validatePatch({ bundle: support, patch: patches.research }, { tools }).capability_delta
      .widening;
    const waivers = [{ fingerprint, reason: "Agreed.", by: "support-lead", expires: "2027-03-01" }];
    const { call } = desk({ "config.json": { tools, waivers } });
    vi.useFakeTimers({ toFake: ["Date"], now: Date.parse("2027-03-01T23:59:00Z") });
    expect(await call(validate("research", ...WITH_CONFIG))).toMatchObject({ status: 0, stderr: "" });
    vi.setSystemTime(Date.parse("2027-03-02T00:00:00Z"));
    expect(await call(validate("research", ...WITH_CONFIG))).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("expired on 2027-03-01"),
    });
  });

  test("a config from before there were marks gives the report that its flags would, with the waiver's words", async () => {
    const [{ fingerprint }] = validatePatch({ bundle: support, patch: patches.notify }).capability_delta.widening;
    const bundles = ["**/*.bundle.json", "!examples/**", { pattern: "agents/*.toml", from: "salvor" }];
    const waivers = [{ fingerprint, reason: "Agreed.", expires: "2999-01-01" }];
    const { call } = desk({ "config.json": { $schema: "config.json", bundles, fail_on: ["spend"], waivers } });
    const byFlags = (await call(validate("notify", "--fail-on", "spend", "--waive", fingerprint))).json();
    byFlags.capability_delta.waived[0].waiver = { reason: "Agreed.", by: null, expires: "2999-01-01" };
    const byConfig = await call(validate("notify", ...WITH_CONFIG));
    expect([byConfig.status, byConfig.json()]).toEqual([0, byFlags]);
  });

  test("bundles and reviewers change nothing", async () => {
    const { call } = desk({ "config.json": { bundles: ["nowhere/*"], reviewers: { "support-lead": "MCow" } } });
    expect((await call(validate("research", ...WITH_CONFIG))).stdout).toBe((await call(validate("research"))).stdout);
  });

  test("private tools without outward ones draw a warning", async () => {
    const { call } = desk({ "config.json": { tools: { private: tools.private } } });
    expect(await call(validate("research", ...WITH_CONFIG))).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("no flow is checked"),
    });
  });
});

describe("a bad config stops everything", () => {
  const text = fixtureText("../examples/support/patchgate.config.json");

  test.each([
    ['"tools"', '"tool"', /line 3,.*Did you mean `tools`/s],
    ['"private"', '"privat"', /line 5,.*Did you mean `private`/s],
    ['"protect"', '"allow": ["repaet"], "protect"', /line 8,.*Did you mean `repeat`/s],
    ['["slack_post"]', '"slack_post"', /line 4,.*Make it a list/s],
    ['"send_email"', '"send_email "', /line 6,.*no space round it/s],
    ['["redact"]', "[7]", /line 8,.*Make it a string/s],
    ['"protect"', '"tools"', /tools.*line 8/s],
    ['["redact"] }', '["redact"] },', /line 8|line 9/],
  ])("%s as %s", async (from, to, message) => {
    const { call } = desk({ "config.json": text.replace(from, to) });
    expect(await call(validate("notify", ...WITH_CONFIG))).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringMatching(message),
    });
  });

  test.each([
    ["a misspelt key", { tool: {} }, [], "Did you mean `tools`?"],
    ["a missing ceiling", { ceiling: "gone.json" }, [], "Cannot read gone.json"],
    ["a bad ceiling", { ceiling: "support.json" }, [], "In support.json: This is a workflow"],
    ["two ceilings", { ceiling: "ceiling.json" }, ["--ceiling", "ceiling.json"], "Keep one"],
  ])("serve and mcp do not start with %s", async (_name, written, flags, message) => {
    const { call } = desk({ "config.json": written, "ceiling.json": {} });
    const env = { PATCHGATE_CONFIG: "config.json", PATCHGATE_PORT: "0" };
    for (const command of ["serve", "mcp"]) {
      expect(await call([command, ...flags], { env })).toMatchObject({
        status: 2,
        stderr: expect.stringContaining(message),
      });
    }
  });
});

test.each([
  ["with a byte order mark and CRLF", "config.json", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["in UTF-16", "config.json", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["as YAML", "config.yaml", (text) => `# For the support desk\n${text}`],
])("a config saved %s means the same", async (_name, file, save) => {
  const { call, write } = desk();
  const clean = await call(validate("research", ...WITH_CONFIG));
  write({ [file]: save(fixtureText("../examples/support/patchgate.config.json")) });
  expect((await call(validate("research", "--config", file))).stdout).toBe(clean.stdout);
});

test("the published schema takes what the command does, and describes every key", () => {
  const schema = JSON.parse(readFileSync("schemas/config.json", "utf8"));
  const fits = new Ajv2020().compile(schema);
  expect([fits(config), fits({ tools: { privat: [] } }), fits({ protect: { support: "redact" } })]).toEqual([
    true,
    false,
    false,
  ]);
  const {
    $schema: _link,
    tools: _reference,
    ...keys
  } = { ...schema.properties, ...schema.$defs.MarkedTools.properties };
  expect(Object.keys(keys).filter((key) => !keys[key].description)).toEqual([]);
});
