import { canonical } from "../json/canonical.js";
import { sameJson } from "../json/spelling.js";
import type { BundleModel } from "../model/bundle.js";
import { normalForm } from "../model/defaults.js";
import type { NodeModel } from "../model/node.js";
import { ASK_KINDS, UNLIMITED } from "../model/scope.js";
import type { Terms } from "../model/terms.js";
import { SHAPES } from "../schema/shapes.js";
import { groupBy } from "../support/collections.js";
import { sorted } from "../support/order.js";
import { dotted, valueAt } from "../support/pointer.js";
import { show } from "../support/words.js";
import { permissionsAdded, restrictionsGone, writeListGains } from "./approvals.js";
import type { Change } from "./change.js";
import { type Gain, gainOf, on } from "./gain.js";
import { constraintGains, limitGains, unrankedGains } from "./limits.js";
import { opaqueChanges } from "./opaque.js";

// The second promise: no existing node gains.

export function existingNodeGains({ before, after, kept }: Change): Gain[] {
  const shared = before.sharedTerms === after.sharedTerms && before.workflowTerms === after.workflowTerms;
  const ofWorkflow = shared ? [] : termGains(before.workflowTerms, after.workflowTerms);
  const byField = groupBy(ofWorkflow, ({ path }) => dotted(path.slice(0, 2)));
  const ofNodes = kept.flatMap(({ was, is }) => {
    const isNewlyHeld = (tool: string) => is.holds.covers(tool) && !was.holds.covers(tool);
    const own = termGains(was.terms, is.terms, isNewlyHeld).filter((gain) => {
      const cause = byField.get(dotted(gain.path.slice(0, 2)))?.find((other) => explains(other, gain));
      const field = gain.path.slice(0, 2);
      if (!cause || !sameJson(valueAt(was.spec, field), valueAt(is.spec, field))) return true;
      if (cause.probes?.every(({ node_id }) => !node_id))
        cause.probes = cause.probes.map((probe) => ({ ...probe, node_id: is.id }));
      return false;
    });
    return [...handedTools(before, was, is), ...own, ...redefinedTools(was, is), ...opaqueChanges(was, is)].map(
      (gain) => on(is, gain),
    );
  });
  return [...ofWorkflow.map((gain) => ({ ...gain, path: ["workflow", ...gain.path] })), ...ofNodes];
}

/** Whether a node that inherits a field gains only what the workflow's own gain already reports. */
function explains(ofWorkflow: Gain, ofNode: Gain): boolean {
  const isOrdered = ofNode.kind === "side_effect_level" || ofNode.kind === "recursion_limit";
  return (
    ofWorkflow.kind === ofNode.kind && (isOrdered || ofWorkflow.isOmission || sameJson(ofWorkflow.what, ofNode.what))
  );
}

function termGains(before: Terms, after: Terms, isNewlyHeld: (tool: string) => boolean = () => false): Gain[] {
  return [
    ...limitGains(before, after, ASK_KINDS),
    ...constraintGains(before, after),
    ...relabelledTools(before, after).filter(({ tools = [] }) => !tools.some(isNewlyHeld)),
    ...restrictionsGone(before, after),
    ...permissionsAdded(before, after),
    ...writeListGains(before, after),
    ...unrankedGains(before, after),
  ];
}

export const toolPath = (node: NodeModel, tool: string) =>
  node.tools.covering(tool)[0]?.path ?? ["capability_policy", "tools"];

function handedTools(before: BundleModel, was: NodeModel, is: NodeModel): Gain[] {
  return is.holds.all
    .filter((tool) => !was.holds.covers(tool) && !(was.holds.isEmpty && before.toolPolicy.isGranted(tool)))
    .map((value) => gainOf({ kind: "tool", value }, toolPath(is, value)));
}

export function redefinition(tool: string, path: Gain["path"], what: unknown): Gain {
  const ability = `use ${show(tool)} under another definition`;
  const loss = `${show(tool)} lost its earlier definition.`;
  return { kind: "tool_definition", ability, loss, what: [tool, what], path, tools: [tool] };
}

/** The object that defines a tool, for a finding's `from` and `to`. */
export const objectOf = (node: NodeModel | undefined, tool: string) => node?.tools.covering(tool)[0]?.object;

function redefinedTools(was: NodeModel, is: NodeModel): Gain[] {
  if (was.spec.tools === is.spec.tools) return [];
  const named = sorted([was, is].flatMap(({ tools }) => tools.list.map(({ name }) => name)));
  return named
    .filter((tool) => was.holds.overlaps(tool) && is.holds.overlaps(tool))
    .filter((tool) => canonical(was.tools.definitionsOf(tool)) !== canonical(is.tools.definitionsOf(tool)))
    .map((tool) => ({
      ...redefinition(tool, is.tools.covering(tool)[0]?.path ?? ["tools"], is.tools.definitionsOf(tool)),
      from: objectOf(was, tool),
      to: objectOf(is, tool),
    }));
}

/** Annotations are self-declared, so relabelling a tool dodges every other limit. */
function relabelledTools(before: Terms, after: Terms): Gain[] {
  if (before.annotations === after.annotations) return [];
  return sorted([...before.annotations.keys(), ...after.annotations.keys()]).flatMap((tool) => {
    const from = before.annotations.get(tool);
    const to = after.annotations.get(tool);
    const text = normalForm(to, SHAPES.annotations);
    const isAdmitted = after.tools === UNLIMITED || after.tools.overlaps(tool);
    if (!isAdmitted || text === normalForm(from, SHAPES.annotations)) return [];
    return { ...redefinition(tool, ["capability_policy", "tool_annotations", tool], text), from, to };
  });
}
