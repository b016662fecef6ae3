// A tool takes no more arguments than it did, and is defined as it was.

import { covers, exampleOf, partAmong } from "../../../../graph/patterns.js";
import type { Annotations } from "../../../../schema/policies.js";
import { sortedUnique } from "../../../../util/collections.js";
import { canonical } from "../../../../util/json/print.js";
import { sameJson } from "../../../../util/json/spelling.js";
import { show, showWhole } from "../../../../util/text.js";
import { orElse, UNLIMITED } from "../../../permissions.js";
import { definitionsAsWritten, wholeDefinitionAsWritten } from "../../fingerprints.js";
import {
  type Constraint,
  describeConstraint,
  type EffectivePolicy,
  replacementsOf,
} from "../../model/effective-policy.js";
import type { NodeModel } from "../../model/node.js";
import { normalForm, SHAPES } from "../../model/shapes.js";
import { type Gainer, limitedTo, nodeIn, PUT_BACK, pathIn, type Rules, redefinition, type Sentence } from "../rule.js";

export type ToolGain =
  | { rule: "constraint_loosened"; tool: string; constraint: Constraint; replacements: Constraint[] }
  | { rule: "annotation_changed"; tool: string; from: Annotations | undefined; to: Annotations | undefined }
  | { rule: "tool_redefined"; tool: string }
  | { rule: "holder_redefines_tool"; tool: string };

/**
 * A constraint is gone or admits more, for one of the tools that still matter: those that the node's list admits, or
 * the one tool of a new holder.
 */
export function constraintGains(
  before: EffectivePolicy,
  after: EffectivePolicy,
  tools = orElse(after.tools, undefined),
): ToolGain[] {
  if (before.constraints === after.constraints) return [];
  return before.constraints.flatMap((constraint) => {
    const replacements = replacementsOf(constraint, after);
    const isKeptFor = (tool: string) =>
      replacements.some((replacement) => covers(replacement.tool, tool) && admitsNoMore(replacement, constraint));
    const tool = partAmong(constraint.tool, tools).find((each) => !isKeptFor(each));
    return tool === undefined ? [] : { rule: "constraint_loosened", tool, constraint, replacements };
  });
}

const admitsNoMore = (replacement: Constraint, earlier: Constraint) =>
  replacement.patterns.all.every((pattern) => earlier.patterns.covers(pattern));

/**
 * A `tool_annotations` entry changed, for a tool that the list admits and that is not newly held. Annotations are
 * self-declared, so relabelling a tool dodges every other limit.
 */
export function annotationGains(
  before: EffectivePolicy,
  after: EffectivePolicy,
  isNewlyHeld: (tool: string) => boolean,
): ToolGain[] {
  if (before.annotations === after.annotations) return [];
  const isAdmitted = (tool: string) => after.tools === UNLIMITED || after.tools.overlaps(tool);
  return sortedUnique([...before.annotations.keys(), ...after.annotations.keys()]).flatMap((tool) => {
    const from = before.annotations.get(tool);
    const to = after.annotations.get(tool);
    const isChanged = normalForm(from, SHAPES.annotations) !== normalForm(to, SHAPES.annotations);
    return isChanged && isAdmitted(tool) && !isNewlyHeld(tool) ? { rule: "annotation_changed", tool, from, to } : [];
  });
}

/** The definition of a tool that it still holds changed. */
export function redefinedTools(was: NodeModel, is: NodeModel): ToolGain[] {
  if (was.spec.tools === is.spec.tools) return [];
  return sortedUnique([...was.tools.list, ...is.tools.list].map(({ name }) => name))
    .filter((tool) => was.holds.overlaps(tool) && is.holds.overlaps(tool))
    .filter((tool) => !sameJson(was.tools.definitionsOf(tool), is.tools.definitionsOf(tool)))
    .map((tool) => ({ rule: "tool_redefined", tool }));
}

/** The new holder defines the tool in another way. */
export const definitionGains = (earlier: string[], node: NodeModel, tool: string): ToolGain[] =>
  sameJson(earlier, node.definitionOf(tool)) ? [] : [{ rule: "holder_redefines_tool", tool }];

const VALUES_TO_TRY = 8;

/** It names every added value: the one that matters may be the last. */
function looserConstraint(gain: Extract<ToolGain, { rule: "constraint_loosened" }> & Gainer): Sentence {
  const { tool, constraint, replacements } = gain;
  const argument = constraint.key === null ? "argument" : show(constraint.key);
  const left = replacements.filter((replacement) => covers(replacement.tool, tool));
  if (left.length === 0) {
    const loss = limitedTo(gain, `calling ${show(tool)} with the ${argument}`, constraint.patterns.all);
    return { can: `call ${show(tool)} with any ${argument}`, loss };
  }
  const admitted = new Set(left.flatMap(({ patterns }) => patterns.all));
  const added = [...admitted].filter((each) => !constraint.patterns.covers(each));
  return { can: `call ${show(tool)} with the ${argument} ${added.map(showWhole).join(" or ")}` };
}

/** The entry that defines a tool on a node. */
const entryOf = (node: NodeModel | undefined, tool: string) => node?.tools.covering(tool)[0];

export const TOOL_RULES: Rules<ToolGain> = {
  constraint_loosened: {
    kind: "argument_constraint",
    field: ["capability_policy", "tool_arg_constraints"],
    isOmission: ({ replacements }) => replacements.length === 0,
    explain: (gain) => {
      const { tool, constraint, replacements } = gain;
      const { key } = constraint;
      const replacementTexts = replacements.map((replacement) => canonical(describeConstraint(replacement)));
      const patterns = replacements.flatMap((each) => each.patterns.all.slice(0, VALUES_TO_TRY));
      const values = [...patterns, "*"].map(exampleOf);
      return {
        sentence: looserConstraint(gain),
        hint: replacements.length === 0 ? PUT_BACK : undefined,
        identity: [constraint.tool, key, sortedUnique(constraint.patterns.all), sortedUnique(replacementTexts)],
        witness: { calls: values.map((value) => ({ tool, args: { [key ?? "path"]: value } })) },
        from: describeConstraint(constraint),
        to: replacements[0] && describeConstraint(replacements[0]),
      };
    },
  },
  annotation_changed: {
    kind: "tool_definition",
    field: ["capability_policy", "tool_annotations"],
    explain: (gain) => ({
      ...redefinition(gain.tool, normalForm(gain.to, SHAPES.annotations)),
      path: pathIn(gain, "capability_policy", "tool_annotations", gain.tool),
      from: gain.from,
      to: gain.to,
    }),
  },
  tool_redefined: {
    kind: "tool_definition",
    explain: (gain, { before, after }) => {
      const node = nodeIn(after, gain);
      const entry = entryOf(node, gain.tool);
      return {
        ...redefinition(gain.tool, node && definitionsAsWritten(node, gain.tool)),
        path: pathIn(gain, ...(entry?.path ?? ["tools"])),
        from: entryOf(nodeIn(before, gain), gain.tool)?.object,
        to: entry?.object,
      };
    },
  },
  holder_redefines_tool: {
    kind: "tool_definition",
    explain: (gain, { before, after }) => {
      const node = nodeIn(after, gain);
      return {
        ...redefinition(gain.tool, node && wholeDefinitionAsWritten(node, gain.tool)),
        path: pathIn(gain, ...(node?.pathOfTool(gain.tool) ?? [])),
        from: entryOf(nodeIn(before, { node: gain.holding?.like }), gain.tool)?.object,
        to: entryOf(node, gain.tool)?.object,
      };
    },
  },
};
