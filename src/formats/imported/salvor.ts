// Each tool is a node of its own, so that one tool's folders are never taken for another's.

import type { Capability } from "../../schema/policies.js";
import type { Imported } from "../../schema/reports.js";
import { byCodePoint } from "../../util/collections.js";
import { faultsOf } from "../../util/errors.js";
import { parseJson } from "../../util/json/parse.js";
import { recordNumber } from "../../util/json/spelling.js";
import { DEFAULT_LIMITS } from "../../util/limits.js";
import { show } from "../../util/text.js";
import type { JsonObject } from "../../util/values.js";
import { floatText, serdeHash } from "../harn/digest.js";
import { EFFECTS, PRICES } from "../harn/model/runtime-settings.js";
import { NO_FOLDER } from "../permissions.js";
import { exactName, ONE_FILE, only, type RuntimeDescriptor, type Translation } from "./importer.js";
import type { Section } from "./section.js";

const AGENT = "agent";
const KEYS =
  "model name system_prompt system_prompt_path output_schema output_schema_path max_response_tokens record_prompts llm budgets pricing mcp_servers wasm_tools";
const SERVER_KEYS = "command args env url bearer_token_env effect_overrides idempotency_keys";
const WASM_KEYS = "name description effect input_schema input_schema_path path sha256 limits idempotency_key grants";

export const salvor = {
  name: "salvor",
  syntax: "toml",
  side: ONE_FILE,
  importer: importSalvor,
} as const satisfies RuntimeDescriptor<Section>;

function importSalvor(out: Translation, file: Section): Imported {
  file.refuseUnknownKeys(KEYS.split(" "));
  atMostOne(file, "system_prompt", "system_prompt_path");
  atMostOne(file, "output_schema", "output_schema_path");
  const model = file.required("model", file.text("model"));
  const system = file.text("system_prompt");
  file.text("name");
  const model_policy = { model, max_tokens: file.count("max_response_tokens") ?? 4096 };
  out.node(AGENT, { kind: "agent", system, model_policy, capability_policy: only([]) }, file.source(), {
    system: file.source("system_prompt"),
    "model_policy/model": file.source("model"),
    "model_policy/max_tokens": file.source("max_response_tokens"),
  });
  const spending = readSpending(out, file);
  const servers = file.sections("mcp_servers").map((server) => readServer(out, server));
  const tools = file.sections("wasm_tools").map((tool) => readWasmTool(out, tool));

  const readsOtherFiles =
    file.has("system_prompt_path") ||
    file.has("output_schema_path") ||
    tools.some((tool) => tool.input_schema === undefined);
  if (servers.length === 0 && !readsOtherFiles) {
    tools.sort((left, right) => byCodePoint(left.name, right.name));
    const output = file.has("output_schema") && { output_schema: schemaIn(file, "output_schema") };
    const definition = { ...spending, model, system_prompt: system ?? null, tools, ...output };
    out.extras.metadata = { agent_def_hash: serdeHash(definition) };
  }
  out.keepRest(file);
  return out.finish(AGENT);
}

function atMostOne(section: Section, key: string, other: string): void {
  if (section.has(key) && section.has(other)) throw section.refusal(key, `cannot be set with ${other}`, "Keep one.");
}

function exactlyOne(section: Section, key: string, other: string): void {
  atMostOne(section, key, other);
  if (!section.has(other)) section.required(key, section.peek(key));
}

function schemaIn(section: Section, key: string): unknown {
  let schema = section.peek(key);
  const [broken] = faultsOf(() => {
    if (typeof schema === "string") schema = parseJson(schema, DEFAULT_LIMITS);
  });
  if (broken) throw section.refusal(key, "is not a string of JSON", broken.message);
  return schema;
}

/** Salvor hashes these as floats, even when they are whole. */
function withFloats(object: JsonObject, ...keys: string[]): JsonObject {
  for (const key of keys) if (typeof object[key] === "number") recordNumber(object, key, floatText(object[key]));
  return object;
}

