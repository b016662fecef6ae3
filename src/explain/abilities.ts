import type { Gainer } from "../authority/gain.js";
import type { BundleModel } from "../model/bundle.js";
import type { NodeModel } from "../model/node.js";
import { type Ask, askValue } from "../model/scope.js";
import type { Call } from "../schema/requests.js";
import type { Path } from "../support/pointer.js";
import { show } from "../support/words.js";
import { type Explanation, REMEDY } from "./explanation.js";
import { wholeDefinitionAsWritten } from "./identity.js";

// What several rules say alike: of one ask, and of a tool's definition.

export function abilityOf(ask: Ask): string {
  const value = show(askValue(ask));
  switch (ask.kind) {
    case "tool":
      return ask.value === "*" ? "use any tool" : `use the tool ${value}`;
    case "capability":
      return ask.operation === null ? `use every operation of ${show(ask.value)}` : `use the capability ${value}`;
    case "side_effect_level":
      return `have side effects up to ${value}`;
    case "workspace_root":
      return `work in ${value}`;
    case "read_only_root":
      return `read ${value}`;
    case "recursion_limit":
      return `nest to depth ${value}`;
  }
}

function callsFor(ask: Ask): Partial<Call>[] {
  switch (ask.kind) {
    case "tool":
      return [{ tool: ask.value }];
    case "capability":
      return [{ capability: `${ask.value}.${ask.operation ?? "anything"}` }];
    case "side_effect_level":
      return [{ side_effect_level: ask.value as Call["side_effect_level"] }];
    case "workspace_root":
      return [{ path: ask.value }];
    case "read_only_root":
    case "recursion_limit":
      return [];
  }
}

function identityOf(ask: Ask, node: NodeModel | undefined): unknown[] {
  if (ask.kind === "capability") return [ask.value, ask.operation];
  if (ask.kind !== "tool" || !node) return [ask.value];
  // Holding a tool is more than being allowed it, and a tool is what its definition makes it.
  return [[ask.value], node.holds.covers(ask.value), wholeDefinitionAsWritten(node, ask.value)];
}

/** One more tool, capability, root or level, for a node or else for the bundle. */
export function gainOfAsk(ask: Ask, node: NodeModel | undefined, path: Path, from?: unknown): Explanation {
  return {
    sentence: { can: abilityOf(ask) },
    hint: REMEDY,
    identity: identityOf(ask, node),
    witness: { calls: callsFor(ask) },
    path,
    from,
    to: askValue(ask),
  };
}

export function redefinition(tool: string, definition: unknown): Omit<Explanation, "path"> {
  return {
    sentence: { can: `use ${show(tool)} under another definition`, loss: `${show(tool)} lost its earlier definition.` },
    hint: REMEDY,
    identity: [tool, definition],
    witness: null,
  };
}

/** The gainer's node in one of the two bundles. */
export const nodeIn = (bundle: BundleModel, { node }: Gainer): NodeModel | undefined =>
  node === undefined ? undefined : bundle.node(node);
