import { canonical } from "../json/canonical.js";
import { meaningOf } from "../model/approval-rules.js";
import { visitAnnotations } from "../model/asks.js";
import type { BundleModel } from "../model/bundle.js";
import type { NodeModel } from "../model/node.js";
import { mayMatch } from "../model/patterns.js";
import { isRelative, Roots } from "../model/roots.js";
import { type Ask, admits, orElse, UNLIMITED } from "../model/scope.js";
import { type Constraint, spellingsOf, type Terms } from "../model/terms.js";
import type { Call } from "../schema/requests.js";
import { isObject, type JsonObject, member } from "../support/values.js";
import type { CheckName, Objection, Ruling } from "./ruling.js";
import { authCheck, backendCheck, depthCheck } from "./runtimes/checks.js";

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
