import { canonical } from "../json/canonical.js";
import { annotationEntries, type NodeModel } from "../model/node.js";
import { covers, isExact, Patterns } from "../model/patterns.js";
import type { Ask } from "../model/scope.js";
import { hasLimit } from "../model/scope.js";
import type { Terms } from "../model/terms.js";
import { spend } from "../support/budget.js";
import { lazy, remember } from "../support/collections.js";
import { COST } from "../support/costs.js";
import { byCodePoint } from "../support/order.js";
import { show } from "../support/words.js";
import { permissionsAdded, restrictionsGone, writeListGains } from "./approvals.js";
import type { Change } from "./change.js";
import { EarlierHolders, type Peers, termsKey } from "./earlier-holders.js";
import { amended, type Gain, gainOf, on } from "./gain.js";
import { constraintGains, limitGains, unrankedGains } from "./limits.js";
import { objectOf, redefinition, toolPath } from "./nodes.js";
import { opaqueOnArrival } from "./opaque.js";

// The third promise: whoever newly holds a tool holds it under the limits and approvals of a node that already did.

const PLACES: Ask["kind"][] = ["capability", "workspace_root", "read_only_root"];
const DIMENSIONS: Ask["kind"][] = [...PLACES, "side_effect_level", "recursion_limit"];

/** How a new holder falls short of one earlier holder. */
interface Shortfall {
  holder: NodeModel;
  gains: Gain[];
  score: number;
}

export function newHolderGains(change: Change): Gain[] {
  const { added, kept } = change;
  const { woken, lastAddedLinks } = change.routes();
  const comparer = new HolderComparer(change);
  const arrivals = [...added, ...woken].flatMap((node) => {
    const { gains, precedents } = comparer.newTools(node, Patterns.NONE);
    const waker = woken.has(node) ? lastAddedLinks().get(node.id) : undefined;
    return [...gains, ...opaqueOnArrival(node), ...sharedWithNone(change, node, precedents)].map((gain) =>
      amended(on(node, gain), { causes: waker && [waker] }),
    );
  });
  const others = kept.flatMap(({ was, is }) =>
    woken.has(is) ? [] : comparer.newTools(is, was.holds).gains.map((gain) => on(is, gain)),
  );
  return [...arrivals, ...others];
}

class HolderComparer {
  readonly #change: Change;
  readonly #holders: () => EarlierHolders;
  readonly #closest = new Map<string, Shortfall>();

  constructor(change: Change) {
    this.#change = change;
    this.#holders = lazy(() => new EarlierHolders(change.before));
  }

