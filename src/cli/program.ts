import { Command, CommanderError } from "commander";
import { problemText } from "../render/text.js";
import { VERSION } from "../report/report.js";
import { PatchgateError } from "../support/problem.js";
import { visible } from "../support/words.js";
import { addBundleCommands } from "./bundle.js";
import { addCheckCommands } from "./check.js";
import { addCompareCommands } from "./compare.js";
import { addExamples } from "./examples.js";
import type { Flags } from "./options.js";
import { EXIT, paintFor, printProblem } from "./output.js";
import { addPatchCommands } from "./patch.js";
import { addReceiptCommands } from "./receipts.js";
import { addServerCommands } from "./serve.js";
import { addTokenCommands } from "./tokens.js";

const COMMAND_GROUPS = [
  addPatchCommands,
  addCompareCommands,
  addCheckCommands,
  addBundleCommands,
  addServerCommands,
  addTokenCommands,
  addReceiptCommands,
];

function program(): Command {
  const made = new Command("patchgate")
    .description("Rejects any change to a workflow bundle that widens its tools, side effects or autonomy.")
    .version(VERSION)
    .addHelpText(
      "after",
      "\nA file is JSON, YAML or a .harnpack, and - is standard input.\nExit 0: accepted. Exit 1: rejected or invalid. Exit 2: could not check.",
    )
    .exitOverride();
  for (const add of COMMAND_GROUPS) add(made);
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
