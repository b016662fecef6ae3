import { execSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { compareBundles, validatePatch } from "../src/index.js";
import { NOT_JUDGED, NOTICES, WIDENINGS } from "../src/schema/kinds.js";
import { expectAccepted, graph, kindsOf } from "./support/cases.js";
import { CLI, cleanEnv, startService } from "./support/processes.js";

const PAGES = ["README.md", ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []))];
const read = (page) => readFileSync(page, "utf8");
const blocks = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, text]) => text);

describe("the page on widening", () => {
  const page = read("docs/widening.md");
  const rows = [...page.matchAll(/^\| `(\w+)` \| (.*) \| (.*) \| (.*) \|$/gm)].map(
    ([, kind, summary, example, remedy]) => ({ kind, summary, example, remedy }),
  );

  test("has every kind of the registry, and all that is not judged", () => {
    expect(rows).toMatchObject(Object.entries({ ...WIDENINGS, ...NOTICES }).map(([kind, row]) => ({ kind, ...row })));
    expect(NOT_JUDGED.filter((line) => !page.includes(`- ${line}\n`))).toEqual([]);
  });

  const SHORT = {
    node: "workflow.nodes.a",
    limits: "workflow.nodes.a.capability_policy",
    settings: "metadata.patchgate",
  };

  function bundleWith(path, json) {
    const bundle = graph("a>b", {
      triggers: [{ id: "hook", kind: "manual" }],
      connectors: [{ id: "github", provider_id: "github" }],
      workflow: { nodes: { a: { capability_policy: { tools: ["read"] } } } },
    });
    const keys = path.replace(/^\w+/, (first) => SHORT[first] ?? first).split(".");
    let parent = bundle;
    for (const key of keys.slice(0, -1)) parent = parent[key] ??= {};
    parent[keys.at(-1)] = JSON.parse(json);
    return bundle;
  }

  const edits = rows.flatMap(({ kind, example }) => {
    const [, path, from, to] = /^`(.*)`: `(.*)` → `(.*)`$/.exec(example) ?? [];
    return path ? [{ kind, path, from, to }] : [];
  });

  test.each(edits)("has a true example of $kind", ({ kind, path, from, to }) => {
    const report = compareBundles({ before: bundleWith(path, from), after: bundleWith(path, to) });
    expect(report.verdict).toBe(kind in WIDENINGS ? "widened" : "accepted");
    expect(kindsOf([...report.capability_delta.widening, ...report.notices])).toContain(kind);
  });
});

test("the patch on the formats page passes on the bundle there", () => {
  const [bundle, patch] = blocks("docs/formats.md", "json").map((text) => JSON.parse(text));
  expectAccepted(validatePatch({ bundle, patch }));
});

test("the config on its page is the one that its transcripts use", () => {
  expect(blocks("docs/config.md", "json")).toEqual([read("fixtures/support/patchgate.config.json")]);
});

describe("a transcript is real", () => {
  let service: Awaited<ReturnType<typeof startService>>;
  beforeAll(async () => {
    service = await startService();
  });
  afterAll(() => service.kill());

  async function outputOf(command) {
    const [, path, file] = /^curl -s 'localhost:8787(.*)' -d @(.*)$/.exec(command) ?? [];
    if (path) return (await fetch(service.url + path, { method: "POST", body: read(file) })).text();
    const script = `patchgate() { "${process.execPath}" "${CLI}" "$@"; }; ${command} 2>&1 || true`;
    return execSync(script, { encoding: "utf8", env: cleanEnv() });
  }

  test.each(PAGES.flatMap((page) => blocks(page, "console").map((text) => [page, text])))("in %s", async (_, text) => {
    const [, command, shown] = /^\$ (.*?)\n(.*)$/s.exec(text);
    const parts = shown.split("…\n").map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    expect(await outputOf(command)).toMatch(new RegExp(`^${parts.join(".*")}$`, "s"));
  });
});

test("every link leads to a file and a heading that exist", () => {
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.*)$/gm)].map(([, title]) => title.toLowerCase().replaceAll(" ", "-"));
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});
