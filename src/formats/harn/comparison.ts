// The pair of bundles that every rule is given, with what several rules need worked out once.

import { Graph } from "../../graph/graph.js";
import { covers, isExact, Patterns } from "../../graph/patterns.js";
import { Routes } from "../../graph/routes.js";
import { groupBy, lazy, remember } from "../../util/collections.js";
import { canonical } from "../../util/json/print.js";
import { sameMember } from "../../util/json/spelling.js";
import { COST, memoized, spend } from "../../util/limits.js";
import { isBlank, type Path } from "../../util/values.js";
import type { FileHistory } from "../format.js";
import { ParentCeiling, ToolLabels } from "../settings.js";
import { type BundleModel, pathOfLink } from "./model/bundle.js";
import { type NodeModel, POLICY_FIELDS, runsCommands } from "./model/node.js";
import { ownAnnotations } from "./model/tools.js";
import { ANY_LOST_EDGE } from "./patch/draft.js";
import { alignedWith, type NewIds, renamedNodes } from "./renames.js";

interface Circumstances extends FileHistory {
  parent?: ParentCeiling;
  labels?: ToolLabels;
  /** Under their earlier ids. The default is what the operator protects in this bundle. */
  protectedIds?: readonly string[];
  /** The two already use the same names. */
  isAligned?: boolean;
}

interface NodePair {
  was: NodeModel;
  is: NodeModel;
}

export const newlyReachableIn = ({ newlyReachable }: Routes): ReadonlySet<NodeModel> =>
  newlyReachable as Set<NodeModel>;

/** Two bundles under comparison. */
export class Comparison {
  /** The earlier bundle as it was written. */
  readonly original: BundleModel;
  /** The same, with whatever was renamed under its new id. This is what the rules compare. */
  readonly before: BundleModel;
  readonly after: BundleModel;
  /** The earlier id of each renamed node, by its new one. */
  readonly earlierIds: ReadonlyMap<string, string>;
  readonly parent: ParentCeiling;
  readonly labels: ToolLabels;
  /** The earlier nodes that the operator protects, under their new ids. */
  readonly protectedSteps: ReadonlySet<string>;
  /** The protected ids that name no earlier node, and so protect nothing. A new bundle's own nodes count. */
  readonly unknownSteps: readonly string[];
  readonly isNewBundle: boolean;
  readonly movedOutTo: string | undefined;
  readonly added: NodeModel[] = [];
  /** The existing nodes that may differ. All others are the same object on both sides. */
  readonly kept: NodePair[] = [];
  /** The routes on which only a real gate gives a pass. */
  readonly approvalRoutes = lazy(() => new Routes(this.before.graph, this.after.graph, { isRoutine: this.isRoutine }));
  /** The routes on which a protected step gives one too. */
  readonly routes = lazy(() => {
    const { before, after, protectedSteps, isRoutine } = this;
    if (protectedSteps.size === 0) return this.approvalRoutes();
    return new Routes(new Graph(before, { protectedSteps }), new Graph(after, { protectedSteps }), { isRoutine });
  });
  readonly earlierHolders: EarlierHolders;

  /** The same change undone. What that gains, this one gives up. */
  readonly reversed = lazy(() => {
    const { before, after, labels, protectedSteps } = this;
    return new Comparison(after, before, { labels, protectedIds: [...protectedSteps], isAligned: true });
  });

  constructor(original: BundleModel, after: BundleModel, circumstances: Circumstances = {}) {
    const { parent = ParentCeiling.NONE, labels = ToolLabels.NONE, isNewBundle = false, isAligned } = circumstances;
    // Another id sheds no protection. A blank one is free to fill in, so there the new one counts.
    const { protectedIds = labels.protectedIn(isBlank(original.spec.id) ? after.spec.id : original.spec.id) } =
      circumstances;
    const newIds: NewIds = isAligned ? new Map() : renamedNodes(original, after);
    this.original = original;
    this.before = isAligned ? original : alignedWith(after, original, newIds);
    this.after = after;
    this.earlierHolders = new EarlierHolders(this.before);
    this.earlierIds = new Map([...newIds].map(([id, newId]) => [newId, id]));
    this.parent = parent;
    this.labels = labels;
    this.protectedSteps = new Set(protectedIds.filter((id) => original.node(id)).map((id) => newIds.get(id) ?? id));
    this.unknownSteps = protectedIds.filter((id) => !(isNewBundle ? after : original).node(id));
    this.isNewBundle = isNewBundle;
    this.movedOutTo = circumstances.movedOutTo;
    for (const is of after.nodes) {
      const was = this.before.node(is.id);
      if (!was) this.added.push(is);
      else if (was !== is) this.kept.push({ was, is });
    }
  }

  /** The existing nodes that no run could reach before, and one can now. */
  get newlyReachable(): ReadonlySet<NodeModel> {
    return newlyReachableIn(this.routes());
  }

  /** For such a node, the place of the edge or start that leads to it. With none, a join lost an input to wait for. */
  reachedBy(id: string): Path | undefined {
    const node = this.after.node(id);
    if (!node || !this.newlyReachable.has(node)) return undefined;
    const link = this.routes().lastAddedLinkTo(id);
    return link ? pathOfLink(link) : ANY_LOST_EDGE;
  }

  /** Whether a node is a routine step in both bundles. */
  readonly isRoutine = (id: string): boolean =>
    isRoutineStepIn(this.after, id, this.labels) && isRoutineStepIn(this.before, id, this.labels);

