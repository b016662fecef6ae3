import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { ROOT, runScript } from "../support/processes.js";
import { describeStores } from "../support/store.js";

const EVERY_ROUTE = "test/client/every-route.ts";
const COMPILERS = { 5: "test/client/node_modules/typescript/bin/tsc", 7: "node_modules/typescript/bin/tsc" };

beforeAll(() => {
  const generator = "test/client/node_modules/openapi-typescript/bin/cli.js";
  execFileSync(process.execPath, [generator, "openapi.yaml", "--output", "examples/patchgate-api.d.ts"]);
});

test.each(Object.entries(COMPILERS))("the hosts and the agent compile with TypeScript %s", (_version, tsc) => {
  const { status, stdout } = spawnSync(process.execPath, [tsc, "--project", "test/client"], { encoding: "utf8" });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
});

test.each([EVERY_ROUTE, "examples/host.ts"])("%s has no cast", (file) => {
  const casts = [];
  function visit(node) {
    if (ts.isAssertionExpression(node) || ts.isNonNullExpression(node)) casts.push(node.getText());
    node.forEachChild(visit);
  }
  visit(ts.createSourceFile(file, readFileSync(join(ROOT, file), "utf8"), ts.ScriptTarget.Latest, true));
  expect(casts).toEqual([]);
});

describeStores(
  (site) => {
    test("the typed host calls every route, and reads what its types promise", async () => {
      const env = {
        PATCHGATE_URL: site.replicas[0].url,
        REVIEWER_TOKEN: site.reviewer.token,
        AGENT_TOKEN: site.agent.token,
      };
      const { status, stdout, stderr } = await runScript(EVERY_ROUTE, [], env);
      expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
      const routes = Object.entries(parse(readFileSync("openapi.yaml", "utf8")).paths).flatMap(([path, methods]) =>
        Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
      );
      expect(new Set(stdout.trim().split("\n"))).toEqual(new Set(routes));
    });
  },
  { engines: ["SQLite"] },
);
