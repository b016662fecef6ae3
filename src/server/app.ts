// `server/` is the service: HTTP, MCP and the review app's routes. A handler holds no rules. It turns a request into a
// task or a call to `proposals/`, and sends what comes back. `serve.ts` listens, and `pool.ts` moves costly tasks to
// workers.

import { type Context, Hono, type MiddlewareHandler } from "hono";
import { every } from "hono/combine";
import { cors } from "hono/cors";
import { groupBy } from "../util/collections.js";
import { problem } from "../util/errors.js";
import { didYouMean, show } from "../util/text.js";
import { type Access, isLoopbackUrl, waiverRefusalFor } from "./auth.js";
import type { Env, Service } from "./context.js";
import { admitBody, authentication, endOfTurn, observe, onlyParameters, SMALL_BODY } from "./middleware.js";
import { assets, pageHandler, questionHandler, sessionHandler } from "./page.js";
import { problemReply, replyFor, send, textReply } from "./reply.js";
import { readQuery } from "./request.js";
import { OPERATION_NAMES, ROUTES, type Route, STORE_ROUTE_NAMES, type StoreRouteName } from "./routes.js";
import { PAGE_QUESTIONS } from "./trial.js";

type Handlers = MiddlewareHandler<Env>[];

const sayOk: MiddlewareHandler<Env> = async (c) => send(c, textReply("application/json", '{"status":"ok"}'));

/** The routes that need no store, and with `storeHandler` those that do. */
export function buildApp(service: Service, storeHandler?: (name: StoreRouteName) => MiddlewareHandler<Env>): Hono<Env> {
  const { metrics, runner, store, corsOrigins } = service;
  const app = new Hono<Env>().onError(sendProblem);
  const authorize = authentication(service);
  const body = admitBody(service);
  const crossOrigin = cors({
    origin: corsOrigins.includes("*") ? "*" : [...corsOrigins],
    allowMethods: ["GET", "POST"],
    exposeHeaders: ["x-request-id", "retry-after", "etag"],
  });
  // These go on each route, since `app.use` would put them on a host's own routes as well.
  const logged = (path: string): Handlers => [...(corsOrigins.length > 0 ? [crossOrigin] : []), observe(service, path)];
  const first = (path: string, access: Access): Handlers => [...logged(path), authorize(access)];

  const routes: Pick<Route, "method" | "path" | "access">[] = [];
  function on(method: Route["method"], path: string, access: Access, ...handlers: Handlers): void {
    routes.push({ method, path, access });
    app.on([method], [path], ...first(path, access), ...handlers);
  }
  function onApi({ method, path, access, query, takes }: Route, ...handlers: Handlers): void {
    on(method, path, access, onlyParameters(query), ...(takes ? [body] : []), ...handlers);
  }

  for (const operation of OPERATION_NAMES) {
    onApi(ROUTES[operation], async (c) => {
      const { view, format } = readQuery(operation, c.req);
      const settings = { ...c.get("settings"), view };
      const waiverRefusal = waiverRefusalFor(c.get("caller"));
      const job = { operation, body: c.get("body"), settings, format, waiverRefusal };
      if (job.body.length <= SMALL_BODY) await endOfTurn();
      return send(c, await runner.run(job, c.get("client")));
    });
  }
  if (storeHandler) {
    for (const name of STORE_ROUTE_NAMES) onApi(ROUTES[name], storeHandler(name));
    on("GET", "/readyz", "anyone", async (c, next) => {
      await store?.checkStore();
      return sayOk(c, next);
    });
  }

  on("GET", "/healthz", "anyone", sayOk);
  on("GET", "/metrics", "token", async (c) =>
    send(c, textReply(metrics.registry.contentType, await metrics.registry.metrics())),
  );
  on("POST", "/mcp", "stateless", trustedOrigin(corsOrigins), body, async (c) => {
    // The SDK is slow to load, and most services never need it.
    const { answerMcp } = await import("./mcp/http.js");
    return send(c, await answerMcp(c, service));
  });

  on("GET", "/", "anyone", pageHandler);
  on("GET", "/page/session", "stateless", sessionHandler(service));
  for (const question of PAGE_QUESTIONS)
    on("POST", `/page/${question}`, "stateless", body, questionHandler(service, question));
  for (const [path, { type, text, isOpen }] of Object.entries(assets())) {
    on("GET", path, isOpen ? "anyone" : "published", async (c) => send(c, textReply(type, text())));
  }

  for (const [path, alike] of groupBy(routes, (route) => route.path)) {
    const screen = path === "/mcp" ? [trustedOrigin(corsOrigins)] : [];
    app.on(["ALL"], [path], ...first(path, alike[0]?.access ?? "token"), ...screen, otherMethods(path, alike));
  }

  // A host's `.route("/gate", app)` drops `app.notFound`, and turns `/` into `/gate` with no slash after it.
  const page = every(...first("/", "anyone"), pageHandler);
  // With no store there is nothing to wait for, and a host's own `/readyz` comes first.
  const ready = every(...first("/readyz", "anyone"), sayOk);
  const nowhere = every(...logged("unknown"), answeringErrors, authorize("stateless"), notFound);
  return app.use((c, next) => {
    const { matchedRoutes, routeIndex, method } = c.req;
    const asked = ["GET", "HEAD"].includes(method) && pathInApp(c);
    if (asked === "/") return page(c, next);
    const hostHasMore = routeIndex < matchedRoutes.length - 1;
    return hostHasMore ? next() : (asked === "/readyz" ? ready : nowhere)(c, next);
  });
}

const sendProblem = (error: unknown, c: Context<Env>) => send(c, replyFor(error, c.req));

/** Inside `every`, an error would pass the log by on its way to `onError`. */
const answeringErrors: MiddlewareHandler<Env> = (c, next) => next().catch((error) => sendProblem(error, c));

function otherMethods(path: string, routes: Pick<Route, "method">[]): MiddlewareHandler<Env> {
  const methods = routes.map(({ method }) => method);
  const refusal = problem("method_not_allowed", `${path} takes ${methods.join(" or ")}.`).problem;
  return async (c) => send(c, problemReply(refusal, { allow: methods.join(", ") }));
}

/** The path below the prefix at which a host has put the app. Only for a handler of `*`. */
function pathInApp({ req }: Context): string {
  const prefixSegments = req.routePath.split("/").length - 1;
  return ["", ...req.path.split("/").slice(prefixSegments)].join("/");
}

const API_PATHS = Object.values(ROUTES).map(({ path }) => path);

const notFound: MiddlewareHandler<Env> = async (c) => {
  const path = pathInApp(c);
  const others = API_PATHS.filter((other) => other !== path);
  const hint = didYouMean(path, others) ?? "See /openapi.yaml.";
  throw problem("not_found", `There is nothing at ${show(c.req.path)}. ${hint}`);
};

/** A page on another site could otherwise reach a service on loopback by rebinding its own name. */
function trustedOrigin(allowed: readonly string[]): MiddlewareHandler<Env> {
  return (c, next) => {
    const origin = c.req.header("origin");
    if (origin === undefined || (origin !== "*" && allowed.includes(origin)) || isLoopbackUrl(origin)) return next();
    const advice = "The operator can name it with --cors-origin. For MCP, * does not count.";
    throw problem("forbidden", `This Origin may not use MCP. ${advice}`);
  };
}
