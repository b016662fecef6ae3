import { describe, expect, test } from "vitest";
import { client } from "../../support/app.js";
import { edge, fixture, graph, insert, patchOf, release, rename, update } from "../../support/cases.js";
import { HOSTILE, hostileRequest } from "../../support/hostile.js";
import { scratch } from "../../support/processes.js";

const { post } = client({ allow: ["repeat", "gate_changed"] });
const HEADLINE =
  "deploy can now run without approve, by way of plan → retry → deploy, which opens the tool deploy (operation 3).";
const rendered = async (format, request) => (await post(`/v1/patches/validate?format=${format}`, request)).text;

async function viaCommand(format, { bundle, patch }) {
  const { call } = scratch({ "a b.json": bundle, "patch.json": patch });
  const files = ["--bundle", "a b.json", "--patch", "patch.json"];
  return (await call(["patch", "validate", ...files, "--allow", "repeat", "--format", format])).stdout;
}

test("the first line says what is newly possible", async () => {
  const request = fixture("requests/rejected.json");
  expect((await rendered("text", request)).split("\n")[0]).toBe(`Rejected: ${HEADLINE}`);
  expect((await rendered("markdown", request)).split("\n")[0]).toBe(`### **Rejected:** ${HEADLINE}`);
  expect(await rendered("html", request)).toContain(`<strong>Rejected:</strong> ${HEADLINE}</h1>`);
});

describe("a patch with a risk that is allowed", () => {
  const copy = [
    insert("again", release.workflow.nodes.deploy),
    edge("approve", "again", "approved"),
    edge("again", "again", "failed"),
    update("deploy", { capability_policy: { side_effect_level: "none", tools_restricted: true } }),
  ];
  const request = { bundle: release, patch: patchOf(copy, rename("edit", "fix")) };
  const RISK =
    "again is now on a loop that asks nobody, so one approval lets it use deploy any number of times (operation 2).";

  test.each(["text", "markdown", "html"])(
    "names it first as %s, then the rename and who gains a tool",
    async (format) => {
      const text = await rendered(format, request);
      expect(text).toContain(`no widening was found, but there is a risk: ${RISK}`);
      for (const part of ["Risks", "Nodes renamed: edit to fix", "again gains deploy"]) expect(text).toContain(part);
      expect(text).not.toMatch(/Nodes removed|Edges removed/);
    },
  );

  test("is a warning in GitHub and in SARIF", async () => {
    expect(await viaCommand("github", request)).toMatch(`title=patchgate repeat::Risk: ${RISK}`);
    const [{ results }] = JSON.parse(await viaCommand("sarif", request)).runs;
    expect(results).toMatchObject([{ ruleId: "repeat", level: "warning" }]);
  });

  test("exits 0 only with --allow, and without --fail-on risky", async () => {
    const { call } = scratch({ "bundle.json": release, "patch.json": request.patch });
    const command = ["patch", "validate", "--bundle", "bundle.json", "--patch", "patch.json"];
    const statusWith = async (...flags) => (await call([...command, ...flags])).status;
    expect([
      await statusWith(),
      await statusWith("--allow", "repeat"),
      await statusWith("--allow", "repeat", "--fail-on", "risky"),
      await statusWith("--allow", "tool"),
    ]).toEqual([1, 0, 1, 2]);
  });

  test("counts the others", async () => {
    const patch = patchOf(copy, update("approve", { task_label: "Acknowledge" }));
    expect(await rendered("text", { bundle: release, patch })).toContain(`but there are 2 risks. The first: ${RISK}`);
  });
});

test("Markdown has the verdict, then the findings with their waiver, then the diagram", async () => {
  const markdown = await rendered("markdown", fixture("requests/rejected.json"));
  const places = ["**Rejected:**", "**Widenings**", '"fingerprint"', "```mermaid"].map((part) =>
    markdown.indexOf(part),
  );
  expect(places.every((place, at) => place > (places[at - 1] ?? -1))).toBe(true);
});

