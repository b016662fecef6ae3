import type { BundleModel } from "../../model/bundle.js";
import { canRun, runtimeSettings } from "../../model/runtime-settings.js";
import type { Call } from "../../schema/requests.js";
import { show } from "../../support/words.js";

// The gates that other runtimes add to a call's decision. Each returns its objection, or undefined if it has none.

const termsFor = ({ toolPolicy }: BundleModel, tool: string, term: string) =>
  toolPolicy.termValues(toolPolicy.named.overlapping(tool), term);

/** From litany. */
export function depthGate(bundle: BundleModel, { tool, inner }: Call): string | undefined {
  const isNested = inner && termsFor(bundle, tool, "composes").includes(true);
  return isNested ? `${show(tool)} calls other tools, so no tool may call it.` : undefined;
}

/** From okbot. */
export function backendGate({ spec }: BundleModel, { backend }: Call): string | undefined {
  if (backend == null) return undefined;
  const settings = runtimeSettings(spec);
  const listed = settings.backends.find(({ name }) => name === backend);
  if (!listed) return `The backend ${show(backend)} is not listed.`;
  return canRun(settings, listed) ? undefined : `${show(backend)} cannot enforce ${show(settings.toolAccess)}.`;
}

/** From smooth-operator. A level that is not known is as strict as admin. */
export function authGate(bundle: BundleModel, { tool, session_verified }: Call): string | undefined {
  if (runtimeSettings(bundle.spec).visibility === "internal") return undefined;
  const levels = termsFor(bundle, tool, "auth_level").filter((level) => level !== "none");
  if (levels.some((level) => level !== "end_user")) return `${show(tool)} is for admins, and the agent is public.`;
  return levels.length > 0 && !session_verified ? `${show(tool)} needs a verified session.` : undefined;
}
