import type { Trigger } from "../../schema/bundle.js";
import type { Imported } from "../../schema/reports.js";
import { COST, spend } from "../../util/limits.js";
import { show } from "../../util/text.js";
import { isBlank } from "../../util/values.js";
import { exactName, folderOf, only, type RuntimeDescriptor, type Translation } from "./importer.js";
import { Section } from "./section.js";

const ENTRY = "worker";
const WORKFLOW_KEYS = ["events", "tool_control", "budgets", "retry", "compaction", "tool_output", "context_files"];
const ROLE_KEYS = ["provider", "model", "tools", "effort", "priority", "max_output_tokens"];
const COMPACTOR_TOOLS = ["write_summary", "mark_for_deletion"];
const BUDGETS = { max_total_tokens: "max_tokens", max_wall_seconds: "max_wall_time_seconds", max_depth: "max_depth" };
const DISPATCH = /^dispatch\(\s*([^\s,()]+)/;

const PROVIDERS = "providers.yaml";
const WORKFLOW = "workflow.yaml";

export const litany = {
  name: "litany",
  syntax: "yaml",
  side: folderOf([PROVIDERS, WORKFLOW]),
  importer: importLitany,
} as const satisfies RuntimeDescriptor<(Section | undefined)[]>;

function importLitany(out: Translation, given: (Section | undefined)[]): Imported {
  const providers = given[0] ?? new Section(PROVIDERS, [], {});
  const workflow = given[1] ?? new Section(WORKFLOW, [], {});
  for (const file of [providers, workflow].filter((each) => !given.includes(each))) {
    out.warn("partial", file.source(), "was not given, so the check is partial");
  }
  out.warnOfUnknownKeys(providers, ["roles"]);
  out.warnOfUnknownKeys(workflow, WORKFLOW_KEYS);

  const control = out.warnOfUnknownKeys(workflow.section("tool_control"), ["command"]);
  const roles = providers.section("roles");
  if (given.includes(providers)) roles.required(ENTRY, roles.peek(ENTRY));
  const addRole = (name: string) => readRole(out, name, roles, control);
  for (const name of new Set([ENTRY, ...Object.keys(roles.values)])) addRole(name);
  out.extras.triggers = readEvents(out, workflow, addRole);

  const budgets = out.warnOfUnknownKeys(workflow.section("budgets"), Object.keys(BUDGETS));
  for (const [key, name] of Object.entries(BUDGETS))
    out.setting(`budgets/${name}`, budgets.amount(key), budgets.source(key));
  const retry = out.warnOfUnknownKeys(workflow.section("retry"), ["max_attempts", "backoff"]);
  out.extras.policy = {
    retry: { max_attempts: Math.max(1, retry.count("max_attempts") ?? 3), backoff: retry.text("backoff") },
  };
  out.trace(["policy", "retry"], retry.source());
  out.keepRest(providers, "providers");
  out.keepRest(workflow, "workflow");
  return out.finish(ENTRY);
}

function readRole(out: Translation, name: string, roles: Section, control: Section): void {
  if (isBlank(name)) throw roles.refusal(undefined, "has a role with a blank name", "Name it.");
  const role = out.warnOfUnknownKeys(new Section(roles.file, ["roles", name], roles.take(name)), ROLE_KEYS);
  const tools = [...(role.texts("tools") ?? []), ...(name === "compactor" ? COMPACTOR_TOOLS : [])];
  const command = control.take("command");
  const node = {
    kind: "agent",
    model_policy: {
      provider: role.text("provider"),
      model: role.text("model"),
      max_tokens: role.count("max_output_tokens"),
    },
    capability_policy: only(tools.map(exactName)),
    approval_policy: { rules: command === undefined ? [] : [{ ask: { tool_control: command } }] },
  };
  out.node(name, node, role.source(), {
    capability_policy: role.source("tools"),
    approval_policy: control.source("command"),
    "model_policy/provider": role.source("provider"),
    "model_policy/model": role.source("model"),
    "model_policy/max_tokens": role.source("max_output_tokens"),
  });
  out.keepRestOf(name, role);
  if (tools.includes("python")) out.toolTerms("python", { composes: true }, role.source("tools"));
  // A child agent gets its own role's tools, not its parent's.
  for (const to of tools.includes("dispatch") ? Object.keys(roles.values) : []) {
    spend(COST.importedEdge);
    out.edges.push({ from: name, to });
  }
}

/**
 * A role that an event dispatches is a start. An event's actions, dispatches too, stay opaque in their order:
 * delivering before a checker is dispatched skips the check.
 */
function readEvents(out: Translation, workflow: Section, addRole: (name: string) => void): Trigger[] {
  const events = new Section(workflow.file, ["events"], workflow.take("events"));
  const actionsByEvent = Object.entries(events.values)
    .map(([event, actions]) => [event, [actions ?? []].flat()] as const)
    .filter(([, actions]) => actions.length > 0);
  const triggers = new Map<string, Trigger>([["start", { id: "start", kind: "manual" }]]);
  for (const [event, actions] of actionsByEvent) {
    for (const role of actions.flatMap(roleDispatchedBy)) {
      if (!out.hasNode(role)) {
        out.warn("unknown_role", events.source(event), `dispatches ${show(role)}, which is not among the roles given`);
        addRole(role);
      }
      const id = `${event} dispatches ${role}`;
      if (!triggers.has(id)) out.trace(["triggers", triggers.size], events.source(event));
      triggers.set(id, { id, kind: "manual", node_id: role });
    }
  }
  out.keepRest(new Section(events.file, events.path, Object.fromEntries(actionsByEvent)), "events");
  return [...triggers.values()];
}

const roleDispatchedBy = (action: unknown) => (typeof action === "string" && DISPATCH.exec(action)?.[1]) || [];
