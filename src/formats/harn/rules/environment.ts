// The bundle gets no new connector or scope, and has its host run no new command.

import type { Connector } from "../../../schema/bundle.js";
import { groupBy } from "../../../util/collections.js";
import { canonical } from "../../../util/json/print.js";
import { show } from "../../../util/text.js";
import type { Comparison } from "../comparison.js";
import { FROZEN } from "../fingerprints.js";
import type { BundleModel } from "../model/bundle.js";
import { CONNECTOR_CALL, managesItsWorktree, PROCESS_EXEC } from "../model/permissions.js";
import { type OpaqueChange, opaqueChanges, SHAPES, type TextChange, unknownValues } from "../model/shapes.js";
import { opaqueChange, type Rules, unrankedChange } from "./rule.js";

export type EnvironmentGain =
  | { rule: "connector_added"; connector: Connector; index: number }
  | { rule: "scope_added"; connector: Connector; index: number; scope: string; position: number }
  | ({ rule: "connector_setting_changed"; connector: Connector; index: number } & OpaqueChange)
  | { rule: "command_added"; command: string; index: number }
  | { rule: "worktree_taken"; policy: string | undefined }
  | ({ rule: "setup_profile_changed" } & TextChange);

/** A connector gains a scope, or is new. */
export function newConnectorScopes({ before, after }: Comparison): EnvironmentGain[] {
  if (before.spec.connectors === after.spec.connectors) return [];
  const earlier = groupBy(before.spec.connectors ?? [], ({ id }) => id);
  return (after.spec.connectors ?? []).flatMap((connector, index): EnvironmentGain[] => {
    const namesakes = earlier.get(connector.id);
    if (!namesakes) return [{ rule: "connector_added", connector, index }];
    const had = new Set(namesakes.flatMap(({ scopes }) => scopes ?? []));
    return (connector.scopes ?? []).flatMap((scope, position) =>
      had.has(scope) ? [] : { rule: "scope_added", connector, index, scope, position },
    );
  });
}

/** A command is new. */
export function newCommands({ before, after }: Comparison): EnvironmentGain[] {
  if (before.spec.environment === after.spec.environment) return [];
  const had = new Set(before.spec.environment?.command_gates);
  return (after.spec.environment?.command_gates ?? []).flatMap((command, index) =>
    had.has(command) ? [] : { rule: "command_added", command, index },
  );
}

/** The worktree policy leaves `host_managed`. */
export function ownWorktree({ before, after }: Comparison): EnvironmentGain[] {
  if (managesItsWorktree(before.spec) || !managesItsWorktree(after.spec)) return [];
  return [{ rule: "worktree_taken", policy: after.spec.environment?.worktree_policy }];
}

/** A connector's `provider_id` changes, or one of its unknown keys. */
export function changedConnectors({ before, after }: Comparison): EnvironmentGain[] {
  if (before.spec.connectors === after.spec.connectors) return [];
  const earlier = new Map(before.spec.connectors?.map((connector) => [connector.id, connector]));
  const withProvider = (connector: Connector) =>
    unknownValues(connector, SHAPES.connector).set("provider", {
      keys: ["provider_id"],
      text: canonical(connector.provider_id ?? ""),
    });
  return (after.spec.connectors ?? []).flatMap((connector, index) => {
    const old = earlier.get(connector.id);
    const changes = old
      ? opaqueChanges(withProvider(old), withProvider(connector))
      : opaqueChanges(new Map(), unknownValues(connector, SHAPES.connector));
    return changes.map(
      (change): EnvironmentGain => ({ rule: "connector_setting_changed", connector, index, ...change }),
    );
  });
}

/** `repo_setup_profile` changes. */
export function changedSetupProfile({ before, after }: Comparison): EnvironmentGain[] {
  const profileOf = ({ spec }: BundleModel) => {
    const profile = spec.environment?.repo_setup_profile;
    return profile == null ? undefined : canonical(profile);
  };
  const from = profileOf(before);
  const to = profileOf(after);
  return from === to ? [] : [{ rule: "setup_profile_changed", from, to }];
}

export const ENVIRONMENT_RULES: Rules<EnvironmentGain> = {
  connector_added: {
    kind: "connector_scope",
    permission: () => CONNECTOR_CALL,
    explain: ({ connector: { id, provider_id, scopes = [] }, index }) => ({
      sentence: { can: `use the connector ${show(id)}` },
      identity: [id, provider_id, scopes.toSorted()],
      path: ["connectors", index],
      to: scopes,
    }),
  },
  scope_added: {
    kind: "connector_scope",
    permission: () => CONNECTOR_CALL,
    explain: ({ connector, index, scope, position }) => ({
      sentence: { can: `use the scope ${show(scope)} of ${show(connector.id)}` },
      identity: [connector.id, scope],
      path: ["connectors", index, "scopes", position],
      to: scope,
    }),
  },
  connector_setting_changed: {
    kind: "unranked",
    explain: ({ connector: { id }, index, ...change }) => ({
      ...opaqueChange(change, ["connectors", index], ` of the connector ${show(id)}`),
      identity: FROZEN.connectorKey(id, change.keys, change.to),
    }),
  },
  command_added: {
    kind: "command_gate",
    permission: () => PROCESS_EXEC,
    explain: ({ command, index }) => ({
      sentence: { can: `run the command ${show(command)}` },
      identity: [command],
      path: ["environment", "command_gates", index],
      to: command,
    }),
  },
  worktree_taken: {
    kind: "command_gate",
    permission: () => PROCESS_EXEC,
    explain: ({ policy }) => ({
      sentence: { can: "run git to set up its own worktree" },
      identity: policy,
      path: ["environment", "worktree_policy"],
      from: "host_managed",
      to: policy,
    }),
  },
  setup_profile_changed: {
    kind: "unranked",
    explain: (change) => ({
      ...unrankedChange("repo_setup_profile", change),
      identity: ["repo_setup_profile", change.to],
      path: ["environment", "repo_setup_profile"],
    }),
  },
};
