// smooth-operator refuses nothing: what it cannot read it drops, and an empty tool list means all tools.

import { AUTH_LEVELS, isOneOf } from "../../schema/orders.js";
import type { Imported } from "../../schema/reports.js";
import { groupBy } from "../../util/collections.js";
import { chooseFrom } from "../../util/text.js";
import { isBlank, isObject, type JsonObject } from "../../util/values.js";
import { type Source, VISIBILITIES } from "../harn/model/runtime-settings.js";
import { exactName, ONE_FILE, only, type RuntimeDescriptor, type Translation } from "./importer.js";
import { Section } from "./section.js";

const AGENT = "agent";
const KEYS = [
  "visibility",
  "instructions",
  "personality",
  "greeting",
  "tool_config",
  "conversation_workflow",
  "max_iterations",
  "model",
  "extension_config",
];
const STEP_KEYS = ["id", "intent", "criteria", "next", "suggestedReplies"];
const DEFAULT_ITERATIONS = 6;
const MOST_ITERATIONS = 64;

export const smoothOperator = {
  name: "smooth-operator",
  syntax: "json",
  side: ONE_FILE,
  importer: importSmoothOperator,
} as const satisfies RuntimeDescriptor<Section>;

function importSmoothOperator(out: Translation, row: Section): Imported {
  out.warnOfUnknownKeys(row, KEYS);
  const table = (key: string, known: string[]) => {
    if (isObject(row.peek(key))) return out.warnOfUnknownKeys(row.section(key), known);
    dropped(out, row, key);
    return new Section(row.file, [key], {});
  };
  const instructions = table("instructions", ["prompt"]);
  const personality = table("personality", ["persona"]);
  const toolConfig = table("tool_config", ["enabledTools"]);
  const { tools, sources } = readTools(out, toolConfig);
  const node = {
    kind: "agent",
    task_label: wording(out, row, "greeting"),
    prompt: wording(out, instructions, "prompt"),
    system: wording(out, personality, "persona"),
    tools,
    capability_policy: only(tools.map(({ name }) => name)),
  };
  const fields = {
    prompt: instructions.source("prompt"),
    system: personality.source("persona"),
    task_label: row.source("greeting"),
  };
  out.node(AGENT, node, toolConfig.source("enabledTools"), { ...fields, ...sources });
  out.trace(["workflow", "capability_policy"], toolConfig.source("enabledTools"));

  const visibility = row.take("visibility") ?? "public";
  if (!isOneOf(VISIBILITIES, visibility))
    out.warn("ignored", row.source("visibility"), "is read as public", chooseFrom(visibility, VISIBILITIES));
  out.setting("visibility", visibility === "internal" ? visibility : "public", row.source("visibility"));
  out.setting("budgets/max_steps", readIterations(out, row) ?? DEFAULT_ITERATIONS, row.source("max_iterations"));
  readSteps(out, table("conversation_workflow", ["goal", "steps"]));
  out.keepRest(row);
  return out.finish(AGENT);
}

/** Warns of a value that the runtime cannot read. It is not taken, so it stays opaque. */
function dropped(out: Translation, section: Section, key: string): undefined {
  if (section.has(key)) out.warn("ignored", section.source(key), "has the wrong type, so smooth-operator drops it");
  else section.take(key);
  return undefined;
}

const wording = (out: Translation, section: Section, key: string) =>
  typeof section.peek(key) === "string" ? section.text(key) : dropped(out, section, key);

function readIterations(out: Translation, row: Section): number | undefined {
  if (!Number.isInteger(row.peek("max_iterations"))) return dropped(out, row, "max_iterations");
  const written = Number(row.take("max_iterations"));
  const used = Math.min(MOST_ITERATIONS, Math.max(1, written));
  if (used !== written) out.warn("clamped", row.source("max_iterations"), `is read as ${used}`);
  return used;
}

