// `util/` is what every other folder needs and none owns: errors, limits, the step budget, exact JSON, and the readers
// and writers of YAML and TOML. It knows nothing of workflows. This file has the one error that patchgate throws.

import { plural, showAsSpelt } from "./text.js";
import { type Path, pointerTo } from "./values.js";

const STATUSES = {
  malformed: [400, "Bad Request"],
  unauthorized: [401, "Unauthorized"],
  forbidden: [403, "Forbidden"],
  not_found: [404, "Not Found"],
  method_not_allowed: [405, "Method Not Allowed"],
  stale_bundle: [409, "Conflict"],
  too_large: [413, "Content Too Large"],
  rejected: [422, "Unprocessable Content"],
  internal: [500, "Internal Server Error"],
  busy: [503, "Service Unavailable"],
  no_store: [404, "Not Found"],
  already_decided: [409, "Conflict"],
  stale_review: [409, "Conflict"],
  request_id_reused: [409, "Conflict"],
  too_many_pending: [429, "Too Many Requests"],
  quota_exceeded: [429, "Too Many Requests"],
  store_damaged: [500, "Internal Server Error"],
  own_proposal: [403, "Forbidden"],
  retired: [410, "Gone"],
} as const;

export const PROBLEM_CODES = Object.keys(STATUSES) as Problem["code"][];

/** One thing that is wrong with the input. */
export interface Fault {
  pointer: string;
  op_index: number | null;
  message: string;
  hint: string;
  line?: number;
  column?: number;
}

/** An error, as in RFC 9457. `schema/reports.ts` adds the `report` that a rejection carries. */
export interface Problem {
  type: string;
  title: string;
  status: number;
  code: keyof typeof STATUSES;
  detail: string;
  errors?: Fault[];
}

/** The one error that patchgate throws. `problem` is what the HTTP service would answer. */
export class PatchgateError extends Error {
  override readonly name = "PatchgateError";
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

export function problem(code: Problem["code"], detail: string, more?: Partial<Problem>) {
  const [status, title] = STATUSES[code];
  return new PatchgateError({ type: "about:blank", title, status, code, detail, ...more });
}

export function fault(path: Path, message: string, hint: string): Fault {
  const pointer = pointerTo(path);
  const operation = /^(?:\/patch)?(?:\/operations)?\/(\d+)/.exec(pointer);
  return { pointer, op_index: operation ? Number(operation[1]) : null, message, hint };
}

/** A parser's own words miss the usual causes of a broken line, which come of pasting from a chat or a web page. */
export function hintForPasted(line: string, syntax: string): string | undefined {
  if (line.startsWith("```")) return `Keep only the ${syntax} between the two \`\`\` lines.`;
  if (line.includes("\u00a0")) return "The line has a no-break space (U+00A0). Use an ordinary one.";
  return /\r(?!\n|$)/.test(line) ? "A carriage return alone ends no line. Save it with LF or CRLF." : undefined;
}

export function malformed(errors: Fault[]): PatchgateError {
  const others = errors.length > 1 ? ` See errors for ${plural(errors.length - 1, "more fault")}.` : "";
  return problem("malformed", `${errors[0]?.message}${others}`, { errors });
}

/** Runs `read`, and gives back the faults of malformed input instead of throwing them. */
export function faultsOf(read: () => void): Fault[] {
  try {
    read();
    return [];
  } catch (error) {
    if (error instanceof PatchgateError && error.problem.errors) return error.problem.errors;
    throw error;
  }
}

/** Undefined in place of a problem. */
export function unlessProblem<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    return ignoreProblem(error);
  }
}

/** For a `catch`. Any other error is a fault of patchgate's own, and goes on. */
export function problemIn(error: unknown): Problem {
  if (error instanceof PatchgateError) return error.problem;
  throw error;
}

export function ignoreProblem(error: unknown): undefined {
  problemIn(error);
}

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  EISDIR: "it is a folder",
  ENOTDIR: "a part of its path is not a folder",
  EACCES: "permission is denied",
  EROFS: "the disk is read-only",
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "it is larger than this system allows",
  EPIPE: "its reader has gone",
  ELOCKED: "another program holds its lock",
};

export function diskProblem(action: string, path: string, error: unknown): PatchgateError {
  const { code = "" } = error as NodeJS.ErrnoException;
  return problem("not_found", `Cannot ${action} ${showAsSpelt(path)}: ${CAUSES[code] ?? code}.`);
}
