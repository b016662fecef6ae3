import { Argument, type Command, Option } from "commander";
import { loadDocument } from "../files/document.js";
import { displayName, locateIn } from "../files/locate.js";
import { RUNTIMES, type Runtime, sideOf } from "../importers/registry.js";
import { asVersionOf } from "../importers/sides.js";
import { jsonText } from "../render/json.js";
import { reviewEditInView } from "../report/review.js";
import type { Limits } from "../support/limits.js";
import { configOption, configuredSettings, loadCeiling } from "./config.js";
import { type Flags, formatOf, settingsFrom, withLimits, withReportOptions } from "./options.js";
import { jsonLine, printReview } from "./output.js";
import { write } from "./streams.js";

const FOLDER_RUNTIMES = RUNTIMES.filter((runtime) => sideOf(runtime).namesInFolder);

async function importAndWarn(runtime: Runtime, paths: string[], limits: Limits) {
  const imported = await (await import("../files/imported.js")).loadImported(runtime, paths, limits);
  for (const { message, hint } of imported.warnings)
    await write(process.stderr, `Warning: ${message}${hint ? ` ${hint}` : ""}\n`);
  return imported;
}

async function compare(
  beforePath: string,
  afterPath: string,
  flags: Flags & { parentCeiling?: string; from?: Runtime },
) {
  const settings = await configuredSettings(flags);
  const load = async (path: string) => {
    if (flags.from) return importAndWarn(flags.from, [path], settings.limits);
    const document = await loadDocument("Bundle", path, settings.limits);
    return { bundle: document.value, locate: locateIn(document) };
  };
  const before = await load(beforePath);
  const after = await load(afterPath);
  const parent_ceiling = await loadCeiling(flags.parentCeiling, settings.limits);
  const result = flags.from ? asVersionOf(before.bundle, after.bundle) : after.bundle;
  const review = reviewEditInView(
    { before: before.bundle, after: result, parent_ceiling, waive: flags.waive },
    settings,
  );
  await printReview({ file: displayName(afterPath), review, locate: after.locate }, formatOf(flags));
}

async function importCommand(runtime: Runtime, paths: string[], flags: Flags) {
  const { bundle, warnings } = await importAndWarn(runtime, paths, settingsFrom(flags).limits);
  await write(process.stdout, flags.json ? jsonLine({ bundle, warnings }) : `${jsonText(bundle, "  ")}\n`);
}

export function addCompareCommands(program: Command): void {
  withReportOptions(
    program
      .command("compare")
      .description("judge one version of a bundle against another")
      .argument("<before>", "the bundle as it was")
      .argument("<after>", "the bundle after the change")
      .option("--parent-ceiling <file>", "bounds the result, and allows what it names")
      .addOption(configOption())
      .addOption(
        new Option(
          "--from <runtime>",
          `import both sides first; for ${FOLDER_RUNTIMES.join(" and ")} each is a folder`,
        ).choices(RUNTIMES),
      ),
  ).action(compare);
  withLimits(
    program
      .command("import")
      .description("print another runtime's configuration as a bundle")
      .addArgument(new Argument("<runtime>").choices(RUNTIMES))
      .argument("<file...>")
      .option("--json", "print {bundle, warnings}, as the HTTP route does"),
  ).action(importCommand);
}
