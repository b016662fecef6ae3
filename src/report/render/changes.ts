// What changed, in the lines that every format for people shares.

import { formatOfRuntime } from "../../formats/index.js";
import type { Finding, Report } from "../../schema/reports.js";
import { show, showAll } from "../../util/text.js";
import { withoutRenames } from "../diagram.js";
import { edgeText, holderLines, MOST_IN_A_LINE } from "./phrases.js";

function line<Item>(what: string, items: readonly Item[], textOf: (item: Item) => string): string[] {
  if (items.length === 0) return [];
  const more = items.length > MOST_IN_A_LINE ? ` and ${items.length - MOST_IN_A_LINE} more` : "";
  return [`${what}: ${items.slice(0, MOST_IN_A_LINE).map(textOf).join(", ")}${more}`];
}

const idLine = (what: string, ids: string[]) => (ids.length > 0 ? [`${what}: ${showAll(ids, MOST_IN_A_LINE)}`] : []);

interface AppliedChange {
  headline: string;
  reasons: readonly Pick<Finding, "kind">[];
  isNew: boolean;
  rollbackTo?: number | null;
}

const MOST_IN_A_SUMMARY = 3;

/** What a revision was: what a person approved in it, or else what changed. */
export function revisionSummary(report: Report, change: AppliedChange): string {
  const { headline, reasons, isNew, rollbackTo } = change;
  // That policy held it says nothing of what it does.
  const hasFindings = isNew || reasons.some(({ kind }) => kind !== "held_by_policy");
  const summary = hasFindings ? headline : whatChanged(report);
  return rollbackTo ? `Back to revision ${rollbackTo}: ${summary}` : summary;
}

function whatChanged(report: Report): string {
  const parts = [...changesOf(report), ...holderLines(report.capability_delta.holders)];
  const more = parts.length > MOST_IN_A_SUMMARY ? `; and ${parts.length - MOST_IN_A_SUMMARY} more` : "";
  return `${parts.slice(0, MOST_IN_A_SUMMARY).join("; ") || "Only what lies outside the graph changed"}${more}.`;
}

export function changesOf({ runtime, graph_diff }: Pick<Report, "runtime" | "graph_diff">): string[] {
  const { edges, policy } = formatOfRuntime(runtime).terms;
  const diff = withoutRenames(graph_diff);
  return [
    ...idLine("Nodes added", diff.added_nodes),
    ...idLine("Nodes changed", diff.updated_nodes),
    ...line("Nodes renamed", diff.renamed_nodes, ({ from, to }) => `${show(from)} to ${show(to)}`),
    ...idLine("Nodes removed", diff.removed_nodes),
    ...line(`${edges} added`, diff.added_edges, edgeText),
    ...line(`${edges} removed`, diff.removed_edges, edgeText),
    ...idLine("Capsules set", diff.updated_capsules),
    ...idLine("Capsules removed", diff.removed_capsules),
    ...idLine(`${policy} changed`, diff.policy_fields_changed),
  ];
}
