import { type Command, Option } from "commander";
import * as options from "./options.js";
import { printResults } from "./output.js";

interface CheckFlags extends options.Flags {
  base?: string;
  staged?: boolean;
}

interface ApproveFlags extends CheckFlags {
  key: string;
  reason: string;
  yes?: boolean;
}

const baseOption = () =>
  new Option("--base <ref>", "default: what the CI job names, else the remote's default branch, else main or master");

async function runCheck(paths: string[], flags: CheckFlags) {
  const { base, staged, waive = [] } = flags;
  const asked = { base, isStaged: staged, paths, waive, folder: process.cwd(), env: process.env, now: new Date() };
  return (await import("../ci/check.js")).check(asked, options.settingsFrom(flags));
}

export function addCheckCommands(program: Command): void {
  const check = program
    .command("check")
    .description("judge each bundle in the working tree against the merge base")
    .argument("[path...]", "only these files and folders")
    .addOption(baseOption())
    .option("--staged", "judge what is staged, as for a pre-commit hook");
  options.withReportOptions(check).action(async (paths: string[], flags: CheckFlags) => {
    await printResults((await runCheck(paths, flags)).results, options.formatOf(flags));
  });

  const approve = program
    .command("approve")
    .description("sign a receipt for each bundle or config that check rejects, to commit with the change")
    .argument("[path...]", "only these files and folders")
    .requiredOption("--key <file>", "your private key, whose public half is among the base's reviewers")
    .requiredOption("--reason <text>", "why you accept the change", options.someWords)
    .addOption(baseOption())
    .option("--yes", "do not ask")
    .addOption(options.allowOption())
    .addOption(options.failOnOption());
  options.withLimits(approve).action(async (paths: string[], flags: ApproveFlags) => {
    await (await import("./approve.js")).approve(() => runCheck(paths, flags), flags);
  });
}
