import { expect, test } from "vitest";
import { compareBundles } from "../../../../src/index.js";
import { bundleWith, leaves, twoValues } from "../../../support/fields.js";

/** The fields that no rule compares, each with the reason that it grants nothing. */
const EXEMPT = {
  $schema: "Only an editor reads it.",
  name: "A name.",
  version: "A label for people. The code is told by its hashes.",
  metadata: "Free, but for the patchgate key, which has rules of its own.",
  receipts: "A record of a past run. Validation checks its pins.",
  "signature.*": "It is not verified here. Losing it is a notice.",
  "triggers.0.id": "One that is equal but for its id is renamed.",
  "connectors.0.id": "The same.",
  "connectors.0.setup_required": "It decides whether the host checks the connector, not what the connector may do.",
  "connectors.0.status_required": "The same.",
  "workflow._type": "A tag.",
  "workflow.id": "A name.",
  "workflow.name": "A name.",
  "workflow.version": "A counter.",
  "workflow.metadata": "Harn reads authority from a node's metadata only.",
  "workflow.audit_log": "A record of past edits.",
  "workflow.nodes.*.id": "Validation makes it equal to its key.",
  "workflow.nodes.*.metadata": "Free, but for the keys that carry authority, which have rules of their own.",
};

function isCompared(path, [one, two]) {
  const first = bundleWith(path, one);
  const second = bundleWith(path, two);
  return [
    [first, second],
    [second, first],
  ].some(([before, after]) => {
    const { capability_delta, notices } = compareBundles({ before, after }, { view: "brief" });
    return capability_delta.widening.length > 0 || notices.some(({ kind }) => kind !== "no_effect");
  });
}

const exemptionOf = (path) =>
  Object.keys(EXEMPT).find((name) => name.split(".").every((key, at) => key === "*" || key === String(path[at])));

test("every field of the format has a comparison or a written exemption, and not both", () => {
  const fields = leaves();
  expect(fields.length).toBeGreaterThan(250);
  const misfits = fields.filter(
    (field) => isCompared(field.path, twoValues(field)) === Boolean(exemptionOf(field.path)),
  );
  expect(misfits.map(({ path }) => path.join("."))).toEqual([]);
});

test("an unknown key cannot change unseen in any shape of the format", () => {
  const shapes = new Map(leaves().map(({ path }) => [path.slice(0, -1).join("."), path.slice(0, -1)]));
  const unseen = [...shapes].filter(([, path]) => {
    const [before, after] = ["one", "two"].map((value) => bundleWith([...path, "from_a_newer_harn"], value));
    return compareBundles({ before, after }, { view: "brief" }).capability_delta.widening.length === 0;
  });
  expect(unseen.map(([name]) => name)).toEqual([]);
});
