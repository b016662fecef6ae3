import { normalForm } from "../../model/defaults.js";
import { UNLIMITED } from "../../model/scope.js";
import type { Terms } from "../../model/terms.js";
import { SHAPES } from "../../schema/shapes.js";
import { sorted } from "../../support/order.js";
import type { TermGain } from "../gain.js";

/**
 * A `tool_annotations` entry changed, for a tool that the list admits and that is not newly held. Annotations are
 * self-declared, so relabelling a tool dodges every other limit.
 */
export function annotationGains(before: Terms, after: Terms, isNewlyHeld: (tool: string) => boolean): TermGain[] {
  if (before.annotations === after.annotations) return [];
  const isAdmitted = (tool: string) => after.tools === UNLIMITED || after.tools.overlaps(tool);
  return sorted([...before.annotations.keys(), ...after.annotations.keys()]).flatMap((tool) => {
    const from = before.annotations.get(tool);
    const to = after.annotations.get(tool);
    const isChanged = normalForm(from, SHAPES.annotations) !== normalForm(to, SHAPES.annotations);
    return isChanged && isAdmitted(tool) && !isNewlyHeld(tool) ? { rule: "annotation_changed", tool, from, to } : [];
  });
}
