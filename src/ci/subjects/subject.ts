import { sideOf } from "../../importers/registry.js";
import type { Checkout } from "../checkout.js";

/** One bundle to check: its files at the merge base, and after the change. */
export interface Subject {
  name: string;
  /** The runtime to import it from. */
  from?: string;
  oldFiles: string[];
  files: string[];
  oldName?: string;
  /** The config covered it, and will not where it is now. */
  isMovedOut?: boolean;
}

/** The bundle that a file belongs to. */
export function subjectAt({ before, after }: Checkout, path: string, from: string | undefined): Subject {
  const { name, paths } = sideOf(from).around(path);
  return {
    name,
    from,
    oldFiles: paths.filter((each) => before.has(each)),
    files: paths.filter((each) => after.has(each)),
  };
}
