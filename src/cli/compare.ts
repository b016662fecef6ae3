import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { Argument, type Command, Option } from "commander";
import { displayName, locateIn, naming } from "../formats/files.js";
import type { ImportedFiles } from "../formats/import.js";
import { asVersionOf, descriptorOf, RUNTIMES, type Runtime, sideOf } from "../formats/runtimes.js";
import { reviewEditInView } from "../report/review.js";
import { jsonText } from "../util/json/print.js";
import type { Limits } from "../util/limits.js";
import { loadDocument, readInput } from "./files.js";
import * as options from "./options.js";
import { jsonLine, printReview, write } from "./output.js";

const FOLDER_RUNTIMES = RUNTIMES.filter((runtime) => sideOf(runtime).namesInFolder).join(" and ");

async function importAndWarn(runtime: Runtime, paths: string[], limits: Limits) {
  const imported = await loadImported(runtime, paths, limits);
  for (const { message, hint } of imported.warnings)
    await write(process.stderr, `Warning: ${message}${hint ? ` ${hint}` : ""}\n`);
  return imported;
}

type CompareFlags = options.Flags & { parentCeiling?: string; from?: Runtime };

async function compare(beforePath: string, afterPath: string, flags: CompareFlags) {
  const settings = await options.configuredSettings(flags);
  const load = async (path: string) => {
    if (flags.from) return importAndWarn(flags.from, [path], settings.limits);
    const document = await loadDocument("Bundle", path, settings.limits);
    return { bundle: document.value, locate: locateIn(document) };
  };
  const before = await load(beforePath);
  const after = await load(afterPath);
  const parent_ceiling = await options.loadCeiling(flags.parentCeiling, settings.limits);
  const result = flags.from ? asVersionOf(before.bundle, after.bundle) : after.bundle;
  const request = { before: before.bundle, after: result, parent_ceiling, waive: flags.waive };
  const review = reviewEditInView(request, settings);
  await printReview({ file: displayName(afterPath), review, locate: after.locate }, options.formatOf(flags));
}

async function importCommand(runtime: Runtime, paths: string[], flags: options.Flags) {
  const { bundle, warnings } = await importAndWarn(runtime, paths, options.settingsFrom(flags).limits);
  await write(process.stdout, flags.json ? jsonLine({ bundle, warnings }) : `${jsonText(bundle, "  ")}\n`);
}

export function addCompareCommands(program: Command): void {
  const from = new Option("--from <runtime>", `import both sides first; for ${FOLDER_RUNTIMES} each is a folder`);
  const comparing = program
    .command("compare")
    .description("judge one version of a bundle against another")
    .argument("<before>", "the bundle as it was")
    .argument("<after>", "the bundle after the change")
    .option("--parent-ceiling <file>", "bounds the result, and allows what it names")
    .addOption(options.configOption())
    .addOption(from.choices(RUNTIMES));
  options.withReportOptions(comparing).action(compare);

  const importing = program
    .command("import")
    .description("print another runtime's configuration as a bundle")
    .addArgument(new Argument("<runtime>").choices(RUNTIMES))
    .argument("<file...>")
    .option("--json", "print {bundle, warnings}, as the HTTP route does");
  options.withLimits(importing).action(importCommand);
}

/** Where a side is a folder, that folder stands for the files in it. */
async function loadImported(runtime: string, paths: readonly string[], limits: Limits): Promise<ImportedFiles> {
  const { namesInFolder } = descriptorOf(runtime).side;
  const expand = (path: string) =>
    namesInFolder && existsSync(path) && statSync(path).isDirectory()
      ? namesInFolder.map((name) => join(path, name)).filter(existsSync)
      : [path];
  const contents = new Map<string, Uint8Array>();
  for (const path of paths.flatMap(expand)) contents.set(path, await naming(path, () => readInput(path, limits)));
  return (await import("../formats/import.js")).importFiles(runtime, contents, limits);
}
