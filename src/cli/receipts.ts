import type { Command } from "commander";
import { createPrivateFile, newKey } from "../receipts/keys.js";
import { provenBy, receiptText } from "../receipts/receipt.js";
import { PatchgateError, problem } from "../util/errors.js";
import { hashOf } from "../util/json/print.js";
import { showAsSpelt } from "../util/text.js";
import { loadDocument, loadPublicKeys, loadWorkflow } from "./files.js";
import { type Flags, fromOption, KEYS_HELP, settingsFrom, wholeNumber, withLimits } from "./options.js";
import { finish } from "./output.js";

interface VerifyFlags extends Flags {
  bundle: string;
  receipt: string;
  key: string[];
  minRevision?: number;
}

async function keygen(file: string): Promise<void> {
  const { pem, publicLine } = newKey();
  if (!createPrivateFile(file, pem)) {
    throw problem("malformed", `${showAsSpelt(file)} exists, and a key is never overwritten. Name a new file.`);
  }
  await finish(`${publicLine}\n`, "accepted");
}

async function verify(flags: VerifyFlags): Promise<void> {
  const { limits } = settingsFrom(flags);
  const bundle = await loadWorkflow(flags.bundle, flags.from, limits);
  const keys = await loadPublicKeys(flags.key);
  const demands = { bundleHash: hashOf(bundle.value), keys, minRevision: flags.minRevision };
  try {
    const receipt = await loadDocument("Receipt", flags.receipt, limits);
    await finish(receiptText(provenBy(receipt.value, demands, limits)), "accepted");
  } catch (error) {
    // A receipt that is damaged proves nothing, which is a verdict. One that cannot be opened is not.
    if (!(error instanceof PatchgateError) || error.problem.code === "not_found") throw error;
    await finish(`Not verified: ${error.problem.detail}\n`, "rejected");
  }
}

export function addReceiptCommands(program: Command): void {
  program
    .command("keygen")
    .description("make a key that signs receipts, and print its public half")
    .argument("<file>", "where to write the private key; it must not exist")
    .action(keygen);
  const command = program
    .command("verify")
    .description("check a bundle against its receipt, offline")
    .requiredOption("--bundle <file>", "the bundle")
    .addOption(fromOption())
    .requiredOption("--receipt <file>", "its receipt")
    .requiredOption("--key <file...>", KEYS_HELP)
    .option("--min-revision <n>", "refuse a receipt for an earlier revision", wholeNumber(1));
  withLimits(command).action(verify);
}
