import { describe, expect, test } from "vitest";
import { compareBundles, decideCall } from "../../src/index.js";
import { settingsOf } from "../../src/report/options.js";
import { profileOf } from "../../src/report/review.js";
import { fixture, merge, onNode, release } from "../support/cases.js";
import { sample } from "../support/documents.js";
import { bundleWith, leaves, twoValues } from "../support/fields.js";
import { flow } from "../support/flows.js";
import * as n8n from "../support/n8n.js";
import { BOTH_WAYS, LABELS, PAIRS, TRIPLES } from "./harn/rules/rules.js";

const profile = (bundle, options?) => profileOf({ bundle }, settingsOf(options));
const stepOf = (bundle, id) => profile(bundle).steps.find((step) => step.id === id);
const linesOf = ({ traits }) => Object.fromEntries(traits.map(({ title, lines }) => [title, lines.join("\n")]));
const warningsOf = ({ traits }) => traits.filter(({ isWarning }) => isWarning).map(({ title }) => title);

const widenings = (before, after, options?) =>
  compareBundles({ before, after }, options).capability_delta.widening.filter(({ risky }) => !risky);
const readsTheSame = (one, other, options?) =>
  JSON.stringify(profile(one, options)) === JSON.stringify(profile(other, options));

describe("all that carries authority is shown", () => {
  /** The page has these in its heading, and in its graph. */
  const SHOWN_ELSEWHERE = ["id", "workflow.edges.0.from", "workflow.edges.0.to"];

  test("every field of a bundle that can widen it", () => {
    const authority = leaves().flatMap((field) => {
      const [one, two] = twoValues(field).map((value) => bundleWith(field.path, value));
      const widens = widenings(one, two).length + widenings(two, one).length > 0;
      return widens ? { name: field.path.join("."), isHidden: readsTheSame(one, two) } : [];
    });
    expect(authority.length).toBeGreaterThan(100);
    const hidden = authority.filter(({ name, isHidden }) => isHidden && !SHOWN_ELSEWHERE.includes(name));
    expect(hidden.map(({ name }) => name)).toEqual([]);
  });

  test("an unknown key, in any shape of the format", () => {
    const shapes = new Map(leaves().map(({ path }) => [path.slice(0, -1).join("."), path.slice(0, -1)]));
    const hidden = [...shapes].filter(
      ([, path]) =>
        !JSON.stringify(profile(bundleWith([...path, "from_a_newer_harn"], "stranger"))).includes("stranger"),
    );
    expect(hidden.map(([name]) => name)).toEqual([]);
  });

  test("the wider side of each rule's example, unless only its graph or its words differ", () => {
    const rows = [...PAIRS, ...TRIPLES, ...BOTH_WAYS.map(([rule, kind, name, edit]) => [rule, kind, name, {}, edit])];
    const hidden = rows.filter(
      ([rule, kind, , narrow, wide]) =>
        !["exemption", "protected", "unreviewed_work", "data_flow"].includes(kind) &&
        rule !== "bundle_id_changed" &&
        readsTheSame(merge(release, narrow), merge(release, wide), LABELS),
    );
    expect(hidden.map(([, , name]) => name)).toEqual([]);
  });

  function* withOneValueChanged(value) {
    if (typeof value !== "object" || value === null) {
      yield [[], typeof value === "string" ? `${value}x` : typeof value === "number" ? value + 1 : !value];
      return;
    }
    for (const [key, inner] of Object.entries(value)) {
      for (const [path, changed] of withOneValueChanged(inner)) {
        yield [[key, ...path], Object.assign(structuredClone(value), { [key]: changed })];
      }
    }
  }

  test.each([n8n.payout, n8n.stock, n8n.helpdesk, n8n.lookup])(
    "every value of the n8n workflow $name that can widen it",
    (workflow) => {
      const before = n8n.edited(workflow, n8n.top({ active: false, settings: { errorWorkflow: "alarm" } }));
      const authority = [...withOneValueChanged(before)].filter(
        ([[key], after]) => key !== "connections" && widenings(before, after).length > 0,
      );
      expect(authority.length).toBeGreaterThan(10);
      expect(authority.filter(([, after]) => readsTheSame(before, after)).map(([path]) => path.join("."))).toEqual([]);
    },
  );

  test("another runtime's budget", () => {
    const { document, raised } = sample("litany");
    expect(readsTheSame(document, raised)).toBe(false);
    expect(linesOf(profile(raised))["Its runtime's rules"]).toContain('"max_depth":20');
  });
});

