// What the hook is told by its variables, and the checks whose results n8n's log shows at the start.

import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { baseUrlIn, URL_HINT } from "../client/http.js";
import { ServiceClient } from "../client/service.js";
import type { Caller } from "../schema/proposals.js";
import { problem } from "../util/errors.js";
import { show, showAll } from "../util/text.js";

type Variables = Record<string, string | undefined>;

export function serviceOf({ PATCHGATE_URL: given, PATCHGATE_TOKEN_FILE: tokenFile }: Variables): ServiceClient {
  const url = baseUrlIn(given?.trim() ?? "");
  if (!url) throw problem("malformed", `PATCHGATE_URL is ${given ? "no URL" : "not set"} in n8n. ${URL_HINT}`);
  if (!tokenFile) throw problem("malformed", "PATCHGATE_TOKEN_FILE is not set in n8n. It names an agent's token.");
  return new ServiceClient({ url, tokenFile }, "PATCHGATE_URL");
}

export const letsDraftsRun = ({ PATCHGATE_N8N_DRAFTS: drafts }: Variables): boolean => drafts?.trim() === "run";

function faultOfToken({ name, role, workflows }: Caller): string | undefined {
  if (role === "viewer") return `${name} is a viewer's token, which cannot propose. Give n8n an agent's.`;
  if (role === "reviewer") {
    return `${name} is a reviewer's token, so every change is held, and whoever reads it in n8n can approve. Give n8n an agent's.`;
  }
  return workflows ? `${name} is confined to ${showAll(workflows)}, so no other workflow can be published.` : undefined;
}

/** Asks the service who the token is, and says what is wrong, or else that all is well. */
export async function checkService(variables: Variables): Promise<string> {
  const guarded = letsDraftsRun(variables) ? "publishing, and lets drafts run" : "publishing and drafts";
  try {
    const { answer: caller } = await serviceOf(variables).json<Caller>("me", "role");
    const fault = faultOfToken(caller);
    return fault ? `is set up wrongly: ${fault}` : `guards ${guarded}, as ${caller.name} at ${variables.PATCHGATE_URL}`;
  } catch (error) {
    const stopped = `nothing is published${letsDraftsRun(variables) ? "" : ", and no draft runs"}`;
    return `cannot judge: ${(error as Error).message} Until it can, ${stopped}. Published workflows go on running.`;
  }
}

/** What else is wrong with the variables. `ownFile` is the hook's real path. */
export function mistakesIn(variables: Variables, ownFile: string): string[] {
  const { PATCHGATE_N8N_DRAFTS: drafts = "", EXTERNAL_HOOK_FILES: files = "" } = variables;
  const first = files.split(variables.EXTERNAL_HOOK_FILES_SEPARATOR || ":")[0]?.trim() ?? "";
  const mistakes = [
    !["", "hold", "run"].includes(drafts.trim()) &&
      `PATCHGATE_N8N_DRAFTS can be run or hold, so ${show(drafts)} is taken for hold.`,
    existsSync(first) &&
      realpathSync(first) !== ownFile &&
      "Its hook must come first in EXTERNAL_HOOK_FILES, or saves may fail.",
  ];
  return mistakes.flatMap((mistake) => (mistake ? `is set up wrongly: ${mistake}` : []));
}

/** The oldest that was tried. Earlier ones fire the same hooks in other orders: 2.30 publishes before `activate`. */
const OLDEST = [2, 41] as const;

/** Why the n8n whose code is in this folder cannot be guarded, if it cannot. It throws if that is no n8n's folder. */
export function differenceOfN8n(dist: string, hooks: readonly string[]): string | undefined {
  const { name, version } = JSON.parse(readFileSync(join(dist, "../package.json"), "utf8"));
  if (name !== "n8n") throw new Error(`It was loaded by ${show(name)}.`);
  const [major = 0, minor = 0] = String(version).split(".").map(Number);
  if ((major - OLDEST[0] || minor - OLDEST[1]) < 0) return `n8n ${version} is older than ${OLDEST.join(".")}`;
  // n8n takes a hook of any name without a word, and has no list of those that it fires.
  let missing = hooks;
  const files = readdirSync(dist, { recursive: true, encoding: "utf8" });
  for (const file of files.filter((each) => /\.[cm]?js$/.test(each))) {
    const code = readFileSync(join(dist, file), "utf8");
    missing = missing.filter((hook) => !code.includes(`'${hook}'`) && !code.includes(`"${hook}"`));
  }
  return missing.length > 0 ? `n8n ${version} does not fire ${showAll(missing, Infinity)}` : undefined;
}
