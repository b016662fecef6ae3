import { type Context, Hono } from "hono";
import { cors } from "hono/cors";
import { problem } from "../support/problem.js";
import { didYouMean, show } from "../support/words.js";
import { roleReader } from "./auth.js";
import { type Endpoint, endpoints, PAGE_ENDPOINT, type Service } from "./endpoints.js";
import { exchange } from "./exchange.js";
import { problemReply } from "./reply.js";
import { ROUTES } from "./routes.js";

type Handler = (context: Context) => Promise<Response>;

const refusingOtherMethods = (endpoint: Endpoint): Endpoint => ({
  ...endpoint,
  respond() {
    const { path, method } = endpoint;
    return problemReply(problem("method_not_allowed", `${path} takes ${method}.`).problem, { allow: method });
  },
});

/** The path below the prefix at which a host has put the app. Only for a handler of `*`. */
function pathInApp({ req }: Context): string {
  const prefixSegments = req.routePath.split("/").length - 1;
  return ["", ...req.path.split("/").slice(prefixSegments)].join("/");
}

const NOWHERE: Omit<Endpoint, "method"> = {
  path: "unknown",
  respond(context) {
    const hint = didYouMean(pathInApp(context), Object.keys(ROUTES)) ?? "See /openapi.yaml.";
    throw problem("not_found", `There is nothing at ${show(context.req.path)}. ${hint}`);
  },
};

/** Wraps each of our handlers, since `app.use` would open a host's own routes as well. */
function withCors(origins: readonly string[], handler: Handler): Handler {
  if (origins.length === 0) return handler;
  const middleware = cors({
    origin: origins.includes("*") ? "*" : [...origins],
    allowMethods: ["GET", "POST"],
    exposeHeaders: ["x-request-id", "retry-after"],
  });
  return async (context) => {
    const preflight = await middleware(context, async () => {
      context.res = await handler(context);
    });
    return preflight ?? context.res;
  };
}

export function buildApp(service: Service): Hono {
  const roleOf = roleReader(service);

  function handlerOf({ path, isOpen, screen, respond }: Omit<Endpoint, "method">): Handler {
    return withCors(service.corsOrigins, (context) =>
      exchange(context, path, service, () => {
        const role = roleOf(context.req.header("authorization"));
        if (role === "stranger" && !isOpen)
          throw problem("unauthorized", "Send the bearer token in the Authorization header.");
        screen?.(context, service);
        return respond(context, service, role);
      }),
    );
  }

  const app = new Hono();
  for (const endpoint of endpoints()) {
    app.on(endpoint.method, endpoint.path, handlerOf(endpoint));
    app.all(endpoint.path, handlerOf(refusingOtherMethods(endpoint)));
  }
  const page = handlerOf(PAGE_ENDPOINT);
  const nowhere = handlerOf(NOWHERE);
  // A host's `.route("/gate", app)` drops `app.notFound`, and turns `/` into `/gate` with no slash after it.
  return app.use(async (context, next) => {
    const { matchedRoutes, routeIndex, method } = context.req;
    if (pathInApp(context) === "/" && ["GET", "HEAD"].includes(method)) return page(context);
    const hostHasMore = routeIndex < matchedRoutes.length - 1;
    return hostHasMore ? next() : nowhere(context);
  });
}
