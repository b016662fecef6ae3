// A reviewer's first minutes with an installed package. `.ci/package` runs this in the folder where it is installed.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { launchChromium } from "../../scripts/browsers.js";

const COMMAND = "node_modules/.bin/patchgate";
const patchgate = (...args: string[]) => execFileSync(COMMAND, args, { encoding: "utf8" });
const example = (name: string) => `node_modules/patchgate/examples/blog/${name}`;

writeFileSync("signing.pub", patchgate("keygen", "signing.pem"));
const browser = await launchChromium();
const service = spawn(COMMAND, ["serve", "--port", "0", "--store", "store", "--signing-key", "signing.pem"]);
try {
  const [url] = /http:[^"]+/.exec(String(await once(service.stderr, "data"))) ?? [];
  const token = patchgate("token", "add", "release-owner", "--role", "reviewer", "--store", "store").trim();
  // Otherwise the folder's first reviewer would have to approve what this one adds.
  patchgate("token", "revoke", "reviewer", "--store", "store");
  const page = await browser.newPage();
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  async function approve() {
    await press("Approve");
    await page.getByText("Approved by release-owner.").waitFor();
  }

  await page.goto(`${url}/#token=${token}`);
  await page.getByRole("link", { name: "add a workflow" }).click();
  await page.setInputFiles("input[type=file]", example("blog.bundle.json"));
  await press("Propose the workflow");
  await approve();

  const headers = { authorization: `Bearer ${readFileSync("store/agent.token", "utf8").trim()}` };
  const body = JSON.stringify({ workflow: "blog", patch: readFileSync(example("shortcut.json"), "utf8") });
  const held = await (await fetch(`${url}/v1/proposals`, { method: "POST", headers, body })).json();
  await page.goto(held.url);
  await approve();

  for (const part of ["bundle", "receipt"]) {
    writeFileSync(`${part}.json`, await (await fetch(`${url}/v1/workflows/blog/${part}`, { headers })).text());
  }
  const verified = patchgate("verify", "--bundle", "bundle.json", "--receipt", "receipt.json", "--key", "signing.pub");
  assert.match(verified, /^Verified: blog, revision 2\..*Approved by release-owner.*without review/s);
} finally {
  service.kill();
  await browser.close();
}
