import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { contentOf, parseDocument } from "../../src/formats/files.js";
import { compareBundles, hashBundle, PatchgateError, validateBundle, validatePatch } from "../../src/index.js";
import { settingsOf } from "../../src/report/options.js";
import { reviewPatchInView } from "../../src/report/review.js";
import {
  add,
  edge,
  erase,
  insert,
  merge,
  move,
  release,
  remove,
  rename,
  replace,
  unlink,
  update,
} from "../support/cases.js";
import { RUNTIMES, sample } from "../support/documents.js";
import { flowChanges } from "../support/models/edits.js";
import { afterOperation, anyOperation } from "../support/models/json-patch.js";
import { anyValue, anyYaml, Dice, edited } from "../support/models/yaml-texts.js";
import { mutatedBytes, mutatedValues } from "../support/mutate.js";
import { forAll, forAllAsync, scaled } from "../support/property.js";

const dice = fc
  .noShrink(fc.noBias(fc.array(fc.nat(10_079), { minLength: 1500, maxLength: 1500 })))
  .map((rolls) => new Dice(rolls));
const sameText = (one, other) => expect(hashBundle(one), JSON.stringify([one, other])).toBe(hashBundle(other));
const SETTINGS = settingsOf({ view: "verdict" });
const review = (bundle, patch) => reviewPatchInView({ bundle, patch }, SETTINGS);

function isReadable(bundle) {
  try {
    return Boolean(validateBundle({ bundle }));
  } catch (error) {
    if (error instanceof PatchgateError) return false;
    throw error;
  }
}

describe("a report's changes, sent as a patch, give the same result and the same verdict", () => {
  const essence = ({ verdict, hashes, capability_delta, notices }) => ({
    verdict,
    result: hashes.result,
    findings: [...capability_delta.widening, ...notices].map(({ fingerprint }) => fingerprint),
  });

  /** Gives the verdict. */
  function replays(before, after, options?) {
    const compared = compareBundles({ before, after }, options);
    const patch = JSON.parse(JSON.stringify(compared.graph_diff.changes));
    expect(essence(validatePatch({ bundle: before, patch }, options))).toEqual(essence(compared));
    return compared.verdict;
  }

  function forAllPairs(pairs, cases, verdicts) {
    const seen = new Set();
    forAll(pairs, cases, (pair) => pair.every(isReadable) && seen.add(replays(...pair)));
    expect([...seen]).toEqual(expect.arrayContaining(verdicts));
  }

  test("for edits of a graph", () => forAllPairs(flowChanges, 600, ["accepted", "widened"]));

  test("for two bundles that each have odd values", () => {
    const odd = mutatedValues(release).map((text) => JSON.parse(text));
    forAllPairs(fc.tuple(odd, odd), 2500, ["invalid", "widened"]);
  });

  test("for any data", () => {
    const pairs = dice.map((each) => {
      const data = { a: anyValue(each, 4), b: anyValue(each, 4) };
      return [data, edited(each, data)].map((metadata) => ({ ...release, metadata }));
    });
    forAllPairs(pairs, 600, ["accepted"]);
  });

  test.each(RUNTIMES)("for %s's files", (runtime) => {
    const { document, raised, lowered, commented, text, withText } = sample(runtime);
    const versions = fc.oneof(
      fc.constantFrom(document, raised, lowered, commented),
      mutatedBytes(text).map((bytes) => withText(String(bytes))),
    );
    forAllPairs(fc.tuple(versions, versions), 600, ["accepted", "widened"]);
  });

  test("for more changes than a patch may have", () => {
    const after = merge(release, { name: "Other", version: "2", policy: { autonomy_tier: "act_auto" } });
    expect(replays(release, after, { limits: { maxOperations: 2 } })).toBe("widened");
  });
});

test("operations fail and apply as in a plain model of RFC 6902, and the original stays", () => {
  const seen = { applied: 0, failed: 0 };
  forAll(dice, 2000, (each) => {
    const bundle = { ...release, metadata: { a: anyValue(each, 3), list: [1, anyValue(each), [2]] } };
    const original = JSON.stringify(bundle);
    const [operations, applied, failed] = [[], [], []];
    let expected = bundle;
    for (let index = 0; index < 8; index++) {
      operations.push(anyOperation(each, expected, "/metadata"));
      const next = afterOperation(expected, operations[index]);
      if (next) applied.push(operations[index]);
      else failed.push(index);
      expected = next ?? expected;
    }
    const errors = validatePatch({ bundle, patch: operations }).apply_errors;
    expect(errors.map(({ op_index }) => op_index)).toEqual(failed);
    sameText(review(bundle, applied).result, expected);
    expect(JSON.stringify(bundle)).toBe(original);
    seen.applied += applied.length;
    seen.failed += failed.length;
  });
  expect(Math.min(seen.applied, seen.failed)).toBeGreaterThan(scaled(2000));
});

