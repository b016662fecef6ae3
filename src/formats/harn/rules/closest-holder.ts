import { Patterns } from "../../../graph/patterns.js";
import { COST, spend } from "../../../util/budget.js";
import { byCodePoint, remember } from "../../../util/collections.js";
import { show } from "../../../util/text.js";
import type { Ask } from "../../permissions.js";
import type { ParentCeiling } from "../../settings.js";
import { type Comparison, type EarlierHolders, oncePerComparison, termsKey } from "../comparison.js";
import type { Terms } from "../model/effective-policy.js";
import type { NodeModel } from "../model/node.js";
import {
  fieldOf,
  isOmission,
  permissionsAdded,
  policyKindOf,
  policyPermissionOf,
  restrictionsGone,
  type TermGain,
} from "./policies/index.js";
import { annotatedLimitsLost, limitGains } from "./policies/limits.js";
import { unrankedGains } from "./policies/other-fields.js";
import { constraintGains, definitionGains } from "./policies/tools.js";
import { writeListGains } from "./policies/write-list.js";
import { pathIn, type Rules } from "./rule.js";

export type ClosestHolderGain = { rule: "holder_unlisted"; tool: string };

/** How a new holder falls short of one earlier holder. */
export interface Shortfall {
  holder: NodeModel;
  gains: (TermGain | ClosestHolderGain)[];
  /** How many findings that makes, with a bypass as one. */
  score: number;
}

/** Among holders with as many findings, one that shares what the node grants itself comes first. */
const TIE_BREAK = 0.5;
const MOST_TRIED = 100;
/** For so few new holders, finding out which are alike costs more than a search for each. */
const FEW_NODES = 2;

/** Finds the earlier holder to compare a new one with. */
export class ClosestHolderFinder {
  static readonly for = oncePerComparison((comparison) => new ClosestHolderFinder(comparison));

  readonly #comparison: Comparison;
  readonly #holders: EarlierHolders;
  readonly #byNode = new Map<NodeModel, Map<string, Shortfall | undefined>>();
  readonly #known = new Map<string, Shortfall | undefined>();

  private constructor(comparison: Comparison) {
    this.#comparison = comparison;
    this.#holders = comparison.earlierHolders;
  }

