import type { BundleModel } from "../../model/bundle.js";
import type { Link, Vertex } from "../../model/graph.js";
import type { NodeModel } from "../../model/node.js";
import { remember } from "../../support/collections.js";
import { EMPTY_SET, intersection, type SharedSet, union, without } from "../../support/shared-set.js";
import type { Comparison } from "../comparison.js";
import type { EarlierHolders } from "../holders/earlier.js";
import { easierTerms } from "../holders/terms.js";
import { ParentCeiling } from "../parent-ceiling.js";
import { isReviewed } from "../routes/passes.js";
import { Upstream } from "./upstream.js";

/** The tools that came before some holders: by any route, and by one that collects no gate's pass. */
interface Followed {
  atAll: SharedSet;
  unreviewed: SharedSet;
}

/** Which tool followed which in the earlier bundle, among the holders that act. */
export class EarlierFlows {
  readonly #before: BundleModel;
  readonly #holders: EarlierHolders;
  readonly #byAnyRoute: Upstream;
  readonly #unreviewed: Upstream;
  readonly #byHolders = new Map<readonly NodeModel[], Followed>();

  constructor({ before, earlierHolders }: Comparison, toolsHeldBy: (node: NodeModel) => SharedSet) {
    const toolsOf = ({ node }: Vertex) => (node.acts ? toolsHeldBy(node) : EMPTY_SET);
    const runs = ({ from }: Link) => from !== undefined && before.graph.runs(from);
    this.#before = before;
    this.#holders = earlierHolders;
    this.#byAnyRoute = new Upstream(runs, toolsOf);
    this.#unreviewed = new Upstream((link) => runs(link) && !isReviewed(link, link.from), toolsOf);
  }

  /**
   * Those of `sources` that the tool followed, and never unreviewed. Of its earlier holders only those count whose limits
   * cover this node's, if any do: a deploy to staging excuses none to production.
   */
  alwaysReviewed(sources: SharedSet, node: NodeModel, tool: string): SharedSet {
    // Most nodes are their own precedent, which settles it without a look at any other.
    const old = this.#before.graph.byId.get(node.id);
    const isOwnPrecedent =
      old && this.#before.graph.runs(old) && old.node.holds.covers(tool) && isPrecedent(old.node, node, tool);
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
      return {
        atAll: this.#byAnyRoute.beforeAny(vertices),
        unreviewed: this.#unreviewed.beforeAny(vertices),
      };
    });
  }
}

const isPrecedent = (holder: NodeModel, node: NodeModel, tool: string) =>
  holder.acts && (holder === node || easierTerms(holder, node, tool, ParentCeiling.NONE).length === 0);
