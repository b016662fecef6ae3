import { canonical } from "../json/canonical.js";
import { sameMember } from "../json/spelling.js";
import type { BundleModel } from "../model/bundle.js";
import { normalForm, unknownKeys } from "../model/defaults.js";
import { type OpaqueValues, opaqueChanges, unknownValues } from "../model/opaque.js";
import { type PackagePermission, packagePermissionsOf } from "../model/package-permissions.js";
import { withoutDescription } from "../model/wording.js";
import type { Connector } from "../schema/bundle.js";
import type { Edge } from "../schema/graph.js";
import { SHAPES } from "../schema/shapes.js";
import { groupBy } from "../support/collections.js";
import { keysOfEither, sorted } from "../support/order.js";
import type { Path } from "../support/pointer.js";
import { isBlank, member, omit, pick } from "../support/values.js";
import type { Comparison } from "./comparison.js";
import type { EditGain } from "./gain.js";

/** There is no gain exactly when the parts that no patch can reach grant no more, and their unknown keys are kept. */
export const directEditGains = (comparison: Comparison): EditGain[] => [
  ...manifestGains(comparison),
  ...changedConnectors(comparison),
  ...changedSetupProfile(comparison),
  ...changedId(comparison),
  ...movedOut(comparison),
  ...newPackagePermissions(comparison),
  ...changedBundleKeys(comparison),
  ...changedCapsuleKeys(comparison),
  ...changedEdgeKeys(comparison),
];

/** `tool_manifest` gains a name, or an entry of it changes. */
function manifestGains({ before, after }: Comparison): EditGain[] {
  if (before.spec.tool_manifest === after.spec.tool_manifest) return [];
  const earlier = groupBy(before.spec.tool_manifest ?? [], ({ name }) => name);
  return (after.spec.tool_manifest ?? []).flatMap((to, index): EditGain[] => {
    const tool = to.name ?? "";
    const namesakes = earlier.get(to.name);
    if (!namesakes) return [{ rule: "manifest_tool_added", tool, to, index }];
    const form = normalForm(to, SHAPES.toolEntry);
    if (namesakes.some((old) => normalForm(old, SHAPES.toolEntry) === form)) return [];
    return [{ rule: "manifest_tool_redefined", tool, from: namesakes[0], to, index }];
  });
}

/** A connector's `provider_id` changes, or one of its unknown keys. */
function changedConnectors({ before, after }: Comparison): EditGain[] {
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
    return changes.map((change): EditGain => ({ rule: "connector_setting_changed", connector, index, ...change }));
  });
}

/** `repo_setup_profile` changes. */
function changedSetupProfile({ before, after }: Comparison): EditGain[] {
  const profileOf = ({ spec }: BundleModel) => {
    const profile = spec.environment?.repo_setup_profile;
    return profile == null ? undefined : canonical(profile);
  };
  const from = profileOf(before);
  const to = profileOf(after);
  return from === to ? [] : [{ rule: "setup_profile_changed", from, to }];
}

/** The bundle's `id` changes and was not blank. Waivers are bound to it. */
function changedId({ before: { spec: before }, after: { spec: after } }: Comparison): EditGain[] {
  if (before.id === after.id || isBlank(before.id)) return [];
  return [{ rule: "bundle_id_changed", from: canonical(before.id), to: canonical(after.id ?? "") }];
}

/** The file moves to where its next change would go unchecked. */
function movedOut({ movedOutTo }: Comparison): EditGain[] {
  return movedOutTo === undefined ? [] : [{ rule: "moved_out_of_patterns", file: movedOutTo }];
}

/** The permissions that Harn's packer puts in the metadata gain an entry. */
function newPackagePermissions({ before: { spec: before }, after: { spec: after } }: Comparison): EditGain[] {
  if (before.metadata === after.metadata) return [];
  const keyOf = ({ path, permission }: PackagePermission) => canonical([path[1], permission]);
  const had = new Set(packagePermissionsOf(before).map(keyOf));
  return packagePermissionsOf(after)
    .filter((entry) => !had.has(keyOf(entry)))
    .map((entry) => ({ rule: "package_permission_added", ...entry }));
}

/** The parts whose unknown keys are compared with the part itself. */
const COMPARED_APART = ["workflow", "triggers", "connectors", "tool_manifest", "prompt_capsules"];
const WORKFLOW_APART = ["nodes", "edges", "capability_policy", "approval_policy"];

/** A key that the format does not define changes, anywhere that no other rule looks. */
function changedBundleKeys({ before, after }: Comparison): EditGain[] {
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
function changedCapsuleKeys({ before, after }: Comparison): EditGain[] {
  if (before.spec.prompt_capsules === after.spec.prompt_capsules) return [];
  return after.capsules.flatMap(([capsule, spec]) => {
    const earlier = unknownValues(member(before.spec.prompt_capsules, capsule), SHAPES.capsule);
    const changes = opaqueChanges(earlier, unknownValues(spec, SHAPES.capsule));
    return changes.map((change): EditGain => ({ rule: "capsule_key_changed", capsule, ...change }));
  });
}

/** An unknown key on an edge may be a guard, so the edges between two nodes must keep the ones that they had. */
function changedEdgeKeys({ before, after }: Comparison): EditGain[] {
  if (before.edges === after.edges || !(before.edges.some(hasUnknownKey) || after.edges.some(hasUnknownKey))) return [];
  const endsOf = ({ from, to, branch }: Edge) => canonical([from, to, branch ?? null]);
  const extrasOf = (edge: Edge) => canonical(omit(edge, ...SHAPES.edge.fields.keys()));
  const earlier = new Map(
    [...groupBy(before.edges, endsOf)].map(([ends, edges]) => [ends, new Set(edges.map(extrasOf))]),
  );
  return after.edges.flatMap((edge, index) => {
    const had = earlier.get(endsOf(edge)) ?? new Set(["{}"]);
    const has = extrasOf(edge);
    return had.has(has) ? [] : { rule: "edge_key_changed", edge, index, from: sorted(had)[0], to: has };
  });
}

function hasUnknownKey(edge: Edge): boolean {
  for (const key in edge) if (!SHAPES.edge.fields.has(key)) return true;
  return false;
}
