import type { RuntimeDescriptor } from "./descriptor.js";
import { litany } from "./runtimes/litany.js";
import { okbot } from "./runtimes/okbot.js";
import { salvor } from "./runtimes/salvor.js";
import { smoothOperator } from "./runtimes/smooth-operator.js";
import { ONE_FILE, type Side } from "./sides.js";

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
