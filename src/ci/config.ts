import { posix } from "node:path";
import picomatch from "picomatch";
import { parseDocument } from "../files/document.js";
import { sideOf } from "../importers/registry.js";
import type { Config, Waiver } from "../schema/config.js";
import type { Ceiling } from "../schema/policies.js";
import type { CheckReport } from "../schema/report.js";
import type { Limits } from "../support/limits.js";
import { PatchgateError, problem } from "../support/problem.js";
import { showAsSpelt } from "../support/words.js";
import type { Repository } from "./git.js";

export const CONFIG_FILE = "patchgate.config.json";
const DEFAULT_PATTERN = "**/*.bundle.json";

export type Remark = CheckReport["remarks"][number];

export interface BundlePattern {
  pattern: string;
  from?: string;
  matches: (path: string) => boolean;
}

/** The config and its ceiling. Both come from the base, so a change cannot loosen its own check. */
export interface BaseConfig {
  value: Config;
  patterns: BundlePattern[];
  ceiling?: Ceiling;
  waivers: (Waiver & { line: number })[];
  /** The config or the ceiling differs in the working tree. */
  remarks: Remark[];
}

function patternsOf({ bundles = [DEFAULT_PATTERN] }: Config, ownFiles: string[]): BundlePattern[] {
  const entries = bundles.map((entry) => (typeof entry === "string" ? { pattern: entry } : entry));
  const matcher = (pattern: string) =>
    picomatch(posix.normalize(pattern).replace(/^\/|\/$/g, "") || ".", { dot: true });
  const exclusions = entries
    .filter(({ pattern }) => pattern.startsWith("!"))
    .map(({ pattern }) => matcher(pattern.slice(1)));
  return entries
    .filter(({ pattern }) => !pattern.startsWith("!"))
    .map((entry: Omit<BundlePattern, "matches">) => {
      const isMatch = matcher(entry.pattern);
      const isIncluded = (path: string) => sideOf(entry.from).isTakenIn(path, isMatch);
      return {
        ...entry,
        matches: (path) =>
          isIncluded(path) && !ownFiles.includes(path) && !exclusions.some((excludes) => excludes(path)),
      };
    });
}

/** Git may check a file out with other line endings than it stores. */
const withUnixLineEndings = (bytes?: Uint8Array) =>
  bytes && Buffer.from(bytes).toString("latin1").replaceAll("\r\n", "\n");

async function editRemarks(
  repository: Repository,
  format: "Config" | "Ceiling",
  file: string,
  atBase: Uint8Array | undefined,
  limits: Limits,
): Promise<Remark[]> {
  const message = `This change edits ${showAsSpelt(file)}. The base's version was used: the edit takes effect once it is merged.`;
  const edited = { code: "gate_edited", file, line: 1, message };
  try {
    const now = repository.exists(file) ? repository.read(file, limits) : undefined;
    if (withUnixLineEndings(now) === withUnixLineEndings(atBase)) return [];
    if (now) await parseDocument(format, file, now, limits);
    return [edited];
  } catch (error) {
    if (!(error instanceof PatchgateError)) throw error;
    const [first] = error.problem.errors ?? [];
    const warning = `Merging this would stop every later check. ${first?.message ?? error.message}`;
    return [edited, { code: "gate_broken", file, line: first?.line ?? 1, message: warning }];
  }
}

export async function loadBaseConfig(repository: Repository, base: string, limits: Limits): Promise<BaseConfig> {
  const atBase = (path: string) => repository.readAt(base, [path]).get(path);
  const configBytes = atBase(CONFIG_FILE);
  const document = configBytes && (await parseDocument("Config", CONFIG_FILE, configBytes, limits));
  const config = document?.value ?? {};
  const remarks = await editRemarks(repository, "Config", CONFIG_FILE, configBytes, limits);

  const ceilingPath = config.ceiling === undefined ? undefined : posix.normalize(config.ceiling);
  let ceiling: Ceiling | undefined;
  if (ceilingPath !== undefined) {
    const bytes = atBase(ceilingPath);
    if (!bytes)
      throw problem(
        "not_found",
        `The config names the ceiling ${showAsSpelt(ceilingPath)}, which the base does not have. Commit it there.`,
      );
    ceiling = (await parseDocument("Ceiling", ceilingPath, bytes, limits)).value;
    remarks.push(...(await editRemarks(repository, "Ceiling", ceilingPath, bytes, limits)));
  }
  const { waivers = [] } = config;
  const lines = document?.linesOf(waivers.map((_, index) => `/waivers/${index}`));
  return {
    value: config,
    patterns: patternsOf(config, [CONFIG_FILE, ceilingPath ?? CONFIG_FILE]),
    ceiling,
    waivers: waivers.map((waiver, index) => ({ ...waiver, line: lines?.[index] ?? 1 })),
    remarks,
  };
}
