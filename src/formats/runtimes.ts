// The runtimes whose files are imported as a Harn bundle. The build reads this before any validator exists.

import type { Bundle } from "../schema/bundle.js";
import { ONE_FILE, type RuntimeDescriptor, type Side } from "./imported/importer.js";
import { litany } from "./imported/litany.js";
import { okbot } from "./imported/okbot.js";
import { salvor } from "./imported/salvor.js";
import { smoothOperator } from "./imported/smooth-operator.js";

/** Every runtime. The schemas, the command's choices and the CI check all read this list. */
const DESCRIPTORS = [smoothOperator, salvor, okbot, litany];

export type Runtime = (typeof DESCRIPTORS)[number]["name"];

export const RUNTIMES: Runtime[] = DESCRIPTORS.map(({ name }) => name);

export function descriptorOf(runtime: string): RuntimeDescriptor {
  const descriptor = DESCRIPTORS.find(({ name }) => name === runtime);
  if (!descriptor) throw new Error(`The schema names ${runtime}, which has no descriptor.`);
  return descriptor;
}

/** A bundle that needs no importing is one file too. */
export const sideOf = (runtime: string | undefined): Side<unknown> =>
  runtime === undefined ? ONE_FILE : descriptorOf(runtime).side;

/** An imported bundle is named after its file. The later side keeps the earlier id, so a new name is no finding. */
export const asVersionOf = (before: Bundle, after: Bundle): Bundle => ({ ...after, id: before.id });
