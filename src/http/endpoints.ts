import type { Context } from "hono";
import type { Settings } from "../report/settings.js";
import { problem } from "../support/problem.js";
import type { Answer, Job } from "./answer.js";
import { type Asset, assets, PAGE } from "./assets.js";
import type { Role, Tokens } from "./auth.js";
import { readBody } from "./body.js";
import type { Observers } from "./exchange.js";
import { isTrustedOrigin, MCP_PATH } from "./mcp.js";
import { readQuery } from "./query.js";
import { ROUTES, type Route } from "./routes.js";
import type { Runner } from "./runner.js";

export interface Service extends Tokens, Observers {
  settings: Settings;
  corsOrigins: readonly string[];
  runner: Runner;
  /** Gives a signal that aborts once the answer is sent, or its client has gone. */
  watchClient: (context: Context) => AbortSignal;
}

export interface Endpoint {
  method: "GET" | "POST";
  path: string;
  /** It needs no token. */
  isOpen?: boolean;
  /** Refuses a request, whatever its method. */
  screen?: (context: Context, service: Service) => void;
  respond: (context: Context, service: Service, role: Role) => Answer | Promise<Answer>;
}

async function work(context: Context, job: Omit<Job, "body">, { runner, watchClient }: Service): Promise<Answer> {
  const { req } = context;
  let leave = () => {};
  try {
    const body = await readBody(req.raw, req.header("content-length"), job.settings.limits, () => {
      leave = runner.admit();
    });
    return await runner.run({ ...job, body }, () => watchClient(context));
  } finally {
    leave();
  }
}

const operation = ([path, route]: [string, Route]): Endpoint => ({
  method: "POST",
  path,
  respond(context, service, role) {
    const { view, format } = readQuery(route, context.req.query());
    const settings = { ...service.settings, view };
    return work(context, { path, format, settings, mayWaive: role === "reviewer" }, service);
  },
});

const served = ([path, { type, text, isOpen, csp }]: [string, Asset]): Endpoint => ({
  method: "GET",
  path,
  isOpen,
  respond: ({ req }) => ({
    status: 200,
    headers: { "content-type": type, ...(csp && { "content-security-policy": csp }) },
    body: text(req.url),
  }),
});

const MCP: Endpoint = {
  method: "POST",
  path: MCP_PATH,
  screen({ req }, { corsOrigins }) {
    if (isTrustedOrigin(req.header("origin"), corsOrigins)) return;
    const advice = "The operator can name it with --cors-origin. For MCP, * does not count.";
    throw problem("forbidden", `This Origin may not use MCP. ${advice}`);
  },
  respond: (context, service) =>
    work(context, { path: MCP_PATH, settings: service.settings, headers: context.req.header() }, service),
};

const METRICS: Endpoint = {
  method: "GET",
  path: "/metrics",
  respond: async (_context, { metrics: { registry } }) => ({
    status: 200,
    headers: { "content-type": registry.contentType },
    body: await registry.metrics(),
  }),
};

export const PAGE_ENDPOINT = served(["/", PAGE]);

export const endpoints = (): Endpoint[] => [
  ...Object.entries(ROUTES).map(operation),
  MCP,
  METRICS,
  PAGE_ENDPOINT,
  ...Object.entries(assets()).map(served),
];
