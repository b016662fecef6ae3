// The runtimes whose files are judged by way of a Harn bundle. The build reads this before any validator exists.
// To add one that has settings and no graph, write its descriptor in `imported/`, list it here, and `npm run generate`.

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

/** A Harn bundle is one file too. */
export const sideOf = (runtime: string | undefined): Side<unknown> =>
  runtime === undefined ? ONE_FILE : descriptorOf(runtime).side;
