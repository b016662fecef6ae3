import type { RuntimeGain } from "../../authority/gain.js";
import { SETTINGS_PATH } from "../../model/runtime-settings.js";
import { toolPolicyPath } from "../../model/tool-policy.js";
import type { Path } from "../../support/pointer.js";
import { show, showInIdentity } from "../../support/words.js";
import { redefinition } from "../abilities.js";
import { type Explainers, REMEDY } from "../explanation.js";
import { withWholeIds } from "../identity.js";
import { unrankedChange } from "../unranked.js";

const inSettings = (...keys: Path): Path => [...SETTINGS_PATH, ...keys];

export const RUNTIME_EXPLAINERS: Explainers<RuntimeGain> = {
  auth_level_lowered: ({ tool, from, to }) => ({
    sentence: { can: `let ${to === "none" ? "anyone" : "any verified user"} call ${show(tool)}` },
    hint: REMEDY,
    identity: [tool, to],
    witness: { calls: [{ tool }, { tool, session_verified: true }] },
    path: [...toolPolicyPath(tool), "auth_level"],
    from,
    to,
  }),

  unknown_auth_level_changed: ({ tool, ...change }) => ({
    ...unrankedChange(`the auth_level of ${show(tool)}`, change),
    identity: withWholeIds([`the auth_level of ${showInIdentity(tool)}`, change.to], tool),
    path: [...toolPolicyPath(tool), "auth_level"],
  }),

  composition_dropped: ({ tool }) => ({
    sentence: { can: `call ${show(tool)} from inside another tool` },
    hint: REMEDY,
    identity: tool,
    witness: null,
    path: [...toolPolicyPath(tool), "composes"],
    from: true,
    to: false,
  }),

  effect_changed: ({ tool, from, to }) => ({
    ...redefinition(tool, ["effect", to]),
    path: [...toolPolicyPath(tool), "effect"],
    from: from[0],
    to: to[0],
  }),

  visibility_changed: ({ from, to }) => ({
    sentence: {
      can: to === "internal" ? "skip every auth level, as an internal agent" : "serve strangers, as a public agent",
    },
    hint: REMEDY,
    identity: to,
    witness: null,
    path: inSettings("visibility"),
    from,
    to,
  }),

  budget_raised: ({ budget, from, to }) => ({
    sentence: { can: to === undefined ? `run with no ${budget}` : `run up to a ${budget} of ${to}` },
    hint: REMEDY,
    identity: [budget, to],
    witness: null,
    path: inSettings("budgets", budget),
    from,
    to,
  }),

  unreadable_budget_changed: ({ budget, ...change }) => ({
    ...unrankedChange(budget, change),
    identity: [budget, change.to],
    path: inSettings("budgets", budget),
  }),

  price_lowered: ({ price, from, to, cap }) => ({
    sentence: { can: `buy more tokens under max_cost_usd, at an ${price} of ${to}` },
    hint: REMEDY,
    identity: [price, to, cap],
    witness: null,
    path: inSettings("pricing", price),
    from,
    to,
  }),

  tool_access_widened: ({ from, to }) => ({
    sentence: { can: to === null ? "run with no limit on tool access" : `use ${show(to)} tools` },
    hint: REMEDY,
    identity: ["access", to],
    witness: null,
    path: inSettings("tool_access"),
    from,
    to,
  }),

  backend_unenforced: ({ backend: { name, position } }) => ({
    sentence: { can: `run on ${show(name)}, which does not enforce its tool policy` },
    hint: REMEDY,
    identity: ["backend", name],
    witness: null,
    path: inSettings("backends", position),
    to: name,
  }),

  backend_changed: ({ backend: { name, position }, ...change }) => ({
    ...unrankedChange(`the backend ${show(name)}`, change),
    identity: withWholeIds([`the backend ${showInIdentity(name)}`, change.to], name),
    path: inSettings("backends", position),
  }),

  runtime_setting_changed: ({ keys, ...change }) => ({
    ...unrankedChange(show(keys.join(".")), change),
    identity: ["opaque", keys, change.to],
    path: inSettings("opaque", ...keys),
  }),
};
