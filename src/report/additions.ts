import { tierOf } from "../model/asks.js";
import type { BundleModel } from "../model/bundle.js";
import { type Ask, asksOf, orElse, spellsOut } from "../model/scope.js";
import { LEVELS, rank, TIERS } from "../schema/orders.js";
import type { CapabilityDelta } from "../schema/report.js";
import { groupBy } from "../support/collections.js";
import { sorted } from "../support/order.js";
import { setMember } from "../support/values.js";

type Additions = Omit<CapabilityDelta, "holders" | "widening" | "allowed" | "waived" | "narrowing">;

const raised = (order: readonly string[], from: string, to: string) =>
  rank(order, to) > rank(order, from) ? { from, to } : null;

/** Harn's summary of what the bundle newly asks for. It describes; the findings judge. */
export function additions(before: BundleModel, after: BundleModel): Additions {
  const added = (kind: Ask["kind"]) => asksOf(after.asked, kind).filter((ask) => !spellsOut(before.asked, ask));
  const addedNames = (kind: Ask["kind"]) => sorted(added(kind).map(({ value }) => String(value)));

  const added_capabilities: Record<string, string[]> = {};
  const capabilities = groupBy(added("capability"), ({ value }) => String(value));
  for (const name of sorted(capabilities.keys())) {
    const operations = capabilities.get(name)?.flatMap((ask) => ("operation" in ask ? (ask.operation ?? []) : []));
    setMember(added_capabilities, name, sorted(operations ?? []));
  }

  const added_connector_scopes: Record<string, string[]> = {};
  const earlierScopes = new Map(before.spec.connectors?.map(({ id, scopes }) => [id, new Set(scopes)]));
  for (const { id, scopes = [] } of after.spec.connectors ?? []) {
    const fresh = scopes.filter((scope) => !earlierScopes.get(id)?.has(scope));
    if (fresh.length > 0) setMember(added_connector_scopes, id ?? "", sorted(fresh));
  }

  const earlierCommands = new Set(before.spec.environment?.command_gates);
  return {
    added_tools: addedNames("tool"),
    added_capabilities,
    raised_side_effect_level: raised(LEVELS, orElse(before.asked.level, "none"), orElse(after.asked.level, "none")),
    added_workspace_roots: addedNames("workspace_root"),
    added_read_only_roots: addedNames("read_only_root"),
    added_connector_scopes,
    added_command_gates: sorted(
      after.spec.environment?.command_gates?.filter((command) => !earlierCommands.has(command)) ?? [],
    ),
    raised_autonomy_tier: raised(TIERS, tierOf(before.spec), tierOf(after.spec)),
  };
}
