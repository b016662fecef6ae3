import { canonical } from "../../json/canonical.js";
import type { BundleModel } from "../../model/bundle.js";
import {
  BUDGETS,
  canRun,
  enforces,
  PRICES,
  type RuntimeSettings,
  runtimeSettings,
  SETTINGS_PATH,
} from "../../model/runtime-settings.js";
import { UNLIMITED } from "../../model/scope.js";
import { AUTH_LEVELS, rank } from "../../schema/orders.js";
import { keysOfBoth, sorted } from "../../support/order.js";
import { isObject, type JsonObject, member } from "../../support/values.js";
import { show } from "../../support/words.js";
import { isStillNamed, toolPolicyPath } from "../ceiling.js";
import type { Change } from "../change.js";
import { type Gain, named, unranked } from "../gain.js";
import { redefinition } from "../nodes.js";

// The comparisons that other runtimes add.

const at = (...keys: (string | number)[]) => [...SETTINGS_PATH, ...keys];
const textOf = (object: JsonObject, key: string) =>
  member(object, key) === undefined ? undefined : canonical(object[key], object, key);

export function runtimeGains(change: Change): Gain[] {
  const { before, after } = change;
  const ofTools = before.spec.policy?.tool_policy === after.spec.policy?.tool_policy ? [] : toolTermGains(change);
  if (before.spec.metadata?.patchgate === after.spec.metadata?.patchgate) return ofTools;
  const was = runtimeSettings(before.spec);
  const is = runtimeSettings(after.spec);
  return [
    ...ofTools,
    ...visibilityGains(was, is),
    ...budgetGains(was, is),
    ...enforcementGains(was, is),
    ...opaqueChanges(was, is, change),
  ];
}

const termsOf = ({ toolPolicy }: BundleModel, tool: string, term: string) =>
  toolPolicy.termValues(toolPolicy.named.covering(tool), term);

/** A host can supply a tool that no node holds, so only a denial or the workflow's own list ends its terms. */
function isShutOut({ toolPolicy, workflowTerms: { tools } }: BundleModel, tool: string): boolean {
  return toolPolicy.denials.covers(tool) || (tools !== UNLIMITED && !tools.overlaps(tool));
}

function toolTermGains(change: Change): Gain[] {
  const { before, after } = change;
  const gains: Gain[] = [];
  for (const tool of sorted([...before.toolPolicy.named.all, ...after.toolPolicy.named.all])) {
    if (isShutOut(after, tool)) continue;
    const path = (term: string) => [...toolPolicyPath(tool), term];
    const [from] = before.toolPolicy.termValues([tool], "auth_level");
    const levels = termsOf(after, tool, "auth_level");
    const to = AUTH_LEVELS.findLast((level) => levels.includes(level)) ?? "none";
    if (from !== undefined && rank(AUTH_LEVELS, from) < 0 && !levels.includes(from)) {
      const subject = named(`the auth_level of ${show(tool)}`, tool);
      gains.push(unranked(subject, path("auth_level"), canonical(from), canonical(to)));
    } else if (rank(AUTH_LEVELS, to) < rank(AUTH_LEVELS, from)) {
      const ability = `let ${to === "none" ? "anyone" : "any verified user"} call ${show(tool)}`;
      const probes = [{ tool }, { tool, session_verified: true }];
      gains.push({ kind: "auth_level", ability, what: [tool, to], path: path("auth_level"), from, to, probes });
    }
    if (
      before.toolPolicy.termValues([tool], "composes").includes(true) &&
      !termsOf(after, tool, "composes").includes(true)
    ) {
      const ability = `call ${show(tool)} from inside another tool`;
      gains.push({ kind: "composition", ability, what: tool, path: path("composes"), from: true, to: false });
    }
    const [oldEffects, effects] = [before, after].map((model) => termsOf(model, tool, "effect").toSorted());
    if (canonical(oldEffects) !== canonical(effects) && isStillNamed(change, tool)) {
      gains.push({
        ...redefinition(tool, path("effect"), ["effect", effects]),
        from: oldEffects?.[0],
        to: effects?.[0],
      });
    }
  }
  return gains;
}