describe("a step's tools", () => {
  test("each is allowed, held or denied as `decide` says", () => {
    const tools = ["shell", "github.merge", "admin_reset", "write_file", "lint", "docs.*"];
    const approval_policy = { auto_deny: ["admin*"], require_approval: ["write_file"] };
    const bundle = merge(release, onNode("deploy", { capability_policy: { tools }, approval_policy }));
    const step = stepOf(bundle, "deploy");
    expect(Object.fromEntries(step.tools.map(({ name, note }) => [name, note]))).toEqual({
      shell: "denied",
      admin_reset: "denied",
      "github.merge": "needs approval",
      write_file: "needs approval",
    });
    for (const tool of ["shell", "github.merge", "admin_reset", "write_file"]) {
      expect(linesOf(step).Tools).toContain(decideCall({ bundle, call: { node_id: "deploy", tool } }).reason);
    }
    expect(linesOf(step).Tools).toMatch(/^docs\.\*: any that matches.*^lint: allowed$/ms);
  });

  test("a step with no sandbox is marked, and a confined one is not", () => {
    const capability_policy = { sandbox_profile: "unrestricted", process_sandbox: { read_roots: ["/etc"] } };
    const approval_policy = { allow_external_paths: true, external_roots: ["/etc"] };
    const open = stepOf(merge(release, onNode("edit", { capability_policy, approval_policy })), "edit");
    expect(linesOf(open)).toMatchObject({ Sandbox: "none: it is unrestricted", "May also reach": "/etc" });
    expect(warningsOf(open)).toHaveLength(4);
    expect([linesOf(stepOf(release, "edit")).Sandbox, warningsOf(stepOf(release, "edit"))]).toEqual(["worktree", []]);
  });

  test("what has no limit is said once, and the workflow's tier, connector and command are there", () => {
    expect(JSON.stringify(stepOf(release, "decline")).match(/no limit/gi)).toHaveLength(1);
    expect(linesOf(profile(release))).toMatchObject({
      "Autonomy tier": "act_with_approval",
      Connectors: "id: github; provider_id: github; scopes: issues:read",
      "Commands that the host runs": '"make test"',
    });
  });

  test("steps come in the order that they are written", () => {
    const bundle = fixture("invoices.bundle.json");
    expect(profile(bundle).steps.map(({ id }) => id)).toEqual(Object.keys(bundle.workflow.nodes));
  });
});

describe("what a step waits for", () => {
  test.each([
    ["s>gate gate>pay:approved", "a yes at gate", false],
    ["s>gate s>gate2 gate>pay:yes gate2>pay:yes", "either a yes at gate, or a yes at gate2", false],
    ["s>gate s>gate2 gate>a:yes gate2>b:yes a>join b>join join>pay", "a yes at gate, and a yes at gate2", false],
    ["s>gate gate>pay:approved gate>s:denied", "a yes at gate", false],
    ["s>gate s>join gate>join:yes join>pay", "any answer at gate, since a join counts even a refusal", true],
    ["s>gate gate>pay", "any answer at gate, even a refusal", true],
    ["s>gate gate>pay gate>tell:denied", "any answer at gate but denied", true],
    ["s>gate gate>tell:approved gate>pay", "any answer at gate but approved", true],
    ["s>gate gate>pay:approved gate>pay", "any answer at gate, even a refusal", true],
    ["s>gate gate>pay:escalate gate>tell:approved", "the answer escalate at gate", true],
    ["s>gate gate>pay:approved gate>gate2:escalate gate2>pay:approved", "a yes or the answer escalate at gate", true],
    ["s>if if>pay:true if>gate:false gate>pay:approved", "no approval on some routes, which go round gate", true],
    ["s>gate gate>pay:denied gate>tell:approved", "no approval", false],
    ["s>pay", "no approval", false],
  ])("%s: %s", (edges, text, isMarked) => {
    const step = stepOf(flow(edges), "pay");
    expect([linesOf(step)["Waits for"], warningsOf(step).includes("Waits for")]).toEqual([text, isMarked]);
  });

  test("in n8n, a test in which other data has a say is no yes", () => {
    expect(stepOf(n8n.payout, "Pay").waitsFor).toBe("a yes to Ask");
    expect(stepOf(n8n.payout, "Declined").waitsFor).toBeUndefined();
    const conditions = [n8n.APPROVED, n8n.testing("={{ $now.hour }}", 3)].flatMap((each) => each.conditions.conditions);
    const either = n8n.edited(n8n.payout, n8n.set("Approved", { conditions: { combinator: "or", conditions } }));
    expect(stepOf(either, "Pay").waitsFor).toBe("the test Approved, which may pass with no yes to Ask");
  });
});
