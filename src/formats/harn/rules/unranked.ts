// Some changes may carry authority, and have no better or worse: another id, or a key that the format does not define.
// What cannot be ranked is rejected.

import type { Edge } from "../../../schema/bundle.js";
import { groupBy, keysOfEither, sortedUnique } from "../../../util/collections.js";
import { canonical } from "../../../util/json/print.js";
import { sameMember } from "../../../util/json/spelling.js";
import { show, showAsSpelt } from "../../../util/text.js";
import { isBlank, member, omit, type Path, pick } from "../../../util/values.js";
import type { Comparison } from "../comparison.js";
import { FROZEN } from "../fingerprints.js";
import type { BundleModel } from "../model/bundle.js";
import {
  type OpaqueChange,
  type OpaqueValues,
  opaqueChanges,
  SHAPES,
  type TextChange,
  unknownKeys,
  unknownValues,
} from "../model/shapes.js";
import { withoutDescription } from "../model/tools.js";
import { opaqueChange, type Rules, unrankedChange } from "./rule.js";

export type UnrankedGain =
  | ({ rule: "bundle_id_changed" } & TextChange)
  | { rule: "moved_out_of_patterns"; file: string }
  | ({ rule: "bundle_key_changed" } & OpaqueChange)
  | ({ rule: "capsule_key_changed"; capsule: string } & OpaqueChange)
  | ({ rule: "edge_key_changed"; edge: Edge; index: number } & TextChange);

/** The bundle's `id` changes and was not blank. Waivers are bound to it. */
export function changedId({ before: { spec: before }, after: { spec: after } }: Comparison): UnrankedGain[] {
  if (before.id === after.id || isBlank(before.id)) return [];
  return [{ rule: "bundle_id_changed", from: canonical(before.id), to: canonical(after.id ?? "") }];
}

/** The file moves to where its next change would go unchecked. */
export function movedOut({ movedOutTo }: Comparison): UnrankedGain[] {
  return movedOutTo === undefined ? [] : [{ rule: "moved_out_of_patterns", file: movedOutTo }];
}

/** The parts whose unknown keys are compared with the part itself. */
const COMPARED_APART = ["workflow", "triggers", "connectors", "tool_manifest", "prompt_capsules"];
const WORKFLOW_APART = ["nodes", "edges", "capability_policy", "approval_policy"];

/** A key that the format does not define changes, anywhere that no other rule looks. */
export function changedBundleKeys({ before, after }: Comparison): UnrankedGain[] {
  const apart = after.spec.signature ? COMPARED_APART : [...COMPARED_APART, "signature"];
  const mayDiffer = (key: string) => !apart.includes(key) && !sameMember(before.spec, after.spec, key);
  const mayDifferInWorkflow = (key: string) =>
    !WORKFLOW_APART.includes(key) && !sameMember(before.workflow, after.workflow, key);
  const mayHaveChanged =
    keysOfEither(before.spec, after.spec).some(mayDiffer) ||
    keysOfEither(before.workflow, after.workflow).some(mayDifferInWorkflow);
  if (!mayHaveChanged) return [];
  const valuesOf = ({ spec, workflow }: BundleModel): OpaqueValues => {
    const outline = pick(withoutDescription(spec), mayDiffer);
    outline.workflow = pick(workflow, mayDifferInWorkflow);
    const unknown = unknownKeys(outline, SHAPES.bundle);
    return new Map(unknown.map(({ path, text }) => [placeOf(path, text), { keys: path, text }]));
  };
  return opaqueChanges(valuesOf(before), valuesOf(after)).map((change) => ({ rule: "bundle_key_changed", ...change }));
}

/** A list may be reordered, so a key inside one is known by its value and not by its index. */
function placeOf(path: Path, text: string): string {
  const named = path.filter((key) => typeof key !== "number");
  return canonical(named.length < path.length ? [named, text] : path);
}

/** An unknown key of a capsule changes. */
export function changedCapsuleKeys({ before, after }: Comparison): UnrankedGain[] {
  if (before.spec.prompt_capsules === after.spec.prompt_capsules) return [];
  return after.capsules.flatMap(([capsule, spec]) => {
    const earlier = unknownValues(member(before.spec.prompt_capsules, capsule), SHAPES.capsule);
    const changes = opaqueChanges(earlier, unknownValues(spec, SHAPES.capsule));
    return changes.map((change): UnrankedGain => ({ rule: "capsule_key_changed", capsule, ...change }));
  });
}

/** An unknown key on an edge may be a guard, so the edges between two nodes must keep the ones that they had. */
export function changedEdgeKeys({ before, after }: Comparison): UnrankedGain[] {
  if (before.edges === after.edges || !(before.edges.some(hasUnknownKey) || after.edges.some(hasUnknownKey))) return [];
  const endsOf = ({ from, to, branch }: Edge) => canonical([from, to, branch ?? null]);
  const extrasOf = (edge: Edge) => canonical(omit(edge, ...SHAPES.edge.fields.keys()));
  const earlier = new Map(
    [...groupBy(before.edges, endsOf)].map(([ends, edges]) => [ends, new Set(edges.map(extrasOf))]),
  );
  return after.edges.flatMap((edge, index) => {
    const had = earlier.get(endsOf(edge)) ?? new Set(["{}"]);
    const has = extrasOf(edge);
    return had.has(has) ? [] : { rule: "edge_key_changed", edge, index, from: sortedUnique(had)[0], to: has };
  });
}

function hasUnknownKey(edge: Edge): boolean {
  for (const key in edge) if (!SHAPES.edge.fields.has(key)) return true;
  return false;
}

export const UNRANKED_RULES: Rules<UnrankedGain> = {
  bundle_id_changed: {
    kind: "unranked",
    explain: (change) => ({
      ...unrankedChange("the id", change),
      hint: "Keep the id: waivers are bound to it, so another id would borrow another bundle's.",
      identity: ["id", change.to],
      path: ["id"],
    }),
  },
  moved_out_of_patterns: {
    kind: "unranked",
    explain: ({ file }) => ({
      sentence: { says: `The bundle moved to ${showAsSpelt(file)}, where its next change would go unchecked.` },
      hint: "Keep it within the config's bundles, or add its new path to them in this change.",
      identity: ["file", file],
      path: [],
      to: file,
    }),
  },
  bundle_key_changed: {
    kind: "unranked",
    explain: (change) => ({ ...opaqueChange(change, []), identity: ["", change.keys, change.to] }),
  },
  capsule_key_changed: {
    kind: "unranked",
    explain: ({ capsule, ...change }) => ({
      ...opaqueChange(change, ["prompt_capsules", capsule], ` of the capsule ${show(capsule)}`),
      identity: FROZEN.capsuleKey(capsule, change.keys, change.to),
    }),
  },
  edge_key_changed: {
    kind: "unranked",
    explain: ({ edge, index, ...change }) => ({
      ...unrankedChange(`an unknown key of the edge from ${show(edge.from)} to ${show(edge.to)}`, change),
      identity: [canonical([edge.from, edge.to, edge.branch]), change.to],
      path: ["workflow", "edges", index],
    }),
  },
};
