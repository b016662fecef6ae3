import { SHAPES } from "../schema/shapes.js";
import { pick } from "../support/values.js";
import type { BundleModel } from "./bundle.js";
import { fieldForm, normalForm } from "./defaults.js";
import type { NodeModel } from "./node.js";

// What a node asks: a condition its test, and a gate its question to the approver.

/** Each part that is set, in its normal form. */
export type Question = Record<string, string | undefined>;

const CAPSULE_PLACES = new Set(["id", "node_id"]);

/** These fields of a node, and what its capsule says, under `capsule`. */
export function questionOf(bundle: BundleModel, { id, spec }: NodeModel, fields: readonly string[]): Question {
  const question: Question = Object.fromEntries(fields.map((field) => [field, fieldForm(spec, SHAPES.node, field)]));
  const capsule = bundle.capsuleOf(id)?.spec;
  question.capsule =
    capsule &&
    normalForm(
      pick(capsule, (key) => !CAPSULE_PLACES.has(key)),
      SHAPES.capsule,
    );
  return question;
}

export const changedPartsOf = (from: Question, to: Question): string[] =>
  Object.keys(to).filter((part) => from[part] !== to[part]);
