import { naming, parseDocument } from "../../files/document.js";
import type { Config } from "../../schema/config.js";
import type { Ceiling } from "../../schema/policies.js";
import type { Problem } from "../../schema/report.js";
import type { Limits } from "../../support/limits.js";
import { problem, problemIn } from "../../support/problem.js";
import { showAsSpelt } from "../../support/words.js";
import type { Checkout } from "../checkout.js";
import { commitsThatChanged } from "../git/history.js";
import { StoredTree } from "../git/stored-tree.js";
import type { Tree } from "../git/tree.js";
import { CONFIG_FILE, ceilingPathOf } from "./patterns.js";

/** The config and its ceiling, as far as they could be read. What is missing or unreadable counts as empty. */
export interface ConfigReading {
  config: Config;
  ceiling?: Ceiling;
  linesOf: (pointers: readonly string[]) => number[];
  fault?: { file: string; line: number; text: string };
}

const noConfig = (): ConfigReading => ({ config: {}, linesOf: () => [] });

/** Each of the two files may come from another tree. */
export async function readConfig(treeOf: (path: string) => Tree, limits: Limits): Promise<ConfigReading> {
  const reading = noConfig();
  const bytesOf = (path: string) => naming(path, async () => treeOf(path).read(path));
  if (!treeOf(CONFIG_FILE).has(CONFIG_FILE)) return reading;
  let file = CONFIG_FILE;
  try {
    const { value, linesOf } = await parseDocument("Config", file, await bytesOf(file), limits);
    Object.assign(reading, { config: value, linesOf });
    const ceilingPath = ceilingPathOf(value);
    if (ceilingPath === undefined) return reading;
    file = ceilingPath;
    if (!treeOf(file).has(file)) throw problem("not_found", `The ceiling ${showAsSpelt(file)} does not exist.`);
    return { ...reading, ceiling: (await parseDocument("Ceiling", file, await bytesOf(file), limits)).value };
  } catch (error) {
    return { ...reading, fault: { file, ...firstFaultOf(problemIn(error)) } };
  }
}

/** The latest config on the base's own line that can be read, whatever became of its ceiling. */
export async function lastReadableConfig({ repository, base, limits }: Checkout): Promise<ConfigReading> {
  for (const commit of [base.tip, ...commitsThatChanged(repository.git, base.tip, CONFIG_FILE)]) {
    const tree = new StoredTree(repository, commit);
    const reading = await readConfig(() => tree, limits);
    if (reading.fault?.file !== CONFIG_FILE) return reading;
  }
  if (!repository.isShallow) return noConfig();
  const cause = "The base's config cannot be read, and this clone lacks the history to find the last that could.";
  throw problem("not_found", `${cause} Run \`git fetch --unshallow origin\`.`);
}

function firstFaultOf({ errors: [first] = [], detail }: Problem) {
  return { line: first?.line ?? 1, text: first ? `${first.message} ${first.hint}` : detail };
}