/** An operation of either sort on the graph. */
function graphOperation(each, { workflow: { nodes, edges } }, newId) {
  const [id, other] = [0, 1].map(() => each.pick(Object.keys(nodes)));
  const at = each.below(Math.max(1, edges.length));
  const { from = id, to = other, branch } = edges[at] ?? {};
  return each.pick([
    insert(newId, { kind: "action" }),
    edge(id, other),
    unlink(from, to, branch),
    remove(id),
    rename(id, newId),
    update(id, { task_label: newId }),
    add(`/workflow/nodes/${newId}`, { kind: "action" }),
    add(`/workflow/edges/${each.pick([at, "-"])}`, { from: id, to: other }),
    replace(`/workflow/edges/${at}/${each.pick(["from", "to"])}`, id),
    add(`/workflow/edges/${at}/label`, newId),
    erase(`/workflow/edges/${at}`),
    move(`/workflow/edges/${at}`, "/workflow/edges/0"),
    move(`/workflow/nodes/${id}`, `/workflow/nodes/${newId}`),
    replace("/workflow/edges", edges.toReversed()),
    add(`/prompt_capsules/${newId}`, { id: newId, node_id: id, prompt: "Go on." }),
  ]);
}

test("a patch that mixes both sorts gives what its operations give one at a time", () => {
  let compared = 0;
  forAll(dice, 1500, (each) => {
    const bundle = { ...release, prompt_capsules: {} };
    const operations = [];
    let expected = bundle;
    for (let index = 0; index < 10; index++) {
      const operation = JSON.parse(JSON.stringify(graphOperation(each, expected, `n${index}`)));
      const { report, result } = review(expected, [operation]);
      if (report.verdict === "not_applied") continue;
      operations.push(operation);
      expected = result;
    }
    const { report, result } = review(bundle, operations);
    // Whether a node is cut off is asked of the whole patch.
    if (report.apply_errors.some(({ code }) => code === "unreachable")) return;
    expect(report.apply_errors).toEqual([]);
    sameText(result, expected);
    compared++;
  });
  expect(compared).toBeGreaterThan(scaled(700));
});

describe("a patched file holds the result", () => {
  const { limits } = SETTINGS;

  /** The text after a few operations on its metadata. Writing it fails unless it reads back as the result. */
  async function rewritten(each, name, text) {
    const file = await parseDocument("WorkflowDocument", name, Buffer.from(text), limits);
    const operations = [];
    let expected = JSON.parse(JSON.stringify(file.value));
    for (let index = 0; index < 4; index++) {
      const operation = anyOperation(each, expected, "/metadata");
      const next = afterOperation(expected, operation);
      if (next) operations.push(operation);
      expected = next ?? expected;
    }
    const written = String(await contentOf(file, review(file.value, operations), name, limits));
    sameText((await parseDocument("WorkflowDocument", name, Buffer.from(written), limits)).value, expected);
    return { written, before: JSON.stringify(file.value) };
  }

  test("and in YAML each of its comments, once", () =>
    forAllAsync(dice, 300, async (each) => {
      const { text, comments } = anyYaml(each);
      const indented = text
        .replace(/^(---|\.\.\.|%YAML).*\r?\n?/gm, "")
        .replace(/\r$/, "")
        .replace(/^(?=.)/gm, "  ");
      const { written, before } = await rewritten(each, "a.yaml", `schema_version: 1\nmetadata:\n${indented}`);
      const lost = comments.filter(
        (comment) => indented.includes(comment) && !before.includes(comment) && written.split(comment).length !== 2,
      );
      expect(lost, written).toEqual([]);
    }));

  test("and in JSON all that lies round the edit", () =>
    forAllAsync(dice, 600, async (each) => {
      const data = JSON.stringify({ a: anyValue(each, 3), list: [1, anyValue(each)] }, null, each.pick([0, 2, "\t"]));
      const [head, tail] = [
        '{ "schema_version" : 1,\n\n   "metadata": ',
        ' ,"name":"caf\\u00e9", "extra": [ 1.0,2 ]}\n',
      ];
      const { written } = await rewritten(each, "a.json", head + data + tail);
      expect([written.startsWith(head), written.endsWith(tail)], written).toEqual([true, true]);
    }));
});
