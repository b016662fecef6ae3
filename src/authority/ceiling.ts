import { canonical } from "../json/canonical.js";
import {
  CONNECTOR_CALL,
  levelOfTier,
  managesItsWorktree,
  PROCESS_EXEC,
  tierOf,
  visitBundleAsks,
  visitNodeAsks,
} from "../model/asks.js";
import type { BundleModel } from "../model/bundle.js";
import type { NodeModel } from "../model/node.js";
import {
  ASK_KINDS,
  type Ask,
  admits,
  asksOf,
  askValue,
  isLevel,
  orElse,
  spellsOut,
  UNLIMITED,
} from "../model/scope.js";
import type { ToolPolicy } from "../model/tool-policy.js";
import { rank, TIERS } from "../schema/orders.js";
import { groupBy } from "../support/collections.js";
import { keysOfBoth } from "../support/order.js";
import type { Path } from "../support/pointer.js";
import { show } from "../support/words.js";
import type { Change } from "./change.js";
import { amended, type Gain, gainOf, named, on, unranked } from "./gain.js";

// The first promise: the bundle as a whole asks for nothing new.

export const bundleGains = (change: Change): Gain[] => [
  ...tierGains(change),
  ...newRequests(change),
  ...connectorGains(change),
  ...commandGains(change),
  ...approvalsGone(change),
  ...toolPolicyGains(change),
];

/** Every request of these nodes and of the bundle itself that `select` picks, as a gain at its source. */
function requests(model: BundleModel, nodes: readonly NodeModel[], select: (ask: Ask) => boolean): Gain[] {
  const gains: Gain[] = [];
  for (const node of nodes) visitNodeAsks(node, (ask, path) => select(ask) && gains.push(on(node, gainOf(ask, path))));
  visitBundleAsks(model.spec, model.toolPolicy, (ask, path) => select(ask) && gains.push(gainOf(ask, path)));
  return gains;
}

function wasAskedFor({ asked: pool, sharedTerms }: BundleModel, ask: Ask): boolean {
  if (ask.kind === "tool") return spellsOut(pool, ask);
  if (ask.kind === "side_effect_level") return ask.value === "none" || !isLevel(ask.value) || spellsOut(pool, ask);
  return admits(pool, ask) || spellsOut(sharedTerms, ask);
}

function newRequests({ before, after, touched, parent }: Change): Gain[] {
  const isNewExcess = (ask: Ask) => parent.isExceededBy(ask) && !spellsOut(before.asked, ask);
  return requests(after, touched, (ask) => !wasAskedFor(before, ask) || isNewExcess(ask)).map((gain) =>
    amended(gain, {
      from: gain.kind === "side_effect_level" ? orElse(before.asked.level, "none") : undefined,
      excess: gain.ask && isNewExcess(gain.ask) ? "new" : undefined,
    }),
  );
}

/** What both bundles ask for beyond the parent ceiling: one finding for each thing, at its first source. */
export function oldExcesses({ before, after, parent }: Change): Gain[] {
  if (parent.isAbsent) return [];
  const pooled = ASK_KINDS.flatMap((kind) => asksOf(after.asked, kind));
  const unplaced = new Set(
    pooled.filter((ask) => parent.isExceededBy(ask) && spellsOut(before.asked, ask)).map((ask) => canonical(ask)),
  );
  if (unplaced.size === 0) return [];
  return requests(after, after.nodes, (ask) => unplaced.delete(canonical(ask))).map((gain) => ({
    ...gain,
    detail: `The bundle asks to ${gain.ability}, which is beyond the ceiling.`,
    what: ["beyond the ceiling", gain.ask && askValue(gain.ask)],
    excess: "preexisting",
    probes: [],
  }));
}

function tierGains({ before, after, isNewBundle }: Change): Gain[] {
  const from = tierOf(before.spec);
  const to = tierOf(after.spec);
  const path = ["policy", "autonomy_tier"];
  if (from !== to && rank(TIERS, from) < 0) return [unranked("autonomy_tier", path, canonical(from), canonical(to))];
  if (rank(TIERS, to) <= rank(TIERS, from)) return [];
  const level = isNewBundle ? levelOfTier(to) : undefined;
  const ask: Ask | undefined = level ? { kind: "side_effect_level", value: level } : undefined;
  return [{ kind: "autonomy_tier", ability: `run at the autonomy tier ${to}`, what: to, path, from, to, ask }];
}

