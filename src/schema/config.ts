import { z } from "zod";
import { text } from "./fields.js";
import { FAIL_ON_WORDS } from "./kinds.js";

const Waiver = z
  .strictObject({
    fingerprint: text.describe("From the finding that a person accepts."),
    reason: text.regex(/\S/).describe("A reason, in words."),
    expires: text
      .regex(/^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/)
      .optional()
      .describe("The last day on which it holds, in UTC, such as 2027-03-01."),
  })
  .meta({ id: "Waiver" });

const bundleEntryFor = (runtimes: readonly string[]) =>
  z
    .strictObject({ pattern: text, from: z.enum(runtimes).optional() })
    .meta({ id: "BundleEntry", description: "Files of another runtime, to import before comparing." });

/** The runtimes' names come from their descriptors, when the schemas are generated. */
export const configFor = (runtimes: readonly string[]) =>
  z
    .strictObject({
      $schema: text,
      bundles: z
        .array(z.union([text, bundleEntryFor(runtimes)]))
        .describe("Glob patterns, from the repository's root."),
      ceiling: text.describe("The path of the parent ceiling, from the repository's root."),
      fail_on: z.array(z.enum(FAIL_ON_WORDS)).describe("Kinds of notice that reject. risky stands for every risk."),
      waivers: z.array(Waiver),
    })
    .partial()
    .meta({ id: "Config", description: "patchgate.config.json, which `patchgate check` reads from the base." });

export type Config = z.input<ReturnType<typeof configFor>>;
export type Waiver = z.input<typeof Waiver>;
