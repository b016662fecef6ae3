import type { Comparison } from "../authority/comparison.js";
import type { Gain } from "../authority/gain.js";
import { kindOf } from "../authority/kinds.js";
import { askOf, excessOf } from "../authority/parent-ceiling.js";
import { canonical } from "../json/canonical.js";
import { spellsOut } from "../model/scope.js";
import type { ToolPolicy } from "../model/tool-policy.js";
import type { WideningKind } from "../schema/kinds.js";
import { spend } from "../support/budget.js";
import { remember } from "../support/collections.js";
import { COST } from "../support/costs.js";
import { sorted } from "../support/order.js";
import type { Explanation } from "./explanation.js";
import { explainGain } from "./gains/explain.js";
import { entryAsReleased } from "./identity.js";

/** What makes one finding: all the gains of one kind, on one node, with one identity. */
export interface Cause {
  kind: WideningKind;
  /** The first of them, which speaks for the rest. */
  gain: Gain;
  explanation: Explanation;
  /** The tools that they are about, in sort order. */
  tools: string[] | undefined;
  /** The `tool_policy` entry, if one of them is a grant. */
  grant: unknown;
  excess: ReturnType<typeof excessOf>;
}

/** One cause is one finding for each kind, however many rules see it. */
export function causesOf(comparison: Comparison, gains: readonly Gain[]): Cause[] {
  const causes = new Map<string, Cause>();
  for (const gain of gains) {
    const kind = kindOf(gain);
    const explanation = explainGain(gain, comparison);
    const cause = remember(causes, canonical([kind, gain.node, explanation.identity]), () => {
      spend(COST.finding);
      return { kind, gain, explanation, tools: undefined, grant: undefined, excess: undefined };
    });
    const tool = kind === "tool_definition" && "tool" in gain ? gain.tool : gain.holding?.tool;
    if (tool !== undefined) {
      cause.tools ??= [];
      cause.tools.push(tool);
    }
    cause.grant ??= grantBehind(gain, comparison.after.toolPolicy);
    cause.excess ??= excessOf(gain);
  }
  for (const cause of causes.values()) cause.tools &&= sorted(cause.tools);
  return withoutEchoes([...causes.values()], comparison);
}

/** An unreadable entry may be a grant too. */
function grantBehind(gain: Gain, policy: ToolPolicy): unknown {
  if (gain.rule === "tool_granted") return entryAsReleased(policy, gain.tool);
  if (gain.rule !== "newly_asked" || gain.node !== undefined || gain.ask.kind !== "tool") return undefined;
  return policy.entries.get(gain.ask.value)?.stance === "unreadable"
    ? entryAsReleased(policy, gain.ask.value)
    : undefined;
}

/**
 * A tool that is new to the bundle must also join the workflow's list. That gain is dropped exactly when a node gains
 * the same tool, and `tool_policy` does not newly grant it.
 */
function withoutEchoes(causes: Cause[], { before }: Comparison): Cause[] {
  const takenByNodes = new Set<string>();
  for (const { gain } of causes) {
    const ask = askOf(gain);
    if (gain.node !== undefined && ask?.kind === "tool") takenByNodes.add(ask.value);
  }
  const isEcho = ({ gain, grant }: Cause) => {
    if (gain.rule !== "limit_widened" || gain.node !== undefined || grant !== undefined) return false;
    return gain.ask.kind === "tool" && takenByNodes.has(gain.ask.value) && !spellsOut(before.asked, gain.ask);
  };
  return causes.filter((cause) => !isEcho(cause));
}
