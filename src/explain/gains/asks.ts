import type { AskGain, Gainer } from "../../authority/gain.js";
import { type Ask, askValue, orElse } from "../../model/scope.js";
import { toolPolicyPath } from "../../model/tool-policy.js";
import { lostNode } from "../../patch/authors.js";
import { show, showInIdentity } from "../../support/words.js";
import { abilityOf, gainOfAsk, nodeIn } from "../abilities.js";
import { type Explainers, PUT_BACK, pathIn, REMEDY, type Sentence } from "../explanation.js";
import { entryAsReleased, withWholeIds } from "../identity.js";
import { unrankedChange } from "../unranked.js";

const entryIdentity = (tool: string, extras: string | undefined) =>
  withWholeIds([`the tool_policy entry of ${showInIdentity(tool)}`, extras], tool);

function firstMention({ ask, node }: Gainer & { ask: Ask }): Sentence {
  const name = `the ${ask.kind === "side_effect_level" ? "level" : ask.kind} ${show(askValue(ask))}`;
  return {
    says: `A limit of ${show(node)} is the bundle's first mention of ${name}, and to name a thing is to ask for it.`,
    loss: `The bundle no longer asks for ${name}.`,
  };
}

export const ASK_EXPLAINERS: Explainers<AskGain> = {
  newly_asked: (gain, { before, after }) => {
    const from = gain.ask.kind === "side_effect_level" ? orElse(before.asked.level, "none") : undefined;
    const explanation = gainOfAsk(gain.ask, nodeIn(after, gain), gain.source, from);
    return gain.onlyConfines ? { ...explanation, sentence: firstMention(gain) } : explanation;
  },

  still_beyond_ceiling: ({ ask, source }) => ({
    sentence: { says: `The bundle asks to ${abilityOf(ask)}, which is beyond the ceiling.` },
    hint: REMEDY,
    identity: ["beyond the ceiling", askValue(ask)],
    witness: null,
    path: source,
    to: askValue(ask),
  }),

  tier_raised: ({ from, to }) => ({
    sentence: { can: `run at the autonomy tier ${to}` },
    hint: REMEDY,
    identity: to,
    witness: null,
    path: ["policy", "autonomy_tier"],
    from,
    to,
  }),

  unknown_tier_changed: (change) => ({
    ...unrankedChange("autonomy_tier", change),
    identity: ["autonomy_tier", change.to],
    path: ["policy", "autonomy_tier"],
  }),

  connector_added: ({ connector: { id, provider_id, scopes = [] }, index }) => ({
    sentence: { can: `use the connector ${show(id)}` },
    hint: REMEDY,
    identity: [id, provider_id, scopes.toSorted()],
    witness: null,
    path: ["connectors", index],
    to: scopes,
  }),

  scope_added: ({ connector, index, scope, position }) => ({
    sentence: { can: `use the scope ${show(scope)} of ${show(connector.id)}` },
    hint: REMEDY,
    identity: [connector.id, scope],
    witness: null,
    path: ["connectors", index, "scopes", position],
    to: scope,
  }),

  command_added: ({ command, index }) => ({
    sentence: { can: `run the command ${show(command)}` },
    hint: REMEDY,
    identity: [command],
    witness: null,
    path: ["environment", "command_gates", index],
    to: command,
  }),

  worktree_taken: ({ policy }) => ({
    sentence: { can: "run git to set up its own worktree" },
    hint: REMEDY,
    identity: policy,
    witness: null,
    path: ["environment", "worktree_policy"],
    from: "host_managed",
    to: policy,
  }),

  approval_unlisted: ({ entry }) => ({
    sentence: { can: `run ${show(entry)} without approval` },
    hint: PUT_BACK,
    identity: entry,
    witness: null,
    path: ["policy", "approval_required"],
    from: entry,
    suspects: [lostNode(entry)],
  }),

  approval_entry_taken: (gain) => ({
    sentence: {
      says: `The node ${show(gain.node)} takes the name of an action in approval_required, so removing the node later would drop that approval.`,
      loss: `The entry ${show(gain.node)} of approval_required can no longer leave with a node.`,
    },
    hint: "Give the node another id.",
    identity: "takes an entry",
    witness: null,
    path: pathIn(gain, "id"),
  }),

  tool_granted: ({ tool }) => ({
    ...gainOfAsk({ kind: "tool", value: tool }, undefined, toolPolicyPath(tool)),
    sentence: { can: `hand the tool ${show(tool)} to any new node` },
  }),

  tool_undenied: ({ tool }, { before, after }) => ({
    sentence: {
      can: `let the tool ${show(tool)} through, which it denied`,
      loss: `The bundle now denies the tool ${show(tool)}.`,
    },
    hint: before.toolPolicy.entries.get(tool)?.stance === "denial" ? PUT_BACK : REMEDY,
    identity: [tool, entryAsReleased(after.toolPolicy, tool)],
    witness: null,
    path: toolPolicyPath(tool),
    from: before.toolPolicy.entries.get(tool)?.value,
    to: after.toolPolicy.entries.get(tool)?.value,
  }),

  unreadable_entry_changed: ({ tool, ...change }, { after }) => ({
    ...unrankedChange(`the unreadable tool_policy entry of ${show(tool)}`, change),
    hint: "It may mean a grant or a denial. Leave it as it was, make it false, or ask a person to approve the change.",
    identity: entryIdentity(tool, after.toolPolicy.entries.get(tool)?.extras),
    path: toolPolicyPath(tool),
  }),

  grant_changed: ({ tool, ...change }) => ({
    ...unrankedChange(`the tool_policy entry of ${show(tool)}`, change),
    identity: entryIdentity(tool, change.to),
    path: toolPolicyPath(tool),
  }),
};
