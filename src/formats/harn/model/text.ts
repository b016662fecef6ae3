// The words at a node: a condition's test, a gate's question, or what a model is told.

import { sortedUnique } from "../../../util/collections.js";
import { canonical } from "../../../util/json/print.js";
import { sameJson } from "../../../util/json/spelling.js";
import { isBlank, omit } from "../../../util/values.js";
import type { BundleModel } from "./bundle.js";
import type { NodeModel } from "./node.js";
import { fieldForm, normalForm, SHAPES } from "./shapes.js";
import { PARAMETER_KEYS, type Tool, withoutParameterWording } from "./tools.js";

/** The words at a node, by field, each in its normal form. */
export type Question = Record<string, string | undefined>;

/** These fields of a node, and what its capsule says, under `capsule`. */
export function questionOf(bundle: BundleModel, { id, spec }: NodeModel, fields: readonly string[]): Question {
  const question: Question = Object.fromEntries(fields.map((field) => [field, fieldForm(spec, SHAPES.node, field)]));
  const capsule = bundle.capsuleOf(id)?.spec;
  question.capsule = capsule && normalForm(omit(capsule, "id", "node_id"), SHAPES.capsule);
  return question;
}

export const changedPartsOf = (from: Question, to: Question): string[] =>
  Object.keys(to).filter((part) => from[part] !== to[part]);

// What a model is told at a step.

/** A node, and the bundle that has its capsule. */
interface PlacedNode {
  bundle: BundleModel;
  node: NodeModel;
}

export interface Rewording {
  parts: string[];
  from: Question;
  to: Question;
}

export const hasPrompt = ({ bundle, node: { id, spec } }: PlacedNode): boolean =>
  !isBlank(spec.prompt) || !isBlank(spec.system) || bundle.capsuleOf(id) !== undefined;

/** A model does its work. At a gate or a condition one only decides. */
export function isModelStep(step: PlacedNode): boolean {
  const { isGate, kind, isAgent } = step.node;
  return !isGate && kind !== "condition" && (isAgent || hasPrompt(step));
}

/**
 * How one step's text differs from another's, if it does: the prompt, the system prompt, the capsule and the
 * descriptions of the later step's tools. A model with no prompt goes by its label, so then that counts.
 */
export function rewording(was: PlacedNode, is: PlacedNode): Rewording | undefined {
  const goesByLabel = isModelStep(is) && !hasPrompt(was) && !hasPrompt(is);
  const fields = ["prompt", "system", ...(goesByLabel ? ["task_label"] : [])];
  const textOf = ({ bundle, node }: PlacedNode) => ({
    ...questionOf(bundle, node, fields),
    tools: descriptions(node, is.node),
  });
  const from = textOf(was);
  const to = textOf(is);
  const parts = changedPartsOf(from, to);
  return parts.length > 0 ? { parts, from, to } : undefined;
}

/** What a node says of the tools that `other` lists. Giving a tool up changes no text. */
function descriptions({ tools }: NodeModel, other: NodeModel): string | undefined {
  const said = sortedUnique(other.tools.list.flatMap(({ name }) => tools.covering(name).flatMap(descriptionsOf)));
  return said.length > 0 ? `[${said}]` : undefined;
}

function descriptionsOf({ name, object }: Tool): string[] {
  const bare = withoutParameterWording(object);
  const keys = ["description", ...PARAMETER_KEYS.filter((key) => !sameJson(object[key], bare[key]))];
  return keys.flatMap((key) => (object[key] ? canonical({ name, [key]: object[key] }) : []));
}