  /** Judges each tool that the node holds and `held` does not cover. `precedents` are the holders it was compared with. */
  newTools(node: NodeModel, held: Patterns): { gains: Gain[]; precedents: NodeModel[] } {
    const gains: Gain[] = [];
    const precedents: NodeModel[] = [];
    for (const named of node.holds.all.filter((tool) => !held.covers(tool))) {
      // Holding a pattern is holding each earlier tool that it takes in.
      const overlapping = isExact(named) ? [] : this.#holders().tools.overlapping(named);
      for (const tool of [named, ...overlapping.filter((each) => !covers(each, named) && !held.covers(each))]) {
        if (!this.#holders().tools.covers(tool)) {
          gains.push(...firstHolderGains(this.#change, node, tool));
          continue;
        }
        const { holder, gains: ofTerms } = this.#closestHolder(node, tool);
        const bypass = this.#change.routes().skippedPassesOf(holder.id, node.id)?.(tool) ?? [];
        for (const gain of ofTerms.concat(bypass)) gains.push(amended(gain, { tools: [tool], like: holder.id }));
        precedents.push(holder);
      }
    }
    return { gains, precedents };
  }

  #closestHolder(node: NodeModel, tool: string): Shortfall {
    const { after, routes } = this.#change;
    // Nodes that agree in all of this have the same closest holder.
    const place = routes().needsNoPass(node.id) ? null : node.id;
    const key = canonical([
      tool,
      termsKey(node, tool),
      toolPath(node, tool),
      place,
      after.approvalRequired.has(node.id),
    ]);
    return remember(this.#closest, key, () => closestOf(this.#change, node, tool, this.#holders().alike(tool, node)));
  }
}

/** The holder with the fewest findings, then the first in sort order. Those in one group have the same terms. */
function closestOf(change: Change, node: NodeModel, tool: string, groups: Iterable<Peers>): Shortfall {
  const { before, after, parent, routes } = change;
  let best: Shortfall | undefined;
  for (const group of groups) {
    const ofTerms = easierTerms(change, group[0], node, tool);
    // Among equals, prefer a holder that shares what the node grants itself.
    const tieBreak = selfGranted(group[0].terms, node.terms).length > 0 ? 0.5 : 0;
    const base = ofTerms.filter(({ ask }) => !parent.allows(ask)).length + tieBreak;
    for (const holder of best && base > best.score ? [] : group) {
      spend(COST.match);
      const unlisted = before.approvalRequired.has(holder.id) && !after.approvalRequired.has(node.id);
      const score = base + Number(unlisted) + Number(routes().skippedPassesOf(holder.id, node.id) !== undefined);
      if (best && (best.score - score || byCodePoint(best.holder.id, holder.id)) <= 0) continue;
      best = { holder, score, gains: unlisted ? [...ofTerms, outsideApprovalRequired(tool)] : ofTerms };
      if (score === 0) return best;
    }
  }
  return best as Shortfall;
}

function outsideApprovalRequired(tool: string): Gain {
  const hint = "Add the node to policy.approval_required, as the earlier holder is.";
  return { kind: "approval_required", ability: `use ${show(tool)} without approval`, what: null, path: [], hint };
}

/** The comparison of an existing node with itself, with an earlier holder on the earlier side. */
function easierTerms({ parent }: Change, holder: NodeModel, node: NodeModel, tool: string): Gain[] {
  spend(COST.holderTerms);
  const was = holder.terms;
  const is = node.terms;
  const leftToCeiling = (kind: Ask["kind"]) => parent.hasLimit(kind) && parent.allows({ kind: "tool", value: tool });
  const isPureGrantLeftOut = ({ path, isOmission }: Gain) => isOmission && path[1] === "external_roots";
  return [
    ...limitGains(
      was,
      is,
      DIMENSIONS.filter((kind) => !leftToCeiling(kind)),
    ),
    ...constraintGains(was, is, new Patterns([tool])),
    ...definitionGains(holder.definitionOf(tool), node, tool, holder),
    ...restrictionsGone(was, is, tool),
    ...permissionsAdded(was, is, tool),
    ...writeListGains(was, is),
    ...unrankedGains(was, is).filter((gain) => !isPureGrantLeftOut(gain)),
  ];
}

function definitionGains(earlier: string[], node: NodeModel, tool: string, holder?: NodeModel): Gain[] {
  const definition = node.definitionOf(tool);
  if (canonical(earlier) === canonical(definition)) return [];
  return [
    { ...redefinition(tool, toolPath(node, tool), definition), from: objectOf(holder, tool), to: objectOf(node, tool) },
  ];
}

/** No reachable node held the tool. */
function firstHolderGains({ before }: Change, node: NodeModel, tool: string): Gain[] {
  const shared = before.sharedTerms;
  const ofTool = before.toolPolicy.isGranted(tool)
    ? definitionGains(annotationEntries(shared, tool), node, tool)
    : [gainOf({ kind: "tool", value: tool }, toolPath(node, tool))];
  const ofTerms = [
    ...limitGains(
      shared,
      node.terms,
      PLACES.filter((kind) => hasLimit(shared, kind)),
    ),
    ...writeListGains(shared, node.terms),
  ];
  return [...ofTool, ...ofTerms.map((gain) => amended(gain, { tools: [tool] }))];
}

/** What a node grants itself, whether or not it holds a tool. */
const selfGranted = (reference: Terms, terms: Terms): Gain[] => [
  ...permissionsAdded(reference, terms),
  ...unrankedGains(reference, terms).filter(({ isOmission }) => !isOmission),
];

function sharedWithNone({ before, after }: Change, node: NodeModel, precedents: NodeModel[]): Gain[] {
  // What it merely inherits from the result's workflow is reported there.
  const own = selfGranted(after.sharedTerms, node.terms);
  if (own.length === 0) return own;
  const identity = ({ kind, what }: Gain) => canonical([kind, what]);
  const references = new Set([before.sharedTerms, ...precedents.map(({ terms }) => terms)]);
  const unshared = [...references].map((terms) => new Set(selfGranted(terms, node.terms).map(identity)));
  return own.filter((gain) => unshared.every((identities) => identities.has(identity(gain))));
}
