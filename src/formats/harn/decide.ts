// Says whether one tool call would be allowed, held or denied. Findings use it to prove a gain with a call.

import { mayMatch } from "../../graph/patterns.js";
import type { Decision } from "../../schema/reports.js";
import type { Call } from "../../schema/requests.js";
import { canonical } from "../../util/json/print.js";
import { show } from "../../util/text.js";
import { isObject, type JsonObject, member } from "../../util/values.js";
import { admits, isRelative, orElse, type Permission, permissionValue, Roots, UNLIMITED } from "../permissions.js";
import { meaningOf } from "./model/approval-rules.js";
import type { BundleModel } from "./model/bundle.js";
import { type Constraint, type EffectivePolicy, spellingsOf } from "./model/effective-policy.js";
import type { NodeModel } from "./model/node.js";
import { visitAnnotations } from "./model/permissions.js";
import { canRun, runtimeSettings } from "./model/runtime-settings.js";

/** Why a check denies or holds a call, or undefined if it has nothing against it. */
type Objection = string | undefined;

/** A call is allowed if no check objects. Otherwise the first that does decides, and a decision calls it the `gate`. */
export function decide(bundle: BundleModel, call: Call): Decision {
  const node = bundle.node(call.node_id);
  const ofRuntimes = denial("depth", depthCheck(bundle, call)) ?? denial("backend", backendCheck(bundle, call));
  if (ofRuntimes) return ofRuntimes;
  if (!node) return { decision: "deny", gate: "grant", reason: `There is no node ${show(call.node_id)}.` };
  return (
    denial("grant", grantCheck(bundle, node, call)) ??
    denial("limits", limitsCheck(node, call)) ??
    denial("auth", authCheck(bundle, call)) ??
    denial("approval", approvalDenial(node, call)) ??
    hold(approvalHold(bundle, node, call), call) ?? { decision: "allow", gate: null, reason: "No gate objects." }
  );
}

const denial = (gate: Decision["gate"], reason: Objection): Decision | undefined =>
  reason === undefined ? undefined : { decision: "deny", gate, reason };

function hold(reason: Objection, { inner }: Call): Decision | undefined {
  if (reason === undefined) return undefined;
  return inner
    ? denial("approval", `${reason} A call from inside another tool cannot wait.`)
    : { decision: "hold", gate: "approval", reason };
}

const READING_KINDS: unknown[] = ["read", "search", "think", "fetch"];

function grantCheck(bundle: BundleModel, node: NodeModel, { tool, injected }: Call): Objection {
  const excludes = ({ tools }: EffectivePolicy) => tools !== UNLIMITED && !tools.matches(tool);
  if (bundle.toolPolicy.denials.mayMatch(tool)) return `tool_policy denies ${show(tool)}.`;
  if (bundle.sharedPolicy.sealed.tool || excludes(bundle.sharedPolicy))
    return `The workflow's tool list excludes ${show(tool)}.`;
  if (excludes(node.policy)) return `The tool list of ${show(node.id)} excludes ${show(tool)}.`;
  return injected || node.holds.matches(tool) ? undefined : `${show(node.id)} does not have ${show(tool)}.`;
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

function limitsCheck(node: NodeModel, call: Call): Objection {
  const { policy } = node;
  const isBeyond = (permission: Permission) =>
    !admits(policy, permission) || (permission.kind === "capability" && policy.sealed.capability);
  const permission = permissionsOfCall(node, call).find(isBeyond);
  if (permission) return `${show(permissionValue(permission))} is beyond the limits of ${show(node.id)}.`;
  for (const constraint of policy.constraints.filter(({ tool }) => mayMatch(tool, call.tool))) {
    const value = constrainedValues(constraint, node, call).find((each) => !constraint.patterns.matches(each));
    if (value !== undefined) return `The argument ${show(value)} fits none of ${show(constraint.patterns.all)}.`;
  }
  return undefined;
}

function approvalDenial(node: NodeModel, call: Call): Objection {
  const { autoDeny, writeList, roots } = node.policy;
  if (autoDeny.mayMatch(call.tool)) return `auto_deny matches ${show(call.tool)}.`;
  if (call.path == null || writeList === UNLIMITED || onlyReads(node, call)) return undefined;
  const spellings = spellingsOf(resolvePath(node.policy, call.path), orElse(roots, Roots.NONE));
  return spellings.some((path) => writeList.matches(path))
    ? undefined
    : `${show(call.path)} is outside write_path_allowlist.`;
}

function approvalHold({ approvalRequired }: BundleModel, node: NodeModel, { tool }: Call): Objection {
  if (node.policy.requireApproval.mayMatch(tool)) return `require_approval matches ${show(tool)}.`;
  const entry = [tool, node.id].find((name) => approvalRequired.has(name));
  if (entry !== undefined) return `${show(entry)} is in approval_required.`;
  const hasRule = node.policy.rules.some((rule) => meaningOf(rule)?.action !== "allow");
  return hasRule ? "A rule may deny the call or ask for approval. Rules are not evaluated here." : undefined;
}

// The checks that other runtimes add to a call's decision.

const termsFor = ({ toolPolicy }: BundleModel, tool: string, term: string) =>
  toolPolicy.termValues(toolPolicy.named.overlapping(tool), term);

/** From litany: no tool may call one that calls other tools. */
function depthCheck(bundle: BundleModel, { tool, inner }: Call): Objection {
  return inner && termsFor(bundle, tool, "composes").includes(true)
    ? `${show(tool)} calls other tools, so no tool may call it.`
    : undefined;
}

/** From okbot: the backend must be listed, and able to run. */
function backendCheck({ spec }: BundleModel, { backend }: Call): Objection {
  if (backend == null) return undefined;
  const settings = runtimeSettings(spec);
  const listed = settings.backends.find(({ name }) => name === backend);
  if (!listed) return `The backend ${show(backend)} is not listed.`;
  return canRun(settings, listed) ? undefined : `${show(backend)} cannot enforce ${show(settings.toolAccess)}.`;
}

/** From smooth-operator: a public agent keeps its auth levels. One that is not known is as strict as admin. */
function authCheck(bundle: BundleModel, { tool, session_verified }: Call): Objection {
  if (runtimeSettings(bundle.spec).visibility === "internal") return undefined;
  const levels = termsFor(bundle, tool, "auth_level").filter((level) => level !== "none");
  if (levels.some((level) => level !== "end_user")) return `${show(tool)} is for admins, and the agent is public.`;
  return levels.length > 0 && !session_verified ? `${show(tool)} needs a verified session.` : undefined;
}
