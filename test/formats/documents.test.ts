import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import {
  applyPatch,
  bundleCeiling,
  compareBundles,
  decideCall,
  hashBundle,
  importBundle,
  previewBundle,
  validateBundle,
  validatePatch,
} from "../../src/index.js";
import { client } from "../support/app.js";
import {
  add,
  erase,
  expectAccepted,
  merge,
  move,
  patchOf,
  problemOf,
  release,
  replace,
  update,
  widenings,
} from "../support/cases.js";
import { RUNTIMES, sample } from "../support/documents.js";

const { post } = client();

describe.each(RUNTIMES)("%s's files", (runtime) => {
  const { document, raised, lowered, commented, file, line, text, withText, patchTo } = sample(runtime);

  test("a raised budget is rejected at its line, and a lowered one is accepted", () => {
    const report = compareBundles({ before: document, after: raised });
    expect(report).toMatchObject({ runtime, hashes: { bundle: hashBundle(document), result: hashBundle(raised) } });
    expect(report.capability_delta.widening).toMatchObject([
      { kind: "budget", pointer: `/files/${file}`, location: { file, line } },
    ]);
    expectAccepted(compareBundles({ before: document, after: lowered }));
  });

  test("the line is that of the later text, whatever ends its lines", () => {
    const after = withText(`\uFEFF\n\n${raised.files[file]}`.replaceAll("\n", "\r\n"));
    const [{ location }] = compareBundles({ before: document, after }).capability_delta.widening;
    expect(location).toEqual({ file, line: line + 2 });
  });

  test("a fingerprint is the one that its translation has", () => {
    const fingerprints = (before, after) =>
      compareBundles({ before, after }).capability_delta.widening.map(({ fingerprint }) => fingerprint);
    expect(fingerprints(document, raised)).toEqual(
      fingerprints(importBundle(document).bundle, importBundle(raised).bundle),
    );
  });

  test("a comment is a change, and no widening", () => {
    const report = compareBundles({ before: document, after: commented });
    expect(report).toMatchObject({ verdict: "accepted", notices: [], graph_diff: { changes: patchTo(commented) } });
    expect(report.hashes.result).not.toBe(report.hashes.bundle);
    expect(compareBundles({ before: document, after: document }).notices).toMatchObject([{ kind: "no_effect" }]);
  });

  test("a patch gives the files, and a finding names its operation", () => {
    expect(applyPatch({ bundle: document, patch: patchTo(lowered) }).bundle).toEqual(lowered);
    const patch = [{ op: "test", path: `/files/${file}`, value: text }, ...patchTo(raised)];
    expect(validatePatch({ bundle: document, patch }).capability_delta.widening).toMatchObject([{ op_index: 1 }]);
  });

  test("text that does not parse is invalid as a result, and malformed as an input", () => {
    const broken = withText(`${text}\nkey: [`);
    const { verdict, bundle_validation } = validatePatch({ bundle: document, patch: patchTo(broken) });
    expect([verdict, bundle_validation.errors[0]]).toMatchObject([
      "invalid",
      { code: "unreadable", pointer: `/files/${file}`, op_index: 0, location: { file } },
    ]);
    expect(problemOf(() => compareBundles({ before: document, after: broken }))).toMatchObject({
      status: 400,
      errors: [{ pointer: `/after/files/${file}` }],
    });
  });

  test("one document is validated, described and previewed, and only its files are editable", () => {
    expect(validateBundle({ bundle: document })).toMatchObject({ runtime, valid: true });
    expect(bundleCeiling({ bundle: document }).requested).toEqual(
      bundleCeiling({ bundle: importBundle(document).bundle }).requested,
    );
    const { editable_fields, nodes } = previewBundle({ bundle: document }).graph;
    expect(editable_fields.map(({ json_pointer }) => json_pointer)).toEqual(
      Object.keys(document.files)
        .map((name) => `/files/${name}`)
        .sort(),
    );
    expect(nodes.flatMap((node) => node.editable_fields)).toEqual([]);
  });

  test("what only Harn has is refused, with the runtime's name", () => {
    const attempts = [
      () => decideCall({ bundle: document, call: { node_id: "agent", tool: "shell" } }),
      () => validatePatch({ bundle: document, patch: patchOf(update("agent", { prompt: "Hello" })) }),
      () => compareBundles({ before: release, after: document }),
      () => compareBundles({ before: document, after: release }),
    ];
    for (const attempt of attempts) {
      expect(problemOf(attempt)).toMatchObject({ status: 400, detail: expect.stringContaining(runtime) });
    }
  });
});

