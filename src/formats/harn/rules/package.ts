// A packed bundle's manifest names no new tool or permission.

import type { Bundle, ToolEntry } from "../../../schema/bundle.js";
import { groupBy } from "../../../util/collections.js";
import { canonical } from "../../../util/json/print.js";
import { show } from "../../../util/text.js";
import { isObject, type Path, valueAt } from "../../../util/values.js";
import type { Comparison } from "../comparison.js";
import { normalForm, SHAPES } from "../model/shapes.js";
import { abilityOf, permissionToUse, type Rules, redefinition, unrankedChange } from "./rule.js";

export type PackageGain =
  | { rule: "manifest_tool_added"; tool: string; to: ToolEntry; index: number }
  | { rule: "manifest_tool_redefined"; tool: string; from: ToolEntry | undefined; to: ToolEntry; index: number }
  | ({ rule: "package_permission_added" } & PackagePermission);

/** `tool_manifest` gains a name, or an entry of it changes. */
export function manifestGains({ before, after }: Comparison): PackageGain[] {
  if (before.spec.tool_manifest === after.spec.tool_manifest) return [];
  const earlier = groupBy(before.spec.tool_manifest ?? [], ({ name }) => name);
  return (after.spec.tool_manifest ?? []).flatMap((to, index): PackageGain[] => {
    const tool = to.name ?? "";
    const namesakes = earlier.get(to.name);
    if (!namesakes) return [{ rule: "manifest_tool_added", tool, to, index }];
    const form = normalForm(to, SHAPES.toolEntry);
    if (namesakes.some((old) => normalForm(old, SHAPES.toolEntry) === form)) return [];
    return [{ rule: "manifest_tool_redefined", tool, from: namesakes[0], to, index }];
  });
}

/** The permissions that Harn's packer puts in the metadata gain an entry. */
export function newPackagePermissions({ before: { spec: before }, after: { spec: after } }: Comparison): PackageGain[] {
  if (before.metadata === after.metadata) return [];
  const keyOf = ({ path, permission }: PackagePermission) => canonical([path[1], permission]);
  const had = new Set(packagePermissionsOf(before).map(keyOf));
  return packagePermissionsOf(after)
    .filter((entry) => !had.has(keyOf(entry)))
    .map((entry) => ({ rule: "package_permission_added", ...entry }));
}

interface PackagePermission {
  permission: unknown;
  /** Of the list that holds it. */
  path: Path;
}

const entriesAt = (path: Path, list: unknown): PackagePermission[] =>
  [list ?? []].flat().map((permission) => ({ permission, path }));

/** The metadata is free JSON, so `scopes` is looked for at any depth. */
function scopesUnder(path: Path, value: unknown): PackagePermission[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => scopesUnder([...path, index], item));
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    key === "scopes" ? entriesAt([...path, key], inner) : scopesUnder([...path, key], inner),
  );
}

const OF_EXTENSION = ["metadata", "extension", "permissions"];
const CONTRIBUTIONS = ["metadata", "contributes"];

/** What Harn's packer records that a package may do. */
export const packagePermissionsOf = (bundle: Bundle): PackagePermission[] => [
  ...entriesAt(OF_EXTENSION, valueAt(bundle, OF_EXTENSION)),
  ...scopesUnder(CONTRIBUTIONS, valueAt(bundle, CONTRIBUTIONS)),
];

export const PACKAGE_RULES: Rules<PackageGain> = {
  manifest_tool_added: {
    kind: "tool",
    permission: permissionToUse,
    explain: ({ tool, to, index }) => ({
      sentence: { can: abilityOf({ kind: "tool", value: tool }) },
      identity: ["manifest", normalForm(to, SHAPES.toolEntry)],
      path: ["tool_manifest", index],
      to: tool,
    }),
  },
  manifest_tool_redefined: {
    kind: "tool_definition",
    explain: ({ tool, from, to, index }) => ({
      ...redefinition(tool, normalForm(to, SHAPES.toolEntry)),
      path: ["tool_manifest", index],
      from,
      to,
    }),
  },
  package_permission_added: {
    kind: "unranked",
    explain: ({ permission, path }) => ({
      ...unrankedChange(`the package's permission ${show(permission)}`, { from: undefined, to: canonical(permission) }),
      identity: ["permission", path[1], permission],
      path,
    }),
  },
};
