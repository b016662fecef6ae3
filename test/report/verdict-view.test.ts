import { expect, test } from "vitest";
import { applyPatch, compareBundles, hashBundle, validatePatch } from "../../src/index.js";
import { client } from "../support/app.js";
import { fixture, graph, patchOf, problemOf, release, update, verdictIn } from "../support/cases.js";
import { repository, scratch } from "../support/processes.js";

const VERDICT = { view: "verdict" } as const;
const harmless = { bundle: release, patch: patchOf(update("plan", { prompt: "Plan well" })) };
const risky = { bundle: release, patch: fixture("patches/release/widened-retry-deploy.json") };
const widening = { bundle: release, patch: fixture("patches/release/widened-skip-approval.json") };
const wider = { ...release, policy: { ...release.policy, autonomy_tier: "act_auto" } };
const { post } = client();

test("of the notices, only the risks are told", () => {
  expect(validatePatch(harmless).notices).not.toEqual([]);
  expect(validatePatch(harmless, VERDICT)).toEqual({
    schema_version: 1,
    runtime: "harn",
    patch_id: harmless.patch.id,
    bundle_id: "release",
    valid: true,
    verdict: "accepted",
    apply_errors: [],
    bundle_validation: { valid: true, errors: [] },
    capability_delta: { widening: [] },
    notices: [],
  });
  expect(validatePatch(risky, { ...VERDICT, allow: ["repeat"] }).notices).toMatchObject([
    { kind: "repeat", risky: true },
  ]);
});

test("a notice that is no risk still rejects if the operator asks", () => {
  const { verdict, capability_delta } = validatePatch(harmless, { ...VERDICT, failOn: ["text"] });
  expect([verdict, capability_delta.widening[0].kind]).toEqual(["widened", "text"]);
});

test("expect_bundle_hash still binds the verdict", () => {
  expect(validatePatch({ ...harmless, expect_bundle_hash: hashBundle(release) }, VERDICT).valid).toBe(true);
  const stale = { ...harmless, expect_bundle_hash: hashBundle(wider) };
  expect(problemOf(() => validatePatch(stale, VERDICT)).code).toBe("stale_bundle");
});

test("it does less, so it answers within a limit of steps that the brief view passes", () => {
  const tools = Array.from({ length: 200 }, (_, index) => `tool_${index}`);
  const bundle = graph("plan>ship", { workflow: { nodes: { ship: { tools } } } });
  const request = { bundle, patch: patchOf(update("ship", { tools: ["tool_0"] })) };
  const limits = { maxSteps: 100_000 };
  expect(problemOf(() => validatePatch(request, { view: "brief", limits })).code).toBe("too_large");
  expect(validatePatch(request, { ...VERDICT, limits }).valid).toBe(true);
});

test("apply gives the same bundle, and a refusal carries the same view", async () => {
  const { report, bundle } = applyPatch(harmless);
  expect(applyPatch(harmless, VERDICT)).toEqual({ report: verdictIn(report), bundle });
  expect((await post("/v1/patches/apply?view=verdict", harmless)).json).toEqual({ report: verdictIn(report), bundle });
  const refusal = await post("/v1/patches/apply?view=verdict", widening);
  expect([refusal.status, refusal.json.report]).toEqual([422, verdictIn(validatePatch(widening))]);
  expect(problemOf(() => applyPatch(widening, VERDICT))).toEqual(refusal.json);
});

test("the library, HTTP and the command give the same bytes", async () => {
  const { call } = scratch({ "old.json": release, "new.json": wider, "patch.json": widening.patch });
  const patchFlags = "--bundle old.json --patch patch.json";
  const edit = { before: release, after: wider };
  for (const [report, route, request, command] of [
    [validatePatch(widening), "patches/validate", widening, `patch validate ${patchFlags}`],
    [validatePatch(widening), "patches/validate", widening, `patch apply ${patchFlags} --out out.json`],
    [validatePatch(widening), "patches/validate", widening, `patch preview ${patchFlags}`],
    [compareBundles(edit), "bundles/compare", edit, "compare old.json new.json"],
  ]) {
    const text = JSON.stringify(verdictIn(report));
    expect((await post(`/v1/${route}?view=verdict`, request)).text).toBe(text);
    expect(await call(`${command} --json --view verdict`.split(" "))).toMatchObject({ status: 1, stdout: `${text}\n` });
  }
});

test("check shows it for each bundle", async () => {
  const repo = repository({ "release.bundle.json": release });
  repo.write({ "release.bundle.json": wider });
  const { status, json } = await repo.call(["check", "--json", "--view", "verdict"]);
  const expected = verdictIn(compareBundles({ before: release, after: wider }));
  for (const finding of expected.capability_delta.widening) {
    finding.location = { file: "release.bundle.json", line: expect.any(Number) };
  }
  expect([status, json().files[0].report]).toEqual([1, expected]);
});

test.each(["text", "markdown", "html"])("it does not shorten %s", async (format) => {
  const route = `/v1/patches/validate?format=${format}`;
  expect((await post(`${route}&view=verdict`, widening)).text).toBe((await post(route, widening)).text);
  const { call } = scratch({ "old.json": release, "new.json": wider });
  const command = ["compare", "old.json", "new.json", "--format", format];
  expect((await call([...command, "--view", "verdict"])).stdout).toBe((await call(command)).stdout);
});
