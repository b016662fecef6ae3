import type { Comparison } from "../authority/comparison.js";
import type { Notice } from "../authority/notices/notice.js";
import { pathOfLink } from "../model/graph.js";
import { toolPolicyPath } from "../model/tool-policy.js";
import type { NoticeKind } from "../schema/kinds.js";
import type { Path } from "../support/pointer.js";
import { show, showAll, showAsSpelt } from "../support/words.js";
import { pathIn } from "./explanation.js";
import { hashOfPasses, suspectsOfSkip } from "./gains/routes.js";
import { withWholeIds } from "./identity.js";
import { changedQuestion } from "./questions.js";
import { byWayOf } from "./route-text.js";

/** All that a report says of one notice. Its hint is its kind's remedy, and it needs no witness. */
export interface NoticeExplanation {
  sentence: string;
  /** What changed. It makes the fingerprint, so it must never change once released. */
  identity: unknown;
  node?: string;
  path: Path;
  from?: unknown;
  to?: unknown;
  suspects?: Path[];
}

type NoticeExplainers = {
  [Rule in Notice["rule"]]: (notice: Extract<Notice, { rule: Rule }>, comparison: Comparison) => NoticeExplanation;
};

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
    identity: [`${keys.at(-1)} of ${showAsSpelt(node)}`, to],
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
    identity: withWholeIds([`description of ${showAsSpelt(tool)} on ${showAsSpelt(node)}`, to], tool),
    node,
    path: pathIn({ node }, ...keys),
  }),

  capsule_changed: ({ node, capsule, key, kind, from, to }) => ({
    sentence: changeOf(`${key} of the capsule ${show(capsule)}`, kind, from, to),
    from,
    to,
    identity: withWholeIds([`${key} of the capsule ${showAsSpelt(capsule)}`, to], capsule),
    node,
    path: ["prompt_capsules", capsule, key],
  }),

  label_changed: ({ ends, index, kind, from, to }) => ({
    sentence: changeOf(`label of the edge from ${ends.map(show).join(" to ")}`, kind, from, to),
    from,
    to,
    identity: withWholeIds([`label of the edge from ${ends.map(showAsSpelt).join(" to ")}`, to], ...ends),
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

  holder_spends_more: ({ node, tool, like, caps, to }) => ({
    sentence: `${show(node)} holds ${show(tool)} as ${show(like)} does, but with a higher ${showAll(caps)}, or none.`,
    identity: ["holder", caps, to],
    node,
    path: pathIn({ node }, "model_policy"),
  }),

  provider_named: ({ node, provider }) => ({
    sentence: `${show(node)} sends its data to the model provider ${show(provider)}, which no node named before.`,
    to: provider,
    identity: provider,
    node,
    path: pathIn({ node }, "model_policy", "provider"),
  }),

  node_unguarded: ({ node, nodeKind, guarded }) => ({
    sentence:
      guarded === undefined
        ? `${show(node)}, of the kind ${show(nodeKind)}, can now run with no approval, in a workflow that has a gate.`
        : `${show(node)} needs no approval, while ${show(guarded)}, of the same kind, does.`,
    identity: nodeKind,
    node,
    path: pathIn({ node }),
  }),

  last_guarded_gone: ({ node, type }) => ({
    sentence: `${show(node)} is gone, and no other ${show(type)} without tools needs approval, so a later change could put it back anywhere.`,
    identity: ["gone", type],
    node,
    path: pathIn({ node }),
  }),

  work_repeated: ({ node, tools, link }) => ({
    sentence: `${show(node)} is now on a loop that asks nobody, so one approval lets it use ${showAll(tools)} any number of times.`,
    identity: tools,
    node,
    path: link ? pathOfLink(link) : pathIn({ node }),
  }),

  check_skipped: ({ node, checks, passes, route, addedLinks }) => ({
    sentence: `${show(node)} can now run without passing ${showAll(checks) || "its checks"}${byWayOf(route)}.`,
    identity: passes ? hashOfPasses(passes) : checks,
    node,
    path: pathIn({ node }),
    suspects: [...addedLinks.slice(0, 1).map(pathOfLink), pathIn({ node }), ...suspectsOfSkip(node, checks, [])],
  }),

  command_dropped: ({ command }) => ({
    sentence: `The host no longer checks the work with ${show(command)}.`,
    from: command,
    identity: ["command", command],
    path: ["environment", "command_gates"],
  }),

  gate_gone: ({ node }) => ({
    sentence: `Nobody is asked at ${show(node)} any more.`,
    identity: "gone",
    node,
    path: pathIn({ node }),
  }),

  gate_reworded: (notice, comparison) => ({
    sentence: `The approver at ${show(notice.node)} may be asked something else: its ${showAll(notice.parts)} changed.`,
    identity: notice.to,
    node: notice.node,
    ...changedQuestion(notice, comparison),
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
  comparison: Comparison,
): NoticeExplanation {
  return EXPLAINERS[notice.rule](notice, comparison);
}
