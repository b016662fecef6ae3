import { type Alias, isAlias, isPair, isScalar, type ParsedNode } from "yaml";
import { spend } from "../../support/budget.js";
import { COST } from "../../support/costs.js";
import { checkLimit, type Limits } from "../../support/limits.js";
import { malformed } from "../../support/problem.js";
import type { YamlTree } from "./tree.js";

/** What a node comes to as JSON, with its aliases written out. */
interface Size {
  bytes: number;
  depth: number;
}

/** An alias inside its own anchor unfolds for ever. */
const ENDLESS: Size = { bytes: 0, depth: Infinity };

/** The keys and values of a collection, in the order of the text. */
export function childrenOf(node: ParsedNode): ParsedNode[] {
  if (isScalar(node) || isAlias(node)) return [];
  return node.items.flatMap((item) => (isPair(item) ? [item.key, item.value ?? []].flat() : item) as ParsedNode[]);
}

/** The node that each alias stands for. It visits each node once, and refuses a tree that would unfold past a limit. */
export function resolveAliases(tree: YamlTree, limits: Limits): Map<Alias, ParsedNode> {
  const targets = new Map<Alias, ParsedNode>();
  // An anchor may be defined again, so an alias takes the last one before it.
  const anchors = new Map<string, { node: ParsedNode; size: Size }>();

  function follow(alias: Alias.Parsed): Size {
    const anchor = anchors.get(alias.source);
    if (!anchor) {
      throw malformed([
        tree.faultAt(alias.range[0], [], "an alias has no anchor before it", "Define the anchor first."),
      ]);
    }
    targets.set(alias, anchor.node);
    return anchor.size;
  }

  function measure(node: ParsedNode): Size {
    if (isAlias(node)) return follow(node);
    const anchor = { node, size: ENDLESS };
    if (node.anchor) anchors.set(node.anchor, anchor);
    const size = { bytes: isScalar(node) ? Buffer.byteLength(JSON.stringify(node.source ?? "")) : 2, depth: 0 };
    for (const { bytes, depth } of childrenOf(node).map(measure)) {
      size.bytes += bytes + 1;
      size.depth = Math.max(size.depth, depth);
    }
    if (!isScalar(node)) size.depth++;
    checkLimit("maxDepth", size.depth, limits);
    if (targets.size > 0) checkLimit("maxBytes", size.bytes, limits, "With its aliases written out, the input");
    anchor.size = size;
    return size;
  }

  if (tree.root) spend(measure(tree.root).bytes * COST.unfoldedByte);
  return targets;
}
