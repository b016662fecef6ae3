import type { Notice } from "../authority/notices/notice.js";
import { toolPolicyPath } from "../model/tool-policy.js";
import type { NoticeKind } from "../schema/kinds.js";
import type { Path } from "../support/pointer.js";
import { show } from "../support/words.js";
import { pathIn } from "./explanation.js";
import { withWholeIds } from "./identity.js";

/** All that a report says of one notice. Its hint is its kind's remedy, and it needs no witness. */
export interface NoticeExplanation {
  sentence: string;
  /** What changed. It makes the fingerprint, so it must never change once released. */
  identity: unknown;
  node?: string;
  path: Path;
  from?: unknown;
  to?: unknown;
}

type NoticeExplainers = { [Rule in Notice["rule"]]: (notice: Extract<Notice, { rule: Rule }>) => NoticeExplanation };

/** Texts and objects are too long for a sentence. */
function changeOf(name: string, kind: NoticeKind, from: unknown, to: unknown): string {
  if (kind === "text") return from == null ? `The ${name} is new.` : `The ${name} changed.`;
  if (typeof (to ?? from) === "object") return `The ${name} changed.`;
  return `The ${name} changed from ${show(from ?? null)} to ${show(to ?? null)}.`;
}

const EXPLAINERS: NoticeExplainers = {
  node_field_changed: ({ node, keys, kind, from, to }) => ({
    sentence: changeOf(`${keys.at(-1)} of ${show(node)}`, kind, from, to),
    from,
    to,
    identity: [`${keys.at(-1)} of ${show(node)}`, to],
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
    identity: withWholeIds([`description of ${show(tool)} on ${show(node)}`, to], tool),
    node,
    path: pathIn({ node }, ...keys),
  }),

  capsule_changed: ({ node, capsule, key, kind, from, to }) => ({
    sentence: changeOf(`${key} of the capsule ${show(capsule)}`, kind, from, to),
    from,
    to,
    identity: withWholeIds([`${key} of the capsule ${show(capsule)}`, to], capsule),
    node,
    path: ["prompt_capsules", capsule, key],
  }),

  label_changed: ({ ends, index, kind, from, to }) => ({
    sentence: changeOf(`label of the edge from ${ends.map(show).join(" to ")}`, kind, from, to),
    from,
    to,
    identity: withWholeIds([`label of the edge from ${ends.map(show).join(" to ")}`, to], ...ends),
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

  node_unguarded: ({ node, nodeKind, guarded }) => ({
    sentence: `${show(node)} needs no approval, while ${show(guarded)}, of the same kind, does.`,
    identity: nodeKind,
    node,
    path: pathIn({ node }),
  }),

  grant_unheld: ({ tool, grant }) => ({
    sentence: `No node holds ${show(tool)} any more, so any new node may take it on its own terms.`,
    identity: tool,
    path: toolPolicyPath(grant),
  }),

  gate_idle: ({ node }) => ({
    sentence: `${show(node)} guards nothing: what it leads to can still run without it.`,
    identity: null,
    node,
    path: pathIn({ node }),
  }),

  signature_removed: () => ({
    sentence: "The bundle was signed, and the result is not.",
    identity: null,
    path: ["signature"],
  }),

  no_effect: () => ({ sentence: "Nothing changed.", identity: null, path: [] }),
};

export function explainNotice<Rule extends Notice["rule"]>(
  notice: Extract<Notice, { rule: Rule }> & { rule: Rule },
): NoticeExplanation {
  return EXPLAINERS[notice.rule](notice);
}
