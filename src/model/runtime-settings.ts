import type { Bundle } from "../schema/bundle.js";
import { isObject, type JsonObject, listOr } from "../support/values.js";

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