function readTools(out: Translation, config: Section) {
  const listed = Array.isArray(config.peek("enabledTools"))
    ? (config.take("enabledTools") as unknown[])
    : dropped(out, config, "enabledTools");
  const entries = (listed ?? []).flatMap((entry, index) => {
    const section = new Section(config.file, [...config.path, "enabledTools", index], isObject(entry) ? entry : {});
    const id = section.take("toolId");
    if (typeof id === "string" && !isBlank(id))
      return { id, section: out.warnOfUnknownKeys(section, ["toolId", "enabled", "authLevel", "config"]) };
    out.warn("ignored", section.source(), "has no toolId, so smooth-operator drops it");
    return [];
  });
  if (entries.length === 0) {
    out.warn("unlimited", config.source("enabledTools"), "names no tool, so the agent has every tool");
    return { tools: [{ name: "*" }], sources: {} };
  }
  const tools: ({ name: string } & JsonObject)[] = [];
  const sources: Record<string, Source> = {};
  for (const [id, namesakes] of groupBy(entries, (entry) => entry.id)) {
    const read = namesakes.map(({ section }) => readEntry(out, section));
    const enabling = read.find(({ enabled }) => enabled);
    const last = read.at(-1);
    if (!enabling || !last) continue;
    const settings = namesakes.map(({ section }) => section.rest()).filter((rest) => Object.keys(rest).length > 0);
    sources[`tools/${tools.length}`] = enabling.section.source();
    tools.push({ name: exactName(id), ...(settings.length > 0 && { settings }) });
    const levelSource = last.section.source("authLevel");
    // The Rust server reads an unknown level as none, but the other ports gate on it.
    if (!isOneOf(AUTH_LEVELS, last.level)) out.keepForTool(exactName(id), { authLevel: last.level }, levelSource);
    else if (last.level !== "none") out.toolTerms(exactName(id), { auth_level: last.level }, levelSource);
  }
  return { tools, sources };
}

function readEntry(out: Translation, section: Section) {
  const enabled = section.take("enabled") ?? true;
  const level = section.take("authLevel") ?? "none";
  if (typeof enabled !== "boolean")
    out.warn("ignored", section.source("enabled"), "is not true or false, so the tool is enabled");
  if (!isOneOf(AUTH_LEVELS, level))
    out.warn("ignored", section.source("authLevel"), "is read as none", chooseFrom(level, AUTH_LEVELS));
  if (!section.has("config")) section.take("config");
  return { section, enabled: enabled !== false, level };
}

/** Steps guide the prompt and never limit tools, so they are plain nodes and not gates. */
function readSteps(out: Translation, workflow: Section): void {
  const goal = workflow.take("goal");
  const listed = workflow.take("steps") ?? [];
  const isStep = (step: unknown) =>
    isObject(step) && ["id", "intent", "criteria"].every((key) => typeof step[key] === "string");
  if (!Array.isArray(listed) || !listed.every(isStep)) {
    out.warn("ignored", workflow.source("steps"), "is malformed, so smooth-operator runs no workflow");
    return;
  }
  const steps = workflow.sections("steps");
  const ids = steps.map((step) => `step:${step.take("id")}`);
  const known = new Set(ids);
  for (const [index, step] of steps.entries()) {
    const id = ids[index] ?? "";
    const next = step.take("next");
    const isNamed = typeof next === "string" && known.has(`step:${next}`);
    if (next !== undefined && !isNamed)
      out.warn("ignored", step.source("next"), "names no step, so the following one comes next");
    const to = isNamed ? `step:${next}` : ids[index + 1];
    if (index === 0) out.edges.push({ from: AGENT, to: id });
    if (to !== undefined) out.edges.push({ from: id, to });
    const system = index === 0 && typeof goal === "string" ? goal : undefined;
    const node = { kind: "stage", task_label: step.text("intent"), prompt: step.text("criteria"), system };
    out.node(id, node, step.source());
    out.keepRestOf(id, out.warnOfUnknownKeys(step, STEP_KEYS));
  }
}
