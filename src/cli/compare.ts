import { Argument, type Command } from "commander";
import { displayName } from "../formats/files.js";
import { importOf } from "../formats/index.js";
import { RUNTIMES, type Runtime } from "../formats/runtimes.js";
import { asVersionOf, openAllSaved, pairsOf, type SavedDocument, textsOf, warningsOf } from "../formats/saved.js";
import { type CheckedBundle, resultsOf } from "../report/results.js";
import { reviewEditInView, reviewPair } from "../report/review.js";
import type { Diagnostic } from "../schema/reports.js";
import { jsonText } from "../util/json/print.js";
import { readFilesOf } from "./files.js";
import * as options from "./options.js";
import { jsonLine, printResults, printReview, write } from "./output.js";

async function printWarnings(warnings: readonly Diagnostic[]): Promise<void> {
  for (const { message, hint } of warnings)
    await write(process.stderr, `Warning: ${message}${hint ? ` ${hint}` : ""}\n`);
}

type CompareFlags = options.Flags & { parentCeiling?: string };

async function compare(beforePath: string, afterPath: string, flags: CompareFlags) {
  const settings = await options.configuredSettings(flags);
  const { limits } = settings;
  async function load(path: string) {
    const saved = await openAllSaved(await readFilesOf(flags.from, [path], limits), flags.from, limits);
    const warned = saved.documents.flatMap((each) => warningsOf(each, limits));
    await printWarnings(warned);
    return { ...saved, warned };
  }
  const earlier = await load(beforePath);
  const later = await load(afterPath);
  const common = { parent_ceiling: await options.loadCeiling(flags.parentCeiling, limits), waive: flags.waive };
  const file = displayName(afterPath);
  const format = options.formatOf(flags);
  if (earlier.isList || later.isList) {
    const bundles = pairsOf(earlier.documents, later.documents).map(({ before, after, ...item }): CheckedBundle => {
      const review = reviewPair({ before: before?.value, after: after?.value }, common, settings);
      const status = !before ? "added" : !after ? "deleted" : review ? "modified" : "unchanged";
      return { file, item, status, review, locate: after?.locate };
    });
    return printResults(resultsOf(bundles), format);
  }

  const [before, saved] = [...earlier.documents, ...later.documents] as [SavedDocument, SavedDocument];
  const { value: after, origin, locate } = asVersionOf(before, saved);
  const review = reviewEditInView({ ...common, before: before.value, after }, { ...settings, origin });
  // Only text is read on the screen that shows standard error.
  await printReview({ file, review, locate, warned: format === "text" ? later.warned : [] }, format);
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