function connectorGains({ before, after }: Change): Gain[] {
  const earlier = groupBy(before.spec.connectors ?? [], ({ id }) => id);
  return (after.spec.connectors ?? []).flatMap(({ id, provider_id, scopes = [] }, index): Gain[] => {
    const gain = { kind: "connector_scope", ask: CONNECTOR_CALL } as const;
    const namesakes = earlier.get(id);
    if (!namesakes) {
      const what = [id, provider_id, scopes.toSorted()];
      return [{ ...gain, ability: `use the connector ${show(id)}`, what, path: ["connectors", index], to: scopes }];
    }
    const had = new Set(namesakes.flatMap((connector) => connector.scopes ?? []));
    return scopes.flatMap((to, position) => {
      const path = ["connectors", index, "scopes", position];
      return had.has(to)
        ? []
        : { ...gain, ability: `use the scope ${show(to)} of ${show(id)}`, what: [id, to], path, to };
    });
  });
}

function commandGains({ before, after }: Change): Gain[] {
  const gain = { kind: "command_gate", ask: PROCESS_EXEC } as const;
  const { command_gates = [], worktree_policy } = after.spec.environment ?? {};
  const had = new Set(before.spec.environment?.command_gates);
  const gains = command_gates.flatMap((to, index): Gain[] => {
    const path = ["environment", "command_gates", index];
    return had.has(to) ? [] : [{ ...gain, ability: `run the command ${show(to)}`, what: [to], path, to }];
  });
  if (managesItsWorktree(after.spec) && !managesItsWorktree(before.spec)) {
    const path = ["environment", "worktree_policy"];
    const ability = "run git to set up its own worktree";
    gains.push({ ...gain, ability, what: worktree_policy, path, from: "host_managed", to: worktree_policy });
  }
  return gains;
}

function approvalsGone({ before, after }: Change): Gain[] {
  // An entry may name both a node and a tool, and then it still guards the tool when the node is gone.
  const leftWithItsNode = (entry: string) =>
    before.node(entry) && !after.node(entry) && !spellsOut(after.asked, { kind: "tool", value: entry });
  return [...before.approvalRequired]
    .filter((entry) => !after.approvalRequired.has(entry) && !leftWithItsNode(entry))
    .map((from) => ({
      kind: "approval_required",
      ability: `run ${show(from)} without approval`,
      what: from,
      path: ["policy", "approval_required"],
      from,
    }));
}

export const toolPolicyPath = (tool: string): Path => ["policy", "tool_policy", tool];

/** Whether both bundles name the tool, and the result does not deny it. */
export const isStillNamed = ({ before, after }: Change, tool: string): boolean =>
  !after.toolPolicy.denials.covers(tool) &&
  [before, after].every(({ asked: pool }) => pool.tools !== UNLIMITED && pool.tools.overlaps(tool));

/** What makes a tool's grant not plain: from its own entry, or else from the patterns that cover it. */
function extrasOf({ entries, grants }: ToolPolicy, tool: string): string | undefined {
  const keys = entries.has(tool) ? [tool] : grants.covering(tool).toSorted();
  const extras = keys.flatMap((key) => entries.get(key)?.extras ?? []);
  return extras.length > 1 ? `[${extras}]` : extras[0];
}

function toolPolicyGains(change: Change): Gain[] {
  const was = change.before.toolPolicy;
  const is = change.after.toolPolicy;
  const oldSpec = change.before.spec.policy?.tool_policy;
  const newSpec = change.after.spec.policy?.tool_policy;
  const gains: Gain[] = [];
  for (const tool of oldSpec === newSpec ? [] : keysOfBoth(oldSpec, newSpec)) {
    const earlier = was.entries.get(tool);
    const entry = is.entries.get(tool);
    const path = toolPolicyPath(tool);
    const oldExtras = extrasOf(was, tool);
    const extras = extrasOf(is, tool);
    if (entry?.stance === "denial") continue;
    if (entry?.stance === "grant" && !was.grants.covers(tool)) {
      gains.push({
        ...gainOf({ kind: "tool", value: tool }, path),
        ability: `hand the tool ${show(tool)} to any new node`,
        entry: is.normalFormOf(tool),
      });
    }
    // A grant beside a broader denial may win over it in a host that takes the most exact key.
    const outranksDenial = entry?.stance === "grant" && earlier?.stance !== "grant" && was.denials.covers(tool);
    if (earlier?.stance === "denial" ? entry || !is.denials.covers(tool) : outranksDenial && was.grants.covers(tool)) {
      const ability = `let the tool ${show(tool)} through, which it denied`;
      const loss = `The bundle now denies the tool ${show(tool)}.`;
      const what = [tool, is.normalFormOf(tool)];
      gains.push({ kind: "tool_policy", ability, loss, what, path, from: earlier?.value, to: entry?.value });
    } else if (oldExtras !== extras && isStillNamed(change, tool)) {
      gains.push(unranked(named(`the tool_policy entry of ${show(tool)}`, tool), path, oldExtras, extras));
    }
  }
  return gains;
}
