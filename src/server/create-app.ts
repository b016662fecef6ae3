import type { Hono } from "hono";
import { anyString, bySchema, listOf, OPTION_CHECKS, type Options, oneOf, settingsOf } from "../report/options.js";
import type { Ceiling } from "../schema/policies.js";
import { check } from "../schema/read.js";
import { copyJson } from "../util/json/parse.js";
import { inThisThread } from "../util/runner.js";
import { buildApp } from "./app.js";
import type { Tokens } from "./auth.js";
import { Metrics } from "./metrics.js";
import { replyTo } from "./tasks.js";

export interface AppOptions extends Tokens, Omit<Options, "view"> {
  /** The operator's ceiling. A request's own may only narrow it. */
  ceiling?: Ceiling;
  /** That ceiling also allows what it names. Without this it only bounds. */
  allowWithinCeiling?: boolean;
  /** Origins whose pages may call the API. */
  corsOrigins?: readonly string[];
}

const APP_OPTION_CHECKS = {
  allow: OPTION_CHECKS.allow,
  failOn: OPTION_CHECKS.failOn,
  limits: OPTION_CHECKS.limits,
  tools: bySchema,
  protect: bySchema,
  ceiling: bySchema,
  allowWithinCeiling: oneOf([true, false]),
  corsOrigins: listOf(anyString),
  token: anyString,
  reviewerToken: anyString,
} satisfies Record<keyof AppOptions, unknown>;

/**
 * The service as a Hono app, to mount in a server of your own. It works in the calling thread and logs nothing.
 * The tokens default to `PATCHGATE_TOKEN` and `PATCHGATE_REVIEWER_TOKEN`.
 *
 * @example
 * const app = createApp({ ceiling: { tools: ["read_file"] } });
 * (await app.request("/healthz")).status; // 200
 */
export function createApp(options: AppOptions = {}): Hono {
  const settings = { ...settingsOf(options, APP_OPTION_CHECKS), allowWithinCeiling: options.allowWithinCeiling };
  const { PATCHGATE_TOKEN, PATCHGATE_REVIEWER_TOKEN } = process.env;
  const { ceiling, token = PATCHGATE_TOKEN, reviewerToken = PATCHGATE_REVIEWER_TOKEN } = options;
  if (ceiling != null) settings.pinnedCeiling = check("Ceiling", copyJson(ceiling, settings.limits), settings.limits);
  const corsOrigins = options.corsOrigins ?? [];
  const app = buildApp({
    settings,
    corsOrigins,
    token,
    reviewerToken,
    // Where the host listens is not known, so the `Host` of each request has to show it.
    isFirstRun: !settings.labels && !settings.pinnedCeiling,
    runner: inThisThread(replyTo),
    watchClient: ({ req }) => req.raw.signal,
    metrics: new Metrics(),
  });
  // The variables of our middleware are none of a host's business.
  return app as unknown as Hono;
}
