import { describe, expect, test } from "vitest";
import { kindsPage } from "../../scripts/kinds-page.js";
import { SHAPES } from "../../src/formats/harn/model/shapes.js";
import { compareBundles, validateBundle, validatePatch } from "../../src/index.js";
import { NOT_JUDGED, NOTICES, RISK_KINDS, WIDENINGS } from "../../src/schema/kinds.js";
import { KNOWN_KINDS, LEVELS, SANDBOX_PROFILES, TIERS, TRIGGER_KINDS } from "../../src/schema/orders.js";
import {
  edge,
  expectAccepted,
  graph,
  insert,
  judge,
  judgeEdit,
  kindsOf,
  merge,
  onNode,
  update,
  widenings,
} from "../support/cases.js";
import { blocks, read } from "../support/docs.js";

// What the pages list is what the product has, and their examples are true.

const blog = JSON.parse(read("examples/blog/blog.bundle.json"));

describe("the page on findings", () => {
  const page = read("docs/reference/findings.md");
  const rows = [...page.matchAll(/^\| `(\w+)` \| (.*) \| (.*) \| (.*) \|$/gm)].map(
    ([, kind, summary, example, remedy]) => ({ kind, summary, example, remedy }),
  );

  test("has every kind of the registry, as `npm run generate` writes it", () => {
    expect(page).toBe(kindsPage());
    const kinds = Object.entries({ ...WIDENINGS, ...NOTICES });
    expect(rows).toMatchObject(kinds.map(([kind, { summary, remedy }]) => ({ kind, summary, remedy })));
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
    expect(report.verdict).toBe(kind in WIDENINGS || RISK_KINDS.includes(kind) ? "widened" : "accepted");
    expect(kindsOf([...report.capability_delta.widening, ...report.notices])).toContain(kind);
  });
});

describe("the page on bundles", () => {
  const page = "docs/bundles.md";
  const prose = read(page).replace(/^```.*?^```/gms, "");
  const named = new Set(prose.match(/`[^`]+`/g).flatMap((code) => code.match(/\w+/g)));
  const fieldsOf = (shape) => [...shape.fields.keys()];

  test("has every kind of node, level, tier, sandbox and trigger", () => {
    const values = [...KNOWN_KINDS, ...LEVELS, ...TIERS, ...SANDBOX_PROFILES, ...TRIGGER_KINDS];
    expect(values.filter((value) => !named.has(value))).toEqual([]);
  });

  test("has every field of the graph and of each policy", () => {
    const { bundle: _packed, toolEntry: _inManifest, ...shapes } = SHAPES;
    const nodePolicies = [...SHAPES.node.fields.values()].filter(({ name }) => name.endsWith("_policy"));
    const fields = [...Object.values(shapes), ...nodePolicies.map(({ type }) => type)].flatMap(fieldsOf);
    expect(fields.filter((field) => !named.has(field))).toEqual([]);
  });

  test("has a bundle that draws no warning", () => {
    expect(validateBundle({ bundle: blocks(page, "json")[0] })).toMatchObject({ errors: [], warnings: [] });
  });
});

describe("the page on judging, on the blog", () => {
  const confined = merge(blog, onNode("draft", { capability_policy: { workspace_roots: ["/srv/posts"] } }));
  const reader = (more) => [insert("extra", { tools: [{ name: "read_file" }], ...more }), edge("draft", "extra")];
  const gateFirst = {
    entry: "review",
    edges: [
      { from: "review", to: "draft", branch: "approved" },
      { from: "draft", to: "publish" },
    ],
  };

  test.each([
    ["tool", judge(blog, [insert("extra", { tools: [{ name: "shell" }] })])],
    ["tool", judge(blog, [update("draft", { tools: [{ name: "read_file" }, { name: "publish_post" }] })])],
    ["workspace_root", judge(confined, reader())],
    ["unreviewed_work", judgeEdit(blog, { workflow: gateFirst })],
  ])("has a true example of %s (%#)", (kind, report) => expect(widenings(report)).toContain(kind));

  test("lets a new node take a tool on its holder's terms", () => {
    expectAccepted(judge(confined, reader({ capability_policy: { workspace_roots: ["/srv/posts"] } })));
  });
});

test.each(blocks("docs/patches.md", "json"))("each patch on its page passes on the blog (%#)", (patch) => {
  expectAccepted(validatePatch({ bundle: blog, patch }));
});

test("the patch on the page of runtimes passes on its document", () => {
  const [bundle, patch] = blocks("docs/reference/runtimes.md", "json");
  expectAccepted(validatePatch({ bundle, patch }));
});

test("the page on security has all that is not judged", () => {
  expect(NOT_JUDGED.filter((line) => !read("docs/security.md").includes(`| ${line} |`))).toEqual([]);
});

test.each([
  ["README.md", ["examples/blog/blog.bundle.json", "examples/blog/shortcut.json"]],
  ["docs/reference/config.md", ["fixtures/support/patchgate.config.json"]],
])("the JSON in %s is that of the files which its commands use", (page, files) => {
  expect(blocks(page, "json")).toEqual(files.map(read));
});
