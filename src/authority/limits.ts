import { canonical } from "../json/canonical.js";
import { describeConstraint, describeScope } from "../model/describe.js";
import { covers, exampleOf, overlap, Patterns } from "../model/patterns.js";
import {
  type Ask,
  admits,
  asksOf,
  FIELD_OF,
  hasLimit,
  isLevel,
  orElse,
  type Scope,
  UNLIMITED,
} from "../model/scope.js";
import type { Terms } from "../model/terms.js";
import { LEVELS } from "../schema/orders.js";
import type { Call } from "../schema/requests.js";
import { spend } from "../support/budget.js";
import { COST } from "../support/costs.js";
import { sorted } from "../support/order.js";
import { show } from "../support/words.js";
import { type Gain, gainOf, unranked } from "./gain.js";

// "These terms cover those", for the capability policy. Each function returns what `after` admits and `before` did not.

const LIFTS: Record<Exclude<Ask["kind"], "read_only_root">, { ability: string; probes: Partial<Call>[] }> = {
  tool: { ability: "use any tool that the host supplies", probes: [{ tool: "*" }] },
  capability: { ability: "use any capability", probes: [{ capability: "process.exec" }, { capability: "any.thing" }] },
  side_effect_level: { ability: "have any side effect", probes: [{ side_effect_level: LEVELS.at(-1) }] },
  workspace_root: { ability: "work outside its roots", probes: [{ path: "/" }] },
  recursion_limit: { ability: "nest to any depth", probes: [] },
};

const ANY_TOOL: Ask = { kind: "tool", value: "*" };
const SEAL_HINT = "Older Harn ignores the *_restricted flags, and reads the empty list as unlimited. Keep a list.";

/** A seal that is gone meant "none" to newer Harn, so that is what the new limit is compared with. */
function strictestReading(before: Terms, after: Terms, kind: Ask["kind"]): Scope {
  if (kind === "tool" && before.sealed.tool && !after.sealed.tool) return { ...before, tools: Patterns.NONE };
  const unsealed = kind === "capability" && before.sealed.capability && !after.sealed.capability;
  return unsealed ? { ...before, capabilities: new Map() } : before;
}

export function limitGains(before: Terms, after: Terms, kinds: readonly Ask["kind"][]): Gain[] {
  return ([] as Gain[]).concat(...kinds.map((kind) => gainsIn(kind, before, after)));
}

function gainsIn(kind: Ask["kind"], before: Terms, after: Terms): Gain[] {
  const was = strictestReading(before, after, kind);
  const path = ["capability_policy", FIELD_OF[kind]];
  const from = () => describeScope(was)[FIELD_OF[kind]];
  if (kind === "side_effect_level" && was.level !== UNLIMITED && !isLevel(was.level)) {
    const to = after.level === UNLIMITED ? undefined : canonical(after.level);
    return was.level === after.level ? [] : [unranked("side_effect_level", path, canonical(was.level), to)];
  }
  if (kind !== "read_only_root" && hasLimit(was, kind) && !hasLimit(after, kind)) {
    const ask = kind === "tool" ? ANY_TOOL : undefined;
    if (ask && admits(was, ask)) return [];
    const hint = (kind === "tool" || kind === "capability") && after.sealed[kind] ? SEAL_HINT : undefined;
    return [{ kind, ...LIFTS[kind], what: null, path, from: from(), ask, hint, isOmission: true }];
  }
  const asks = asksOf(after, kind);
  spend(asks.length * COST.match);
  const isOrdered = kind === "side_effect_level" || kind === "recursion_limit";
  return asks
    .filter((ask) => !admits(was, ask) && (kind !== "side_effect_level" || isLevel(ask.value)))
    .map((ask) => gainOf(ask, path, isOrdered ? from() : undefined));
}

/** The part of `pattern` that lies among `tools`, or more than that where patterns cannot say it. */
export function within(pattern: string, tools: Patterns | undefined): string[] {
  if (!tools || tools.covers(pattern)) return [pattern];
  return tools.overlapping(pattern).map((tool) => (covers(pattern, tool) ? tool : pattern));
}

/** `tools` are those that still matter: the node's list, or the one tool of a new holder. */
export function constraintGains(before: Terms, after: Terms, tools = orElse(after.tools, undefined)): Gain[] {
  if (before.constraints === after.constraints) return [];
  return before.constraints.flatMap((old) => {
    spend(after.constraints.length);
    const heirs = after.constraints.filter(({ tool, key }) => key === old.key && overlap(tool, old.tool));
    const isKept = (tool: string) =>
      heirs.some((heir) => covers(heir.tool, tool) && heir.patterns.all.every((each) => old.patterns.covers(each)));
    const freed = within(old.tool, tools).find((tool) => !isKept(tool));
    if (freed === undefined) return [];
    const values = [...heirs.flatMap(({ patterns }) => patterns.all.slice(0, 8)), "*"].map(exampleOf);
    return {
      kind: "argument_constraint",
      ability: `call ${show(freed)} with ${old.key === null ? "arguments" : `a ${show(old.key)}`} that it could not`,
      what: [
        old.tool,
        old.key,
        sorted(old.patterns.all),
        sorted(heirs.map((heir) => canonical(describeConstraint(heir)))),
      ],
      path: ["capability_policy", "tool_arg_constraints"],
      from: describeConstraint(old),
      to: heirs[0] && describeConstraint(heirs[0]),
      isOmission: heirs.length === 0,
      probes: values.map((value) => ({ tool: freed, args: { [old.key ?? "path"]: value } })),
    };
  });
}

function onlyNarrows(field: string, from: string | undefined, to: string | undefined): boolean {
  switch (field) {
    case "capability_policy.sandbox_profile":
      return to === '"os_hardened"' || from === '"unrestricted"';
    case "approval_policy.allow_sensitive_paths":
    case "approval_policy.allow_external_paths":
      return to === undefined;
    case "approval_policy.repeat_limit":
      return to !== undefined && (from === undefined || Number(to) < Number(from));
    default:
      return false;
  }
}

/** The fields of either policy that have no order. */
export function unrankedGains(before: Terms, after: Terms): Gain[] {
  if (before.unranked === after.unranked) return [];
  return sorted([...before.unranked.keys(), ...after.unranked.keys()]).flatMap((field) => {
    spend(COST.match);
    const from = before.unranked.get(field);
    const to = after.unranked.get(field);
    if (from === to || onlyNarrows(field, from, to)) return [];
    const dot = field.indexOf(".");
    const policy = field.slice(0, dot);
    const key = field.slice(dot + 1);
    return { ...unranked(show(key), [policy, key], from, to), what: [field, to ?? null], isOmission: to === undefined };
  });
}
