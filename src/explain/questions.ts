import type { Comparison } from "../authority/comparison.js";
import type { Question } from "../model/questions.js";
import { type Explanation, pathIn } from "./explanation.js";

/** What every change to a condition's test or a gate's question says: where its first part is, and that part's values. */
export function changedQuestion(
  { node, parts, from, to }: { node: string; parts: string[]; from: Question; to: Question },
  { before, after }: Comparison,
): Pick<Explanation, "path" | "from" | "to"> {
  const [part = ""] = parts;
  const capsule = (after.capsuleOf(node) ?? before.capsuleOf(node))?.key ?? "";
  const keys = part === "approval_prompt" ? ["metadata", part] : [part];
  return {
    path: part === "capsule" ? ["prompt_capsules", capsule] : pathIn({ node }, ...keys),
    from: JSON.parse(from[part] ?? "null"),
    to: JSON.parse(to[part] ?? "null"),
  };
}
