import { annotatedScopeOf, annotatedScopeOfNode } from "../../model/asks.js";
import { limitIn } from "../../model/describe.js";
import type { NodeModel } from "../../model/node.js";
import { Patterns } from "../../model/patterns.js";
import type { Roots } from "../../model/roots.js";
import { type Ask, admits, asksOf, hasLimit, orElse, UNLIMITED } from "../../model/scope.js";
import { coversWrite, type Terms } from "../../model/terms.js";
import { spend } from "../../support/budget.js";
import { memoized } from "../../support/memo.js";
import type { TermGain } from "../gain.js";

// Harn lifts a limit in two ways that look like tightening.

const ANNOTATED_LIMITS = ["side_effect_level", "capability"] as const;

/**
 * Harn confines a node to the level and capabilities that its tools' own annotations name. So a node loses that limit
 * with the last tool that names one, if it keeps another tool and has no limit as tight.
 */
export function annotatedLimitsLost(was: NodeModel, is: NodeModel, kinds: readonly Ask["kind"][]): TermGain[] {
  if (was.spec.tools === is.spec.tools || was.tools.list.length === 0 || is.holds.isEmpty) return [];
  const confined = annotatedScopeOfNode(was);
  return ANNOTATED_LIMITS.filter((limit) => kinds.includes(limit) && hasLimit(confined, limit))
    .filter((limit) => !hasLimit(annotatedScopeOfNode(is), limit) && !holdsToolThatNamed(limit, was, is))
    .filter((limit) => !(hasLimit(is.terms, limit) && asksOf(is.terms, limit).every((ask) => admits(confined, ask))))
    .map((limit) => ({
      rule: "annotated_limit_lost",
      limit,
      from: limitIn(confined, limit),
      to: limitIn(is.terms, limit),
    }));
}

/** Then the tool is redefined, which is a gain of its own. */
const holdsToolThatNamed = (limit: Ask["kind"], was: NodeModel, is: NodeModel) =>
  was.tools.list.some((tool) => is.holds.covers(tool.name) && hasLimit(annotatedScopeOf([tool]), limit));

/** Harn keeps the roots that the workflow and the node spell alike. If they newly share none, there is no root. */
export function rootsLostInJoin(before: Terms, after: Terms): TermGain[] {
  if (before.roots === UNLIMITED || !sharesNothing(after, "roots") || sharesNothing(before, "roots")) return [];
  return [
    { rule: "roots_share_nothing", from: limitIn(before, "workspace_root"), to: limitIn(after, "workspace_root") },
  ];
}

/** It joins write lists in the same way, but with no string in common, the node's list stands alone. */
export function writeListLostInJoin(before: Terms, after: Terms): TermGain[] {
  if (!sharesNothing(after, "writeList") || sharesNothing(before, "writeList")) return [];
  const ofWorkflow = (before.workflow ?? before).writeList;
  if (ofWorkflow === UNLIMITED) return [];
  const beyond = orElse(after.writeList, Patterns.NONE).all.filter((pattern) => !coversWrite(ofWorkflow, pattern));
  return beyond.map((pattern) => ({ rule: "write_lists_share_nothing", pattern }));
}

const spellingsIn = memoized(({ all }: Patterns | Roots) => new Set(all));

/** Both the node and its workflow set the list, and no string is in both. */
function sharesNothing(terms: Terms, list: "roots" | "writeList"): boolean {
  const own = terms[list];
  const ofWorkflow = terms.workflow?.[list] ?? UNLIMITED;
  if (own === UNLIMITED || ofWorkflow === UNLIMITED || own === ofWorkflow) return false;
  spend(own.all.length);
  return !own.all.some((text) => spellingsIn(ofWorkflow).has(text));
}