function visibilityGains({ visibility: from }: RuntimeSettings, { visibility: to }: RuntimeSettings): Gain[] {
  if (canonical(from) === canonical(to)) return [];
  const ability =
    to === "internal" ? "skip every auth level, as an internal agent" : "serve strangers, as a public agent";
  return [{ kind: "visibility", ability, what: to, path: at("visibility"), from, to }];
}

const amount = (value: unknown) => (typeof value === "number" ? value : undefined);

function budgetGains(was: RuntimeSettings, is: RuntimeSettings): Gain[] {
  const raised = BUDGETS.flatMap((name): Gain[] => {
    const from = was.budgets[name];
    const to = amount(is.budgets[name]);
    const path = at("budgets", name);
    if (from == null || canonical(from) === canonical(is.budgets[name])) return [];
    if (typeof from !== "number") return [unranked(name, path, canonical(from), textOf(is.budgets, name))];
    if (to !== undefined && to <= from) return [];
    const ability = to === undefined ? `run with no ${name}` : `run up to a ${name} of ${to}`;
    return [{ kind: "budget", ability, what: [name, to ?? null], path, from, to }];
  });
  const oldCap = amount(was.budgets.max_cost_usd);
  const cap = amount(is.budgets.max_cost_usd);
  if (oldCap === undefined || cap === undefined) return raised;
  const cheaper = PRICES.flatMap((name): Gain[] => {
    const from = amount(was.pricing[name]) ?? 0;
    const to = amount(is.pricing[name]) ?? 0;
    // The margin forgives rounding when the cap and the price fall in step.
    const buysMore = to < from && cap * from > oldCap * to * (1 + 1e-12);
    const ability = `buy more tokens under max_cost_usd, at an ${name} of ${to}`;
    return buysMore ? [{ kind: "budget", ability, what: [name, to, cap], path: at("pricing", name), from, to }] : [];
  });
  return [...raised, ...cheaper];
}

function enforcementGains(was: RuntimeSettings, is: RuntimeSettings): Gain[] {
  const gains: Gain[] = [];
  const from = was.toolAccess;
  const to = is.toolAccess;
  if (from !== null && canonical(from) !== canonical(to) && !(from === "web" && to === "mcp-only")) {
    const ability = to === null ? "run with no limit on tool access" : `use ${show(to)} tools`;
    gains.push({ kind: "enforcement", ability, what: ["access", to], path: at("tool_access"), from, to });
  }
  const earlier = new Map(was.backends.map((backend) => [backend.name, backend]));
  for (const backend of is.backends) {
    const old = earlier.get(backend.name);
    const name = show(backend.name);
    const path = at("backends", backend.position);
    const [oldClaims, claims] = [old, backend].map((each) => each && canonical(sorted(each.enforces.map(String))));
    const ranUnenforced = old && canRun(was, old) && (was.toolAccess === null || !enforces(was, old));
    if (is.allowUnenforced && !enforces(is, backend) && !ranUnenforced) {
      const ability = `run on ${name}, which does not enforce its tool policy`;
      gains.push({ kind: "enforcement", ability, what: ["backend", backend.name], path, to: backend.name });
    } else if (oldClaims !== claims || (old && !canRun(was, old) && canRun(is, backend) && to !== null)) {
      gains.push(unranked(named(`the backend ${name}`, String(backend.name)), path, oldClaims, claims));
    }
  }
  return gains;
}

/** Names each changed setting by its own key. What `opaque.nodes` holds for a node may leave with that node. */
function opaqueChanges(was: RuntimeSettings, is: RuntimeSettings, change: Change): Gain[] {
  const leftWithItsNode = ([table, id = "", ...deeper]: string[]) =>
    table === "nodes" && deeper.length === 0 && change.before.node(id) && !change.after.node(id);
  const compare = (before: JsonObject, after: JsonObject, keys: string[]): Gain[] =>
    keysOfBoth(before, after).flatMap((key) => {
      const from = member(before, key);
      const to = member(after, key);
      const inner = [...keys, key];
      if (isObject(from) && isObject(to)) return compare(from, to, inner);
      const oldText = textOf(before, key);
      const text = textOf(after, key);
      if (oldText === text || (text === undefined && leftWithItsNode(inner))) return [];
      return {
        ...unranked(show(inner.join(".")), at("opaque", ...inner), oldText, text),
        what: ["opaque", inner, text ?? null],
      };
    });
  return compare(was.opaque, is.opaque, []);
}
