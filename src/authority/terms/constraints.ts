import { heirsOf } from "../../model/differences.js";
import { covers, partAmong } from "../../model/patterns.js";
import { orElse } from "../../model/scope.js";
import type { Constraint, Terms } from "../../model/terms.js";
import type { TermGain } from "../gain.js";

/**
 * A constraint is gone or admits more, for one of the tools that still matter: those that the node's list admits, or
 * the one tool of a new holder.
 */
export function constraintGains(before: Terms, after: Terms, tools = orElse(after.tools, undefined)): TermGain[] {
  if (before.constraints === after.constraints) return [];
  return before.constraints.flatMap((constraint) => {
    const heirs = heirsOf(constraint, after);
    const isKeptFor = (tool: string) => heirs.some((heir) => covers(heir.tool, tool) && admitsNoMore(heir, constraint));
    const tool = partAmong(constraint.tool, tools).find((each) => !isKeptFor(each));
    return tool === undefined ? [] : { rule: "constraint_loosened", tool, constraint, heirs };
  });
}

const admitsNoMore = (heir: Constraint, earlier: Constraint) =>
  heir.patterns.all.every((pattern) => earlier.patterns.covers(pattern));
