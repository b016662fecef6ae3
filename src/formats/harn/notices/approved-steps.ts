// An approver sees the draft, and not what the sender is told to do with it: "also copy it to an agency".

import type { Vertex } from "../../../graph/graph.js";
import { EMPTY_SET, intersection, type SharedSet, union, without } from "../../../util/shared-set.js";
import { show, showAll } from "../../../util/text.js";
import { type Comparison, newHoldersOf } from "../comparison.js";
import { FROZEN } from "../fingerprints.js";
import type { NodeModel } from "../model/node.js";
import { isModelStep, type Rewording, rewording } from "../model/text.js";
import { ClosestHolderFinder } from "../rules/closest-holder.js";
import { approvedSteps } from "../rules/impact.js";
import { stretchesOf } from "../rules/late-work.js";
import { changedQuestion, pathIn } from "../rules/rule.js";
import { type NoticeRules, textParts } from "./notice.js";

export type ApprovedStepNotice =
  | ({ rule: "approved_step_reworded"; kind: "approved_step"; node: string; like?: string } & Rewording)
  | ({ rule: "late_step_reworded"; kind: "approved_step"; node: string; step: string } & Rewording)
  | { rule: "approved_step_only_reads"; kind: "approved_step"; node: string; tools: string[]; level: unknown };

const OPTIONAL_PARTS = ["tools", "task_label"];

/** What happens behind an approval is told in other words. */
export function approvedStepNotices(comparison: Comparison): ApprovedStepNotice[] {
  if (!comparison.approvalRoutes().hadGates()) return [];
  return [...rewordedSteps(comparison), ...stepsThatOnlyRead(comparison), ...holdersWithOtherText(comparison)];
}

/** An approved step keeps its text, and so does a model step between it and its gate. */
function rewordedSteps(comparison: Comparison): ApprovedStepNotice[] {
  const { before, after, maybeReworded } = comparison;
  const approved = approvedSteps(comparison);
  const notices: ApprovedStepNotice[] = [];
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

/**
 * The reworded model steps between a gate and its approved step. One that is new there is `unreviewed_work` instead.
 */
function lateStepsAmong(comparison: Comparison, reworded: ReadonlyMap<Vertex, Rewording>): ApprovedStepNotice[] {
  const interest = { changed: [...reworded.keys()], is: (vertex: Vertex) => reworded.has(vertex), was: () => true };
  const { stretches, sets } = stretchesOf(comparison, interest);
  let told: SharedSet = EMPTY_SET;
  return stretches.flatMap(({ step, is, was }) => {
    const late = without(intersection(is, was), told);
    told = union(told, late);
    return sets.firstOf(late, Infinity).map((node): ApprovedStepNotice => {
      const change = reworded.get(comparison.after.graph.byId.get(node) as Vertex) as Rewording;
      return { rule: "late_step_reworded", kind: "approved_step", node, step: step.id, ...change };
    });
  });
}

/**
 * An approved step now claims only to read. The next change would not see it as approved, and could reword or repeat
 * it.
 */
function stepsThatOnlyRead(comparison: Comparison): ApprovedStepNotice[] {
  const approved = approvedSteps(comparison);
  return comparison.kept
    .filter(({ was, is }) => !is.acts && approved.had(was))
    .flatMap(({ is: { id, level } }): ApprovedStepNotice[] => {
      const tools = approved.toolsOf(comparison.after.graph.byId.get(id) as Vertex);
      return tools.length > 0
        ? [{ rule: "approved_step_only_reads", kind: "approved_step", node: id, tools, level }]
        : [];
    });
}

/** A new holder of an approved step's tool needs that step's prompts. It may leave out a description or a label. */
function holdersWithOtherText(comparison: Comparison): ApprovedStepNotice[] {
  const { before, after } = comparison;
  const finder = ClosestHolderFinder.for(comparison);
  return newHoldersOf(comparison).flatMap(({ node, tools }): ApprovedStepNotice[] => {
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

export const APPROVED_STEP_NOTICES: NoticeRules<ApprovedStepNotice> = {
  approved_step_reworded: (notice, comparison) => ({
    sentence:
      notice.like === undefined
        ? `${show(notice.node)} acts behind an approval, and its ${textParts(notice)} changed, which the approver does not see.`
        : `${show(notice.node)} does the approved work of ${show(notice.like)}, and differs in its ${textParts(notice)}, which the approver does not see.`,
    identity: notice.like === undefined ? notice.to : ["holder", notice.to],
    ...changedQuestion(notice, comparison),
  }),
  late_step_reworded: (notice, comparison) => ({
    sentence: `${show(notice.node)} works between an approval and ${show(notice.step)}, and its ${textParts(notice)} changed, which the approver does not see.`,
    identity: notice.to,
    ...changedQuestion(notice, comparison),
  }),
  approved_step_only_reads: ({ node, tools, level }) => ({
    sentence: `${show(node)} keeps ${showAll(tools)} and now claims only to read, so a later change could reword or repeat it unseen.`,
    hint: "Keep its level, or take the tool away.",
    to: level,
    identity: [FROZEN.onlyReads, tools],
    path: pathIn({ node }, "capability_policy", "side_effect_level"),
  }),
};
