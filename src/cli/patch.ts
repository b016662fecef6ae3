import { type Command, Option } from "commander";
import { displayName, locateInPatch, refuseHarnpack, STANDARD_INPUT } from "../formats/files.js";
import { previewText } from "../report/render/text.js";
import { previewOf, reviewPatchInView } from "../report/review.js";
import { show } from "../util/text.js";
import { loadDocument, loadWorkflow } from "./files.js";
import {
  configOption,
  configuredSettings,
  type Flags,
  formatOf,
  fromOption,
  loadCeiling,
  withReportOptions,
} from "./options.js";
import { finish, paintFor, printReview, write } from "./output.js";

interface PatchFlags extends Flags {
  bundle: string;
  patch: string;
  parentCeiling?: string;
}

export const mermaidOption = (): Option =>
  new Option("--mermaid", "print the graph as a Mermaid diagram").conflicts(["json", "format"]);

async function judge(flags: PatchFlags) {
  const configured = await configuredSettings(flags);
  const bundle = await loadWorkflow(flags.bundle, flags.from, configured.limits);
  const settings = { ...configured, origin: bundle.origin };
  const patch = await loadDocument("PatchOrList", flags.patch, settings.limits);
  const parent_ceiling = await loadCeiling(flags.parentCeiling, settings.limits);
  const request = { bundle: bundle.value, patch: patch.value, parent_ceiling, waive: flags.waive };
  const review = reviewPatchInView(request, settings);
  const shown = { file: displayName(flags.bundle), review, locate: locateInPatch(patch, bundle.locate) };
  return { bundle, review, settings, shown };
}

async function apply(flags: PatchFlags & { out: string }): Promise<void> {
  refuseHarnpack(flags.out);
  const out = await (await import("./destination.js")).destinationOf(flags);
  const { bundle, review, settings, shown } = await judge(flags);
  const isAccepted = review.outcome === "accepted";
  if (isAccepted) await out.save(bundle, review, settings.limits);
  if (flags.out === STANDARD_INPUT) return printReview(shown, formatOf(flags), process.stderr);
  try {
    await printReview(shown, formatOf(flags));
  } finally {
    await write(process.stderr, isAccepted ? `Wrote ${show(flags.out)}.\n` : "Nothing was written.\n");
  }
}

async function preview(flags: PatchFlags & { mermaid?: boolean }): Promise<void> {
  const { review, settings, shown } = await judge(flags);
  const graph = previewOf({ bundle: review.result }, settings);
  if (flags.mermaid) return finish(`${graph.answer.mermaid}\n`, review.outcome);
  await printReview(shown, formatOf(flags));
  if (formatOf(flags) === "text") await write(process.stdout, `\n${previewText(graph, paintFor(process.stdout))}`);
}

export function addPatchCommands(program: Command): void {
  const group = program.command("patch").description("judge, apply or preview a patch");
  const command = (name: string, description: string) =>
    group
      .command(name)
      .description(description)
      .requiredOption("--bundle <file>", "the bundle as it is")
      .addOption(fromOption())
      .requiredOption("--patch <file>", "the patch, or a JSON Patch")
      .option("--parent-ceiling <file>", "bounds the result, and allows what it names")
      .addOption(configOption());
  withReportOptions(command("validate", "judge a patch")).action(async (flags: PatchFlags) =>
    printReview((await judge(flags)).shown, formatOf(flags)),
  );
  const applying = command("apply", "write the patched bundle, if the patch is accepted");
  withReportOptions(applying.requiredOption("--out <file>", "where to write it; a folder, if --bundle is one")).action(
    apply,
  );
  const previewing = command("preview", "show the graph that a patch would make");
  withReportOptions(previewing.addOption(mermaidOption())).action(preview);
}
