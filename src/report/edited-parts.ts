import { keysInOrder, memberAsWritten, sameMember, stringifyAsWritten } from "../json/spelling.js";
import { difference } from "../patch/align.js";
import type { Bundle } from "../schema/bundle.js";
import { member } from "../support/values.js";

/** One piece of a bundle that differs. A side is absent where the piece is. */
export interface EditedPart {
  what: "node" | "edges" | "capsule" | "field";
  name: string;
  earlierName?: string;
  /** Each side's JSON, written only when it is shown. */
  was?: (indent: string) => string;
  is?: (indent: string) => string;
}

const textAt = (container: object, key: string) =>
  Object.hasOwn(container, key) ? (indent: string) => memberAsWritten(container, key, indent, "\n") : undefined;

function editedMembers(what: EditedPart["what"], before: object = {}, after: object = {}): EditedPart[] {
  return [...new Set([...keysInOrder(after), ...keysInOrder(before)])]
    .filter((name) => !sameMember(before, after, name))
    .map((name) => ({ what, name, was: textAt(before, name), is: textAt(after, name) }));
}

function editedNodes(before: object = {}, after: object = {}, earlierIds: ReadonlyMap<string, string>): EditedPart[] {
  const oldNames = new Set(earlierIds.values());
  return editedMembers("node", before, after).flatMap((part) => {
    const earlierName = earlierIds.get(part.name);
    if (earlierName !== undefined) return { ...part, earlierName, was: textAt(before, earlierName) };
    if (!oldNames.has(part.name)) return part;
    return member(after, part.name) === undefined ? [] : { ...part, was: undefined };
  });
}

/** Only the edges that came or went, one to a line. If there are none, the order changed. */
function editedEdges(before: readonly object[] = [], after: readonly object[] = []): EditedPart {
  const { added, removed } = difference(before, after, (edge) => stringifyAsWritten(edge));
  const oneToALine = (edges: object[]) => () => edges.map((edge) => stringifyAsWritten(edge)).join("\n");
  return { what: "edges", name: "edges", was: oneToALine(removed), is: oneToALine(added) };
}

/** Every difference between two bundles is in exactly one of the parts. */
export function editedParts(
  before: Partial<Bundle>,
  after: Bundle,
  earlierIds: ReadonlyMap<string, string>,
): EditedPart[] {
  const was = before.workflow ?? {};
  const is = after.workflow ?? {};
  const except = (parts: EditedPart[], ...names: string[]) => parts.filter(({ name }) => !names.includes(name));
  const ofWorkflow = except(editedMembers("field", was, is), "nodes", "edges");
  return [
    ...editedNodes(was.nodes, is.nodes, earlierIds),
    ...(sameMember(was, is, "edges") ? [] : [editedEdges(was.edges, is.edges)]),
    ...editedMembers("capsule", before.prompt_capsules, after.prompt_capsules),
    ...except(editedMembers("field", before, after), "workflow", "prompt_capsules"),
    ...ofWorkflow.map((part) => ({ ...part, name: `workflow.${part.name}` })),
  ];
}
