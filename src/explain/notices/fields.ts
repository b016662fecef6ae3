import type { FieldNotice } from "../../authority/notices/notice.js";
import type { NoticeKind } from "../../schema/kinds.js";
import { show, showInIdentity } from "../../support/words.js";
import { pathIn } from "../explanation.js";
import { withWholeIds } from "../identity.js";
import type { NoticeExplainers } from "./explanation.js";

/** Texts and objects are too long for a sentence. */
function changeOf(name: string, kind: NoticeKind, from: unknown, to: unknown): string {
  if (kind === "text") return from == null ? `The ${name} is new.` : `The ${name} changed.`;
  if (typeof (to ?? from) === "object") return `The ${name} changed.`;
  return `The ${name} changed from ${show(from ?? null)} to ${show(to ?? null)}.`;
}

export const FIELD_EXPLAINERS: NoticeExplainers<FieldNotice> = {
  node_field_changed: ({ node, keys, kind, from, to }) => ({
    sentence: changeOf(`${keys.at(-1)} of ${show(node)}`, kind, from, to),
    from,
    to,
    identity: [`${keys.at(-1)} of ${showInIdentity(node)}`, to],
    node,
    path: pathIn({ node }, ...keys),
  }),

  description_changed: ({ node, tool, keys, kind, from, to }) => ({
    sentence: changeOf(
      `description of ${keys.at(-1) === "description" ? "" : "a parameter of "}${show(tool)} on ${show(node)}`,
      kind,
      from,
      to,
    ),
    from,
    to,
    identity: withWholeIds([`description of ${showInIdentity(tool)} on ${showInIdentity(node)}`, to], tool),
    node,
    path: pathIn({ node }, ...keys),
  }),

  capsule_changed: ({ node, capsule, key, kind, from, to }) => ({
    sentence: changeOf(`${key} of the capsule ${show(capsule)}`, kind, from, to),
    from,
    to,
    identity: withWholeIds([`${key} of the capsule ${showInIdentity(capsule)}`, to], capsule),
    node,
    path: ["prompt_capsules", capsule, key],
  }),

  label_changed: ({ ends, index, kind, from, to }) => ({
    sentence: changeOf(`label of the edge from ${ends.map(show).join(" to ")}`, kind, from, to),
    from,
    to,
    identity: withWholeIds([`label of the edge from ${ends.map(showInIdentity).join(" to ")}`, to], ...ends),
    path: ["workflow", "edges", index, "label"],
  }),

  timing_changed: ({ trigger, index, key, kind, from, to }) => ({
    sentence: changeOf(`${key} of the trigger ${show(trigger)}`, kind, from, to),
    from,
    to,
    identity: ["trigger", trigger, key, to],
    path: ["triggers", index, key],
  }),

  bundle_setting_changed: ({ keys, kind, from, to }) => ({
    sentence: changeOf(`bundle's ${keys.slice(1).join(".")}`, kind, from, to),
    from,
    to,
    identity: [`bundle's ${keys.slice(1).join(".")}`, to],
    path: keys,
  }),

  package_changed: ({ key, kind, from, to }) => ({
    sentence: changeOf(`package's ${key}`, kind, from, to),
    from,
    to,
    identity: [`package's ${key}`, to],
    path: [key],
  }),
};
