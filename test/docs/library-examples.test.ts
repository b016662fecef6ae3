import { expect, test } from "vitest";
import * as library from "../../src/index.js";
import { predicateFor } from "../../src/receipts/approval.js";
import { newKey, signingKeyOf } from "../../src/receipts/keys.js";
import { signReceipt } from "../../src/receipts/receipt.js";
import { read } from "../support/docs.js";
import { SOURCES } from "../support/source.js";

const DOCUMENTED = / \* @example\n((?: \* .*\n)+) \*\/\nexport function (\w+)/g;
const examples = ["index.ts", "server/create-app.ts"].flatMap((file) =>
  [...SOURCES.get(file).matchAll(DOCUMENTED)].map(([, code, name]) => ({ name, code: code.replace(/^ \* /gm, "") })),
);

const bundle = JSON.parse(read("examples/blog/blog.bundle.json"));
const key = signingKeyOf(newKey().pem);
const change = { workflow: bundle.id, before: null, result: library.hashBundle(bundle), findings: [] };
const signing = { by: "release-owner", reason: "Read it", now: new Date() };
const receipt = signReceipt("", predicateFor(change, { file: "blog.bundle.json", repository: "" }, signing), key);

test("every exported function has an example", () => {
  const functions = Object.keys(library).filter((name) => name !== "PatchgateError");
  expect(examples.map(({ name }) => name).sort()).toEqual(functions.sort());
});

test.each(examples)("the example of $name gives the value in its comment", async ({ code }) => {
  const [, setUp, expression, value] = /^([\s\S]*?)(.*); \/\/ (.*)\n$/.exec(code);
  const scope = { ...library, bundle, receipt, publicKey: key.publicKey };
  const run = new Function(...Object.keys(scope), `return (async () => { ${setUp} return ${expression}; })()`);
  expect(await run(...Object.values(scope))).toEqual(JSON.parse(value));
});
