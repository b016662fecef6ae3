import { dirname, isAbsolute, join } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { naming, parseDocument } from "../formats/files.js";
import { RUNTIMES, type Runtime, sideOf } from "../formats/runtimes.js";
import { asOfToday, ceilingsNamedIn, isLive, type Settings, withConfig } from "../formats/settings.js";
import { isPlain } from "../graph/patterns.js";
import type { Config } from "../schema/config.js";
import { ALLOW_WORDS, FAIL_ON_WORDS, type FailOn, type RiskKind } from "../schema/kinds.js";
import { OUTPUT_FORMATS, type OutputFormat, VIEWS, type View } from "../schema/orders.js";
import type { Ceiling } from "../schema/policies.js";
import { DEEPEST, DEFAULT_LIMITS, flagOf, LIMIT_UNITS, type Limits } from "../util/limits.js";
import { chooseFrom, show, showAsSpelt } from "../util/text.js";
import { loadDocument, readBytes } from "./files.js";
import { write } from "./output.js";

export interface Flags extends Limits {
  json?: boolean;
  format?: OutputFormat;
  view?: View;
  allow?: RiskKind[];
  failOn?: FailOn[];
  waive?: string[];
  config?: string;
  from?: Runtime;
}

export const wholeNumber =
  (least: number, most = Number.MAX_SAFE_INTEGER) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(
      `Use a whole number ${most < Number.MAX_SAFE_INTEGER ? `from ${least} to ${most}` : `of ${least} or more`}.`,
    );
  };

export function someWords(text: string): string {
  if (/\S/.test(text)) return text;
  throw new InvalidArgumentError("Say it in words.");
}

/** A flag that may be repeated, and may hold several values with commas between. */
export function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").flatMap((each) => each.trim() || [])];
}

const listFrom =
  (valid: readonly string[]) =>
  (text: string, earlier?: string[]): string[] => {
    const words = commaList(text, earlier);
    const unknown = words.find((word) => !valid.includes(word));
    if (unknown !== undefined) throw new InvalidArgumentError(chooseFrom(unknown, valid));
    return words;
  };

/** `--max-bytes` is also `PATCHGATE_MAX_BYTES`. An empty variable is an unset one, as templates leave them. */
export function withVariable(option: Option): Option {
  const name = `PATCHGATE_${option.name().replaceAll("-", "_").toUpperCase()}`;
  if (process.env[name] === "") delete process.env[name];
  return option.env(name);
}

/** An empty flag is most often a shell variable that is not set. As a host, it would mean every address. */
export function notEmpty(text: string): string {
  if (/\S/.test(text)) return text;
  throw new InvalidArgumentError("It is empty. Give it a value, or leave it out.");
}

export const storeOption = (): Option =>
  new Option("--store <store>", "where workflows and proposals are kept: a folder, or a postgres:// URL").argParser(
    notEmpty,
  );

export const repeated = (text: string, earlier: string[] = []): string[] => [...earlier, text];

export const KEYS_HELP = "the public keys that you trust (may be repeated)";

export const allowOption = (): Option =>
  new Option("--allow <kinds>", "let these kinds of risk through, as notices").argParser(listFrom(ALLOW_WORDS));

export const failOnOption = (): Option =>
  new Option("--fail-on <kinds>", "make these kinds of notice reject; risky stands for every risk").argParser(
    listFrom(FAIL_ON_WORDS),
  );

export function withLimits(command: Command): Command {
  for (const [limit, unit] of Object.entries(LIMIT_UNITS) as [keyof Limits, string][]) {
    const option = new Option(`${flagOf(limit)} <n>`, `the most ${unit}`)
      .default(DEFAULT_LIMITS[limit])
      .helpGroup("Limits:");
    command.addOption(withVariable(option.argParser(wholeNumber(1, limit === "maxDepth" ? DEEPEST : undefined))));
  }
  return command;
}

