import type { Bundle } from "../../../schema/bundle.js";
import { isObject, type JsonObject, listOr, member, type Path, pointerTo, valueAt } from "../../../util/values.js";

export const BUDGETS = [
  "max_steps",
  "max_tokens",
  "max_cost_usd",
  "max_wall_time_seconds",
  "max_depth",
  "max_concurrent",
] as const;
export const PRICES = ["input_per_mtok", "output_per_mtok"] as const;
export const VISIBILITIES = ["public", "internal"] as const;
export const TOOL_ACCESS = ["mcp-only", "web"] as const;
export const EFFECTS = ["read", "idempotent", "write"] as const;

export const SETTINGS_PATH = ["metadata", "patchgate"] as const;

export interface Backend {
  name: string;
  enforces: unknown[];
  position: number;
}

/** `metadata.patchgate`: the rules of other runtimes. Values stay unknown, since an invalid bundle is compared too. */
export interface RuntimeSettings {
  visibility: unknown;
  budgets: JsonObject;
  pricing: JsonObject;
  toolAccess: unknown;
  backends: Backend[];
  allowUnenforced: boolean;
  opaque: JsonObject;
}

const objectOr = (value: unknown): JsonObject => (isObject(value) ? value : {});

export function runtimeSettings(bundle: Bundle): RuntimeSettings {
  const settings = objectOr(bundle.metadata?.patchgate);
  return {
    visibility: settings.visibility ?? "public",
    budgets: objectOr(settings.budgets),
    pricing: objectOr(settings.pricing),
    toolAccess: settings.tool_access ?? null,
    backends: listOr(settings.backends)
      .map(objectOr)
      .map(({ name, enforces }, position) => ({
        name: typeof name === "string" ? name : "",
        enforces: listOr(enforces),
        position,
      })),
    allowUnenforced: settings.allow_unenforced_tools === true,
    opaque: objectOr(settings.opaque),
  };
}

export const enforces = ({ toolAccess }: RuntimeSettings, backend: Backend): boolean =>
  toolAccess === null || backend.enforces.includes(toolAccess);

export const canRun = (settings: RuntimeSettings, backend: Backend): boolean =>
  settings.allowUnenforced || enforces(settings, backend);

/** A setting in another runtime's own file. */
export interface Source {
  file: string;
  key: string;
}

/** Under `metadata.imported_from`. It grants nothing: it only tells a finding which of the user's keys to name. */
export interface ImportedFrom {
  runtime: string;
  /** By JSON Pointer into the bundle. */
  sources: Record<string, Source>;
}

/** The setting behind a place, or behind the nearest place above it, in the first bundle that knows that place. */
export function sourceOf(bundles: readonly Bundle[], path: Path): Source | undefined {
  const tables = bundles.map(({ metadata }) => valueAt(metadata, ["imported_from", "sources"])).filter(isObject);
  for (let length = tables.length > 0 ? path.length : -1; length >= 0; length--) {
    for (const table of tables) {
      const source = member(table, pointerTo(path.slice(0, length)));
      if (isObject(source) && typeof source.file === "string" && typeof source.key === "string") {
        return { file: source.file, key: source.key };
      }
    }
  }
  return undefined;
}
