import { gatePass, isGate, reached } from "./route.js";

// The rule for unreviewed work, written the slow and obvious way. It shares no code with the product.

const LEVELS = ["read_only", "workspace_write", "process_exec", undefined];

const nodeIn = (bundle, id) => bundle.workflow.nodes[id];
const levelOf = (node) => node.capability_policy?.side_effect_level;
const onlyReads = (node) => levelOf(node) === "read_only";
const holdersOf = (bundle, tool) => [...reached(bundle)].filter((id) => nodeIn(bundle, id).tools?.includes(tool));

/** Whether some route of one edge or more, all of them open, leads from one node to another. */
export function leads(bundle, from, to, isOpen) {
  const runs = reached(bundle);
  const walk = (id, seen) =>
    bundle.workflow.edges
      .filter((edge) => edge.from === id && isOpen(edge) && runs.has(edge.to) && !seen.includes(edge.to))
      .some((edge) => edge.to === to || walk(edge.to, [...seen, edge.to]));
  return walk(from, [from]);
}

const follows = (bundle, sources, targets, isOpen) =>
  sources.some((from) => targets.some((to) => leads(bundle, from, to, isOpen)));

/** Every "node earlier later", where the node's tool newly follows another unreviewed. */
export function unreviewedIn(before, after, tools, bypassed) {
  const actedWith = (tool) => holdersOf(before, tool).filter((id) => !onlyReads(nodeIn(before, id)));
  const actsWith = (tool) =>
    holdersOf(after, tool).filter(
      (id) => !onlyReads(nodeIn(after, id)) || actedWith(tool).length === holdersOf(before, tool).length,
    );
  const wasOpen = (edge) => !gatePass(before, edge);
  const isOpen = (edge) =>
    !(isGate(nodeIn(after, edge.from)) && gatePass(before, edge)) &&
    !bypassed.includes(edge.from) &&
    !bypassed.includes(edge.to);

  return tools.flatMap((later) =>
    actsWith(later).flatMap((node) => {
      const height = LEVELS.indexOf(levelOf(nodeIn(after, node)));
      const covering = actedWith(later).filter((id) => LEVELS.indexOf(levelOf(nodeIn(before, id))) >= height);
      const precedents = covering.length > 0 ? covering : actedWith(later);
      return tools
        .filter((earlier) => earlier !== later && follows(after, actsWith(earlier), [node], isOpen))
        .filter((earlier) => follows(before, actedWith(earlier), precedents, () => true))
        .filter((earlier) => !follows(before, actedWith(earlier), precedents, wasOpen))
        .map((earlier) => `${node} ${earlier} ${later}`);
    }),
  );
}
