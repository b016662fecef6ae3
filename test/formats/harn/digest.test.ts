import { expect, test } from "vitest";
import { floatText } from "../../../src/formats/harn/digest.js";
import { previewBundle, validateBundle } from "../../../src/index.js";
import { client } from "../../support/app.js";
import { graph, merge, onNode, release } from "../../support/cases.js";

const digestOf = (bundle) => validateBundle({ bundle }).graph_digest;

test("the digest of a known graph does not drift", () => {
  expect(digestOf(release)).toMatchInlineSnapshot(
    `"sha256:faab21ebd061da73b0933c51670511543b5b8ed838a3998598d6aa063d32bf03"`,
  );
});

test("defaults, unknown keys, the audit log and the order of edges leave the digest alone", () => {
  const edit = {
    workflow: {
      _type: "workflow_graph",
      version: 1,
      audit_log: [{ by: "someone" }],
      edges: release.workflow.edges.toReversed(),
      nodes: {
        plan: {
          id: "plan",
          retry_policy: { max_attempts: 1 },
          newer: true,
          capability_policy: { tools_restricted: true },
        },
      },
    },
  };
  expect(digestOf(merge(release, edit))).toBe(digestOf(release));
  expect(digestOf(merge(release, onNode("plan", { prompt: "Other." })))).not.toBe(digestOf(release));
});

test("a pin holds while the graph is the same", () => {
  const pinned = merge(release, { receipts: { graph_digest: digestOf(release) } });
  expect(validateBundle({ bundle: pinned }).valid).toBe(true);
  expect(validateBundle({ bundle: merge(pinned, onNode("plan", { prompt: "Other." })) }).errors).toMatchObject([
    { code: "stale_receipt" },
  ]);
});

test("layout 6 is reported only when it is pinned, and only it holds the newer sandbox fields", () => {
  const denying = onNode("plan", { capability_policy: { process_sandbox: { read_deny_roots: ["/keys"] } } });
  const graph_digest = "sha256:ba2255c2e842d35ce94c6faea6f9706d558c9dd3af488d1bbba53955a051983f";
  const pinned = merge(release, { receipts: { graph_digest } });
  expect(validateBundle({ bundle: pinned })).toMatchObject({ valid: true, graph_digest });
  expect(validateBundle({ bundle: merge(pinned, denying) }).valid).toBe(false);
  expect(digestOf(merge(release, denying))).toBe(digestOf(release));
});

test("a capsule is exported by its key, and of several on one node, the last", () => {
  const onPlan = { id: "other", node_id: "plan", prompt: "Go." };
  const preview = previewBundle({ bundle: { ...release, prompt_capsules: { b: onPlan, a: onPlan } } });
  expect(preview.graph.nodes.find(({ id }) => id === "node/plan").metadata.prompt_capsule).toBe("b");
  expect(preview.nodes.find(({ id }) => id === "plan").prompt_capsule).toBe("b");
});

test("a number in free JSON keeps its kind and its digits", async () => {
  const text = JSON.stringify({ bundle: graph("a>b", onNode("a", { metadata: { n: 0 } })) });
  const digests = [];
  for (const written of ["1", "1.0", "1e0", "9007199254740992", "9007199254740993"]) {
    digests.push(
      (await client().post("/v1/bundles/validate", text.replace('"n":0', `"n":${written}`))).json.graph_digest,
    );
  }
  expect(digests.map((digest) => digests.indexOf(digest))).toEqual([0, 1, 1, 3, 4]);
});

test("floats are written as Rust writes them", () => {
  expect([1, 0.25, 1e15, 1e16, 1e-5, 1e-6, -0].map(floatText)).toEqual([
    "1.0",
    "0.25",
    "1000000000000000.0",
    "1e+16",
    "0.00001",
    "1e-6",
    "-0.0",
  ]);
});

test("the export holds the triggers, connectors and run policy, in code point order", () => {
  const {
    graph: exported,
    nodes,
    mermaid,
  } = previewBundle({ bundle: merge(release, { workflow: { nodes: { "😀": {}, "～": {} } } }) });
  expect(nodes.map(({ id }) => id)).toEqual(["approve", "decline", "deploy", "edit", "plan", "～", "😀"]);
  expect(exported.nodes.map(({ id }) => id).filter((id) => !id.startsWith("node/"))).toEqual([
    "connector/github",
    "policy/catchup",
    "policy/dlq",
    "terminal/completed",
    "terminal/failed",
    "trigger/on-label",
  ]);
  expect(exported.edges).toContainEqual({
    from: "connector/github",
    to: "trigger/on-label",
    label: "binds",
    branch: null,
  });
  expect(exported.editable_fields).toContainEqual(
    expect.objectContaining({ id: "trigger.on-label.provider", json_pointer: "/triggers/0/provider", required: true }),
  );
  expect(mermaid).toMatch(/^ {2}n_[0-9a-f]{8}_node_plan\["agent: Plan the fix"\]$/m);
});

test("editable fields are sorted by id even where one node's id starts another's", () => {
  const ids = previewBundle({ bundle: graph("a>a-b a>a.q a>a_c a>b") }).graph.editable_fields.map(({ id }) => id);
  expect(ids).toEqual(ids.toSorted());
});
