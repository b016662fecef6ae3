import { mayMatch } from "../../graph/patterns.js";
import type { Decision } from "../../schema/findings.js";
import type { Call } from "../../schema/requests.js";
import { canonical } from "../../util/json/canonical.js";
import { show } from "../../util/text.js";
import { isObject, type JsonObject, member } from "../../util/values.js";
import { type Ask, admits, askValue, isRelative, orElse, Roots, UNLIMITED } from "../permissions.js";
import { meaningOf } from "./model/approval-rules.js";
import type { BundleModel } from "./model/bundle.js";
import { type Constraint, spellingsOf, type Terms } from "./model/effective-policy.js";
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
  | { rule: "beyond_limits"; ask: Ask }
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
type Ruling =
  | { decision: "allow" }
  | {
      decision: "hold" | "deny";
      check: CheckName;
      objection: Objection;
      /** It would be held, but a call from inside another tool cannot wait. */
      cannotWait: boolean;
    };

const READING_KINDS: unknown[] = ["read", "search", "think", "fetch"];

/** The same rules, asked about one call: it is allowed exactly when no check objects, and the first that does decides. */
export function decide(bundle: BundleModel, call: Call): Ruling {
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

const denial = (check: CheckName, objection: Objection | undefined): Ruling | undefined =>
  objection && { decision: "deny", check, objection, cannotWait: false };

const hold = (objection: Objection | undefined, { inner }: Call): Ruling | undefined =>
  objection && { decision: inner ? "deny" : "hold", check: "approval", objection, cannotWait: Boolean(inner) };

function grantCheck(bundle: BundleModel, node: NodeModel, { tool, injected }: Call): Objection | undefined {
  const excludes = ({ tools }: Terms) => tools !== UNLIMITED && !tools.matches(tool);
  if (bundle.toolPolicy.denials.mayMatch(tool)) return { rule: "tool_denied" };
  if (bundle.sharedTerms.sealed.tool || excludes(bundle.sharedTerms)) return { rule: "workflow_excludes_tool" };
  if (excludes(node.terms)) return { rule: "node_excludes_tool" };
  return injected || node.holds.matches(tool) ? undefined : { rule: "tool_not_held" };
}

/** The host's own tool is not the one that the node's `tools` describes. */
const annotationsFor = (node: NodeModel, { tool, injected }: Call): JsonObject[] =>
  injected ? node.policyAnnotationsOf(tool) : node.annotationsOf(tool);

function onlyReads(node: NodeModel, call: Call): boolean {
  const kinds = annotationsFor(node, call).flatMap(({ kind }) => kind ?? []);
  return kinds.length > 0 && kinds.every((kind) => READING_KINDS.includes(kind));
}

function resolvePath({ roots }: Terms, path: string): string {
  return roots !== UNLIMITED && isRelative(path) ? `${roots.all[0] || "."}/${path}` : path;
}

function asksOfCall(node: NodeModel, call: Call): Ask[] {
  const asks: Ask[] = [];
  if (call.capability != null) {
    const [value = "", ...operation] = call.capability.split(".");
    asks.push({ kind: "capability", value, operation: operation.length > 0 ? operation.join(".") : null });
  }
  if (call.side_effect_level != null) asks.push({ kind: "side_effect_level", value: call.side_effect_level });
  if (call.path != null && node.terms.roots !== UNLIMITED) {
    const reads = onlyReads(node, call) || call.side_effect_level === "read_only";
    asks.push({ kind: reads ? "read_only_root" : "workspace_root", value: resolvePath(node.terms, call.path) });
  }
  for (const annotations of annotationsFor(node, call)) visitAnnotations(annotations, [], (ask) => asks.push(ask));
  return asks;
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
  const { terms } = node;
  const isBeyond = (ask: Ask) => !admits(terms, ask) || (ask.kind === "capability" && terms.sealed.capability);
  const ask = asksOfCall(node, call).find(isBeyond);
  if (ask) return { rule: "beyond_limits", ask };
  for (const constraint of terms.constraints.filter(({ tool }) => mayMatch(tool, call.tool))) {
    const value = constrainedValues(constraint, node, call).find((each) => !constraint.patterns.matches(each));
    if (value !== undefined) return { rule: "argument_refused", value, constraint };
  }
  return undefined;
}

function approvalDenial(node: NodeModel, call: Call): Objection | undefined {
  const { autoDeny, writeList, roots } = node.terms;
  if (autoDeny.mayMatch(call.tool)) return { rule: "auto_denied" };
  if (call.path == null || writeList === UNLIMITED || onlyReads(node, call)) return undefined;
  const spellings = spellingsOf(resolvePath(node.terms, call.path), orElse(roots, Roots.NONE));
  return spellings.some((path) => writeList.matches(path)) ? undefined : { rule: "outside_write_list" };
}

function approvalHold({ approvalRequired }: BundleModel, node: NodeModel, { tool }: Call): Objection | undefined {
  if (node.terms.requireApproval.mayMatch(tool)) return { rule: "approval_required_by_policy" };
  const entry = [tool, node.id].find((name) => approvalRequired.has(name));
  if (entry !== undefined) return { rule: "approval_required_by_list", entry };
  const hasRule = node.terms.rules.some((rule) => meaningOf(rule)?.action !== "allow");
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
