import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { shortNames, showAlone } from "../../../src/util/text.js";
import { client } from "../../support/app.js";
import { chain, edge, insert, merge, patchOf, release, update } from "../../support/cases.js";

const { post } = client();
const patched = async (format, bundle, ...operations) =>
  (await post(`/v1/patches/validate?format=${format}`, { bundle, patch: patchOf(...operations) })).text;
const compared = async (format, edit) =>
  (await post(`/v1/bundles/compare?format=${format}`, { before: release, after: merge(release, edit) })).text;
const drawingsIn = (page) => page.match(/<svg.*?<\/svg>/gs);
const namesIn = (svg) =>
  [...svg.matchAll(/<text class="name">(.*?)<\/text>/g)].map(([, name]) => name.replace(/<.*?>/g, ""));

describe("names", () => {
  test("no two read the same, and none is much over its room", () => {
    const pieces = fc.constantFrom("a".repeat(40), "b", "c", "…", " (2)", "\u200b", "😀", " ");
    const name = fc.array(pieces, { maxLength: 6 }).map((parts) => parts.join(""));
    const property = fc.property(fc.uniqueArray(name, { maxLength: 12 }), (names) => {
      const labels = names.map(shortNames(names, 28));
      expect(new Set(labels).size).toBe(names.length);
      for (const label of labels) expect(label).toMatch(/^[^\p{Cs}\p{Cf}]{1,44}$/u);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test.each([
    ["at the end", (mark) => `${"x".repeat(300)}_${mark}`],
    ["in the middle", (mark) => `${"x".repeat(150)}_${mark}_${"y".repeat(150)}`],
  ])("long ids and branches that differ %s show where, in HTML and Mermaid", async (_where, named) => {
    const operations = ["eu", "us"].flatMap((mark) => [
      insert(named(mark)),
      edge("deploy", named(mark), named(`to${mark}`)),
    ]);
    const [svg] = drawingsIn(await patched("html", release, operations));
    const mermaid = /```mermaid.*?```/s.exec(await patched("markdown", release, operations))[0];
    for (const mark of ["eu", "us"]) {
      expect(namesIn(svg).filter((name) => name.includes(`_${mark}`))).toHaveLength(1);
      expect(svg).toContain(`_to${mark}`);
      expect(mermaid).toContain(`#95;${mark}`);
    }
  });

  test("an id that only looks like another is drawn as it is spelt", async () => {
    const lookalikes = ["d\u0435ploy", "deploy "].flatMap((id) => [insert(id), edge("deploy", id)]);
    const [svg] = drawingsIn(await patched("html", release, lookalikes));
    expect(namesIn(svg)).toEqual(expect.arrayContaining(["deploy", "d\\u0435ploy", "&quot;deploy &quot;"]));
  });
});

describe("a trigger", () => {
  const [existing] = release.triggers;
  const triggers = (svg) => [...svg.matchAll(/class="node trigger (\w+)/g)].map(([, status]) => status);

  test.each([
    ["new, past the gate", [existing, { id: "hotfix", kind: "manual", node_id: "deploy" }], "added", true],
    ["moved past the gate", [{ ...existing, node_id: "deploy" }], "changed", true],
    ["new, at the entry", [existing, { id: "hotfix", kind: "manual" }], "added", false],
  ])("that is %s is drawn, as a bypass only if it is one", async (_name, list, status, isBypass) => {
    const [svg] = drawingsIn(await compared("html", { triggers: list }));
    expect([triggers(svg), svg.includes("[bypass]")]).toEqual([[status], isBypass]);
    expect(await compared("markdown", { triggers: list })).toMatch(/t0\(\["trigger .*\n {2}t0 ==>/);
  });

  test("that did not change is left out", async () => {
    expect(triggers(await patched("html", release, edge("plan", "deploy")))).toEqual([]);
  });
});

describe("the first drawing", () => {
  test("is the whole graph if that fits on a screen", async () => {
    expect(
      drawingsIn(await patched("html", release, edge("plan", "deploy"))).map((svg) => namesIn(svg).length),
    ).toEqual([5]);
  });

  test("of a tall graph is the part that matters, with the whole behind a fold", async () => {
    const [first, whole] = drawingsIn(await patched("html", chain(22, 20), edge("s19", "s21"))).map(namesIn);
    expect([first.sort(), whole.length]).toEqual([["gate", "s0", "s19", "s21"], 22]);
  });

  test("of a large graph is in one piece, with the stretches that it leaves out", async () => {
    const bundle = chain(300, 150);
    const gapsIn = (page) =>
      drawingsIn(page)[0]
        .match(/\d+(?= steps not shown)/g)
        .sort();
    expect(gapsIn(await patched("html", bundle, edge("s100", "s200")))).toEqual(["49", "49", "99"]);
    const before = { ...bundle, workflow: { entry: "s0", nodes: { s0: bundle.workflow.nodes.s0 } } };
    expect(gapsIn((await post("/v1/bundles/compare?format=html", { before, after: bundle })).text)).not.toEqual([]);
  });

  test("leaves out harmless changes before it leaves out a finding", async () => {
    const relabels = Array.from({ length: 19 }, (_, at) => update(`s${at}`, { task_label: "New" }));
    const [first] = drawingsIn(await patched("html", chain(22, 20), relabels, edge("s19", "s21"))).map(namesIn);
    expect(first.sort()).toEqual(["gate", "s0", "s19", "s21"]);
  });
});

test("a name in a box is quoted only if it could pass for another, or for our words", () => {
  const names = ["Send invoice", "Send  invoice", "Send invoice ", '"Send invoice"', "Pay (removed)"];
  expect(names.map(shortNames(names, 28, showAlone))).toEqual([
    names[0],
    ...names.slice(1).map((name) => JSON.stringify(name)),
  ]);
});
