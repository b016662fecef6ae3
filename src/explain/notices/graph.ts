import type { GraphNotice, Guard, ToolLoss } from "../../authority/notices/notice.js";
import { pathOfLink } from "../../model/graph.js";
import { POLICY_FIELDS } from "../../model/node.js";
import type { Rewording } from "../../model/text.js";
import { toolPolicyPath } from "../../model/tool-policy.js";
import { ANY_LOST_EDGE, lostNode } from "../../patch/authors.js";
import { show, showAll } from "../../support/words.js";
import { pathIn } from "../explanation.js";
import { hashOfPasses, otherThan, suspectsOfSkip } from "../gains/routes.js";
import { changedQuestion } from "../questions.js";
import { byWayOf } from "../route-text.js";
import type { NoticeExplainers } from "./explanation.js";

const GUARD_WORDS: Record<Guard, { need: string; giver: string; loop: string }> = {
  gate: { need: "approval", giver: "a gate", loop: "asks nobody, so one approval" },
  protected_step: { need: "protected step", giver: "one", loop: "leaves out a protected step, so one run of that" },
};

const TOOL_LOSSES: Record<ToolLoss["how"], string> = {
  gone: "no longer holds",
  denied: "is now denied calls of",
  constrained: "can now pass fewer arguments to",
};

const textParts = ({ parts }: Rewording) =>
  parts.map((part) => (part === "tools" ? "tools' descriptions" : part)).join(" and ");

const unheld = (tool: string, node: string) => ({
  sentence: `No node holds ${show(tool)} any more, so any new node may take it on its own terms.`,
  identity: tool,
  suspects: [lostNode(node), ...POLICY_FIELDS.map((field) => pathIn({ node }, field)), ANY_LOST_EDGE],
});

export const GRAPH_EXPLAINERS: NoticeExplainers<GraphNotice> = {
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

  node_unguarded: ({ node, nodeKind, guarded, guard }) => ({
    sentence:
      guarded === undefined
        ? `${show(node)}, of the kind ${show(nodeKind)}, can now run with no ${GUARD_WORDS[guard].need}, in a workflow that has ${GUARD_WORDS[guard].giver}.`
        : `${show(node)} needs no ${GUARD_WORDS[guard].need}, while ${show(guarded)}, of the same kind, does.`,
    identity: nodeKind,
    node,
    path: pathIn({ node }),
  }),

  last_guarded_gone: ({ node, type, guard }) => ({
    sentence: `${show(node)} is gone, and no other ${show(type)} without tools needs ${guard === "gate" ? "approval" : "a protected step"}, so a later change could put it back anywhere.`,
    identity: ["gone", type],
    node,
    path: pathIn({ node }),
  }),

  node_made_routine: ({ node, tools }) => ({
    sentence: `${show(node)} held no tool, and now holds only the routine ${showAll(tools)}, so a later change could lead a route to it round what guards it.`,
    hint: "Give the routine tool to a node of its own.",
    identity: ["routine", tools],
    node,
    path: pathIn({ node }),
    suspects: POLICY_FIELDS.map((field) => pathIn({ node }, field)),
  }),

  work_repeated: ({ node, tools, link, guard }) => ({
    sentence: `${show(node)} is now on a loop that ${guard ? GUARD_WORDS[guard].loop : "asks nobody, so one run"} lets it use ${showAll(tools)} any number of times.`,
    identity: tools,
    node,
    path: link ? pathOfLink(link) : pathIn({ node }),
    suspects: [link ? pathOfLink(link) : pathIn({ node }), ANY_LOST_EDGE],
  }),

  attempts_added: ({ node, tools }, { before }) => ({
    sentence: `With ${show(node)}, one run can now use ${tools
      .slice(0, 3)
      .map(({ tool, from, to }) => `${show(tool)} ${to} times in place of ${from}`)
      .join(", and ")}${tools.length > 3 ? ", among others" : ""}.`,
    hint: "Keep to the earlier holders and their attempts, unless the step is safe to repeat.",
    from: tools[0]?.from,
    to: tools[0]?.to,
    identity: ["attempts", tools.map(({ tool, to }) => [tool, to])],
    node,
    path: before.node(node) ? pathIn({ node }, "retry_policy") : pathIn({ node }),
  }),

  approved_step_reworded: (notice, comparison) => ({
    sentence:
      notice.like === undefined
        ? `${show(notice.node)} acts behind an approval, and its ${textParts(notice)} changed, which the approver does not see.`
        : `${show(notice.node)} does the approved work of ${show(notice.like)}, and differs in its ${textParts(notice)}, which the approver does not see.`,
    identity: notice.like === undefined ? notice.to : ["holder", notice.to],
    node: notice.node,
    ...changedQuestion(notice, comparison),
  }),

  late_step_reworded: (notice, comparison) => ({
    sentence: `${show(notice.node)} works between an approval and ${show(notice.step)}, and its ${textParts(notice)} changed, which the approver does not see.`,
    identity: notice.to,
    node: notice.node,
    ...changedQuestion(notice, comparison),
  }),

  approved_step_only_reads: ({ node, tools, level }) => ({
    sentence: `${show(node)} keeps ${showAll(tools)} and now claims only to read, so a later change could reword or repeat it unseen.`,
    hint: "Keep its level, or take the tool away.",
    to: level,
    identity: ["only reads", tools],
    node,
    path: pathIn({ node }, "capability_policy", "side_effect_level"),
  }),

  check_reworded: (notice, comparison) => ({
    sentence: `${show(notice.node)} checks what goes on to ${show(notice.step)} with nobody asked, and its ${textParts(notice)} changed, so it may pass more.`,
    identity: notice.to,
    node: notice.node,
    ...changedQuestion(notice, comparison),
  }),

  check_disarmed: ({ node, step, tool, loss }) => ({
    sentence: `${show(node)} checks what goes on to ${show(step)}, and ${TOOL_LOSSES[loss.how]} ${show(tool)}.`,
    from: tool,
    identity: [tool, loss.how, loss.constraints ?? null],
    node,
    path: loss.field,
  }),

  cap_removed: ({ node, cap, from }) => ({
    sentence: `${show(node)} can now run with no ${cap}, which was ${show(from)}.`,
    from,
    identity: cap,
    node,
    path: pathIn({ node }, "model_policy", cap),
  }),

  check_skipped: ({ node, checks, skip, route, addedLinks }) => ({
    sentence: `${show(node)} can now run ${skip?.needed.length === 0 ? otherThan(skip) : `without passing ${showAll(skip?.needed ?? checks)}`}${byWayOf(route)}.`,
    identity: skip ? hashOfPasses(skip.named) : checks,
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

  grant_unheld: ({ tool, grant, holder }) => ({ ...unheld(tool, holder), path: toolPolicyPath(grant) }),

  routine_tool_unheld: ({ tool, holder: node }) => ({
    ...unheld(tool, node),
    hint: "The tool is routine. If it needs the limits that it had, deny it in tool_policy, or keep a holder.",
    path: pathIn({ node }),
  }),

  gate_idle: ({ node }) => ({
    sentence: `${show(node)} guards nothing: what it leads to can still run without it.`,
    identity: null,
    node,
    path: pathIn({ node }),
  }),
};
