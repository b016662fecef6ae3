import { expect, test } from "vitest";
import { client } from "../../support/app.js";
import { edge, graph, insert, merge, patchOf, release, remove, rename, update } from "../../support/cases.js";

const { post } = client();
const plain = (markup) => markup.replace(/<.*?>/g, "").replaceAll("&#10;", "\n").replaceAll("&quot;", '"');

/** Each part of the diff, by its heading, with only the lines that came or went. */
function partsIn(page) {
  const parts = page.matchAll(/<summary>(<code>.*?)<\/summary>(.*?)<\/details>/gs);
  const changed = (body) =>
    body
      .match(/<(ins|del|p)\b.*?<\/\1>/gs)
      .map(plain)
      .join("\n")
      .replace(/ +/g, " ");
  return Object.fromEntries([...parts].map(([, heading, body]) => [plain(heading), changed(body)]));
}

const ofPatch = async (...operations) =>
  (await post("/v1/patches/validate?format=html", { bundle: release, patch: patchOf(...operations) })).text;
const ofComparison = async (body) => (await post("/v1/bundles/compare?format=html", body)).text;

test("it has each node that was changed, added, renamed or removed, and each edge", async () => {
  const operations = [
    update("approve", { task_label: "Sign" }),
    insert("log", { kind: "action" }),
    edge("deploy", "log"),
    rename("plan", "think"),
    remove("decline"),
  ];
  expect(partsIn(await ofPatch(operations))).toMatchObject({
    "approve node, changed": '- "task_label": "The owner signs off"\n+ "task_label": "Sign"',
    "log node, added": expect.stringContaining('+ "kind": "action"'),
    "think node, renamed from plan": expect.not.stringContaining("prompt"),
    "decline node, removed": expect.stringContaining('- "kind": "notification"'),
    "edges changed": expect.stringMatching(/^-.*"to":"decline".*\+{"from":"deploy","to":"log"}/s),
    "workflow.entry changed": '-"plan"\n+"think"',
  });
});

test("it has every other field, with each digit of a number, and says when only an order changed", async () => {
  const after = merge(release, {
    policy: { autonomy_tier: "suggest" },
    workflow: { edges: release.workflow.edges.toReversed() },
  });
  const withOwn = (bundle, number) => JSON.stringify(bundle).replace("{", `{"own":${number},`);
  const page = await ofComparison({
    before: withOwn(release, "9007199254740992"),
    after: withOwn(after, "9007199254740993"),
  });
  expect(partsIn(page)).toEqual({
    "edges changed": "Only their order changed.",
    "own changed": "-9007199254740992\n+9007199254740993",
    "policy changed": '- "autonomy_tier": "act_with_approval",\n+ "autonomy_tier": "suggest",',
  });
});

test("a bundle that is the same has none", async () => {
  expect(await ofComparison({ before: release, after: release })).not.toContain("The diff");
});

test("a part that is cut short says so", async () => {
  const page = await ofPatch(update("plan", { prompt: "word ".repeat(100_000) }));
  expect(partsIn(page)["plan node, changed"]).toContain("too long to show here");
});

test("deep JSON, which indenting would multiply, cannot make the page too large to open", async () => {
  const deep = JSON.parse(`${"[".repeat(50)}${"0,".repeat(200_000)}0${"]".repeat(50)}`);
  const page = await ofPatch(
    insert("log", { kind: "action", metadata: { deep } }),
    edge("deploy", "log"),
    edge("plan", "deploy"),
  );
  expect(page).toMatch(/The repaired patch<\/summary><pre>It is too long.*too long to show here in full/s);
  expect(page.length).toBeLessThan(100_000);
});

test("hundreds of findings cannot push one off the page", async () => {
  const grants = Array.from({ length: 300 }, (_, at) =>
    insert(`n${at}`, { capability_policy: { tools: [`tool_${at}`] } }),
  );
  const patch = patchOf(
    grants,
    grants.map(({ node_id }) => edge("b", node_id)),
  );
  const request = { bundle: graph("a>b"), patch };
  const page = plain((await post("/v1/patches/validate?format=html", request)).text);
  const { widening } = (await post("/v1/patches/validate", request)).json.capability_delta;
  expect(widening.length).toBeGreaterThanOrEqual(300);
  expect(widening.filter(({ detail }) => !page.includes(detail.slice(0, -1)))).toEqual([]);
});