export function withFormats(command: Command, formats: readonly OutputFormat[] = OUTPUT_FORMATS): Command {
  command.addOption(new Option("--format <format>", "how to print the answer (default: text)").choices(formats));
  return withLimits(command.addOption(new Option("--json", "short for --format json").conflicts("format")));
}

export function withReportOptions(command: Command): Command {
  command
    .addOption(allowOption())
    .addOption(failOnOption())
    .option("--waive <fingerprint>", "accept this widening (may be repeated)", commaList);
  return withFormats(
    command.addOption(new Option("--view <view>", "how much the JSON report holds (default: full)").choices(VIEWS)),
  );
}

export const formatOf = ({ json, format = "text" }: Flags): OutputFormat => (json ? "json" : format);

export function settingsFrom(flags: Flags): Settings {
  const limits = Object.fromEntries(Object.keys(DEFAULT_LIMITS).map((limit) => [limit, flags[limit as keyof Limits]]));
  // More work for one format could pass a limit, and so change the exit code. So the format changes only a view that it
  // could not be made from.
  const { view = "full", allow, failOn = [] } = flags;
  const isTooLittle = view === "verdict" && formatOf(flags) !== "json";
  return { limits: { ...DEFAULT_LIMITS, ...limits }, view: isTooLittle ? "brief" : view, allow, failOn };
}

const FOLDER_RUNTIMES = RUNTIMES.filter((runtime) => sideOf(runtime).namesInFolder).join(" and ");

export const fromOption = (): Option =>
  new Option(
    "--from <runtime>",
    `read that runtime's own file in place of a bundle; for ${FOLDER_RUNTIMES}, its folder`,
  ).choices(RUNTIMES);

export const configOption = (): Option =>
  new Option("--config <file>", "the operator's config: routine tools, private data, protected steps and more");

export const loadCeiling = async (path: string | undefined, limits: Limits) =>
  path === undefined ? undefined : (await loadDocument("Ceiling", path, limits)).value;

const printWarning = (warning: string): unknown => write(process.stderr, `${warning}\n`);

/** The settings that the flags give, under the file that `--config` names. */
export async function configuredSettings(flags: Flags, warn = printWarning): Promise<Settings> {
  const given = settingsFrom(flags);
  if (flags.config === undefined) return given;
  const { value: config } = await loadDocument("Config", flags.config, given.limits);
  const ceilings = new Map<string, Ceiling>();
  for (const path of ceilingsNamedIn(config)) ceilings.set(path, await ceilingAt(path, flags.config, given.limits));
  const settings = asOfToday(withConfig(given, config, ceilings));
  for (const warning of idlePartsOf(config, settings)) {
    await warn(`Warning: in ${showAsSpelt(flags.config)}, ${warning}.`);
  }
  return settings;
}

async function ceilingAt(named: string, configFile: string, limits: Limits) {
  const path = isAbsolute(named) ? named : join(dirname(configFile), named);
  const bytes = await naming(path, () => readBytes(path, limits));
  return (await parseDocument("Ceiling", path, bytes, limits)).value;
}

const NO_FLOW = "no flow is checked until both tools.private and tools.outward name a tool";

/** What is valid, and does nothing. */
function idlePartsOf({ tools, waivers = [], workflows = {} }: Config, { today }: Settings): string[] {
  const expired = waivers
    .filter((waiver) => !isLive(waiver, today))
    .map(({ fingerprint, expires }) => `the waiver ${show(fingerprint)} expired on ${expires}, and waives nothing`);
  const labels = [tools, ...Object.values(workflows).map((entry) => entry.tools)];
  const hasOneEnd = labels.some((each) => each?.private?.length) !== labels.some((each) => each?.outward?.length);
  const doubtful = Object.entries(workflows)
    .filter(([key, entry]) => !isPlain(key) && (entry.allow?.length || entry.tools?.routine?.length))
    .map(([key]) => `${show(key)} allows nothing, since it is no id, prefix* or *suffix`);
  return [...(hasOneEnd ? [NO_FLOW] : []), ...doubtful, ...expired];
}
