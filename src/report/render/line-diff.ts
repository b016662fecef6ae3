// Two texts as the lines that differ, for every format that shows them.

import { createRequire } from "node:module";
import type { EditedPart } from "../../formats/format.js";
import { lazy } from "../../util/collections.js";
import { shorten, show, visible } from "../../util/text.js";
import type { Review } from "../review.js";

/** Most commands show no diff, and need not wait for it to load. */
const diff = lazy<typeof import("diff")>(() => createRequire(import.meta.url)("diff"));

/** Past this many edits, both sides are shown whole. A diff takes time that grows with their square. */
const MOST_LINE_EDITS = 200;

const signed = (sign: string, text: string) => (text === "" ? [] : text.split("\n").map((line) => sign + line));

/** A file whose line ends have changed would otherwise differ in every line, and hide the one that matters. */
const asLines = (text = "") => text.replace(/^\uFEFF|\r?\n$/g, "").replaceAll("\r\n", "\n");

/** Lines that start with "+", "-" or a space, and "…" between stretches. */
export function linesOf({ was, is }: EditedPart, context: number): string[] {
  const before = asLines(was?.("  "));
  const after = asLines(is?.("  "));
  const options = { context, maxEditLength: MOST_LINE_EDITS };
  const patch = before && after && diff().structuredPatch("", "", `${before}\n`, `${after}\n`, "", "", options);
  if (!patch) return [...signed("-", before), ...signed("+", after)];
  return patch.hunks.flatMap((hunk) => (hunk.oldStart > 1 ? ["…", ...hunk.lines] : hunk.lines));
}

const MOST_TEXTS = 20;
const MOST_LINES = 60;
const LONGEST_LINE = 1000;

export interface ChangedText {
  title: string;
  lines: string[];
}

/** The scripts, queries and prompts that a change edits or adds, as plain text that cannot hide anything. */
export function changedTexts({ isNewBundle, report, editedTexts }: Review): ChangedText[] {
  const named = new Set(report.capability_delta.widening.map(({ node_id }) => node_id));
  const parts = isNewBundle ? [] : editedTexts();
  const inOrder = parts.toSorted((one, other) => Number(named.has(other.name)) - Number(named.has(one.name)));
  const texts = inOrder.slice(0, MOST_TEXTS).map((part) => {
    const all = linesOf(part, 2);
    const lines = all.slice(0, MOST_LINES).map((line) => visible(shorten(line.replaceAll("\t", "  "), LONGEST_LINE)));
    const more = all.length > MOST_LINES ? [`… ${all.length - MOST_LINES} more lines, which --format html shows`] : [];
    return { title: `The ${part.parameter} of ${show(part.name)}`, lines: [...lines, ...more] };
  });
  const rest = { title: `${parts.length - MOST_TEXTS} more texts changed`, lines: ["… --format html shows them"] };
  return parts.length > MOST_TEXTS ? [...texts, rest] : texts;
}
