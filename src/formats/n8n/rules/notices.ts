// What grants nothing, and is worth telling: other wording, another model or schedule, other pure code.

import type { NoticeKind } from "../../../schema/kinds.js";
import { groupBy } from "../../../util/collections.js";
import { show } from "../../../util/text.js";
import type { Node } from "../model/node.js";
import { type Difference, eitherOf } from "../model/parameters.js";
import { aboutValues, type Found, type Rule } from "./finding.js";
import { changesText, nounsOf } from "./wording.js";

function kindOf(difference: Difference, node: Node): NoticeKind | undefined {
  const { role } = eitherOf(difference);
  if (difference.was?.key === difference.is?.key || role === "content" || role === "prompt") return "text";
  if (role === "schedule") return "spend";
  if (role === "setting" && node.kind === "model") return "model";
  const isInert = node.kind === "computes" || node.kind === "set" || node.kind === "passes";
  return isInert ? "behavior" : undefined;
}

function noticeText(kind: NoticeKind, node: Node, differences: Difference[]): string {
  if (kind === "spend") return "runs on another schedule";
  if (kind === "model") return changesText(differences);
  if (node.kind === "set") return "sets other fields or values";
  return `changes its ${nounsOf(differences)}${kind === "behavior" && node.hasScript ? ", which only computes" : ""}`;
}

export const notices: Rule = (comparison) =>
  comparison.after.live.flatMap((node) => {
    const byKind = groupBy(comparison.self(node) ? comparison.rewordingOf(node) : [], (each) => kindOf(each, node));
    return [...byKind].flatMap(([kind, differences]): Found | [] => {
      if (!kind) return [];
      const says = `${show(node.name)} ${noticeText(kind, node, differences)}.`;
      return { kind, ...aboutValues(node, comparison, differences), says };
    });
  });
