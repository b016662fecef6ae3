import type { BundleModel } from "../../model/bundle.js";
import { canRun, runtimeSettings } from "../../model/runtime-settings.js";
import type { Call } from "../../schema/requests.js";
import type { Objection } from "../ruling.js";

// The checks that other runtimes add to a call's decision.

const termsFor = ({ toolPolicy }: BundleModel, tool: string, term: string) =>
  toolPolicy.termValues(toolPolicy.named.overlapping(tool), term);

/** From litany: no tool may call one that calls other tools. */
export function depthCheck(bundle: BundleModel, { tool, inner }: Call): Objection | undefined {
  return inner && termsFor(bundle, tool, "composes").includes(true) ? { rule: "composer_called_by_tool" } : undefined;
}

/** From okbot: the backend must be listed, and able to run. */
export function backendCheck({ spec }: BundleModel, { backend }: Call): Objection | undefined {
  if (backend == null) return undefined;
  const settings = runtimeSettings(spec);
  const listed = settings.backends.find(({ name }) => name === backend);
  if (!listed) return { rule: "backend_unlisted" };
  return canRun(settings, listed) ? undefined : { rule: "backend_cannot_enforce", toolAccess: settings.toolAccess };
}

/** From smooth-operator: a public agent keeps its auth levels. One that is not known is as strict as admin. */
export function authCheck(bundle: BundleModel, { tool, session_verified }: Call): Objection | undefined {
  if (runtimeSettings(bundle.spec).visibility === "internal") return undefined;
  const levels = termsFor(bundle, tool, "auth_level").filter((level) => level !== "none");
  if (levels.some((level) => level !== "end_user")) return { rule: "admins_only" };
  return levels.length > 0 && !session_verified ? { rule: "session_unverified" } : undefined;
}
