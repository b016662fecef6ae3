// No new work comes between an approval and the step that it approves. In draft → review → send, "rewrite the mail" may
// go before `review`, and not after it.

import { Between, NameSets, OpenRoutes, type SomeOf } from "../../../graph/flows.js";
import { type Link, leadingTo, ledToFrom, type Vertex } from "../../../graph/graph.js";
import { EMPTY_SET, intersection, type SharedSet, union, without } from "../../../util/shared-set.js";
import { show, showAll } from "../../../util/text.js";
import type { Comparison } from "../comparison.js";
import { FROZEN } from "../fingerprints.js";
import { pathOfLink } from "../model/bundle.js";
import { nodeAt, POLICY_FIELDS } from "../model/node.js";
import { isModelStep } from "../model/text.js";
import { ANY_LOST_EDGE } from "../patch/draft.js";
import { actingInResult, approvedSteps, highImpactSteps } from "./impact.js";
import { pathIn, type Rules, showSome } from "./rule.js";
import type { UnreviewedWorkGain } from "./unreviewed-work.js";

export type LateWorkGain = {
  rule: "work_after_approval";
  node: string;
  tools: string[];
  work: SomeOf;
  checksum: string;
  addedLinks: Link[];
};

const MOST_NAMED = 3;

/**
 * The approved steps that a model step, or a step that acts, newly lies ahead of and behind their gate. What another
 * finding says already is left out.
 */
export function lateWork(
  comparison: Comparison,
  bypassed: ReadonlySet<string>,
  unreviewed: readonly UnreviewedWorkGain[],
): LateWorkGain[] {
  const { before, after, labels, maybeReworded } = comparison;
  const routes = comparison.approvalRoutes();
  if (!routes.hadGates()) return [];
  const approved = approvedSteps(comparison);
  const isActing = actingInResult(comparison);
  const isModel = (vertex: Vertex) => isModelStep({ bundle: after, node: nodeAt(vertex) });
  const acts = (vertex: Vertex) =>
    nodeAt(vertex).isNotification
      ? highImpactSteps(comparison).toolsOf(vertex).length > 0
      : vertex.node.holds.all.some((tool) => isActing(nodeAt(vertex), tool));
  const acted = ({ node }: Vertex) => node.doesWork && !labels.holdsOnlyRoutine(node);
  // An approved step that is given a prompt has a finding of its own.
  const isApproved = (vertex: Vertex) => approved.had(vertex.node) && approved.toolsOf(vertex).length > 0;
  const didAsMuch = (old: Vertex, vertex: Vertex) =>
    (!isModel(vertex) || isModelStep({ bundle: before, node: nodeAt(old) }) || isApproved(vertex)) &&
    (!acts(vertex) || acted(old));

  const edited = maybeReworded().map(({ is }) => after.graph.byId.get(is.id) as Vertex);
  const doesMore = (vertex: Vertex) => !didAsMuch(routes.earlier(vertex) as Vertex, vertex);
  const holdsMore = (vertex: Vertex) =>
    vertex.node.holds.all.some((tool) => !before.node(vertex.id)?.holds.covers(tool));
  const changed = [...routes.enteredAnew(), ...edited.filter((vertex) => doesMore(vertex) || holdsMore(vertex))];
  if (changed.length === 0) return [];
  const is = (vertex: Vertex) => isModel(vertex) || acts(vertex);
  const { stretches, sets } = stretchesOf(comparison, { changed, is, was: didAsMuch });

  const flows = new Map(unreviewed.map((gain) => [gain.node, gain]));
  const open = new OpenRoutes(routes);
  return stretches.flatMap(({ step, tools, is, was }): LateWorkGain[] => {
    const late = without(is, was);
    if (late === EMPTY_SET || bypassed.has(step.id)) return [];
    const work = { some: sets.firstOf(late, MOST_NAMED), count: Number(sets.countOf(late)) };
    const followed = flows.get(step.id)?.firstSources.some ?? [];
    const isTold = (id: string) => followed.some((tool) => after.node(id)?.holds.covers(tool));
    if (work.count === work.some.length && work.some.every(isTold)) return [];
    const checksum = sets.checksumOf(late).toString(16);
    const first = after.graph.byId.get(work.some[0] ?? "") as Vertex;
    const addedLinks = open.addedNear(first, step);
    return [{ rule: "work_after_approval", node: step.id, tools, work, checksum, addedLinks }];
  });
}

// A node lies between a gate and a step if a run goes from the gate's pass through it to the step, and collects no
// further pass. In gate → polish → send → log → send, polish does. log does not: the run got to send before it.

