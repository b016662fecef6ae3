import type { BundleModel } from "../model/bundle.js";
import { fieldsSetIn } from "../model/defaults.js";
import { SHAPES } from "../schema/shapes.js";
import type { Comparison } from "./comparison.js";
import type { Gain } from "./gain.js";
import { askOf } from "./parent-ceiling.js";

// A routine tool is one that any node may take. It is no way round a denial or a limit.

/** The tool, if the gain is a routine tool by its name, and nothing more. */
export function routineToolOf(gain: Gain, { marks, after }: Comparison): string | undefined {
  const ask = askOf(gain);
  if (ask?.kind !== "tool" || gain.rule === "limit_lifted" || !marks.isRoutine(ask.value)) return undefined;
  return gain.node === undefined && saysMoreThanName(gain, ask.value, after) ? undefined : ask.value;
}

function saysMoreThanName(gain: Gain, tool: string, { toolPolicy }: BundleModel): boolean {
  if (gain.rule === "manifest_tool_added") return fieldsSetIn(gain.to, SHAPES.toolEntry).size > 1;
  return toolPolicy.entries.get(tool)?.extras !== undefined;
}

/** It is routine, and no entry of the earlier `tool_policy` denies, or may deny, any tool that it covers. */
export function isFreeToTake(tool: string, { marks, before: { toolPolicy } }: Comparison): boolean {
  return marks.isRoutine(tool) && !toolPolicy.denials.overlaps(tool) && !toolPolicy.unreadable.overlaps(tool);
}

export function isAllowedAsRoutine(gain: Gain, comparison: Comparison): boolean {
  const tool = routineToolOf(gain, comparison);
  return tool !== undefined && isFreeToTake(tool, comparison);
}
