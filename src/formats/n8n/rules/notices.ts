// What grants nothing, and is worth telling: other wording, another model or schedule, other pure code.

import type { NoticeKind } from "../../../schema/kinds.js";
import { groupBy } from "../../../util/collections.js";
import { show } from "../../../util/text.js";
import type { Node } from "../model/node.js";
import { type Difference, eitherOf } from "../model/parameters.js";
import { about, changesText, type Found, identityOf, nounsOf, type Rule, valuesOf } from "./finding.js";

function kindOf(difference: Difference, node: Node): NoticeKind | undefined {
  const { role, scripts, language } = eitherOf(difference);
  if (difference.was?.key === difference.is?.key || role === "content" || role === "prompt") return "text";
  if (role === "schedule") return "spend";
  if (role === "setting" && node.kind === "model") return "model";
  const isPure = language === "JavaScript" && scripts.every(({ impurity }) => !impurity);
  return isPure || (role === "setting" && node.kind !== "guard" && node.kind !== "wait") ? "behavior" : undefined;
}

function noticeText(kind: NoticeKind, node: Node, differences: Difference[]): string {
  const nouns = nounsOf(differences.map(eitherOf));
  if (kind === "spend") return "runs on another schedule";
  if (kind === "model") return changesText(differences);
  if (kind === "text") return `changes the wording of its ${nouns}`;
  return node.kind === "set"
    ? "sets other fields"
    : `changes its ${nouns}${node.withRole("code").length > 0 ? ", which only computes" : ""}`;
}

export const notices: Rule = (comparison) =>
  comparison.after.live.flatMap((node) => {
    const byKind = groupBy(comparison.self(node) ? comparison.rewordingOf(node) : [], (each) => kindOf(each, node));
    return [...byKind].flatMap(([kind, differences]): Found[] => {
      if (!kind) return [];
      const says = `${show(node.name)} ${noticeText(kind, node, differences)}.`;
      const place = about(node, comparison, eitherOf(differences[0] as Difference));
      return [{ kind, ...place, says, ...valuesOf(differences), identity: identityOf(differences) }];
    });
  });
