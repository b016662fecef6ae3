// Says whether one tool call would be allowed, held or denied. Findings use it to prove a gain with a call.

import { mayMatch } from "../../graph/patterns.js";
import type { Decision } from "../../schema/findings.js";
import type { Call } from "../../schema/requests.js";
import { canonical } from "../../util/json/canonical.js";
import { show } from "../../util/text.js";
import { isObject, type JsonObject, member } from "../../util/values.js";
import { admits, isRelative, orElse, type Permission, permissionValue, Roots, UNLIMITED } from "../permissions.js";
import { meaningOf } from "./model/approval-rules.js";
import type { BundleModel } from "./model/bundle.js";
import { type Constraint, type EffectivePolicy, spellingsOf } from "./model/effective-policy.js";
import type { NodeModel } from "./model/node.js";
import { visitAnnotations } from "./model/permissions.js";
import { canRun, runtimeSettings } from "./model/runtime-settings.js";

/** Why a check denies or holds a call. One case for each rule. */
type Objection =
  | { rule: "composer_called_by_tool" }
  | { rule: "backend_unlisted" }
  | { rule: "backend_cannot_enforce"; toolAccess: unknown }
  | { rule: "node_unknown" }
  | { rule: "tool_denied" }
  | { rule: "workflow_excludes_tool" }
  | { rule: "node_excludes_tool" }
  | { rule: "tool_not_held" }
  | { rule: "beyond_limits"; permission: Permission }
  | { rule: "argument_refused"; value: string; constraint: Constraint }
  | { rule: "admins_only" }
  | { rule: "session_unverified" }
  | { rule: "auto_denied" }
  | { rule: "outside_write_list" }
  | { rule: "approval_required_by_policy" }
  | { rule: "approval_required_by_list"; entry: string }
  | { rule: "approval_rule_may_apply" };

/** Reports call a check `gate`. */
type CheckName = NonNullable<Decision["gate"]>;

/** The decision on one call, and the first check that objected. */
type CallDecision =
  | { decision: "allow" }
  | {
      decision: "hold" | "deny";
      check: CheckName;
      objection: Objection;
      /** It would be held, but a call from inside another tool cannot wait. */
      cannotWait: boolean;
    };

const READING_KINDS: unknown[] = ["read", "search", "think", "fetch"];

/** A call is allowed if no check objects. Otherwise the first that does decides. */
export function decide(bundle: BundleModel, call: Call): CallDecision {
  const node = bundle.node(call.node_id);
  const ofRuntimes = denial("depth", depthCheck(bundle, call)) ?? denial("backend", backendCheck(bundle, call));
  if (ofRuntimes) return ofRuntimes;
  if (!node) return { decision: "deny", check: "grant", objection: { rule: "node_unknown" }, cannotWait: false };
  return (
    denial("grant", grantCheck(bundle, node, call)) ??
    denial("limits", limitsCheck(node, call)) ??
    denial("auth", authCheck(bundle, call)) ??
    denial("approval", approvalDenial(node, call)) ??
    hold(approvalHold(bundle, node, call), call) ?? { decision: "allow" }
  );
}

const denial = (check: CheckName, objection: Objection | undefined): CallDecision | undefined =>
  objection && { decision: "deny", check, objection, cannotWait: false };

const hold = (objection: Objection | undefined, { inner }: Call): CallDecision | undefined =>
  objection && { decision: inner ? "deny" : "hold", check: "approval", objection, cannotWait: Boolean(inner) };

function grantCheck(bundle: BundleModel, node: NodeModel, { tool, injected }: Call): Objection | undefined {
  const excludes = ({ tools }: EffectivePolicy) => tools !== UNLIMITED && !tools.matches(tool);
  if (bundle.toolPolicy.denials.mayMatch(tool)) return { rule: "tool_denied" };
  if (bundle.sharedPolicy.sealed.tool || excludes(bundle.sharedPolicy)) return { rule: "workflow_excludes_tool" };
  if (excludes(node.policy)) return { rule: "node_excludes_tool" };
  return injected || node.holds.matches(tool) ? undefined : { rule: "tool_not_held" };
}

/** The host's own tool is not the one that the node's `tools` describes. */
const annotationsFor = (node: NodeModel, { tool, injected }: Call): JsonObject[] =>
  injected ? node.policyAnnotationsOf(tool) : node.annotationsOf(tool);

function onlyReads(node: NodeModel, call: Call): boolean {
  const kinds = annotationsFor(node, call).flatMap(({ kind }) => kind ?? []);
  return kinds.length > 0 && kinds.every((kind) => READING_KINDS.includes(kind));
}

function resolvePath({ roots }: EffectivePolicy, path: string): string {
  return roots !== UNLIMITED && isRelative(path) ? `${roots.all[0] || "."}/${path}` : path;
}

