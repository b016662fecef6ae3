import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { parseDocument } from "../../src/formats/files.js";
import { PatchgateError } from "../../src/index.js";
import { rewriteJson } from "../../src/util/json/rewrite.js";
import { DEFAULT_LIMITS } from "../../src/util/limits.js";
import { YamlFile } from "../../src/util/yaml/parse.js";
import { rewriteYaml } from "../../src/util/yaml/rewrite.js";
import { client } from "../support/app.js";
import { fixture, fixtureText, release, roomy } from "../support/cases.js";
import { harnpack } from "../support/harnpack.js";
import { mutatedBytes, mutatedValues } from "../support/mutate.js";
import { helpdesk, lookup, payout, stock } from "../support/n8n.js";
import { forAll, forAllAsync, scaled } from "../support/property.js";

// Time is capped by the test's timeout, and memory by the heap limit in vitest.config.ts.

const { post } = client();
const rejected = { ...fixture("requests/rejected.json"), parent_ceiling: roomy };
const invoices = fixture("invoices.bundle.json");
const imports = Object.entries({
  salvor: "salvor.toml",
  okbot: "okbot.toml",
  "smooth-operator": "smooth-operator.json",
  litany: "litany/workflow.yaml",
});

const REQUESTS = [
  ...["", "?format=html", "?format=markdown", "?format=text"].map((query) => [
    `/v1/patches/validate${query}`,
    rejected,
  ]),
  ["/v1/patches/apply", { bundle: release, patch: fixture("patches/release/widened-forgotten-limits.json") }],
  ["/v1/patches/apply", { bundle: invoices, patch: fixture("patches/invoices/accepted-second-approval.json") }],
  ["/v1/bundles/compare", { before: release, after: release }],
  ["/v1/bundles/compare?format=html", { before: fixture("triage.bundle.json"), after: invoices }],
  ["/v1/bundles/preview", { bundle: fixture("triage.bundle.json") }],
  ["/v1/bundles/ceiling", { bundle: release, parent_ceiling: roomy }],
  [
    "/v1/calls/decide",
    { bundle: release, call: { node_id: "edit", tool: "run_tests", path: "src/a", args: { target: "unit" } } },
  ],
];

test("no mutated request causes a 500", async () => {
  const statuses = new Map();
  const requests = REQUESTS.flatMap(([route, body]) =>
    [mutatedValues(body), mutatedValues(body), mutatedBytes(JSON.stringify(body))].map((each) =>
      fc.tuple(fc.constant(route), each),
    ),
  );
  await forAllAsync(fc.oneof(...requests), 3000, async ([route, body]) => {
    const { status, json } = await post(route, body);
    expect([200, 400, 413, 422]).toContain(status);
    if (status === 400) expect(json.errors.every(({ message, hint }) => message && hint)).toBe(true);
    statuses.set(status, (statuses.get(status) ?? 0) + 1);
  });
  expect(Math.min(statuses.get(200), statuses.get(400))).toBeGreaterThan(scaled(300));
});

test("no mutated n8n workflow causes a 500, on either side of a comparison", async () => {
  const pairs = [payout, stock, helpdesk, lookup].map((whole) =>
    fc.tuple(mutatedValues(whole), fc.boolean()).map(([text, isLater]) => {
      const [before, after] = isLater ? [JSON.stringify(whole), text] : [text, JSON.stringify(whole)];
      return `{"before": ${before}, "after": ${after}}`;
    }),
  );
  const statuses = new Set();
  await forAllAsync(
    fc.tuple(fc.oneof(...pairs), fc.constantFrom("json", "text", "html")),
    1500,
    async ([body, format]) => {
      statuses.add((await post(`/v1/bundles/compare?format=${format}`, body)).status);
      expect([...statuses].filter((status) => status !== 200 && status !== 400)).toEqual([]);
    },
  );
  expect([...statuses].sort()).toEqual([200, 400]);
});

test("no mutated file of another runtime causes a 500", async () => {
  const requests = imports.map(([runtime, name]) =>
    mutatedBytes(fixtureText(`runtimes/${name}`)).map((bytes) => ({ runtime, files: { [name]: bytes.toString() } })),
  );
  const statuses = new Set();
  await forAllAsync(fc.oneof(...requests), 1200, async (body) => {
    statuses.add((await post("/v1/bundles/import", body)).status);
    expect([...statuses].filter((status) => status !== 200 && status !== 400)).toEqual([]);
  });
  expect([...statuses].sort()).toEqual([200, 400]);
});

test("a mutated JSON, YAML or .harnpack file is read or refused in words", async () => {
  const json = fixtureText("invoices.bundle.json");
  const files = {
    "a.json": json,
    "a.yaml": stringify(invoices),
    "a.harnpack": await harnpack([["harnpack.json", json]]),
  };
  const mutated = Object.entries(files).map(([name, content]) => fc.tuple(fc.constant(name), mutatedBytes(content)));
  await forAllAsync(fc.oneof(...mutated), 1200, async ([name, bytes]) => {
    const outcome = await parseDocument("Bundle", name, bytes, DEFAULT_LIMITS).catch((error) => error);
    expect(outcome instanceof PatchgateError || typeof outcome.value.schema_version === "number").toBe(true);
  });
});

test("a file rewritten in place holds exactly the new value", () => {
  forAll(
    fc.tuple(mutatedValues(release), mutatedValues(release), fc.constantFrom("", "  ", "\t")),
    300,
    ([one, other, indent]) => {
      const before = JSON.parse(one);
      const after = JSON.parse(other);
      expect(JSON.parse(rewriteJson(JSON.stringify(before, null, indent), before, after))).toEqual(after);
    },
  );
});

test("and so does a YAML file", () => {
  forAll(mutatedValues(release), 200, (other) => {
    const after = JSON.parse(other);
    const text = rewriteYaml(stringify(release), after, DEFAULT_LIMITS);
    expect(JSON.parse(JSON.stringify(new YamlFile(text, DEFAULT_LIMITS, { merges: true }).toJson()))).toEqual(after);
  });
});
