import type { EditGain } from "../../authority/gain.js";
import { canonical } from "../../json/canonical.js";
import { normalForm } from "../../model/defaults.js";
import { SHAPES } from "../../schema/shapes.js";
import { show, showAsSpelt, showInIdentity } from "../../support/words.js";
import { abilityOf, redefinition } from "../abilities.js";
import { type Explainers, REMEDY } from "../explanation.js";
import { withWholeIds } from "../identity.js";
import { opaqueChange, unrankedChange } from "../unranked.js";

export const EDIT_EXPLAINERS: Explainers<EditGain> = {
  trigger_widened: ({ from, to, index }) => ({
    sentence: {
      can: `start from the ${from ? "changed " : ""}trigger ${show(to.id)}`,
      loss: `The trigger ${show(to.id)} no longer starts the runs that it did.`,
    },
    hint: REMEDY,
    identity: normalForm(to, SHAPES.trigger),
    witness: null,
    path: ["triggers", index],
    from,
    to,
  }),

  entry_taken: ({ node, from }) => ({
    sentence: { can: `start every run in place of ${show(from)}` },
    hint: "The bundle names no entry, so a new node takes it over. Have workflow.entry set first.",
    identity: "entry",
    witness: null,
    path: ["workflow", "entry"],
    from,
    to: node,
  }),

  manifest_tool_added: ({ tool, to, index }) => ({
    sentence: { can: abilityOf({ kind: "tool", value: tool }) },
    hint: REMEDY,
    identity: ["manifest", normalForm(to, SHAPES.toolEntry)],
    witness: null,
    path: ["tool_manifest", index],
    to: tool,
  }),

  manifest_tool_redefined: ({ tool, from, to, index }) => ({
    ...redefinition(tool, normalForm(to, SHAPES.toolEntry)),
    path: ["tool_manifest", index],
    from,
    to,
  }),

  connector_setting_changed: ({ connector: { id }, index, ...change }) => ({
    ...opaqueChange(change, ["connectors", index], ` of the connector ${show(id)}`),
    identity: withWholeIds([` of the connector ${showInIdentity(id)}`, change.keys, change.to], id ?? ""),
  }),

  setup_profile_changed: (change) => ({
    ...unrankedChange("repo_setup_profile", change),
    identity: ["repo_setup_profile", change.to],
    path: ["environment", "repo_setup_profile"],
  }),

  bundle_id_changed: (change) => ({
    ...unrankedChange("the id", change),
    hint: "Keep the id: waivers are bound to it, so another id would borrow another bundle's.",
    identity: ["id", change.to],
    path: ["id"],
  }),

  moved_out_of_patterns: ({ file }) => ({
    sentence: { says: `The bundle moved to ${showAsSpelt(file)}, where its next change would go unchecked.` },
    hint: "Keep it within the config's bundles, or add its new path to them in this change.",
    identity: ["file", file],
    witness: null,
    path: [],
    to: file,
  }),

  package_permission_added: ({ permission, path }) => ({
    ...unrankedChange(`the package's permission ${show(permission)}`, { from: undefined, to: canonical(permission) }),
    identity: ["permission", path[1], permission],
    path,
  }),

  bundle_key_changed: (change) => ({ ...opaqueChange(change, []), identity: ["", change.keys, change.to] }),

  capsule_key_changed: ({ capsule, ...change }) => ({
    ...opaqueChange(change, ["prompt_capsules", capsule], ` of the capsule ${show(capsule)}`),
    identity: withWholeIds([` of the capsule ${showInIdentity(capsule)}`, change.keys, change.to], capsule),
  }),

  edge_key_changed: ({ edge, index, ...change }) => ({
    ...unrankedChange(`an unknown key of the edge from ${show(edge.from)} to ${show(edge.to)}`, change),
    identity: [canonical([edge.from, edge.to, edge.branch]), change.to],
    path: ["workflow", "edges", index],
  }),
};