test("the edge that leaves work unreviewed is drawn as that, and a loop starts and ends at its node", async () => {
  const redo = [
    insert("redo", release.workflow.nodes.edit),
    edge("approve", "redo", "approved"),
    edge("redo", "deploy"),
  ];
  expect(await rendered("markdown", { bundle: release, patch: patchOf(redo) })).toContain("unreviewed#93;");
  const page = await rendered("html", { bundle: graph("a>b"), patch: patchOf(edge("b", "b")) });
  const [, startX, endX] = /class="edge added"><path d="M([\d.]+) .*?L([\d.]+) /.exec(page);
  const [, middle, left] = /translate\(([\d.]+) [\d.]+\)">\n<title>b<\/title><rect x="([-\d.]+)"/.exec(page);
  expect([startX, endX].map(Math.round)).toEqual([middle - left, middle - left].map(Math.round));
});

test("a large graph is drawn in part, and says so", async () => {
  const chain = graph(`a>gate gate>n0 ${Array.from({ length: 500 }, (_, at) => `n${at}>n${at + 1}`).join(" ")}`);
  const page = await rendered("html", {
    bundle: chain,
    patch: patchOf(insert("short"), edge("a", "short"), edge("short", "n400")),
  });
  expect(page).toMatch(/Only the changed part is drawn: \d of 504 nodes/);
});

test("a prompt's change is a diff of words", async () => {
  expect(await rendered("html", fixture("requests/rejected.json"))).toContain(
    "<del>the smallest </del><ins>a small, safe </ins>",
  );
});

describe.each(HOSTILE)("the text %j", (text) => {
  const request = hostileRequest(text);

  test.each(["text", "json", "markdown", "html", "github", "sarif"])(
    "hides nothing and forges nothing in %s",
    async (format) => {
      const output = await viaCommand(format, request);
      expect(output).toMatch(/Rejected|widened|"error"/);
      expect(output).not.toMatch(/[^\P{C}\n]/u);
      expect(output).not.toMatch(/^\s*(Accepted|::error::)/m);
      if (format === "text" || format === "github") expect(output).not.toContain("##[");
    },
  );

  test("stays text in HTML and Markdown", async () => {
    expect(await rendered("html", request)).not.toMatch(/<(script|img)/);
    const prose = (await rendered("markdown", request)).replace(/^```\w+\n.*?\n```$/gms, "");
    expect(prose).not.toMatch(/<(script|img)|(?<!\\)\]\(|@everyone|```|\*\*bold/);
  });
});

test("every SARIF result and annotation has a rule, a file and a line", async () => {
  const request = {
    bundle: { ...fixture("release.bundle.json"), version: "" },
    patch: fixture("patches/release/widened-skip-approval.json"),
  };
  const [{ results, tool }] = JSON.parse(await viaCommand("sarif", request)).runs;
  const summary = results.map(({ ruleId, ruleIndex, locations: [{ physicalLocation }] }) => {
    expect(tool.driver.rules[ruleIndex].id).toBe(ruleId);
    return `${ruleId} ${physicalLocation.artifactLocation.uri}:${physicalLocation.region.startLine}`;
  });
  expect(summary).toEqual([
    "invalid a%20b.json:5",
    "approval_bypass patch.json:27",
    "text patch.json:6",
    "unguarded_node patch.json:13",
  ]);
  expect(await viaCommand("github", request)).toContain(
    `::error file=patch.json,line=27,title=patchgate approval_bypass::${HEADLINE}`,
  );
});

test("JSON writes what a screen does not show as escapes, and all else as it is", async () => {
  const invisible = "\u200b\u3164\u034f\u180e\ufe0f\ufff9\u{e0041}\u{e0100}\u{1d173}";
  const prompt = `é計😀${invisible}`;
  const text = await rendered("json", {
    bundle: graph("a>b"),
    patch: patchOf(insert("c", { prompt }), edge("b", "c")),
  });
  expect([...invisible].filter((char) => text.includes(char))).toEqual([]);
  expect(text).toContain("é計😀");
  expect(JSON.parse(text).notices[0].to).toBe(prompt);
});
