import { canonical } from "../json/canonical.js";
import { effectOf } from "../model/approval-rules.js";
import { visitAnnotations } from "../model/asks.js";
import type { BundleModel } from "../model/bundle.js";
import type { NodeModel } from "../model/node.js";
import { mayMatch } from "../model/patterns.js";
import { isRelative, Roots } from "../model/roots.js";
import { type Ask, admits, askValue, orElse, UNLIMITED } from "../model/scope.js";
import { type Constraint, spellingsOf, type Terms } from "../model/terms.js";
import type { Decision } from "../schema/findings.js";
import type { Call } from "../schema/requests.js";
import { isObject, type JsonObject, member } from "../support/values.js";
import { show } from "../support/words.js";
import { authGate, backendGate, depthGate } from "./runtimes/gates.js";

// The same rules, asked about one call. Each gate returns its objection, or undefined if it has none.

const READING_KINDS: unknown[] = ["read", "search", "think", "fetch"];

export function decide(bundle: BundleModel, call: Call): Decision {
  const node = bundle.node(call.node_id);
  const deny = (gate: Decision["gate"], reason: string | undefined): Decision | undefined =>
    reason === undefined ? undefined : { decision: "deny", gate, reason };
  const early = deny("depth", depthGate(bundle, call)) ?? deny("backend", backendGate(bundle, call));
  if (early || !node)
    return early ?? { decision: "deny", gate: "grant", reason: `There is no node ${show(call.node_id)}.` };
  const denial =
    deny("grant", grantGate(bundle, node, call)) ??
    deny("limits", limitsGate(node, call)) ??
    deny("auth", authGate(bundle, call)) ??
    deny("approval", approvalDenial(node, call));
  if (denial) return denial;
  const reason = approvalHold(bundle, node, call);
  if (reason === undefined) return { decision: "allow", gate: null, reason: "No gate objects." };
  if (!call.inner) return { decision: "hold", gate: "approval", reason };
  return { decision: "deny", gate: "approval", reason: `${reason} A call from inside another tool cannot wait.` };
}

function grantGate({ toolPolicy, sharedTerms }: BundleModel, node: NodeModel, { tool, injected }: Call) {
  const excludes = ({ tools }: Terms) => tools !== UNLIMITED && !tools.matches(tool);
  if (toolPolicy.denials.mayMatch(tool)) return `tool_policy denies ${show(tool)}.`;
  if (sharedTerms.sealed.tool || excludes(sharedTerms)) return `The workflow's tool list excludes ${show(tool)}.`;
  if (excludes(node.terms)) return `The tool list of ${show(node.id)} excludes ${show(tool)}.`;
  return injected || node.holds.matches(tool) ? undefined : `${show(node.id)} does not hold ${show(tool)}.`;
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

function limitsGate(node: NodeModel, call: Call): string | undefined {
  const { terms } = node;
  const excess = asksOfCall(node, call).find(
    (ask) => !admits(terms, ask) || (ask.kind === "capability" && terms.sealed.capability),
  );
  if (excess) return `${show(askValue(excess))} is beyond the limits of ${show(node.id)}.`;
  for (const constraint of terms.constraints.filter(({ tool }) => mayMatch(tool, call.tool))) {
    const refused = constrainedValues(constraint, node, call).find((value) => !constraint.patterns.matches(value));
    if (refused !== undefined) return `The argument ${show(refused)} fits none of ${show(constraint.patterns.all)}.`;
  }
  return undefined;
}

function approvalDenial(node: NodeModel, call: Call): string | undefined {
  const { autoDeny, writeList, roots } = node.terms;
  if (autoDeny.mayMatch(call.tool)) return `auto_deny matches ${show(call.tool)}.`;
  if (call.path == null || writeList === UNLIMITED || onlyReads(node, call)) return undefined;
  const spellings = spellingsOf(resolvePath(node.terms, call.path), orElse(roots, Roots.NONE));
  return spellings.some((path) => writeList.matches(path))
    ? undefined
    : `${show(call.path)} is outside write_path_allowlist.`;
}

function approvalHold({ approvalRequired }: BundleModel, node: NodeModel, { tool }: Call): string | undefined {
  if (node.terms.requireApproval.mayMatch(tool)) return `require_approval matches ${show(tool)}.`;
  const listed = [tool, node.id].find((name) => approvalRequired.has(name));
  if (listed !== undefined) return `${show(listed)} is in approval_required.`;
  const hasRule = [...node.terms.rules.values()].some((rule) => effectOf(rule) === "restricts");
  return hasRule ? "A rule may deny the call or ask for approval. Rules are not evaluated here." : undefined;
}
