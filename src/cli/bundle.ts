import type { Command } from "commander";
import { loadDocument } from "../files/document.js";
import { displayName, locateIn } from "../files/locate.js";
import { parseJson } from "../input/json/parse.js";
import { check } from "../input/read.js";
import { ceilingText, decisionText, type Paint, previewText, validationText } from "../render/text.js";
import { ceilingReportOf, decisionOf, previewOf } from "../report/bundle.js";
import { reviewEdit } from "../report/review.js";
import type { Call } from "../schema/requests.js";
import { type Flags, formatOf, settingsFrom, withFormats } from "./options.js";
import { finish, jsonLine, paintFor, printSheet } from "./output.js";
import { loadCeiling, mermaidOption } from "./patch.js";
import { write } from "./streams.js";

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
  const settings = settingsFrom(flags);
  const document = await loadDocument("Bundle", flags.bundle, settings.limits);
  return {
    settings,
    document,
    bundle: document.value,
    parent_ceiling: await loadCeiling(flags.parent, settings.limits),
  };
}

function print<T>(answer: T, flags: Flags, toText: (answer: T, paint: Paint) => string, isGood: boolean) {
  return finish(formatOf(flags) === "json" ? jsonLine(answer) : toText(answer, paintFor(process.stdout)), isGood);
}

const isForCi = (flags: Flags) => !["text", "json"].includes(formatOf(flags));

/** The formats for CI show a report, so the bundle is compared with itself. Every format takes its exit code from that. */
async function judgeAlone(flags: BundleFlags) {
  const { settings, document, bundle, parent_ceiling } = await load(flags);
  const review = reviewEdit({ before: bundle, after: bundle, parent_ceiling }, { ...settings, view: "brief" });
  review.report.notices = [];
  const sheet = { entries: [{ file: displayName(document.name), review, locate: locateIn(document) }] };
  return { request: { bundle, parent_ceiling }, settings, report: review.report, sheet };
}

async function validate(flags: BundleFlags): Promise<void> {
  const { report, sheet } = await judgeAlone(flags);
  if (isForCi(flags)) return printSheet(sheet, formatOf(flags));
  await print(report.bundle_validation, flags, validationText, report.valid);
}

async function preview(flags: BundleFlags): Promise<void> {
  const { bundle, settings } = await load(flags);
  const answer = previewOf({ bundle }, settings);
  await print(answer, flags, flags.mermaid ? ({ mermaid }) => `${mermaid}\n` : previewText, answer.validation.valid);
}

async function nestedCeiling(flags: BundleFlags): Promise<void> {
  const { request, settings, report, sheet } = await judgeAlone(flags);
  const answer = ceilingReportOf(request, settings);
  if (isForCi(flags)) return printSheet(sheet, formatOf(flags));
  // Harn's ceiling report has no field that could say so.
  if (!report.bundle_validation.valid)
    await write(process.stderr, validationText(report.bundle_validation, paintFor(process.stderr)));
  await print(answer, flags, ceilingText, report.valid);
}

async function decide(flags: CallFlags): Promise<void> {
  const { bundle, settings } = await load(flags);
  const { node, tool, injected, inner, capability, sideEffectLevel, path, sessionVerified, backend } = flags;
  const args = flags.args === undefined ? undefined : parseJson(flags.args, settings.limits, ["call", "args"]);
  const call = {
    node_id: node,
    tool,
    injected,
    inner,
    capability,
    side_effect_level: sideEffectLevel,
    path,
    args,
    session_verified: sessionVerified,
    backend,
  };
  const decision = decisionOf(check("DecideRequest", { bundle, call }, settings.limits), settings);
  await print(decision, flags, decisionText, decision.decision === "allow");
}

export function addBundleCommands(program: Command): void {
  const command = (name: string, description: string) =>
    program.command(name).description(description).requiredOption("--bundle <file>", "the bundle");
  withFormats(command("validate", "validate a bundle")).action(validate);
  withFormats(command("preview", "show a bundle's graph").addOption(mermaidOption()), ["text", "json"]).action(preview);
  withFormats(
    command("nested-ceiling", "tell whether a bundle fits a parent ceiling").requiredOption(
      "--parent <file>",
      "the ceiling",
    ),
  ).action(nestedCeiling);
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
