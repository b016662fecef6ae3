import { sameMember } from "../json/spelling.js";
import type { BundleModel } from "../model/bundle.js";
import { Graph } from "../model/graph.js";
import { Marks } from "../model/marks.js";
import { type NodeModel, POLICY_FIELDS } from "../model/node.js";
import { lazy, remember } from "../support/collections.js";
import { isBlank } from "../support/values.js";
import { EarlierHolders } from "./holders/earlier.js";
import { ParentCeiling } from "./parent-ceiling.js";
import { alignedWith } from "./renames/aligned.js";
import { type NewIds, renamedNodes } from "./renames/renames.js";
import { Routes } from "./routes/routes.js";
import { isRoutineStepIn } from "./routes/routine-steps.js";

/** What became of the bundle's file, which its content cannot say. */
export interface FileHistory {
  /** The result has no earlier version, and the earlier bundle is an empty stand-in. */
  isNewBundle?: boolean;
  /** The file is gone, and the result is an empty stand-in. */
  isDeleted?: boolean;
  /** Its new path, if no later change to it would be checked there. */
  movedOutTo?: string;
}

interface Circumstances extends FileHistory {
  parent?: ParentCeiling;
  marks?: Marks;
  /** Under their earlier ids. The default is what the marks say. */
  protectedIds?: readonly string[];
  /** The two already use the same names. */
  isAligned?: boolean;
}

interface NodePair {
  was: NodeModel;
  is: NodeModel;
}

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
  readonly marks: Marks;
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
  /** What `oncePerComparison` has worked out. */
  readonly known = new Map<unknown, unknown>();
  /** The same change undone. What that gains, this one gives up. */
  readonly reversed = lazy(() => {
    const { before, after, marks, protectedSteps } = this;
    return new Comparison(after, before, { marks, protectedIds: [...protectedSteps], isAligned: true });
  });

  constructor(original: BundleModel, after: BundleModel, circumstances: Circumstances = {}) {
    const { parent = ParentCeiling.NONE, marks = Marks.NONE, isNewBundle = false, isAligned = false } = circumstances;
    // Another id sheds no protection. A blank one is free to fill in, so there the new one counts.
    const { protectedIds = marks.protectedIn(isBlank(original.spec.id) ? after.spec.id : original.spec.id) } =
      circumstances;
    const newIds: NewIds = isAligned ? new Map() : renamedNodes(original, after);
    this.original = original;
    this.before = isAligned ? original : alignedWith(after, original, newIds);
    this.after = after;
    this.earlierHolders = new EarlierHolders(this.before);
    this.earlierIds = new Map([...newIds].map(([id, newId]) => [newId, id]));
    this.parent = parent;
    this.marks = marks;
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

  /** Whether a node is a routine step in both bundles. */
  readonly isRoutine = (id: string): boolean =>
    isRoutineStepIn(this.after, id, this.marks) && isRoutineStepIn(this.before, id, this.marks);

  get touched(): NodeModel[] {
    return [...this.kept.map(({ is }) => is), ...this.added];
  }

  /** The new nodes, and those whose tools or terms may differ. */
  get withOtherPolicies(): NodeModel[] {
    const sharesWorkflow = this.before.sharedTerms === this.after.sharedTerms;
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

/** For what several analyses need. A WeakMap would do, but keeping every request in one cost a tenth of the time. */
export function oncePerComparison<Value>(make: (comparison: Comparison) => Value): (comparison: Comparison) => Value {
  return (comparison) => remember(comparison.known, make, () => make(comparison)) as Value;
}