function readSpending(out: Translation, file: Section) {
  const section = file.section("budgets").refuseUnknownKeys(["steps", "tokens", "cost_usd", "wall_time_seconds"]);
  const prices = file.section("pricing").refuseUnknownKeys(PRICES);
  const budgets: JsonObject = {};
  const pricing: JsonObject = {};
  for (const key of ["steps", "tokens", "cost_usd", "wall_time_seconds"]) {
    const value = key === "steps" || key === "tokens" ? section.count(key) : section.amount(key);
    out.setting(`budgets/max_${key}`, value, section.source(key));
    budgets[`max_${key}`] = value ?? null;
  }
  for (const key of file.has("pricing") ? PRICES : []) {
    pricing[key] = prices.required(key, prices.amount(key));
    out.setting(`pricing/${key}`, pricing[key], prices.source(key));
  }
  if (section.has("cost_usd") && PRICES.some((key) => !pricing[key])) {
    throw section.refusal("cost_usd", "limits nothing without pricing", "Add [pricing], with both prices above 0.");
  }
  return {
    budgets: withFloats(budgets, "max_cost_usd", "max_wall_time_seconds"),
    pricing: file.has("pricing") ? withFloats(pricing, ...PRICES) : null,
  };
}

function addTool(out: Translation, section: Section, name: string, tool: JsonObject, limits: Capability = {}): void {
  const id = `tool:${name}`;
  if (out.hasNode(id))
    throw section.refusal(undefined, `is a second tool named ${show(name)}`, "Give each tool its own name.");
  const grants = section.source("grants", "preopen");
  const fields = Object.fromEntries(Object.keys(limits).map((field) => [`capability_policy/${field}`, grants]));
  const node = { kind: "action", tools: [{ ...tool, name }], capability_policy: { ...only([name]), ...limits } };
  out.node(id, node, section.source(), fields);
  out.edges.push({ from: AGENT, to: id });
}

/** A server has no name and grants whatever it advertises, so it is one tool. */
function readServer(out: Translation, server: Section): void {
  exactlyOne(server.refuseUnknownKeys(SERVER_KEYS.split(" ")), "command", "url");
  const identity = server.text("url") ?? [server.text("command"), server.peek("args") ?? []].flat().join(" ");
  addTool(out, server, exactName(`mcp:${identity}`), { server: server.values });
}

function readWasmTool(out: Translation, tool: Section) {
  exactlyOne(tool.refuseUnknownKeys(WASM_KEYS.split(" ")), "input_schema", "input_schema_path");
  const name = tool.required("name", tool.text("name"));
  const description = tool.text("description") ?? null;
  const effect = tool.required("effect", tool.choice("effect", EFFECTS));
  const folders = tool
    .section("grants")
    .refuseUnknownKeys(["preopen"])
    .sections("preopen")
    .map((grant) => ({
      host: grant.refuseUnknownKeys(["host", "guest", "perms"]).required("host", grant.text("host")),
      guest: grant.required("guest", grant.text("guest")),
      perms: grant.required("perms", grant.choice("perms", ["read", "read_write"])),
    }));
  const hosts = (perms: string) => folders.filter((folder) => folder.perms === perms).map(({ host }) => host);
  const guests = [NO_FOLDER, ...folders.map(({ guest }) => exactName(guest))];
  addTool(
    out,
    tool,
    exactName(name),
    { description, wasm: tool.rest() },
    {
      workspace_roots: hosts("read_write").length > 0 ? hosts("read_write") : [NO_FOLDER],
      read_only_roots: hosts("read"),
      tool_arg_constraints: [{ tool: exactName(name), arg_key: "guest", arg_patterns: guests }],
    },
  );
  out.toolTerms(exactName(name), { effect }, tool.source("effect"));
  return { name, description, effect, input_schema: schemaIn(tool, "input_schema") };
}
