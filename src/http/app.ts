import { type Context, Hono, type MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { problem } from "../support/problem.js";
import { didYouMean, show } from "../support/words.js";
import { authenticator } from "./auth.js";
import { endpoints } from "./endpoints.js";
import { exchange } from "./exchange.js";
import { PAGE_ENDPOINT } from "./page.js";
import { refuseUnknownParameters } from "./query.js";
import { problemReply } from "./reply.js";
import { ROUTES } from "./routes.js";
import { type Endpoint, type Service, senderOf } from "./service.js";
import { STORE_ENDPOINTS } from "./store-endpoints.js";
import { STORE_ROUTES } from "./store-routes.js";

type Handler = (context: Context) => Promise<Response>;

const refusingOtherMethods = (endpoint: Endpoint, all: Endpoint[]): Endpoint => ({
  ...endpoint,
  query: undefined,
  respond() {
    const { path } = endpoint;
    const methods = all.filter((each) => each.path === path).map(({ method }) => method);
    const refusal = problem("method_not_allowed", `${path} takes ${methods.join(" or ")}.`);
    return problemReply(refusal.problem, { allow: methods.join(", ") });
  },
});

/** The path below the prefix at which a host has put the app. Only for a handler of `*`. */
function pathInApp({ req }: Context): string {
  const prefixSegments = req.routePath.split("/").length - 1;
  return ["", ...req.path.split("/").slice(prefixSegments)].join("/");
}

const PATHS = [...Object.keys(ROUTES), ...Object.values(STORE_ROUTES).map(({ path }) => path)];

const NOWHERE: Omit<Endpoint, "method"> = {
  path: "unknown",
  access: "stateless",
  respond(context) {
    const hint = didYouMean(pathInApp(context), PATHS) ?? "See /openapi.yaml.";
    throw problem("not_found", `There is nothing at ${show(context.req.path)}. ${hint}`);
  },
};

/** Wraps each of our handlers, since `app.use` would open a host's own routes as well. */
function withCors(origins: readonly string[], handler: Handler): Handler {
  if (origins.length === 0) return handler;
  const middleware = cors({
    origin: origins.includes("*") ? "*" : [...origins],
    allowMethods: ["GET", "POST"],
    exposeHeaders: ["x-request-id", "retry-after", "etag"],
  });
  return async (context) => {
    const preflight = await middleware(context, async () => {
      context.res = await handler(context);
    });
    return preflight ?? context.res;
  };
}

export function buildApp(service: Service): Hono {
  const { keeper } = service;
  const authenticate = authenticator({ ...service, findStored: keeper && ((token) => keeper.callerWith(token)) });

  function handlerOf({ path, access, query, screen, respond }: Omit<Endpoint, "method">): Handler {
    return withCors(service.corsOrigins, (context) =>
      exchange(context, path, service, async () => {
        const caller = await authenticate(context.req, access);
        if (query) refuseUnknownParameters(context.req.url, query);
        screen?.(context, service);
        return respond(context, service, senderOf(context, service, caller));
      }),
    );
  }

  const app = new Hono();
  const hostClaims = ({ req }: Context) =>
    req.matchedRoutes.slice(req.routeIndex).some(({ handler }) => !ours.has(handler));

  /** Without a store its routes have nothing to give, so they never hide a host's own at the same path. */
  function routeFor(endpoint: Endpoint, answering: Endpoint): MiddlewareHandler {
    const handler = handlerOf(answering);
    if (keeper || !STORE_ENDPOINTS.includes(endpoint)) return handler;
    return async (context, next) => (hostClaims(context) ? next() : handler(context));
  }

  const all = endpoints();
  for (const endpoint of all) app.on(endpoint.method, endpoint.path, routeFor(endpoint, endpoint));
  for (const endpoint of all) app.all(endpoint.path, routeFor(endpoint, refusingOtherMethods(endpoint, all)));
  const page = handlerOf(PAGE_ENDPOINT);
  const nowhere = handlerOf(NOWHERE);
  // A host's `.route("/gate", app)` drops `app.notFound`, and turns `/` into `/gate` with no slash after it.
  app.use(async (context, next) => {
    const { matchedRoutes, routeIndex, method } = context.req;
    if (pathInApp(context) === "/" && ["GET", "HEAD"].includes(method)) return page(context);
    const hostHasMore = routeIndex < matchedRoutes.length - 1;
    return hostHasMore ? next() : nowhere(context);
  });
  const ours = new Set(app.routes.map(({ handler }) => handler));
  return app;
}
