// What a rule finds, before it has an operation to blame or a place in a report.

import type { FindingKind } from "../../../schema/kinds.js";
import type { Witness } from "../../../schema/reports.js";
import { dotted, type Path } from "../../../util/values.js";
import type { Fact } from "../../format.js";
import type { Comparison, Edit } from "../comparison.js";
import type { Node } from "../model/node.js";
import { type Difference, eitherOf, type Parameter } from "../model/parameters.js";

export interface Found extends Partial<Pick<Fact, "from" | "to" | "allowed_by" | "preexisting" | "waivable" | "hint">> {
  kind: FindingKind;
  /** The name of the node that it is about. */
  node: string | null;
  says: string;
  cause: Edit;
  /** Where it is, if that is narrower than its cause. */
  path?: Path;
  /**
   * All that a waiver of it would let through, as the file spells it. A finding about a route or a trace may rest on
   * any part of the workflow, so it takes the digest of the whole.
   */
  identity: unknown;
  witness?: Witness;
}

export type Rule = (comparison: Comparison) => Found[];

/** What every finding about a node's own edit starts from. */
export const about = (node: Node, comparison: Comparison, parameter?: Parameter) => ({
  node: node.name,
  cause: comparison.editAt(node.name),
  ...(parameter && { path: ["nodes", node.index, "parameters", ...parameter.path] }),
});

export const ifRoutine = (node: Node, comparison: Comparison): Pick<Found, "allowed_by"> =>
  comparison.isRoutine(node) ? { allowed_by: "routine" } : {};

export const identityOf = (differences: readonly Difference[]): string[] =>
  differences.map((each) => JSON.stringify([eitherOf(each).path, each.is?.json || (each.is?.written ?? null)])).sort();

/** A finding about some parameters shows one value as it is written, or several by their paths. */
export function valuesOf(differences: readonly Difference[]): Pick<Found, "from" | "to" | "identity"> {
  const side = (which: keyof Difference) => {
    const own = differences.flatMap((each) => each[which] ?? []);
    if (differences.length === 1 || own.length === 0) return own[0]?.written ?? null;
    return Object.fromEntries(own.map(({ path, written }) => [dotted(path), written]));
  };
  return { from: side("was"), to: side("is"), identity: identityOf(differences) };
}

/** Both together: a finding about these parameters of a node. */
export const aboutValues = (node: Node, comparison: Comparison, differences: readonly Difference[]) => ({
  ...about(node, comparison, differences[0] && eitherOf(differences[0])),
  ...valuesOf(differences),
});
