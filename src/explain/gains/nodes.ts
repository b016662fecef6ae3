import type { Comparison } from "../../authority/comparison.js";
import type { Gainer, NodeGain } from "../../authority/gain.js";
import type { NodeModel } from "../../model/node.js";
import { show } from "../../support/words.js";
import { gainOfAsk, nodeIn, redefinition } from "../abilities.js";
import { type Explainers, type Explanation, pathIn } from "../explanation.js";
import { definitionsAsWritten, wholeDefinitionAsWritten } from "../identity.js";
import { opaqueChange, unrankedChange } from "../unranked.js";

/** The entry that defines a tool on a node. */
const entryOf = (node: NodeModel | undefined, tool: string) => node?.tools.covering(tool)[0];

function newTool(gain: Gainer & { tool: string }, { after }: Comparison): Explanation {
  const node = nodeIn(after, gain);
  return gainOfAsk({ kind: "tool", value: gain.tool }, node, pathIn(gain, ...(node?.pathOfTool(gain.tool) ?? [])));
}

export const NODE_EXPLAINERS: Explainers<NodeGain> = {
  tool_handed: newTool,

  tool_taken: newTool,

  tool_redefined: (gain, { before, after }) => {
    const node = nodeIn(after, gain);
    const entry = entryOf(node, gain.tool);
    return {
      ...redefinition(gain.tool, node && definitionsAsWritten(node, gain.tool)),
      path: pathIn(gain, ...(entry?.path ?? ["tools"])),
      from: entryOf(nodeIn(before, gain), gain.tool)?.object,
      to: entry?.object,
    };
  },

  holder_redefines_tool: (gain, { before, after }) => {
    const node = nodeIn(after, gain);
    return {
      ...redefinition(gain.tool, node && wholeDefinitionAsWritten(node, gain.tool)),
      path: pathIn(gain, ...(node?.pathOfTool(gain.tool) ?? [])),
      from: entryOf(nodeIn(before, { node: gain.holding?.like }), gain.tool)?.object,
      to: entryOf(node, gain.tool)?.object,
    };
  },

  holder_unlisted: (gain) => ({
    sentence: { can: `use ${show(gain.tool)} without approval` },
    hint: "Add the node to policy.approval_required, as the earlier holder is.",
    identity: null,
    witness: null,
    path: pathIn(gain),
  }),

  kind_changed: (gain) => ({
    ...unrankedChange("kind", gain),
    identity: ["kind", gain.to],
    path: pathIn(gain, "kind"),
  }),

  outcomes_renamed: (gain) => ({
    ...unrankedChange("branch_semantics", gain),
    identity: ["branch_semantics", gain.to],
    path: pathIn(gain, "branch_semantics"),
  }),

  node_setting_changed: (gain) => ({ ...opaqueChange(gain, pathIn(gain)), identity: ["", gain.keys, gain.to] }),
};
