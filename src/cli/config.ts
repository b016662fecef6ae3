import { dirname, isAbsolute, join } from "node:path";
import { Option } from "commander";
import { readBytes } from "../files/disk.js";
import { loadDocument, naming, parseDocument } from "../files/document.js";
import { isLive, type Settings, withConfig } from "../report/settings.js";
import type { Config } from "../schema/config.js";
import { asOfToday } from "../service/today.js";
import type { Limits } from "../support/limits.js";
import { show, showAsSpelt } from "../support/words.js";
import { type Flags, settingsFrom } from "./options.js";
import { write } from "./streams.js";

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
  const ceiling = await ceilingOf(config, dirname(flags.config), given.limits);
  const settings = asOfToday(withConfig(given, config, ceiling));
  for (const warning of idlePartsOf(config, settings)) {
    await warn(`Warning: in ${showAsSpelt(flags.config)}, ${warning}.`);
  }
  return settings;
}

async function ceilingOf({ ceiling }: Config, folder: string, limits: Limits) {
  if (ceiling === undefined) return undefined;
  const path = isAbsolute(ceiling) ? ceiling : join(folder, ceiling);
  const bytes = await naming(path, async () => readBytes(path, limits));
  return (await parseDocument("Ceiling", path, bytes, limits)).value;
}

/** What is valid, and does nothing. */
function idlePartsOf({ tools, waivers = [] }: Config, { today }: Settings): string[] {
  const expired = waivers
    .filter((waiver) => !isLive(waiver, today))
    .map(({ fingerprint, expires }) => `the waiver ${show(fingerprint)} expired on ${expires}, and waives nothing`);
  const hasOneEnd = Boolean(tools?.private?.length) !== Boolean(tools?.outward?.length);
  return hasOneEnd
    ? ["no flow is checked until both tools.private and tools.outward name a tool", ...expired]
    : expired;
}
