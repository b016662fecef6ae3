import { relative, resolve } from "node:path";
import { createInterface } from "node:readline";
import { type Approvable, approvablesOf, reviewerOf, writeReceipt } from "../ci/approve.js";
import type { CheckRun } from "../ci/check.js";
import { hashOfRules } from "../ci/config.js";
import { findingsText } from "../report/render/text.js";
import { problem, problemIn } from "../util/errors.js";
import { plural, show, showAsSpelt } from "../util/text.js";
import { loadSigningKey } from "./files.js";
import { finish, paintFor, write } from "./output.js";

interface ApprovalRequest {
  key: string;
  reason: string;
  yes?: boolean;
}

/** The end of input, and Ctrl+C, are a no. */
async function isAgreed(question: string): Promise<boolean> {
  if (!process.stdin.isTTY) throw problem("malformed", "There is no terminal to ask on. To approve, pass --yes.");
  await write(process.stderr, `\n${question} [y/N] `);
  for await (const answer of createInterface({ input: process.stdin })) return /^y(es)?$/i.test(answer.trim());
  return false;
}

async function warnIfBehind({ checkout }: CheckRun, approvables: Approvable[]): Promise<void> {
  for (const { file } of approvables.filter(({ isBehind }) => isBehind)) {
    const what = `${showAsSpelt(checkout.base.name)} has changed ${showAsSpelt(file)} since this branch left it`;
    await write(process.stderr, `Warning: ${what}, so the receipt will not hold for their merge. Merge it in first.\n`);
  }
}

async function askAndSign(runCheck: () => Promise<CheckRun>, request: ApprovalRequest): Promise<void> {
  const key = await loadSigningKey(request.key);
  const run = await runCheck();
  const by = reviewerOf(run, key);
  await write(process.stdout, findingsText(run.results, paintFor(process.stdout)));
  const approvables = approvablesOf(run);
  if (approvables.length === 0) return finish("\nThere is nothing to approve.\n", "accepted");
  await warnIfBehind(run, approvables);
  if (
    !request.yes &&
    !(await isAgreed(`Approve the change to ${plural(approvables.length, "file")} as ${show(by)}?`))
  ) {
    return finish("Not approved: nothing was written.\n", "rejected", process.stderr);
  }
  const { root } = run.checkout.repository;
  const signing = { by, reason: request.reason, now: new Date(), rules: hashOfRules(run.configs.atTip) };
  for (const approvable of approvables) writeReceipt(root, approvable, key, signing);
  const paths = approvables.map(({ receiptPath }) => `  ${showAsSpelt(relative(".", resolve(root, receiptPath)))}\n`);
  await finish(`\nApproved as ${show(by)}. Commit with the change:\n${paths.join("")}`, "accepted");
}

export async function approve(runCheck: () => Promise<CheckRun>, request: ApprovalRequest): Promise<void> {
  await askAndSign(runCheck, request).catch((error) =>
    finish(`Not approved: ${problemIn(error).detail}\n`, "unchecked", process.stderr),
  );
}
