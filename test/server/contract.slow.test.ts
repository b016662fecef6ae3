import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { EXAMPLES } from "../../scripts/examples.js";
import { openApiText } from "../../scripts/openapi.js";
import { rewrite, schemaFiles } from "../../scripts/schemas.js";
import { ROUTES, STORE_ROUTE_NAMES } from "../../src/server/routes.js";
import { client } from "../support/app.js";
import { edge, fixture, patchOf, release, roomy } from "../support/cases.js";
import { at, describeStores, tightening, widening } from "../support/store.js";

const contract = parse(readFileSync("openapi.yaml", "utf8"));

test("the generated files are fresh (run `npm run generate`)", () => {
  const generated = new Map([...schemaFiles(), ["openapi.yaml", openApiText()]]);
  expect(["openapi.yaml", ...readdirSync("schemas").map((name) => `schemas/${name}`)].sort()).toEqual(
    [...generated.keys()].sort(),
  );
  for (const [path, text] of generated) expect(readFileSync(path, "utf8") === text, path).toBe(true);
});

test("the contract is valid OpenAPI", () => {
  const env = { ...process.env, REDOCLY_TELEMETRY: "off", REDOCLY_SUPPRESS_UPDATE_NOTICE: "true" };
  const output = execFileSync(
    "npx",
    ["--no", "--", "redocly", "lint", "--extends=minimal", "--format=json", "openapi.yaml"],
    { env, stdio: "pipe" },
  );
  expect(JSON.parse(output).problems.map(({ message }) => message)).toEqual([]);
});

// An answer may hold no field that the contract leaves out. A bundle keeps its unknown keys, so it stays open.
const closed = rewrite(contract.components.schemas, (schema) =>
  schema.properties && schema.required?.length > 1 ? { additionalProperties: false, ...schema } : schema,
);
const ajv = new Ajv2020({ strict: false, allErrors: true }).addSchema({ components: { schemas: closed } }, "contract");

const { post, send } = client();
const REAL = [
  ...Object.entries(EXAMPLES).flatMap(([path, examples]) => Object.values(examples).map((body) => [path, body])),
  ...["accepted", "rejected"].flatMap((name) =>
    ["validate", "apply", "validate?view=brief", "validate?view=verdict", "apply?view=verdict"].map((end) => [
      `/v1/patches/${end}`,
      { ...fixture(`requests/${name}.json`), parent_ceiling: roomy },
    ]),
  ),
  ["/v1/patches/validate", { bundle: release, patch: fixture("patches/release/widened-forgotten-limits.json") }],
  ["/v1/patches/validate", { bundle: { ...release, id: "" }, patch: patchOf(edge("a", "b")) }],
  ["/v1/patches/validate", { ...fixture("requests/accepted.json"), expect_bundle_hash: "other" }],
  ["/v1/patches/validate", { ...fixture("requests/accepted.json"), waive: ["any"] }],
  ["/v1/bundles/compare", { before: release, after: fixture("triage.bundle.json") }],
  ["/v1/bundles/preview", { bundle: release }],
  ["/v1/bundles/import", { runtime: "litany", files: { "workflow.yaml": "budget: 1" } }],
  ["/v1/calls/decide", { bundle: 1 }],
];

function expectDeclared(method, path, { status, type, json }) {
  const declared = contract.paths[path][method].responses[status];
  const { content } = declared.$ref ? contract.components.responses[declared.$ref.split("/").at(-1)] : declared;
  const fits = ajv.validate(JSON.parse(JSON.stringify(content[type].schema).replaceAll('"#/', '"contract#/')), json);
  expect(fits, `${path}: ${ajv.errorsText()}`).toBe(true);
}

test.each(REAL)("a real answer of %s fits the contract (%#)", async (path, body) => {
  expectDeclared("post", path.split("?")[0], await post(path, body));
});

describeStores(
  (site) => {
    test("a real answer of each of the store's routes fits the contract", async () => {
      const id = await site.workflow();
      const held = await site.agent.propose(id, widening);
      const bodies = {
        dryRun: tightening,
        propose: { workflow: id, ...tightening },
        approve: { review_hash: held.review_hash },
        reject: { reason: "Too late" },
        rejectAll: { author: "nobody", reason: "It ran away" },
        setState: { state: "frozen", reason: "An incident" },
        withdraw: {},
      };
      for (const name of STORE_ROUTE_NAMES) {
        const { method, path } = ROUTES[name];
        const route = path.replace("/v1/workflows/:id", at(id)).replace(":id", held.id);
        const answer = await (method === "GET" ? site.reviewer.get(route) : site.reviewer.post(route, bodies[name]));
        expect(answer.status).toBe({ propose: 201, reject: 409, withdraw: 403 }[name] ?? 200);
        expectDeclared(method.toLowerCase(), path.replace(":id", "{id}"), {
          ...answer,
          type: answer.headers.get("content-type"),
        });
      }
    });
  },
  { engines: ["SQLite"] },
);

test("every GET that needs no store answers in its declared type", async () => {
  for (const [path, { get }] of Object.entries(contract.paths).filter(
    ([path, { get }]) => get && !path.startsWith("/v1/") && path !== "/readyz",
  )) {
    const { status, type } = await send(path.replace("{name}", "patch"));
    expect([path, status, type.split(";")[0]]).toEqual([path, 200, Object.keys(get.responses[200].content)[0]]);
  }
});
