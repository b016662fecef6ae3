import type { Preview, ValidationReport } from "../schema/bundle-reports.js";
import type { CeilingReport, NodeAuthority } from "../schema/findings.js";
import { plural, show, showAll } from "../support/words.js";
import type { Headline } from "./headline.js";
import { capabilityNames } from "./phrases.js";

// The sentences for answers about one bundle, which the command line, MCP and the review app share.

export function validationHeadline({ valid, bundle_id, errors, warnings }: ValidationReport): Headline {
  const reason = `${show(bundle_id)} has ${plural(errors.length, "error")} and ${plural(warnings.length, "warning")}.`;
  return { verdict: valid ? "Valid" : "Invalid", reason };
}

export const triggerText = ({ id, kind, node_id }: Preview["triggers"][number]): string =>
  `${show(id)} (${show(kind)}) starts ${node_id == null ? "the entry" : show(node_id)}`;

export const nodeText = ({ id, kind, label }: Preview["nodes"][number]): string =>
  `${show(id)} (${show(kind)})${label ? `: ${show(label)}` : ""}`;

/** "lead_ok, and one of board and clerk", or nothing for a node that some run gets to with no gate's pass. */
export function gatesText({ gates, gates_any }: NodeAuthority, most = 3): string {
  const any = gates_any.length > 0 ? [`one of ${showAll(gates_any, most)}`] : [];
  return [...(gates.length > 0 ? [showAll(gates, most)] : []), ...any].join(", and ");
}

export function ceilingHeadline({ target_label, parent, violations: [first] }: CeilingReport): Headline {
  if (first) return { verdict: "Beyond the ceiling", reason: first.detail };
  return parent
    ? { verdict: "Within the ceiling", reason: `${show(target_label)} asks for nothing beyond it.` }
    : { verdict: "No ceiling", reason: `this is what ${show(target_label)} may do.` };
}

export const FLOWS_TITLE = "Private data that can leave unreviewed";

const MOST_IN_A_ROUTE = 7;

export function flowLines({ flows, flows_left_out }: CeilingReport): string[] {
  const lines = flows.map(({ from, to, route }) => {
    const steps =
      route.length > MOST_IN_A_ROUTE ? [show(route[0]), "…", ...route.slice(-3).map(show)] : route.map(show);
    return `from ${show(from)} to ${show(to)}, by way of ${steps.join(" → ")}`;
  });
  return flows_left_out > 0 ? [...lines, `and ${plural(flows_left_out, "more flow")}`] : lines;
}

export function askedFor({ requested }: CeilingReport): string[] {
  return Object.entries({
    tools: requested.tools,
    capabilities: capabilityNames(requested.capabilities),
    "workspace roots": requested.workspace_roots,
    "read-only roots": requested.read_only_roots,
    "side-effect level": requested.side_effect_level ? [requested.side_effect_level] : [],
  }).flatMap(([name, values]) => (values.length > 0 ? `${name}: ${showAll(values, 30)}` : []));
}
