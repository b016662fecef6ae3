// Finds the earlier holder of a tool that a new holder is most like, and says how the new one falls short of it.

import { Patterns } from "../../../graph/patterns.js";
import { byCodePoint, remember } from "../../../util/collections.js";
import { COST, memoized, spend } from "../../../util/limits.js";
import { show } from "../../../util/text.js";
import type { Permission } from "../../permissions.js";
import type { ParentCeiling } from "../../settings.js";
import { type Comparison, type EarlierHolders, policyKey } from "../comparison.js";
import type { EffectivePolicy } from "../model/effective-policy.js";
import type { NodeModel } from "../model/node.js";
import {
  fieldOf,
  isOmission,
  type PolicyGain,
  permissionsAdded,
  policyKindOf,
  policyPermissionOf,
  restrictionsGone,
} from "./policies/index.js";
import { annotatedLimitsLost, limitGains } from "./policies/limits.js";
import { unrankedGains } from "./policies/other-fields.js";
import { constraintGains, definitionGains } from "./policies/tools.js";
import { writeListGains } from "./policies/write-list.js";
import type { Rules } from "./rule.js";

export type ClosestHolderGain = { rule: "holder_unlisted"; tool: string };

/** How a new holder falls short of one earlier holder. */
export interface Shortfall {
  holder: NodeModel;
  gains: (PolicyGain | ClosestHolderGain)[];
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
  static readonly for = memoized((comparison: Comparison) => new ClosestHolderFinder(comparison));

  readonly #comparison: Comparison;
  readonly #holders: EarlierHolders;
  readonly #byNode = new Map<NodeModel, Map<string, Shortfall | undefined>>();
  readonly #known = new Map<string, Shortfall | undefined>();

  private constructor(comparison: Comparison) {
    this.#comparison = comparison;
    this.#holders = comparison.earlierHolders;
  }

  /**
   * An earlier holder whose policy is no tighter than the node's, if there is one. Else the one that gives the fewest
   * findings, then the first in sort order. Undefined if no reachable node held the tool.
   */
  closestTo(node: NodeModel, tool: string): Shortfall | undefined {
    const byTool = remember(this.#byNode, node, () => new Map());
    return remember(byTool, tool, () => this.#closestToItsLike(node, tool));
  }

  #closestToItsLike(node: NodeModel, tool: string): Shortfall | undefined {
    if (!this.#holders.tools.covers(tool)) return undefined;
    if (this.#byNode.size <= FEW_NODES) return this.#search(node, tool);
    const { after, labels, routes } = this.#comparison;
    const place = labels.isRoutine(tool) || routes().needsNoPass(node.id) ? null : node.id;
    // Nodes that agree in all of this have the same closest holder.
    const key = JSON.stringify([tool, place, after.approvalRequired.has(node.id)]) + policyKey(node, tool);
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
      this.#withApprovals(this.#inPolicyAlone(holder, node, tool), node, tool).score <= closest.score;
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
      const { gains, score } = this.#inPolicyAlone(peers[0], node, tool);
      if (best && score > best.score) continue;
      for (const holder of peers) {
        const candidate = this.#withApprovals({ holder, gains, score }, node, tool);
        if (candidate.score === 0) return candidate;
        if (!best || isCloser(candidate, best)) best = candidate;
      }
    }
    return best;
  }

  #inPolicyAlone(holder: NodeModel, node: NodeModel, tool: string): Shortfall {
    const { parent, labels } = this.#comparison;
    const onlyReads = !node.acts && labels.isRoutine(tool);
    const gains = looserPolicy(holder, node, tool, parent).filter((gain) => !(onlyReads && bindsOnlyActing(gain)));
    const findings = gains.filter((gain) => !parent.allows(policyPermissionOf(gain))).length;
    return { holder, gains, score: findings + (selfGranted(holder.policy, node.policy).length > 0 ? TIE_BREAK : 0) };
  }

  /**
   * The new holder must also need the earlier one's passes, unless the tool is routine, and be in `approval_required`
   * if that node is.
   */
  #withApprovals({ holder, gains, score }: Shortfall, node: NodeModel, tool: string): Shortfall {
    const { before, after, labels, routes } = this.#comparison;
    const isUnlisted = before.approvalRequired.has(holder.id) && !after.approvalRequired.has(node.id);
    const skipsPasses = !labels.isRoutine(tool) && routes().passesSkipped(holder.id, node.id) !== undefined;
    const total = score + Number(isUnlisted) + Number(skipsPasses);
    return { holder, gains: isUnlisted ? [...gains, { rule: "holder_unlisted", tool }] : gains, score: total };
  }
}

/** A level and a write list limit what a step does, and one that only reads does nothing with a routine tool. */
const bindsOnlyActing = (gain: PolicyGain) =>
  policyKindOf(gain) === "side_effect_level" || gain.rule.startsWith("write_list");

const isCloser = (one: Shortfall, other: Shortfall) =>
  (one.score - other.score || byCodePoint(one.holder.id, other.holder.id)) < 0;

const DIMENSIONS: Permission["kind"][] = [
  "capability",
  "workspace_root",
  "read_only_root",
  "side_effect_level",
  "recursion_limit",
];

/**
 * The ways in which a new holder's policy is looser than an earlier holder's, as far as they bear on this tool. It is
 * the comparison of a node with its old self, with another node on the earlier side.
 */
export function looserPolicy(holder: NodeModel, node: NodeModel, tool: string, parent: ParentCeiling): PolicyGain[] {
  spend(COST.holderPolicy);
  const was = holder.policy;
  const is = node.policy;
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
const isGrantLeftOut = (gain: PolicyGain) => isOmission(gain) && fieldOf(gain)[1] === "external_roots";

/** What a node grants itself beyond `reference`, whether or not it holds a tool. */
export const selfGranted = (reference: EffectivePolicy, policy: EffectivePolicy): PolicyGain[] => [
  ...permissionsAdded(reference, policy),
  ...unrankedGains(reference, policy).filter((gain) => !isOmission(gain)),
];

export const CLOSEST_HOLDER_RULES: Rules<ClosestHolderGain> = {
  holder_unlisted: {
    kind: "approval_required",
    explain: (gain) => ({
      sentence: { can: `use ${show(gain.tool)} without approval` },
      hint: "Add the node to policy.approval_required, as the node that had the tool is.",
      identity: null,
    }),
  },
};
