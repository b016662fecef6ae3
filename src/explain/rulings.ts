import type { Objection, Ruling } from "../authority/ruling.js";
import { askValue } from "../model/scope.js";
import type { Decision } from "../schema/findings.js";
import type { Call } from "../schema/requests.js";
import { show } from "../support/words.js";

function reasonOf(objection: Objection, { node_id, tool, backend, path }: Call): string {
  switch (objection.rule) {
    case "composer_called_by_tool":
      return `${show(tool)} calls other tools, so no tool may call it.`;
    case "backend_unlisted":
      return `The backend ${show(backend)} is not listed.`;
    case "backend_cannot_enforce":
      return `${show(backend)} cannot enforce ${show(objection.toolAccess)}.`;
    case "node_unknown":
      return `There is no node ${show(node_id)}.`;
    case "tool_denied":
      return `tool_policy denies ${show(tool)}.`;
    case "workflow_excludes_tool":
      return `The workflow's tool list excludes ${show(tool)}.`;
    case "node_excludes_tool":
      return `The tool list of ${show(node_id)} excludes ${show(tool)}.`;
    case "tool_not_held":
      return `${show(node_id)} does not hold ${show(tool)}.`;
    case "beyond_limits":
      return `${show(askValue(objection.ask))} is beyond the limits of ${show(node_id)}.`;
    case "argument_refused":
      return `The argument ${show(objection.value)} fits none of ${show(objection.constraint.patterns.all)}.`;
    case "admins_only":
      return `${show(tool)} is for admins, and the agent is public.`;
    case "session_unverified":
      return `${show(tool)} needs a verified session.`;
    case "auto_denied":
      return `auto_deny matches ${show(tool)}.`;
    case "outside_write_list":
      return `${show(path)} is outside write_path_allowlist.`;
    case "approval_required_by_policy":
      return `require_approval matches ${show(tool)}.`;
    case "approval_required_by_list":
      return `${show(objection.entry)} is in approval_required.`;
    case "approval_rule_may_apply":
      return "A rule may deny the call or ask for approval. Rules are not evaluated here.";
  }
}

/** The decision on a call, with its reason in words. */
export function explainRuling(ruling: Ruling, call: Call): Decision {
  if (ruling.decision === "allow") return { decision: "allow", gate: null, reason: "No gate objects." };
  const { decision, check, objection, cannotWait } = ruling;
  const reason = reasonOf(objection, call) + (cannotWait ? " A call from inside another tool cannot wait." : "");
  return { decision, gate: check, reason };
}
