// `cli/` is the `patchgate` command. Each command reads its files, calls the core, and prints the answer. This file
// builds the program, and turns an error into exit code 2.

import { Command, CommanderError } from "commander";
import { problemText } from "../report/render/text.js";
import { VERSION } from "../report/report.js";
import { PatchgateError } from "../util/errors.js";
import { visible } from "../util/text.js";
import { addAuditCommand } from "./audit.js";
import { addBundleCommands } from "./bundle.js";
import { addCheckCommands } from "./check.js";
import { addCompareCommands } from "./compare.js";
import { addN8nCommands } from "./n8n.js";
import type { Flags } from "./options.js";
import { EXIT, hasReaderLeft, paintFor, printProblem } from "./output.js";
import { addPatchCommands } from "./patch.js";
import { addProposeCommand } from "./propose.js";
import { addPullCommand } from "./pull.js";
import { addReceiptCommands } from "./receipts.js";
import { addServerCommands } from "./serve.js";
import { addTokenCommands } from "./tokens.js";

export function main(args: readonly string[]): Promise<void> {
  // For what the parser of flags writes itself, and for an error's own message, which has nowhere else to go.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error) => {
      if (!hasReaderLeft(error)) process.exitCode = EXIT.unchecked;
    });
  }
  return runCommand(args);
}

function program(): Command {
  const made = new Command("patchgate")
    .description("Rejects any change to a workflow bundle that widens its tools, side effects or autonomy.")
    .version(VERSION)
    .addHelpText(
      "after",
      "\nA file is JSON, YAML or a .harnpack, and - is standard input.\nExit 0: accepted. Exit 1: rejected or invalid. Exit 2: could not check.",
    )
    .exitOverride();
  for (const add of [addPatchCommands, addCompareCommands, addCheckCommands, addBundleCommands]) add(made);
  for (const add of [addServerCommands, addTokenCommands, addReceiptCommands]) add(made);
  for (const add of [addProposeCommand, addPullCommand, addAuditCommand, addN8nCommands]) add(made);
  addExamples(made);
  return made;
}

/** Runs one command line, and sets the exit code. */
export async function runCommand(args: readonly string[]): Promise<void> {
  let flags: Partial<Flags & { out: string }> = {};
  const command = program().hook("preAction", (_program, chosen) => {
    flags = chosen.opts();
  });
  try {
    await command.parseAsync(args, { from: "user" }).catch(async (error) => {
      if (error instanceof PatchgateError) await printProblem(error.problem, flags);
      throw error;
    });
  } catch (error) {
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : EXIT.unchecked;
    if (error instanceof PatchgateError) process.stderr.write(problemText(error.problem, paintFor(process.stderr)));
    else if (!(error instanceof CommanderError))
      process.stderr.write(`Could not check: patchgate failed. ${visible(String(error))}\n`);
  }
}

/** The arguments of one example, by the name of its command. */
const EXAMPLES: Record<string, string> = {
  "patch validate": "--bundle blog.bundle.json --patch reword.json",
  "patch apply": "--bundle blog.bundle.json --patch reword.json --out blog.bundle.json",
  "patch preview": "--bundle blog.bundle.json --patch reword.json --mermaid",
  compare: "old.bundle.json blog.bundle.json",
  import: "salvor agent.toml",
  check: "--base origin/main",
  approve: '--key ~/release-owner.pem --reason "The drafts need search"',
  validate: "--bundle blog.bundle.json",
  preview: "--bundle blog.bundle.json",
  "nested-ceiling": "--bundle blog.bundle.json --parent ceiling.json",
  decide: "--bundle blog.bundle.json --node draft --tool read_file",
  serve: "--store .patchgate",
  mcp: "--config patchgate.config.json",
  "token add": "blog-bot --role agent --workflow blog --store .patchgate",
  "token list": "--store .patchgate",
  "token rotate": "blog-bot --store .patchgate",
  "token revoke": "blog-bot --store .patchgate",
  keygen: "signing.pem",
  verify: "--bundle blog.bundle.json --receipt receipt.json --key signing.pub",
  propose: "blog --patch reword.json --token-file .patchgate/agent.token",
  pull: "blog --key signing.pub --out blog.bundle.json --token-file host.token",
  audit: "--since 2027-01-01 --key signing.pub --token-file auditor.token",
  "n8n adopt": "--n8n-url http://localhost:5678 --n8n-key-file n8n.key --token-file .patchgate/agent.token",
  "n8n hook": "> patchgate-hook.cjs",
};

/** What the program's own help shows, since all of them would be too many. */
const FIRST_STEPS = ["validate", "patch validate", "serve", "check"];

function examplesText(names: string[]): string {
  const lines = names.map((name) => `  patchgate ${name} ${EXAMPLES[name]}`);
  return ["", names.length > 1 ? "Examples:" : "Example:", ...lines].join("\n");
}

/** Ends each command's help with its example, and each mistake in its flags too. A group shows all of its own. */
function addExamples(command: Command, name = ""): void {
  const own = Object.keys(EXAMPLES).filter((each) => each === name || each.startsWith(`${name} `));
  const text = examplesText(name === "" ? FIRST_STEPS : own);
  command.addHelpText("after", text).showHelpAfterError(text);
  for (const inner of command.commands) addExamples(inner, `${name} ${inner.name()}`.trim());
}
