import type { Finding } from "../schema/findings.js";
import type { FindingKind } from "../schema/kinds.js";
import { show, showAll } from "../support/words.js";
import { findingText, sentence } from "./phrases.js";

/** Any other kind comes after these. */
const GRAVEST_FIRST: FindingKind[] = ["approval_bypass", "data_flow", "autonomy_tier", "side_effect_level", "tool"];

export const LEAST_GRAVE = GRAVEST_FIRST.length;

/** The kinds of which one node often gains many: what it can then do, and with what. */
const GROUPS: Partial<Record<FindingKind, [verb: string, things: string]>> = {
  tool: ["use", "tools"],
  capability: ["use", "capabilities"],
  workspace_root: ["work in", "folders"],
  read_only_root: ["read", "folders"],
};

const MOST_NAMED = 8;

/** The gravest has the lowest number. */
export function gravityOf({ kind }: Finding): number {
  const place = GRAVEST_FIRST.indexOf(kind);
  return place < 0 ? LEAST_GRAVE : place;
}

/** It gives its node one more named thing. "Any tool" is more than that, and is told alone. */
const namesOne = ({ kind, to, detail }: Finding) =>
  kind in GROUPS && typeof to === "string" && to !== "*" && detail.includes(" can now ");

/** The gravest finding with its like, and how many more there are. An agent cannot bury it under harmless ones. */
export function gravestText(findings: readonly Finding[]): string {
  const [first] = findings.toSorted(
    (one, other) => gravityOf(one) - gravityOf(other) || Number(namesOne(one)) - Number(namesOne(other)),
  );
  if (!first) return "";
  const isAlike = (each: Finding) => each.kind === first.kind && each.node_id === first.node_id && namesOne(each);
  const told = namesOne(first) ? findings.filter(isAlike) : [first];
  const text = groupText(first, told) ?? findingText(first);
  return findings.length > told.length ? `${text} And ${findings.length - told.length} more.` : text;
}

function groupText({ kind, node_id, op_index }: Finding, alike: readonly Finding[]): string | undefined {
  const names = [...new Set(alike.map(({ to }) => String(to)))];
  const group = GROUPS[kind];
  if (!group || names.length < 2) return undefined;
  const [verb, things] = group;
  const text = `${node_id === null ? "The bundle" : show(node_id)} can now ${verb} ${names.length} more ${things}: ${showAll(names, MOST_NAMED)}.`;
  return sentence(text, alike.every((each) => each.op_index === op_index) ? op_index : null);
}
