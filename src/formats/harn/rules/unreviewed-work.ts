// Work that an approver saw is still seen. If edit → review → deploy becomes review → edit → deploy, every route still
// has its approval, but nobody has looked at the edit.

import { NameSets, type NewFlows, newFlowsInto, OpenRoutes } from "../../../graph/flows.js";
import { type Link, leadingTo, ledToFrom, type Vertex } from "../../../graph/graph.js";
import { isReviewed } from "../../../graph/passes.js";
import { Upstream } from "../../../graph/upstream.js";
import { remember, sortedUnique } from "../../../util/collections.js";
import { EMPTY_SET, intersection, type SharedSet, union, without } from "../../../util/shared-set.js";
import { ParentCeiling } from "../../settings.js";
import type { Comparison, EarlierHolders } from "../comparison.js";
import type { BundleModel } from "../model/bundle.js";
import { type NodeModel, nodeAt } from "../model/node.js";
import { looserPolicy } from "./closest-holder.js";
import { actingInResult, heldToolsIn } from "./impact.js";
import { newFlows, type Rules, unreviewedText } from "./rule.js";

export type UnreviewedWorkGain = { rule: "work_unreviewed"; node: string } & NewFlows;

/**
 * The nodes at which a tool now follows another unreviewed, where it used to follow it only through a gate. Routes
 * through a node in `bypassed` are left out, since that has a finding already.
 */
export function unreviewedWork(comparison: Comparison, bypassed: ReadonlySet<string>): UnreviewedWorkGain[] {
  const { before, after } = comparison;
  const routes = comparison.approvalRoutes();
  if (!routes.hadGates()) return [];
  const open = new OpenRoutes(routes, { bypassed });
  const heldBy = heldToolsIn(before, after);
  const isActing = actingInResult(comparison);
  const actingToolsOf = (vertex: Vertex) => heldBy(vertex.node).filter((tool) => isActing(nodeAt(vertex), tool));
  const actsAtAll = (node: NodeModel) => heldBy(node).some((tool) => isActing(node, tool));
  // A node that does not act is at neither end of a flow, so its policies bear on none.
  const changed = open.changedAmong(comparison.withOtherPolicies.filter(actsAtAll));
  const holders = [...ledToFrom(changed, open.isOpen)].filter((vertex) => actsAtAll(nodeAt(vertex)));
  if (holders.length === 0) return [];

  // Only a tool from before a change can be newly followed.
  const sets = new NameSets([...leadingTo(changed, open.isOpen)].flatMap(actingToolsOf));
  const earlier = new EarlierFlows(comparison, (node) => sets.setOf(heldBy(node)));
  const upstream = new Upstream(open.isOpen, (vertex) => sets.setOf(actingToolsOf(vertex)));

  function newSourcesOf(vertex: Vertex, tool: string): SharedSet {
    const others = sets.otherThan(tool, upstream.before(vertex));
    return others === EMPTY_SET ? others : earlier.alwaysReviewed(others, nodeAt(vertex), tool);
  }

  // A node does not follow itself.
  const toolsOf = (source: Vertex, target: Vertex) => (source === target ? EMPTY_SET : upstream.ownOf(source));
  return upstream.inOrder(holders).flatMap((vertex): UnreviewedWorkGain[] => {
    const tools = sortedUnique(actingToolsOf(vertex));
    const followings = tools.map((tool) => ({
      tool,
      sources: newSourcesOf(vertex, tool),
    }));
    const flows = newFlowsInto(vertex, followings, { open, sets, toolsOf });
    return flows ? [{ rule: "work_unreviewed", node: vertex.id, ...flows }] : [];
  });
}

/** The tools that came before some holders: by any route, and by one that collects no gate's pass. */
interface Followed {
  atAll: SharedSet;
  unreviewed: SharedSet;
}

/** Which tool followed which in the earlier bundle, among the holders that act. */
class EarlierFlows {
  readonly #before: BundleModel;
  readonly #holders: EarlierHolders;
  readonly #byAnyRoute: Upstream;
  readonly #unreviewed: Upstream;
  readonly #byHolders = new Map<readonly NodeModel[], Followed>();

  constructor({ before, earlierHolders }: Comparison, toolsHeldBy: (node: NodeModel) => SharedSet) {
    const toolsOf = (vertex: Vertex) => (nodeAt(vertex).acts ? toolsHeldBy(nodeAt(vertex)) : EMPTY_SET);
    const runs = ({ from }: Link) => from !== undefined && before.graph.runs(from);
    this.#before = before;
    this.#holders = earlierHolders;
    this.#byAnyRoute = new Upstream(runs, toolsOf);
    this.#unreviewed = new Upstream((link) => runs(link) && !isReviewed(link, link.from), toolsOf);
  }

  /**
   * Those of `sources` that this tool used to follow, but only through a gate. Only earlier holders with limits as wide
   * as this node's count, if there are any: an unreviewed deploy to staging excuses none to production.
   */
  alwaysReviewed(sources: SharedSet, node: NodeModel, tool: string): SharedSet {
    // Most nodes are their own precedent, which settles it without a look at any other.
    const old = this.#before.graph.byId.get(node.id);
    const isOwnPrecedent =
      old && this.#before.graph.runs(old) && old.node.holds.covers(tool) && isPrecedent(nodeAt(old), node, tool);
    const suspects = isOwnPrecedent ? without(sources, this.#unreviewed.before(old)) : sources;
    return suspects === EMPTY_SET ? suspects : this.#reviewedForEveryPrecedent(suspects, node, tool);
  }

  #reviewedForEveryPrecedent(sources: SharedSet, node: NodeModel, tool: string): SharedSet {
    const ofAll = this.#followedBy(this.#holders.of(tool));
    let suspects = intersection(sources, ofAll.atAll);
    let followed: SharedSet | undefined;
    for (const peers of this.#holders.alike(tool, node)) {
      // No further holder could add a suspect, or excuse one.
      const isSettled =
        union(without(suspects, followed ?? EMPTY_SET), intersection(suspects, ofAll.unreviewed)) === EMPTY_SET;
      if (isSettled) return suspects;
      if (!isPrecedent(peers[0], node, tool)) continue;
      const { atAll, unreviewed } = this.#followedBy(peers);
      followed = union(followed ?? EMPTY_SET, atAll);
      suspects = without(suspects, unreviewed);
    }
    return followed === undefined ? without(suspects, ofAll.unreviewed) : intersection(suspects, followed);
  }

  #followedBy(holders: readonly NodeModel[]): Followed {
    return remember(this.#byHolders, holders, () => {
      const vertices = holders.filter(({ acts }) => acts).flatMap(({ id }) => this.#before.graph.byId.get(id) ?? []);
      return { atAll: this.#byAnyRoute.beforeAny(vertices), unreviewed: this.#unreviewed.beforeAny(vertices) };
    });
  }
}

const isPrecedent = (holder: NodeModel, node: NodeModel, tool: string) =>
  holder.acts && (holder === node || looserPolicy(holder, node, tool, ParentCeiling.NONE).length === 0);

export const UNREVIEWED_WORK_RULES: Rules<UnreviewedWorkGain> = {
  work_unreviewed: {
    kind: "unreviewed_work",
    explain: (gain, comparison) =>
      newFlows(
        gain,
        comparison,
        (earlier, later) => `use ${later} after ${earlier} ${unreviewedText(gain, comparison)}`,
      ),
  },
};
