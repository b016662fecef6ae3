import { fault, malformed, type PatchgateError, problem } from "../util/errors.js";
import { DEFAULT_LIMITS, type Limits } from "../util/limits.js";
import { show } from "../util/text.js";

export const MOST_PENDING = 100;
/** Bytes that a proposal keeps at most if it ends as it arrives. An agent in a loop can send any number of those. */
export const MOST_KEPT = 64 * 1024;
export const LONGEST_WAIT = 50;
export const PAGE_SIZE = 50;
export const LARGEST_PAGE = 200;
/** The most that both databases hold in an integer. */
export const LAST_REVISION = 2 ** 31 - 1;

const LONGEST = { workflow: 200, request_id: 200, note: 4000, reason: 4000 };

export function checkLength(field: keyof typeof LONGEST, text: string | null | undefined): void {
  const most = LONGEST[field];
  // A character is one or two UTF-16 units, so only a short text needs counting.
  if (text == null || (text.length <= 2 * most && [...text].length <= most)) return;
  throw malformed([fault([field], `${field} has over ${most} characters.`, "Shorten it.")]);
}

export const bytesOfTexts = (values: unknown[]): number =>
  values.reduce((sum: number, value) => sum + (typeof value === "string" ? Buffer.byteLength(value) : 0), 0);

/** Findings repeat ids, so a small change can have huge reports, which the service would have to hold and to keep. */
export function checkReportSizes(texts: string[], { maxBytes }: Limits): void {
  const most = 4 * Math.max(maxBytes, DEFAULT_LIMITS.maxBytes);
  if (bytesOfTexts(texts) <= most) return;
  const advice = "Propose the change in parts, or raise --max-bytes.";
  throw problem("too_large", `The proposal's reasons and reports would be over ${most} bytes. ${advice}`);
}

/** Refuses an id that no path could hold. */
export function checkWorkflowId(id: string): string {
  checkLength("workflow", id);
  if (!["", ".", ".."].includes(id) && !/[\p{Cc}\p{Cs}]/u.test(id)) return id;
  const hint = "An id is not empty, . or .., and has no control character or lone surrogate.";
  throw malformed([fault(["workflow"], `${show(id)} cannot be a workflow's id.`, hint)]);
}

/** A token's name as the history has it, which for one from the environment is such as `env:agent`. */
export function checkTokenName(field: string, name: string): string {
  if (/^[\w.@:-]{1,64}$/.test(name)) return name;
  throw malformed([fault([field], `${field} cannot be ${show(name)}.`, "Give a token's name.")]);
}

export const noSuchWorkflow = (id: string): PatchgateError =>
  problem("not_found", `There is no workflow ${show(id)}. A workflow is there once its first version is approved.`);

export const noSuchRevision = (workflow: string, revision: number): PatchgateError =>
  problem("not_found", `${show(workflow)} has no revision ${revision}.`);
