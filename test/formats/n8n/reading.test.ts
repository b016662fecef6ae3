import { describe, expect, test } from "vitest";
import {
  applyPatch,
  compareBundles,
  decideCall,
  hashBundle,
  validateBundle,
  validatePatch,
} from "../../../src/index.js";
import { add as addAt, insert, patchOf, problemOf, release, replace } from "../../support/cases.js";
import { add, change, edited, exported, link, node, noOp, payout, reasons, stock } from "../../support/n8n.js";

const codesOf = (diagnostics) => diagnostics.map(({ code, pointer }) => `${code} ${pointer}`);

describe("a workflow as n8n gives it", () => {
  test("is one document, bare or under data, whatever lies round it", () => {
    const forms = [payout, exported(payout), { data: exported(payout) }, JSON.stringify(exported(payout))];
    expect(new Set(forms.map((form) => hashBundle(form))).size).toBe(1);
    expect(hashBundle({ ...payout, active: true })).not.toBe(hashBundle(payout));
  });

  test("leaves its pinned data behind", () => {
    const { bundle } = applyPatch({ bundle: exported(payout), patch: [replace("/name", "Payouts")] });
    expect(bundle).toEqual({ ...payout, name: "Payouts" });
  });

  test("needs no name, as on the clipboard", () => {
    const { nodes, connections } = payout;
    expect(validateBundle({ bundle: { nodes, connections } })).toMatchObject({ valid: true, runtime: "n8n" });
  });

  test.each([[[payout, stock]], [{ data: [payout], nextCursor: null }]])("is no list of them (%#)", (bundle) => {
    expect(problemOf(() => validateBundle({ bundle }))).toMatchObject({
      status: 400,
      detail: expect.stringMatching(/list of/),
    });
  });

  test("cannot turn into a Harn bundle, or come from one", () => {
    expect(problemOf(() => compareBundles({ before: payout, after: release })).detail).toMatch(/n8n/);
    expect(problemOf(() => compareBundles({ before: release, after: payout })).detail).toMatch(/n8n/);
  });

  test("decides no call", () => {
    const call = { node_id: "Pay", tool: "http.POST.bank.example.test" };
    expect(problemOf(() => decideCall({ bundle: payout, call })).detail).toContain("Only a Harn bundle");
  });
});

describe("validation", () => {
  const reportOn = (...edits) => validateBundle({ bundle: edited(stock, edits) });
  const note = node("Note", "stickyNote");

  test("refuses two nodes of one name, unless both are sticky notes", () => {
    expect(codesOf(reportOn(add(noOp("Save"))).errors)).toEqual(["duplicate /nodes/7/name"]);
    expect(reportOn(add({ ...note, name: "Save" })).valid).toBe(false);
    expect(reportOn(add(note), add(note)).valid).toBe(true);
  });

  test("refuses a connection to no node, and guesses which was meant", () => {
    const { errors } = reportOn(link("Tell", "Sav"));
    expect(codesOf(errors)).toEqual(["unknown_node /connections/Tell/main/0/0/node"]);
    expect(errors[0].hint).toContain("Save");
  });

  test("only warns of connections from no node, and of a version that the table lacks", () => {
    expect(reportOn(link("Gone", "Save"), change("Tell", { typeVersion: 99 }))).toMatchObject({
      valid: true,
      warnings: [{ code: "unknown_node" }, { code: "unknown_type", node_id: "Tell" }],
    });
  });

  test.each(["__proto__", "constructor", "toString"])("takes %s for a name like any other", (name) => {
    const before = JSON.parse(JSON.stringify(payout).replaceAll('"Approved"', JSON.stringify(name)));
    const after = structuredClone(before);
    after.nodes[3].disabled = true;
    expect(reasons(compareBundles({ before, after }))).toEqual(["approval_bypass"]);
  });
});

describe("a patch", () => {
  const verdictOn = (...patch) => validatePatch({ bundle: { data: exported(payout) }, patch });

  test("points into the document, and its findings name the operation", () => {
    const report = verdictOn(replace("/name", "Payouts"), replace("/nodes/5/parameters/sendTo", "other@example.test"));
    expect(report.capability_delta.widening).toMatchObject([
      { kind: "target", node_id: "Receipt", op_index: 1, pointer: "/nodes/5/parameters/sendTo" },
    ]);
    expect(report.repair.patch.operations).toEqual([replace("/name", "Payouts")]);
  });

  test.each(["/pinData", "/staticData", "/schema_version", "/files"])("may not add %s, which is not judged", (path) => {
    expect(verdictOn(addAt(path, {})).verdict).toBe("invalid");
  });

  test("may not use Harn's operations", () => {
    const { errors } = problemOf(() => validatePatch({ bundle: payout, patch: patchOf(insert("more")) }));
    expect(errors).toMatchObject([{ hint: expect.stringContaining("Use JSON Patch") }]);
  });
});