test("the hash is of the files alone, so a mended importer voids no receipt", () => {
  const text = '{"files":{"a.toml":"model = \\"small\\"\\r\\n"},"runtime":"salvor"}';
  expect(hashBundle(JSON.parse(text))).toBe(`sha256:${createHash("sha256").update(text).digest("hex")}`);
});

test("a bundle with the keys runtime and files is judged as a bundle", () => {
  const before = { ...release, ...sample("okbot").document };
  const report = compareBundles({ before, after: merge(before, { policy: { autonomy_tier: "act_auto" } }) });
  expect([report.runtime, widenings(report)]).toEqual(["harn", expect.arrayContaining(["autonomy_tier"])]);
});

describe("nothing is kept that is not judged", () => {
  const litany = sample("litany").document;
  const salvor = sample("salvor");
  const withFile = ({ runtime, files }, name, text = "") => ({ runtime, files: { ...files, [name]: text } });

  test.each([
    ["a file that litany does not read", withFile(litany, "hook.sh")],
    ["a second workflow.yaml", withFile(litany, "old/workflow.yaml", litany.files["workflow.yaml"])],
    ["a second agent", withFile(salvor.document, "other.toml", salvor.text)],
    ["no file", { runtime: "salvor", files: {} }],
    ["another key", { ...salvor.document, hooks: [] }],
    ["an unknown runtime", { ...salvor.document, runtime: "other" }],
    ["half a surrogate pair", salvor.withText(`${salvor.text}# \ud800`)],
    ...["../a.toml", "/etc/a.toml", "C:\\a.toml", "a/..\\b.toml", "a/", ""].map((name) => [
      `the name ${JSON.stringify(name)}`,
      { runtime: "salvor", files: { [name]: salvor.text } },
    ]),
  ])("%s", (_name, bundle) => {
    expect(problemOf(() => validateBundle({ bundle })).status).toBe(400);
    const before = bundle.runtime === "litany" ? litany : salvor.document;
    expect(validatePatch({ bundle: before, patch: [replace("", bundle)] }).verdict).toBe("invalid");
  });

  test("a file under another name may be read by something else, so it is rejected", () => {
    const report = validatePatch({ bundle: salvor.document, patch: [move("/files/salvor.toml", "/files/.bashrc")] });
    expect(report.capability_delta.widening).toMatchObject([{ kind: "unranked", to: ".bashrc", op_index: 0 }]);
  });

  test("a file that comes is judged, and so is one that goes", () => {
    const alone = { runtime: "litany", files: { "workflow.yaml": litany.files["workflow.yaml"] } };
    const patch = [add("/files/providers.yaml", litany.files["providers.yaml"])];
    const { verdict, capability_delta } = compareBundles({ before: litany, after: alone });
    expect(validatePatch({ bundle: litany, patch: [erase("/files/providers.yaml")] })).toMatchObject({
      verdict,
      capability_delta: { widening: { length: capability_delta.widening.length } },
    });
    expect(validatePatch({ bundle: alone, patch }).capability_delta.widening).toContainEqual(
      expect.objectContaining({ kind: "tool", op_index: 0, location: { file: "providers.yaml", line: 5 } }),
    );
  });
});

test("a repair keeps the edit of the other file", () => {
  const { document, raised, patchTo } = sample("litany");
  const harmless = replace("/files/providers.yaml", `# Roles\n${document.files["providers.yaml"]}`);
  expect(validatePatch({ bundle: document, patch: [...patchTo(raised), harmless] }).repair.patch.operations).toEqual([
    harmless,
  ]);
});

test("the HTML report shows the user's lines, as text", async () => {
  const { document, raised, file, withText } = sample("okbot");
  const after = withText(`# <script>alert(1)</script>\n${raised.files[file]}`);
  const { text } = await post("/v1/bundles/compare?format=html", { before: document, after });
  expect(text.replace(/<[^>]*>/g, "")).toMatch(/turns_per_day = 400\b.*turns_per_day = 4000\b/s);
  expect(text).not.toContain("<script>alert");
  expect(text).not.toContain("metadata.patchgate");
});
