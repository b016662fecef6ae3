import { randomUUID } from "node:crypto";
import { type Context, Hono } from "hono";
import { cors } from "hono/cors";
import { PatchgateError, problem } from "../input/problem.js";
import { member } from "../input/values.js";
import { didYouMean, show } from "../input/words.js";
import type { Settings } from "../report/settings.js";
import { type Answer, answerTooLong, type Digest, type Job, problemAnswer } from "./answer.js";
import { assets } from "./assets.js";
import { type Role, roleReader, type Tokens } from "./auth.js";
import { readBody, streamOf } from "./body.js";
import { isTrustedOrigin, MCP_PATH } from "./mcp.js";
import type { Metrics } from "./metrics.js";
import { readQuery } from "./query.js";
import { ROUTES } from "./routes.js";
import type { Runner } from "./runner.js";

export interface RequestLog extends Partial<Digest> {
  request_id: string;
  method: string;
  route: string;
  status: number;
  ms: number;
  /** Where a fault of our own was thrown. Its message is left out, since it could quote the input. */
  error?: string;
}

export interface Service extends Tokens {
  settings: Settings;
  corsOrigins: readonly string[];
  runner: Runner;
  metrics: Metrics;
  log?: (line: RequestLog) => void;
}

const METRICS_PATH = "/metrics";
const LOCKED_DOWN = "default-src 'none'; frame-ancestors 'none'";
const ADVICE: Record<number, Record<string, string>> = {
  401: { "www-authenticate": "Bearer" },
  503: { "retry-after": "1" },
};

export function buildApp(service: Service): Hono {
  const { corsOrigins, metrics, log } = service;
  const roleOf = roleReader(service);
  const app = new Hono();
  if (corsOrigins.length > 0) {
    app.use(
      cors({
        origin: corsOrigins.includes("*") ? "*" : [...corsOrigins],
        allowMethods: ["GET", "POST"],
        exposeHeaders: ["x-request-id", "retry-after"],
      }),
    );
  }
  // One handler, because each layer of middleware costs a small request a measurable share of its time.
  return app.all("*", async (context) => {
    const started = performance.now();
    const { path, method } = context.req;
    const sentId = context.req.header("x-request-id");
    const request_id = sentId && /^[\w.:-]{1,64}$/.test(sentId) ? sentId : randomUUID();
    let [made, error]: [Answer, string?] = [UNEXPECTED];
    try {
      made = await respond(context, roleOf(context.req.header("authorization")), service);
    } catch (thrown) {
      if (thrown instanceof PatchgateError) made = problemAnswer(thrown.problem, ADVICE[thrown.problem.status]);
      // This is all that V8 says of a text that is longer than a string can be.
      else if ((thrown as Error).message === "Invalid string length") made = problemAnswer(answerTooLong().problem);
      else error = String((thrown as Error).stack).replace(/^.*?\n {4}at /s, `${(thrown as Error).name} at `);
    }
    const { status, body, digest } = made;
    const [route, ms] = [methodAt(path) ? path : "unknown", performance.now() - started];
    metrics.record(route, status, ms / 1000, digest);
    log?.({ request_id, method, route, status, ms: Math.round(ms * 10) / 10, ...digest, error });
    const headers = {
      "content-security-policy": LOCKED_DOWN,
      "x-content-type-options": "nosniff",
      "x-request-id": request_id,
      ...made.headers,
    };
    if (typeof body === "string") return new Response(body, { status, headers });
    // The length lets a client tell a whole answer from one that was cut off.
    const length = String(body.reduce((sum, chunk) => sum + chunk.length, 0));
    return new Response(streamOf(body), { status, headers: { ...headers, "content-length": length } });
  });
}

const UNEXPECTED = problemAnswer(problem("internal", "patchgate failed. Nothing was accepted.").problem);

function methodAt(path: string): "GET" | "POST" | undefined {
  if (path === MCP_PATH || member(ROUTES, path)) return "POST";
  return path === METRICS_PATH || member(assets(), path) ? "GET" : undefined;
}

async function respond({ req }: Context, role: Role, service: Service): Promise<Answer> {
  const { path } = req;
  const [asset, route, method] = [member(assets(), path), member(ROUTES, path), methodAt(path)];
  if (role === "stranger" && !asset?.isOpen)
    throw problem("unauthorized", "Send the bearer token in the Authorization header.");
  if (path === MCP_PATH && !isTrustedOrigin(req.header("origin"), service.corsOrigins)) {
    throw problem("forbidden", "This Origin may not use MCP. The operator can add it with --cors-origin.");
  }
  if (!method)
    throw problem(
      "not_found",
      `There is nothing at ${show(path)}. ${didYouMean(path, Object.keys(ROUTES)) ?? "See /openapi.yaml."}`,
    );
  if (req.method !== method && !(method === "GET" && req.method === "HEAD")) {
    return problemAnswer(problem("method_not_allowed", `${path} takes ${method}.`).problem, { allow: method });
  }
  if (asset)
    return {
      status: 200,
      headers: { "content-type": asset.type, "content-security-policy": asset.csp ?? LOCKED_DOWN },
      body: asset.text(),
    };
  if (path === METRICS_PATH) {
    const { registry } = service.metrics;
    return { status: 200, headers: { "content-type": registry.contentType }, body: await registry.metrics() };
  }
  const { view, format } = route ? readQuery(route, req.query()) : { view: service.settings.view, format: undefined };
  const job = {
    path,
    format,
    settings: { ...service.settings, view },
    mayWaive: role === "reviewer",
    headers: route ? undefined : req.header(),
  };
  return work(req, job, service);
}

async function work(req: Context["req"], job: Omit<Job, "body">, { runner }: Service): Promise<Answer> {
  let leave = () => {};
  try {
    const body = await readBody(req.raw, req.header("content-length"), job.settings.limits, () => {
      leave = runner.admit();
    });
    return await runner.run({ ...job, body });
  } finally {
    leave();
  }
}
