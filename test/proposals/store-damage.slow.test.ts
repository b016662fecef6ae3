import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { verifyReceipt } from "../../src/index.js";
import { newKey, signingKeyOf } from "../../src/receipts/keys.js";
import { withSignature } from "../../src/receipts/receipt.js";
import { at, describeStores, relabel, tightening, verifiedHistory, widening } from "../support/store.js";

const isDamaged = (revision) => ({
  status: 500,
  code: "store_damaged",
  detail: expect.stringContaining(`Revision ${revision} of`),
});

describeStores((site) => {
  const row = (id, revision) => `workflow = '${id}' and revision = ${revision}`;
  const from = (column, id, revision) => `${column} = (select ${column} from revisions where ${row(id, revision)})`;
  const alter = (id, revision, change) => site.sql(`update revisions set ${change} where ${row(id, revision)}`);
  const addShell = `bundle = replace(bundle, '"read_file"', '"root_shell"')`;

  async function withTwoRevisions() {
    const id = await site.workflow();
    await site.agent.propose(id, tightening);
    return id;
  }

  async function signWithStranger(id) {
    const receipt = { ...(await site.agent.read(at(id, "/receipt"))), signatures: [] };
    await alter(id, 2, `receipt = '${JSON.stringify(withSignature(receipt, signingKeyOf(newKey().pem)))}'`);
  }

  test.each([
    ["a tool in its bundle", (id) => alter(id, 2, addShell)],
    ["an empty bundle", (id) => alter(id, 2, "bundle = ''")],
    ["a receipt that is no JSON", (id) => alter(id, 2, "receipt = '{'")],
    ["a receipt that is null", (id) => alter(id, 2, "receipt = 'null'")],
    ["a stranger's signature", signWithStranger],
    [
      "the row before it",
      (id) =>
        alter(
          id,
          2,
          ["bundle", "receipt", "hash"].map((column) => from(column, id, 1)),
        ),
    ],
    ["another workflow's row", async (id) => alter(id, 2, from("receipt", await withTwoRevisions(), 2))],
    ["another hash in its workflow", (id) => site.sql(`update workflows set hash = 'sha256:0' where id = '${id}'`)],
    ["no row", (id) => site.sql(`delete from revisions where ${row(id, 2)}`)],
  ])("a revision with %s is not served, judged against or signed over", async (_name, damage) => {
    const id = await withTwoRevisions();
    await damage(id);
    const answers = [
      ...["/bundle", "/receipt", "/bundle?revision=2"].map((part) => site.agent.get(at(id, part))),
      site.agent.post(at(id, "/validate"), widening),
      site.agent.post("/v1/proposals", { workflow: id, ...relabel("Harmless") }),
    ];
    for (const answer of answers) expect((await answer).json).toMatchObject(isDamaged(2));
    expect((await site.agent.tool("workflow_bundle_preview", { workflow: id })).structuredContent).toMatchObject(
      isDamaged(2),
    );
    expect(await site.agent.read(at(id))).toMatchObject({ revision: 2 });
    expect((await site.agent.get(at(id, "/bundle?revision=1"))).status).toBe(200);
    await expect.poll(site.replicas[0].log).toContain(`"error":"Revision 2 of ${id}`);
  });

  test("a workflow that points back at an older revision does not serve it as current", async () => {
    const id = await withTwoRevisions();
    await site.sql(`update workflows set revision = 1 where id = '${id}'`);
    expect((await site.agent.get(at(id, "/bundle"))).json).toMatchObject(isDamaged(1));
  });

  test("damage after a bundle was cached still stops an approval and a harmless patch", async () => {
    const id = await withTwoRevisions();
    const held = await site.agent.propose(id, widening);
    await alter(id, 2, addShell);
    expect((await site.reviewer.approve(held)).json).toMatchObject(isDamaged(2));
    expect((await site.agent.post("/v1/proposals", { workflow: id, ...relabel("A") })).json).toMatchObject(
      isDamaged(2),
    );
  });

  test("a new key signs each sound current receipt, and a damaged one only once it is mended", async () => {
    const [sound, id] = [await withTwoRevisions(), await withTwoRevisions()];
    const ofApproved = await withTwoRevisions();
    const history = await verifiedHistory(site.agent, sound);
    await site.agent.propose(id, widening);
    await alter(id, 2, addShell);
    await alter(ofApproved, 1, addShell);
    const { pem, publicLine } = newKey();
    writeFileSync(site.keyFile, pem);
    await site.restart(["--fail-on", "spend"]);
    const verify = async (workflow, key) =>
      verifyReceipt({
        bundle: await site.agent.read(at(workflow, "/bundle")),
        receipt: await site.agent.read(at(workflow, "/receipt")),
        keys: [key],
      });
    for (const key of [publicLine, site.publicKey]) expect(await verify(sound, key)).toMatchObject({ revision: 2 });
    expect(await verifiedHistory(site.agent, sound)).toEqual(history);
    expect(JSON.parse(await site.sql(`select receipt from revisions where ${row(id, 2)}`)).signatures).toHaveLength(1);
    expect((await site.agent.post("/v1/proposals", { workflow: ofApproved, ...relabel("A") })).json).toMatchObject(
      isDamaged(1),
    );
    expect((await site.agent.list("/v1/proposals?status=pending")).map(({ workflow }) => workflow)).toContain(id);

    await alter(id, 2, `bundle = replace(bundle, '"root_shell"', '"read_file"')`);
    await site.restart();
    expect(await verify(id, publicLine)).toMatchObject({ revision: 2 });
    expect((await site.agent.read(at(sound, "/receipt"))).signatures).toHaveLength(2);
  });
});
