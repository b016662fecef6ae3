import { describe, expect, test } from "vitest";
import { edge, insert, merge, onNode, patchOf, policy, release, update } from "../../support/cases.js";
import { flow } from "../../support/flows.js";
import { scratch } from "../../support/processes.js";
import { repoWith } from "../../support/repositories.js";

async function headlineOf(files, args) {
  const { stdout } = await scratch(files).call([...args, "--format", "text"]);
  return stdout.split("\n")[0];
}

const ofPatch = (bundle, ...operations) =>
  headlineOf({ "bundle.json": bundle, "patch.json": patchOf(...operations) }, [
    "patch",
    "validate",
    "--bundle=bundle.json",
    "--patch=patch.json",
  ]);

const ofEdit = (before, after) =>
  headlineOf({ "old.json": before, "new.json": after }, ["compare", "old.json", "new.json"]);

describe("a headline", () => {
  const bundle = merge(flow("edit>gate gate>pay"), { policy: { autonomy_tier: "suggest" } });
  const GRAVEST_FIRST = [
    [edge("edit", "pay"), "pay can now run without gate"],
    [policy({ autonomy_tier: "act_auto" }), "act_auto"],
    [update("edit", { capability_policy: { side_effect_level: "network" } }), "network"],
    [update("edit", { tools: ["edit_file", "shell"] }), "edit can now use"],
    [update("gate", { task_label: "Acknowledge" }), "gate"],
  ];

  test.each(GRAVEST_FIRST.map(([, words], at) => [words, at]))("starts with the gravest: %s", async (words, at) => {
    const operations = GRAVEST_FIRST.slice(at).map(([operation]) => operation);
    const [first] = (await ofPatch(bundle, operations.toReversed())).split(/ And \d+ more/);
    expect(first).toContain(words);
    expect(first).toContain(`(operation ${operations.length - 1})`);
  });

  test("groups a node's new tools", async () => {
    const tools = ["edit_file", "sudo", "shell", "curl"];
    expect(await ofPatch(bundle, update("edit", { tools }), update("gate", { task_label: "Acknowledge" }))).toBe(
      "Rejected: edit can now use 3 more tools: sudo, shell and curl (operation 0). And 1 more.",
    );
  });
});

test("a first bundle's headline says that it is new, and what it asks for", async () => {
  const repo = repoWith().branch("work", { "pay.bundle.json": flow("edit>gate gate>send") });
  expect(await repo.headline()).toBe(
    "Rejected: in pay.bundle.json, a new bundle asks for the tools edit_file and send_mail; the level network; the tier act_with_approval.",
  );
});

describe("a near miss", () => {
  const text = JSON.stringify(release, null, 2);
  const lineOf = (word, within) => within.split("\n").findIndex((line) => line.includes(word)) + 1;

  test.each([
    ["edges", "egdes"],
    ["edges", "EDGES"],
    ["prompt", "promtp"],
    ["approval", "aproval"],
    ["tool_policy", "tool_polcy"],
    ["max_iterations", "max_iteration"],
  ])("of %s is named with its line", async (word, miss) => {
    const misspelt = text.replace(`"${word}"`, `"${miss}"`);
    const headline = await ofEdit(misspelt, misspelt);
    expect(headline).toMatch(new RegExp(`^Accepted: .* But .*${miss}.*Did you mean \`${word}\``));
    expect(headline).toContain(`(at new.json:${lineOf(miss, misspelt)})`);
  });

  test("that a patch brings is named with its line there", async () => {
    const headline = await ofPatch(release, insert("ok", { kind: "aproval" }), edge("plan", "ok"));
    expect(headline).toMatch(/But .*aproval.*\(at patch\.json:\d+\)/);
  });

  test("is no key that is like none", async () => {
    const bundle = merge(release, onNode("plan", { zzzzzz: 1 }));
    expect(await ofEdit(bundle, bundle)).toBe("Accepted: no widening was found.");
  });
});
