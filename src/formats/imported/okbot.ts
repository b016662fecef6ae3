// Each server is a node of its own, so that its approvals and settings can leave with it.

import type { Imported } from "../../schema/reports.js";
import { show } from "../../util/text.js";
import { TOOL_ACCESS } from "../harn/model/runtime-settings.js";
import { exactName, ONE_FILE, only, type RuntimeDescriptor, type Translation } from "./importer.js";
import type { Section } from "./section.js";

const AGENT = "agent";
const ENFORCING = ["claude", "codex"];

export const okbot = {
  name: "okbot",
  syntax: "toml",
  side: ONE_FILE,
  importer: importOkbot,
} as const satisfies RuntimeDescriptor<Section>;

function importOkbot(out: Translation, file: Section): Imported {
  const agent = file.section("agent");
  const limits = file.section("limits");
  out.node(AGENT, { kind: "agent", capability_policy: only([]) }, agent.source());
  readBackends(out, agent);
  // To okbot, a limit of 0 is no limit.
  const budget = (name: string, section: Section, key: string, fallback?: number) => {
    const value = section.count(key) ?? fallback;
    if (value === 0) out.warn("unlimited", section.source(key), "is 0, which means unlimited");
    out.setting(`budgets/${name}`, value || undefined, section.source(key));
  };
  budget("max_concurrent", agent, "max_concurrent", 2);
  budget("max_steps", limits, "turns_per_day");
  budget("max_tokens", limits, "tokens_per_day");
  for (const server of file.sections("mcp")) readServer(out, server);
  out.keepRest(file);
  return out.finish(AGENT);
}

function readBackends(out: Translation, agent: Section): void {
  const chain = [...new Set(agent.texts("chain") ?? ["claude"])];
  const allowsAny = agent.flag("allow_unrestricted_agents") ?? false;
  const skipped = allowsAny ? [] : chain.filter((name) => !ENFORCING.includes(name));
  if (skipped.length === chain.length) {
    const hint = `List one that enforces the tool policy: ${ENFORCING.join(" or ")}.`;
    throw agent.refusal("chain", "has no agent that can run", hint);
  }
  const why = "which cannot enforce the tool policy and will not run";
  for (const name of skipped) out.warn("ignored", agent.source("chain"), `lists ${show(name)}, ${why}`);
  const backends = chain.map((name) => ({ name, enforces: ENFORCING.includes(name) ? [...TOOL_ACCESS] : [] }));
  out.setting("backends", backends, agent.source("chain"));
  out.setting("allow_unenforced_tools", allowsAny, agent.source("allow_unrestricted_agents"));
  out.setting("tool_access", agent.choice("tool_policy", TOOL_ACCESS) ?? "web", agent.source("tool_policy"));
}

function readServer(out: Translation, server: Section): void {
  const name = exactName(server.required("name", server.text("name")));
  const id = `mcp:${name}`;
  if (out.hasNode(id)) throw server.refusal("name", "is used twice", "Give each server its own name.");
  const named = (patterns: string[] = []) => patterns.map((pattern) => `${name}.${pattern}`);
  const tools = server.texts("tools") ?? [];
  const confirm = server.choice("confirm", ["never", "destructive", "always"]) ?? "never";
  const approval_policy = {
    auto_deny: named(server.texts("deny_tools")),
    rules: confirm === "never" ? [] : [{ ask: { server: name, when: "destructive" } }],
    require_approval: named(confirm === "always" ? ["*"] : []),
  };
  const capability_policy = only(named(tools.length > 0 ? tools : ["*"]));
  out.node(id, { kind: "action", capability_policy, approval_policy }, server.source(), {
    capability_policy: server.source("tools"),
    approval_policy: server.source("confirm"),
    "approval_policy/auto_deny": server.source("deny_tools"),
  });
  out.edges.push({ from: AGENT, to: id });
  out.keepRestOf(id, server);
}