/** An approved step, and the nodes of interest that lie between it and a gate, now and in the earlier bundle. */
interface StepStretch {
  step: Vertex;
  tools: string[];
  is: SharedSet;
  was: SharedSet;
}

interface Interest {
  /** Only the steps that these nodes lead to are looked at. */
  changed: readonly Vertex[];
  /** Whether a node of the result is of interest. */
  is: (vertex: Vertex) => boolean;
  /** Whether such a node's earlier place counts. */
  was: (old: Vertex, vertex: Vertex) => boolean;
}

/** A new holder is compared with the approved steps that held its tool, and with all that lay before those. */
export function stretchesOf(comparison: Comparison, interest: Interest): { stretches: StepStretch[]; sets: NameSets } {
  const { before, after, earlierHolders } = comparison;
  const routes = comparison.approvalRoutes();
  const approved = approvedSteps(comparison);
  const now = new Between(after.graph, routes.reach(), routes.guards());
  const ledTo = [...ledToFrom(interest.changed, now.isOpen)].filter((vertex) => approved.toolsOf(vertex).length > 0);
  const dominators = now.dominatorsUpTo(ledTo);
  // What only a retry leads back to a step comes after its first run.
  const changed = new Set(interest.changed);
  const first = dominators.commonTo(interest.changed);
  const steps = ledTo.filter((step) => !first || changed.has(step) || !dominators.dominates(step, first));
  const sets = new NameSets([...leadingTo(steps, now.isOpen)].filter(interest.is).map(({ id }) => id));
  if (sets.names.length === 0) return { stretches: [], sets };

  const earlierOwn = (old: Vertex) => {
    const own = sets.setOf([old.id]);
    return own !== EMPTY_SET && interest.was(old, after.graph.byId.get(old.id) as Vertex) ? own : EMPTY_SET;
  };
  const ownPrecedent = (step: Vertex, tool: string) => {
    const old = routes.earlier(step);
    return old && before.graph.runs(old) && old.node.holds.covers(tool) ? old : undefined;
  };
  const newlyHeld = new Set(
    steps.flatMap((step) => approved.toolsOf(step).filter((tool) => !ownPrecedent(step, tool))),
  );
  const holders = [...newlyHeld].map((tool) => {
    const vertices = earlierHolders
      .of(tool)
      .flatMap((node) => (approved.had(node) && before.graph.byId.get(node.id)) || []);
    return [tool, vertices] as const;
  });
  const precedents = [...steps.flatMap((step) => routes.earlier(step) ?? []), ...holders.flatMap(([, olds]) => olds)];
  const then = new Between(before.graph, routes.guards().reach, routes.guards());
  const earlier = then.ahead(then.dominatorsUpTo(precedents), earlierOwn);
  const withHolder = (set: SharedSet, old: Vertex) => union(union(set, earlier(old)), earlierOwn(old));
  const ofHolders = new Map(holders.map(([tool, olds]) => [tool, olds.reduce(withHolder, EMPTY_SET)]));
  const current = now.ahead(dominators, ({ id }) => sets.setOf([id]));

  const stretches = steps.map((step) => {
    const tools = approved.toolsOf(step);
    const ofTools = tools.map((tool) => {
      const old = ownPrecedent(step, tool);
      return old ? earlier(old) : (ofHolders.get(tool) ?? EMPTY_SET);
    });
    return { step, tools, is: current(step), was: ofTools.reduce(intersection) };
  });
  return { stretches, sets };
}

/** The fields in which a node can be made a model step, or made to act. */
const EDITABLE = ["prompt", "system", ...POLICY_FIELDS];

export const LATE_WORK_RULES: Rules<LateWorkGain> = {
  work_after_approval: {
    kind: "unreviewed_work",
    explain: ({ node, tools, work, checksum, addedLinks }, comparison) => {
      const { before, after } = comparison;
      const [first = ""] = work.some;
      const names = showSome(work, "and");
      const capsule = ["prompt_capsules", after.capsuleOf(first)?.key ?? ""];
      const edited = [...EDITABLE.map((field) => pathIn({ node: first }, field)), capsule];
      const reachedBy = comparison.reachedBy(first);
      const links = [...addedLinks.map(pathOfLink), ...(reachedBy ? [reachedBy] : [])];
      return {
        sentence: {
          says: `${show(node)} now uses ${showAll(tools)} after work by ${names} that comes behind the approval, so no approver sees it.`,
          loss: `${show(node)} no longer uses ${showAll(tools)} after work by ${names} that no approver sees.`,
        },
        identity: [FROZEN.afterTheApproval, tools, checksum],
        path: pathIn({ node }),
        suspects: before.node(first) ? [...links, ...edited, ANY_LOST_EDGE] : [pathIn({ node: first })],
      };
    },
  },
};