  /**
   * A holder that covers the node if there is one; else the one with the fewest findings, then the first in sort
   * order. It is undefined exactly when no reachable node held the tool.
   */
  closestTo(node: NodeModel, tool: string): Shortfall | undefined {
    const byTool = remember(this.#byNode, node, () => new Map());
    return remember(byTool, tool, () => this.#closestToItsLike(node, tool));
  }

  #closestToItsLike(node: NodeModel, tool: string): Shortfall | undefined {
    if (!this.#holders.tools.covers(tool)) return undefined;
    if (this.#byNode.size <= FEW_NODES) return this.#search(node, tool);
    const { after, marks, routes } = this.#comparison;
    const place = marks.isRoutine(tool) || routes().needsNoPass(node.id) ? null : node.id;
    // Nodes that agree in all of this have the same closest holder.
    const key = JSON.stringify([tool, place, after.approvalRequired.has(node.id)]) + termsKey(node, tool);
    return remember(this.#known, key, () => this.#search(node, tool));
  }

  /**
   * Whether a holder that passes `test` is as close to the node as the closest. Only notices ask, so it tries just the
   * likeliest: of very many holders, a miss is a notice too many.
   */
  hasAsClose(node: NodeModel, tool: string, test: (holder: NodeModel) => boolean): boolean {
    const closest = this.closestTo(node, tool);
    if (!closest || test(closest.holder)) return closest !== undefined;
    const isAsClose = (holder: NodeModel) =>
      this.#withApprovals(this.#inTerms(holder, node, tool), node, tool).score <= closest.score;
    let triesLeft = MOST_TRIED;
    for (const peers of this.#holders.alike(tool, node)) {
      if (peers.slice(0, triesLeft).some((holder) => test(holder) && isAsClose(holder))) return true;
      triesLeft -= peers.length;
      if (triesLeft <= 0) break;
    }
    return false;
  }

  #search(node: NodeModel, tool: string): Shortfall | undefined {
    let best: Shortfall | undefined;
    for (const peers of this.#holders.alike(tool, node)) {
      const { gains, score } = this.#inTerms(peers[0], node, tool);
      if (best && score > best.score) continue;
      for (const holder of peers) {
        const candidate = this.#withApprovals({ holder, gains, score }, node, tool);
        if (candidate.score === 0) return candidate;
        if (!best || isCloser(candidate, best)) best = candidate;
      }
    }
    return best;
  }

  #inTerms(holder: NodeModel, node: NodeModel, tool: string): Shortfall {
    const { parent, marks } = this.#comparison;
    const onlyReads = !node.acts && marks.isRoutine(tool);
    const gains = easierTerms(holder, node, tool, parent).filter((gain) => !(onlyReads && bindsOnlyActing(gain)));
    const findings = gains.filter((gain) => !parent.allows(policyPermissionOf(gain))).length;
    return { holder, gains, score: findings + (selfGranted(holder.terms, node.terms).length > 0 ? TIE_BREAK : 0) };
  }

  /**
   * The new holder must also need the earlier one's passes, unless the tool is routine, and be in `approval_required` if
   * that node is.
   */
  #withApprovals({ holder, gains, score }: Shortfall, node: NodeModel, tool: string): Shortfall {
    const { before, after, marks, routes } = this.#comparison;
    const isUnlisted = before.approvalRequired.has(holder.id) && !after.approvalRequired.has(node.id);
    const skipsPasses = !marks.isRoutine(tool) && routes().passesSkipped(holder.id, node.id) !== undefined;
    return {
      holder,
      gains: isUnlisted ? [...gains, { rule: "holder_unlisted", tool }] : gains,
      score: score + Number(isUnlisted) + Number(skipsPasses),
    };
  }
}

/** A level and a write list limit what a step does, and one that only reads does nothing with a routine tool. */
const bindsOnlyActing = (gain: TermGain) =>
  policyKindOf(gain) === "side_effect_level" || gain.rule.startsWith("write_list");

const isCloser = (one: Shortfall, other: Shortfall) =>
  (one.score - other.score || byCodePoint(one.holder.id, other.holder.id)) < 0;

const DIMENSIONS: Ask["kind"][] = [
  "capability",
  "workspace_root",
  "read_only_root",
  "side_effect_level",
  "recursion_limit",
];

/**
 * There is no gain exactly when an earlier holder covers a new one in all that bears on the tool. It is the comparison
 * of an existing node, with another node on the earlier side.
 */
export function easierTerms(holder: NodeModel, node: NodeModel, tool: string, parent: ParentCeiling): TermGain[] {
  spend(COST.holderTerms);
  const was = holder.terms;
  const is = node.terms;
  // A ceiling that allows the tool takes the holder's place in each dimension that it sets.
  const dimensions = DIMENSIONS.filter(
    (kind) => !(parent.hasLimit(kind) && parent.allows({ kind: "tool", value: tool })),
  );
  return [
    ...limitGains(was, is, dimensions),
    ...annotatedLimitsLost(holder, node, dimensions),
    ...constraintGains(was, is, new Patterns([tool])),
    ...definitionGains(holder.definitionOf(tool), node, tool),
    ...restrictionsGone(was, is, tool),
    ...permissionsAdded(was, is, tool),
    ...writeListGains(was, is),
    ...unrankedGains(was, is).filter((gain) => !isGrantLeftOut(gain)),
  ];
}

/** `external_roots` only grants, so a new holder need not repeat it. */
const isGrantLeftOut = (gain: TermGain) => isOmission(gain) && fieldOf(gain)[1] === "external_roots";

/** What a node grants itself beyond `reference`, whether or not it holds a tool. */
export const selfGranted = (reference: Terms, terms: Terms): TermGain[] => [
  ...permissionsAdded(reference, terms),
  ...unrankedGains(reference, terms).filter((gain) => !isOmission(gain)),
];

export const CLOSEST_HOLDER_RULES: Rules<ClosestHolderGain> = {
  holder_unlisted: {
    kind: "approval_required",
    explain: (gain) => ({
      sentence: { can: `use ${show(gain.tool)} without approval` },
      hint: "Add the node to policy.approval_required, as the earlier holder is.",
      identity: null,
      witness: null,
      path: pathIn(gain),
    }),
  },
};
