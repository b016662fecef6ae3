import type { Hono } from "hono";
import { type Options, settingsOf } from "../api.js";
import { copyJson } from "../input/copy.js";
import { check } from "../input/read.js";
import type { Ceiling } from "../schema/policies.js";
import { buildApp } from "./app.js";
import type { Tokens } from "./auth.js";
import { Metrics } from "./metrics.js";
import { IN_THIS_THREAD } from "./runner.js";

export interface AppOptions extends Tokens, Omit<Options, "view"> {
  /** The operator's ceiling. A request's own may only narrow it. */
  ceiling?: Ceiling;
  /** Origins whose pages may call the API. */
  corsOrigins?: readonly string[];
}

/**
 * The service as a Hono app, to mount in a server of your own. It works in the calling thread and logs nothing.
 * The tokens default to `PATCHGATE_TOKEN` and `PATCHGATE_REVIEWER_TOKEN`.
 */
export function createApp(options: AppOptions = {}): Hono {
  const {
    ceiling,
    corsOrigins = [],
    token = process.env.PATCHGATE_TOKEN,
    reviewerToken = process.env.PATCHGATE_REVIEWER_TOKEN,
  } = options;
  const settings = settingsOf(options);
  settings.pinnedCeiling = ceiling && check("Ceiling", copyJson(ceiling, settings.limits), settings.limits);
  return buildApp({ settings, corsOrigins, token, reviewerToken, runner: IN_THIS_THREAD, metrics: new Metrics() });
}
