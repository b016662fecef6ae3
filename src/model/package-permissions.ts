import type { Bundle } from "../schema/bundle.js";
import { type Path, valueAt } from "../support/pointer.js";
import { isObject } from "../support/values.js";

export interface PackagePermission {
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
