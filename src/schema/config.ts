import { z } from "zod";
import { importedRuntime, mapOf, text, texts } from "./fields.js";
import { ALLOW_WORDS, FAIL_ON_WORDS } from "./kinds.js";

const Waiver = z
  .strictObject({
    fingerprint: text.describe("From the finding that a person accepts."),
    reason: text.regex(/\S/).describe("A reason, in words."),
    by: text.optional().describe("Who accepted it."),
    expires: text
      .regex(/^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/)
      .optional()
      .describe("The last day on which it holds, in UTC, such as 2027-03-01."),
  })
  .meta({ id: "Waiver" });

/** A stray space would quietly match no tool. */
const toolPatterns = z.array(
  text.regex(/^\S(.*\S)?$/).describe("Use a tool's name, or a pattern such as kb_*, with no space round it."),
);

const MarkedTools = z
  .strictObject({
    routine: toolPatterns.describe("Tools that any node may take."),
    private: toolPatterns.describe("Tools that read private data."),
    outward: toolPatterns.describe("Tools that can send data out. None may newly follow a private one unreviewed."),
  })
  .partial()
  .meta({ id: "MarkedTools", description: "What a bundle cannot say about its tools." });

const BundleEntry = z
  .strictObject({ pattern: text, from: importedRuntime.optional() })
  .meta({ id: "BundleEntry", description: "Files of another runtime." });

const allow = z.array(z.enum(ALLOW_WORDS)).describe("Kinds of risk that do not reject.");
const fail_on = z
  .array(z.enum(FAIL_ON_WORDS))
  .describe("Kinds of notice that reject, even if allowed. risky stands for every risk.");

const WorkflowEntry = z
  .strictObject({
    ceiling: text.describe("The path of a further ceiling, from this file's folder."),
    allow,
    fail_on,
    tools: MarkedTools,
    hold_all: z.boolean().describe("Every change needs a person."),
  })
  .partial()
  .meta({
    id: "WorkflowEntry",
    description: "What is added to the top level, for the workflows that its key matches.",
  });

export const Config = z
  .strictObject({
    $schema: text,
    bundles: z
      .array(z.union([text, BundleEntry]))
      .describe("For `patchgate check`: glob patterns, from the repository's root."),
    ceiling: text.describe("The path of the operator's ceiling, from this file's folder."),
    allow_within_ceiling: z
      .boolean()
      .describe("The operator's ceiling also allows what it names. Else it only bounds."),
    allow,
    fail_on,
    waivers: z.array(Waiver).describe("Findings that a person has accepted."),
    tools: MarkedTools,
    protect: mapOf(texts).describe("By a bundle's id: the nodes that no change may edit, or lead a route round."),
    workflows: mapOf(WorkflowEntry).describe("By a workflow's id, or a pattern such as prod-*: its own policy."),
    self_approval: z
      .boolean()
      .describe("With a store: a reviewer may approve their own widening, though others could."),
    reviewers: mapOf(text).describe("For `patchgate check`: the public keys that may approve a change, by name."),
  })
  .partial()
  .meta({ id: "Config", description: "patchgate.config.json: what the operator decides, for every way in." });

export type Config = z.input<typeof Config>;
export type Waiver = z.input<typeof Waiver>;
export type WorkflowEntry = z.input<typeof WorkflowEntry>;

/** One of `bundles`, in its longer form. */
export interface PatternEntry {
  pattern: string;
  /** The runtime whose files it takes in. */
  from?: string;
}

/** The part of a config that says what a bundle cannot. */
export interface LabelLists {
  /** Patterns: the tools that any node may take, that read private data, and that can send data out. */
  tools?: { routine?: readonly string[]; private?: readonly string[]; outward?: readonly string[] };
  /** By a bundle's id: the nodes that no change may edit, or lead a route round. */
  protect?: Readonly<Record<string, readonly string[]>>;
}
