import { sideOf } from "../importers/registry.js";
import type { Limits } from "../support/limits.js";
import type { BaseConfig } from "./config.js";
import type { Repository } from "./git.js";

/** A working tree, and the base that it is checked against. */
export interface Checkout {
  repository: Repository;
  base: string;
  /** The id of each file's content at the base. */
  baseFiles: Map<string, string>;
  workingFiles: ReturnType<Repository["workingFiles"]>;
  config: BaseConfig;
  limits: Limits;
}

/** One bundle to check: its files at the base and now. */
export interface Subject {
  name: string;
  /** The runtime to import it from. */
  from?: string;
  old: string[];
  now: string[];
  oldName?: string;
}

/** A file that a sparse checkout leaves out is not deleted, so it counts here and fails when it is read. */
export const isPresent = ({ workingFiles, repository }: Checkout, path: string): boolean =>
  workingFiles.skipped.has(path) || repository.exists(path);

/** The bundle that a file belongs to. */
export function subjectAt(checkout: Checkout, path: string, from: string | undefined): Subject {
  const { name, paths } = sideOf(from).around(path);
  return {
    name,
    from,
    old: paths.filter((each) => checkout.baseFiles.has(each)),
    now: paths.filter((each) => isPresent(checkout, each)),
  };
}
