import type { Vertex } from "../../model/graph.js";
import type { NodeModel } from "../../model/node.js";
import { isModelStep, type Rewording, rewording } from "../../model/text.js";
import { EMPTY_SET, intersection, type SharedSet, union, without } from "../../support/shared-set.js";
import type { Comparison } from "../comparison.js";
import { stretchesOf } from "../flows/between.js";
import { ClosestHolderFinder } from "../holders/closest.js";
import { newHoldersOf } from "../holders/new-holders.js";
import { approvedSteps } from "../impact.js";
import type { NodeNotice } from "./guards.js";

// An approver sees the draft, and not what the sender is told to do with it: "also copy it to an agency".

const OPTIONAL_PARTS = ["tools", "task_label"];

/** What happens behind an approval is told in other words. */
export function approvedStepNotices(comparison: Comparison): NodeNotice[] {
  if (!comparison.approvalRoutes().hadGates()) return [];
  return [...rewordedSteps(comparison), ...stepsThatOnlyRead(comparison), ...holdersWithOtherText(comparison)];
}

/** An approved step keeps its text, and so does a model step between it and its gate. */
function rewordedSteps(comparison: Comparison): NodeNotice[] {
  const { before, after, maybeReworded } = comparison;
  const approved = approvedSteps(comparison);
  const notices: NodeNotice[] = [];
  const modelSteps = new Map<Vertex, Rewording>();
  for (const pair of maybeReworded()) {
    const was = { bundle: before, node: pair.was };
    const is = { bundle: after, node: pair.is };
    const vertex = after.graph.byId.get(pair.is.id) as Vertex;
    const isApproved = approved.had(pair.was) && approved.toolsOf(vertex).length > 0;
    const change = (isApproved || (isModelStep(was) && isModelStep(is))) && rewording(was, is);
    if (!change) continue;
    if (isApproved) notices.push({ rule: "approved_step_reworded", kind: "approved_step", node: vertex.id, ...change });
    else modelSteps.set(vertex, change);
  }
  return modelSteps.size > 0 ? [...notices, ...lateStepsAmong(comparison, modelSteps)] : notices;
}

/** One that lies there only now is `unreviewed_work`. */
function lateStepsAmong(comparison: Comparison, reworded: ReadonlyMap<Vertex, Rewording>): NodeNotice[] {
  const interest = { changed: [...reworded.keys()], is: (vertex: Vertex) => reworded.has(vertex), was: () => true };
  const { stretches, sets } = stretchesOf(comparison, interest);
  let told: SharedSet = EMPTY_SET;
  return stretches.flatMap(({ step, is, was }) => {
    const late = without(intersection(is, was), told);
    told = union(told, late);
    return sets.firstOf(late, Infinity).map((node): NodeNotice => {
      const change = reworded.get(comparison.after.graph.byId.get(node) as Vertex) as Rewording;
      return { rule: "late_step_reworded", kind: "approved_step", node, step: step.id, ...change };
    });
  });
}

/** It would be no approved step in the next change, which could then reword or repeat it. */
function stepsThatOnlyRead(comparison: Comparison): NodeNotice[] {
  const approved = approvedSteps(comparison);
  return comparison.kept
    .filter(({ was, is }) => !is.acts && approved.had(was))
    .flatMap(({ is: { id, level } }): NodeNotice[] => {
      const tools = approved.toolsOf(comparison.after.graph.byId.get(id) as Vertex);
      return tools.length > 0
        ? [{ rule: "approved_step_only_reads", kind: "approved_step", node: id, tools, level }]
        : [];
    });
}

/** A new holder of an approved step's tool needs that step's prompts. It may leave out a description or a label. */
function holdersWithOtherText(comparison: Comparison): NodeNotice[] {
  const { before, after } = comparison;
  const finder = ClosestHolderFinder.for(comparison);
  return newHoldersOf(comparison).flatMap(({ node, tools }): NodeNotice[] => {
    const approved = new Set(approvedSteps(comparison).toolsOf(after.graph.byId.get(node.id) as Vertex));
    const changeFrom = (holder: NodeModel) => {
      const change = rewording({ bundle: before, node: holder }, { bundle: after, node });
      const isLeftOut = (part: string) => OPTIONAL_PARTS.includes(part) && change?.to[part] === undefined;
      return change?.parts.every(isLeftOut) ? undefined : change;
    };
    const tool = tools.find((each) => approved.has(each) && !finder.hasAsClose(node, each, (old) => !changeFrom(old)));
    const holder = tool === undefined ? undefined : finder.closestTo(node, tool)?.holder;
    const change = holder && changeFrom(holder);
    return change
      ? [{ rule: "approved_step_reworded", kind: "approved_step", node: node.id, like: holder.id, ...change }]
      : [];
  });
}
