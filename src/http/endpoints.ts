import type { Context } from "hono";
import type { Settings } from "../report/settings.js";
import type { OperationName } from "../service/operations.js";
import type { Runner } from "../service/runner.js";
import { problem } from "../support/problem.js";
import { type Asset, assets, PAGE } from "./assets.js";
import type { Role, Tokens } from "./auth.js";
import { readBody } from "./body.js";
import type { Observers } from "./exchange.js";
import { isTrustedOrigin, MCP_PATH } from "./mcp.js";
import { readQuery } from "./query.js";
import type { Reply, ReplyHead } from "./reply.js";
import { ROUTES } from "./routes.js";
import type { Task } from "./tasks.js";

export interface Service extends Tokens, Observers {
  settings: Settings;
  corsOrigins: readonly string[];
  runner: Runner<Task, ReplyHead>;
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
  respond: (context: Context, service: Service, role: Role) => Reply | Promise<Reply>;
}

async function work(context: Context, service: Service, taskOf: (body: Uint8Array) => Task): Promise<Reply> {
  const { req } = context;
  const { runner, watchClient, settings } = service;
  let leave = () => {};
  try {
    const body = await readBody(req.raw, req.header("content-length"), settings.limits, () => {
      leave = runner.admit();
    });
    return await runner.run(taskOf(body), () => watchClient(context));
  } finally {
    leave();
  }
}

const ONLY_A_PERSON = "Only a person can waive a finding: send the reviewer's bearer token.";

const routed = ([path, operation]: [string, OperationName]): Endpoint => ({
  method: "POST",
  path,
  respond(context, service, role) {
    const { view, format } = readQuery(operation, context.req.query());
    const settings = { ...service.settings, view };
    const waiverRefusal = role === "reviewer" ? undefined : ONLY_A_PERSON;
    return work(context, service, (body) => ({ operation, body, settings, format, waiverRefusal }));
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
    work(context, service, (body) => ({ body, settings: service.settings, headers: context.req.header() })),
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
  ...Object.entries(ROUTES).map(routed),
  MCP,
  METRICS,
  PAGE_ENDPOINT,
  ...Object.entries(assets()).map(served),
];
