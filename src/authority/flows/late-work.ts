import type { Vertex } from "../../model/graph.js";
import { isModelStep } from "../../model/text.js";
import { EMPTY_SET, without } from "../../support/shared-set.js";
import type { Comparison } from "../comparison.js";
import type { Gain, ReviewGain } from "../gain.js";
import { approvedSteps, highImpactSteps } from "../impact.js";
import { bypassedIn } from "../kinds.js";
import { actingInResult } from "./acting.js";
import { stretchesOf } from "./between.js";
import { OpenRoutes } from "./open-routes.js";

const MOST_NAMED = 3;

/**
 * The approver must see the work that an approved step then uses: in draft → gate → send, "rewrite the mail" may go
 * ahead of the gate and not behind it. There is a gain exactly when a model step, or a step that acts, newly lies between
 * a gate and an approved step, and none of the `others` says so already.
 */
export function lateWork(comparison: Comparison, others: readonly Gain[]): ReviewGain[] {
  const { before, after, marks, maybeReworded } = comparison;
  const routes = comparison.approvalRoutes();
  if (!routes.hadGates()) return [];
  const approved = approvedSteps(comparison);
  const isActing = actingInResult(comparison);
  const isModel = ({ node }: Vertex) => isModelStep({ bundle: after, node });
  const acts = (vertex: Vertex) =>
    vertex.node.isNotification
      ? highImpactSteps(comparison).toolsOf(vertex).length > 0
      : vertex.node.holds.all.some((tool) => isActing(vertex.node, tool));
  const acted = ({ node }: Vertex) => node.doesWork && !marks.holdsOnlyRoutine(node);
  // An approved step that is given a prompt has a finding of its own.
  const isApproved = (vertex: Vertex) => approved.had(vertex.node) && approved.toolsOf(vertex).length > 0;
  const didAsMuch = (old: Vertex, vertex: Vertex) =>
    (!isModel(vertex) || isModelStep({ bundle: before, node: old.node }) || isApproved(vertex)) &&
    (!acts(vertex) || acted(old));

  const edited = maybeReworded().map(({ is }) => after.graph.byId.get(is.id) as Vertex);
  const doesMore = (vertex: Vertex) => !didAsMuch(routes.earlier(vertex) as Vertex, vertex);
  const holdsMore = (vertex: Vertex) =>
    vertex.node.holds.all.some((tool) => !before.node(vertex.id)?.holds.covers(tool));
  const changed = [...routes.enteredAnew(), ...edited.filter((vertex) => doesMore(vertex) || holdsMore(vertex))];
  if (changed.length === 0) return [];
  const { stretches, sets } = stretchesOf(comparison, {
    changed,
    is: (vertex) => isModel(vertex) || acts(vertex),
    was: didAsMuch,
  });

  const bypassed = bypassedIn(others);
  const flows = new Map(others.flatMap((gain) => (gain.rule === "work_unreviewed" ? [[gain.node, gain]] : [])));
  const open = new OpenRoutes(routes);
  return stretches.flatMap(({ step, tools, is, was }): ReviewGain[] => {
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
