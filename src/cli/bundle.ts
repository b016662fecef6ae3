import type { Command } from "commander";
import { displayName } from "../formats/files.js";
import { ceilingText, decisionText, type Paint, previewText, validationText } from "../report/render/text.js";
import { resultsOf } from "../report/results.js";
import { ceilingReportOf, decisionOf, previewOf, reviewAlone, validationOf } from "../report/review.js";
import type { Judged } from "../report/verdict.js";
import { check } from "../schema/read.js";
import type { Call } from "../schema/requests.js";
import { problem } from "../util/errors.js";
import { parseJson } from "../util/json/parse.js";
import { loadWorkflow } from "./files.js";
import {
  configOption,
  configuredSettings,
  type Flags,
  formatOf,
  fromOption,
  loadCeiling,
  withFormats,
} from "./options.js";
import { finish, jsonLine, paintFor, printResults, write } from "./output.js";
import { mermaidOption } from "./patch.js";

interface BundleFlags extends Flags {
  bundle: string;
  parent?: string;
  mermaid?: boolean;
}

interface CallFlags extends BundleFlags, Pick<Call, "tool" | "injected" | "inner" | "capability" | "path" | "backend"> {
  node: string;
  sideEffectLevel?: string;
  args?: string;
  sessionVerified?: boolean;
}

async function load(flags: BundleFlags) {
  const settings = await configuredSettings(flags);
  const { value: bundle, origin, locate } = await loadWorkflow(flags.bundle, flags.from, settings.limits);
  const parent_ceiling = await loadCeiling(flags.parent, settings.limits);
  return {
    settings: { ...settings, origin },
    bundle,
    parent_ceiling,
    shown: { file: displayName(flags.bundle), locate },
  };
}

function textOf<T>(judged: Judged<T>, flags: Flags, toText: (judged: Judged<T>, paint: Paint) => string): string {
  return formatOf(flags) === "json" ? jsonLine(judged.answer) : toText(judged, paintFor(process.stdout));
}

/** These formats show only reports. The others have an answer of their own, but take the report's outcome too. */
const showsReport = (flags: Flags) => !["text", "json"].includes(formatOf(flags));

function reviewOf({ settings, shown, bundle, parent_ceiling }: Awaited<ReturnType<typeof load>>) {
  const request = { bundle, parent_ceiling };
  const review = reviewAlone(request, settings);
  const results = resultsOf([{ ...shown, review }]);
  return { request, settings, review, results };
}

async function validate(flags: BundleFlags): Promise<void> {
  const loaded = await load(flags);
  // A bundle beyond the config's ceiling is still valid.
  const settings = { ...loaded.settings, pinnedCeiling: undefined, workflows: undefined };
  const { review, results } = reviewOf({ ...loaded, settings });
  if (showsReport(flags)) return printResults(results, formatOf(flags));
  const { outcome, report } = review;
  await finish(textOf({ outcome, answer: report.bundle_validation }, flags, validationText), outcome);
}

async function preview(flags: BundleFlags): Promise<void> {
  const { bundle, settings } = await load(flags);
  const graph = previewOf({ bundle }, settings);
  await finish(flags.mermaid ? `${graph.answer.mermaid}\n` : textOf(graph, flags, previewText), graph.outcome);
}

async function nestedCeiling(flags: BundleFlags): Promise<void> {
  const { request, settings, results } = reviewOf(await load(flags));
  const ceiling = ceilingReportOf(request, settings);
  // A script that forgot its ceiling must not take a bundle to fit it. An overview is worth having by itself.
  if (flags.parent === undefined && flags.config === undefined && !ceiling.answer.overview) {
    throw problem("malformed", "Name a ceiling with --parent, or a config with --config.");
  }
  if (showsReport(flags)) return printResults(results, formatOf(flags));
  const validation = validationOf(request, settings);
  // Harn's ceiling report has no field that could say so.
  if (validation.outcome === "rejected")
    await write(process.stderr, validationText(validation, paintFor(process.stderr)));
  await finish(textOf(ceiling, flags, ceilingText), results.outcome);
}

async function decide(flags: CallFlags): Promise<void> {
  const { bundle, settings } = await load(flags);
  const { node: node_id, sideEffectLevel: side_effect_level, sessionVerified: session_verified } = flags;
  const { tool, injected, inner, capability, path, backend } = flags;
  const args = flags.args === undefined ? undefined : parseJson(flags.args, settings.limits, ["call", "args"]);
  const call = { node_id, tool, injected, inner, capability, side_effect_level, path, args, session_verified, backend };
  const decision = decisionOf(check("DecideRequest", { bundle, call }, settings.limits), settings);
  await finish(textOf(decision, flags, decisionText), decision.outcome);
}

export function addBundleCommands(program: Command): void {
  const command = (name: string, description: string) =>
    program.command(name).description(description).requiredOption("--bundle <file>", "the bundle");
  const forAnyRuntime = (name: string, description: string) => command(name, description).addOption(fromOption());
  withFormats(forAnyRuntime("validate", "validate a bundle").addOption(configOption())).action(validate);
  withFormats(forAnyRuntime("preview", "show a bundle's graph").addOption(mermaidOption()), ["text", "json"]).action(
    preview,
  );
  const ceiling = forAnyRuntime("nested-ceiling", "tell what a bundle may do, and whether it fits a parent ceiling");
  withFormats(ceiling.option("--parent <file>", "the ceiling").addOption(configOption())).action(nestedCeiling);
  const call = command("decide", "explain the decision on one call; exits 0 only for allow")
    .requiredOption("--node <id>", "the node that calls")
    .requiredOption("--tool <name>", "the tool")
    .option("--injected", "the host supplies the tool")
    .option("--inner", "another tool makes the call")
    .option("--capability <name>", "such as process.exec")
    .option("--side-effect-level <level>", "the call's level")
    .option("--path <path>", "the path that it touches")
    .option("--args <json>", "its arguments, as a JSON object")
    .option("--session-verified", "the user is verified")
    .option("--backend <name>", "the backend that runs it");
  withFormats(call, ["text", "json"]).action(decide);
}
