import { expect, test } from "vitest";
import { client } from "../../support/app.js";
import { merge, release } from "../../support/cases.js";

const { post } = client();

const withPolicy = (capability_policy) => merge(release, { workflow: { nodes: { decline: { capability_policy } } } });

/** The cells for before and after, in one row of the table of all that a bundle asks for. */
async function cellsOf(title, before, after) {
  const { text } = await post("/v1/bundles/compare?format=html", { before, after });
  const [, ...cells] = new RegExp(`<th scope="row">${title}</th><td>(.*?)</td><td.*?>(.*?)</td>`).exec(text);
  return cells.map((cell) => cell.trim());
}

test("a capability is listed by its operations, and one that has no list has them all", async () => {
  const wider = withPolicy({ capabilities: { mail: ["send"], calendar: [] } });
  expect((await cellsOf("Capabilities", release, wider))[1]).toContain("<ins>calendar.* and mail.send</ins>");
  expect((await cellsOf("Capabilities", wider, release))[0]).toContain("<del>calendar.* and mail.send</del>");
});

test("a name cannot pass for an empty list", async () => {
  const [empty] = await cellsOf("Read-only", release, withPolicy({ read_only_roots: ["/docs"] }));
  const named = withPolicy({ read_only_roots: [empty] });
  expect(await cellsOf("Read-only", named, named)).toEqual([`&quot;${empty}&quot;`, "same"]);
});