function permissionsOfCall(node: NodeModel, call: Call): Permission[] {
  const permissions: Permission[] = [];
  if (call.capability != null) {
    const [value = "", ...operation] = call.capability.split(".");
    permissions.push({ kind: "capability", value, operation: operation.length > 0 ? operation.join(".") : null });
  }
  if (call.side_effect_level != null) permissions.push({ kind: "side_effect_level", value: call.side_effect_level });
  if (call.path != null && node.policy.roots !== UNLIMITED) {
    const reads = onlyReads(node, call) || call.side_effect_level === "read_only";
    permissions.push({ kind: reads ? "read_only_root" : "workspace_root", value: resolvePath(node.policy, call.path) });
  }
  for (const annotations of annotationsFor(node, call))
    visitAnnotations(annotations, [], (permission) => permissions.push(permission));
  return permissions;
}

/** A constraint without a key is about the tool's path arguments, or all of them if it declares none. */
function constrainedValues({ key }: Constraint, node: NodeModel, call: Call): string[] {
  const args = call.args ?? {};
  const declared = annotationsFor(node, call).flatMap(({ arg_schema, path_params }) =>
    [isObject(arg_schema) ? arg_schema.path_params : path_params].flat().filter((name) => typeof name === "string"),
  );
  const keys = key !== null ? [key] : declared.length > 0 ? declared : Object.keys(args);
  return keys
    .map((name) => member(args, name))
    .flatMap((value) => (value === undefined ? [] : typeof value === "string" ? value : canonical(value)));
}

function limitsCheck(node: NodeModel, call: Call): Objection | undefined {
  const { policy } = node;
  const isBeyond = (permission: Permission) =>
    !admits(policy, permission) || (permission.kind === "capability" && policy.sealed.capability);
  const permission = permissionsOfCall(node, call).find(isBeyond);
  if (permission) return { rule: "beyond_limits", permission };
  for (const constraint of policy.constraints.filter(({ tool }) => mayMatch(tool, call.tool))) {
    const value = constrainedValues(constraint, node, call).find((each) => !constraint.patterns.matches(each));
    if (value !== undefined) return { rule: "argument_refused", value, constraint };
  }
  return undefined;
}

function approvalDenial(node: NodeModel, call: Call): Objection | undefined {
  const { autoDeny, writeList, roots } = node.policy;
  if (autoDeny.mayMatch(call.tool)) return { rule: "auto_denied" };
  if (call.path == null || writeList === UNLIMITED || onlyReads(node, call)) return undefined;
  const spellings = spellingsOf(resolvePath(node.policy, call.path), orElse(roots, Roots.NONE));
  return spellings.some((path) => writeList.matches(path)) ? undefined : { rule: "outside_write_list" };
}

function approvalHold({ approvalRequired }: BundleModel, node: NodeModel, { tool }: Call): Objection | undefined {
  if (node.policy.requireApproval.mayMatch(tool)) return { rule: "approval_required_by_policy" };
  const entry = [tool, node.id].find((name) => approvalRequired.has(name));
  if (entry !== undefined) return { rule: "approval_required_by_list", entry };
  const hasRule = node.policy.rules.some((rule) => meaningOf(rule)?.action !== "allow");
  return hasRule ? { rule: "approval_rule_may_apply" } : undefined;
}

// The checks that other runtimes add to a call's decision.

const termsFor = ({ toolPolicy }: BundleModel, tool: string, term: string) =>
  toolPolicy.termValues(toolPolicy.named.overlapping(tool), term);

/** From litany: no tool may call one that calls other tools. */
function depthCheck(bundle: BundleModel, { tool, inner }: Call): Objection | undefined {
  return inner && termsFor(bundle, tool, "composes").includes(true) ? { rule: "composer_called_by_tool" } : undefined;
}

/** From okbot: the backend must be listed, and able to run. */
function backendCheck({ spec }: BundleModel, { backend }: Call): Objection | undefined {
  if (backend == null) return undefined;
  const settings = runtimeSettings(spec);
  const listed = settings.backends.find(({ name }) => name === backend);
  if (!listed) return { rule: "backend_unlisted" };
  return canRun(settings, listed) ? undefined : { rule: "backend_cannot_enforce", toolAccess: settings.toolAccess };
}

/** From smooth-operator: a public agent keeps its auth levels. One that is not known is as strict as admin. */
function authCheck(bundle: BundleModel, { tool, session_verified }: Call): Objection | undefined {
  if (runtimeSettings(bundle.spec).visibility === "internal") return undefined;
  const levels = termsFor(bundle, tool, "auth_level").filter((level) => level !== "none");
  if (levels.some((level) => level !== "end_user")) return { rule: "admins_only" };
  return levels.length > 0 && !session_verified ? { rule: "session_unverified" } : undefined;
}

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
      return `${show(permissionValue(objection.permission))} is beyond the limits of ${show(node_id)}.`;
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
export function explainDecision(decided: CallDecision, call: Call): Decision {
  if (decided.decision === "allow") return { decision: "allow", gate: null, reason: "No gate objects." };
  const { decision, check, objection, cannotWait } = decided;
  const reason = reasonOf(objection, call) + (cannotWait ? " A call from inside another tool cannot wait." : "");
  return { decision, gate: check, reason };
}
