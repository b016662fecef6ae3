import { canonical } from "../json/canonical.js";
import { sameJson } from "../json/spelling.js";
import { sorted } from "../support/order.js";
import { isBlank } from "../support/values.js";
import type { BundleModel } from "./bundle.js";
import type { NodeModel } from "./node.js";
import { changedPartsOf, type Question, questionOf } from "./questions.js";
import type { Tool } from "./tools.js";
import { PARAMETER_KEYS, withoutParameterWording } from "./wording.js";

// What a model is told at a step.

/** A node, and the bundle that has its capsule. */
export interface Step {
  bundle: BundleModel;
  node: NodeModel;
}

export interface Rewording {
  parts: string[];
  from: Question;
  to: Question;
}

export const hasPrompt = ({ bundle, node: { id, spec } }: Step): boolean =>
  !isBlank(spec.prompt) || !isBlank(spec.system) || bundle.capsuleOf(id) !== undefined;

/** A model does its work. At a gate or a condition one only decides. */
export function isModelStep(step: Step): boolean {
  const { isGate, kind, isAgent } = step.node;
  return !isGate && kind !== "condition" && (isAgent || hasPrompt(step));
}

/**
 * How one step's text differs from another's, if it does: the prompt, the system prompt, the capsule and the
 * descriptions of the later step's tools. A model with no prompt goes by its label, so then that counts.
 */
export function rewording(was: Step, is: Step): Rewording | undefined {
  const goesByLabel = isModelStep(is) && !hasPrompt(was) && !hasPrompt(is);
  const fields = ["prompt", "system", ...(goesByLabel ? ["task_label"] : [])];
  const textOf = ({ bundle, node }: Step) => ({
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
  const said = sorted(other.tools.list.flatMap(({ name }) => tools.covering(name).flatMap(descriptionsOf)));
  return said.length > 0 ? `[${said}]` : undefined;
}

function descriptionsOf({ name, object }: Tool): string[] {
  const bare = withoutParameterWording(object);
  const keys = ["description", ...PARAMETER_KEYS.filter((key) => !sameJson(object[key], bare[key]))];
  return keys.flatMap((key) => (object[key] ? canonical({ name, [key]: object[key] }) : []));
}
