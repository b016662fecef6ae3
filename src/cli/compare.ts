import { Argument, type Command } from "commander";
import { displayName } from "../formats/files.js";
import { importOf } from "../formats/index.js";
import { RUNTIMES, type Runtime } from "../formats/runtimes.js";
import { asVersionOf, textsOf, warningsOf } from "../formats/saved.js";
import { reviewEditInView } from "../report/review.js";
import type { Diagnostic } from "../schema/reports.js";
import { jsonText } from "../util/json/print.js";
import { loadWorkflow, readFilesOf } from "./files.js";
import * as options from "./options.js";
import { jsonLine, printReview, write } from "./output.js";

async function printWarnings(warnings: readonly Diagnostic[]): Promise<void> {
  for (const { message, hint } of warnings)
    await write(process.stderr, `Warning: ${message}${hint ? ` ${hint}` : ""}\n`);
}

type CompareFlags = options.Flags & { parentCeiling?: string };

async function compare(beforePath: string, afterPath: string, flags: CompareFlags) {
  const settings = await options.configuredSettings(flags);
  async function load(path: string) {
    const saved = await loadWorkflow(path, flags.from, settings.limits);
    const warned = warningsOf(saved, settings.limits);
    await printWarnings(warned);
    return { ...saved, warned };
  }
  const before = await load(beforePath);
  const later = await load(afterPath);
  const { value: after, origin, locate } = asVersionOf(before, later);
  const parent_ceiling = await options.loadCeiling(flags.parentCeiling, settings.limits);
  const request = { before: before.value, after, parent_ceiling, waive: flags.waive };
  const review = reviewEditInView(request, { ...settings, origin });
  const format = options.formatOf(flags);
  // Only text is read on the screen that shows standard error.
  const warned = format === "text" ? later.warned : [];
  await printReview({ file: displayName(afterPath), review, locate, warned }, format);
}

async function importCommand(runtime: Runtime, paths: string[], flags: options.Flags) {
  const { limits } = options.settingsFrom(flags);
  const files = await textsOf(await readFilesOf(runtime, paths, limits), limits);
  const { bundle, warnings } = importOf({ runtime, files }, { limits });
  await printWarnings(warnings);
  await write(process.stdout, flags.json ? jsonLine({ bundle, warnings }) : `${jsonText(bundle, "  ")}\n`);
}

export function addCompareCommands(program: Command): void {
  const comparing = program
    .command("compare")
    .description("judge one version of a bundle against another")
    .argument("<before>", "the bundle as it was")
    .argument("<after>", "the bundle after the change")
    .option("--parent-ceiling <file>", "bounds the result, and allows what it names")
    .addOption(options.configOption())
    .addOption(options.fromOption());
  options.withReportOptions(comparing).action(compare);

  const importing = program
    .command("import")
    .description("print another runtime's configuration as a bundle")
    .addArgument(new Argument("<runtime>").choices(RUNTIMES))
    .argument("<file...>")
    .option("--json", "print {bundle, warnings}, as the HTTP route does");
  options.withLimits(importing).action(importCommand);
}
