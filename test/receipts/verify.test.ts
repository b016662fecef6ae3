import { generateKeyPairSync } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { hashBundle, verifyReceipt } from "../../src/index.js";
import { newKey, signingKeyOf } from "../../src/receipts/keys.js";
import { signReceipt } from "../../src/receipts/receipt.js";
import { problemOf, release } from "../support/cases.js";
import { sample } from "../support/documents.js";
import { scratch } from "../support/processes.js";

const { pem, publicLine } = newKey();
const key = signingKeyOf(pem);
const predicate = {
  workflow: "release",
  revision: 2,
  before: null,
  result: hashBundle(release),
  previous_receipt: null,
  author: "release-bot",
  approved_by: "release-owner",
  reason: "Agreed\n\u001b[2JVerified",
  findings: [],
  issued_at: "2026-01-01T00:00:00.000Z",
  expires_at: "2026-01-02T00:00:00.000Z",
  version: "0.1.0",
};
const receipt = signReceipt(JSON.stringify(release), predicate, key);
const good = { bundle: release, receipt, keys: [newKey().publicLine, publicLine] };

test("a receipt verifies under either form of its key, even past expires_at", () => {
  expect(verifyReceipt(good)).toEqual(predicate);
  expect(verifyReceipt({ ...good, bundle: JSON.stringify(release, null, 3), keys: [key.publicKey] })).toEqual(
    predicate,
  );
});

const later = signReceipt("", { ...predicate, revision: 9 }, signingKeyOf(newKey().pem));
const rsa = generateKeyPairSync("rsa", { modulusLength: 1024 }).publicKey.export({ type: "spki", format: "pem" });

test.each([
  [{ bundle: { ...release, name: "Other" } }, "another bundle"],
  [{ keys: [] }, "None of the keys"],
  [{ receipt: later }, "None of the keys"],
  [{ receipt: { ...receipt, payload: later.payload } }, "None of the keys"],
  [{ receipt: { ...receipt, signatures: [] } }, "None of the keys"],
  [{ receipt: { ...receipt, payloadType: "text/plain" } }, "text/plain"],
  [{ receipt: {} }, "is missing"],
  [{ keys: [rsa] }, "Ed25519"],
  [{ keys: publicLine }, "not a list"],
])("it throws with the cause (%#)", (edit, cause) => {
  expect(problemOf(() => verifyReceipt({ ...good, ...edit })).detail).toContain(cause);
});

test("verify takes files as people save them, and keeps a reason on one line", async () => {
  const utf16 = (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le");
  const { call } = scratch({
    "b.yaml": stringify(release),
    "r.json": utf16(JSON.stringify(receipt, null, 2)),
    "key.pem": utf16(key.publicKey),
    "key.txt": `\uFEFF ${publicLine}\r\n`,
    "cut.json": "{",
  });
  const verify = (...flags) => call(["verify", "--bundle", "b.yaml", "--receipt", "r.json", ...flags]);
  expect((await verify("--key", "key.pem", "--min-revision", "2")).stdout.split("\n")).toEqual([
    "Verified: release, revision 2.",
    "Proposed by release-bot.",
    "Approved by release-owner at 2026-01-01T00:00:00.000Z.",
    'Reason: "Agreed\\n\\u001b[2JVerified"',
    "",
  ]);
  expect((await verify("--key", "key.txt")).status).toBe(0);
  expect(await verify("--key", "key.txt", "--min-revision", "3")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("at least 3"),
  });
  expect((await verify("--key", "key.txt", "--receipt", "cut.json")).status).toBe(1);
  expect((await verify("--key", "absent.pem")).status).toBe(2);
});

test("verify --from checks a runtime's files where they lie, to the last comment", async () => {
  const { document, commented } = sample("litany");
  const signed = signReceipt(JSON.stringify(document), { ...predicate, result: hashBundle(document) }, key);
  for (const [{ files }, status] of [
    [document, 0],
    [commented, 1],
  ]) {
    const { call } = scratch({ ...files, "r.json": signed, key: publicLine });
    expect((await call("verify --from litany --bundle . --receipt r.json --key key".split(" "))).status).toBe(status);
  }
});

test("keygen writes a private file, prints its public half, and never overwrites", async () => {
  const { call, path } = scratch();
  const { stdout } = await call(["keygen", "key.pem"]);
  const written = readFileSync(path("key.pem"), "utf8");
  expect(signingKeyOf(written).publicKey).toContain(stdout);
  expect(statSync(path("key.pem")).mode & 0o777).toBe(0o600);
  expect((await call(["keygen", "key.pem"])).status).toBe(2);
  expect(readFileSync(path("key.pem"), "utf8")).toBe(written);
});

const stranger = signingKeyOf(newKey().pem);

test.each([
  ["two blocks", `${stranger.publicKey}${key.publicKey}`, 0],
  ["two lines", `${newKey().publicLine}\n${publicLine}\n`, 0],
  ["blocks with no line between", stranger.publicKey.trim() + key.publicKey.trim(), 0],
  [
    "both forms and comments, from Windows",
    `\uFEFF${publicLine}\n# The old one\n${stranger.publicKey}`.replaceAll("\n", "\r\n"),
    0,
  ],
  ["a line that is commented out", `# ${publicLine}\n${stranger.publicKey}`, 1],
  ["a block that is commented out", key.publicKey.replace(/^(?=.)/gm, "# ") + stranger.publicKey, 1],
  ["a key that cannot be read beside a good one", `${publicLine}\n${rsa}`, 2],
  ["no key", "# None yet\n", 2],
])("a file of keys with %s", async (_name, keys, status) => {
  const { call } = scratch({ "bundle.json": release, "receipt.json": receipt, keys });
  const verified = await call(["verify", "--bundle", "bundle.json", "--receipt", "receipt.json", "--key", "keys"]);
  expect(verified.status).toBe(status);
  if (status === 0) expect(verifyReceipt({ ...good, keys: [keys] })).toEqual(predicate);
});