  get touched(): NodeModel[] {
    return [...this.kept.map(({ is }) => is), ...this.added];
  }

  /** The new nodes, and those whose tools or policies may differ. */
  get withOtherPolicies(): NodeModel[] {
    const sharesWorkflow = this.before.sharedPolicy === this.after.sharedPolicy;
    const differs = ({ was, is }: NodePair) =>
      !sharesWorkflow || POLICY_FIELDS.some((field) => !sameMember(was.spec, is.spec, field));
    return [...this.kept.filter(differs).map(({ is }) => is), ...this.added];
  }

  /** The existing nodes that may differ, or whose id or capsule may. */
  readonly maybeReworded = lazy((): NodePair[] => {
    const { before, after } = this;
    const hasSameCapsules = before.spec.prompt_capsules === after.spec.prompt_capsules;
    const withCapsules = hasSameCapsules
      ? []
      : [...before.capsules, ...after.capsules].map(([, { node_id }]) => node_id ?? "");
    const ids = new Set([...this.kept.map(({ is }) => is.id), ...this.earlierIds.keys(), ...withCapsules]);
    const pairs = [...ids].map((id) => ({ was: before.node(id), is: after.node(id) }));
    return pairs.filter((pair): pair is NodePair => pair.was !== undefined && pair.is !== undefined);
  });

  get removed(): NodeModel[] {
    const { before, after, added } = this;
    return before.nodes.length + added.length === after.nodes.length
      ? []
      : before.nodes.filter(({ id }) => !after.node(id));
  }
}

/** The node holds only routine tools, and neither steers the run, runs a command nor needs approval. */
export function isRoutineStepIn(bundle: BundleModel, id: string, labels: ToolLabels): boolean {
  const node = labels.routine.isEmpty ? undefined : bundle.node(id);
  if (!node || !labels.holdsOnlyRoutine(node) || node.tools.unreadable.length > 0) return false;
  const steers = node.isGate || node.kind === "condition" || node.kind === "join";
  return !steers && !bundle.approvalRequired.has(id) && !runsCommands(node);
}

/** Holders with the same policy for a tool, in sort order. */
type Peers = [NodeModel, ...NodeModel[]];

/** The same for two nodes that set the same policy for a tool. */
export function policyKey({ spec, tools }: NodeModel, tool: string): string {
  const { tools: _list, ...limits } = spec.capability_policy ?? {};
  const annotated = tools.list.flatMap((each) => ownAnnotations(each).map((annotations) => [each.name, annotations]));
  const key = canonical([limits, spec.approval_policy ?? {}, tools.definitionsOf(tool), annotated]);
  spend(COST.match + key.length);
  return key;
}

/** Who held which tool, among the nodes that a run could reach. */
export class EarlierHolders {
  readonly #bundle: BundleModel;
  readonly #holders = new Map<string, readonly NodeModel[]>();
  readonly #groups = new Map<string, Map<string, NodeModel[]>>();

  constructor(bundle: BundleModel) {
    this.#bundle = bundle;
  }

  get tools(): Patterns {
    return this.#bundle.holders.tools;
  }

  of(tool: string): readonly NodeModel[] {
    return remember(this.#holders, tool, () => {
      const lists = this.#listsFor(tool);
      const holders = lists.length === 1 ? (lists[0] as Peers) : lists.flat();
      spend(holders.length);
      return holders;
    });
  }

  #listsFor(tool: string): Peers[] {
    return this.tools.covering(tool).map((name) => this.#bundle.holders.byTool.get(name) as Peers);
  }

  /** Every holder of a tool, likeliest to cover `node` first, so that most searches never pay for the rest. */
  *alike(tool: string, node: NodeModel): Generator<Peers> {
    for (const [first] of this.#listsFor(tool)) yield [first];
    const groups = remember(this.#groups, tool, () => groupBy(this.of(tool), (holder) => policyKey(holder, tool)));
    const twins = groups.get(policyKey(node, tool));
    if (twins) yield twins as Peers;
    for (const group of groups.values()) {
      spend(COST.match);
      if (group !== twins) yield group as Peers;
    }
  }
}

/** A node, and the tools that it holds newly. */
interface NewHolder {
  node: NodeModel;
  tools: string[];
  /** It is new, or nothing could reach it before. Then it holds all of its tools newly, and may hold none. */
  isNewlyRun: boolean;
}

/** Every node that holds a tool which it did not, and every node that is new or newly reachable. */
export const newHoldersOf = memoized(
  ({ added, kept, newlyReachable, earlierHolders: earlier }: Comparison): NewHolder[] => {
    const arrival = (node: NodeModel) => ({ node, tools: newToolsOf(node, Patterns.NONE, earlier), isNewlyRun: true });
    const others = kept
      .filter(({ is }) => !newlyReachable.has(is))
      .map(({ was, is }) => ({ node: is, tools: newToolsOf(is, was.holds, earlier), isNewlyRun: false }));
    return [...[...added, ...newlyReachable].map(arrival), ...others.filter(({ tools }) => tools.length > 0)];
  },
);

/** What it holds and `held` does not cover. Holding a pattern is holding each earlier tool that it takes in. */
function newToolsOf(node: NodeModel, held: Patterns, holders: EarlierHolders): string[] {
  const isNew = (tool: string) => !held.covers(tool);
  return node.holds.all.filter(isNew).flatMap((named) => {
    const takenIn = isExact(named) ? [] : holders.tools.overlapping(named);
    return [named, ...takenIn.filter((tool) => !covers(tool, named) && isNew(tool))];
  });
}
