// Several rules may see one edit. This merges their gains into causes, each of which becomes one finding.

import type { WideningKind } from "../../schema/kinds.js";
import type { Finding } from "../../schema/reports.js";
import { remember, sortedUnique } from "../../util/collections.js";
import { canonical } from "../../util/json/print.js";
import { COST, spend } from "../../util/limits.js";
import type { Path } from "../../util/values.js";
import { spellsOut } from "../permissions.js";
import type { Comparison } from "./comparison.js";
import { entryAsReleased } from "./fingerprints.js";
import type { BundleModel } from "./model/bundle.js";
import { fieldsSetIn, SHAPES } from "./model/shapes.js";
import type { ToolPolicy } from "./model/tools.js";
import { explainGain, type Gain, gainsOf, kindOf, permissionOf } from "./rules/index.js";
import { isFreeToTake } from "./rules/new-holders.js";
import type { Explanation } from "./rules/rule.js";

/** What makes one finding: all the gains of one kind, on one node, with one identity. */
export interface Cause {
  kind: WideningKind;
  /** The first of them, which speaks for the rest. */
  gain: Gain;
  explanation: Explanation & { path: Path };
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
  for (const cause of causes.values()) cause.tools &&= sortedUnique(cause.tools);
  return withoutEchoes([...causes.values()], comparison);
}

/** An unreadable entry may be a grant too. */
function grantBehind(gain: Gain, policy: ToolPolicy): unknown {
  if (gain.rule === "tool_granted") return entryAsReleased(policy, gain.tool);
  if (gain.rule !== "newly_asked" || gain.node !== undefined || gain.permission.kind !== "tool") return undefined;
  return policy.entries.get(gain.permission.value)?.stance === "unreadable"
    ? entryAsReleased(policy, gain.permission.value)
    : undefined;
}

/**
 * A tool that is new to the bundle must also join the workflow's list. That is no second finding, if a node gains the
 * same tool and `tool_policy` does not newly grant it.
 */
function withoutEchoes(causes: Cause[], { before }: Comparison): Cause[] {
  const takenByNodes = new Set<string>();
  for (const { gain } of causes) {
    const permission = permissionOf(gain);
    if (gain.node !== undefined && permission?.kind === "tool") takenByNodes.add(permission.value);
  }
  const isEcho = ({ gain, grant }: Cause) => {
    if (gain.rule !== "limit_widened" || gain.node !== undefined || grant !== undefined) return false;
    const { permission } = gain;
    return permission.kind === "tool" && takenByNodes.has(permission.value) && !spellsOut(before.requested, permission);
  };
  return causes.filter((cause) => !isEcho(cause));
}

// A routine tool is one that any node may take. It is no way round a denial or a limit.

/** The tool, if the gain is a routine tool by its name, and nothing more. */
export function routineToolOf(gain: Gain, { labels, after }: Comparison): string | undefined {
  const permission = permissionOf(gain);
  if (permission?.kind !== "tool" || gain.rule === "limit_lifted" || !labels.isRoutine(permission.value))
    return undefined;
  return gain.node === undefined && saysMoreThanName(gain, permission.value, after) ? undefined : permission.value;
}

function saysMoreThanName(gain: Gain, tool: string, { toolPolicy }: BundleModel): boolean {
  if (gain.rule === "manifest_tool_added") return fieldsSetIn(gain.to, SHAPES.toolEntry).size > 1;
  return toolPolicy.entries.get(tool)?.extras !== undefined;
}

function isAllowedAsRoutine(gain: Gain, comparison: Comparison): boolean {
  const tool = routineToolOf(gain, comparison);
  return tool !== undefined && isFreeToTake(tool, comparison);
}

/** Whether the gain goes beyond the ceiling's bound: by this change, or already before it. */
function excessOf(gain: Gain): "new" | "preexisting" | undefined {
  if (gain.rule === "still_beyond_ceiling") return "preexisting";
  return gain.rule === "newly_asked" && gain.exceedsCeiling ? "new" : undefined;
}

/** Nothing allows what is beyond the ceiling's bound. */
export function allowanceOf({ gain, excess }: Cause, comparison: Comparison): Finding["allowed_by"] {
  if (excess) return undefined;
  if (isAllowedAsRoutine(gain, comparison)) return "routine";
  return comparison.parent.allows(permissionOf(gain)) ? "ceiling" : undefined;
}

const UNORDERED_KINDS: WideningKind[] = ["unranked", "exemption", "protected"];

/** What a change gives up is what undoing it would gain, less what has no better or worse. */
export function lossesOf(comparison: Comparison, gained: readonly Cause[]): Cause[] {
  if (comparison.before === comparison.after) return [];
  // A node whose limit is lifted stops naming what was in it, which is no loss.
  const placeOf = ({ kind, gain }: Cause) => JSON.stringify([kind, gain.node]);
  const lifted = new Set(gained.filter(isLift).map(placeOf));
  const reverse = comparison.reversed();
  return causesOf(reverse, gainsOf(reverse)).filter(
    (cause) => !UNORDERED_KINDS.includes(cause.kind) && (lifted.size === 0 || !lifted.has(placeOf(cause))),
  );
}

/** A node still holds its tools when their list is lifted, so giving one up stays a loss. */
const isLift = ({ gain }: Cause) =>
  gain.rule === "holder_unlisted" || (gain.rule === "limit_lifted" && gain.limit !== "tool");
