// What changed, in the lines that every format for people shares.

import type { GraphDiff } from "../../schema/reports.js";
import { show, showAll } from "../../util/text.js";
import { withoutRenames } from "../diagram.js";
import { edgeText, MOST_IN_A_LINE } from "./phrases.js";

function line<Item>(what: string, items: readonly Item[], textOf: (item: Item) => string): string[] {
  if (items.length === 0) return [];
  const more = items.length > MOST_IN_A_LINE ? ` and ${items.length - MOST_IN_A_LINE} more` : "";
  return [`${what}: ${items.slice(0, MOST_IN_A_LINE).map(textOf).join(", ")}${more}`];
}

const idLine = (what: string, ids: string[]) => (ids.length > 0 ? [`${what}: ${showAll(ids, MOST_IN_A_LINE)}`] : []);

export function changesOf(written: GraphDiff): string[] {
  const diff = withoutRenames(written);
  return [
    ...idLine("Nodes added", diff.added_nodes),
    ...idLine("Nodes changed", diff.updated_nodes),
    ...line("Nodes renamed", diff.renamed_nodes, ({ from, to }) => `${show(from)} to ${show(to)}`),
    ...idLine("Nodes removed", diff.removed_nodes),
    ...line("Edges added", diff.added_edges, edgeText),
    ...line("Edges removed", diff.removed_edges, edgeText),
    ...idLine("Capsules set", diff.updated_capsules),
    ...idLine("Capsules removed", diff.removed_capsules),
    ...idLine("Policy changed", diff.policy_fields_changed),
  ];
}
