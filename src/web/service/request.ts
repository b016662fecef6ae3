import type { Problem } from "../../schema/report.js";
import { visible } from "../../support/words.js";
import { BASE, token as keptToken } from "./storage.js";

const PATIENCE_SECONDS = 30;

/** Why there is no answer, in words for a person. */
export class RequestFailure extends Error {
  /** Only if patchgate itself refused. */
  readonly problem: Problem | undefined;

  constructor(message: string, problem?: Problem) {
    super(message);
    this.problem = problem;
  }
}

export const problemIn = (error: unknown): Problem | undefined =>
  error instanceof RequestFailure ? error.problem : undefined;

export const TOKEN_REFUSED = "The service does not accept this token. It may be mistyped, or revoked.";

export const notOurAnswer = (): RequestFailure =>
  new RequestFailure(
    "The answer did not come from patchgate. It may be a proxy's sign-in page: reload this page to sign in there.",
  );

export interface Asking {
  /** With one, the request is a POST. */
  body?: string | Blob;
  signal?: AbortSignal;
  /** In place of the one that is kept. */
  token?: string;
}

function causeOf(problem: Problem, hasToken: boolean): string {
  if (problem.code === "unauthorized") return hasToken ? TOKEN_REFUSED : "The service needs a token. Sign in first.";
  const faults = problem.errors?.slice(0, 5).map(({ message, hint, line }) => {
    const place = line === undefined || message.includes(`line ${line}`) ? "" : ` (Line ${line}.)`;
    return `${message}${place} ${hint}`;
  });
  return visible(faults?.join(" ") ?? problem.detail);
}

function parsed<T>(text: string): T {
  try {
    return JSON.parse(text);
  } catch {
    throw notOurAnswer();
  }
}

function failureOf(response: Response, text: string, hasToken: boolean): RequestFailure {
  if (response.type === "opaqueredirect") return notOurAnswer();
  const isProblem = response.headers.get("content-type")?.startsWith("application/problem+json");
  const problem = isProblem ? parsed<Problem>(text) : undefined;
  if (problem?.code) return new RequestFailure(causeOf(problem, hasToken), problem);
  const status = visible(`${response.status} ${response.statusText}`.trim());
  const advice = [401, 403].includes(response.status)
    ? "Reload this page to sign in there."
    : "The service behind it may be down.";
  return new RequestFailure(`A proxy in front of patchgate answered ${status}. ${advice}`);
}

/** The text of a good answer. All else is a `RequestFailure` that names the cause. */
export async function askForText(route: string, type: "json" | "html", asking: Asking = {}): Promise<string> {
  const { body, signal, token = keptToken.peek() } = asking;
  const timeout = AbortSignal.timeout(PATIENCE_SECONDS * 1000);
  const unanswered = () => {
    throw new RequestFailure(
      timeout.aborted
        ? `The service did not answer in ${PATIENCE_SECONDS} seconds.`
        : "The service cannot be reached. It may have stopped, or the network may be down.",
    );
  };
  const response = await fetch(new URL(route, BASE), {
    method: body === undefined ? "GET" : "POST",
    body,
    headers: token ? { authorization: `Bearer ${token}` } : {},
    cache: "no-store",
    // patchgate never redirects, so only something else would, and the token must not follow it.
    redirect: "manual",
    signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
  }).catch(unanswered);
  const text = await response.text().catch(unanswered);
  if (!response.ok) throw failureOf(response, text, Boolean(token));
  if (!response.headers.get("content-type")?.includes(type)) throw notOurAnswer();
  return text;
}

export const ask = async <T>(route: string, asking?: Asking): Promise<T> =>
  parsed<T>(await askForText(route, "json", asking));
